"""Two adversarially trained CIFAR-10 networks from α,β-CROWN, whose robust accuracy has been bounded by proof.

The weights and the 200 test images come from github.com/Verified-Intelligence/alpha-beta-CROWN (BSD-3-Clause) and are
not shipped: fetch_test_data.py gets them. The proven bounds are from Table 4 of Zhou et al., Clip-and-Verify.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from daat_toolkit.models import normalized

EPS = 2 / 255
PROVEN = {"cifar_cnn_a_adv": 0.485, "cifar_cnn_a_mix": 0.48}


def outside_network(folder: Path, name: str) -> nn.Module:
    """The network with its normalisation in front; `.model` is the network without it."""
    convolutions = [nn.Conv2d(3, 16, 4, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU()]
    network = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(2048, 100), nn.ReLU(), nn.Linear(100, 10))
    network.load_state_dict(load_file(folder / f"{name}.safetensors"))
    mean, std = torch.tensor([[125.3, 123.0, 113.9], [63.0, 62.1, 66.7]]) / 255
    return normalized(network, mean, std).eval()


def verified_images(folder: Path) -> tuple[Tensor, Tensor]:
    """The 200 images on which the bounds were proven, and their labels."""
    with np.load(folder / "cifar10_verified_200.npz") as file:
        return torch.from_numpy(file["x"]).permute(0, 3, 1, 2).contiguous() / 255, torch.from_numpy(file["y"]).long()
