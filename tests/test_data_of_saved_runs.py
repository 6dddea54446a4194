"""A run keeps the data that it was trained on, also where its source is read differently afresh."""

import numpy as np
import pytest
from data_helpers import image_folder, save_classes, striped, trained
from torchvision.datasets import ImageFolder

import daat_toolkit as dt

GAP = np.array([0, 2, 3] * 6)


def gap(root):
    np.savez(root / "a.npz", x=striped(GAP), y=GAP)
    return dt.Data((striped(GAP), np.arange(18) % 3), classes=["0", "2", "3"]), root / "a.npz", {}


def renamed(classes):
    def make(root):
        y = np.arange(18) % 2
        np.savez(root / "a.npz", x=striped(y), y=y, classes=["ant", "bee"])
        return dt.Data((striped(y), y), classes=classes), root / "a.npz", {"classes": classes}

    return make


def splits_as_classes(root):
    for name in ("test_set", "training_set"):
        save_classes(root / name, [0, 1] * 3)
    images = ImageFolder(root)
    in_turn = [images[row] for pair in zip(range(6), range(6, 12), strict=True) for row in pair]
    return dt.Data([(image.convert("L"), y) for image, y in in_turn], classes=images.classes), root, {}


def thinned(root):
    data = dt.load_data(splits_as_classes(root)[0], train_size=6)
    return data, root, {"train_size": 6}


@pytest.mark.parametrize("make", [thinned, gap, renamed(["bee", "ant"]), renamed(["bee", "wasp"]), splits_as_classes])
def test_a_recorded_source_is_read_as_it_was(make, tmp_path):
    (tmp_path / "data").mkdir()
    data, path, options = make(tmp_path / "data")
    data.source = {"source": str(path), "options": options}
    trained(data, out=tmp_path / "run")
    assert dt.load_run(tmp_path / "run").data.fingerprint == data.fingerprint
    if not options:
        assert dt.load_data(path).fingerprint != data.fingerprint
        for given in (path, dt.load_data(path)):
            assert dt.resume(tmp_path / "run", data=given).data.fingerprint == data.fingerprint
        assert trained(path, out=tmp_path / "run", resume=True).data.fingerprint == data.fingerprint


def test_datasets_are_read_as_they_were(tmp_path):
    sets = {"train": save_classes(tmp_path / "a", [0, 1, 2, 3] * 5), "test": save_classes(tmp_path / "b", GAP)}
    sets = {key: image_folder(path) for key, path in sets.items()}
    by_position = dt.Data(**{key: list(images) for key, images in sets.items()})
    trained(by_position, out=tmp_path / "run")
    for given in (sets, dt.Data(**sets)):
        with pytest.warns(UserWarning, match="probably wrong"):
            assert dt.load_run(tmp_path / "run", data=given).data.fingerprint == by_position.fingerprint
    with pytest.raises(ValueError, match="different data"):
        dt.load_run(tmp_path / "run", data=sets["train"])
