"""The command that fetches the outside networks and labels, against files laid out like their repositories'."""

import hashlib
import zipfile

import fetch_test_data
import numpy as np
import pytest
import torch
from outside_networks import outside_network, verified_images
from torch import nn

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), dtype=np.uint8)


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The network that the stand-in repository holds, under both names."""
    layers = [nn.Conv2d(3, 16, 4, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU(), nn.Flatten()]
    network, root = nn.Sequential(*layers, nn.Linear(2048, 100), nn.ReLU(), nn.Linear(100, 10)), tmp_path / "crown"
    arrays = {"X_sdp": PIXELS / np.float32(255), "y_sdp": np.arange(5)}
    for name in list(fetch_test_data.SHA256):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if path.stem in arrays:
            np.save(path, arrays[path.stem])
        else:
            torch.save(network.state_dict(), path)
        monkeypatch.setitem(fetch_test_data.SHA256, name, hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(fetch_test_data, "CROWN", root.as_uri())
    return network


def test_what_is_fetched_is_what_the_tests_read(published, tmp_path):
    fetch_test_data.fetch_outside_networks(tmp_path)
    x, y = verified_images(tmp_path)
    assert np.array_equal((x * 255).round().permute(0, 2, 3, 1), PIXELS)
    assert y.tolist() == [0, 1, 2, 3, 4]
    assert torch.equal(outside_network(tmp_path, "cifar_cnn_a_mix").model(x), published(x))


def test_a_changed_file_is_refused(published, tmp_path):
    np.save(tmp_path / "crown/datasets/sdp/cifar/y_sdp.npy", np.zeros(5))
    with pytest.raises(RuntimeError, match="invalid hash"):
        fetch_test_data.fetch_outside_networks(tmp_path)
    assert not list(tmp_path.glob("*.npz"))


@pytest.fixture
def human_labels(tmp_path, monkeypatch):
    """Six arrays in one torch file, pickled as NumPy 1 did it."""
    names = ["clean_label", "aggre_label", "worse_label", "random_label1", "random_label2", "random_label3"]
    labels = dict(zip(names, np.random.default_rng(0).integers(0, 10, (6, 50_000)), strict=True))
    torch.save(labels, tmp_path / "today.pt")
    with zipfile.ZipFile(tmp_path / "today.pt") as new, zipfile.ZipFile(path := tmp_path / "human.pt", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    monkeypatch.setattr(fetch_test_data, "CIFAR10N", path.as_uri())
    monkeypatch.setattr(fetch_test_data, "CIFAR10N_SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    return labels


def test_one_persons_labels_are_kept_for_the_subset(human_labels, tmp_path):
    fetch_test_data.fetch_human_labels(tmp_path)
    assert np.array_equal(np.load(tmp_path / "cifar10n_labels.npz")["y_noisy"], human_labels["random_label1"][:10_000])


def test_changed_labels_are_refused(human_labels, tmp_path):
    torch.save({}, tmp_path / "human.pt")
    with pytest.raises(RuntimeError, match="invalid hash"):
        fetch_test_data.fetch_human_labels(tmp_path)
    assert not list(tmp_path.glob("*.npz"))
