"""The smaller measurements of docs/results.md. Runs are kept in runs/results, so an interrupted part carries on."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import machine

import daat_toolkit as dt

OUT = Path("runs/results")


def fashion() -> dt.Comparison:
    return dt.compare(dt.load_data(), ["at", "daat"], seeds=3, out=OUT / "fashion")


def methods() -> dt.Comparison:
    ablations = {f"daat by {name}": {"method": "daat", "calibrator": name} for name in ("f", "separate")}
    arms: dict[str, Any] = {name: name for name in dt.methods.NAMES} | ablations
    return dt.compare(
        dt.load_data().subset(train=3000, test=1000), arms, seeds=1, epochs=8, control=False, out=OUT / "methods"
    )


def svhn() -> dt.Comparison:
    """Indicative only: this subset was cut from SVHN's training photos, and cannot be rebuilt from the public files."""
    data = dt.load_data(Path(os.environ["DAAT_TEST_DATA"]) / "svhn_subset.npz")
    shared: dict[str, Any] = {"seeds": 1, "control": False, "out": OUT / "svhn"}
    ramps = {f"ramp {epochs}": {"method": "at", "eps_ramp": epochs} for epochs in (0, 5, 10)}
    tuning = dt.compare(data, ramps, attacks="pgd-20", split="val", **shared)
    print(tuning, end="\n\n")
    chosen = str(tuning.results.set_index("method")["pgd-20"].idxmax())
    arms = {name: ramps[name] for name in ("ramp 0", chosen)} | {f"daat, {chosen}": ramps[chosen] | {"method": "daat"}}
    return dt.compare(data, arms, **shared)


def claims() -> str:
    """What the paper says of single runs, on DAAT's first seed of `fashion`, trained if it is missing."""
    data = dt.load_data()
    run = dt.train(data, "daat", seed=0, out=OUT / "fashion" / "daat-seed0", resume=True, progress=False)
    last = run.history.iloc[-1]
    lines = [f"{last['robust_share']:.1%} robust, {last['attackable_share']:.1%} attackable"]
    for name, model in (("g + f", run.model), ("g + c", run.calibrated_model)):
        assert model is not None
        report = dt.evaluate(model, data.test, run.eps)
        lines.append(f"{name}: {report.clean:.1%} clean, {report.robust:.1%} strong")
    return "\n".join(lines + str(dt.rank_samples(run).appearance()).splitlines()[:2])


def main() -> None:
    parts: dict[str, Callable[[], object]] = {part.__name__: part for part in (fashion, methods, svhn, claims)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        print(f"{name}: {machine()}")
        print(parts[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
