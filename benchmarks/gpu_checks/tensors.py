"""Random images to work on, and distances between results."""

import torch
from torch import Tensor, nn

import daat_toolkit as dt


def random_images(train: int, held_out: int) -> dt.Data:
    """Of CIFAR-10's shape and classes."""
    generator = torch.Generator().manual_seed(0)

    def split(count: int) -> tuple[Tensor, Tensor]:
        return torch.randint(256, (count, 3, 32, 32), generator=generator, dtype=torch.uint8), torch.arange(count) % 10

    # Every class must be among the images that are loaded.
    return dt.Data(*(split(max(count, 10)) for count in (train, held_out, held_out))).subset(train, held_out, held_out)


def relative_error(found: Tensor, expected: Tensor) -> float:
    return float((found - expected).norm() / expected.norm())


def flat_weights(model: nn.Module) -> Tensor:
    return torch.cat([weight.detach().cpu().flatten() for weight in model.parameters()])
