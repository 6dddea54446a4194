"""The measurements of docs/results.md. Runs are kept in runs/results, so an interrupted part carries on."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import cifar as cifar_subset
from measuring import machine

import daat_toolkit as dt

OUT = Path("runs/results")
CIFAR_CONTROL = ["7/255", "6/255", "5/255", "4/255"]
CIFAR_VARIANTS: dict[str, dict[str, Any]] = {
    "daat": {},
    "rho 0.2-0.3": {"rho": {0: 0.2, 9: 0.3}},
    "rho 0.4-0.5": {"rho": {0: 0.4, 9: 0.5}},
    "warm-up 9": {"warmup": 9, "rho": {0: 0.1, 11: 0.15}},
    "temperature 0.5": {"temperature": 0.5, "rho": {0: 0.5, 9: 0.6}},
    "ratio rule": {"rule": "ratio", "rho": {0: 0.5, 9: 0.6}},
}


def fashion() -> dt.Comparison:
    return dt.compare(dt.load_data(), ["at", "daat"], seeds=3, out=OUT / "fashion")


def methods() -> dt.Comparison:
    ablations = {f"daat by {name}": {"method": "daat", "calibrator": name} for name in ("f", "separate")}
    arms: dict[str, Any] = {name: name for name in dt.methods.NAMES} | ablations
    return dt.compare(
        dt.load_data().subset(train=3000, test=1000), arms, seeds=1, epochs=8, control=False, out=OUT / "methods"
    )


def cifar() -> dt.Comparison:
    """Choose DAAT's variant by its lead on the validation set, and only then look at the test set."""
    shared: dict[str, Any] = {"seeds": 1, "control": CIFAR_CONTROL, "out": OUT / "cifar"}
    tuning = dt.compare(cifar_subset(), CIFAR_VARIANTS, attacks="pgd-20", split="val", **shared)
    print(tuning, end="\n\n")
    leads = {name: tuning.lead(name) for name in CIFAR_VARIANTS if tuning.lead(name) > -1}
    chosen = max(leads, key=lambda name: leads[name])
    return dt.compare(cifar_subset(), {name: CIFAR_VARIANTS[name] for name in ("daat", chosen)}, **shared)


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
    """What the paper says of single runs, on DAAT's first seed of `fashion` and `cifar`, trained if it is missing."""
    lines = []
    for part, data in (("fashion", dt.load_data()), ("cifar", cifar_subset())):
        run = dt.train(data, "daat", seed=0, out=OUT / part / "daat-seed0", resume=True, progress=False)
        last = run.history.iloc[-1]
        lines.append(f"{part}: {last['robust_share']:.1%} robust, {last['attackable_share']:.1%} attackable")
        for name, model in (("g + f", run.model), ("g + c", run.calibrated_model)):
            assert model is not None
            report = dt.evaluate(model, data.test, run.eps)
            lines.append(f"{name}: {report.clean:.1%} clean, {report.robust:.1%} strong")
        lines += str(dt.rank_samples(run).appearance()).splitlines()[:2]
    return "\n".join(lines)


def main() -> None:
    parts: dict[str, Callable[[], object]] = {part.__name__: part for part in (fashion, methods, cifar, svhn, claims)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        print(f"{name}: {machine()}")
        print(parts[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
