"""Draw the paper's Fig. 4 and Fig. 8 from `dt.example_run("cifar10")` into data/figures, and measure Fig. 8's claim."""

import argparse
from pathlib import Path

import daat_toolkit as dt

FIGURES = Path(__file__).resolve().parent.parent / "data" / "figures"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="your own copy of CIFAR-10 (default: the download)")
    run = dt.example_run("cifar10", data=parser.parse_args().data)
    title = f"The radii of {len(run.labels):,} CIFAR-10 images after DAAT"
    histogram = dt.plots.radius_histogram(run.radii[-1], run.eps, title=title)
    dt.plots.save(histogram, FIGURES / "cifar10-fig4.png", width=760, height=360)
    ranking = dt.rank_samples(run)
    ranking.to_png(FIGURES / "cifar10-fig8.png")
    print(run.history.iloc[-1][["mean_radius", "robust_share", "attackable_share"]].to_string())
    print(ranking, ranking.description, ranking.appearance(), sep="\n")
    print(ranking.appearance_by_group().to_string(index=False, float_format="{:+.2f}".format))


if __name__ == "__main__":
    main()
