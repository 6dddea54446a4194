"""Make data/example_cifar10.zip, which `dt.example_run("cifar10")` opens, from a finished run folder."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import daat_toolkit as dt
from daat_toolkit.runs.contents import pack
from daat_toolkit.runs.run import contents_of

TARGET = Path(__file__).resolve().parent.parent / "data" / "example_cifar10.zip"
MOST_BYTES = 10_000_000
# Whatever copy the run was trained on, users get the download. The fingerprint shows that the two are the same.
DOWNLOAD = {"name": "CIFAR-10", "source": {"source": "cifar10", "options": {"holdout": 0.02}}}
FINGERPRINT = "7a9225348f683b5f5311397802c66a9e973191d85c828213197e51e811d284dd"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the folder of `python benchmarks/cifar10.py daat`")
    run = dt.load_run(parser.parse_args().run, device="cpu")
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
