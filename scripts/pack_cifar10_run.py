"""Make data/example_cifar10.zip, which `dt.example_run("cifar10")` opens, from a finished run folder."""

import argparse
import io
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import torch

import daat_toolkit as dt
from daat_toolkit.data.split import row_ids
from daat_toolkit.io import atomic_write
from daat_toolkit.runs.contents import INVENTORY, Contents
from daat_toolkit.runs.record import best_epoch
from daat_toolkit.runs.run import contents_of
from daat_toolkit.runs.storage import RunWriter, run_files, write_tensors

TARGET = Path(__file__).resolve().parent.parent / "data" / "example_cifar10.zip"
MOST_BYTES = 10_000_000
# Whatever copy the run was trained on, users get the download. The fingerprint shows that the two are the same.
DOWNLOAD = {"name": "CIFAR-10", "source": {"source": "cifar10", "options": {"holdout": 0.02}}}
FINGERPRINT = "7a9225348f683b5f5311397802c66a9e973191d85c828213197e51e811d284dd"


def inventory_of(data: dt.Data) -> dict[str, torch.Tensor]:
    """The hash and the label of every image, by split. The images must have 8 bits."""
    hashes = {f"{key}.hashes": torch.from_numpy(row_ids(split.x)) for key, split in data.splits.items()}
    return hashes | {f"{key}.labels": split.y.clone() for key, split in data.splits.items()}


def pack(contents: Contents, data: dt.Data, path: Path) -> None:
    """Write the run, which was trained on `data`. The same run gives the same file."""
    checkpoint = contents.checkpoint
    state = {name: each for name, each in checkpoint.state.items() if not name.startswith(("momentum.", "optimizer."))}
    settings = {name: value for name, value in contents.record["settings"].items() if name != "keep_weights"}
    archived = io.BytesIO()
    with tempfile.TemporaryDirectory() as temporary, zipfile.ZipFile(archived, "w") as archive:
        folder = Path(temporary, "run")
        writer = RunWriter(folder, contents.record | {"settings": settings})
        source = contents.record["data"]["source"]
        samples = replace(contents.samples, sources=[source["source"]] if source else [])
        writer.create(samples, replace(checkpoint, state=state, kept=()))
        write_tensors(folder / INVENTORY, inventory_of(data))
        for name in [*run_files(checkpoint.epoch, best_epoch(checkpoint.history)), Path(INVENTORY)]:
            archive.writestr(zipfile.ZipInfo(name.as_posix()), (folder / name).read_bytes(), zipfile.ZIP_DEFLATED, 9)
    atomic_write(path, archived.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the folder of `python benchmarks/cifar10.py daat`")
    parser.add_argument("--data", help="your own copy of CIFAR-10 (default: the download)")
    asked = parser.parse_args()
    run = dt.load_run(asked.run, data=dt.example_run("cifar10", data=asked.data).data, device="cpu")
    if not run.finished or run.data.fingerprint != FINGERPRINT:
        sys.exit(f"{run} must be finished, and trained on dt.load_data('cifar10', holdout=0.02).")
    record = run.record
    record["data"] |= DOWNLOAD
    pack(replace(contents_of(run), record=record), run.data, TARGET)
    print(f"{TARGET.name}: {TARGET.stat().st_size:,} bytes")
    if TARGET.stat().st_size > MOST_BYTES:
        sys.exit(f"That is past the limit of {MOST_BYTES:,}. Do not commit it.")


if __name__ == "__main__":
    main()
