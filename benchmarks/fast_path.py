"""What each trick of the fast path gains: an attack's time with that trick switched off, over its time with all on.

The variants take turns, and each ratio is taken within a round. Set-up is left out. Cells are medians and quartiles.
"""

import argparse
import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from measuring import machine, side_by_side
from torch import Tensor, nn

import daat_toolkit as dt
from daat_toolkit.attacks.engine import Attack, ascend
from daat_toolkit.display.html import to_markdown
from daat_toolkit.models.fused import Frozen, trace

Switch = Callable[[], AbstractContextManager[Any]]


def replace(module: str, name: str, value: object) -> Switch:
    return partial(patch.object, import_module(f"daat_toolkit.models.{module}"), name, value)


def never(*_: object) -> bool:
    return False


SWITCHES = {
    "Folding BatchNorm": replace("fused", "trace", lambda *given: trace(*given)._replace(folds={})),
    "Fusing layers in a line": replace("fused", "_runs_as_a_whole", never),
    "Stacking the batch": replace("fused", "suits_stacking", never),
    "Interleaved first gradient": replace("fused", "suits_interleaving", never),
    "Winograd's convolution": replace("fused", "suits_winograd", never),
    "Winograd in pieces": replace("winograd", "PIECE", 2**40),
}
SMALL = list(SWITCHES)[:4]


def wide_layer() -> nn.Module:
    """One of ResNet-18's, for a batch at which its tiles outgrow the cache."""
    return nn.Sequential(nn.Conv2d(3, 128, 2, 2), nn.Conv2d(128, 128, 3, 1, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def attack(
    model: nn.Module, x: Tensor, steps: int, switch: Switch = nullcontext, fast: bool = True
) -> Callable[[], object]:
    with switch():
        network = Frozen(model, x, fast=fast)
    assert network.is_fast == fast, network.path
    x, y, radii = network.arrange(x), torch.arange(len(x)) % 10, torch.full((len(x),), 8 / 255)

    def run() -> None:
        with switch():
            ascend(network, x, y, radii, Attack([0.25] * steps))

    return run


def channels_last_only(model: nn.Module, x: Tensor, steps: int) -> Callable[[], object]:
    """The other tricks all assume this one, so it is timed by itself, against the plain path."""
    network, x = copy.deepcopy(model), x.clone(memory_format=torch.channels_last)
    for weight in network.parameters():
        weight.data = weight.data.clone(memory_format=torch.channels_last) if weight.ndim == 4 else weight.data
    y, radii = torch.arange(len(x)) % 10, torch.full((len(x),), 8 / 255)
    return partial(ascend, network, x, y, radii, Attack([0.25] * steps))


def gains(model: nn.Module, x: Tensor, steps: int, tricks: list[str], repeats: int) -> dict[str, str]:
    variants = {
        "on": attack(model.eval(), x, steps),
        **{name: attack(model, x, steps, SWITCHES[name]) for name in tricks},
    }
    variants |= {"plain": attack(model, x, steps, fast=False), "layout": channels_last_only(model, x, steps)}
    times = {name: np.array(seconds) for name, seconds in side_by_side(variants, repeats).items()}
    ratios = {"Channels-last": times["plain"] / times["layout"]} | {name: times[name] / times["on"] for name in tricks}
    ratios["All together"] = times["plain"] / times["on"]
    return {
        name: "{1:.2f} ({0:.2f}–{2:.2f})".format(*np.percentile(each, [25, 50, 75])) for name, each in ratios.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=25, help="rounds; the wide networks get a fifth of them")
    repeats, grey, colour = parser.parse_args().repeats, torch.rand(128, 1, 28, 28), torch.rand(128, 3, 32, 32)
    wide = ["Folding BatchNorm", "Fusing layers in a line", "Winograd's convolution", "Winograd in pieces"]
    few = max(1, repeats // 5)
    columns = {
        "Small CNN, grey": gains(dt.models.build("small_cnn", (1, 28, 28), 10), grey, 5, SMALL, repeats),
        "Small CNN, colour": gains(dt.models.build("small_cnn", (3, 32, 32), 10), colour, 5, SMALL, repeats),
        "ResNet-18": gains(dt.models.build("resnet18", (3, 32, 32), 10), colour[:32], 1, wide[:3], few),
        "One wide layer": gains(wide_layer(), colour, 1, wide[2:], few),
    }
    rows = pd.DataFrame(columns).reindex(["Channels-last", *SWITCHES, "All together"]).fillna("")
    print(machine(), to_markdown(rows.reset_index(names="Trick")), sep="\n\n")


if __name__ == "__main__":
    main()
