"""Held-out splits are stratified, stay when samples are added, and keep copies together."""

import hashlib
import shutil
from fractions import Fraction

import numpy as np
import pytest
from data_helpers import save_classes, trained
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import daat_toolkit as dt

KEYS = ("train", "val", "test")
SIZES = st.lists(st.integers(3, 90), min_size=2, max_size=5)
SEEDS = st.integers(0, 2**32)


def points(sizes, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).random((len(y), 3), np.float32), y


def homes(data):
    """The splits in which each distinct sample lies."""
    found = {}
    for key in KEYS:
        for x in getattr(data, key).x:
            found.setdefault(x.numpy().tobytes(), set()).add(key)
    return found


@given(SIZES, SEEDS, st.sampled_from([Fraction(1, 8), Fraction(1, 4)]))
def test_each_class_gives_its_share_and_no_row_is_lost(sizes, seed, holdout):
    data = dt.Data(points(sizes, seed), holdout=float(holdout), seed=seed)
    shares = [max(1, int(size * holdout + Fraction(1, 2))) for size in sizes]
    assert data.test.y.bincount().tolist() == data.val.y.bincount().tolist() == shares
    assert sorted(np.concatenate([getattr(data, key).source_rows for key in KEYS])) == list(range(sum(sizes)))
    assert data.test.y[: len(sizes)].unique().tolist() == list(range(len(sizes)))


@given(SIZES, SEEDS)
def test_the_order_of_the_rows_does_not_matter(sizes, seed):
    x, y = points(sizes, seed)
    order = np.random.default_rng(seed).permutation(len(y))
    assert homes(dt.Data((x[order], y[order]))) == homes(dt.Data((x, y)))


@given(SIZES, SEEDS)
def test_one_more_sample_moves_none_between_test_and_train(sizes, seed):
    x, y = points([sizes[0] + 1, *sizes[1:]], seed)
    before, after = homes(dt.Data((x[1:], y[1:]))), homes(dt.Data((x, y)))
    moves = [(*before[key], *after[key]) for key in before if before[key] != after[key]]
    assert all("val" in move for move in moves)
    assert sum("test" in move for move in moves) <= 1
    other_classes = [row.tobytes() for row in x[y > 0]]
    assert [before[key] for key in other_classes] == [after[key] for key in other_classes]


@given(SEEDS)
def test_doubling_the_data_moves_no_test_sample_into_training(seed):
    x, y = points([600, 600], seed)
    before, after = homes(dt.Data((x[::2], y[::2]))), homes(dt.Data((x, y)))
    assert [key for key in before if before[key] | after[key] == {"train", "test"}] == []


@given(SIZES, SEEDS)
def test_copies_follow_their_original_and_move_nothing(sizes, seed):
    x, y = points(sizes, seed)
    rows = np.repeat(np.arange(len(y)), np.random.default_rng(seed).integers(1, 5, len(y)))
    data = dt.Data((x[rows], y[rows]))
    assert homes(data) == homes(dt.Data((x, y))) and data.copies == {"val": 0, "test": 0}


def test_copies_with_two_labels_stay_together():
    x, y = points([40, 40], 0)
    data = dt.Data((np.concatenate([x, x[::3]]), np.concatenate([y, 1 - y[::3]])))
    assert {len(keys) for keys in homes(data).values()} == {1}


def test_a_blank_with_many_copies_does_not_swamp_a_small_split():
    x, y = points([60, 30], 0)
    x[:30] = 0
    assert {key for seed in range(40) for key in homes(dt.Data((x, y), seed=seed))[x[0].tobytes()]} == {"train"}


def test_every_sample_has_the_same_chance_over_the_seeds():
    source = points([10, 10], 0)
    rows = np.concatenate([dt.Data(source, seed=seed).test.source_rows for seed in range(400)])
    assert np.abs(np.bincount(rows, minlength=20) - 40).max() <= 24  # four standard deviations of B(400, 0.1)


@pytest.mark.parametrize("options", [{"size": 3}, {"size": 12, "on_disk": True}])
def test_a_folder_has_the_same_splits_at_any_size_and_in_any_file_format(tmp_path, options):
    root = save_classes(tmp_path / "photos", [0, 1] * 20)
    for path in list(root.glob("*/*.png")):
        Image.open(path).save(path.with_suffix(".bmp"))
    plain, resized = dt.load_data(root), dt.load_data(root, **options)
    assert resized.test.names == plain.test.names and resized.val.names == plain.val.names
    assert len(plain.test) == 8 and len({name[:-4] for name in plain.test.names}) == 4


def test_copies_between_given_splits_are_counted_and_recorded(tmp_path):
    root = save_classes(tmp_path / "set/train", [0, 1] * 6)
    for key, names in {"val": ["ant/00.png", "bee/01.png"], "test": ["ant/02.png", "ant/04.png", "bee/01.png"]}.items():
        for name in names:
            (tmp_path / "set" / key / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, tmp_path / "set" / key / name)
    Image.new("L", (6, 6), 200).save(tmp_path / "set/test/bee/own.png")
    data = dt.load_data(tmp_path / "set")
    assert data.copies == trained(data).record["data"]["copies"] == {"val": 2, "test": 3}
    assert "test: 3 exact copies" in repr(data)


def test_the_bundled_sample_keeps_the_splits_of_the_example_run(fashion):
    assert fashion.fingerprint == dt.example_run().record["data"]["fingerprint"]


def test_a_seed_names_the_same_split_for_good():
    """Worked out here with Python's own integers."""

    def digest(content):
        return hashlib.sha256(content).digest()

    x, y = np.random.default_rng(0).integers(0, 256, (40, 1, 4, 4), np.uint8), np.arange(40) % 2
    mask, factor = (int.from_bytes(digest(b"5")[start : start + 8], "little") for start in (0, 8))
    draws = [(int.from_bytes(digest(row.tobytes())[:8], "little") ^ mask) * (factor | 1) % 2**64 for row in x]
    lines = [sorted(range(label, 40, 2), key=draws.__getitem__) for label in (0, 1)]
    for form in (x, x / 255, [Image.fromarray(row[0]) for row in x]):
        data = dt.Data((form, y), seed=5)
        assert set(data.test.source_rows) == {*lines[0][:2], *lines[1][:2]}
        assert set(data.val.source_rows) == {*lines[0][2:4], *lines[1][2:4]}
