"""Attack each broken defence with the strong attack, standard AutoAttack and an attack written by hand.

Every column has the same Fashion-MNIST test images, at ε = 0.1. Times are CPU seconds. Each result is kept in a JSON
file as soon as it is known, so a stopped run goes on where it was.
"""

import argparse
import json
import time
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from masking_defences import DEFENCES, Defence, Model
from torch import Tensor, nn

import daat_toolkit as dt
from daat_toolkit.attacks.losses import margin_loss
from daat_toolkit.display.html import to_markdown

EPS, STEPS = 0.1, 40


def by_hand(defence: Defence, model: nn.Module, x: Tensor, y: Tensor, eps: float) -> Tensor:
    """PGD on the margin of the reviewer's network. It keeps any iterate that fools a model that is not random."""
    point, found, broken = x, x, torch.zeros(len(x), dtype=torch.bool)
    for step in range(STEPS):
        point = point.detach().requires_grad_()
        loss = torch.stack([margin_loss(defence.attacked_by_hand(point), y) for _ in range(defence.draws)]).sum()
        moved = point.detach() + 0.3 * eps * (1 - step / STEPS) * torch.autograd.grad(loss, point)[0].sign()
        point = moved.clamp(x - eps, x + eps).clamp(0, 1)
        found = torch.where(broken.view(-1, 1, 1, 1), found, point)
        if defence.draws == 1:
            broken = model(found).argmax(1) != y
    return found


def measure(defence: Defence, column: str, images: int) -> dict[str, object]:
    attack = partial(by_hand, defence) if column == "hand" else column
    samples, started = dt.example_run().data.test[:images], time.process_time()
    with warnings.catch_warnings(action="ignore"):  # Any attack but the strong one is said to establish nothing.
        report = dt.evaluate(Model(defence.model), samples, EPS, attack, progress=False)
    seconds = time.process_time() - started
    return {"seconds": seconds} | {key: getattr(report, key) for key in ("clean", "robust", "established", "findings")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file of the results so far")
    parser.add_argument("--images", type=int, default=10)
    parser.add_argument("--columns", nargs="+", default=["strong", "autoattack", "hand"])
    parser.add_argument("--rows", type=int, nargs="+", help="the numbers of the defences to run, from 0")
    options, rows = parser.parse_args(), []
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    for number in options.rows or range(len(DEFENCES)):
        name, defence = list(DEFENCES.items())[number]
        row = {"Defence": name}
        for column in options.columns:
            key = f"{name}, {column}, {options.images}"
            if key not in results:
                results[key] = measure(defence, column, options.images)
                options.results.write_text(json.dumps(results, indent=1))
            result = results[key]
            bound = "≤ " if column == "strong" and not result["established"] else ""
            row["Clean"] = f"{100 * result['clean']:.0f}"
            row[column] = f"{bound}{100 * result['robust']:.0f} ({result['seconds']:.1f} s)"
        rows.append(row)
    print(to_markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
