"""How well the radii that a run learned agree in rank with the minimal radii of its training images."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from daat_toolkit.display.html import to_markdown
from daat_toolkit.evaluation.min_radius import min_radius
from daat_toolkit.radius_stats import radius_agreement
from daat_toolkit.runs import Run, example_run, load_run


def measure(name: str, run: Run, samples: int) -> dict[str, Any]:
    minimal = min_radius(run.model, *run.data.train[:samples], norm=run.norm)
    agreement = radius_agreement(run.radii[-1, :samples], minimal)
    return {
        "Run": name,
        "Images": agreement.samples,
        "Spearman": agreement.spearman,
        "95% interval": "{:.2f}–{:.2f}".format(*agreement.interval),
        "Most that ties allow": agreement.ceiling,
        "Among correct images": agreement.among_correct,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="folders of adaptive runs, beside the example run")
    parser.add_argument("--samples", type=int, default=1000, help="training images a row (default: 1000)")
    parser.add_argument("--tiny", action="store_true", help="32 images, to see that the benchmark works")
    options = parser.parse_args()
    runs = [("example run", example_run()), *((folder.name, load_run(folder)) for folder in options.runs)]
    rows = [measure(name, run, 32 if options.tiny else options.samples) for name, run in runs]
    print(to_markdown(pd.DataFrame(rows), number=".2f"))


if __name__ == "__main__":
    main()
