"""The tables of docs/label-issues.md. Needs cleanlab, and the folder that scripts/fetch_test_data.py makes.

Runs, and what they cost, are kept in runs/label-issues. Costs are CPU seconds on one thread.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cleanlab.rank import get_label_quality_scores
from measuring import machine
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu
from tabulate import tabulate

import daat_toolkit as dt

OUT = Path("runs/label-issues")
FOLDS = 5
CLEANLAB_SCORES = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")
Array = NDArray[Any]


def mislabelled(part: str) -> tuple[dt.Data, Array]:
    """The data, whose validation labels are no better than its training labels, and which of the latter are wrong."""
    folder = Path(os.environ["DAAT_TEST_DATA"])
    images, labels = np.load(folder / "cifar10_subset.npz"), np.load(folder / "cifar10n_labels.npz")["y_noisy"]
    truth = images["y_train"].astype(np.int64)
    if part == "flips":
        random = np.random.default_rng(0)
        labels = np.where(random.permutation(labels != truth), (truth + random.integers(1, 10, len(truth))) % 10, truth)
    data = dt.Data((images["x_train"], labels), test=(images["x_test"], images["y_test"]))
    return data, data.train.y.numpy() != truth[data.train.source_rows]


def kept_run(folder: Path, data: dt.Data, **options: Any) -> tuple[dt.Run, float]:
    cost = folder.with_suffix(".json")
    if not cost.exists():
        started = time.process_time()
        run = dt.train(data, model="small_cnn", device="cpu", progress=False, **options)
        seconds = time.process_time() - started
        run.save(folder, overwrite=True)
        cost.write_text(json.dumps(seconds))
    return dt.load_run(folder, data=data, device="cpu"), json.loads(cost.read_text())


def cross_validated(folder: Path, data: dt.Data) -> tuple[Array, float]:
    """Each sample's probabilities from the same network, trained naturally without that sample's fold."""
    folds = torch.empty_like(data.train.y)
    folds[data.train.y.argsort(stable=True)] = torch.arange(len(folds)) % FOLDS
    probabilities, total = torch.empty(len(folds), len(data.classes)), 0.0
    for fold in range(FOLDS):
        others = dt.Data(data.train.select(folds != fold), data.val, data.test)
        run, seconds = kept_run(folder / f"fold-{fold}", others, method="natural", augment=True, eps=0, val_size=250)
        probabilities[folds == fold] = dt.models.predict(run.model, data.train.x[folds == fold]).softmax(1)
        total += seconds
    return probabilities.numpy(), total


def negative_margins(run: dt.Run) -> Array:
    logits, y = dt.models.predict(run.model, run.data.train.x), run.data.train.y[:, None]
    return (logits.scatter(1, y, -torch.inf).amax(1) - logits.gather(1, y)[:, 0]).numpy()


def measure(part: str) -> str:
    data, wrong = mislabelled(part)
    run, run_seconds = kept_run(OUT / part / "daat", data, method="daat", recipe="fast")
    probabilities, fold_seconds = cross_validated(OUT / part, data)

    def row(name: str, score: Callable[[], Array], seconds: float = 0) -> list[str]:
        started = time.process_time()
        scores = score()
        seconds += time.process_time() - started
        auroc = mannwhitneyu(scores[wrong], scores[~wrong]).statistic / (wrong.sum() * (~wrong).sum())
        precision = wrong[np.argsort(-scores, kind="stable")[:100]].mean()
        return [name, f"{auroc:.3f}", f"{precision:.0%}", f"{seconds / run_seconds:.0%}"]

    def by_cleanlab(method: str) -> Callable[[], Array]:
        return lambda: -get_label_quality_scores(data.train.y.numpy(), probabilities, method=method)

    rows = [
        row("dt.label_issues", lambda: dt.label_issues(run).sort_values("index")["score"].to_numpy()),
        *(row(f"cleanlab, {method}", by_cleanlab(method), fold_seconds) for method in CLEANLAB_SCORES),
        row("The DAAT model's final margin", lambda: negative_margins(run)),
        row("DAAT's last radius", lambda: -run.radii[-1].numpy()),
    ]
    table = tabulate(rows, ["Score", "AUROC", "Wrong in the top 100", "Cost"], "github", disable_numparse=True)
    attackable = dt.rules.is_attackable(run.radii[-1], run.eps).numpy()
    return (
        f"{wrong.sum():,} of {len(wrong):,} labels are wrong. The run took {run_seconds:.0f} CPU seconds.\n{table}\n"
        f"{attackable.sum():,} samples are attackable, and {(attackable & wrong).sum():,} of their labels are wrong."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["real", "flips"])
    torch.set_num_threads(1)
    for part in parser.parse_args().parts:
        print(f"{part}: {machine()}\n{measure(part)}\n", flush=True)


if __name__ == "__main__":
    main()
