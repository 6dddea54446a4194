"""The command that fetches the outside networks, against a folder laid out like their repository."""

import hashlib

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
