"""Pixels keep their levels, and images that would be read nearly black are refused."""

import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import IterableDataset

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The runs are tiny.
QUICK = {"epochs": 1, "steps": 1, "progress": False, "device": "cpu"}


def png_of_16_bits(values):
    """Pillow cannot write one, so this follows the PNG specification."""
    height, width, channels = values.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {3: 2, 4: 6}[channels], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    chunks = (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def write_folder(root, files, suffix):
    for number, content in enumerate(files):
        (root / "ab"[number % 2]).mkdir(exist_ok=True)
        (root / "ab"[number % 2] / f"{number}{suffix}").write_bytes(content)


@pytest.mark.parametrize(("white", "alpha"), [(255, 0), (1023, 0), (4095, 1)])
def test_colour_in_16_bits_keeps_its_levels(tmp_path, white, alpha):
    values = np.random.default_rng(0).integers(0, white + 1, (12, 6, 5, 3))
    stored = np.concatenate([values, np.full((12, 6, 5, alpha), 65535)], 3)
    write_folder(tmp_path, map(png_of_16_bits, stored), ".png")
    with pytest.raises(ValueError, match=f"scale={white} "):
        dt.load_data(tmp_path)
    train = dt.load_data(tmp_path, scale=white).train
    expected = values[[int(name[2:-4]) for name in train.names]] * 255 / white
    assert np.abs(train.x.permute(0, 2, 3, 1).numpy() - expected).max() <= 0.501


def test_colour_whose_low_bits_cannot_be_read_is_refused(tmp_path):
    values = np.random.default_rng(0).integers(0, 4096, (12, 4, 4, 3)).astype(">u2")
    write_folder(tmp_path, [b"P6 4 4 65535\n" + image.tobytes() for image in values], ".ppm")
    with pytest.raises(ValueError, match="only from a PNG"):
        dt.load_data(tmp_path, scale=4095)


def test_a_runs_scale_does_not_darken_files_of_fewer_bits(tmp_path):
    x, y = np.random.default_rng(0).integers(0, 4096, (40, 8, 8)).astype(np.uint16), np.arange(40) % 2
    for name, images in {"12": x, "8": (x >> 4).astype(np.uint8), "floats": x / 4095}.items():
        np.savez(tmp_path / f"{name}.npz", x=images, y=y)
    run = dt.train(dt.load_data(tmp_path / "12.npz", scale=4095), model="mlp", **QUICK)
    assert len(dt.evaluate(run, tmp_path / "12.npz", attacks="fgsm").samples) == 40
    for name in ("8", "floats"):
        with pytest.raises(ValueError, match="the run's scale=4095"):
            dt.evaluate(run, tmp_path / f"{name}.npz", attacks="fgsm")


@pytest.mark.parametrize("size", [None, 4])
@pytest.mark.parametrize("form", [np.asarray, torch.from_numpy, list])
def test_floats_that_were_divided_twice_are_refused(form, size):
    x, y = np.random.default_rng(0).random((20, 8, 8)) / 255, np.arange(20) % 2
    with pytest.raises(ValueError, match="scale=1 "):
        dt.load_data((form(x), y), size=size)
    assert 0 < dt.load_data((form(x), y), size=size, scale=1).train.x.max() < 1 / 255
    assert dt.load_data((x[:, 0], y)).shape == (8,)  # Features may be small.


class Stream(IterableDataset):
    def __init__(self, noise):
        self.images, self.noise = torch.rand(20, 1, 4, 4, generator=torch.Generator().manual_seed(0)), noise

    def __iter__(self):
        return ((self.images[row] * (1 - self.noise * torch.rand(1)), row % 2) for row in torch.randperm(20).tolist())


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_stream_may_shuffle_but_not_transform_at_random(on_disk):
    assert len(dt.load_data(Stream(noise=0), on_disk=on_disk).train) == 16
    with pytest.raises(ValueError, match="random transform"):
        dt.load_data(Stream(noise=0.1), on_disk=on_disk)


def test_a_built_in_network_gets_photos_at_a_size_that_suits_it(tmp_path):
    for number in range(12):
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (400, 300), (200, 20 * number, 0)).save(folder / f"{number}.png")
    dt.train(tmp_path / "photos", out=tmp_path / "run", **QUICK)
    run = dt.load_run(tmp_path / "run")
    assert (run.model.size, run.data.shape) == ((48, 64), (3, 48, 64))
    assert dt.train(dt.load_data(tmp_path / "photos", size=130), **QUICK).model.size == (130, 130)


def test_large_images_that_are_already_loaded_get_a_small_network_that_takes_them_as_they_are(tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (12, 3, 200, 300), dtype=np.uint8)
    data = dt.load_data((x, np.arange(12) % 2))
    run = dt.train(data, out=tmp_path / "default", **QUICK)
    assert sum(weight.numel() for weight in run.model.parameters()) < 1_000_000
    images, _ = data.test[:]
    assert torch.equal(dt.load_run(run.path, device="cpu").model(images), run.model(images))
    # A stored run of small_cnn has a weight for each of 32 channels, each block of 4×4 pixels and each of 100 units.
    assert dt.models.build("small_cnn", (1, 132, 8), 2).state_dict()["features.7.weight"].shape == (100, 32 * 33 * 2)
