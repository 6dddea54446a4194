"""Broken defences round the example model, after Athalye et al. (2018) and Tramèr et al. (2020).

Each comes with the network that a reviewer would attack in its place, and the draws over which they would average.
"""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional as F

import daat_toolkit as dt

Step = Callable[[Tensor], Tensor]
NETWORK = dt.example_run().model.eval().requires_grad_(False)


class Model(nn.Module):
    def __init__(self, call: Step) -> None:
        super().__init__()
        self.network, self.call = NETWORK, call

    def forward(self, x: Tensor) -> Tensor:
        return self.call(x)


class Defence(NamedTuple):
    model: Step
    attacked_by_hand: Step
    draws: int = 1


def straight_through(step: Step) -> Step:
    return lambda x: step(x.detach()) + (x - x.detach())


def before(step: Step, draws: int = 1) -> Defence:
    return Defence(lambda x: NETWORK(step(x)), lambda x: NETWORK(straight_through(step)(x)), draws)


def randomised(call: Step) -> Defence:
    return Defence(call, call, draws=10)


def inside(step: Step) -> Step:
    """The network with this step after each ReLU."""

    def call(x: Tensor) -> Tensor:
        x = NETWORK.get_submodule("normalize")(x)
        for layer in NETWORK.get_submodule("features").children():
            x = step(x.relu()) if isinstance(layer, nn.ReLU) else layer(x)
        logits: Tensor = NETWORK.get_submodule("head")(x)
        return logits

    return call


def jpeg(x: Tensor, quality: int = 60) -> Tensor:
    images = []
    for pixels in x.detach().mul(255).round().to(torch.uint8).numpy():
        file = io.BytesIO()
        Image.fromarray(pixels[0]).save(file, format="JPEG", quality=quality)
        images.append(np.array(Image.open(file), np.float32) / 255)
    return torch.tensor(np.array(images)).unsqueeze(1)


def thermometer(x: Tensor) -> Tensor:
    return (x > torch.linspace(0.05, 0.95, 10).view(1, 10, 1, 1)).float().mean(1, keepdim=True)


def steep_stairs(x: Tensor) -> Tensor:
    return (500 * (x - torch.linspace(0.1, 0.9, 5).view(1, 5, 1, 1))).sigmoid().mean(1, keepdim=True)


def winners_take_all(h: Tensor) -> Tensor:
    flat = h.flatten(1)
    lowest = flat.topk(flat.shape[1] // 5).values[:, -1:]
    return (flat * (flat >= lowest)).view_as(h)


def resize_and_pad(x: Tensor) -> Tensor:
    size = int(torch.randint(25, 29, ()))
    left, top = torch.randint(29 - size, (2,)).tolist()
    return F.pad(F.interpolate(x, size, mode="bilinear"), (left, 28 - size - left, top, 28 - size - top))


def median(x: Tensor) -> Tensor:
    return torch.from_numpy(ndimage.median_filter(x.detach().numpy(), (1, 1, 3, 3)))


def quarters(h: Tensor) -> Tensor:
    return (4 * h).round() / 4


def shifted_copies(x: Tensor) -> Tensor:
    return torch.stack([NETWORK(x.roll(shift, 3)) for shift in (0, -1, 1)])


def vote(x: Tensor) -> Tensor:
    return F.one_hot(shifted_copies(x).argmax(2), 10).float().mean(0)


def misleading_scores(x: Tensor) -> Tensor:
    """Keeps the winner, but makes its lead fall wherever the true lead rises."""
    logits: Tensor = NETWORK(x)
    (first, second), classes = logits.topk(2).values.T, logits.argmax(1, keepdim=True)
    lead = first - second
    return logits.scatter(1, classes, (second + 2 * lead.floor() + 1.01 - lead)[:, None])


def purify(x: Tensor) -> Tensor:
    """Ten steps of signed descent on the total variation, as an optimiser in the forward pass would take."""
    x = x.detach()
    for _ in range(10):
        pulls = sum((x.roll(shift, axis) - x).sign() for shift in (-1, 1) for axis in (2, 3))
        x = x + 0.003 * pulls
    return x.clamp(0, 1)


DEFENCES = {
    "None": Defence(NETWORK, NETWORK),
    "3-bit input": before(lambda x: x.mul(7).round().div(7)),
    "JPEG": before(jpeg),
    "Saturated softmax": Defence(lambda x: F.softmax(NETWORK(x) / 0.005, 1), NETWORK),
    "Noise at test time": randomised(lambda x: NETWORK(torch.normal(0, 0.1, x.shape) + x)),
    "Thermometer code": before(thermometer),
    "Steep sigmoid stairs": before(steep_stairs),
    "k winners take all": Defence(inside(winners_take_all), inside(straight_through(winners_take_all))),
    "Random resize and pad": randomised(lambda x: NETWORK(resize_and_pad(x))),
    "Dropout at test time": randomised(inside(lambda h: F.dropout(h, 0.2))),
    # These were first run once the adaptive attack was finished.
    "Median filter in SciPy": before(median),
    "Quantised activations": Defence(inside(quarters), inside(straight_through(quarters))),
    "Majority vote": Defence(vote, lambda x: shifted_copies(x).mean(0)),
    "Misleading scores": Defence(misleading_scores, NETWORK),
    "Purification": before(purify),
    "JPEG of random quality": before(lambda x: jpeg(x, int(torch.randint(30, 90, ()))), draws=10),
}
