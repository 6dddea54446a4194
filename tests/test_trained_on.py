"""A run's model knows its classes and its image size, and every entry point uses them."""

import numpy as np
import pytest
import torch
from data_helpers import image_folder, striped
from PIL import Image
from torch import nn

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ORDER = ["small", "medium", "large"]  # A folder lists them the other way round.


def save(root, labels, names=ORDER, zoom=1):
    for row, (image, label) in enumerate(zip(striped(labels), labels, strict=True)):
        (root / names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.repeat(zoom, 0).repeat(zoom, 1)).save(root / names[label] / f"{row}.png")
    return root


class Columns(nn.Module):
    """Reads the first three columns of pixels, so it runs at any size, and is right only at its own."""

    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(10.0))

    def forward(self, x):
        return self.gain * x.mean((1, 2))[:, :3]


def train(model=None, classes=ORDER, channels=1, **options):
    labels = np.arange(30) % 3
    samples = np.repeat(striped(labels)[:, None], channels, 1), labels
    data = dt.Data(samples, samples, samples, classes=classes)
    return dt.train(data, "at", model or Columns(), **{"eps": 0.05, "epochs": 1, "progress": False} | options)


@pytest.fixture(scope="module")
def run():
    return train()


def test_each_model_of_a_run_has_its_classes_and_size(tmp_path):
    run = train(out=tmp_path)
    opened = dt.load_run(tmp_path, model=run.model)
    for model in (run.model, run.best_model, run.model_at(1), opened.model):
        assert (model.classes, model.size) == (ORDER, (6, 6))
    assert train(run.model, classes=["a", "b", "c"]).model.classes == ["a", "b", "c"]


def test_a_run_brings_its_own_data_radius_and_norm():
    run = train(norm="l2", eps=0.3)
    report = dt.evaluate(run)
    assert report.samples.equals(dt.evaluate(run.model, run.data.test, 0.3, "strong", norm="l2").samples)
    assert (report.settings["eps"], report.settings["norm"], report.classes) == (0.3, "l2", ORDER)
    with pytest.raises(ValueError, match="eps="):
        dt.evaluate(run, norm="linf")
    with pytest.raises(ValueError, match="Only a run"):
        dt.evaluate(run.model)


@pytest.mark.parametrize("form", [str, image_folder], ids=["path", "ImageFolder"])
@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 2]], ids=["all classes", "one missing"])
def test_a_folder_is_read_in_the_runs_order_and_at_its_size(run, tmp_path, labels, form):
    folder = form(save(tmp_path, labels * 4, zoom=4))
    wrapped = dt.models.normalized(run.model, 0, 1)
    for report in (dt.evaluate(run, folder), dt.evaluate(run.model, folder, 0.05), dt.evaluate(wrapped, folder, 0.05)):
        assert report.clean == 1 and report.per_class["class"].tolist() == [ORDER[label] for label in labels]
    ranking = dt.rank_samples(model=run.best_model, data=folder, limit=2, progress=False)
    assert ranking.classes == ORDER and "misclassified" not in ranking.kinds


def test_grey_files_reach_a_model_of_colour_images(tmp_path):
    needs_three_channels = nn.Conv2d(3, 3, 1, bias=False)
    nn.init.dirac_(needs_three_channels.weight)
    run = train(nn.Sequential(needs_three_channels, Columns()), channels=3)
    assert dt.evaluate(run, save(tmp_path, [0, 1, 2])).clean == 1


def test_other_classes_are_refused_until_they_are_named(run, tmp_path):
    folder = save(tmp_path, [0, 1, 2], ["klein", "mittel", "gross"])
    with pytest.raises(ValueError, match=r"trained on small, medium, large.*classes="):
        dt.evaluate(run, folder)
    assert dt.evaluate(run, folder, classes=["klein", "mittel", "gross"]).clean == 1
    with pytest.raises(ValueError, match="another order"):
        dt.evaluate(run, source=train(classes=ORDER[::-1]).model)


def test_labels_may_be_names(run):
    x, y = run.data.test[:3]
    names = [ORDER[label] for label in y]
    assert torch.equal(dt.min_radius(run.model, x, names), dt.min_radius(run.model, x, y))
    assert dt.evaluate(run, (x, names)).clean == 1
    with pytest.raises(ValueError, match="'huge'"):
        dt.pgd(run.model, x, ["huge"] * 3, 0.1)


def test_loaded_images_of_another_size_are_refused(run):
    x, y = torch.rand(4, 1, 12, 12), torch.zeros(4).long()
    for call in (
        dt.pgd,
        lambda model, x, y, _: dt.min_radius(model, x, y),
        lambda m, x, y, e: dt.evaluate(m, (x, y), e),
    ):
        with pytest.raises(ValueError, match="size="):
            call(run.model, x, y, 0.1)
    assert dt.pgd(nn.Sequential(run.model), x, y, 0.1).shape == x.shape


def test_a_model_keeps_attributes_of_its_own(tmp_path):
    model = Columns()
    model.classes, model.size = 3, "tiny"
    run = train(model)
    assert (run.model.classes, run.model.size) == (3, "tiny")
    assert dt.evaluate(run, save(tmp_path, [0, 1, 2], zoom=2)).clean == 1


@pytest.mark.parametrize("method", ["daat", "at"])
def test_a_ranking_leaves_out_a_file_that_was_deleted(tmp_path, method):
    folder = save(tmp_path / "photos", [0, 1, 2] * 10)
    options = {"warmup": 0, "rho": -0.5, "head": "logits"} if method == "daat" else {}
    data = dt.load_data(folder, classes=ORDER)
    dt.train(data, method, Columns(), eps=0.6, epochs=1, out=tmp_path / "run", progress=False, **options)
    (folder / data.train.names[3]).unlink()
    with pytest.warns(UserWarning, match="left out"):
        table = dt.rank_samples(dt.load_run(tmp_path / "run", model=Columns()), progress=False).to_frame()
    assert table["name"].tolist() == data.train.names[:3] + data.train.names[4:]
