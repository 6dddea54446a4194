"""What is handed to others holds no absolute path and no source code, and a failure loses no finished work."""

import base64
import errno
import gzip
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import daat_toolkit as dt
from daat_toolkit.io import atomic_write
from daat_toolkit.runs.storage import is_our_report, with_marker
from daat_toolkit.widgets.bundle import without_absolute_paths

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class|chance)")
QUICK = {"epochs": 1, "steps": 1, "device": "cpu", "eps_ramp": 0}


class Confidential(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(36, 2)

    def forward(self, x):
        return self.head(x.view(len(x), -1))  # trade secret


@pytest.fixture
def photos(tmp_path):
    generator, root = np.random.default_rng(0), tmp_path / "o'hara's clinic é" / "scans"
    for label, name in enumerate(["benign", "malign"]):
        (root / name).mkdir(parents=True)
        for number in range(12):
            pixels = generator.integers(0, 100, (6, 6), np.uint8) + np.uint8(150 * label)
            Image.fromarray(pixels).save(root / name / f"{number}.png")
    return root


def assert_private(content):
    for packed in re.findall(rb"H4sI[\w+/=]+", content):
        content += gzip.decompress(base64.b64decode(packed))
    assert not re.findall(rb"(?:clinic|trade secret|test_nothing_leaks).{0,40}", content)


def test_pages_name_no_folder(photos, tmp_path):
    lab = dt.widgets.TrainingLab(photos, model=Confidential(), out=photos.parent / "run", **QUICK)
    lab.start()
    run = lab.wait()
    assert "clinic" in lab.code  # in the notebook the call must still run
    others = [
        dt.widgets.AttackLab(run, data=photos),
        dt.widgets.SampleGallery(model=run.model, data=str(photos), eps=0.1, limit=4),
        dt.widgets.RadiusExplorer(run),
        dt.widgets.SampleMap(run, edits=photos.parent / "edits.json"),
    ]
    for widget in [lab, *others]:
        assert_private(widget.to_html(tmp_path / "page.html").read_bytes())
        widget.close()


def test_only_paths_are_cut(tmp_path):
    kept = ["/m/01yrx", "8/255", "/", 'f("runs/first")', 0.5]
    assert without_absolute_paths(kept) == kept
    assert without_absolute_paths({"call": f"f({str(tmp_path / 'a')!r})"}) == {"call": "f('a')"}


def test_an_exported_model_and_a_run_folder_hold_no_source_or_path(photos):
    run = dt.train(photos, model=Confidential(), out=photos.parent / "run", progress=False, **QUICK)
    with zipfile.ZipFile(run.export(photos.parent / "model.pt2")) as archive:
        assert_private(b"".join(name.encode() + archive.read(name) for name in archive.namelist()))
    assert_private(b"".join(path.read_bytes() for path in run.path.rglob("*") if path.is_file()))


def test_a_failed_arm_keeps_the_finished_ones(photos):
    def compare(lr, **more):
        arms = {"good": {}, "bad": {"lr": lr}}
        options = QUICK | {"epochs": 3, "method": "at", "model": "mlp", "attacks": "fgsm", "progress": False}
        return dt.compare(photos, arms, 1, control=False, **options, **more)

    with pytest.raises(dt.TrainingError, match="stopped at 'bad'") as failure:
        compare(1e30)
    out = Path(re.search(r"out='(.*)'", str(failure.value))[1])
    kept = dt.load_run(out / "good-seed0").history
    assert compare(0.01, out=out).runs["good"][0].history.equals(kept)


def test_a_report_that_was_edited_is_the_users(tmp_path):
    page = atomic_write(tmp_path / "report.html", with_marker(b"<p>85%</p>"))
    assert is_our_report(page)
    page.write_bytes(page.read_bytes().replace(b"85%", b"85% (good)"))
    assert not is_our_report(page)


def test_a_full_disk_leaves_the_old_table(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("HOME", str(tmp_path))
    atomic_write("~/tables/scores.csv", "old")
    report = dt.evaluate(Confidential(), (torch.rand(4, 1, 6, 6), torch.arange(4) % 2), 0.1, "fgsm", progress=False)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        report.to_csv("~/tables/scores.csv")
    assert {path.name: path.read_text() for path in (tmp_path / "tables").iterdir()} == {"scores.csv": "old"}


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    atomic_write(tmp_path / "real", "old").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    atomic_write(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
