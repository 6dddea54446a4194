"""Every entry point gets a faulty model right, refuses it or warns of its gradients, and is silent on a sound one."""

import warnings

import pytest
import torch
from own_models import Around, column_sums, stripes, train_on_stripes
from torch import nn

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

ENTRIES = {
    "pgd": lambda model: dt.pgd(model, *stripes(), 0.05, steps=2),
    "cw": lambda model: dt.cw(model, *stripes(), 0.05, steps=2),
    "fgsm": lambda model: dt.fgsm(model, *stripes(), 0.05),
    "evaluate": lambda model: dt.evaluate(model, stripes(), 0.05, "pgd-3", progress=False),
    "min_radius": lambda model: dt.min_radius(model, *stripes(), progress=False),
    "rank_samples": lambda model: dt.rank_samples(model=model, data=stripes(), eps=0.05, progress=False),
    "train": lambda model: train_on_stripes(model, "at", epochs=1, lr=1e-6),
}


def without_grad(net, x):
    with torch.no_grad():
        features = net[:3](x)
    return net[3](features)


FAULTS = {
    "no_grad": (without_grad, "gradients are zero"),
    "rounding": (lambda net, x: net((x * 255).round() / 255), "gradients are zero"),
    "nan gradient": (lambda net, x: net(x + (x - x).sqrt()), "gradients are non-finite"),
    "one class": (lambda net, x: net(x) + torch.tensor([900.0, 0, 0]), "predicts one class"),
}
REFUSED = {
    "sigmoid": (lambda net, x: net(x).sigmoid(), "Remove the final sigmoid"),
    "nan output": (lambda net, x: net(x) * torch.nan, "not finite"),
    "features first": (lambda net, x: (torch.cat([net(x), x.flatten(1)], 1), net(x)), "under 'logits'|19 outputs"),
    "centred on the batch": (lambda net, x: net(x - x.mean(0) + 0.4), "rest of its batch"),
    "scaled by the batch": (lambda net, x: net(x / x.max()), "rest of its batch"),
}


def said(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call()
    return result, [warning for warning in caught if warning.category is UserWarning]


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry != "train"])
def test_constant_answers_are_named_by_each_entry(entry):
    call, message = FAULTS["one class"]
    result, caught = said(lambda: ENTRIES[entry](Around(call)))
    assert len([warning for warning in caught if message in str(warning.message)]) == 1
    if hasattr(result, "warnings"):
        assert any(message in text for text in result.warnings)


@pytest.mark.parametrize("fault", ["no_grad", "rounding", "nan gradient"])
def test_a_missing_gradient_hides_no_adversarial_example(fault):
    call, message = FAULTS[fault]
    model, (x, y) = Around(call), stripes(6)
    for attack in (dt.pgd, dt.cw, dt.fgsm):
        with pytest.warns(UserWarning, match=message):
            assert (dt.models.predict(model, attack(model, x, y, 0.11, seed=0)).argmax(1) != y).all()
    reports = [dt.evaluate(model, (x, y), eps) for eps in (0.09, 0.11)]
    assert [report.robust for report in reports] == [1, 0] and message in reports[0].findings[0]
    with pytest.warns(UserWarning, match=message):
        assert dt.min_radius(model, x, y).tolist() == pytest.approx([0.1] * 6, abs=1 / 255)


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("fault", REFUSED)
def test_a_model_that_has_no_right_figure_is_refused_by_each_entry(fault, entry):
    call, message = REFUSED[fault]
    with pytest.raises(ValueError, match=message):
        ENTRIES[entry](Around(call))


@pytest.mark.parametrize("method", ["at", "daat", "trades", "cure"])
@pytest.mark.parametrize("fault", ["no_grad", "rounding", "nan gradient"])
def test_adversarial_training_needs_an_input_gradient(fault, method):
    call, message = FAULTS[fault]
    with pytest.raises(ValueError, match=f"{message}.*method='natural'"):
        train_on_stripes(Around(call), method)
    with pytest.raises(ValueError, match=message):
        dt.AdaptiveRadii(Around(call), 32, 0.05, 3).attack(*stripes(), torch.arange(32))


