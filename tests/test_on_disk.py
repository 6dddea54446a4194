"""Data on disk is the data that memory would hold, from every kind of source, and nothing reads all of it at once."""

import copy
import hashlib
import pickle
from unittest.mock import Mock

import numpy as np
import pytest
import safetensors.torch
import torch
from data_helpers import evaluated, image_folder, ranked, save_classes, striped, trained
from PIL import Image
from torch.utils.data import DataLoader, IterableDataset
from training_helpers import assert_same_run, stop_at

import daat_toolkit as dt
from daat_toolkit.cli.program import main
from daat_toolkit.data import memmap
from daat_toolkit.data.memmap import PickedRows, is_mapped
from daat_toolkit.runs.report import write_report
from daat_toolkit.runs.run import contents_of

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The images are noise.
Y = np.arange(40) % 4
X = np.random.default_rng(0).integers(0, 256, (40, 9, 10, 3), dtype=np.uint8)


class Stream(IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


def photos(folder, mode="RGB"):
    for row, (image, label) in enumerate(zip(X, Y, strict=True)):
        (folder / f"class {label}").mkdir(exist_ok=True, parents=True)
        converted = Image.fromarray(image).convert("L" if row % 7 == 0 or mode == "P" else "RGB").convert(mode)
        converted.convert("L" if row == 7 else mode).save(folder / f"class {label}/{row}.png")
    return folder


def npz(folder, save=np.savez, **arrays):
    save(folder / "a.npz", **arrays)
    return folder / "a.npz"


def table(folder, pixels):
    header = ",".join(["label", *(f"pixel{n}" for n in range(36))])
    np.savetxt(folder / "a.csv", np.c_[Y, pixels.reshape(40, -1)], "%g", ",", header=header, comments="")
    return folder / "a.csv"


def memory_map(folder, x):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


SOURCES = {
    "folder": lambda folder: (photos(folder), {}),
    "folder, cut and resized": lambda folder: (photos(folder), {"size": 7, "first": (30, 5), "train_size": 13}),
    "folder of grey palettes": lambda folder: (photos(folder, "P"), {"holdout": 0.2, "seed": 3}),
    "two folders": lambda folder: ({"train": photos(folder / "a"), "test": photos(folder / "b")}, {}),
    "npz": lambda folder: (npz(folder, x=X, y=Y, x_test=X[:8], y_test=Y[:8], classes=list("abcd")), {}),
    "npz of doubles": lambda folder: (npz(folder, np.savez_compressed, x=X / 255, y=Y.astype(str)), {"size": 5}),
    "npz by columns": lambda folder: (npz(folder, x=np.asfortranarray(X.astype(">i4")), y=Y), {}),
    "csv": lambda folder: (table(folder, striped(Y)), {}),
    "csv of fractions": lambda folder: (table(folder, striped(Y) / 255), {}),
    "array": lambda folder: ((X, Y), {}),
    "flat array": lambda folder: ((X.reshape(40, -1), Y), {"shape": (9, 10, 3), "scale": 300}),
    "memory map": lambda folder: ((memory_map(folder, X), Y), {}),
    "flipped memory map": lambda folder: ((memory_map(folder, X)[..., ::-1], Y), {}),
    "Dataset": lambda folder: (image_folder(save_classes(folder, Y)), {}),
    "IterableDataset": lambda folder: (Stream(), {}),
    "Pillow images": lambda folder: (([Image.fromarray(x) for x in X], Y), {"size": 6}),
}


def splits(data):
    return data.train, data.val, data.test


def sha256_of(data):
    digest = hashlib.sha256()
    for array in (tensor[:].numpy() for split in splits(data) for tensor in (split.x, split.y)):
        digest.update(f"{array.dtype.name}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_what_it_gives_in_memory(kind, tmp_path):
    source, options = SOURCES[kind](tmp_path)
    expected = dt.load_data(source, **options)
    assert type(expected.train.x) is torch.Tensor
    for _ in ("decoded", "from the cache"):
        data = dt.load_data(source, on_disk=True, **options)
        assert data.fingerprint == sha256_of(expected) and data.classes == expected.classes
        assert [note for note in data.notes if "as they are needed" not in note] == expected.notes
        for split, other in zip(splits(data), splits(expected), strict=True):
            assert is_mapped(split.x.stored) and torch.equal(split[:][0], other[:][0])
            assert (split.names, split.source_rows.tolist()) == (other.names, other.source_rows.tolist())


@pytest.fixture
def all_is_large(monkeypatch):
    monkeypatch.setattr(memmap, "LARGE", 1000)


@pytest.mark.parametrize("kind", ["folder", "npz", "csv", "Dataset", "flat array", "array"])
def test_data_that_would_crowd_memory_is_not_copied_there(kind, tmp_path, monkeypatch, all_is_large):
    source, options = SOURCES[kind](tmp_path)
    monkeypatch.setattr(memmap, "free_memory", lambda: 2000)
    data, in_memory = dt.load_data(source, **options), dt.load_data(source, on_disk=False, **options)
    assert data.fingerprint == in_memory.fingerprint
    assert np.shares_memory(data.train.x.stored.numpy(), X) if kind == "array" else is_mapped(data.train.x.stored)
    assert type(in_memory.train.x) is torch.Tensor


def test_a_large_memory_map_is_used_where_it_lies(tmp_path, all_is_large):
    x = memory_map(tmp_path, X)
    for data in (dt.load_data((x, Y)), dt.Data((x, Y))):
        assert all(np.shares_memory(split.x.stored.numpy(), x) for split in splits(data))


def test_only_asking_for_the_disk_passes_the_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("DAAT_MAX_DATA_GB", "1e-6")
    with pytest.raises(ValueError, match="on_disk=True"):
        dt.load_data(photos(tmp_path))
    assert len(dt.load_data(tmp_path, on_disk=True).train) == 32
    with pytest.raises(ValueError, match="DAAT_DECODED_DIR chooses"):
        dt.load_data(tmp_path, on_disk="/big/disk")


USES = {
    "rows": lambda x: torch.cat(
        [x[[3, -1]], x[np.array([2])], x[1::5], x[torch.arange(len(x)) > 29], x[:0], x[-2][None]]
    ),
    "pixels": lambda x: torch.cat([x[0, 1].flatten(), x[:2, :, 3].flatten(), x[:, ..., 0].flatten()]),
    "copies": lambda x: copy.deepcopy(x)[:] + pickle.loads(pickle.dumps(x))[:] + torch.stack(list(x)),
    "loader": lambda x: torch.cat(list(DataLoader(x, 5))),
    "loaded again": lambda x: dt.load_data((x, Y[: len(x)]), size=5).train.x[:],
}


@pytest.mark.parametrize("use", USES)
def test_images_on_disk_are_indexed_as_a_tensor_is(use, tmp_path):
    source = memory_map(tmp_path, X), Y
    on_disk, in_memory = (dt.load_data(source, on_disk=choice).train.x for choice in (True, False))
    assert torch.equal(USES[use](on_disk), USES[use](in_memory))
    assert np.array_equal(source[0], X)


def test_images_on_disk_cannot_be_changed_or_read_whole_by_accident():
    x = dt.load_data((X, Y), on_disk=True).train.x
    with pytest.raises(TypeError):
        x[0] = 7
    with pytest.raises(ValueError, match="Read the rows first"):
        x[..., 0]


def test_an_attack_takes_images_on_disk():
    model, results = dt.models.build("mlp", (3, 9, 10), 4), []
    for on_disk in (True, False):
        test = dt.load_data((X / 255, Y), on_disk=on_disk).test
        results.append(dt.attacks.fgsm(model, test.x, test.y, 0.1))
    assert torch.equal(*results)


@pytest.fixture
def never_whole(monkeypatch):
    monkeypatch.setattr(PickedRows, "__iter__", Mock(side_effect=AssertionError("all rows were read at once")))


FAST = {"recipe": "fast", "epochs": 3, "warmup": 1, "batch_size": 12, "augment": True}


def test_fast_trains_and_resumes_to_the_weights_of_memory(tmp_path, never_whole, all_is_large):
    expected = trained(dt.load_data(folder := photos(tmp_path / "photos")), **FAST)
    data = dt.load_data(folder, on_disk=True)
    assert_same_run(trained(data, **FAST), expected)

    stopped = trained(data, **FAST, out=tmp_path / "run", observers=stop_at(0.7))
    opened = dt.load_run(tmp_path / "run")
    (state,) = (tmp_path / "run/state").iterdir()
    for run in (stopped, opened):
        directions = contents_of(run).checkpoint.state["warm_start.directions"]
        assert is_mapped(directions)
        assert torch.equal(directions, safetensors.torch.load(state.read_bytes())["warm_start.directions"])
    assert opened.data.train.x.file == data.train.x.file
    assert_same_run(dt.resume(tmp_path / "run", progress=False), expected)
    assert_same_run(dt.resume(stopped, progress=False), expected)


@pytest.mark.parametrize("position", [3, 20, -1, None])
def test_a_large_checkpoint_knows_when_it_is_damaged(position, tmp_path, all_is_large):
    trained(dt.load_data((X, Y), on_disk=True), **FAST, out=tmp_path, observers=stop_at(0.4))
    (state,) = (tmp_path / "state").iterdir()
    content = bytearray(state.read_bytes())
    if position is None:
        del content[-100:]
    else:
        content[position] ^= 0x41
    state.write_bytes(content)
    with pytest.raises(ValueError, match=r"0001\.safetensors is damaged"):
        dt.load_run(tmp_path)


def test_fewer_rows_share_the_same_file(tmp_path, never_whole):
    on_disk, in_memory = (dt.load_data(photos(tmp_path), on_disk=choice) for choice in (True, False))
    for fewer in (
        lambda data: data.subset(train=9, test=2),
        lambda data: data.edited(drop=[1, 30], relabel={2: "class 0"}).edited(drop=[0]),
        lambda data: dt.load_data(data, train_size=10),
        lambda data: dt.Data(data.train.select(data.train.y > 0), seed=2, classes=data.classes),
    ):
        assert fewer(on_disk).fingerprint == fewer(in_memory).fingerprint
        assert fewer(on_disk).train.x.stored is on_disk.train.x.stored


@pytest.mark.parametrize("x", [X, pytest.param(X / 255, marks=pytest.mark.full)], ids=["bytes", "floats"])
def test_what_follows_a_run_reads_it_in_batches(x, tmp_path, never_whole):
    results = []
    for on_disk in (True, False):
        run = trained(data := dt.load_data((x, Y), on_disk=on_disk), epochs=2, warmup=1, train_eval_size=8)
        report = evaluated(run.model, data.train, keep_examples=True)
        tables = [report.samples, dt.label_issues(run), ranked(run).to_frame(), ranked(run, data=data).to_frame()]
        results.append(
            [table.to_csv() for table in tables] + [report.examples.tolist(), ranked(run).figure().to_json()]
        )
        write_report(run, tmp_path)
    assert results[0] == results[1]


@pytest.mark.full
def test_widgets_and_own_loops_read_it_in_batches(tmp_path, never_whole):
    data = dt.load_data((X, Y), on_disk=True)
    radii = dt.AdaptiveRadii(dt.models.build("mlp", data.shape, 4), len(data.train), 0.05, 1, steps=1, warmup=0)
    radii.attack(*data.train[:], torch.arange(len(data.train)))
    radii.end_epoch(DataLoader(data.train, 16))
    run = radii.to_run(data)
    assert run.data.train.x.stored is data.train.x.stored and "<img" in data._repr_html_()
    for name in ("RadiusExplorer", "SampleGallery", "SampleMap", "AttackLab"):
        assert "data:image" in getattr(dt.widgets, name)(run).to_html(tmp_path / "page.html").read_text("utf-8")


@pytest.mark.full
def test_widgets_read_only_the_images_on_show(monkeypatch):
    run = trained(dt.load_data((np.tile(X, (20, 1, 1, 1)), np.tile(Y, 20)), on_disk=True), epochs=3, warmup=0)
    read, really_read = set(), PickedRows.__getitem__

    def note(images, index):
        if not isinstance(index, tuple):
            read.update(images.rows[index].reshape(-1).tolist())
        return really_read(images, index)

    monkeypatch.setattr(PickedRows, "__getitem__", note)
    explorer = dt.widgets.RadiusExplorer(run)
    assert 0 < len(read) <= 100 < len(run.data.train)
    sample_map = dt.widgets.SampleMap(run, edits=False)
    gallery = dt.widgets.SampleGallery(run)
    for widget, sample in [(explorer, 7), (sample_map, 7), (gallery, int(gallery.ranking.rows[3]))]:
        read.clear()
        widget.update(sample=sample)
        assert 0 < len(read) <= 100


def test_the_command_line_says_where_the_images_are(tmp_path, capsys):
    arguments = [str(photos(tmp_path / "photos")), "--on-disk", "--model", "mlp", "--epochs", "1"]
    main(["train", *arguments, "--out", str(tmp_path / "run")])
    folder = dt.load_run(tmp_path / "run").data.train.x.file.parent.parent
    assert f"read from {folder}" in capsys.readouterr().err
