"""Every entry point takes a model in every common form, and gives the same answer as for the plain one."""

import warnings

import pytest
import torch
from own_models import DISGUISES, Around, column_sums, stripes, train_on_stripes
from torch import nn
from torch.testing import assert_close
from training_helpers import assert_same_run, stop_at

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::DeprecationWarning", "ignore:The .grad attribute"
)


def assert_every_entry_is_right(model, classes=3):
    """Five samples in batches of four, so that the last batch has one."""
    x, y = stripes(5, classes)
    before, plain, options = x.clone(), column_sums(classes), {"batch_size": 4}
    assert_close(dt.models.predict(model, x, **options).softmax(1), dt.models.predict(plain, x).softmax(1))
    for attack in (dt.pgd, dt.cw, dt.fgsm):
        found = attack(model, x, y, 0.2, seed=0, **options)
        assert (dt.models.predict(plain, found).argmax(1) != y).all()
    for eps, robust in [(0.09, 1), (0.11, 0)]:
        report = dt.evaluate(model, (x, y), eps, "cw-30", progress=False, **options)
        assert (report.clean, report.robust) == (1, robust)
    ranking = dt.rank_samples(model=model, data=(x[:1], y[:1]), eps=0.05, progress=False)
    assert ranking.to_frame().distance.tolist() == pytest.approx([0.1], rel=0.01)
    assert torch.equal(x, before)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_any_output_is_attacked_like_plain_logits(disguise):
    assert_every_entry_is_right(Around(DISGUISES[disguise]))


@pytest.mark.parametrize("disguise", DISGUISES)
def test_any_output_trains_like_plain_logits(disguise):
    options = {"warmup": 0, "average": 0.9, "fast_path": False}
    run = train_on_stripes(Around(DISGUISES[disguise]), **options)
    assert_same_run(run, train_on_stripes(Around(lambda net, x: net(x)), **options))
    assert type(run.model) is Around and run.options["head"] == "net.3"
    assert dt.models.predict(run.calibrated_model, stripes(1)[0]).shape == (1, 3)


@pytest.mark.parametrize(
    ("method", "options"),
    [(name, {}) for name in dt.methods.NAMES]
    + [("daat", {"calibrator": "separate"}), ("daat", {"calibrator": "f"}), ("at", {"precision": "bf16"})],
    ids=str,
)
def test_every_method_goes_through_the_adapter(method, options):
    awkward = Around(lambda net, x: {"logits": net(x.mul_(2) / 2)})
    plain = Around(lambda net, x: net(x))
    assert_same_run(*(train_on_stripes(model, method, fast_path=False, **options) for model in (awkward, plain)))


def one_logit():
    net = column_sums(2)
    weight, net[3] = net[3].weight.data, nn.Linear(16, 1)
    net[3].weight.data, net[3].bias.data = weight[1:] - weight[:1], torch.zeros(1)
    return net


@pytest.mark.parametrize("call", [lambda net, x: net(x), lambda net, x: net(x).squeeze()], ids=["column", "flat"])
def test_one_logit_stands_for_two_classes(call):
    model = Around(call, one_logit())
    assert_every_entry_is_right(model, classes=2)
    run, (x, y) = train_on_stripes(model, classes=2, warmup=0), stripes(4, 2)
    assert run.options["head"] == "net.3" and run.model.net[3].out_features == 1
    assert torch.equal(dt.models.predict(run.calibrated_model, x).argmax(1), y)


def weight_normed(apply):
    model = column_sums()
    apply(model[0]), apply(model[3])
    return model


FORMS = {
    "weight norm": lambda: weight_normed(nn.utils.weight_norm),
    "parametrised": lambda: weight_normed(nn.utils.parametrizations.weight_norm),
    "scripted": lambda: torch.jit.script(column_sums()),
    "compiled": lambda: torch.compile(column_sums(), backend="eager"),
    "lazy": lambda: nn.Sequential(nn.LazyConv2d(2, 1), nn.LazyBatchNorm2d(), nn.Flatten(), nn.LazyLinear(3)),
}


