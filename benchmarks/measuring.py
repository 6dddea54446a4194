"""What the benchmarks share: real images, timing side by side, peak memory and the machine's name."""

import multiprocessing
import os
import platform
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import psutil
import torch

import daat_toolkit as dt

Result = TypeVar("Result")


@cache
def cifar() -> "dt.Data":
    """The first 10,000 training and 2,000 test images of CIFAR-10."""
    if folder := os.environ.get("DAAT_TEST_DATA"):
        return dt.load_data(Path(folder) / "cifar10_subset.npz")
    return dt.load_data("cifar10", first=(10_000, 2_000))


def seconds_for(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    elif torch.backends.mps.is_available():
        torch.mps.synchronize()
    return time.perf_counter() - started


def side_by_side(contenders: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, list[float]]:
    """Seconds for each, taking turns so that a drifting machine favours none. The first round is a warm-up."""
    rounds = [{name: seconds_for(work) for name, work in contenders.items()} for _ in range(repeats + 1)]
    return {name: [times[name] for times in rounds[1:]] for name in contenders}


def with_spread(values: list[float], unit: str) -> str:
    spread = f" ({min(values):.3g}–{max(values):.3g})" if len(values) > 1 else ""
    return f"{statistics.median(values):.3g}{unit}{spread}"


def peak_bytes() -> int:
    """This process's peak resident memory."""
    if sys.platform == "linux":
        # Unlike getrusage, this does not start from the parent's peak.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_new_process(work: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def machine() -> str:
    cpu, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if listing.exists() and "model name" in listing.read_text():
        cpu = listing.read_text().split("model name")[1].splitlines()[0].strip("\t: ")
    gpu = "Apple's GPU" if torch.backends.mps.is_available() else "no GPU"
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else gpu
    return f"{cpu}, {os.cpu_count()} cores, {torch.get_num_threads()} threads, {gpu}; torch {torch.__version__}"
