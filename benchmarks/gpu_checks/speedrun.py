"""The two speedrun recipes: a whole run on the bundled images, and the pace of the one for CIFAR-10."""

import math
from typing import Any

import daat_toolkit as dt

from .epoch import EpochClock
from .printing import conclude
from .sizes import CIFAR_IMAGES, Check
from .tensors import random_images

AIM_SECONDS = 300
# Each is some points under what the recipe reaches on a CPU with any seed.
LEAST_CLEAN, LEAST_ROBUST = 0.77, 0.58


def speedruns(check: Check) -> None:
    size = check.size
    run = dt.train(dt.load_data(), "at", recipe="speedrun", device=check.device, progress=False)
    scores = dt.evaluate(run.model.to(check.device), run.data.test[:500], run.eps, progress=False)
    found = f"{scores.clean:.1%} clean and {scores.robust:.1%} robust"
    print(f'`recipe="speedrun"` took {run.history["seconds"].sum():.1f} s to {found}, on 500 bundled test images.')

    clock, data = EpochClock(check.deadline - 5), random_images(40 * size.batch, 2)
    options: dict[str, Any] = {"model": size.speedrun_model, "batch_size": size.batch, "device": check.device}
    dt.train(data, "at", recipe="cifar10-speedrun", progress=False, observers=[clock], **options)
    epoch_seconds = clock.step_seconds * math.ceil(CIFAR_IMAGES / size.batch)
    conclude(
        f'With `{size.speedrun_model}`, an epoch of `recipe="cifar10-speedrun"` would take {epoch_seconds:,.1f} s, so '
        f"{AIM_SECONDS / epoch_seconds:.0f} epochs fit into five minutes.",
        [] if scores.clean >= LEAST_CLEAN and scores.robust >= LEAST_ROBUST else [f"the speedrun ended at {found}"],
    )
