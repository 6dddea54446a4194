"""Tables are not taken for pixels, nor random transforms frozen; and ordinary data raises no alarm."""

import gzip
import random

import numpy as np
import pandas as pd
import pytest
import torch
from data_helpers import evaluated, image_folder, ranked, save_classes, stripe_reader, striped, trained
from torchvision.transforms import RandomHorizontalFlip

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(collapsed|near chance|one class)")
Y = np.arange(24) % 4
ENTRIES = {
    "load_data": dt.load_data,
    "Data": dt.Data,
    "train": trained,
    "compare": lambda data: dt.compare(
        data, ["natural"], [0], model="mlp", epochs=1, attacks="fgsm", control=False, progress=False
    ),
    "evaluate": lambda data: evaluated(stripe_reader(), data),
    "rank_samples": lambda data: ranked(model=stripe_reader(), data=data, limit=1),
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_entry_refuses(entry, tmp_path):
    with pytest.raises(ValueError, match="random transform"):
        ENTRIES[entry](image_folder(save_classes(tmp_path, Y), RandomHorizontalFlip()))
    with pytest.raises(ValueError, match=r"36 columns of integers.*scale=255"):
        ENTRIES[entry]((pd.DataFrame(striped(Y).reshape(24, 36).astype(int)), Y))


def test_looking_for_a_random_transform_draws_nothing(tmp_path):
    def draw(image):
        random.random(), np.random.rand(), torch.rand(1)
        return image

    def next_draws(read):
        random.seed(0), np.random.seed(0), torch.manual_seed(0)
        read(image_folder(save_classes(tmp_path, Y), draw))
        return random.random(), np.random.rand(), float(torch.rand(1))

    assert next_draws(dt.load_data) == next_draws(list)


def saved(tmp_path, values, names):
    pd.DataFrame(values, columns=names).assign(label=Y).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize("names", [["visit", "age"], list("abcdefghijklmnop"), [f"feature{n}" for n in range(64)]])
def test_features_in_a_csv_file_are_never_folded_into_images(tmp_path, names):
    values = np.arange(24 * len(names)).reshape(24, -1) % 100
    with pytest.raises(ValueError, match=r"not named as pixels.*scale each column"):
        dt.load_data(saved(tmp_path, values, names))
    assert dt.load_data(tmp_path / "table.csv", scale=100).shape == (len(names),)
    assert dt.load_data(saved(tmp_path, values / 100, names)).shape == (len(names),)


@pytest.mark.parametrize(("prefix", "count"), [("pixel", 4), ("", 25), ("V", 64)])
def test_pixels_in_a_csv_file_raise_no_alarm(tmp_path, prefix, count):
    data = dt.load_data(saved(tmp_path, np.full((24, count), 200), [f"{prefix}{n}" for n in range(count)]))
    assert len(data.shape) == 3


@pytest.mark.parametrize("values", [np.full((24, 2), 5.5), np.full((24, 2), -3), np.full((24, 2), 1000)])
def test_features_out_of_range_get_advice_for_features(tmp_path, values):
    for source in ((values, Y), saved(tmp_path, values, ["height", "income"])):
        with pytest.raises(ValueError, match="scale each column"):
            dt.load_data(source)


@pytest.mark.parametrize("entry", ENTRIES)
def test_multi_label_rows_are_called_that(entry):
    with pytest.raises(ValueError, match=r"row 23 is \[1, 0, 0, 1\].*multi-label"):
        ENTRIES[entry]((torch.rand(24, 1, 6, 6), np.vstack([np.eye(4, dtype=int)[Y[:-1]], [1, 0, 0, 1]])))


def test_the_limit_counts_what_a_row_costs_beside_its_pixels(tmp_path, monkeypatch):
    (tmp_path / "long.csv.gz").write_bytes(gzip.compress(b"label,pixel0\n" + b"0,9\n1,9\n" * 50_000))
    monkeypatch.setenv("DAAT_MAX_DATA_GB", "0.002")
    with pytest.raises(ValueError, match=r"long\.csv\.gz needs.*above the limit"):
        dt.load_data(tmp_path / "long.csv.gz")


@pytest.mark.parametrize("slip", ["ant.", "ａｎｔ", "ant,", "'ant'", "antt", "<b>ant</b>"])
def test_a_slip_in_a_name_is_no_new_class_in_silence(slip):
    with pytest.raises(ValueError, match=r"Spell them one way.*classes="):
        dt.load_data((striped(Y), [slip, *["ant"] * 11, *["bee"] * 12]))


def test_evaluating_a_folder_says_what_was_left_out(tmp_path, capsys):
    (save_classes(tmp_path, Y) / "ant/scan.xyz").touch()
    evaluated(stripe_reader(), tmp_path)
    assert "ant/scan.xyz" in capsys.readouterr().err
