"""A run finds its samples again, and edits find theirs, whatever has become of the folder."""

import shutil

import numpy as np
import pytest
import torch
from data_helpers import save_classes, striped, trained
from PIL import Image

import daat_toolkit as dt
from daat_toolkit.widgets import SampleMap


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("DAAT_EDITS_DIR", str(tmp_path / "edits"))
    monkeypatch.setenv("DAAT_CACHE_DIR", str(tmp_path / "cache"))
    return save_classes(tmp_path / "project/photos", [0, 1] * 15)


def add_photos(root):
    for number in range(3):
        Image.new("L", (6, 6), 100 + number).save(root / f"ant/0{number}-new.png")


def add_a_class_of_large_colour_photos(root):
    (root / "aardvark").mkdir()
    for number in range(40):
        Image.new("RGB", (9, 9), (200, number, 0)).save(root / f"aardvark/{number}.png")


def rename_all(root):
    for number, path in enumerate(sorted(root.glob("*/*.png"), reverse=True)):
        path.rename(path.with_name(f"photo {number}.png"))


def move_to_another_class(root):
    for path in sorted(root.glob("ant/*"))[:4]:
        path.rename(root / "bee" / path.name)


pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The runs are tiny.
CHANGES = [add_photos, add_a_class_of_large_colour_photos, rename_all, move_to_another_class]


