"""`dt.label_issues` finds planted labels for any kind of run, and disturbs nothing."""

import random

import numpy as np
import pandas as pd
import pytest
import torch
from own_models import DISGUISES, Around, column_sums, stripes
from PIL import Image
from torch import nn

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
PLANTED = [4, 11, 30]


def briefly(data, method="natural", model=None, **options):
    return dt.train(data, method, model, **{"epochs": 1, "steps": 1, "progress": False, "device": "cpu"} | options)


def with_planted(train, val, classes):
    x, y = train
    y = y.clone()
    y[PLANTED] = (y[PLANTED] + 1) % classes
    return dt.Data((x, y), val, val)


def assert_found(issues, truth):
    top = issues.head(len(PLANTED)).sort_values("index")
    assert top["index"].tolist() == PLANTED
    assert top["suggested"].tolist() == [str(label) for label in truth[PLANTED].tolist()]


@pytest.fixture(scope="module")
def striped():
    return with_planted(stripes(60), stripes(12), 3)


@pytest.mark.parametrize("method", ["natural", "at", "daat", "trades"])
def test_one_epoch_of_any_method_will_do(striped, method):
    issues = dt.label_issues(briefly(striped, method))
    assert_found(issues, stripes(60)[1])
    assert sorted(issues["index"]) == list(range(60))
    assert issues["score"].is_monotonic_decreasing and issues["score"].between(0, 1).all()
    assert (issues["suggested"] != issues["class"]).all()


def wide():
    return nn.Sequential(nn.Flatten(), nn.Linear(16, 3000), nn.Linear(3000, 3))


def headless():
    return nn.Sequential(nn.Conv2d(1, 3, 4), nn.Flatten())


@pytest.mark.parametrize("form", [*DISGUISES, wide, headless], ids=lambda form: getattr(form, "__name__", form))
def test_any_form_of_model_will_do(striped, form):
    torch.manual_seed(0)
    model = Around(DISGUISES[form]) if form in DISGUISES else form()
    assert_found(dt.label_issues(briefly(striped, model=model, lr=1e-3)), stripes(60)[1])


def test_a_pretrained_models_features_find_what_patches_cannot():
    class Knowing(nn.Module):
        def __init__(self):
            super().__init__()
            self.head = nn.Linear(1, 2)

        def forward(self, x):
            return self.head(((x[:, :, 2, 3] - 0.5) * (x[:, :, 7, 6] - 0.5)).sign())

    torch.manual_seed(0)
    x = torch.rand(160, 1, 10, 10)
    y = ((x[:, 0, 2, 3] > 0.5) == (x[:, 0, 7, 6] > 0.5)).long()
    data = with_planted((x[:120], y[:120]), (x[120:], y[120:]), 2)
    assert_found(dt.label_issues(briefly(data, model=Knowing())), y)
    assert set(dt.label_issues(briefly(data, model="mlp"))["index"][:3]) != set(PLANTED)


def test_labels_that_the_model_has_memorised_are_still_found():
    torch.manual_seed(0)
    x, y = stripes(90)
    x = x + 0.1 * torch.rand(x.shape)
    data = with_planted((x[:60], y[:60]), (x[60:], y[60:]), 3)
    run = briefly(data, model="mlp", epochs=120, lr={0: 0.1}, weight_decay=0, val_size=1)
    assert torch.equal(dt.models.predict(run.model, x[:60]).argmax(1), data.train.y)
    assert_found(dt.label_issues(run), y)


def test_a_curved_boundary_between_points_is_followed():
    angles, y = torch.linspace(0, 200, 240), torch.arange(240) % 2
    x = 0.5 + (0.2 + 0.2 * y[:, None]) * torch.stack([angles.cos(), angles.sin()], 1)
    assert_found(dt.label_issues(briefly(with_planted((x[:200], y[:200]), (x[200:], y[200:]), 2))), y)


def test_a_class_is_not_doubted_for_being_rare():
    torch.manual_seed(0)
    y = (torch.arange(440) % 20 == 0).long()
    x = (0.45 + 0.1 * y[:, None] + 0.05 * torch.randn(440, 2)).clamp(0, 1)
    issues = dt.label_issues(briefly(dt.Data((x[:400], y[:400]), (x[400:], y[400:]), (x[400:], y[400:]))))
    assert issues.groupby("class")["score"].median().max() < 0.25


@pytest.mark.parametrize("shape", [(1, 8, 8), (3, 9, 70), (3,)])
def test_two_blank_samples_get_finite_scores(shape):
    blank = torch.zeros(2, *shape), torch.arange(2)
    scores = dt.label_issues(briefly(dt.Data(blank, blank, blank, classes=["a", "b", "never seen"])))["score"]
    assert scores.between(0, 1).all()


def test_the_table_leads_back_to_the_files_and_feeds_an_edit(tmp_path):
    noise = np.random.default_rng(0)
    for number in range(40):
        pixels = noise.integers(0, 60, (40, 48, 3), dtype=np.uint8)
        pixels[::4, :, number % 2] += 150
        (folder := tmp_path / ("red" if number % 2 == 0 or number == 7 else "green")).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    data = dt.load_data(tmp_path)
    first = dt.label_issues(briefly(data)).iloc[0]
    assert (first["name"], first["class"], first["suggested"]) == ("red/7.png", "red", "green")
    assert first["source_row"] == data.train.source_rows[first["index"]]
    fixed = data.edited(relabel={first["index"]: first["suggested"]})
    assert dt.label_issues(briefly(fixed))["score"].max() < 0.5


def test_a_loaded_run_gives_the_same_and_says_what_it_lacks(striped, tmp_path):
    run = briefly(striped, model=column_sums(), out=tmp_path)
    loaded = dt.load_run(tmp_path, data=striped, model=column_sums())
    pd.testing.assert_frame_equal(dt.label_issues(loaded), dt.label_issues(run))
    with pytest.warns(UserWarning, match="without the model's features.*model="):
        assert_found(dt.label_issues(dt.load_run(tmp_path, data=striped)), stripes(60)[1])
    with pytest.raises(ValueError, match="Pass data="):
        dt.label_issues(dt.load_run(tmp_path))
    with pytest.raises(ValueError, match=r"Pass a run.*Found a Data"):
        dt.label_issues(striped)


def test_nothing_is_disturbed_and_nothing_disturbs_it(striped):
    noisy = Around(lambda net, x: net(x + 0.01 * torch.randn_like(x)))
    run = briefly(striped, model=noisy)
    run.model.train()

    def state():
        tensors = [torch.get_rng_state(), run.radii, run.data.train.x, run.data.train.y]
        tensors += run.model.state_dict().values()
        return [each.tolist() for each in tensors], random.getstate(), np.random.get_state()[1].tolist()

    before, issues = state(), dt.label_issues(run)
    assert state() == before and run.model.training
    for setting in (torch.inference_mode(), torch.autocast("cpu")):
        torch.rand(3)
        with setting:
            pd.testing.assert_frame_equal(dt.label_issues(run), issues)


@pytest.mark.full
def test_the_example_runs_suspects_are_mostly_tops_that_look_alike():
    suspects = dt.label_issues(dt.example_run()).head(100)
    assert suspects["class"].isin(["Shirt", "T-shirt/top", "Pullover", "Coat", "Dress"]).mean() > 0.6
