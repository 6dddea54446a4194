"""data.edited: what it changes, what it refuses, and that a run trained on it opens again."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import daat_toolkit as dt

QUICK = {"epochs": 1, "steps": 1, "progress": False}


@pytest.fixture
def photos(tmp_path):
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (30, 8, 8, 3), dtype=np.uint8)):
        (folder := tmp_path / "photos" / ["ant", "bee", "fly"][number % 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return tmp_path / "photos"


def test_rows_are_those_of_the_original_which_stays_as_it_was(photos):
    data = dt.load_data(photos)
    x, y, fingerprint = data.train.x.clone(), data.train.y.clone(), data.fingerprint
    other = (int(y[5]) + 1) % 3
    edited = data.edited(drop=[8, 3, 3], relabel={5: data.classes[other], 8: 0})
    kept = [row for row in range(len(y)) if row not in (3, 8)]
    assert edited.train.x.equal(x[kept])
    assert edited.train.y.tolist() == [other if row == 5 else int(y[row]) for row in kept]
    assert edited.train.names == [data.train.names[row] for row in kept]
    assert edited.train.source_rows.tolist() == data.train.source_rows[kept].tolist()
    assert (edited.val, edited.test) == (data.val, data.test)
    assert edited.fingerprint != fingerprint == data.edited().fingerprint
    assert data.train.y.equal(y)


def test_rows_may_come_from_tables_arrays_and_tensors(tiny):
    expected = tiny.edited(drop=[1, 2], relabel={5: "Bag"}).fingerprint
    for rows in (np.array([1, 2]), torch.tensor([1, 2]), pd.Series([2, 1], index=[7, 9]), {1, 2}, range(1, 3)):
        assert tiny.edited(drop=rows, relabel=pd.Series({5: tiny.classes.index("Bag")})).fingerprint == expected


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"drop": [192]}, "0 to 191"),
        ({"drop": [-1]}, "0 to 191"),
        ({"drop": [1.5]}, "not a row"),
        ({"drop": "12"}, "not a row"),
        ({"drop": np.arange(192) < 3}, "mask"),
        ({"drop": range(192)}, "fewer than two classes"),
        ({"relabel": {0: "HAT"}}, "no class 'HAT'"),
        ({"relabel": {0: 10}}, "no class number 10"),
        ({"relabel": [0, 1]}, "Pass a dictionary"),
    ],
)
def test_bad_edits_are_refused(tiny, edits, message):
    with pytest.raises(ValueError, match=message):
        tiny.edited(**edits)


def test_a_class_that_is_emptied_keeps_its_number(tiny):
    with pytest.warns(UserWarning, match="no training sample of Bag"):
        edited = tiny.edited(drop=np.flatnonzero(tiny.train.y == tiny.classes.index("Bag")))
    assert edited.classes == tiny.classes


@pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")
def test_any_chain_of_edits_and_subsets_can_be_followed_again(photos, tmp_path):
    once = dt.load_data(photos).subset(train=22).edited(drop=[0], relabel={1: "ant"})
    twice = dt.load_data(once, train_size=18).subset(train=15).edited(drop=[0]).subset(test=2)
    for data in (once, twice):
        dt.train(data, model="mlp", out=tmp_path / "run", overwrite=True, **QUICK)
        assert dt.load_run(tmp_path / "run").data.fingerprint == data.fingerprint


@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_a_run_on_edited_data_opens_with_it_even_after_a_move(photos, tmp_path):
    edited = dt.load_data(photos).edited(drop=[2], relabel={0: "fly"})
    dt.train(edited, model="mlp", out=tmp_path / "run", **QUICK)
    assert dt.load_run(tmp_path / "run").data.fingerprint == edited.fingerprint
    moved = shutil.move(photos, tmp_path / "moved")
    for given in (moved, edited):
        assert dt.load_run(tmp_path / "run", data=given).data.train.names == edited.train.names

    shutil.copytree(moved, photos)
    shutil.rmtree(moved)
    (photos / dt.load_data(photos).train.names[2]).unlink()  # the one that was dropped
    assert dt.load_run(tmp_path / "run").data.fingerprint == edited.fingerprint
