"""A folder of photos, trained on from disk and from memory: the process's own memory, the speed and the weights."""

import argparse
import hashlib
import io
import os
import statistics
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from measuring import in_new_process, machine, seconds_for, with_spread
from PIL import Image
from torch import nn

import daat_toolkit as dt
from daat_toolkit.runs.report import write_report

CLASSES, DISTINCT = 10, 997


def write_photos(folder: Path, gigabytes: float, side: int) -> int:
    """Smooth JPEGs, tinted by class. A few hundred are encoded and then repeated, which only saves time here."""
    random, count, encoded = np.random.default_rng(0), round(gigabytes * 1e9 / (3 * side**2)), []
    tints = random.integers(0, 128, (CLASSES, 3))
    for number in range(DISTINCT):
        small = Image.fromarray((random.integers(0, 128, (4, 4, 3)) + tints[number % CLASSES]).astype(np.uint8))
        small.resize((side, side), Image.Resampling.BILINEAR).save(file := io.BytesIO(), "JPEG")
        encoded.append(file.getvalue())
    for number in range(count):
        path = folder / str(number % DISTINCT % CLASSES) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded[number % DISTINCT])
    return count


def train(data: dt.Data, recipe: str | None, epochs: int, batch_size: int, out: Path | None = None) -> dt.Run:
    """A tiny network and a one-step attack, so that reading the images is as large a share of the work as it can be."""
    torch.manual_seed(0)
    warnings.simplefilter("ignore")  # about the accuracy of such a network
    layers = nn.Conv2d(3, 4, 1, 8), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(16, CLASSES)
    return dt.train(
        data,
        model=nn.Sequential(*layers),
        recipe=recipe,
        epochs=epochs,
        batch_size=batch_size,
        steps=1,
        warmup=0,
        val_size=128,
        out=out,
        device="cpu",
        progress=False,
    )


def weights_of(run: dt.Run) -> str:
    return hashlib.sha256(b"".join(x.numpy().tobytes() for x in run.model.state_dict().values())).hexdigest()[:8]


def measured(step: str, work: Callable[[], object]) -> None:
    """Prints a row. A process's own memory is what Linux cannot drop, as it can the pages of a file."""
    sizes, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            status = Path("/proc/self/status").read_text()
            sizes.append(sum(int(status.split(f"{kind}:")[1].split()[0]) for kind in ("RssAnon", "RssShmem")))

    threading.Thread(target=watch, daemon=True).start()
    started = time.process_time()
    work()
    seconds = time.process_time() - started
    done.set()
    print(f"| {step} | {seconds:.1f} s | {max(sizes, default=0) / 1024:,.0f} MiB |", flush=True)


def memory(photos: Path, on_disk: bool, batch_size: int) -> None:
    load, out = partial(dt.load_data, photos, on_disk=on_disk), photos.with_name(f"run-{on_disk}")
    measured("Decoding and fingerprinting", lambda: load().fingerprint)
    measured("The same again", lambda: load().fingerprint)
    runs: list[dt.Run] = []
    measured("An epoch of `fast`, saved", lambda: runs.append(train(load(), "fast", 1, batch_size, out)))
    run = dt.load_run(out, model=runs.pop().model)
    measured("`edited(drop=)` and its fingerprint", lambda: run.data.edited(drop=[0]).fingerprint)
    measured("`evaluate`, FGSM", lambda: dt.evaluate(run.model, run.data, run.eps, "fgsm", progress=False))
    measured("The report", lambda: write_report(run, out))
    measured("`label_issues`", lambda: dt.label_issues(run))
    print(f"\nThe weights' hash is {weights_of(run)}.")


def speed(photos: Path, recipe: str | None, epochs: int, repeats: int, batch_size: int) -> None:
    sources = dt.load_data(photos, on_disk=False), dt.load_data(photos, on_disk=True)
    hashes = set()

    def seconds_on(data: dt.Data) -> dict[str, float]:
        started = time.process_time()
        elapsed = seconds_for(lambda: hashes.add(weights_of(train(data, recipe, epochs, batch_size))))
        return {"Elapsed": elapsed, "CPU time": time.process_time() - started}

    for data in sources:
        train(data.subset(train=4 * batch_size), recipe, 1, batch_size)  # a warm-up
    rounds = [[seconds_on(data) for data in sources] for _ in range(repeats)]
    print(f"\n| Clock | In memory | On disk | Ratio |\n{'|---' * 4}|")
    for clock in rounds[0][0]:
        in_memory, on_disk = ([each[clock] for each in times] for times in zip(*rounds, strict=True))
        ratio = statistics.median(on_disk) / statistics.median(in_memory)
        print(f"| {clock} | {with_spread(in_memory, ' s')} | {with_spread(on_disk, ' s')} | {ratio:.2f} |")
    print(f"\nThe weights are {'equal' if len(hashes) == 1 else 'NOT equal'}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("memory", "speed"), help="memory needs Linux")
    parser.add_argument("--gigabytes", type=float, help="decoded (default: 3 for memory, 0.15 for speed)")
    parser.add_argument("--side", type=int, default=224)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--recipe", help="for speed, such as fast")
    parser.add_argument("--epochs", type=int, default=2, help="for speed")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--in-memory", action="store_true", help="measure memory with on_disk=False")
    parser.add_argument("--folder", help="where to work, which must be a disk (default: the temporary folder)")
    arguments = parser.parse_args()
    gigabytes = arguments.gigabytes or {"memory": 3, "speed": 0.15}[arguments.what]
    with TemporaryDirectory(dir=arguments.folder) as name:
        os.environ["DAAT_DECODED_DIR"], photos = str(Path(name, "decoded")), Path(name, "photos")
        count = write_photos(photos, gigabytes, arguments.side)
        print(f"{machine()}\n{count:,} photos of {arguments.side}×{arguments.side}, {gigabytes:g} GB decoded\n")
        if arguments.what == "memory":
            print(f"| Step | CPU time | Peak of own memory |\n{'|---' * 3}|", flush=True)
            in_new_process(memory, photos, not arguments.in_memory, arguments.batch_size)
        else:
            speed(photos, arguments.recipe, arguments.epochs, arguments.repeats, arguments.batch_size)


if __name__ == "__main__":
    main()
