"""How well the ranking's three-pass estimate, and its short search, agree with `dt.min_radius`.

python benchmarks/ranking.py --cifar10 cifar10.npz
"""

import argparse
from typing import Any

from scipy.stats import spearmanr
from torch import nn

import daat_toolkit as dt


def compare(name: str, model: nn.Module, data: Any, eps: float, limit: int) -> None:
    """Misclassified samples are left out, because they agree at no cost."""
    ranking = dt.rank_samples(model=model, data=data, eps=eps, limit=limit, progress=False)
    estimated, measured = ranking.distances, ranking.measure().distances
    full = dt.min_radius(model, *ranking.split[ranking.rows], progress=False).numpy()
    first, second = (spearmanr(own[full > 0], full[full > 0]).statistic for own in (estimated, measured))
    print(f"{name:>24}: Spearman {first:.3f} estimated, {second:.3f} measured, on {(full > 0).sum()} images")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cifar10", help="a copy of CIFAR-10, or 'cifar10' for the download")
    options = parser.parse_args()
    for name, model in dt.example_models().items():
        compare(f"Fashion-MNIST, {name}", model, dt.load_data().test, 0.1, 150)
    if options.cifar10:
        test = dt.load_data(options.cifar10).test[:100]
        for name, model in dt.example_models("cifar10").items():
            compare(f"CIFAR-10, {name}", model, test, 8 / 255, 100)


if __name__ == "__main__":
    main()
