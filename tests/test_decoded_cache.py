"""The cache of decoded images is filled once, and is never stale, half-written or in the way."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from data_helpers import save_classes, striped, trained, true_class
from PIL import Image
from training_helpers import stop_at

import daat_toolkit as dt
from daat_toolkit.data import dataset, folders

Y = np.arange(24) % 4


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAAT_DECODED_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def photos(tmp_path, cache):
    return save_classes(tmp_path / "photos", Y)


@pytest.fixture
def decoder(monkeypatch):
    watched = Mock(wraps=folders.ImageReader.__call__)
    monkeypatch.setattr(folders.ImageReader, "__call__", lambda *given: watched(*given))
    return watched


def on_disk(source, **options):
    return dt.load_data(source, on_disk=True, **options)


def assert_is_right(source):
    assert on_disk(source).fingerprint == dt.load_data(source).fingerprint
    assert on_disk(source).train.x[:].equal(dt.load_data(source).train.x)


def test_other_splits_and_names_need_no_new_decoding(photos, decoder):
    for options in ({}, {"seed": 1, "holdout": 0.2}, {"classes": ["dog", "cat", "bee", "ant"]}, {"train_size": 8}):
        on_disk(photos, **options)
    assert decoder.call_count == len(Y)
    assert on_disk(photos, size=4).shape == (1, 4, 4) and on_disk(photos).shape == (1, 6, 6)
    assert decoder.call_count == 2 * len(Y)


def test_a_run_opens_and_resumes_without_decoding_or_hashing(photos, tmp_path, decoder, monkeypatch):
    monkeypatch.setattr(dataset, "_digest", hasher := Mock(wraps=dataset._digest))
    trained(on_disk(photos), epochs=2, out=tmp_path / "run", observers=stop_at(0.5))
    assert len(dt.load_run(tmp_path / "run").data.train) == 16
    assert dt.resume(tmp_path / "run", progress=False).finished
    assert (decoder.call_count, hasher.call_count) == (len(Y), 1)


def repaint_keeping_size_and_time(folder):
    path = folder / "ant/same size.bmp"
    before = path.stat()
    Image.new("L", (6, 6), 200).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (os.name != "posix") * 1000))


CHANGES = {
    "repainted": repaint_keeping_size_and_time,
    "added": lambda folder: Image.new("L", (6, 6), 99).save(folder / "bee/new.png"),
    "removed": lambda folder: (folder / "bee/01.png").unlink(),
    "moved to another class": lambda folder: (folder / "bee/01.png").rename(folder / "cat/01.png"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_folder_is_decoded_again_and_replaces_the_old(change, photos, cache):
    Image.new("L", (6, 6), 100).save(photos / "ant/same size.bmp")
    old, pixels = on_disk(photos), dt.load_data(photos).train.x
    CHANGES[change](photos)
    assert_is_right(photos)
    assert on_disk(photos).fingerprint != old.fingerprint and old.train.x[:].equal(pixels)
    assert len(list(cache.rglob("*.bin"))) == 1


def test_a_changed_archive_is_read_again(tmp_path, cache):
    for labels in (Y, Y[::-1]):
        np.savez(tmp_path / "a.npz", x=striped(labels), y=labels)
        data = on_disk(tmp_path / "a.npz")
        assert true_class(data.train) == data.train.y.tolist() == labels[data.train.source_rows].tolist()


DAMAGE = {
    "killed before the end": lambda entry: (entry / "contents.json").unlink(),
    "half a list of contents": lambda entry: (entry / "contents.json").write_text('{"splits": {'),
    "pixels cut short": lambda entry: os.truncate(entry / "train.bin", 100),
    "pixels gone": lambda entry: (entry / "train.bin").unlink(),
    "half a fingerprint": lambda entry: next(entry.glob("*.sha256")).write_text("0123"),
    "cleared": lambda entry: shutil.rmtree(entry.parent.parent),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again(damage, photos, cache):
    assert on_disk(photos).fingerprint
    DAMAGE[damage](next(cache.rglob("train.bin")).parent)
    assert_is_right(photos)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), ValueError)],
)
def test_an_interrupt_or_a_full_disk_leaves_nothing_behind(fault, raised, photos, cache, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(raised, match=r"No space left.*DAAT_DECODED_DIR|^$"):
        patch.setattr(os, "fsync", Mock(side_effect=fault))
        on_disk(photos)
    assert [path for path in cache.iterdir() if path.suffix != ".lock"] == []
    assert_is_right(photos)


def test_too_little_room_is_refused_before_decoding(photos, tmp_path, decoder, monkeypatch):
    np.savez(tmp_path / "a.npz", x=striped(Y), y=Y)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    for source in (photos, tmp_path / "a.npz", (striped(Y), Y)):
        with pytest.raises(ValueError, match=r"^Cannot keep data on disk.*needs 8.64e-07 GB, and 1e-07 GB are free"):
            on_disk(source)
    assert not decoder.called


def test_a_disk_that_fills_in_training_keeps_the_last_checkpoint(photos, tmp_path, monkeypatch):
    class FillTheDisk(dt.Observer):
        def on_epoch(self, trainer):
            patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))

    with monkeypatch.context() as patch, pytest.raises(dt.TrainingError, match="Cannot keep data on disk"):
        trained(on_disk(photos), recipe="fast", epochs=2, out=tmp_path / "run", observers=[FillTheDisk()])
    expected = trained(photos, recipe="fast", epochs=2)
    assert dt.resume(tmp_path / "run", progress=False).history.loss.equals(expected.history.loss)


def test_a_cache_that_cannot_be_made_is_named(photos, cache):
    cache.write_text("a file in the way")
    assert len(dt.load_data(photos).train) == 16
    with pytest.raises(ValueError, match=r"Cannot keep data on disk in .*cache"):
        on_disk(photos)


def test_a_sources_own_fault_is_not_blamed_on_the_cache(photos):
    class Broken(list):
        def __getitem__(self, row):
            return (photos / "gone.png").read_bytes() if row else super().__getitem__(row)

    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        on_disk(Broken(zip(striped(Y), Y, strict=True)))
    (photos / "dog/23.png").write_bytes((photos / "dog/23.png").read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"^Cannot read the image .*23\.png"):
        on_disk(photos)


def test_two_loads_at_once_decode_once(photos, decoder, monkeypatch):
    """Each has a lock of its own on the file, as two processes would."""
    both_missed, find = threading.Barrier(2, timeout=60), folders.goes_to_disk
    monkeypatch.setattr(folders, "goes_to_disk", lambda *given: (both_missed.wait(), find(*given))[1])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(on_disk, [photos] * 2)
    assert decoder.call_count == len(Y) and first.train.x[:].equal(second.train.x[:])


KILLED_HALFWAY = """
import itertools, os, sys
from daat_toolkit.data import folders, load_data
decode, count = folders.ImageReader.__call__, itertools.count()
folders.ImageReader.__call__ = lambda *given, **named: os._exit(9) if next(count) == 12 else decode(*given, **named)
load_data(sys.argv[1], on_disk=True)
"""


@pytest.mark.full
@pytest.mark.integration
def test_what_a_killed_process_left_is_replaced(photos, cache):
    assert subprocess.run([sys.executable, "-c", KILLED_HALFWAY, photos]).returncode == 9
    assert_is_right(photos)
    assert len([path for path in cache.iterdir() if path.suffix != ".lock"]) == 1
