"""Save small runs and edits with whichever release is on PYTHONPATH, so that later ones can be tested on them.

    PYTHONPATH=/path/to/a/checkout python scripts/make_fixture.py tests/fixtures/written_by_COMMIT.zip

`expected.json` in the archive lists, for each run, the samples and classes that the release gave each split.
"""

import argparse
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import nn

import daat_toolkit as dt
from daat_toolkit import widgets


class StopAfterOne(dt.Observer):
    def on_epoch(self, trainer: Any) -> None:
        raise dt.StopTraining


def write_sources() -> None:
    """Images in which the first pixel holds the image's number."""
    x = np.random.default_rng(0).integers(0, 256, (36, 4, 4), dtype=np.uint8)
    x[:, 0, 0] = np.arange(36)
    lines = ["filename,label"]
    for number, image in enumerate(x):
        animal, part = ["ant", "bee", "cat"][number % 3], ["training_set", "test_set"][number % 2]
        for folder in (f"photos/{animal}", f"parts/{part}/{animal}", f"batches/part_{number // 18}"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(f"{folder}/{number}.png")
        lines.append(f"{number}.png,{animal}")
    Path("batches/labels.csv").write_text("\n".join(lines))
    np.savez("gap.npz", x=x, y=np.tile([0, 2, 3], 12))
    np.savez("named.npz", x=x, y=np.tile([0, 1], 18), classes=["ant", "bee"])


def loaded(path: str, **options: Any) -> dt.Data:
    """Format 1 records an absolute path. A relative one lets the archive be unpacked anywhere."""
    data = dt.load_data(path, **options)
    if data.source is not None and not hasattr(data, "copies"):  # `copies` came with format 2.
        data.source["source"] = path
    return data


def save_run(name: str, data: dt.Data, **options: Any) -> tuple[Any, dict[str, Any]]:
    options.setdefault("model", nn.Sequential(nn.Flatten(), nn.Linear(16, len(data.classes))))
    options.setdefault("epochs", 1)
    run = dt.train(data, "daat", out=f"runs/{name}", progress=False, device="cpu", **options)
    splits = {key: getattr(data, key) for key in ("train", "val", "test")}
    return run, {
        key: [[int(x[0, 0, 0]), data.classes[y]] for x, y in zip(split.x, split.y.tolist(), strict=True)]
        for key, split in splits.items()
    }


def write_all() -> None:
    write_sources()
    arrays = np.load("gap.npz")
    runs = {
        "subset": loaded("photos", seed=3, holdout=0.2, train_size=15).subset(train=10, test=4),
        "parts": loaded("parts"),
        "gap": loaded("gap.npz"),
        "named": loaded("named.npz", classes=["bee", "ant"]),
        "memory": dt.load_data((arrays["x"], arrays["y"])),
    }
    with suppress(ValueError):  # A release may refuse a table beside what look like class folders.
        runs["batches"] = loaded("batches")
    expected = {}
    run, expected["photos"] = save_run(
        "photos", loaded("photos"), model="mlp", epochs=2, momentum=0, observers=[StopAfterOne()]
    )
    if hasattr(widgets, "SampleMap"):
        os.environ["DAAT_EDITS_DIR"] = "edits"
        for place in (None, "my_edits.json"):
            samples = widgets.SampleMap(run, edits=place)
            samples.tag([0, 1], "blurry")
            samples.relabel(4, "cat" if run.labels[4] != 2 else "ant")
            samples.drop([2, 7])
        samples.to_csv("edits.csv")
        runs["edited"] = samples.edited()
    for name, data in runs.items():
        expected[name] = save_run(name, data)[1]
    Path("expected.json").write_text(json.dumps(expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive.absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_all()
        shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
        os.chdir(archive.parent)


if __name__ == "__main__":
    main()
