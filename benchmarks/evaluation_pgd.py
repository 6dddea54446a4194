"""PGD-20 evaluation against torchattacks, with the same network, images, steps, batch size and threads.

Each run is attacked at the radius where PGD-20 leaves about half of its test images, since the saving depends on how
many samples break. Install the peer with `pip install --no-deps torchattacks`.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import torchattacks
from torch import Tensor, nn

from daat_toolkit.evaluation import evaluate
from daat_toolkit.runs import load_run
from daat_toolkit.tables import to_markdown

BATCH_SIZE = 128


def ours(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> float:
    return evaluate(model, (x, y), eps, "pgd-20", batch_size=BATCH_SIZE, progress=False).robust


def peer(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> float:
    attack, right = torchattacks.PGD(model, eps, alpha=eps / 10, steps=20), 0
    for images, labels in zip(x.split(BATCH_SIZE), y.split(BATCH_SIZE), strict=True):
        adversarial = attack(images, labels)
        with torch.no_grad():
            right += int((model(adversarial).argmax(1).cpu() == labels).sum())
    return right / len(x)


def half_robust_radius(model: nn.Module, x: Tensor, y: Tensor) -> float:
    low, high = 0.0, 0.5
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (middle, high) if ours(model, x, y, middle) > 0.5 else (low, middle)
    return high


def measure(folder: Path, samples: int, repeats: int) -> dict[str, Any]:
    run = load_run(folder)
    model, (x, y) = run.model.eval(), run.data.test[:samples]
    eps = half_robust_radius(model, x[:256], y[:256])

    def timed(evaluator: Callable[..., float]) -> tuple[float, float]:
        started = time.perf_counter()
        return 100 * evaluator(model, x, y, eps), time.perf_counter() - started

    peer(model, x[:BATCH_SIZE], y[:BATCH_SIZE], eps)  # warm-up
    laps = [(*timed(peer), *timed(ours)) for _ in range(repeats)]
    medians = [statistics.median(column) for column in zip(*laps, strict=True)]
    ratios = [lap[1] / lap[3] for lap in laps]
    return {
        "Run": folder.name,
        "ε": f"{eps:.3g}",
        "Images": len(x),
        **dict(zip(["torchattacks (%)", "torchattacks (s)", "Ours (%)", "Ours (s)"], medians, strict=True)),
        "Speed-up": f"{statistics.median(ratios):.2f}× ({min(ratios):.2f}–{max(ratios):.2f})",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, help="folders of runs with more than 50%% clean accuracy")
    parser.add_argument("--samples", type=int, default=2000, help="test images a row (default: 2000)")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--tiny", action="store_true", help="32 images once, to see that the benchmark works")
    options = parser.parse_args()
    size = (32, 1) if options.tiny else (options.samples, options.repeats)
    print(to_markdown(pd.DataFrame([measure(folder, *size) for folder in options.runs]), number=".2f"))
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")


if __name__ == "__main__":
    main()
