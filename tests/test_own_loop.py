"""dt.AdaptiveRadii in a loop of the user's own."""

import copy
import io

import pytest
import torch
from own_loop_helpers import documented, indexed, learn, small_model
from torch.utils.data import DataLoader, RandomSampler, TensorDataset
from training_helpers import assert_same_weights, train

import daat_toolkit as dt

EXACT = {"rtol": 0, "atol": 0}


class Recorded(dt.methods.DAAT):
    batches = None

    def before_attack(self, context, batch):
        Recorded.batches.append(batch.index)


@pytest.mark.parametrize(
    ("method", "options"),
    [("daat", {}), ("daat", {"fast_path": False, "norm": "l2", "rule": "ratio"}), ("daat-trades", {"calibrator": "f"})],
    ids=str,
)
def test_the_radii_are_those_of_dt_train(tiny, method, options):
    model, Recorded.batches = small_model(tiny), []
    options = {"eps": 0.1, "epochs": 3, "steps": 2, "seed": 4, "rho": -0.3} | options  # With this ρ every radius moves.
    recorded = dt.methods.Method(method, dt.methods.get(method).objective, Recorded())
    run = train(tiny, recorded, model=model, batch_size=128, lr={0: 0.05}, **options)

    if options.get("fast_path", True):  # The layout decides the rounding, and dt.train chooses this one.
        model.to(memory_format=torch.channels_last)
    radii = dt.AdaptiveRadii(model, len(tiny.train), method=method, **options)
    optimizer = torch.optim.SGD(model.parameters(), 0.05, momentum=0.9, weight_decay=2e-4)
    for epoch in range(3):
        for index in Recorded.batches[2 * epoch : 2 * epoch + 2]:
            x, y = tiny.train[index]
            learn(model, optimizer, radii.attack(x, y, index), y, clean=x if "trades" in method else None)
        radii.end_epoch(DataLoader(indexed(tiny), batch_size=128))
        torch.testing.assert_close(radii.values, run.radii[epoch], **EXACT)
    assert run.radii[-1].unique().numel() > len(tiny.train) / 2


def loop(model, radii, data, epochs):
    loader, optimizer = DataLoader(indexed(data), batch_size=64), torch.optim.SGD(model.parameters(), 0.05)
    for _ in range(epochs):
        for x, y, index in loader:
            learn(model, optimizer, radii.attack(x, y, index), y)
        radii.end_epoch(loader)
    return radii


def radii_for(model, data, **options):
    return dt.AdaptiveRadii(model, len(data.train), **{"eps": 0.1, "epochs": 3, "steps": 2, "rho": -0.3} | options)


@pytest.mark.parametrize("calibrator", ["c", "separate"])
def test_a_saved_state_carries_on_exactly(tiny, calibrator):
    model = small_model(tiny)
    whole = loop(model, radii_for(model, tiny, calibrator=calibrator), tiny, 2)
    state, later, file = whole.state_dict(), copy.deepcopy(model), io.BytesIO()
    loop(model, whole, tiny, 1)
    torch.save(state, file)
    resumed = radii_for(later, tiny, calibrator=calibrator)
    resumed.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert resumed.epoch == 2 and resumed.values.min() < 0.1
    assert torch.equal(loop(later, resumed, tiny, 1).to_run(tiny).radii, whole.to_run(tiny).radii)
    assert_same_weights(later, model)
    with pytest.raises(ValueError, match="Make them the same"):
        radii_for(later, tiny, eps=0.2).load_state_dict(state)


@pytest.mark.parametrize("around", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_model_is_left_as_it_was_found(tiny, around):
    model, (x, y) = small_model(tiny), tiny.train[:16]
    model.features[1].eval().requires_grad_(False)
    model(x).sum().backward()

    def facts():
        weights = [(each.requires_grad, each.stride()) for each in model.parameters()]
        tensors = [model.state_dict(), [each.grad for each in model.parameters()], torch.get_rng_state(), x]
        return ([module.training for module in model.modules()], weights), copy.deepcopy(tensors)

    before, radii = facts(), radii_for(model, tiny, warmup=0)
    with around():
        x_adv = radii.attack(x, y, torch.arange(16))
        radii.end_epoch([(x, y)])
    with pytest.raises(ValueError, match="must start with"):
        radii.end_epoch([x])
    assert facts()[0] == before[0] and radii.epoch == 1
    torch.testing.assert_close(facts()[1], before[1], **EXACT)
    assert torch.equal(x_adv, radii_for(model, tiny).attack(x, y, range(16))) and x_adv.stride() == x.stride()
    assert (x_adv - x).abs().max() == pytest.approx(0.1, abs=1e-6) and not x_adv.requires_grad


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda index, y: index + 170, "rows 0 to 191"),
        (lambda index, y: -index, "rows 0 to 191"),
        (lambda index, y: index.float(), "float32"),
        (lambda index, y: index > 40, "bool"),
        (lambda index, y: index[:5], "for 32 samples"),
        (lambda index, y: None, "index is None"),
        (lambda index, y: y, "same as the labels"),
        (lambda index, y: torch.arange(32), "two different labels"),
        (lambda index, y: torch.full_like(index, 99), "two different labels"),
    ],
)
def test_an_index_that_cannot_be_right_is_refused_and_changes_nothing(tiny, wrong, message):
    radii = radii_for(small_model(tiny), tiny, warmup=0)
    radii.attack(*tiny.train[:32], torch.arange(32))
    before, (x, y), index = radii.values, tiny.train[32:64], torch.arange(32, 64)
    with pytest.raises(ValueError, match=message):
        radii.attack(x, y, wrong(index, y))
    assert torch.equal(radii.values, before)
    radii.attack(x, y, index.int().numpy())


