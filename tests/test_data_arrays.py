"""Arrays, Datasets and labels: every form gives the same data as the clean one."""

import base64
import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from data_helpers import as_split, reloaded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset

import daat_toolkit as dt
from daat_toolkit.data import check_pixels

X = np.random.default_rng(0).integers(0, 256, (60, 3, 6, 7), dtype=np.uint8)
Y = np.arange(60) % 3
NHWC = np.ascontiguousarray(X.transpose(0, 2, 3, 1))
NAMES = np.array(["ant", "bee", "cat"])


def assert_same(data, clean):
    for key in ("train", "val", "test"):
        (x, y), (clean_x, clean_y) = getattr(data, key)[:], getattr(clean, key)[:]
        assert (x.dtype, y.dtype, x.is_contiguous()) == (torch.float32, torch.int64, True)
        torch.testing.assert_close(x, clean_x, rtol=0, atol=1e-7)
        assert torch.equal(y, clean_y)


class Items(torch.utils.data.Dataset):
    def __init__(self, item, length=60):
        self.item, self.length = item, length

    def __len__(self):
        return self.length

    def __getitem__(self, row):
        return self.item(row)


class Stream(IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


def test_the_bundled_sample_is_balanced_in_every_prefix_and_its_splits_are_disjoint(fashion):
    splits = (fashion.train, fashion.val, fashion.test)
    assert [len(split) for split in splits] == [8000, 1000, 2000]
    assert (fashion.shape, fashion.train.x.dtype, fashion.classes[9]) == ((1, 28, 28), torch.uint8, "Ankle boot")
    for split in splits:
        assert (split.y.view(-1, 10).sort().values == torch.arange(10)).all()
    assert len({image.tobytes() for split in splits for image in split.x.numpy()}) == 11_000
    assert fashion.source == {"source": None, "options": {}}


def test_own_splits_keep_their_rows_and_share_memory():
    data = dt.Data(train=(X[:40], Y[:40]), val=(X[40:50], Y[40:50]), test=(X[50:], Y[50:]))
    np.testing.assert_allclose(data.train[:][0], X[:40] / 255, rtol=1e-6)
    assert data.test.y.tolist() == Y[50:].tolist()
    assert np.shares_memory(data.train.x.numpy(), X)
    assert (data.notes, data.source, data.classes) == ([], None, ["0", "1", "2"])
    assert dt.load_data(data) is data


FORMS = {
    "tensor": lambda: (torch.from_numpy(X), torch.from_numpy(Y)),
    "channels last": lambda: (NHWC, Y),
    "channels-last tensor": lambda: (torch.from_numpy(NHWC), Y),
    "float64": lambda: (X / 255, Y),
    "float32, channels last": lambda: (NHWC.astype(np.float32) / 255, Y),
    "needs a gradient": lambda: ((torch.from_numpy(X) / 255).requires_grad_(), Y),
    "int64": lambda: (X.astype(np.int64), Y),
    "uint16": lambda: (X.astype(np.uint16) * 257, Y),
    "big-endian": lambda: ((X / 255).astype(">f4"), Y.astype(">i2")),
    "Fortran order": lambda: (np.asfortranarray(NHWC), Y),
    "negative strides": lambda: (NHWC[..., ::-1].copy()[..., ::-1], Y),
    "read-only": lambda: (np.frombuffer(X.tobytes(), np.uint8).reshape(X.shape), Y),
    "nested lists": lambda: [X.tolist(), Y.tolist()],
    "list of arrays": lambda: (list(NHWC), pd.Series(Y, index=range(100, 160))),
    "list of Pillow images": lambda: ([Image.fromarray(x) for x in NHWC], Y),
    "list of items": lambda: list(zip(NHWC, Y, strict=True)),
    "TensorDataset": lambda: TensorDataset(torch.from_numpy(X), torch.from_numpy(Y)),
    "Subset": lambda: Subset(TensorDataset(torch.from_numpy(X) / 255, torch.from_numpy(Y)), range(60)),
    "Dataset of Pillow images": lambda: Items(lambda i: (Image.fromarray(NHWC[i]).convert("RGBA"), NAMES[Y[i]])),
    "Dataset of dictionaries": lambda: Items(lambda i: {"image": NHWC[i], "label": np.eye(3)[Y[i]]}),
    "IterableDataset": Stream,
    "labels from 1": lambda: (X, Y + 1),
    "negative labels": lambda: (X, Y - 2),
    "labels with gaps": lambda: (X, np.array([2, 10, 10**12])[Y]),
    "float labels": lambda: (X, torch.from_numpy(Y).bfloat16()),
    "text labels": lambda: (X, NAMES[Y].tolist()),
    "byte labels": lambda: (X, NAMES[Y].astype("S")),
    "numbers as text": lambda: (X, np.array(["2", "9", "10"])[Y]),
    "categorical labels": lambda: (X, pd.Series(NAMES[Y], dtype="category")),
    "a column": lambda: (X, Y[:, None].astype(np.uint8)),
    "a frame": lambda: (X, pd.DataFrame({"kind": NAMES[Y]})),
    "one-hot": lambda: (X, np.eye(3)[Y]),
    "dummies": lambda: (X, pd.get_dummies(Y)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_data(form):
    before = X.copy(), NHWC.copy()
    assert_same(dt.load_data(FORMS[form]()), dt.load_data((X, Y)))
    assert (before[0] == X).all() and (before[1] == NHWC).all()


def test_grey_forms_agree_and_storage_follows_the_source():
    clean = dt.load_data((X[:, :1], Y))
    for x in (X[:, 0], NHWC[..., :1], [Image.fromarray(image) for image in X[:, 0]]):
        assert dt.load_data((x, Y)).fingerprint == clean.fingerprint
    assert dt.load_data((X[:, 0].reshape(60, -1), Y), shape=(6, 7)).fingerprint == clean.fingerprint
    assert (clean.train.x.dtype, dt.load_data((X / 255, Y)).train.x.dtype) == (torch.uint8, torch.float32)
    assert dt.load_data((X[:, 0, 0, :2] / 255, Y)).shape == (2,)


def test_a_dictionary_and_a_keras_pair_give_the_splits():
    train, test = (NHWC[:45], Y[:45]), (NHWC[45:], Y[45:])
    clean = dt.Data(train, test=test)
    assert dt.load_data((train, test)).fingerprint == clean.fingerprint
    assert dt.load_data({"Training": train, "test": test}).fingerprint == clean.fingerprint


def test_every_change_is_noted():
    def notes(x, y=Y, **options):
        return " ".join(dt.load_data((x, y), **options).notes)

    assert "divided by 65535" in notes(X.astype(np.uint16) * 257)
    assert "divided by 255" in notes(X.astype(float), scale=255)
    assert "Labels 1, 2, 3 were renumbered as 0, 1, 2" in notes(X, Y + 1)
    assert "from 6×7 to 4×4" in notes(X, size=4)
    assert "val: 6 samples were held out" in notes(X) and "test: 6 samples were held out" in notes(X)
    assert "train has no samples of dog" in notes(X, classes=[*NAMES, "dog"])


@pytest.mark.parametrize("size", [(3, 4), (12, 9)])
def test_resizing_agrees_with_pillow(size):
    expected = np.stack([Image.fromarray(x).resize(size[::-1], Image.Resampling.BILINEAR) for x in NHWC])
    for x in (NHWC, list(NHWC), [Image.fromarray(image) for image in NHWC]):
        data = dt.load_data({"train": (x, Y), "val": (x, Y), "test": (x, Y)}, size=size)
        assert np.abs(data.train.x.permute(0, 2, 3, 1).numpy().astype(int) - expected).max() <= 1


@pytest.mark.parametrize(
    ("y", "classes", "numbers"),
    [
        (Y, ["c", "b", "a"], [0, 1, 2]),
        (Y + 1, ["c", "b", "a"], [0, 1, 2]),
        (Y, ["2", "0", "1"], [0, 1, 2]),
        (Y + 1, ["1", "2", "3", "4"], [0, 1, 2]),
        (Y * 2, list("abcde"), [0, 2, 4]),
        (NAMES[Y], ["cat", "ant", "bee"], [1, 2, 0]),
        (np.array(["cafe\u0301", "café ", "tea"])[Y], None, [0, 0, 1]),
        (np.array(["a", "A", "b"])[Y], None, [1, 0, 2]),
    ],
)
def test_numbering(y, classes, numbers):
    assert dt.Data((X, y), (X, y), (X, y), classes=classes).train.y[:3].tolist() == numbers


def test_a_dataset_lends_its_class_names_only_where_they_fit():
    dataset = Items(lambda i: (X[i], Y[i]))
    dataset.classes = ["x", "y", "z"]
    assert dt.load_data(Subset(dataset, range(30))).classes == ["x", "y", "z"]
    dataset.classes = ["w", "x", "y", "z"]
    assert dt.load_data(dataset).classes == ["0", "1", "2"]


def changed(array, row, value):
    array = array.copy()
    array[row] = value
    return array


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ((X, Y[:-1]), {}, "60 samples but 59 labels"),
        ((list(X), Y[:-1]), {}, "60 samples but 59 labels"),
        ((X[:0], Y[:0]), {}, "at least one"),
        ([], {}, "no samples"),
        ((changed(X / 255, 17, np.nan), Y), {}, "NaN.*row 17"),
        ((changed(X / 255, 5, np.inf), Y), {}, "infinite.*row 5"),
        ((X / 255 * 4 - 2, Y), {}, r"from -2 to 2.*dt\.models\.normalized"),
        ((X.astype(float), Y), {}, "from 0 to 255.*scale=255"),
        ((X.astype(int) * 2, Y), {}, "from 0 to 510.*scale="),
        ((X // 128, Y), {}, "only 1 of 255.*scale=1 "),
        ((X.astype(np.uint16) * 4, Y), {}, "only 1,020 of 65,535.*scale=1023"),
        ((list(NHWC.astype(np.uint16) * 4), Y), {"size": 4}, "scale=1023"),
        (([Image.fromarray(x[0].astype(np.uint16) * 64) for x in X], Y), {}, "scale=16383"),
        ((X, Y - 1), {}, "row 0 is -1.*no label.*classes="),
        ((X, changed(Y, 5, -100)), {}, "row 5 is -100"),
        ((X, changed(Y, 5, 255)), {}, "row 5 is 255"),
        ((X, changed(NAMES[Y], 3, "nat")), {}, "'nat' is on 1 of the samples, and 'ant' on 19"),
        ((X, Y), {"split": "fold"}, "no column of that name"),
        ((X, Y), {"split": 0.2}, "split is 0.2"),
        ((X, Y), {"encoding": "ansi-ish"}, "encoding is 'ansi-ish'"),
        ((X * 1j, Y), {}, "complex"),
        ((["a.png"] * 60, Y), {}, "row 0: expected an array of numbers"),
        ((X[:, :, :, :3], Y), {}, "channels='first' or 'last'"),
        ((X[:, None], Y), {}, r"shape \(60, 1, 3, 6, 7\)"),
        ((X, changed(Y.astype(float), 8, np.nan)), {}, "row 8 is nan"),
        ((X, changed(Y.astype(float), 9, 0.5)), {}, "row 9 is 0.5"),
        ((X, changed(NAMES[Y].astype(object), 4, None)), {}, "row 4 is None"),
        ((X, pd.Series(changed(NAMES[Y].astype(object), 4, None), dtype="string")), {}, "row 4 is <NA>"),
        ((X, changed(NAMES[Y], 3, " ")), {}, "row 3 is ''"),
        ((X, changed(NAMES[Y], 3, "Ant")), {}, "'Ant' and 'ant' differ only in letter case"),
        ((X, changed(np.array(["a b", "c d", "e f"])[Y], 3, "a\xa0b")), {}, "differ only in letter case or spacing"),
        ((X, changed(np.eye(3)[Y], 11, [0.5, 0.5, 0])), {}, "row 11.*argmax"),
        ((X, np.eye(4)[Y]), {}, "Class '3' is empty"),
        ((X, Y * 0), {}, "at least two"),
        ((X, np.arange(60)), {}, "too few"),
        ({"train": (X, Y), "test": (X, changed(Y, 2, 7))}, {}, "Class '7' is empty in train, but row 2 of test"),
        ({"train": (X, Y), "test": (X[:, :1], Y)}, {}, "test are 1×6×7, but those of train are 3×6×7"),
        ({"x": X, "y": Y}, {}, "keys x, y"),
        (Items(lambda i: (X[i, :, : 6 - (i == 13)], Y[i])), {}, "row 13 has shape 3×5×7.*size="),
        (Items(lambda i: (X[i] / 255 if i == 2 else X[i], Y[i])), {}, "row 2 is torch.float64"),
        (Items(lambda i: X[i]), {}, r"Return \(image, label\)"),
        (Items(lambda i: (X[i], Y[i]), length=10**12), {}, "above the limit"),
        ((np.broadcast_to(X[:1], (10**10, 3, 6, 7)), Y), {}, "above the limit"),
        ((np.broadcast_to(X[0, 0, 0, 0], (2, 9000, 9000)), [0, 1]), {}, "pixels an image"),
        (DataLoader(Items(None)), {}, "loader.dataset"),
        (X, {}, r"Pass \(x, y\)"),
        ("cifar11", {}, "Found no data at 'cifar11'.*cifar10"),
        ((X, Y), {"classes": ["a", "b"]}, "3 labels found.*2 classes given"),
        ((X, Y), {"classes": "abc"}, "Pass a list"),
        ((X, Y), {"classes": ["a", "b", "a"]}, "'a' twice"),
        ((X, Y), {"shape": (5, 5)}, "126 values.*needs 25"),
        ((X, Y), {"size": 0}, "size must be .* is 0"),
        ((X, Y), {"size": 10**5}, "pixels an image"),
        ((X, Y), {"scale": -1}, "scale is -1"),
        ((X, Y), {"holdout": 10}, "holdout is 10"),
        ((X, Y), {"seed": -1}, "seed must be .* is -1"),
        ((X, Y), {"train_size": 0.5}, "train_size must be .* is 0.5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_place_and_the_fix(source, options, message):
    with pytest.raises(ValueError, match=message):
        dt.load_data(source, **options)


@given(counts=st.lists(st.integers(3, 200), min_size=2, max_size=6), seed=st.integers(0, 2**32 - 1))
def test_drawn_splits_partition_the_rows_and_are_stratified(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    row_numbers = np.arange(len(y))[:, None] / 2048
    data = dt.load_data((row_numbers, y), seed=seed)
    rows = [(split.x[:, 0] * 2048).long().numpy() for split in (data.train, data.val, data.test)]
    assert sorted(np.concatenate(rows)) == list(range(len(y)))
    assert (np.diff(rows[0]) > 0).all()
    for split, taken in zip((data.train, data.val, data.test), rows, strict=True):
        assert split.y.tolist() == y[taken].tolist() and set(y[taken]) == set(y)
    assert np.bincount(data.test.y).tolist() == [max(1, (count + 5) // 10) for count in counts]
    assert np.bincount(data.val.y).tolist() == np.bincount(data.test.y).tolist()


def test_loading_leaves_the_global_generators_alone():
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    dt.load_data((X, Y))
    assert torch.equal(before[0], torch.get_rng_state()) and (before[1] == np.random.get_state()[1]).all()


def test_train_size_keeps_the_proportions_of_sorted_data():
    y = np.repeat([0, 1, 2], [30, 20, 10])
    whole = dt.Data((X, y), (X, y), (X, y))
    assert dt.load_data(whole, train_size=12).train.y.bincount().tolist() == [6, 4, 2]
    assert len(whole.train) == 60


def test_the_fingerprint_sees_one_pixel_one_label_and_the_order():
    variants = [(X, Y), (changed(X, (59, 2, 5, 6), X[59, 2, 5, 6] ^ 1), Y), (X, changed(Y, 0, 1)), (X[::-1], Y[::-1])]
    assert len({dt.Data((X, Y), (X, Y), test).fingerprint for test in variants}) == 4


def test_a_source_survives_json_with_its_options(fashion):
    data = dt.load_data(size=14, split=False, ignore="notes", encoding="cp1252")
    assert reloaded(data).fingerprint == data.fingerprint != fashion.fingerprint


def test_indexing_and_selecting():
    split = as_split((X / 255, Y))
    for rows in ([2, 4], torch.tensor([2, 4]), np.array([2, 4]), slice(2, 5, 2)):
        assert split[rows][1].tolist() == split.select(rows).y.tolist() == [2, 1]
    assert split[-1][0].shape == (3, 6, 7) and len(split.select(split.y == 1)) == 20
    split[:5][0].zero_()
    assert split.x[:5].max() > 0


def test_samples_for_a_model_are_never_renumbered():
    assert as_split((NHWC[:2], [9, 4])).y.tolist() == [9, 4]
    assert as_split(Items(lambda i: (X[i], 7), length=2)).y.tolist() == [7, 7]
    assert as_split([(X[0], 3), (X[1], 1)]).y.tolist() == [3, 1]
    with pytest.raises(ValueError, match="row 1 is -1"):
        as_split((X[:2], [1, -1]))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (torch.tensor([[-2.0, 2.0]]), r"from -2 to 2.*dt\.models\.normalized\(model, mean, std\)"),
        (torch.tensor([[0.0, 255.0]]), "from 0 to 255.*divide by 255"),
        (torch.tensor([[0.0, 1.0000001]]), "to 1.0000001"),
        (torch.tensor([[0.0], [torch.nan]]), "NaN.*row 1"),
        (torch.zeros(2, 2, dtype=torch.uint8), "uint8.*255"),
        (torch.zeros(0, 2), "no samples"),
    ],
)
def test_check_pixels(x, message):
    with pytest.raises(ValueError, match=message):
        check_pixels(x)


def test_data_draws_its_counts_images_and_notes_as_text():
    data = dt.Data((X, Y), (X[:4], Y[:4]), classes=["<b>x</b>", "=1+1", "c"], name="<script>")
    html = data._repr_html_()
    assert "<b>x</b>" not in html and "<script>" not in html
    assert "&lt;b&gt;x&lt;/b&gt;" in html and "=1+1" in html and "held out" in html
    assert re.findall(r">(\d+)</td>", html) == ["18", "2", "2", "18", "1", "2", "18", "1", "2"]
    strip = Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', html)[1])))
    assert (np.asarray(strip)[:, :7] == data.train.x[data.train.y == 0][0].permute(1, 2, 0).numpy()).all()
    assert "<img" not in dt.load_data((X[:, 0, 0, :2], Y), scale=255)._repr_html_()


PEAK_MEMORY = """
import resource, sys
import numpy as np
import daat_toolkit as dt

dt.load_data((np.full((99, 32, 32, 3), 99, np.uint8), np.arange(99) % 3))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
source = sys.argv[1] or (np.full((100_000, 32, 32, 3), 99, np.uint8), np.arange(100_000) % 10)
dt.load_data(source).fingerprint
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / (100_000 * 3072))
"""


@pytest.mark.integration
@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory in Linux's units")
@pytest.mark.parametrize(("from_file", "copies"), [(True, 1.4), pytest.param(False, 2.2, marks=pytest.mark.full)])
def test_peak_memory_in_copies_of_the_data(tmp_path, from_file, copies):
    path = tmp_path / "large.npz"
    if from_file:
        np.savez_compressed(path, x=np.broadcast_to(np.uint8(99), (100_000, 32, 32, 3)), y=np.arange(100_000) % 10)
    # Through a shell that forks, because a direct child inherits this process's peak.
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", PEAK_MEMORY, str(path) if from_file else ""]
    assert 0.9 < float(subprocess.run(command, capture_output=True, check=True).stdout) < copies
