import re
from pathlib import Path

import pandas as pd
import pytest
import torch
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.cli import main
from daat_toolkit.experiments import reproduce as plans
from daat_toolkit.experiments.paper import EXPERIMENTS, TABLES
from daat_toolkit.experiments.reproduce import reproduce

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # The runs are tiny.
SMALL = {"epochs": 2, "steps": 2, "batch_size": 64, "progress": False, "device": "cpu"}


def test_a_comparison_shares_one_budget_and_attacks_the_control_at_the_full_radius(tiny):
    comparison = dt.compare(tiny, ["at", "daat"], seeds=2, attacks="fgsm", control=[0.05], rho=0.1, **SMALL)
    assert_same_run(comparison.runs["daat"][1], train(tiny, seed=1, rho=0.1, **SMALL))
    x, y = tiny.test[:]
    accuracies = []
    for run in comparison.runs["at 0.05"]:
        right = [run.model(images).argmax(1) == y for images in (x, dt.fgsm(run.model, x, y, 0.1))]
        accuracies.append((right[0] & right[1]).double().mean().item())
        assert run.eps == 0.05
    row = comparison.table.set_index("method").loc["at 0.05"]
    assert row["fgsm"] == pytest.approx(sum(accuracies) / 2)
    assert row["fgsm_std"] == pytest.approx(abs(accuracies[0] - accuracies[1]) / 2**0.5)
    assert len(comparison.tradeoff().data[0].x) == 2
    assert [trace.name for trace in comparison.curves().data if trace.showlegend] == ["at", "daat"]


def test_the_default_control_is_a_fine_grid(tiny):
    results = dt.compare(tiny.subset(16, 4, 4), ["natural"], seeds=1, attacks="fgsm", **SMALL | {"epochs": 1}).results
    assert results.train_eps[results.control].tolist() == [0.1, 0.08, 0.07, 0.06, 0.05, 0.04]


def test_finished_and_half_finished_runs_are_reused(tiny, tmp_path):
    finished = train(tiny, "at", out=tmp_path / "at-seed0", **SMALL)
    half = train(tiny, "daat", out=tmp_path / "daat-seed0", observers=stop_at(0.6), **SMALL)
    arguments = {"seeds": 1, "attacks": "fgsm", "control": False, "out": tmp_path, **SMALL}
    runs = dt.compare(tiny, ["at", "daat"], **arguments).runs
    assert runs["at"][0].history.seconds.tolist() == finished.history.seconds.tolist()
    assert runs["daat"][0].finished and runs["daat"][0].history.seconds[0] == half.history.seconds[0]
    with pytest.raises(ValueError, match="different run: rho"):
        dt.compare(tiny, ["at", "daat"], rho=0.7, **arguments)


@pytest.fixture(scope="module")
def own_method():
    """The example in the docs, run as it stands."""
    page = (Path(__file__).parent.parent / "docs" / "own-method.md").read_text(encoding="utf-8")
    names = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    return names["mine"]


def test_the_documented_method_trains_resumes_and_compares(own_method, tiny, tmp_path):
    whole = train(tiny, own_method)
    train(tiny, own_method, out=tmp_path, observers=stop_at(0.7))
    assert_same_run(dt.resume(tmp_path, method=own_method, progress=False, device="cpu"), whole)
    assert whole.adaptive
    comparison = dt.compare(tiny, [own_method], seeds=1, attacks="fgsm", control=False, **SMALL | {"epochs": 3})
    assert torch.equal(comparison.runs[own_method.name][0].radii, whole.radii)
    assert dt.widgets.RadiusExplorer(whole).figure().data


@pytest.mark.parametrize(
    ("recipe", "method", "epochs", "lr", "other"),
    [
        ("cifar10", "daat", 120, {0: 0.1, 60: 0.01, 70: 0.001, 90: 0.0005}, {"rho": {0: 0.05, 75: 0.2, 90: 0.3}}),
        ("cifar10", "fat", 120, {0: 0.1, 60: 0.01, 70: 0.001, 90: 0.0005}, {"tau": {0: 0, 50: 1, 75: 2, 90: 3}}),
        ("cifar10", "daat-mart", 90, {0: 0.1, 60: 0.01, 70: 0.001}, {"rho": {0: 0, 20: 0.05, 40: 0.15, 60: 0.25}}),
        ("svhn", "daat-trades", 85, {0: 0.01, 30: 0.001, 60: 0.0001, 70: 0.00005}, {"augment": False, "beta": 6}),
    ],
)
def test_recipes_are_the_papers(recipe, method, epochs, lr, other):
    expected = {"epochs": epochs, "lr": lr, "eps": 8 / 255, "steps": 10, "weight_decay": 0.0002, **other}
    arguments = dt.recipes.get(recipe, method).arguments
    assert {name: arguments[name] for name in expected} == expected


