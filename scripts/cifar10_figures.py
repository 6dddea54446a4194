"""Draw the paper's Fig. 4 and Fig. 8 from `dt.example_run("cifar10")`, and measure Fig. 8's claim.

The figures go to data/figures. What was measured is saved beside the run, so that its gallery opens at once.
"""

import argparse

import daat_toolkit as dt
from daat_toolkit.analysis.ranking import SHIPPED, key_of
from daat_toolkit.io import bundled_path

FIGURES = bundled_path("data/figures")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="your own copy of CIFAR-10 (default: the download)")
    parser.add_argument("--afresh", action="store_true", help="measure again what was saved before")
    options = parser.parse_args()
    run, saved = dt.example_run("cifar10", data=options.data), bundled_path(SHIPPED)
    if options.afresh:
        saved.unlink(missing_ok=True)

    # Each ranking starts from what the one before has saved.
    default = dt.rank_samples(run).measure()
    default.known.save(saved, key_of(run, run.eps, run.norm))
    ranking = dt.rank_samples(run, limit=2000)
    print(ranking.appearance(), ranking.description, sep="\n")
    print(ranking.appearance_by_group().to_string(index=False, float_format="{:+.2f}".format))
    ranking.to_png(FIGURES / "cifar10-fig8.png")
    ranking.known.save(saved, key_of(run, run.eps, run.norm))
    for name, rows in zip(("at the floor", "full radius"), ranking.with_thresholds().sides(), strict=True):
        print(name, ranking.to_frame(attack=False).set_index("index")["kind"].reindex(rows).value_counts().to_dict())

    print(run.history.iloc[-1][["mean_radius", "robust_share", "attackable_share"]].to_string())
    title = f"The training radii of {len(run.labels):,} CIFAR-10 images after DAAT"
    histogram = dt.plots.radius_histogram(run.radii[-1], run.eps, title=title)
    dt.plots.save(histogram, FIGURES / "cifar10-fig4.png", width=760, height=360)


if __name__ == "__main__":
    main()