@pytest.mark.parametrize("form", [form for form in FORMS if form != "lazy"])
def test_any_form_is_attacked(form):
    assert_every_entry_is_right(FORMS[form]())


@pytest.mark.parametrize("form", FORMS)
def test_any_form_trains_resumes_and_opens(form, tmp_path):
    warnings.filterwarnings("ignore", ".*collapsed")
    model, options = FORMS[form](), {"warmup": 0, "average": 0.5}
    head = {"head": "logits"} if form == "scripted" else {}
    options |= head
    whole, untrained = train_on_stripes(model, **options), train_on_stripes(model, lr=0, **head).model
    train_on_stripes(model, out=tmp_path, observers=stop_at(0.6), **options)
    assert_same_run(dt.resume(tmp_path, data=whole.data, model=model, progress=False), whole)
    opened = dt.load_run(tmp_path, model=model).model
    assert type(opened) is type(model) and list(opened.state_dict()) == list(model.state_dict())
    assert not any(map(torch.equal, opened.parameters(), untrained.parameters()))
    assert train_on_stripes(model, calibrator="separate").finished and train_on_stripes(model, "cure").finished


def test_a_lazy_model_follows_the_seed_and_stays_lazy():
    model, state = FORMS["lazy"](), torch.get_rng_state()
    with warnings.catch_warnings(action="ignore"):
        first, other = (train_on_stripes(model, seed=seed, lr=0).model[3].weight for seed in (0, 1))
    assert not torch.equal(first, other) and model[3].has_uninitialized_params()
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("form", "method", "message"),
    [("scripted", "daat", "head='logits'"), ("scripted", "dnr", "DNR prunes"), ("weight norm", "dnr", "DNR prunes")],
)
def test_a_method_refuses_a_form_that_it_cannot_train(form, method, message):
    with pytest.raises(ValueError, match=message):
        train_on_stripes(FORMS[form](), method)


@pytest.mark.parametrize("dynamic", [None, [{0: torch.export.Dim("batch")}]], ids=["fixed batch", "any batch"])
def test_an_exported_module_is_attacked_but_not_trained(dynamic):
    program = torch.export.export(column_sums().eval(), stripes(3)[:1], dynamic_shapes=dynamic)
    assert_every_entry_is_right(dt.models.normalized(program.module(), 0, 1))
    with pytest.raises(ValueError, match="exported module cannot be trained"):
        train_on_stripes(program.module())
    with pytest.raises(ValueError, match=r"program\.module\(\)"):
        dt.pgd(program, *stripes(), 0.1)


def test_the_head_is_the_layer_that_gives_the_logits_not_the_last_to_run():
    parts = nn.ModuleDict({"main": column_sums(), "side": nn.Linear(16, 3)})
    model = Around(lambda net, x: (net["main"](x), net["side"](x.flatten(1))), parts)
    assert train_on_stripes(model).options["head"] == "net.main.3"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net, x: {"a": net(x), "b": net(x)}, "the key 'logits'"),
        (lambda net, x: x, r"returned shape \(\d, 1, 4, 4\)"),
        (lambda net, x: net(x).tolist(), "returned a list"),
        (lambda net, x: net(x).argmax(1), "must return logits"),
        (lambda net, x: net(x)[:, 1].sigmoid(), "every sample in class 1"),
    ],
)
def test_an_output_that_is_no_logits_is_refused_everywhere(call, message):
    model, (x, y) = Around(call), stripes(4, 2)
    for entry in (
        lambda: dt.pgd(model, x, y, 0.1),
        lambda: dt.evaluate(model, (x, y), 0.1),
        lambda: dt.min_radius(model, x, y),
        lambda: dt.rank_samples(model=model, data=(x, y)),
        lambda: train_on_stripes(model, classes=2),
    ):
        with pytest.raises(ValueError, match=message):
            entry()
