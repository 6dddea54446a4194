"""The small-scale measurements of docs/results.md. Runs are kept in runs/results, so an interrupted part carries on."""

import argparse
import os
from pathlib import Path
from typing import Any

import torch
from measuring import cifar, machine
from scipy.stats import spearmanr

import daat_toolkit as dt

OUT = Path("runs/results")
FIGURE = Path("docs/images/mixed-contrast.png")


def compare(name: str, data: dt.Data, methods: Any, seeds: int, **options: Any) -> dt.Comparison:
    comparison = dt.compare(data, methods, seeds, out=OUT / name, val_size=100, progress=False, **options)
    print(comparison)
    for label in methods:
        shares = [run.radii[-1].mean().item() / run.eps for run in comparison.runs[label]]
        print(f"{label}: the mean radius is {sum(shares) / seeds:.2f} of ε")
    return comparison


def is_dim(samples: int) -> torch.Tensor:
    return torch.rand(samples, generator=torch.Generator().manual_seed(0)) < 0.5


def dimmed(data: dt.Data) -> dt.Data:
    """Half of the images, chosen at random, at a fifth of their brightness."""
    splits = []
    for split in (data.train, data.val, data.test):
        x, y = split[:]
        splits.append((torch.where(is_dim(len(y)).view(-1, 1, 1, 1), 0.2 * x, x), y))
    return dt.Data(*splits, classes=data.classes, name="Fashion-MNIST of mixed contrast")


def mixed(seeds: int) -> dt.Comparison:
    data = dimmed(dt.load_data().subset(train=4000, test=1000))
    methods = {"daat": {}, "daat, overstep": {"rule": "overstep"}}
    comparison = compare("mixed", data, methods, seeds, epochs=8, control=[0.06, 0.04, 0.02], trades=[6, 3, 1])
    dim = is_dim(len(data.train))
    for label in methods:
        radii = torch.stack([run.radii[-1] for run in comparison.runs[label]])
        print(f"{label}: the mean radius is {radii[:, dim].mean():.3f} if dim, {radii[:, ~dim].mean():.3f} if bright")
    return comparison


def figure(seeds: int) -> None:
    dt.plots.save(mixed(seeds).tradeoff("strong").update_xaxes(range=[65, 86]), FIGURE, width=720, height=430)


def fashion(seeds: int) -> None:
    compare("fashion", dt.load_data().subset(train=4000), ["daat"], seeds, epochs=8, control=[0.07, 0.04])


def cifar10(seeds: int) -> None:
    compare("cifar10", cifar(), ["daat"], seeds, epochs=6, model="small_cnn", control=["5/255", "3/255"])


def svhn(seeds: int) -> None:
    """Indicative only: this subset was cut from SVHN's training photos, and cannot be rebuilt from the public files."""
    data = dt.load_data(Path(os.environ["DAAT_TEST_DATA"]) / "svhn_subset.npz")
    comparison = compare("svhn", data, ["daat"], seeds, epochs=8, model="small_cnn", control=False)
    contrast = data.train[:][0].mean(1).flatten(1).std(1)
    radii = 255 * torch.stack([run.radii[-1] for run in comparison.runs["daat"]]).mean(0)
    quarters = ", ".join(f"{radii[rows].mean():.1f}" for rows in contrast.argsort().chunk(4))
    print(f"The mean radius in each quarter of the images, from low contrast to high, in 255ths: {quarters}")
    print(f"Spearman's correlation of radius and contrast: {spearmanr(radii, contrast).statistic:.2f}")


def methods(seeds: int) -> None:
    data = dt.load_data().subset(train=3000, test=1000)
    compare("methods", data, dt.methods.NAMES, seeds, epochs=8, control=False)


def main() -> None:
    parts = {part.__name__: part for part in (mixed, figure, fashion, cifar10, svhn, methods)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=1)
    asked = parser.parse_args()
    for name in asked.parts:
        print(f"{name}: {machine()}")
        parts[name](asked.seeds)
        print(flush=True)


if __name__ == "__main__":
    main()
