"""DAAT against its control on all of CIFAR-10, with the "cifar10-medium" recipe. Everything is kept in runs/cifar10.

`daat` trains as `dt.example_run("cifar10")` was trained, with the rule "overstep", though not bit for bit. Its warm-up
is plain AT at ε, so `at-8` carries on from there.
`accuracy` and `autoattack` attack the shipped weights, and need no training.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from forking import fork, shared_warm_up
from leads import Outcomes, read_outcomes, save_outcomes, table
from measuring import machine

import daat_toolkit as dt
from daat_toolkit.data import Split
from daat_toolkit.training.describe import describe
from daat_toolkit.training.setup import prepare

OUT, RECIPE, ATTACKS = Path("runs/cifar10"), "cifar10-medium", ["pgd-20@eps/10", "strong"]
CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
DAAT = dt.recipes.get(RECIPE, "daat").arguments
CONTROLS: dict[str, dict[str, Any]] = {f"at-{radius}": {"method": "at", "eps": radius / 255} for radius in (8, 5.5)}
ARMS: dict[str, dict[str, Any]] = {"daat": {"method": "daat"}} | CONTROLS
# Over twice as fast on a CPU with AMX. Every score is still taken in float32.
SHARED: dict[str, Any] = {"recipe": RECIPE, "precision": "bf16"}
FORKED = "daat", "at-8"


def finished(data: dt.Data, arm: str) -> dt.Run:
    if arm not in FORKED:
        return dt.train(data, **SHARED, **ARMS[arm], out=OUT / arm, resume=True)
    if not (OUT / arm).exists():
        warm_up = shared_warm_up(prepare(data, "daat", **SHARED), DAAT["warmup"], OUT / "warm-up.pt")
        trainer = prepare(data, **SHARED, **ARMS[arm])
        contents = describe(trainer, DAAT["model"])
        fork(warm_up, trainer)
        dt.Run(replace(contents, checkpoint=trainer.checkpoint), None, trainer.device).save(OUT / arm)
    return dt.resume(OUT / arm, data=data)


def first_test_images(data: dt.Data, count: int) -> Split:
    return data.test.select(torch.arange(count))


def scored(data: dt.Data, arm: str) -> Outcomes:
    path = OUT / f"{arm}.csv"
    if not path.exists():
        save_outcomes(finished(data, arm).model, first_test_images(data, 5000), DAAT["eps"], ATTACKS, path)
    return read_outcomes([path])


def lead(data: dt.Data) -> str:
    return table({arm: scored(data, arm) for arm in ARMS}, list(CONTROLS), ATTACKS)


def accuracy(data: dt.Data) -> dt.Report:
    return dt.evaluate(dt.example_run("cifar10").model, data.test, DAAT["eps"], ATTACKS[0], progress=False)


def autoattack(data: dt.Data) -> dt.Report:
    first = first_test_images(data, 500)
    return dt.evaluate(dt.example_run("cifar10").model, first, DAAT["eps"], [*ATTACKS, "autoattack"])


def main() -> None:
    parts = {part.__name__: part for part in (lead, accuracy, autoattack)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=[*ARMS, *parts], help="an arm's name only trains it")
    parser.add_argument("--score", action="store_true", help="also attack each arm that is named")
    parser.add_argument("--data", default="cifar10", help="your own copy of CIFAR-10, in the original order")
    asked = parser.parse_args()
    data = dt.load_data(asked.data, holdout=0.02, classes=CLASSES)
    for name in asked.parts:
        print(f"{name}: {machine()}")
        print(parts[name](data) if name in parts else finished(data, name), flush=True)
        if asked.score and name in ARMS:
            print(table({name: scored(data, name)}, [name], ATTACKS), flush=True)


if __name__ == "__main__":
    main()