@pytest.mark.parametrize(
    "call", [lambda net, x: (20 * net(x)).softmax(1), lambda net, x: 1e4 * net(x)], ids=["softmax", "saturated"]
)
def test_a_flat_cross_entropy_hides_no_adversarial_example(call):
    """The stripes fall at a radius of 0.1, whatever is done to the logits afterwards."""
    model, (x, y) = Around(call), stripes(6)
    for attack in (dt.pgd, dt.cw, dt.fgsm):
        assert (dt.models.predict(model, attack(model, x, y, 0.11, seed=0)).argmax(1) != y).all()
    for name in ("fgsm", "pgd-20", "strong"):
        assert [dt.evaluate(model, (x, y), eps, name).robust for eps in (0.09, 0.11)] == [1, 0]
    assert dt.min_radius(model, x, y).tolist() == pytest.approx([0.1] * 6, rel=0.01)


def test_a_softmax_is_not_applied_twice():
    model, (x, y) = Around(lambda net, x: net(x).softmax(1)), stripes(3)
    table = dt.rank_samples(model=model, data=(x, y), eps=0.05, progress=False).to_frame()
    assert table.f_confidence.tolist() == pytest.approx(dt.models.predict(model, x).amax(1).tolist())
    with pytest.raises(ValueError, match="Remove the final softmax"):
        train_on_stripes(model)


class Merging(nn.Linear):
    """Adds an adapter to its weight for eval mode, and subtracts it for train mode."""

    def __init__(self):
        super().__init__(16, 3)
        self.adapter, self.merged = nn.Parameter(torch.ones(3, 16)), False

    def train(self, mode=True):
        if mode == self.merged:
            self.weight.data.add_(self.adapter.data, alpha=-1 if mode else 1)
            self.merged = not mode
        return super().train(mode)


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry != "train"])
def test_modes_are_restored_by_each_modules_own_train(entry):
    model = nn.Sequential(nn.BatchNorm2d(1).eval(), nn.Flatten(), Merging())
    weight = model[2].weight.detach().clone()
    said(lambda: ENTRIES[entry](model))
    assert [layer.training for layer in model] == [False, True, True] and not model[2].merged
    torch.testing.assert_close(model[2].weight.detach(), weight)


def test_a_warning_points_at_the_callers_line():
    constant = Around(FAULTS["one class"][0])
    for entry in ("pgd", "rank_samples"):
        assert said(lambda entry=entry: ENTRIES[entry](constant))[1][0].filename.endswith(f"{__name__}.py")


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize(
    "call", [lambda net, x: net(x).log_softmax(1), lambda net, x: 50 * net(x)], ids=["log_softmax", "confident"]
)
def test_a_sound_model_raises_no_alarm(call, entry):
    assert said(lambda: ENTRIES[entry](Around(call)))[1] == []


def test_samples_of_one_class_raise_no_alarm():
    x, y = stripes(96)
    assert said(lambda: dt.fgsm(column_sums(), x[y == 1], y[y == 1], 0.1))[1] == []
    assert said(lambda: dt.fgsm(column_sums(), x, y, 0.1))[1] == []


@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_training_needs_no_input_gradient_at_the_start_or_without_an_attack():
    starts_at_zero = column_sums()
    nn.init.zeros_(starts_at_zero[3].weight)
    assert "warnings" not in train_on_stripes(starts_at_zero).record
    assert train_on_stripes(Around(without_grad), "natural").warnings == []


def test_frozen_batch_norm_is_refused_unless_it_is_plainly_meant():
    model = Around(lambda net, x: net(x), column_sums().eval())
    with pytest.raises(ValueError, match=r"'net\.1'.*model\.train\(\)"):
        train_on_stripes(model)
    on_purpose = column_sums()
    on_purpose[1].eval()
    assert train_on_stripes(on_purpose).model[1].num_batches_tracked == 0
    model.net[1].requires_grad_(False)
    assert train_on_stripes(model).warnings == []
    assert train_on_stripes(column_sums().eval()).model[1].num_batches_tracked == 4


def test_a_mode_that_is_part_of_the_graph_is_refused():
    x, y = stripes(4)
    with pytest.raises(ValueError, match="traced module"):
        train_on_stripes(torch.jit.trace(column_sums().eval(), x), "at")
    with pytest.raises(ValueError, match="exported in train mode"):
        dt.fgsm(torch.export.export(column_sums(), (x,)).module(), x, y, 0.1)


def test_a_runs_warnings_are_saved_and_shown(tmp_path):
    class Remarking(dt.methods.Objective):
        def start(self, context):
            context.warnings.append("A remark of the method's.")

    run, _ = said(lambda: train_on_stripes(column_sums(), dt.methods.Method("mine", Remarking()), out=tmp_path))
    opened = dt.load_run(tmp_path)
    assert opened.warnings == run.warnings and "A remark of" in opened._repr_mimebundle_()["text/html"]
