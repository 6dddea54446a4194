"""Which rule, and where, might beat a smaller fixed radius? The small CNN on parts of CIFAR-10's training set.

No test image is used. Each run's outcomes are kept in runs/rule-study, so an interrupted study carries on.
"""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from candidate_rules import AttacksShare, Candidate, Feedback, HeldOut, WrongKeep
from forking import fork, shared_warm_up
from leads import read_outcomes, save_outcomes, table
from measuring import machine

import daat_toolkit as dt
from daat_toolkit.data.load import read_splits, recorded_form
from daat_toolkit.data.raw_split import RawSplit, ReadOptions
from daat_toolkit.training.setup import prepare

OUT, EPS, ATTACKS = Path("runs/rule-study"), 8 / 255, ["strong"]
SHARED: dict[str, Any] = {"model": "small_cnn", "eps": EPS, "epochs": 15, "steps": 2, "shortcuts": True, "val_size": 10}
SHARED |= {"optimizer": "nesterov", "scheduler": "cosine", "lr": 0.05, "weight_decay": 5e-4, "precision": "bf16"}
WARM_UP_SHARE = 0.6

CONTROLS = {f"AT at {radius}/255": {"method": "at", "eps": radius / 255} for radius in (8, 6.5, 5)}
# These share the rules' warm-up at ε, so they tell what a rule adds from what that warm-up costs.
LATE_CUTS = {f"AT, cut to {radius}/255": {"method": "at", "eps": radius / 255} for radius in (6.5, 5, 3.5)}
RULES: dict[str, dict[str, Any]] = {
    **{f"DAAT, ρ = {rho}": {"method": "daat", "rho": rho} for rho in (0.05, 0.2, 0.4)},
    **{f"Only the attack's share, ρ = {rho}": {"method": AttacksShare(rho=rho)} for rho in (0.0, 0.1)},
    **{f"Wrong samples keep theirs, ρ = {rho}": {"method": WrongKeep(rho=rho)} for rho in (-0.2, 0.0)},
    "c on held-out folds, ρ = 0.2": {"method": HeldOut(rho=0.2)},
    "A smoothed step, ρ = 0.05": {"method": Candidate(rho=0.05, pace=0.3)},
    **{f"A sharpened step, ρ = {rho}": {"method": Candidate(rho=rho, pace=5)} for rho in (0.15, 0.3)},
    "All or nothing, ρ = 0.3": {"method": Candidate(rho=0.3, pace=30)},
    "ρ by feedback, to 0.75 ε": {"method": Feedback(rho=0.2, target=0.75)},
}
OTHERS: dict[str, dict[str, Any]] = {
    "DAAT, every default": {"method": "daat"},
    "A sharpened step, ρ = 0.3, a warm-up of 2": {"method": Candidate(rho=0.3, pace=5, warmup=2)},
    "IAAT": {"method": "iaat"},
    "MMA": {"method": "mma"},
    "HAT": {"method": "hat"},
}
ARMS = LATE_CUTS | RULES | OTHERS
PLAIN = next(iter(CONTROLS))
FORKED = {PLAIN, *LATE_CUTS, *RULES}


def parts(raw: RawSplit, train: int, classes: Sequence[int] = range(10), labels: Any = None) -> dt.Data:
    """The first images of these classes to train on, and up to 4,000 of the last 10,000 to validate on."""
    y = torch.as_tensor(np.asarray(raw.labels))
    rows, number = torch.isin(y, torch.tensor(classes)).nonzero()[:, 0], torch.tensor(sorted(classes))
    y, first, last = torch.searchsorted(number, y), rows[:train], rows[rows >= 40_000][:4000]
    val = raw.x[last], y[last]
    return dt.load_data({"train": (raw.x[first], y[first] if labels is None else labels), "val": val, "test": val})


def crowd_labels() -> Any:
    return np.load(Path(os.environ["DAAT_TEST_DATA"]) / "cifar10n_labels.npz")["y_noisy"]


@dataclass
class Setting:
    data: Callable[[RawSplit], dt.Data]
    arms: Sequence[str]
    arguments: dict[str, Any] = field(default_factory=dict)


PROBES = ["DAAT, ρ = 0.2", "A sharpened step, ρ = 0.3"]
SETTINGS = {
    "rules": Setting(lambda raw: parts(raw, 10_000), list(ARMS)),
    "wrong-labels": Setting(lambda raw: parts(raw, 10_000, labels=crowd_labels()), PROBES),
    "few-samples": Setting(lambda raw: parts(raw, 1000), PROBES, {"epochs": 50}),
    # Automobile and ship are easy to tell from the rest; cat and dog are hard to tell apart.
    "unequal-classes": Setting(lambda raw: parts(raw, 8000, (1, 3, 5, 8)), PROBES),
    "long": Setting(
        lambda raw: parts(raw, 4000), PROBES, {"epochs": 40, "steps": 10, "shortcuts": False, "augment": True}
    ),
}


def outcomes_file(name: str, data: dt.Data, arm: str, seed: int) -> Path:
    """Trains and attacks the run, unless that is done."""
    path = OUT / name / f"{re.sub(r'[^a-z0-9.-]+', '_', arm.lower())}-seed{seed}.csv"
    if not path.exists():
        shared: dict[str, Any] = SHARED | SETTINGS[name].arguments | {"seed": seed}
        own, epochs = (CONTROLS | ARMS)[arm], round(WARM_UP_SHARE * shared["epochs"])
        options: dict[str, Any] = shared | own | ({"warmup": epochs} if arm in RULES else {})
        trainer = prepare(data, **options)
        if arm in FORKED:
            fork(shared_warm_up(prepare(data, "at", **shared), epochs, OUT / name / f"warm-up-{seed}.pt"), trainer)
        trainer.fit()
        save_outcomes(trainer.model, data.val, EPS, ATTACKS, path)
        (clean, strong), radius = read_outcomes([path]).mean((0, 1)), 255 * trainer.radii[-1].mean()
        print(
            f"{name}, {arm}, seed {seed}: {clean:.1%} clean, {strong:.1%} strong, mean radius {radius:.1f}/255",
            flush=True,
        )
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="+", choices=SETTINGS)
    parser.add_argument("--data", default="cifar10", help="your own copy of CIFAR-10, in the original order")
    parser.add_argument("--arms", nargs="+", choices=ARMS, help="in place of the setting's own")
    parser.add_argument("--seeds", type=int, default=1)
    asked = parser.parse_args()
    raw = read_splits(recorded_form(asked.data), ReadOptions())["train"]
    for name in asked.settings:
        data, arms = SETTINGS[name].data(raw), [*CONTROLS, *(asked.arms or SETTINGS[name].arms)]
        files = {arm: [outcomes_file(name, data, arm, seed) for seed in range(asked.seeds)] for arm in arms}
        outcomes = {arm: read_outcomes(paths) for arm, paths in files.items()}
        print(f"{name}: {machine()}", table(outcomes, list(CONTROLS), ATTACKS), sep="\n", end="\n\n", flush=True)
        if LATE_CUTS.keys() <= outcomes.keys():
            forks = {arm: each for arm, each in outcomes.items() if arm in FORKED}
            print("Against the late cuts:", table(forks, [PLAIN, *LATE_CUTS], ATTACKS), sep="\n", flush=True)


if __name__ == "__main__":
    main()
