"""Saved work is reused for the same model and method only, and an honest resume is not refused."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.runs.behaviour import objections, probe_model
from daat_toolkit.settings import Settings
from daat_toolkit.training.probes import probe_training

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class)")
QUICK = {"steps": 1, "progress": False, "device": "cpu", "epochs": 3, "batch_size": 64}
HEADER = "import numpy as np, torch, daat_toolkit as dt\nfrom torch import nn\n"
NET = """class Net(nn.Sequential):
    def forward(self, x):
        h = self[0](x.flatten(1))
        return self[1]({})
model = Net(nn.Linear(784, 32), nn.Linear(32, 10))
"""
LOSS = """class Mine(dt.methods.Objective):
    steps = 0
    def start(self, context): self.steps = 0
    def after_step(self, context): self.steps += 1
    def loss(self, context, batch, x_adv): return super().loss(context, batch, x_adv) * ({})
method = Mine()
"""
# Each is compared with itself after 0.1 has become 0.2.
DRAFTS = {
    "rule's global": "K = 0.1\nmethod = dt.methods.get('daat', rule=lambda a, b, rho: K)",
    "rule for confident samples": "method = dt.methods.get('daat', rule=lambda a, b, rho: 1 - 0.1 * (a > 0.95))",
    "loss from epoch 5": LOSS.format("1 + 0.1 * (context.epoch >= 5)"),
    "loss from step 20": LOSS.format("1 + 0.1 * (self.steps >= 20)"),
    "forward": NET.format("h * 0.1"),
    "dropout in train mode": NET.format("nn.functional.dropout(h, 0.1, self.training)"),
    "backward alone": NET.format("h.detach() + 0.1 * (h - h.detach())"),
    "unsaved buffer": NET.format("h * self.k") + "model.register_buffer('k', torch.tensor(0.1), persistent=False)",
    "hook": NET.format("h") + "model.register_forward_hook(lambda layer, x, out: out * 0.1)",
    "traced constant": NET.format("h * 0.1") + "model = torch.jit.trace(model, torch.rand(2, 1, 28, 28))",
    "momentum": "model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10), nn.BatchNorm1d(10, momentum=0.1))",
    "high ceiling": "model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10), nn.Hardtanh(-9.0, 100 * 0.1))",
    "optimiser": "optimizer = lambda p: torch.optim.AdamW(p, weight_decay=0.1)",
    "last milestone": "scheduler = lambda o, n: torch.optim.lr_scheduler.MultiStepLR(o, [n - 3], 0.1)",
    "rare augmentation": "augment = lambda x: x.flip(3) if np.random.rand() < 0.1 else x",
}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


def behaviour_of(source, data):
    names = {"__name__": "__main__"}
    exec(HEADER + source, names)
    if "model" in names:
        return {"model": probe_model(names["model"], data.shape)}
    functions = {name: names[name] for name in ("optimizer", "scheduler", "augment") if name in names}
    settings = Settings(eps=0.1, epochs=7, lr={0: 0.05}, batch_size=8, steps=1, **functions)
    method = dt.methods.get(names["method"]) if "method" in names else None
    return probe_training(data, network(), method, settings)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("source", DRAFTS.values(), ids=DRAFTS)
def test_a_change_is_seen_wherever_it_hides_and_a_comment_is_none(source, few):
    saved = behaviour_of(source, few)
    assert objections(saved, behaviour_of(f"# a remark\n\n{source}", few)) == []
    (objection,) = objections(saved, behaviour_of(source.replace("0.1", "0.2"), few))
    assert objection.endswith("changed")


def test_rounding_is_no_change(monkeypatch):
    model = dt.models.build("wrn-16-2", (3, 32, 32), 10)
    saved = {"model": probe_model(model, (3, 32, 32))}
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    model.register_forward_pre_hook(lambda _, inputs: inputs[0] * (1 + 2e-7))
    given = {"model": probe_model(model, (3, 32, 32))}
    assert given != saved and objections(saved, given) == []


def network(activation=nn.Softplus):
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 8), activation(), nn.Linear(8, 10))


def scaling(factor):
    return dt.methods.get("daat", warmup=0, rule=lambda *_: factor)


@pytest.fixture(params=["train", "resume", "resume from memory", "compare"])
def start(request, few, tmp_path):
    """Trains two epochs of three, and returns a function that carries on through one entry point."""

    def started(**own):
        out = None if request.param == "resume from memory" else tmp_path / "mine-seed0"
        run = dt.train(few, out=out, observers=stop_at(0.7), **own, **QUICK)

        def carry_on(allow_changed_code=False, **changes):
            shared = {"allow_changed_code": allow_changed_code}
            if request.param == "train":
                return dt.train(few, out=out, resume=True, **own | changes, **QUICK, **shared)
            if request.param == "compare":
                arguments = {"attacks": "fgsm", "control": False, "out": tmp_path, **QUICK, **shared}
                return dt.compare(few, {"mine": own | changes}, 1, **arguments).runs["mine"][0]
            return dt.resume(out or run, progress=False, device="cpu", **own | changes, **shared)

        return carry_on

    return started


def test_only_the_same_model_and_method_carry_on(start, few):
    carry_on = start(model=network(), method=scaling(0.5))
    with pytest.raises(ValueError, match="the model's outputs in eval mode changed"):
        carry_on(model=network(nn.GELU))
    with pytest.raises(ValueError, match="the method's rule changed"):
        carry_on(method=scaling(0.6))
    assert_same_run(carry_on(model=network(), method=scaling(0.5)), dt.train(few, scaling(0.5), network(), **QUICK))


def test_what_cannot_be_known_is_refused_until_it_is_allowed(start):
    calls = 0

    def rule(*_):
        nonlocal calls
        calls += 1
        return 0.5

    carry_on = start(model=network(), method=dt.methods.get("daat", warmup=0, rule=rule))
    with pytest.raises(ValueError, match=r"cannot be known.*allow_changed_code=True"):
        carry_on()
    assert carry_on(allow_changed_code=True).finished
    assert calls == 4  # once an epoch, once in the epoch that was cut short, and never for a probe


def test_a_probe_leaves_logs_generators_and_output_alone(few, tmp_path, capsys):
    log, generator = [], np.random.default_rng(3)

    def rule(*_):
        log.append(0.5 + generator.random() / 2)
        print("called")
        return log[-1]

    train(few, warmup=0, rule=rule, out=tmp_path, observers=stop_at(0.7))
    assert log == list(0.5 + np.random.default_rng(3).random(3) / 2)
    assert capsys.readouterr().out == 3 * "called\n"
    generator = np.random.default_rng(3)
    assert dt.resume(tmp_path, method=dt.methods.get("daat", warmup=0, rule=rule), progress=False).finished


def test_a_probe_uses_up_no_iterator_and_changes_no_array(few):
    factors, calls = iter([0.5, 0.25, 0.5]), torch.zeros(1)
    run = train(few, warmup=0, rule=lambda *_: next(factors))
    assert run.radii[:, 0].tolist() == pytest.approx([0.05, 0.0125, 0.00625])
    train(few, warmup=0, rule=lambda *_: 1 / calls.add_(1))
    assert calls == 3


@pytest.mark.parametrize("save", [np.save, lambda path, radii: torch.save(radii, path)])
def test_a_probe_does_not_write_over_a_methods_files(save, few, tmp_path):
    class Saving(dt.methods.RadiusPolicy):
        def end_epoch(self, context):
            save(tmp_path / "radii.npy", self.radii)

    train(few, Saving(), out=tmp_path / "run", observers=stop_at(0.7))
    (tmp_path / "radii.npy").write_text("results")
    with pytest.raises(ValueError, match="it writes a file"):
        dt.resume(tmp_path / "run", method=Saving())
    assert (tmp_path / "radii.npy").read_text() == "results"


def test_a_method_that_needs_the_models_layers_is_probed_on_it(few):
    source = LOSS.format("0.1 + 0 * context.model[3].weight.view(80).sum()")
    (objection,) = objections(behaviour_of(source, few), behaviour_of(source.replace("0.1", "0.2"), few))
    assert objection.endswith("epoch 1 changed")


def test_epochs_that_are_added_later_are_probed_too(few, tmp_path):
    def doubling_from(epoch):
        names = {}
        exec(HEADER + LOSS.format(f"1 + (context.epoch >= {epoch})"), names)
        return names["method"]

    train(few, doubling_from(4), out=tmp_path)
    dt.resume(tmp_path, epochs=6, method=doubling_from(4), progress=False)
    with pytest.raises(ValueError, match="epoch 5 changed"):
        dt.resume(tmp_path, epochs=7, method=doubling_from(5))
    assert dt.resume(tmp_path, epochs=7, method=doubling_from(4), progress=False).finished


def test_changed_code_can_be_allowed_and_another_model_does_not_open(few, tmp_path):
    train(few, scaling(0.5), model=network(), out=tmp_path, observers=stop_at(0.7))
    with pytest.raises(ValueError, match="not the model that was trained"):
        dt.load_run(tmp_path, model=network(nn.Tanh))
    assert isinstance(dt.load_run(tmp_path, model=network(nn.Tanh), allow_changed_code=True).model[2], nn.Tanh)
    trained = dt.load_run(tmp_path, model=network()).model
    run = dt.resume(tmp_path, model=trained, method=scaling(1), allow_changed_code=True, progress=False)
    assert run.radii[:, 0].tolist() == pytest.approx([0.05, 0.025, 0.025])


def test_a_built_in_model_that_was_altered_is_not_rebuilt_from_its_name(few, tmp_path):
    build = partial(dt.models.build, "mlp", (1, 28, 28), 10)
    frozen, hooked = build(), build()
    frozen.features.requires_grad_(False)
    hooked.register_forward_hook(lambda layer, x, logits: -logits)
    for name, model in (("plain", build()), ("frozen", frozen), ("hooked", hooked)):
        train(few, model=model, out=tmp_path / name, observers=stop_at(0.7))
    assert dt.resume(tmp_path / "plain", progress=False).finished and dt.load_run(tmp_path / "frozen").model
    with pytest.raises(ValueError, match="different run: the model"):
        dt.resume(tmp_path / "frozen", model=build())
    for name in ("frozen", "hooked"):
        with pytest.raises(ValueError, match="Pass model="):
            dt.resume(tmp_path / name)
    assert dt.resume(tmp_path / "frozen", model=frozen, progress=False).finished


def test_a_released_folder_resumes_with_own_code_once_that_is_allowed(tmp_path):
    fixtures = Path(__file__).parent / "fixtures"
    folder = shutil.copytree(fixtures / "run_format_1", tmp_path / "run")
    saved, model = load_file(fixtures / "run_format_1_data.safetensors"), dt.load_run(folder).model
    points = saved["x"], saved["y"]
    next(model.parameters()).requires_grad_(False)
    resume = partial(dt.resume, folder, data=dt.Data(points, points, points), model=model, progress=False)
    with pytest.raises(ValueError, match="cannot be known"):
        resume()
    assert resume(allow_changed_code=True).finished and dt.load_run(folder).finished


def test_resume_needs_a_folder(few):
    with pytest.raises(ValueError, match="needs out="):
        train(few, resume=True)


def test_precision_can_change_for_the_epochs_to_come(few, tmp_path):
    train(few, "at", out=tmp_path, observers=stop_at(0.7))
    dt.resume(tmp_path, precision="bf16", progress=False, device="cpu")
    run = dt.load_run(tmp_path)
    assert run.settings.precision == "bf16" and run.record["changes"][0]["before"]["precision"] == "float32"


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.integration
def test_a_new_process_finds_the_same_behaviour(few):
    script = """import json, daat_toolkit as dt
from test_nothing_is_stale import DRAFTS, behaviour_of
few = dt.load_data().subset(32, 8, 8)
print(json.dumps([behaviour_of(source, few) for source in DRAFTS.values()]))"""
    environment = os.environ | {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "2"}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=environment, cwd=Path(__file__).parent, check=True
    )
    for theirs, source in zip(json.loads(done.stdout), DRAFTS.values(), strict=True):
        assert objections(theirs, behaviour_of(source, few)) == []
