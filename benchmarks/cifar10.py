"""Adversarial training on all of CIFAR-10. Everything is kept in runs/cifar10, so an interrupted command carries on."""

import argparse
from pathlib import Path
from typing import Any

from leads import read_outcomes, save_outcomes, table
from measuring import machine

import daat_toolkit as dt

OUT, EPS = Path("runs/cifar10"), 8 / 255
ARMS: dict[str, dict[str, Any]] = {
    "at": {"method": "at"},
    "at-small": {"method": "at", "eps": 3.5 / 255},
    "daat": {"method": "daat"},
    "at-long": {"method": "at", "epochs": 20, "weight_decay": 0.02},
    "at-longest": {"method": "at", "epochs": 64, "weight_decay": 0.01},
    "at-gpu": {"method": "at", "epochs": 30, "weight_decay": 0.02, "model": "preact_resnet18"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arms", nargs="+", choices=ARMS)
    parser.add_argument("--autoattack", type=int, default=0, metavar="N", help="also run it on the first N test images")
    parser.add_argument("--data", help="your own copy of CIFAR-10 (default: the download)")
    asked = parser.parse_args()
    data = dt.example_run("cifar10", data=asked.data).data  # The same splits, whatever the order of the copy.
    print(machine())

    outcomes = {}
    for arm in asked.arms:
        run = dt.train(data, recipe="cifar10-speedrun", **ARMS[arm], out=OUT / arm, resume=True)
        print(f"{arm}: {run.settings.epochs} epochs in {run.history['seconds'].sum() / 60:.0f} minutes", flush=True)
        if not (path := OUT / f"{arm}.csv").exists():
            save_outcomes(run.model, data.test.select(slice(5000)), EPS, ["strong"], path)
        outcomes[arm] = read_outcomes([path])
        if asked.autoattack:
            print(dt.evaluate(run.model, data.test.select(slice(asked.autoattack)), EPS, ["strong", "autoattack"]))

    # DAAT's lead is read from the line between the two runs of AT that train as it does.
    has_control = {"at", "at-small"} <= outcomes.keys()
    print(table(outcomes, ["at", "at-small"] if has_control else [], ["strong"], leading=["daat"] * has_control))


if __name__ == "__main__":
    main()
