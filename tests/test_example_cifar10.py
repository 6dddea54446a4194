"""The bundled CIFAR-10 run: what works offline, and how it finds its images."""

import json

import numpy as np
import pytest
import torch
from pack_cifar10_run import inventory_of, pack
from PIL import Image

import daat_toolkit as dt
from daat_toolkit.data import load
from daat_toolkit.data.saved import recognised
from daat_toolkit.errors import InputError
from daat_toolkit.io import bundled_path
from daat_toolkit.runs.contents import unpack
from daat_toolkit.runs.run import contents_of

PACKED = bundled_path("data/example_cifar10.zip")


@pytest.fixture(scope="module")
def run():
    return dt.example_run("CIFAR-10")


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    """The names of the downloads that were tried. They all fail."""
    tried = []

    def offline(name, reading):
        tried.append(name)
        raise InputError("Could not download CIFAR-10.")

    monkeypatch.setattr(load, "read_standard", offline)
    return tried


def test_the_model_the_radii_and_the_histogram_need_no_download(run, downloads, tmp_path):
    assert PACKED.stat().st_size < 10_000_000
    assert (run.finished, run.model_name, run.eps, run.radii.shape) == (True, "medium_cnn", 8 / 255, (10, 49_000))
    assert run.labels.bincount().tolist() == [4900] * 10
    for model in (run.model, run.best_model, run.calibrated_model):
        assert model(torch.rand(2, 3, 32, 32)).shape == (2, 10)
    explorer = dt.widgets.RadiusExplorer(run, images=False)
    assert sum(sum(bars.customdata) for bars in explorer.figure("histogram").data) == 49_000
    assert "images=False" in explorer._about["arguments"]
    explorer.close()
    assert downloads == []


def test_packing_loses_no_radius(tmp_path):
    small = dt.example_run()
    pack(contents_of(small), small.data, tmp_path / "run.zip")
    contents, inventory = unpack(tmp_path / "run.zip")
    assert torch.equal(contents.checkpoint.radii, small.radii)
    assert torch.equal(inventory["test.labels"], small.data.test.y)


def test_it_was_trained_by_the_recipe(run):
    trained = vars(run.settings) | run.options | {"model": run.model_name}
    for name, value in dt.recipes.get("cifar10-speedrun").arguments.items():
        assert json.dumps(trained[name]) in (json.dumps(value), json.dumps({0: value})), name


def test_a_failed_download_names_the_other_way(run, downloads):
    with pytest.raises(ValueError, match=r"(?s)Could not download.*pass it as data="):
        dt.widgets.SampleGallery(run)
    assert downloads == ["cifar10"]


def test_real_images_are_recognised_and_classified_as_in_validation(run, real_data):
    path = real_data / "cifar10_subset.npz"
    with pytest.raises(ValueError, match=r"has 12,000 of the 60,000 images.*8,000 of test"):
        dt.example_run("cifar10", data=path)
    arrays = np.load(path)
    assert unpack(PACKED)[1]["test.labels"][:2000].tolist() == arrays["y_test"].tolist()
    x = torch.from_numpy(arrays["x_test"][:500]).permute(0, 3, 1, 2) / 255
    accuracy = (dt.models.predict(run.model, x).argmax(1).numpy() == arrays["y_test"][:500]).mean()
    assert accuracy == pytest.approx(run.history["val_clean"].iloc[-1], abs=0.07)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("svhn", None, "no example run 'svhn'"),
        ("cifar10", (torch.zeros(40, 1, 28, 28), torch.arange(40) % 2), "are 1×28×28, but the run's.*3×32×32"),
        ("cifar10", (torch.zeros(40, 3, 32, 32), torch.arange(40) % 2), "has 0 of the 60,000 images.*RGB order"),
        ("cifar10", "no such folder", "Found no data.*torchvision"),
        ("fashion-mnist", (torch.zeros(40, 1, 28, 28), torch.arange(40) % 2), "different data"),
    ],
)
def test_other_data_is_refused_with_the_cause(name, data, message):
    with pytest.raises(ValueError, match=message):
        dt.example_run(name, data=data)


def test_a_copy_in_class_folders_is_put_back_in_order_with_its_file_names(fashion, tmp_path):
    original = fashion.subset(30, 10, 10)
    for key in ("train", "val", "test"):
        split = getattr(original, key)
        for row, (image, label) in enumerate(zip(split.x.numpy(), split.y.tolist(), strict=True)):
            (folder := tmp_path / f"class {9 - label}").mkdir(exist_ok=True)
            Image.fromarray(image[0]).save(folder / f"{key}-{row}.png")
    saved = {"name": "Fashion", "shape": original.shape, "classes": original.classes, "source": None}
    found = recognised(dt.load_data(tmp_path), inventory_of(original), saved)
    assert (found.fingerprint, found.classes) == (original.fingerprint, original.classes)
    assert found.val.names[3].endswith("val-3.png")
