"""How long a user waits for each function, command and widget, and the peak memory, on a small and a large input.

The inputs are CIFAR-10 images, to which nothing was tuned. Each size gets a new process and a two-epoch run of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from measuring import cifar, in_new_process, machine, seconds_for

import daat_toolkit as dt

#: Training images, and images that are attacked.
SIZES = {"Small": (500, 50), "Large": (9000, 500)}
EPS = 8 / 255
Work = tuple[str, Callable[[], object]]


def measure(work: Callable[[], object]) -> str:
    """Seconds, and the peak resident memory of this process meanwhile."""
    me, done, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.is_set():
            peak = max(peak, me.memory_info().rss)
            done.wait(0.05)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = seconds_for(work)
    finally:
        done.set()
        watcher.join()
    return f"{seconds:.2f} s, {peak / 2**30:.1f} GiB"


def functions(samples: int, attacked: int) -> Iterator[Work]:
    source = cifar().subset(train=samples, test=attacked)
    arrays: dict[str, Any] = {}
    for name, split in (("train", source.train), ("test", source.test)):
        arrays |= {f"x_{name}": split.x.numpy(), f"y_{name}": split.y.numpy()}
    np.savez("images.npz", **arrays)
    yield "`load_data`", partial(dt.load_data, "images.npz")
    data = dt.load_data("images.npz")
    yield "`train`, 2 epochs", partial(dt.train, data, epochs=2, out="run", progress=False)
    yield "`resume`, 1 epoch", partial(dt.resume, "run", epochs=3, progress=False)
    yield "`load_run`", lambda: dt.load_run("run").model
    run, (x, y) = dt.load_run("run"), data.test[:]
    for attack in (dt.fgsm, dt.pgd, dt.cw):
        yield f"`{attack.__name__}`", partial(attack, run.model, x, y, EPS)
    yield "`evaluate`", partial(dt.evaluate, run, progress=False)
    yield "`min_radius`", partial(dt.min_radius, run.model, x, y, progress=False)
    yield "`certify`", partial(dt.certify, run.model, x, y, EPS / 8)
    yield "`rank_samples`", partial(dt.rank_samples, run, progress=False)
    yield "`label_issues`", partial(dt.label_issues, run)
    yield "`run.export`", partial(run.export, "model.pt2")


def widgets() -> Iterator[Work]:
    run = dt.load_run("run")
    makers: list[Callable[[], Any]] = [
        dt.widgets.TheoremExplorer,
        dt.widgets.BoundaryPlayground,
        partial(dt.widgets.TrainingLab, run.data),
        partial(dt.widgets.AttackLab, run),
        partial(dt.widgets.RadiusExplorer, run),
        partial(dt.widgets.SampleGallery, run),
        partial(dt.widgets.SampleMap, run, edits="edits.json"),
    ]
    opened: list[Any] = []
    for make in makers:
        name = getattr(make, "func", make).__name__
        yield f"`{name}`, opening", partial(_open, make, opened)
        yield f"`{name}.to_html`", partial(opened[-1].to_html, "page.html")


def _open(make: Callable[[], Any], opened: list[Any]) -> None:
    opened.append(make())
    opened[-1]._repr_mimebundle_()


def commands() -> Iterator[Work]:
    for words in ("--help", "doctor", "train images.npz --epochs 2 --out other", "evaluate run", "report run"):
        command = [sys.executable, "-m", "daat_toolkit", *words.split()]
        yield f"`daat {words.split()[0]}`", partial(subprocess.run, command, check=True, capture_output=True)


def column(size: str) -> dict[str, str]:
    warnings.simplefilter("ignore")  # Two epochs are timed here, not trained.
    cifar()
    with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
        cells = {name: measure(work) for group in (functions(*SIZES[size]), widgets()) for name, work in group}
        return cells | {name: f"{seconds_for(work):.2f} s" for name, work in commands()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    sizes = parser.parse_args().sizes
    columns = [in_new_process(column, size) for size in sizes]
    print(f"{machine()}\n\n| Work | {' | '.join(sizes)} |\n|---|{'---|' * len(sizes)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(each[name] for each in columns)} |")


if __name__ == "__main__":
    main()
