"""Saved work is reused for the same model and method only, and an honest resume is never refused."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch import nn
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.runs.sameness import code_of, compare_code

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class)", "error:.*(cannot be known|not the model)")
QUICK = {"steps": 1, "progress": False, "device": "cpu", "epochs": 3, "batch_size": 64}
HEADER = "import argparse, functools, math, numpy as np, torch, daat_toolkit as dt\nfrom torch import nn\n"
NET = "class Net(nn.Module):\n def forward(self, x): return {}\nmodel = Net()\n"
DRAFTS = {
    "constant": "rule = lambda a, b, rho: 0.1",
    "global": "K = 0.1\nrule = lambda a, b, rho: K",
    "closure": "rule = (lambda k: lambda a, b, rho: k)(0.1)",
    "default": "def rule(a, b, rho, k=0.1): return k",
    "keyword default": "def rule(a, b, rho, *, k=0.1): return k",
    "partial": "rule = functools.partial(lambda a, b, rho, k: k, k=0.1)",
    "helper": "def k(): return 0.1\nrule = lambda a, b, rho: [k() for _ in a]",
    "cached helper": "k = functools.cache(lambda: 0.1)\nrule = lambda a, b, rho: k()",
    "decorated": "@torch.no_grad()\ndef rule(a, b, rho): return 0.1",
    "dictionary": "K = {'k': [0.1]}\nrule = lambda a, b, rho: K.get('k')[0]",
    "arguments": "args = argparse.Namespace(k=0.1)\nrule = lambda a, b, rho: args.k",
    "array": "K = np.full(5000, 0.1)\nrule = lambda a, b, rho: np.exp(K)[0]",
    "tensor": "K = torch.tensor([0.1])\nrule = lambda a, b, rho: K",
    "object": "class R:\n def __call__(self, a, b, rho): return self.k\nrule = R()\nrule.k = 0.1",
    "bound method": "class R:\n k = 0.1\n def f(self, a, b, rho): return self.k\nrule = R().f",
    "static method": "class R:\n @staticmethod\n def k(): return 0.1\nrule = lambda a, b, rho: R.k()",
    "layer's attribute": "model = nn.Sequential(nn.Dropout(0.1))",
    "forward": NET.format("x * 0.1"),
    "forward's global": "K = 0.1\n" + NET.format("x * K"),
    "model's arguments": NET.format("x * self.args.k") + "model.args = argparse.Namespace(k=0.1)",
    "unsaved buffer": NET.format("x * self.k") + "model.register_buffer('k', torch.tensor(0.1), persistent=False)",
    "hook": "model = nn.Linear(2, 2)\nmodel.register_forward_hook(lambda layer, x, out: out * 0.1)",
    "function in a layer": NET.format("self.f(x)") + "model.f = [torch.relu, torch.tanh][int(0.1 * 5)]",
}


def code_from(source):
    names = {"__name__": "__main__"}
    exec(HEADER + source, names)
    return code_of(names.get("model"), dt.methods.get("daat", rule=names["rule"]) if "rule" in names else None)


@pytest.mark.parametrize("source", DRAFTS.values(), ids=DRAFTS)
def test_a_change_is_seen_wherever_it_hides_and_a_comment_is_none(source):
    assert compare_code(code_from(source), code_from(f"# a remark\n\n{source}")) == ([], [])
    changed, doubts = compare_code(code_from(source), code_from(source.replace("0.1", "0.2")))
    assert changed and not doubts


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


def network(activation=nn.ReLU):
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

        def carry_on(**changes):
            if request.param == "train":
                return dt.train(few, out=out, resume=True, **own | changes, **QUICK)
            if request.param == "compare":
                arguments = {"attacks": "fgsm", "control": False, "out": tmp_path, **QUICK}
                return dt.compare(few, {"mine": own | changes}, 1, **arguments).runs["mine"][0]
            return dt.resume(out or run, progress=False, device="cpu", **own | changes)

        return carry_on

    return started


def test_only_the_same_model_and_method_carry_on(start, few):
    carry_on = start(model=network(), method=scaling(0.5))
    with pytest.raises(ValueError, match="the model's layers"):
        carry_on(model=network(nn.GELU))
    with pytest.raises(ValueError, match="the method's factor changed"):
        carry_on(method=scaling(0.6))
    assert_same_run(carry_on(model=network(), method=scaling(0.5)), dt.train(few, scaling(0.5), network(), **QUICK))


def test_what_cannot_be_inspected_is_said(start):
    lock = threading.Lock()
    carry_on = start(model=network(), method=dt.methods.get("daat", rule=lambda *_: 1 - lock.locked()))
    with pytest.warns(UserWarning, match="cannot be known: the method's lock cannot be inspected"):
        assert carry_on().finished


def test_a_log_that_the_rule_keeps_does_not_stop_a_resume(start):
    log = []
    carry_on = start(model=network(), method=dt.methods.get("daat", warmup=0, rule=lambda *_: log.append(1) or 0.5))
    with pytest.warns(UserWarning, match="training itself changes the method's log"):
        assert carry_on().finished


def test_changed_code_can_be_allowed_and_another_model_opens_with_a_warning(few, tmp_path):
    train(few, scaling(0.5), model=network(), out=tmp_path, observers=stop_at(0.7))
    with pytest.warns(UserWarning, match="not the model that was trained"):
        dt.load_run(tmp_path, model=network(nn.Tanh))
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


def test_a_released_folder_resumes_with_own_code_and_says_what_it_cannot_know(tmp_path):
    fixtures = Path(__file__).parent / "fixtures"
    folder = shutil.copytree(fixtures / "run_format_1", tmp_path / "run")
    saved, model = load_file(fixtures / "run_format_1_data.safetensors"), dt.load_run(folder).model
    points, model.note = (saved["x"], saved["y"]), "mine"
    with pytest.warns(UserWarning, match="saved without digests"):
        assert dt.resume(folder, data=dt.Data(points, points, points), model=model, progress=False).finished
    assert dt.load_run(folder).finished


def test_another_version_turns_a_difference_into_a_doubt():
    old = code_from(DRAFTS["constant"])
    old["versions"]["Python"] = "3.0"
    changed, (doubt,) = compare_code(old, code_from(DRAFTS["global"]))
    assert not changed and "version of Python" in doubt


def test_a_new_process_gives_the_same_digests():
    sources = [
        *DRAFTS.values(),
        "K = {'a', 'b', 'c'}\nrule = lambda a, b, rho: torch.relu(a) * len(K) + (b in {'x', 'y'})",
    ]
    script = f"""import json
from daat_toolkit.runs.sameness import code_of
found = []
for source in {sources!r}:
    names = {{"__name__": "__main__"}}
    exec({HEADER!r}, names)
    exec(source, names)
    method = names["dt"].methods.get("daat", rule=names["rule"]) if "rule" in names else None
    found.append(code_of(names.get("model"), method))
print(json.dumps(found))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert json.loads(done.stdout) == [code_from(source) for source in sources]
