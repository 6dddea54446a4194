"""Attack and train odd convolutions. Some geometries crash torch in channels-last, so this is a process apart."""

import random
import sys

import torch
from torch import nn
from torch.nn import functional as F

from daat_toolkit.models.fused import frozen

# Channels in and out, kernel, stride, padding, dilation; and the batch's shape.
CRASHED = [
    ((3, 4, 1, 2, 3, 2), (2, 3, 13, 1)),
    ((8, 4, (4, 1), 3, 2, (1, 2)), (2, 8, 1, 1)),
    ((3, 16, 1, (2, 1), 0, 1), (4, 3, 8, 8)),
    ((3, 16, 1, 2, 0, 1), (18, 3, 24, 24)),
]


class Functional(nn.Conv2d):
    def forward(self, x):
        return F.conv2d(x, self.weight, stride=self.stride, padding=self.padding, dilation=self.dilation)


def drawn(rng):
    def pair(*choices):
        first = rng.choice(choices)
        return first, first if rng.random() < 0.7 else rng.choice(choices)

    channels, sides = rng.choice([1, 2, 3, 8, 16, 17]), rng.choices([1, 2, 3, 8, 13], k=2)
    geometry = pair(1, 2, 3, 4), pair(1, 2, 3), pair(0, 1, 3), pair(1, 1, 1, 2)
    return (channels, rng.choice([1, 5, 16]), *geometry), (rng.choice([1, 4, 16]), channels, *sides)


def gradient(network, x):
    return torch.autograd.grad(network(x := x.clone().requires_grad_()).sin().sum(), x)[0]


def attack_and_train(model, x):
    try:
        usual = gradient(model, x)
    except RuntimeError:  # The kernel is larger than the image.
        return
    with frozen(model, x) as network:
        assert (gradient(network, x) - usual).norm() <= 1e-3 * usual.norm()
    for weight in model.parameters():
        weight.data = network.arrange(weight.data)
    model(network.arrange(x)).sum().backward()


if __name__ == "__main__":
    torch.manual_seed(0)
    for arguments, shape in CRASHED + [drawn(random.Random(seed)) for seed in range(int(sys.argv[1]))]:
        print(arguments, shape, flush=True)
        for kind in (nn.Conv2d, Functional):
            layers = kind(*arguments), nn.Conv2d(arguments[1], 2, 1), nn.Flatten()
            attack_and_train(nn.Sequential(*layers), torch.rand(shape))
