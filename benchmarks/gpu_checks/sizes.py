"""How much work a part does, on which device, and by when."""

import math
from dataclasses import dataclass

import torch

CPU = torch.device("cpu")
CIFAR_IMAGES = 50_000


@dataclass(frozen=True)
class Size:
    batch: int
    #: For the paper's recipe.
    epoch_images: int
    #: For evaluations, and for the epoch against torchattacks.
    test_images: int
    train_images: int
    rounds: int
    #: The network whose step is timed at each precision.
    timed_model: str
    #: The network that the CIFAR-10 speedrun is timed with.
    speedrun_model: str


FULL = Size(
    batch=128,
    epoch_images=CIFAR_IMAGES,
    test_images=2000,
    train_images=2560,
    rounds=5,
    timed_model="resnet18",
    speedrun_model="preact_resnet18",
)
REDUCED = Size(
    batch=4,
    epoch_images=12,
    test_images=64,
    train_images=128,
    rounds=1,
    timed_model="small_cnn",
    speedrun_model="medium_cnn",
)


@dataclass(frozen=True)
class Check:
    """`deadline` is when the part will be ended, by `time.time`."""

    device: torch.device
    size: Size
    deadline: float = math.inf
