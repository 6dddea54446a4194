"""The standard data sets, through torchvision's real code, from a loopback server with small files in their formats."""

import gzip
import hashlib
import io
import pickle
import struct
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from data_helpers import reloaded
from file_server import serving
from other_file_systems import Scanner, mount_drive
from torchvision.datasets import CIFAR10, CIFAR100, MNIST, SVHN, FashionMNIST

import daat_toolkit as dt
from daat_toolkit.data.arrays import read_arrays
from daat_toolkit.data.raw_split import ReadOptions
from daat_toolkit.io import lock_for

RGB = np.random.default_rng(0).integers(0, 256, (50, 3, 32, 32), dtype=np.uint8)
GREY = np.ascontiguousarray(RGB[:, 0, :28, :28])
Y = np.arange(50, dtype=np.uint8) % 10
ROWS = {"train": slice(40), "test": slice(40, 50)}
FIRST_FILE = {
    "cifar10": "cifar-10-python.tar.gz",
    "cifar100": "cifar-100-python.tar.gz",
    "svhn": "train_32x32.mat",
    "mnist": "MNIST/raw/train-images-idx3-ubyte.gz",
    "fashion-mnist": "FashionMNIST/raw/train-images-idx3-ubyte.gz",
}


def md5(content):
    return hashlib.md5(content).hexdigest()


def idx_files():
    return {
        f"{prefix}-{kind}-idx{array.ndim}-ubyte.gz": gzip.compress(
            struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()
        )
        for prefix, rows in zip(("train", "t10k"), ROWS.values(), strict=True)
        for kind, array in (("images", GREY[rows]), ("labels", Y[rows]))
    }


def mat_file(rows):
    file = io.BytesIO()
    scipy.io.savemat(file, {"X": RGB[rows].transpose(2, 3, 1, 0), "y": np.where(Y[rows] == 0, 10, Y[rows])[:, None]})
    return file.getvalue()


def tar_file(folder, members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(f"{folder}/{name}")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def cifar_batches(prefix):
    """CIFAR-100 has its labels twice, fine and coarse."""
    batches = {
        key: {"data": RGB[r].reshape(-1, 3072), f"{prefix}labels": Y[r].tolist(), "coarse_labels": (Y[r] // 5).tolist()}
        for key, r in ROWS.items()
    }
    batches["meta"] = {f"{prefix}label_names": list("abcdefghij"), "coarse_label_names": list("yz")}
    return {key: pickle.dumps(batch) for key, batch in batches.items()}


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


@pytest.fixture(autouse=True)
def served(server, tmp_path, monkeypatch):
    """The files on the server, by name. Every address that torchvision knows is replaced with the server's."""
    url = server.url
    idx, mats = idx_files(), {key: mat_file(rows) for key, rows in ROWS.items()}
    server.files = {**idx, **{f"{key}_32x32.mat": mats[key] for key in mats}}
    for kind in (MNIST, FashionMNIST):
        monkeypatch.setattr(kind, "mirrors", [url])
        monkeypatch.setattr(kind, "resources", [(name, md5(content)) for name, content in idx.items()])
    monkeypatch.setattr(SVHN, "split_list", {k: [f"{url}{k}_32x32.mat", f"{k}_32x32.mat", md5(mats[k])] for k in mats})
    for kind, batches in ((CIFAR10, cifar_batches("")), (CIFAR100, cifar_batches("fine_"))):
        server.files[kind.filename] = tar_file(kind.base_folder, batches)
        monkeypatch.setattr(kind, "url", url + kind.filename)
        monkeypatch.setattr(kind, "tgz_md5", md5(server.files[kind.filename]))
        monkeypatch.setattr(kind, "meta", kind.meta | {"filename": "meta", "md5": md5(batches["meta"])})
        for key in ROWS:
            monkeypatch.setattr(kind, f"{key}_list", [[key, md5(batches[key])]])
    monkeypatch.setenv("DAAT_CACHE_DIR", str(tmp_path))
    return server.files


def expected(name):
    x = GREY if "mnist" in name else RGB
    raws = {key: read_arrays(x[rows], Y[rows], key, ReadOptions()) for key, rows in ROWS.items()}
    raws["train"].fixed = True  # Standard sets draw their validation split by row number.
    return dt.Data(**raws).fingerprint


@pytest.mark.parametrize("name", FIRST_FILE)
def test_a_download_is_cached(served, name):
    data = dt.load_data(name.upper())
    assert (data.fingerprint, data.source) == (expected(name), {"source": name, "options": {}})
    assert data.classes[1] == {"cifar10": "b", "cifar100": "b", "fashion-mnist": "Trouser"}.get(name, "1")
    served.clear()
    assert reloaded(data).fingerprint == expected(name)


@pytest.mark.parametrize("name", FIRST_FILE)
def test_a_truncated_file_in_the_cache_is_named_and_the_next_try_works(served, tmp_path, name):
    path = tmp_path / FIRST_FILE[name]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(served[path.name][:100])
    with pytest.raises(ValueError, match=f"{path.name} is incomplete"):
        dt.load_data(name)
    assert dt.load_data(name).fingerprint == expected(name)


@pytest.mark.parametrize("name", FIRST_FILE)
def test_a_download_that_breaks_off_does_not_block_the_next(served, name):
    whole = dict(served)
    served.update({file: content[:-9] for file, content in whole.items()})
    with pytest.raises(ValueError, match="Could not download"):
        dt.load_data(name)
    served.update(whole)
    assert dt.load_data(name).fingerprint == expected(name)


@pytest.mark.parametrize("name", FIRST_FILE)
def test_following_the_advice_of_a_failed_download_works(served, name):
    files = dict(served)
    served.clear()
    with pytest.raises(ValueError, match="by hand") as failure:
        dt.load_data(name)
    for line in str(failure.value).splitlines()[1:]:
        url, path = line.strip().split(" as ")
        Path(path).write_bytes(files[url.rpartition("/")[2]])
    assert dt.load_data(name).fingerprint == expected(name)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("mnist", "MNIST/raw/t10k-images-idx3-ubyte"),
        ("cifar10", "cifar-10-batches-py/test"),
        ("cifar10", "cifar-10-batches-py/meta"),
        ("cifar100", "cifar-100-python/meta"),
    ],
)
def test_an_interrupted_unpacking_mends_itself_offline(served, tmp_path, name, file):
    {"cifar10": CIFAR10, "cifar100": CIFAR100, "mnist": MNIST}[name](tmp_path, download=True)
    served.clear()
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:30])
    assert dt.load_data(name).fingerprint == expected(name)


