"""SampleMap without a browser: what it measures, lists and explains, and its log of edits."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy.spatial.distance import cdist

import daat_toolkit as dt
from daat_toolkit.analysis.embedding import SampleStats, explain, find_near_duplicates
from daat_toolkit.widgets import SampleMap

QUICK = {"model": "mlp", "steps": 1, "progress": False}


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    classes = ["=1+1", "<b>外套</b>", *tiny.classes[2:]]
    data = dt.Data(tiny.train[:], tiny.val[:], tiny.test[:], classes=classes)
    return dt.train(data, "daat", epochs=4, out=tmp_path_factory.mktemp("run"), **QUICK)


@pytest.fixture(autouse=True)
def _no_earlier_edits(tmp_path, monkeypatch):
    monkeypatch.setenv("DAAT_EDITS_DIR", str(tmp_path / "edits"))


def test_margins_and_neighbours_are_those_of_the_model(run):
    x, y = run.data.train[:]
    with torch.no_grad():
        logits, features = run.model(x).numpy(), run.model.features(run.model.normalize(x)).numpy()
    table = SampleMap(run, sort="row").to_frame()
    margins = [own[label] - np.delete(own, label).max() for own, label in zip(logits, y, strict=True)]
    np.testing.assert_allclose(table["margin"], margins, atol=1e-4)
    assert table["already_wrong"].tolist() == (logits.argmax(1) != y.numpy()).tolist()

    why, by_distance = explain(SampleStats(run), 7, run.eps), cdist(features[7:8], features, "cosine")[0].argsort()
    assert list(why.neighbours) == [y[7], why.runner_up]
    for label, rows in why.neighbours.items():
        assert rows.tolist() == [row for row in by_distance if y[row] == label and row != 7][:5]


def test_the_list_is_sorted_and_narrowed(run):
    samples = SampleMap(run, sort="radius", page=3)
    assert samples.to_frame()["radius"].tolist() == sorted(run.radii[-1].tolist())
    samples.update(sort="margin", label="Bag")
    table = samples.to_frame()
    assert sorted(table["index"]) == np.flatnonzero(run.labels == 8).tolist()
    assert table["margin"].is_monotonic_increasing
    assert (samples.state["page"], samples.state["sample"]) == (1, table["index"][0])
    samples.update(place="history", lasso=[[-1, 0], [1, 0], [1, 99], [-1, 99]])
    assert samples.to_frame()["index"].tolist() == table["index"][table["margin"] > 0].tolist()
    assert SampleMap(run, **json.loads(json.dumps(samples.state))).state == samples.state
    samples.update(place="features", label=None, search="#150")
    assert (samples.state["lasso"], samples.state["sample"]) == (None, 150)
    samples.update(search="no such file")
    assert samples.to_frame().empty and samples.state["sample"] is None


@pytest.mark.parametrize("state", [{"sample": 999}, {"label": "HAT"}, {"lasso": [1, 2]}, {"sort": "x"}, {"edits": 3}])
def test_bad_settings_are_refused(run, state):
    with pytest.raises(ValueError, match=r"999|HAT|outline|on offer|not a path"):
        SampleMap(run, **state)


def test_suspicion_waits_until_it_is_asked_for(run):
    assert SampleMap(run).state["sort"] == "suspicion"
    samples = SampleMap(run, sort="radius", color="radius")
    assert "suspicion" not in samples.to_frame()
    samples.update(sort="suspicion", color="suspicion")
    expected = dt.label_issues(run).set_index("index").loc[samples.to_frame()["index"]]
    assert expected["score"].is_monotonic_decreasing
    assert samples.to_frame()["suggested"].tolist() == expected["suggested"].tolist()
    assert samples.figure().data[0].customdata[-1] == expected.index[0]


def test_planted_copies_of_real_photos_come_first(real_data):
    data = dt.load_data(real_data / "cifar10_subset.npz", first=(700, 50))
    x, y = data.train[:]
    x[300], x[400], x[500] = x[10], (1.2 * x[10]).clamp(max=1), data.test[3][0]
    x[600] = torch.nn.functional.interpolate(torch.nn.functional.avg_pool2d(x[20:21], 2), size=32, mode="bilinear")[0]
    twins = find_near_duplicates(dt.Data((x, y), data.val[:], data.test[:]))
    assert sorted(np.argsort(-twins.likeness)[:4]) == [300, 400, 500, 600]
    assert (twins.rows[[300, 500, 600]].tolist(), twins.splits[500]) == ([10, 3, 20], "test")


def test_a_natural_run_on_points_has_a_map_too(tmp_path):
    x = torch.rand(60, 2, generator=torch.Generator().manual_seed(0))
    run = dt.train((x, (x[:, 0] > 0.5).long()), "natural", epochs=1, **QUICK)
    samples = SampleMap(run, color="class")
    table = samples.to_frame()
    assert (table["estimated_distance"] == 0).tolist() == table["already_wrong"].tolist()
    assert samples.figure().data[0].x.tolist() == run.data.train.x[:, 0].tolist()
    assert samples.to_html(tmp_path / "map.html").exists()


def test_edits_outlast_the_widget_and_leave_the_run_alone(run):
    before = {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}
    first = SampleMap(run)
    first.relabel(5, "<b>外套</b>")
    first.tag([5, 6], "@blurry")
    first.drop([3, 8])
    first.drop([8])
    first.restore([5, 3])
    first.close()

    second = SampleMap(dt.load_run(run.path, data=run.data), search="BLUR")
    assert second.edits["index"].tolist() == [6, 8]
    second.undo()
    assert sorted(second.to_frame()["index"]) == [5, 6]
    assert second.edited().fingerprint == run.data.edited(drop=[3, 8], relabel={5: 1}).fingerprint
    second.undo()
    assert not first.edits["dropped"].any()
    table = pd.read_csv(io.StringIO(second.to_csv()), keep_default_na=False)
    assert table[["source_row", "new_class", "tags"]].to_numpy().tolist() == [
        [5, "<b>外套</b>", "'@blurry"],
        [6, "", "'@blurry"],
    ]
    assert before == {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}


def test_edits_never_reach_other_samples(run, tmp_path):
    SampleMap(run).drop(0)
    SampleMap(run, edits=tmp_path / "mine.json").drop(0)
    again = dt.train(SampleMap(run).edited(), "at", epochs=1, **QUICK)
    assert SampleMap(again).edits.empty
    assert SampleMap(run, edits=False).edits.empty
    other = SampleMap(again, edits=tmp_path / "mine.json")
    assert other.edits.empty
    other.drop(0)
    assert SampleMap(run, edits=tmp_path / "mine.json").edits["index"].tolist() == [0, 1]


def test_a_file_that_is_not_a_log_is_left_alone(run, tmp_path):
    samples = SampleMap(run, edits=(path := tmp_path / "labels.txt"))
    path.write_text("name,label\n")
    with pytest.raises(ValueError, match="not a log of edits"):
        samples.drop(0)
    assert path.read_text() == "name,label\n"
    with pytest.raises(ValueError, match="not a table of edits"):
        samples.read_csv(path)
    with pytest.raises(ValueError, match="Cannot save the edit"):
        SampleMap(run, edits=path / "edits.json").drop(0)


def test_an_edit_is_refused_if_the_screen_had_not_caught_up(run):
    samples = SampleMap(run, sort="row", edits=False)
    shown = [samples.state["sample"], json.loads(samples._part_list)["number"]]
    samples.update(sample=7)
    with pytest.raises(ValueError, match="Nothing was edited"):
        samples._act("edit", {"action": "relabel", "value": "Bag", "shown": shown})
    samples.update(label="Bag", sample=shown[0])
    with pytest.raises(ValueError, match="Nothing was edited"):
        samples._act("edit", {"action": "drop", "scope": "list", "shown": shown})
    assert samples.edits.empty
    samples._act("edit", {"action": "drop", "shown": shown})
    assert samples.edits["index"].tolist() == [0] and "<br>dropped" not in samples._snapshot()
    samples.update(label=None)
    assert samples._snapshot().count("<br>dropped") == 1


def test_held_out_files_are_found_fixed_and_trained_on_with_the_runs_settings(tiny, tmp_path):
    for row, image in enumerate(tiny.train.x[:40]):
        (folder := tmp_path / "photos" / "ab"[row % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[0].numpy()).save(folder / f"{row}.png")
    first = dt.train(tmp_path / "photos", "trades", eps=0.03, epochs=2, seed=4, beta=2, batch_size=8, **QUICK)
    in_val, in_test = first.data.val.names[0], first.data.test.names[1]
    samples = SampleMap(first, search=in_val)
    assert samples.to_frame()[["split", "name"]].to_numpy().tolist() == [["val", in_val]]
    samples._act("edit", {"action": "relabel", "value": "b" if in_val[0] == "a" else "a"})
    samples.update(search=in_test)
    samples._act("edit", {"action": "drop"})
    assert SampleMap(first).edits["name"].tolist() == [in_val, in_test]

    samples.train(out=tmp_path / "second", progress=False)
    second = dt.load_run(tmp_path / "second")
    assert (second.settings, second.method, second.options) == (first.settings, "trades", first.options)
    assert second.model_name == "mlp" and second.data.train.names == first.data.train.names
    assert second.data.val.y[0] == 1 - first.data.val.y[0] and in_test not in second.data.test.names


def test_a_large_run_opens_before_the_model_has_seen_it_all(run, monkeypatch):
    whole = SampleMap(run).to_frame()
    monkeypatch.setattr("daat_toolkit.analysis.embedding.FIRST_PLACED", 30)
    samples = SampleMap(run)
    progress = json.loads(samples._part_progress)
    assert progress == {"placed": 30, "done": False} and "data:image" in samples._snapshot()
    assert samples.to_frame()["index"].tolist() == whole["index"].tolist()
    assert samples.state["sample"] == whole["index"][0]


def test_copies_are_found_among_many_without_comparing_all_pairs(monkeypatch):
    x, compared, cdist = torch.rand(12_000, 1, 8, 8, generator=torch.Generator().manual_seed(0)), [], torch.cdist
    x[-100:] = 0.9 * x[:100] + 0.01 * x[100:200]
    monkeypatch.setattr(torch, "cdist", lambda a, b: compared.append(len(a) * len(b)) or cdist(a, b))
    y, others = torch.arange(12_000) % 2, (x[200:210].flip(3), torch.arange(10) % 2)
    assert find_near_duplicates(dt.Data((x, y), others, others)).rows[-100:].tolist() == list(range(100))
    assert sum(compared) < 4100 * len(x)


@pytest.mark.parametrize("in_floats", ["train", "val"])
def test_splits_in_bytes_and_in_floats_keep_their_pixels(tiny, in_floats, tmp_path):
    arrays = {}
    for key, split in tiny.splits.items():
        arrays |= {f"x_{key}": (split[:][0] if key == in_floats else split.x).numpy(), f"y_{key}": split.y.numpy()}
    np.savez(tmp_path / "mixed.npz", **arrays)
    dt.train(tmp_path / "mixed.npz", "natural", epochs=1, out=tmp_path / "run", **QUICK)
    run = dt.resume(tmp_path / "run", epochs=2, progress=False)
    expected = [split[:][0] for split in (tiny.train, tiny.val, tiny.test)]
    assert torch.equal(run.data.val[:][0], expected[1]) and torch.equal(run.data.test[:][0], expected[2])
    assert torch.equal(SampleStats(run).split[:][0], torch.cat(expected))