def test_a_sampler_may_repeat_rows_and_labels_may_change_on_request(tiny):
    dataset, radii = indexed(tiny.subset(8)), radii_for(small_model(tiny), tiny, check_labels=False)
    x, y, index = next(iter(DataLoader(dataset, 32, sampler=RandomSampler(dataset, True, 32))))
    assert radii_for(small_model(tiny), tiny).attack(x, y, index).shape == x.shape
    for labels in (y, (y + 1) % 10):
        radii.attack(x, labels, index)


def test_slips_in_the_loop_are_named(tiny):
    model, (x, y) = small_model(tiny), tiny.train[:8]
    radii = dt.AdaptiveRadii(model, 8, 0.1, 3, steps=1, warmup=0)
    with pytest.raises(ValueError, match="normalized"):
        radii.attack(4 * x - 2, y, range(8))
    with pytest.raises(ValueError, match="No epoch has finished"):
        radii.to_run(tiny)
    with pytest.raises(ValueError, match="without end_epoch"):
        for _ in range(4):
            radii.attack(x, y, range(8))
    with pytest.raises(ValueError, match="used up"):
        radii.end_epoch(iter([]))
    with pytest.raises(ValueError, match="takes no lr"):
        dt.AdaptiveRadii(model, 8, 0.1, 3, lr=0.1)
    radii.end_epoch([(x, y)])
    with pytest.raises(ValueError, match=r"8 radii, but data\.train has 192"):
        radii.to_run(tiny)


def test_the_documented_loop_opens_in_every_widget(tiny, tmp_path):
    torch.manual_seed(0)
    names, model, dataset = documented("def fit("), small_model(tiny), TensorDataset(*tiny.train[:])
    radii = names["fit"](model, dataset, 3)
    data = dt.Data(names["WithIndex"](dataset), val=tiny.val[:], test=tiny.test[:])
    run, (x, y) = radii.to_run(data), tiny.val[:]
    assert torch.equal(run.radii[-1], radii.values) and run.adaptive and (run.finished, run.best_epoch) == (True, 3)
    assert run.history.val_clean.iloc[-1] == (dt.models.predict(model, x).argmax(1) == y).double().mean()
    assert run.history.val_clean.isna().tolist() == [True, True, False] and "your own loop" in run.warnings[0]
    run.save(tmp_path / "run")
    reopened = dt.load_run(tmp_path / "run", data=data)
    assert_same_weights(reopened.model, model)
    assert reopened.calibrated_model(x).shape == (48, 10) and len(dt.label_issues(reopened))
    with pytest.raises(ValueError, match="your own loop"):
        dt.resume(reopened, epochs=4)
    for widget in (dt.widgets.RadiusExplorer, dt.widgets.SampleGallery, dt.widgets.SampleMap):
        assert widget(reopened).figure().data
    assert dt.widgets.AttackLab({"mine": reopened}, data, eps=0.1).state["eps"] == 0.1


@pytest.mark.full
@pytest.mark.integration
def test_the_documented_lightning_module_trains_and_resumes(tiny, tmp_path):
    lightning = pytest.importorskip("lightning")
    module, loader = documented("def fit(", "import lightning")["Daat"], DataLoader(indexed(tiny), batch_size=64)

    def fit(folder, epochs, **options):
        daat = module(small_model(tiny), len(tiny.train), 4)
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        trainer = lightning.Trainer(max_epochs=epochs, accelerator="cpu", default_root_dir=tmp_path / folder, **quiet)
        trainer.fit(daat, loader, **options)
        return daat, trainer.checkpoint_callback.best_model_path

    whole, resumed = fit("whole", 4)[0], fit("parts", 4, ckpt_path=fit("parts", 2)[1])[0]
    assert torch.equal(resumed.radii.to_run(tiny).radii, whole.radii.to_run(tiny).radii)
    assert whole.radii.epoch == 4 and whole.radii.values.min() < 7.9 / 255
    assert_same_weights(resumed.model, whole.model)


@pytest.mark.parametrize(("saved", "rule"), [({}, "overstep"), ({"rule": "ratio"}, "ratio")])
def test_loaded_radii_go_on_by_the_rule_that_made_them(saved, rule):
    x, y = torch.tensor([[0.2, 0.8]]), torch.tensor([0])
    model, options = torch.nn.Linear(2, 2, bias=False), {"warmup": 0, "rho": 0.0, "calibrator": "f"}
    torch.nn.init.eye_(model.weight)
    radii = dt.AdaptiveRadii(model, 1, 0.1, 3, **options)
    radii.load_state_dict({name: value for name, value in radii.state_dict().items() if name != "rule"} | saved)
    radii.attack(x, y, [0])
    gap = torch.tensor(0.8)  # The attack leaves the logits at (0.1, 0.9).
    factor = {"overstep": 1 - (gap / 2).tanh(), "ratio": (-gap).exp()}[rule]
    assert radii.values.item() == pytest.approx(0.1 * factor.item(), rel=1e-5)