def test_a_local_folder_with_a_standard_name_is_pointed_out(tmp_path, monkeypatch):
    (tmp_path / "svhn").mkdir()
    monkeypatch.chdir(tmp_path)
    assert "pass './svhn'" in dt.load_data("svhn").notes[-1]


@pytest.mark.parametrize("name", ["cifar10", "mnist"])
def test_what_torchvision_unpacked_needs_neither_archive_nor_network(served, tmp_path, name):
    {"cifar10": CIFAR10, "mnist": MNIST}[name](tmp_path, download=True)
    served.clear()
    for archive in tmp_path.rglob("*.gz"):
        archive.unlink()
    assert dt.load_data(name).fingerprint == expected(name)


@pytest.mark.skipif(sys.platform == "win32", reason="the simulated drive takes flock away")
def test_a_drive_keeps_one_file_and_the_next_machine_resumes_it(server, tmp_path, monkeypatch):
    mount_drive(monkeypatch, tmp_path)
    server.faults = iter([("cut", 70_000), 503, 503, 503])
    with pytest.raises(ValueError, match=r"503 Service Unavailable\. Try again, which carries on"):
        dt.load_data("cifar10")
    assert dt.load_data("cifar10").fingerprint == expected("cifar10")
    assert server.asked_from[-1] == 70_000
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == [FIRST_FILE["cifar10"]]


def test_a_download_beside_a_scanner(tmp_path, monkeypatch):
    scanner = Scanner(monkeypatch, tmp_path)
    assert dt.load_data("mnist").fingerprint == expected("mnist") and scanner.refused["replace"] == 8


def test_a_second_process_says_that_it_waits_and_downloads_nothing(server, tmp_path, capsys):
    with ThreadPoolExecutor(1) as second:
        with lock_for(tmp_path / "cifar10.lock"):
            loading, said = second.submit(dt.load_data, "cifar10"), ""
            while "Waiting for it" not in (said := said + capsys.readouterr().err):
                assert not wait([loading], 0.05).done
            (tmp_path / CIFAR10.filename).write_bytes(server.files[CIFAR10.filename])
        assert loading.result().fingerprint == expected("cifar10")
    assert "Another process is fetching CIFAR-10" in said and server.asked_from == []