def test_a_dry_run_prints_the_plan_and_touches_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plans, "load_data", None)
    main(["reproduce", "all", "--scale", "paper", "--dry-run"])
    plan = capsys.readouterr().out
    assert re.search(r"cifar10-daat-model-wrn +cifar10 +wrn +120", plan) and "120 natural + 90" in plan
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:The model predicts one class")  # It takes three steps.
def test_the_medium_scale_trains_every_row_with_the_medium_network(tiny, tmp_path, capsys, monkeypatch):
    plan = plans.Plan("medium")
    for training in dict.fromkeys(each for experiment in EXPERIMENTS.values() for each in experiment.trainings):
        arguments = plan.recipe(training).arguments
        assert (arguments["model"], arguments["augment"]) == ("medium_cnn", training.dataset == "cifar10")
        assert "wrn" not in plan.name(training)
    short = plan.recipe(EXPERIMENTS["fig8"].trainings[0]).scaled(3)
    monkeypatch.setattr(plans, "_medium", lambda training: short)
    reproduce(["fig8"], "medium", {"cifar10": tiny.subset(16, 2, 2)}, str(tmp_path), "cpu")
    assert "Estimated training time" in capsys.readouterr().out
    assert dt.load_run(tmp_path / "cifar10-daat").model_name == "medium_cnn"
    assert "The medium scale" in (tmp_path / "fig8.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:The model predicts one class")
def test_every_quick_reproduction_runs_to_its_page(tmp_path, monkeypatch):
    monkeypatch.setattr(plans, "_QUICK_SIZES", {"train": 12, "val": 2, "test": 2})
    shrunk = plans._shrunk
    monkeypatch.setattr(plans, "_shrunk", lambda recipe: shrunk(recipe).scaled(3))
    main(["reproduce", "all", "--out", str(tmp_path)])
    assert {page.stem for page in tmp_path.glob("*.html")} == set(EXPERIMENTS)
    table = pd.read_csv(tmp_path / "table6.csv")
    assert table.iloc[3].tolist() == ["DAAT", "the paper's", 88.31, 48.10, 46.05, 46.01]
    assert all(pd.read_csv(tmp_path / f"{name}.csv").notna().all(axis=None) for name in TABLES)


@pytest.mark.parametrize("what", ["fig4", pytest.param("all", marks=pytest.mark.full)])
def test_paper_recipes_take_real_steps_on_real_images(real_data, svhn_subset, what, capsys, tmp_path):
    data = ["--cifar10", str(real_data / "cifar10_subset.npz"), "--svhn", str(svhn_subset)]
    main(["reproduce", what, "--scale", "paper", "--estimate", "--out", str(tmp_path), *data])
    assert re.search(r"Estimated training time on this machine: [\d.]+ (minutes|hours|days)", capsys.readouterr().out)


@pytest.mark.parametrize("method", ["hat", "mma"])
def test_the_modern_recipe_warms_up_anneals_and_resumes_exactly(tiny, tmp_path, method):
    options = {"recipe": "modern", "model": "mlp", "epochs": 4}
    whole = train(tiny, method, **options)
    train(tiny, method, out=tmp_path, observers=stop_at(0.6), **options)
    assert_same_run(dt.resume(tmp_path, progress=False, device="cpu"), whole)
    assert whole.history.lr.argmax() == 1 and whole.history.lr.iloc[-1] < 0.02


def test_a_result_that_is_not_established_enters_no_table(tiny, monkeypatch):
    monkeypatch.setattr(dt.Report, "to_dict", lambda self, real=dt.Report.to_dict: real(self) | {"established": False})
    results = dt.compare(tiny, ["at"], 1, control=False, epochs=1, progress=False).results
    assert results["strong"].isna().all() and results["clean"].notna().all()
