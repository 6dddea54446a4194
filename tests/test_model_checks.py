"""Every entry point voices the same doubts about a model, and none about a sound one."""

import re
import warnings

import pytest
import torch
from own_models import Around, column_sums, stripes, train_on_stripes
from torch import nn

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::FutureWarning", "ignore::DeprecationWarning")

ENTRIES = {
    "pgd": lambda model: dt.pgd(model, *stripes(), 0.05, steps=2),
    "cw": lambda model: dt.cw(model, *stripes(), 0.05, steps=2),
    "fgsm": lambda model: dt.fgsm(model, *stripes(), 0.05),
    "evaluate": lambda model: dt.evaluate(model, stripes(), 0.05, "pgd-3", progress=False),
    "min_radius": lambda model: dt.min_radius(model, *stripes(), progress=False),
    "rank_samples": lambda model: dt.rank_samples(model=model, data=stripes(), eps=0.05, progress=False),
    "train": lambda model: train_on_stripes(model, "at", epochs=1, lr=1e-6),
}
ON_THE_LOGITS = {"cw", "min_radius", "rank_samples"}


def without_grad(net, x):
    with torch.no_grad():
        features = net[:3](x)
    return net[3](features)


FAULTS = {
    "no_grad": (without_grad, "gradients are zero"),
    "rounding": (lambda net, x: net((x * 255).round() / 255), "gradients are zero"),
    "nan gradient": (lambda net, x: net(x + (x - x).sqrt()), "gradients are non-finite"),
    "softmax": (lambda net, x: (net(x).softmax(1), x), "Remove the final softmax"),
    "sigmoid": (lambda net, x: net(x).sigmoid(), "Remove the final sigmoid"),
    "saturated": (lambda net, x: 1000 * net(x), "saturated"),
    "one class": (lambda net, x: net(x) + torch.tensor([9.0, 0, 0]), "predicts one class"),
    "features first": (lambda net, x: (torch.cat([net(x), x.flatten(1)], 1), net(x)), "If they are features"),
}


def said(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call()
    return result, [warning for warning in caught if warning.category is UserWarning]


@pytest.mark.parametrize(
    ("fault", "entry"),
    [(fault, entry) for fault in FAULTS for entry in ENTRIES if (fault, entry) != ("features first", "train")],
)
def test_each_fault_is_named_by_each_entry_that_it_harms(fault, entry):
    call, message = FAULTS[fault]
    result, caught = said(lambda: ENTRIES[entry](Around(call)))
    naming = [warning for warning in caught if message in str(warning.message)]
    assert len(naming) == (0 if fault == "saturated" and entry in ON_THE_LOGITS else 1)
    if hasattr(result, "warnings"):
        assert any(message in text for text in result.warnings)


def test_a_warning_points_at_the_callers_line():
    for entry, file in [("pgd", __name__), ("rank_samples", __name__), ("train", "own_models")]:
        assert said(lambda entry=entry: ENTRIES[entry](Around(without_grad)))[1][0].filename.endswith(f"{file}.py")


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize(
    "call", [lambda net, x: net(x).log_softmax(1), lambda net, x: 50 * net(x)], ids=["log_softmax", "confident"]
)
def test_a_sound_model_raises_no_alarm(call, entry):
    assert said(lambda: ENTRIES[entry](Around(call)))[1] == []


def test_samples_of_one_class_raise_no_alarm():
    x, y = stripes(96)
    assert said(lambda: dt.fgsm(column_sums(), x[y == 1], y[y == 1], 0.1))[1] == []
    # Every twelfth sample is of class 0, and those are the eight that are looked at first.
    assert said(lambda: dt.fgsm(column_sums(), x, y, 0.1))[1] == []


@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_training_needs_no_input_gradient_at_the_start_or_without_an_attack():
    starts_at_zero = column_sums()
    nn.init.zeros_(starts_at_zero[3].weight)
    assert "warnings" not in train_on_stripes(starts_at_zero).record
    assert train_on_stripes(Around(without_grad), "natural").warnings == []


def test_frozen_batch_norm_is_named_unless_its_weights_are_frozen_too():
    model = Around(lambda net, x: net(x), column_sums().eval())
    with pytest.warns(UserWarning, match=re.escape("1 of 1 BatchNorm layers, 'net.1' first")):
        assert train_on_stripes(model).model.net[1].num_batches_tracked == 0
    model.net[1].requires_grad_(False)
    assert train_on_stripes(model).warnings == []
    assert train_on_stripes(column_sums().eval()).model[1].num_batches_tracked == 4


def test_a_mode_that_is_part_of_the_graph_is_named():
    x, y = stripes(4)
    with pytest.warns(UserWarning, match="traced module"):
        train_on_stripes(torch.jit.trace(column_sums().eval(), x), "at")
    with pytest.warns(UserWarning, match="exported in train mode"):
        dt.fgsm(torch.export.export(column_sums(), (x,)).module(), x, y, 0.1)


def test_a_runs_warnings_are_saved_and_shown(tmp_path):
    run, _ = said(lambda: train_on_stripes(Around(without_grad), "at", out=tmp_path))
    opened = dt.load_run(tmp_path)
    assert opened.warnings == run.warnings and "gradients are zero" in opened._repr_mimebundle_()["text/html"]
