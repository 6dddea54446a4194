"""One training step at each precision, and compiled: its error and its time."""

import os
import sys
import time
from typing import Any

import torch
from measuring import seconds_for, with_spread
from torch import Tensor

import daat_toolkit as dt
from daat_toolkit.devices import precision_on, precision_warnings
from daat_toolkit.training.setup import prepare

from .printing import conclude, heading, row, skip
from .sizes import Check
from .tensors import flat_weights, random_images, relative_error


def weights_change(check: Check, **options: Any) -> Tensor:
    """In one DAAT step from the example run's model. The random starts are the same every time."""
    example = dt.example_run()
    trainer = prepare(example.data, model=example.model, warmup=0, device=check.device, **options)
    trainer.learner.step(torch.arange(check.size.batch).to(check.device))
    return flat_weights(trainer.model) - flat_weights(example.model)


def step_times(check: Check, **options: Any) -> list[str]:
    """Of the paper's recipe: the first step, later ones, and the peak memory on a GPU."""
    size, on_cuda = check.size, check.device.type == "cuda"
    options |= {"model": size.timed_model, "batch_size": size.batch, "device": check.device}
    trainer = prepare(random_images(size.batch, 2), recipe="cifar10", warmup=0, **options)
    rows = trainer.context.epoch_batches()[0]

    def seconds_a_step(steps: int) -> float:
        return seconds_for(lambda: [trainer.learner.step(rows) for _ in range(steps)]) / steps

    first = seconds_a_step(1)
    if on_cuda:
        torch.cuda.reset_peak_memory_stats(check.device)
    # Steps in a row let the host run ahead of the device, as it does in training. A slow device has no need.
    steps = 4 if seconds_a_step(1) < 0.2 else 1
    times = [1000 * seconds_a_step(steps) for _ in range(size.rounds)]
    memory = f"{torch.cuda.max_memory_allocated(check.device) / 2**20:,.0f} MiB" if on_cuda else ""
    return [f"{first:.2f} s", with_spread(times, " ms"), memory]


def compare_steps(check: Check, variants: dict[str, dict[str, Any]]) -> list[str]:
    """Print a table, and return the faults. One variant's error does not stop the next."""
    expected, faults, limit = weights_change(check), [], 0.3
    print(
        f"The error is that of the weights' change in one DAAT step of the example run's model, relative to plain "
        f"float32's; the limit is {limit}. Times are of `{check.size.timed_model}` with PGD-10, at batch "
        f"{check.size.batch}.\n"
    )
    heading("Setting", "Error", "First step", "Later steps", "Peak memory")
    for name, options in variants.items():
        print(f"| {name} ", end="")
        try:
            error = relative_error(weights_change(check, **options), expected)
            faults += [] if error <= limit else [f"{name} is off by {error:.2g}"]
            print(f"| {error:.2g} ", end="")
            row(*step_times(check, **options))
        except Exception as failure:
            row("**failed**")
            sys.excepthook(type(failure), failure, failure.__traceback__)
            faults.append(f"{name} raised {type(failure).__name__}")
    return faults


def precisions(check: Check) -> None:
    usable, refusals = [], []
    for precision in ("float32", "bf16", "fp16"):
        if precision_warnings(check.device, precision):
            refusals.append(f"This GPU only emulates {precision}, which is too slow to be timed here.")
            continue
        try:
            usable.append(precision_on(check.device, precision))
        except ValueError as refusal:
            refusals.append(str(refusal))
    faults = compare_steps(check, {precision: {"precision": precision} for precision in usable})
    conclude(" ".join([f"A step in {' or '.join(usable[1:])} agrees with one in float32.", *refusals]), faults)


def compiled(check: Check) -> None:
    if (os.cpu_count() or 1) < 4 and check.deadline - time.time() < 300:
        skip("So few cores need minutes to compile. To give them that: `--only compile --slack 600`")
    precision = precision_on(check.device, "auto")
    mode = "reduce-overhead" if check.device.type == "cuda" else True
    faults = compare_steps(check, {f"{precision}, compile={mode}": {"precision": precision, "compile": mode}})
    conclude(f"A compiled step in {precision} agrees with a plain one.", faults)
