"""A lead over the control with its interval, from which images each run gets right."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.interpolate import interp1d
from torch import nn

import daat_toolkit as dt
from daat_toolkit.data import Split

#: Whether each image is right: seeds × images × (clean, then each attack).
Outcomes = NDArray[np.bool_]
DRAWS = 2000


def save_outcomes(model: nn.Module, split: Split, eps: float, attacks: Sequence[str], path: Path) -> None:
    report = dt.evaluate(model, split, eps, attacks, progress=False)
    report.samples[["clean", *attacks]].to_csv(partial := path.with_suffix(".partial"), index=False)
    partial.replace(path)


def read_outcomes(paths: Sequence[Path]) -> Outcomes:
    return np.stack([pd.read_csv(path).to_numpy(bool) for path in paths])


def _lead(run: NDArray[np.float64], controls: NDArray[np.float64]) -> NDArray[np.float64]:
    """Beyond the control's range its last segment is extended."""
    curve = interp1d(controls[:, 0], controls[:, 1:], axis=0, fill_value="extrapolate")
    return np.asarray(run[1:] - curve(run[0]))


def leads(run: Outcomes, controls: Sequence[Outcomes]) -> NDArray[np.float64]:
    """The lead, and the ends of its 95% interval, for each attack. Images and seeds are resampled, alike for all."""
    seeds, images, _ = run.shape
    everyone = np.stack([run, *(control[:seeds] for control in controls)]).astype(np.float32)
    generator = np.random.default_rng(0)

    def lead(seed_weights: NDArray[np.float64], image_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        accuracies = seed_weights @ (image_weights @ everyone)
        return _lead(accuracies[0], accuracies[1:])

    even = [np.full(count, 1 / count) for count in (seeds, images)]
    drawn = [lead(*(generator.multinomial(len(each), each) / len(each) for each in even)) for _ in range(DRAWS)]
    return np.stack([lead(*even), *np.nanquantile(drawn, [0.025, 0.975], axis=0)], axis=1)


def table(
    outcomes: Mapping[str, Outcomes], controls: Sequence[str], attacks: Sequence[str], leading: Sequence[str]
) -> str:
    """Markdown, in percent, with a lead for the `leading` runs. A star marks one beyond the control's curve."""
    rows = []
    for name, run in outcomes.items():
        accuracies = [f"{100 * value:.1f}" for value in run.mean((0, 1))]
        shown = [""] * len(attacks)
        if name in leading:
            clean = [outcomes[control][: len(run), :, 0].mean() for control in controls]
            star = "" if min(clean) <= run[..., 0].mean() <= max(clean) else " *"
            found = 100 * leads(run, [outcomes[control] for control in controls])
            shown = [f"{lead:+.1f} ({low:+.1f} to {high:+.1f}){star}".replace("-", "−") for lead, low, high in found]
        rows.append([name, len(run), *accuracies, *shown])
    columns = ["Method", "Seeds", "Clean", *attacks, *(f"Lead, {attack}" for attack in attacks)]
    return pd.DataFrame(rows, columns=columns).to_markdown(index=False, disable_numparse=True)
