"""The CIFAR-10 notebook's branches that its small version does not take: a GPU, a disconnect and Colab's Drive."""

import os
import sys
from types import SimpleNamespace

import pytest
import torch
from course_helpers import CIFAR, read, reduce
from stand_in_device import Accelerator
from training_helpers import stop_at, train

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAAT_CACHE_DIR", "so that it is restored")
    monkeypatch.delenv("DAAT_CACHE_DIR")


def parts(settings=""):
    """The notebook's code before its training cell, that cell, and the code after it."""
    cells = [cell.source for cell in reduce(read(CIFAR)).cells if cell.cell_type == "code"]
    cells = [f"{cell}\n{settings}" if "USE_DRIVE = " in cell else cell for cell in cells]
    at = next(number for number, cell in enumerate(cells) if "dt.train(" in cell)
    return "\n".join(cells[:at]), cells[at], "\n".join(cells[at + 1 :])


@pytest.fixture
def shipped(monkeypatch):
    """In place of the CIFAR-10 run, one on a few colour images."""
    images = torch.rand(12, 3, 8, 8, generator=torch.Generator().manual_seed(0)), torch.arange(12) % 2
    run = train(dt.Data(images, images, images), eps="8/255", warmup=0, rho=-0.2)
    monkeypatch.setattr(dt, "example_run", lambda name, data: {"cifar10": run}[name])
    return run


def test_it_resumes_after_a_disconnect(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    before, training, _ = parts()
    exec(before, names := {})
    exec(training, cut_short := names | {"changes": names["changes"] | {"observers": stop_at(0.5)}})
    exec(training, names)
    assert not cut_short["run"].finished and names["run"].finished
    assert names["run"].history["seconds"][0] == cut_short["run"].history["seconds"][0]
    assert "DAAT_CACHE_DIR" not in os.environ


def test_on_a_gpu_it_asks_for_the_papers_settings(shipped, monkeypatch):
    before, training, _ = parts()
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: True)
        exec(before, names := {})
    names["data"], names["changes"]["observers"] = shipped.data.subset(2, 1, 1), stop_at(0)
    exec(training, names)
    found = names["run"]
    assert (found.model_name, found.eps, found.settings.epochs, found.settings.steps) == ("resnet18", 8 / 255, 120, 10)


def test_on_a_gpu_a_failed_download_is_an_error(monkeypatch):
    def offline(name, reading):
        raise ValueError("Could not download CIFAR-10.")

    monkeypatch.setattr("daat_toolkit.data.load.read_standard", offline)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(ValueError, match="Could not download"):
        exec(parts()[0], {})


@pytest.mark.full
def test_on_a_gpu_it_compares_the_same_images(shipped):
    with Accelerator():
        exec("\n".join(parts("RECIPE, CIFAR_EPOCHS = 'cifar10-medium', 3")), names := {})
        assert next(names["run"].model.parameters()).device.type == "cuda"
        assert names["radii"]["shipped"].tolist() == shipped.radii[-1].tolist()
        right = shipped.model(shipped.data.test[:][0].to("cuda")).argmax(1).cpu() == shipped.data.test.y
        assert names["scores"].loc["clean", "shipped"] == pytest.approx(100 * right.float().mean().item())


def test_on_colab_the_runs_and_the_download_go_to_drive(shipped, monkeypatch):
    mounted = []
    colab = SimpleNamespace(drive=SimpleNamespace(mount=mounted.append))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    exec(parts()[0], names := {})
    assert mounted == ["/content/drive"]
    assert names["out"].parent.as_posix() == "/content/drive/MyDrive/daat/runs"
    assert os.environ["DAAT_CACHE_DIR"] == str(names["out"].parent / "data")
