"""Compare candidates for the "cifar10-speedrun" recipe on validation images, under the strong attack.

Each candidate appends a line to the results file, and one that is already there is skipped.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import daat_toolkit as dt

BASE: dict[str, Any] = {"method": "at", "model": "preact_resnet18", "optimizer": "muon", "batch_size": 512}
BASE |= {"steps": 3, "shortcuts": True, "augment": True, "precision": "auto"}
CANDIDATES: dict[str, dict[str, Any]] = {
    "base": {},
    "lr-0.04": {"lr": 0.04},
    "decay-0.03": {"weight_decay": 0.03},
    "sgd": {"optimizer": "nesterov", "scheduler": "one-cycle", "lr": 0.4, "weight_decay": 5e-4},
    "random-start": {"shortcuts": False, "step_size": "4/255"},
    "resnet18": {"model": "resnet18", "weight_decay": 0.03},
    "two-steps": {"steps": 2, "weight_decay": 0.03},
    "trades": {"method": "trades", "shortcuts": False, "weight_decay": 0.03},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CANDIDATES), help=f"of {', '.join(CANDIDATES)}")
    parser.add_argument("--data", default="cifar10", help="your own copy of CIFAR-10")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--results", type=Path, default=Path("runs/speedrun-search.jsonl"))
    asked = parser.parse_args()
    asked.results.parent.mkdir(parents=True, exist_ok=True)
    asked.results.touch()
    done = [json.loads(line)["name"] for line in asked.results.read_text().splitlines()]
    data = dt.load_data(asked.data, holdout=0.02)
    for name in asked.names:
        if name not in done:
            run = dt.train(data, **BASE | CANDIDATES[name], epochs=asked.epochs, val_size=256, progress=False)
            report = dt.evaluate(run.model, data.val, run.eps, progress=False)
            seconds = round(run.history["seconds"].sum())
            line = json.dumps({"name": name, "clean": report.clean, "strong": report.robust, "seconds": seconds})
            print(line, flush=True)
            with asked.results.open("a") as file:
                print(line, file=file)


if __name__ == "__main__":
    main()
