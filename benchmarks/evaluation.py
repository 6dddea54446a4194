"""The strong attack against standard AutoAttack: accuracy and time, side by side.

Rows are the two outside networks, if DAAT_TEST_DATA names their folder, and any run folders given. AutoAttack runs once
a row, on the unchanged model. The strong attack runs with three seeds; the table has the worst accuracy and the median
time.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

from outside_networks import EPS, PROVEN, outside_network, verified_images

from daat_toolkit.display.html import to_markdown
from daat_toolkit.evaluation.evaluate import evaluate
from daat_toolkit.runs import load_run

Case = tuple[str, nn.Module, tuple[Tensor, Tensor], float, str]


def cases(folders: list[Path], samples: int) -> Iterator[Case]:
    if outside := os.environ.get("DAAT_TEST_DATA"):
        x, y = verified_images(Path(outside))
        for name in PROVEN:
            yield name, outside_network(Path(outside), name), (x[:samples], y[:samples]), EPS, "linf"
    for folder in folders:
        run = load_run(folder)
        yield folder.name, run.model, run.data.test[:samples], run.eps, run.norm


def measure(name: str, model: nn.Module, data: tuple[Tensor, Tensor], eps: float, norm: str) -> dict[str, Any]:
    def timed(attack: str, seed: int = 0) -> tuple[float, float]:
        started = time.perf_counter()
        report = evaluate(model, data, eps, attack, norm=norm, seed=seed, batch_size=250)
        return 100 * report.robust, time.perf_counter() - started

    baseline = evaluate(model, data, eps, "pgd-20", norm=norm)  # also the warm-up
    accuracies, seconds = zip(*(timed("strong", seed) for seed in range(3)), strict=True)
    reference, reference_seconds = timed("autoattack")
    return {
        "Network": name,
        "Ball": f"L∞ {eps * 255:.3g}/255" if norm == "linf" else f"L2 {eps:.3g}",
        "Images": len(data[0]),
        "Clean": 100 * baseline.clean,
        "PGD-20": 100 * baseline.robust,
        "AutoAttack": reference,
        "Strong": max(accuracies),
        "AutoAttack (s)": reference_seconds,
        "Strong (s)": f"{statistics.median(seconds):.2f} ({min(seconds):.2f}–{max(seconds):.2f})",
        "Speed-up": f"{reference_seconds / statistics.median(seconds):.0f}×",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="run folders, evaluated at their own radius and norm")
    parser.add_argument("--samples", type=int, default=200, help="test images a row (default: 200)")
    parser.add_argument("--tiny", action="store_true", help="one image a row, to see that the benchmark works")
    options = parser.parse_args()
    rows = [measure(*case) for case in cases(options.runs, 1 if options.tiny else options.samples)]
    if not rows:
        parser.error("Set DAAT_TEST_DATA to the folder of the outside networks, or give run folders.")
    print(to_markdown(pd.DataFrame(rows), number=".1f"))
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")


if __name__ == "__main__":
    main()
