"""Honest networks, trained here, and ways to mask their gradients in part."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torchvision
from measuring import cifar
from torch import Tensor, nn
from torch.nn import functional as F

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

from outside_networks import EPS, PROVEN, outside_network, verified_images

import daat_toolkit as dt

Samples = tuple[Tensor, Tensor]
Case = tuple[str, nn.Module, Samples, float]


def mnist(path: Path) -> dt.Data:
    table = torch.from_numpy(np.loadtxt(path, np.uint8, delimiter=","))
    table = table[torch.randperm(len(table), generator=torch.Generator().manual_seed(0))]
    x, y = table[:, :-1].reshape(-1, 1, 28, 28), table[:, -1].long()
    return dt.Data((x[600:], y[600:]), (x[500:600], y[500:600]), (x[:500], y[:500]))


def lenet() -> nn.Module:
    """Madry et al.'s MNIST network, narrower."""
    first, second = ([nn.Conv2d(*sizes, 5), nn.ReLU(), nn.MaxPool2d(2)] for sizes in [(1, 16), (16, 32)])
    return nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(512, 128), nn.ReLU(), nn.Linear(128, 10))


def trained(cache: Path, model: nn.Module, data: dt.Data, radii: list[float]) -> nn.Module:
    """An epoch of Adam at each radius, against PGD-7."""
    if not cache.exists():
        optimizer = torch.optim.Adam(model.parameters(), 2e-3)
        for eps in radii:
            for rows in torch.randperm(len(data.train)).split(50):
                x, y = data.train[rows]
                x = dt.pgd(model, x, y, eps, steps=7) if eps else x
                optimizer.zero_grad()
                F.cross_entropy(model(x), y).backward()
                optimizer.step()
        torch.save(model.state_dict(), cache)
    model.load_state_dict(torch.load(cache))
    return model.eval()


def honest_networks(cache: Path, mnist_file: Path | None) -> Iterator[Case]:
    """Each with its test images and the L∞ radius at which it would be reported."""
    if outside := os.environ.get("DAAT_TEST_DATA"):
        for name in PROVEN:
            yield name, outside_network(Path(outside), name), verified_images(Path(outside)), EPS
    fashion, run = dt.load_data(), dt.example_run()
    yield "The example run", run.model, fashion.test[:200], run.eps
    plans: list[tuple[str, Callable[[], nn.Module], dt.Data, list[float], float]] = [
        ("Natural CNN", partial(dt.models.build, "small_cnn", fashion.shape, 10), fashion, [0] * 4, 0.1),
        ("Natural MLP", partial(dt.models.build, "mlp", fashion.shape, 10), fashion, [0] * 4, 0.1),
        ("Natural ResNet-18", partial(torchvision.models.resnet18, num_classes=10), cifar().subset(4000), [0], 8 / 255),
        ("Natural WRN-10-1", partial(dt.models.build, "wrn-10-1", cifar().shape, 10), cifar(), [0], 8 / 255),
    ]
    if mnist_file:
        plans.append(("MNIST, PGD-trained", lenet, mnist(mnist_file), [0, 0.1, 0.2] + [0.3] * 9, 0.3))
    for name, make, data, radii, eps in plans:
        torch.manual_seed(0)
        yield name, trained(cache / f"{name}.pt", make(), data, radii), data.test[:200], eps


class Masked(nn.Module):
    def __init__(self, network: nn.Module, x: Tensor, body: Callable[["Masked", Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.side, self.body = network, nn.Sequential(nn.Flatten(), nn.Linear(x[0].numel(), 10)), body

    def forward(self, x: Tensor) -> Tensor:
        return self.body(self, x)


def rounded(x: Tensor, levels: int) -> Tensor:
    return (x * levels).round() / levels


MASKS: dict[str, Callable[[Masked, Tensor], Tensor]] = {
    "Rounded, then rescaled": lambda m, x: m.network(rounded(x, 255) / x.amax((1, 2, 3), keepdim=True).clamp_min(1e-3)),
    "Detached, beside a live branch": lambda m, x: m.network(x.detach()) + 0.1 * m.side(x),
    "3 bits, beside a live branch": lambda m, x: m.network(rounded(x, 7)) + 0.1 * m.side(x),
    "A fine ripple on the input": lambda m, x: m.network(x + 0.002 * (5000 * x).sin()),
    "Three rows in four detached": lambda m, x: m.network(
        x.where(torch.arange(x.shape[2])[:, None] % 4 == 0, x.detach())
    ),
}
