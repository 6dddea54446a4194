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
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from measuring import cifar, in_new_process, machine, seconds_for
from torch import nn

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
    yield "`run.save`", partial(run.save, "copy")
    yield "`accuracy_curve`", partial(dt.accuracy_curve, run.radii[-1])
    yield "`radius_agreement`", partial(dt.radius_agreement, run.radii[-1], run.radii[-1].flip(0))
    yield "`plots.radius_histogram`", partial(dt.plots.radius_histogram, run.radii[-1], run.eps)
    yield "`AdaptiveRadii`, 1 epoch of attacks", partial(attack_an_epoch, run.model, data)
    yield "`compare`, 2 runs of 1 epoch", partial(dt.compare, data, seeds=1, epochs=1, control=False, progress=False)
    yield "`theory.fit_gaussians`", partial(dt.theory.fit_gaussians, *data.train[data.train.y < 2])
    points = dt.theory.sample([2, 0.4], np.diag([2, 0.04]), samples)
    yield "`theory.fit_daat`", partial(dt.theory.fit_daat, *points, eps=0.4)
    yield "`course.show_attack`", partial(dt.course.show_attack, run.model, data, EPS)
    yield "`course.check`", partial(dt.course.check, dt.fgsm)
    yield "`example_run`", lambda: dt.example_run().model
    yield "`example_models`", partial(dt.example_models, "cifar10")
    yield "`doctor`", dt.doctor
    if find_spec("timm"):
        yield "`models.pretrained`, with any download", partial(dt.models.pretrained, "timm/resnet18.a1_in1k")


def attack_an_epoch(model: nn.Module, data: "dt.Data") -> None:
    """What `AdaptiveRadii` adds to one epoch of a user's own loop."""
    radii = dt.AdaptiveRadii(model, len(data.train), eps=EPS, epochs=1, warmup=0)
    batches = [(*data.train[rows], rows) for rows in torch.arange(len(data.train)).split(128)]
    for x, y, rows in batches:
        radii.attack(x, y, rows)
    radii.end_epoch(batches)


def widgets() -> Iterator[Work]:
    run = dt.load_run("run")
    # Each widget's arguments, and what a typical click changes. Its time is the kernel's share.
    cases: dict[str, tuple[list[Any], dict[str, Any]]] = {
        "TheoremExplorer": ([], {"angle": 10}),
        "BoundaryPlayground": ([], {"epoch": 1}),
        "TrainingLab": ([run.data], {"method": "at"}),
        "AttackLab": ([run], {"eps": 2 * EPS}),
        "RadiusExplorer": ([run], {"epoch": 1}),
        "SampleGallery": ([run], {"sample": 7}),
        "SampleMap": ([run], {"sample": 7}),
    }
    opened: list[Any] = []
    for name, (arguments, click) in cases.items():
        options = {"edits": "edits.json"} if name == "SampleMap" else {}
        yield f"`{name}`, opening", partial(_open, partial(getattr(dt.widgets, name), *arguments, **options), opened)
        if name == "SampleMap":  # A view asks for this by itself, as soon as it has opened.
            yield "`SampleMap`, placing every sample and scoring the labels", opened[-1].to_frame
        yield f"`{name}`, a click", partial(opened[-1].update, **click)
        yield f"`{name}.to_html`", partial(opened[-1].to_html, "page.html")


def _open(make: Callable[[], Any], opened: list[Any]) -> None:
    opened.append(make())
    opened[-1]._repr_mimebundle_()


COMMANDS = {
    "`daat --help`": "--help",
    "`daat doctor`": "doctor",
    "`daat lab --copy-only`": "lab --copy-only",
    "`daat train`, 2 epochs": "train images.npz --epochs 2 --out other",
    "`daat resume`, 1 epoch": "resume other --epochs 3",
    "`daat evaluate`": "evaluate run",
    "`daat report`": "report run",
    "`daat export`": "export run exported.pt2",
    "`daat compare`, 2 runs of 1 epoch": "compare images.npz --seeds 1 --epochs 1 --no-control --out compared",
    "`daat reproduce --dry-run`": "reproduce all --dry-run",
}


def commands() -> Iterator[Work]:
    for name, words in COMMANDS.items():
        command = [sys.executable, "-m", "daat_toolkit", *words.split()]
        yield name, partial(subprocess.run, command, check=True, capture_output=True)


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