@pytest.mark.parametrize("on_disk", [None, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_run_opens_and_trains_on_after_its_folder_has_changed(root, change, on_disk):
    data = dt.load_data(root, seed=2, on_disk=on_disk).edited(drop=[1], relabel={0: "bee"}).subset(train=20)
    run = trained(data, out=root.parent / "run")
    change(root)
    found = dt.load_run(run.path).data
    assert found.fingerprint == data.fingerprint and found.classes == ["ant", "bee"]
    assert all((root / name).exists() for name in found.train.names + found.test.names)
    assert len(dt.resume(run.path, epochs=2, progress=False).history) == 2
    with pytest.raises(ValueError, match="different run"):
        trained(root, out=run.path, epochs=2, resume=True)


def test_deleted_images_keep_their_rows_and_are_never_trained_on(root):
    run = trained(root, out=root.parent / "run")
    for name in (run.data.train.names[3], run.data.test.names[0]):
        (root / name).unlink()
    opened = dt.load_run(run.path)
    with pytest.warns(UserWarning, match="2 of the run's images were deleted"):
        train = opened.data.train
    assert train.names == run.data.train.names and train.missing.tolist() == [3]
    assert torch.equal(train.x[train.present], run.data.train.x[train.present])
    assert opened.data.test.names == run.data.test.names[1:]
    samples = SampleMap(opened, sort="suspicion")
    assert sorted(samples.to_frame()["index"]) == sorted(dt.label_issues(opened)["index"]) == train.present.tolist()
    with pytest.raises(ValueError, match=train.names[3]):
        trained(opened.data)
    assert len(dt.Data(train, opened.data.val, opened.data.test).train) == len(train) - 1
    assert trained(samples.edited()).data.train.names == train.names[:3] + train.names[4:]


def test_another_folder_is_refused(root, tmp_path):
    run = trained(root, out=root.parent / "run")
    with pytest.raises(ValueError, match="different data"):
        dt.load_run(run.path, data=save_classes(tmp_path / "other", [2, 3] * 15))


def test_a_run_finds_its_data_when_either_or_both_have_moved(root, tmp_path):
    run = trained(dt.load_data(root, size=4, holdout=0.2), out=root.parent / "runs/first")
    alone = shutil.copytree(run.path, tmp_path / "elsewhere")
    assert dt.load_run(alone).data.fingerprint == run.data.fingerprint
    shutil.rmtree(tmp_path / "cache")
    project = root.parent.rename(tmp_path / "renamed")
    assert dt.load_run(project / "runs/first").data.fingerprint == run.data.fingerprint
    with pytest.raises(ValueError, match="data="):
        _ = dt.load_run(alone).data
    for given in (project / "photos", dt.load_data(project / "photos"), None):
        assert dt.load_run(alone, data=given).data.fingerprint == run.data.fingerprint


@pytest.mark.parametrize("out", ["project/run", "outside/run"])
def test_no_file_of_a_run_or_of_its_edits_names_the_home_folder(root, tmp_path, monkeypatch, out):
    home = root.parent.rename(tmp_path / "my_login")
    monkeypatch.setattr("pathlib.Path.home", lambda: home)
    run = trained(home / "photos", out=tmp_path / out.replace("project", "my_login"))
    SampleMap(run).drop(0)
    for path in [*run.path.rglob("*.*"), *(tmp_path / "edits").iterdir()]:
        assert b"my_login" not in path.read_bytes() and tmp_path.name.encode() not in path.read_bytes()
    assert dt.load_run(run.path).data.fingerprint == run.data.fingerprint


def test_renaming_a_class_of_a_built_in_method_leaves_the_run_the_same(root):
    run = trained(root, out=root.parent / "run")
    policy = type(dt.methods.get("daat").policy)
    name, policy.__name__ = policy.__name__, "Renamed"
    try:
        assert torch.equal(trained(root, out=run.path, resume=True).radii, run.radii)
    finally:
        policy.__name__ = name


def edits_by_image(samples, data):
    """By the number in each image's last pixel."""
    lines = samples.edits.itertuples(index=False)
    return {int(data.train.x[line[0], 0, -1, -1]): (line.new_class, line.dropped, line.tags) for line in lines}


def edited_map(run, **options):
    samples = SampleMap(run, **options)
    samples.drop([0, 1, 2])
    samples.relabel([4, 5, 6, 7], "bee")
    samples.tag([2, 9], "=odd, très")
    return samples


@pytest.mark.parametrize("by_csv", [False, True])
@pytest.mark.parametrize("change", [add_photos, rename_all, lambda root: (root / "ant/28.png").unlink()])
def test_edits_follow_their_images(root, tmp_path, change, by_csv):
    run = trained(root)
    samples = edited_map(run, edits=not by_csv)
    before = edits_by_image(samples, run.data)
    samples.to_csv(tmp_path / "edits.csv")
    change(root)
    again = trained(root.rename(tmp_path / "moved"))
    samples = SampleMap(again, edits=not by_csv)
    if by_csv:
        samples.read_csv(tmp_path / "edits.csv")
    in_train = again.data.train.x[:, 0, -1, -1].tolist()
    assert edits_by_image(samples, again.data) == {key: own for key, own in before.items() if key in in_train}
    assert len(samples.edits) >= len(before) - 2


def test_edits_show_at_another_size(root):
    before = edited_map(trained(root)).edits
    assert SampleMap(trained(dt.load_data(root, size=4))).edits.equals(before)


def test_edits_of_arrays_follow_their_rows(root):
    x, y = striped(np.arange(30) % 2), ["ant", "bee"] * 15
    run, backwards = trained((x, y)), trained((x[::-1].copy(), y[::-1]))
    before = edits_by_image(edited_map(run), run.data)
    assert edits_by_image(SampleMap(backwards), backwards.data) == before


def test_dropping_one_copy_never_drops_the_other(root, tmp_path):
    name = dt.load_data(root).train.names[0]
    copy = shutil.copy(root / name, root / name.replace(".png", " copy.png"))
    run = trained(root)
    samples = SampleMap(run)
    samples.drop(run.data.train.names.index(name.replace(".png", " copy.png")))
    samples.tag(5, "other")
    samples.to_csv(tmp_path / "edits.csv")
    assert SampleMap(run).edits["dropped"].sum() == 1
    copy.unlink()
    for place in (None, tmp_path / "edits.csv"):
        assert SampleMap(trained(root), edits=place).edits["dropped"].tolist() == [False]


def test_a_replaced_image_and_a_corrected_label_are_newer_than_their_edits(root):
    save_classes(root, [2] * 9)
    run = trained(root)
    ants = [row for row, name in enumerate(run.data.train.names) if name.startswith("ant")]
    samples = SampleMap(run)
    samples.drop(ants[0])
    samples.relabel(ants[1:], "bee")
    Image.new("L", (6, 6), 99).save(root / run.data.train.names[ants[0]])
    for row in ants[1:]:
        (root / run.data.train.names[row]).rename(root / f"cat/was ant {row}.png")
    assert len(SampleMap(trained(root)).edits) == 0 and len(SampleMap(run).edits) == len(ants)


def test_undo_leaves_the_edits_of_other_data_alone(root, tmp_path):
    mine, other = SampleMap(trained(root)), SampleMap(trained(save_classes(tmp_path / "other", [2, 3] * 15)))
    mine.drop(0)
    other.drop(1)
    mine.undo()
    mine.undo()
    assert (len(mine.edits), other.edits["index"].tolist()) == (0, [1])
    other.to_csv(tmp_path / "other.csv")
    with pytest.raises(ValueError, match="edits of other data"):
        mine.read_csv(tmp_path / "other.csv")
