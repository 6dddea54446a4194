"""A control trains as the method that it controls, and a lead is over that control alone."""

from dataclasses import replace

import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from training_helpers import assert_same_run, train

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # The runs are tiny.
SMALL = {"epochs": 1, "steps": 1, "model": "mlp", "progress": False, "device": "cpu"}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 4, 4)


def compare(data, methods, **options):
    return dt.compare(data, methods, seeds=1, attacks="fgsm", control=[0.05], **SMALL | options)


def test_named_settings_get_a_control_each_unless_they_train_alike(few):
    own = {"epochs": 2, "optimizer": "adamw", "label_smoothing": 0.1, "step_size": 0.04}
    comparison = compare(few, {"plain": {}, "gentle": {"beta": 1, "val_size": 2}, "tuned": own}, method="trades")
    assert dict(comparison.results[["method", "controlled_by"]].to_numpy()) == {
        **dict.fromkeys(["plain", "gentle", "at", "at 0.05"], "at"),
        **dict.fromkeys(["tuned", "at for tuned", "at 0.05 for tuned"], "at for tuned"),
    }
    assert comparison.runs["tuned"][0].method == "trades"
    by_hand = train(few, "at", **SMALL | own | {"eps": 0.05, "step_size": 0.02, "batch_size": 128})
    assert_same_run(comparison.runs["at 0.05 for tuned"][0], by_hand)
    assert [len(trace.x) for trace in comparison.tradeoff().data] == [2, 2, 1, 1, 1]


def test_a_control_follows_the_schedule_that_the_recipe_gives_its_method(few):
    runs = compare(few, ["mart"], recipe="svhn", epochs=4).runs
    assert runs["at 0.05"][0].settings == replace(runs["mart"][0].settings, eps=0.05)
    assert runs["mart"][0].settings.lr != dt.recipes.get("svhn", "at").scaled(4).arguments["lr"]


def test_at_with_another_recipe_is_no_part_of_the_control(few, tmp_path):
    results = compare(few, {"at": "at", "longer": {"epochs": 2}}, out=tmp_path).results
    assert results.method[results.control].tolist() == ["at (control)", "at 0.05"]
    shared = compare(few, ["at", "daat"], out=tmp_path).results
    assert shared.method[shared.control].tolist() == ["at", "at 0.05"]


def test_a_lead_and_its_interval_use_the_methods_own_control():
    rows = [
        (f"{name} {eps}", seed, True, eps, clean, robust + raised, name)
        for name, raised in (("weak", 0), ("strong", 0.1))
        for eps, clean, robust in ((0.1, 0.8, 0.6), (0.05, 0.9, 0.4))
        for seed in range(3)
    ] + [("mine", seed, False, 0.1, 0.85, robust, "strong") for seed, robust in enumerate([0.61, 0.62, 0.63])]
    results = pd.DataFrame(rows, columns=["method", "seed", "control", "train_eps", "clean", "pgd", "controlled_by"])
    comparison = dt.Comparison(
        results.assign(robust=results.pgd, seconds=1), dict.fromkeys(results.method), ["pgd"], ""
    )
    assert comparison.lead("mine") == pytest.approx(0.02)
    expected = ttest_1samp([0.01, 0.02, 0.03], 0).confidence_interval(0.9)
    assert comparison.lead_interval("mine", level=0.9) == pytest.approx(expected)
    assert "+2.0 [-0.5, +4.5]" in repr(comparison)


@pytest.mark.parametrize(
    ("options", "message"), [({"epsilon": 0.1}, "Did you mean 'eps'"), ({"method": "trades"}, "Use methods=")]
)
def test_an_argument_that_would_reach_no_run_is_refused(few, options, message):
    with pytest.raises(ValueError, match=message):
        compare(few, ["at", "daat"], **options)


def test_a_control_gets_the_default_optimiser_and_attack_of_its_method(few):
    runs = compare(few, {"default": {}, "with sgd": {"lr": 0.02}}, steps=None).runs
    expected = [("default", "at 0.05", "muon", 2), ("with sgd", "at 0.05 for with sgd", "sgd", 5)]
    for arm, label, optimizer, steps in expected:
        own, control = runs[arm][0].settings, runs[label][0].settings
        assert (control.optimizer, control.steps, control.eps) == (optimizer, steps, 0.05)
        assert control.relative_step == pytest.approx(own.relative_step)
        assert replace(control, eps=own.eps, step_size=own.step_size) == own


def test_a_comparison_takes_no_setting_from_its_folder(few, tmp_path):
    compare(few, ["at"], optimizer="sgd", out=tmp_path)
    with pytest.raises(ValueError, match="optimizer is sgd there and muon here"):
        compare(few, ["at"], out=tmp_path)


def test_a_sweep_of_trades_trains_as_the_method_does_and_is_no_part_of_the_first_control(few):
    comparison = compare(few, {"mine": {"optimizer": "adamw"}}, trades=[4, 1])
    by_hand = train(few, "trades", **SMALL | {"optimizer": "adamw", "beta": 1, "batch_size": 128})
    assert_same_run(comparison.runs["trades beta 1"][0], by_hand)
    assert comparison.results.method[comparison.results.control].tolist() == ["at", "at 0.05"]
    assert [len(trace.x) for trace in comparison.tradeoff().data] == [2, 1, 2]
    assert "lead over TRADES, fgsm" in repr(comparison)


def test_each_lead_is_over_its_own_curve():
    rows = [("at", True, None, 0.8, 0.6), ("at 0.05", True, None, 0.9, 0.4), ("mine", False, None, 0.85, 0.53)]
    rows += [("beta 6", False, 6, 0.82, 0.6), ("beta 1", False, 1, 0.88, 0.5)]
    results = pd.DataFrame(rows, columns=["method", "control", "trades_beta", "clean", "robust"])
    comparison = dt.Comparison(results, dict.fromkeys(results.method), [], "")
    assert (comparison.lead("mine"), comparison.lead("mine", over="trades")) == pytest.approx((0.03, -0.02))
    with pytest.raises(ValueError, match="trades=True"):
        replace(comparison, results=results[:3]).lead("mine", over="trades")


@pytest.mark.parametrize(
    "options", [{"trades": 2}, {"trades": "6"}, {"trades": [-1]}, {"trades": True, "control": False}]
)
def test_a_sweep_that_cannot_be_made_is_refused(few, options):
    with pytest.raises(ValueError, match="trades"):
        dt.compare(few, **SMALL | options)
