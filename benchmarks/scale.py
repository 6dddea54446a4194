"""Time and memory as the data grows, and the cost of saving as the epochs pass."""

import argparse
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from measuring import in_new_process, machine, peak_bytes, seconds_for
from torch import nn

import daat_toolkit as dt
from daat_toolkit.training.trainer import Trainer

IMAGE_BYTES, EPOCHS = 3 * 32 * 32, 2


def write_images(path: Path, n: int) -> None:
    random = np.random.default_rng(0)
    x = np.frombuffer(random.bytes(n * IMAGE_BYTES), np.uint8).reshape(n, 32, 32, 3)
    np.savez(path, x_train=x, y_train=np.arange(n) % 10, x_test=x[:100], y_test=np.arange(100) % 10)


def load_and_train(path: Path) -> tuple[float, float, int]:
    """A tiny network and a one-step attack, so that what is measured is the toolkit and not the model."""
    model = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(64, 10))
    started = time.perf_counter()
    data = dt.load_data(path)
    loading = time.perf_counter() - started
    out = path.with_suffix("")
    training = seconds_for(
        lambda: dt.train(data, model=model, epochs=EPOCHS, steps=1, warmup=1, batch_size=256, out=out, progress=False)
    )
    return loading, training, peak_bytes()


class SaveTimes(dt.Observer):
    """What passes between an epoch's last batch and its observers is, with a tiny validation set, the checkpoint."""

    def __init__(self) -> None:
        self.last_batch = 0.0
        self.seconds: list[float] = []

    def on_batch(self, trainer: Trainer) -> None:
        self.last_batch = time.perf_counter()

    def on_epoch(self, trainer: Trainer) -> None:
        self.seconds.append(time.perf_counter() - self.last_batch)


def saving(folder: Path, n: int) -> str:
    points, times = (torch.rand(n, 2), torch.arange(n) % 2), SaveTimes()
    few = points[0][:2], points[1][:2]
    dt.train(
        dt.Data(points, few, few),
        "natural",
        nn.Linear(2, 2),
        epochs=120,
        batch_size=n,
        out=folder / "saves",
        progress=False,
        observers=[times],
    )
    early, late = (1000 * statistics.median(part) for part in (times.seconds[1:21], times.seconds[-20:]))
    return f"Saving an epoch of {n:,} radii takes {early:.0f} ms in epochs 2–21 and {late:.0f} ms in epochs 101–120."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 50_000, 500_000])
    sizes = parser.parse_args().sizes
    print(f"{machine()}\n\n| Images | Data and radii | Loading | {EPOCHS} DAAT epochs | Peak memory |\n{'|---' * 5}|")
    with TemporaryDirectory() as name:
        for n in sizes:
            write_images(path := Path(name) / f"{n}.npz", n)
            loading, training, peak = in_new_process(load_and_train, path)
            size = n * (IMAGE_BYTES + 4 * EPOCHS) / 2**20
            print(
                f"| {n:,} | {size:,.0f} MiB | {loading:.1f} s | {training:.1f} s | {peak / 2**20:,.0f} MiB |",
                flush=True,
            )
            path.unlink()
        print(f"\n{saving(Path(name), sizes[-1])}")


if __name__ == "__main__":
    main()
