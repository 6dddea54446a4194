"""An epoch of the paper's CIFAR-10 recipe, and the time for all of them."""

import math
import tempfile
import time
from typing import Any

import daat_toolkit as dt
from daat_toolkit.devices import precision_on, synchronize
from daat_toolkit.training.trainer import Trainer

from .printing import conclude, heading, row
from .sizes import CIFAR_IMAGES, CPU, Check
from .tensors import random_images

AIM_MINUTES = 30


class EpochClock(dt.Observer):
    """Stops a run after one epoch, or sooner if that cannot end before `deadline`."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self.batches, self.whole = deadline, 0, math.nan

    def on_start(self, trainer: Trainer) -> None:
        synchronize(trainer.device)
        self.started = time.time()

    def on_batch(self, trainer: Trainer) -> None:
        self.batches += 1
        # Validating, calibrating and saving are still to come.
        is_late = time.time() > self.started + 0.85 * (self.deadline - self.started) and self.batches > 1
        if self.batches in (1, trainer.batches_per_epoch) or is_late:
            synchronize(trainer.device)
            self.latest = time.time()
        if self.batches == 1:
            self.first = self.latest
        if is_late:
            raise dt.StopTraining

    def on_epoch(self, trainer: Trainer) -> None:
        self.whole = time.time() - self.started
        raise dt.StopTraining

    @property
    def step_seconds(self) -> float:
        """Leaving out the first, which checks the fast path."""
        return (self.latest - self.first) / (self.batches - 1)


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def paper_epoch(check: Check) -> None:
    size, epochs = check.size, dt.recipes.get("cifar10").arguments["epochs"]
    data, findings = random_images(size.epoch_images, max(2, size.epoch_images // 50)), []
    choices = list(dict.fromkeys(["float32", precision_on(check.device, "auto")]))

    def timed(data: dt.Data, precision: str, deadline: float) -> tuple[EpochClock, str]:
        options: dict[str, Any] = {"batch_size": size.batch, "precision": precision, "device": check.device}
        with tempfile.TemporaryDirectory() as out:
            clock = EpochClock(deadline)
            run = dt.train(data, recipe="cifar10", warmup=0, out=out, progress=False, observers=[clock], **options)
            return clock, run.record["started_on"]["path"]

    print(
        f'DAAT with `recipe="cifar10"`, past its warm-up: ResNet-18 and PGD-10, at batch {size.batch}, on '
        f"{size.epoch_images:,} random images. A whole epoch includes calibration, validation and saving.\n"
    )
    heading("Precision", "Path", "Timed", "A step", f"An epoch of {CIFAR_IMAGES:,}", f"{epochs} epochs")
    for left, precision in zip(range(len(choices), 0, -1), choices, strict=True):
        if check.device != CPU:  # Kernels are loaded and planned once in a run, for the short last batch too.
            few = data.subset(train=size.batch + size.epoch_images % size.batch, val=size.batch)
            timed(few, precision, math.inf)
        clock, path = timed(data, precision, time.time() + (check.deadline - 5 - time.time()) / left)
        is_whole = size.epoch_images == CIFAR_IMAGES and not math.isnan(clock.whole)
        seconds = clock.whole if is_whole else clock.step_seconds * math.ceil(CIFAR_IMAGES / size.batch)
        basis = "a whole epoch" if is_whole else f"{clock.batches - 1} steps alone"
        row(
            precision,
            path,
            basis,
            f"{1000 * clock.step_seconds:,.0f} ms",
            f"{seconds:,.1f} s",
            duration(epochs * seconds),
        )
        findings.append(f"{duration(epochs * seconds)} in {precision}")
    projection = f"At batch {size.batch}, {epochs} epochs would take {' or '.join(findings)}."
    conclude(f"{projection} The aim is {AIM_MINUTES} minutes on an H100.")
