"""What earlier releases wrote still opens. scripts/make_fixture.py made the archives, run with each release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch import nn

import daat_toolkit as dt
from daat_toolkit.runs.migrations import upgraded
from daat_toolkit.widgets import SampleMap

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The runs are tiny.
KEYS = ("train", "val", "test")
QUICK = {"model": "mlp", "epochs": 2, "momentum": 0, "progress": False, "device": "cpu"}


def unpacked(release, folder, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / f"written_by_{release}.zip", folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DAAT_EDITS_DIR", str(folder / "edits"))
    monkeypatch.setenv("DAAT_CACHE_DIR", str(folder / "cache"))
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(params=["1a151bc", "82e545c"])
def expected(request, tmp_path, monkeypatch):
    return unpacked(request.param, tmp_path, monkeypatch)


@pytest.fixture
def with_edits(tmp_path, monkeypatch):
    """The first release had no SampleMap."""
    return unpacked("82e545c", tmp_path, monkeypatch)


def samples_of(data):
    splits = {key: getattr(data, key) for key in KEYS}
    return {
        key: [[int(x[0, 0, 0]), data.classes[y]] for x, y in zip(split.x, split.y.tolist(), strict=True)]
        for key, split in splits.items()
    }


def test_every_run_opens_with_the_splits_and_labels_that_it_was_trained_on(expected):
    for name in expected.keys() - {"memory"}:
        assert samples_of(dt.load_run(f"runs/{name}").data) == expected[name], name
    assert samples_of(dt.load_data("photos")) != expected["photos"]


def test_data_in_memory_is_split_as_it_was(expected):
    arrays = np.load("gap.npz")
    for given in ((arrays["x"], arrays["y"]), dt.load_data((arrays["x"], arrays["y"]))):
        assert samples_of(dt.load_run("runs/memory", data=given).data) == expected["memory"]
    with pytest.raises(ValueError, match="different data"):
        dt.load_run("runs/memory", data=(arrays["x"][::-1].copy(), arrays["y"]))


def test_a_moved_folder_is_read_with_the_runs_options(expected):
    Path("photos").rename("moved")
    with pytest.raises(ValueError, match="data="):
        _ = dt.load_run("runs/subset").data
    for given in ("moved", dt.load_data("moved")):
        assert samples_of(dt.load_run("runs/subset", data=given).data) == expected["subset"]


def test_the_same_script_carries_its_run_on(expected):
    shutil.copytree("runs/photos", "runs/copy")
    with pytest.raises(ValueError, match="different run"):
        dt.train(dt.load_data("photos", seed=1), "daat", out="runs/photos", resume=True, **QUICK)
    with pytest.raises(ValueError, match="epochs is 2 there"):  # The script gave them, so they are not inherited.
        dt.train("photos", "daat", out="runs/photos", resume=True, **QUICK | {"epochs": None})
    again = dt.train("photos", "daat", out="runs/photos", resume=True, **QUICK)
    assert again.options["rule"] == "overstep"
    assert again.finished and samples_of(again.data) == expected["photos"]
    assert torch.equal(dt.resume("runs/copy", progress=False, device="cpu").radii, again.radii)
    assert torch.equal(dt.load_run("runs/photos").radii, again.radii)


def test_a_run_that_is_saved_again_has_todays_format_and_keeps_its_splits(expected):
    dt.load_run("runs/subset").save("runs/saved")
    dt.resume("runs/photos", epochs=3, progress=False, device="cpu")
    for folder, name in (("saved", "subset"), ("photos", "photos")):
        assert json.loads(Path(f"runs/{folder}/run.json").read_text())["format"] == 2
        assert samples_of(dt.load_run(f"runs/{folder}").data) == expected[name]


def test_a_new_run_on_an_old_runs_data_opens_with_it(expected):
    for name in ("parts", "batches"):
        dt.train(dt.load_run(f"runs/{name}").data, out=f"runs/new_{name}", **QUICK)
        assert samples_of(dt.load_run(f"runs/new_{name}").data) == expected[name]


def test_an_own_model_gets_its_weights(expected):
    run = dt.load_run("runs/named", model=nn.Sequential(nn.Flatten(), nn.Linear(16, 2)))
    assert run.model(run.data.test[:][0]).shape == (len(expected["named"]["test"]), 2)


@pytest.mark.parametrize("path", ["/home/someone/photos", r"C:\Users\someone\photos"])
def test_the_record_loses_its_absolute_path(expected, path):
    record = json.loads(Path("runs/photos/run.json").read_text())
    record["data"]["source"]["source"] = path
    assert "someone" not in json.dumps(upgraded(record))
    assert upgraded(record)["method"]["parts"] == ["at", "daat"]


def by_name(table):
    return {line.name: (line.new_class, line.dropped, line.tags) for line in table.itertuples()}


@pytest.mark.parametrize("place", [None, "my_edits.json", "edits.csv"])
def test_edits_open_in_their_run_and_in_a_new_one(with_edits, place):
    if place:
        shutil.rmtree("edits")
    then = by_name(pd.read_csv("edits.csv", keep_default_na=False))
    new = dt.train("photos", **QUICK)
    assert len(then) == 5 and by_name(SampleMap(new, edits=place).edits) == then
    samples = SampleMap(dt.load_run("runs/photos"), edits=place)
    assert by_name(samples.edits) == then
    assert samples_of(samples.edited()) == with_edits["edited"]


@pytest.mark.parametrize("place", [None, "my_edits.json"])
def test_an_old_edit_can_be_undone_and_the_rest_follow_the_files(with_edits, place):
    then = by_name(pd.read_csv("edits.csv", keep_default_na=False))
    SampleMap(dt.load_run("runs/photos"), edits=place).undo()
    assert not SampleMap(dt.load_run("runs/photos"), edits=place).edits["dropped"].any()
    Image.new("L", (4, 4), 77).save("photos/ant/new.png")
    new = dt.train("photos", **QUICK)
    left = {name: edit for name, edit in then.items() if not edit[1]}
    assert left and by_name(SampleMap(new, edits=place).edits) == left


def test_a_named_file_of_other_datas_edits_is_refused_and_left_alone(with_edits):
    before = Path("my_edits.json").read_bytes()
    with pytest.raises(ValueError, match="edits of other data"):
        SampleMap(dt.train("gap.npz", **QUICK), edits="my_edits.json")
    assert Path("my_edits.json").read_bytes() == before
