"""Training on, every epoch's weights, accuracy on training data, the exported model and TensorBoard."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn
from training_helpers import assert_same_run, assert_same_weights, contents, stop_at, train

import daat_toolkit as dt
from daat_toolkit.runs import storage

pytestmark = pytest.mark.filterwarnings("ignore:.*collapsed")
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def points():
    saved = load_file(FIXTURES / "run_format_1_data.safetensors")
    return dt.Data(*[(saved["x"], saved["y"])] * 3)


def quick(data, method="daat", **options):
    return train(data, method, **{"batch_size": 32} | options)


def resume(run, **options):
    return dt.resume(run, progress=False, device="cpu", **options)


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_run_trained_on_equals_one_that_was_longer_from_the_start(points, tmp_path, optimizer):
    options = {"optimizer": optimizer, "warmup": 1, "rho": 0.1, "average": 0.9, "keep_weights": "all"}
    whole = quick(points, epochs=5, lr={0: 0.05, 2: 0.02, 3: 0.01}, **options)
    short = quick(points, lr={0: 0.05, 2: 0.02}, out=tmp_path, **options)
    assert not resume(tmp_path, epochs=5, lr=0.01, data=points, observers=stop_at(0.9)).finished
    assert resume(short).finished
    assert_same_run(dt.load_run(tmp_path), whole)
    assert [change["after_epoch"] for change in dt.load_run(tmp_path).record["changes"]] == [3]
    assert short.finished and len(short.history) == 3
    for epoch in (1, 2, 3):
        assert_same_weights(short.model_at(epoch), whole.model_at(epoch))


def test_training_on_keeps_the_defaults_that_the_run_began_with(points):
    method = dt.methods.get("daat", rule=lambda p_true, p_rival, rho: 0.5 + 0 * p_true)
    longer = resume(quick(points, method), epochs=6)
    assert longer.history.mean_radius.tolist() == pytest.approx(0.05 / 2 ** np.arange(6))
    assert longer.history.lr.tolist() == [0.05, 0.05, 0.005, 0.0005, 0.0005, 0.0005]


def test_a_scheduler_is_laid_over_the_new_length(points):
    longer = resume(quick(points, "natural", epochs=2, lr=0.2, scheduler="cosine", batch_size=64), epochs=4)
    assert longer.history.lr.tolist() == pytest.approx([0.2, 0.1, 0.1, 0.1 - 0.1 / 2**0.5])


def test_training_on_that_is_refused_or_fails_leaves_the_folder_alone(points, tmp_path, monkeypatch):
    def full(path, *_):
        raise OSError("No space left on device")

    run = quick(points, out=tmp_path)
    before = contents(tmp_path)
    for options, message in [({"epochs": 2}, "has finished 3"), ({"epochs": 10**9}, "limit"), ({"epochs": 4}, "data=")]:
        with pytest.raises(ValueError, match=message):
            resume(tmp_path, **options)
    monkeypatch.setattr(storage, "write_tensors", full)
    with pytest.raises(dt.TrainingError, match="No space"):
        resume(run, epochs=4)
    assert contents(tmp_path) == before


def test_training_on_without_the_warm_start_says_so(points, tmp_path):
    run = quick(points, recipe="fast", out=tmp_path)
    with pytest.warns(UserWarning, match="no warm start"):
        assert resume(run, epochs=4).finished


def test_the_first_releases_folders_resume_and_train_on(points, tmp_path):
    """The finished folder is what that release itself made of the unfinished one."""
    unfinished, finished = (
        shutil.copytree(FIXTURES / name, tmp_path / name) for name in ("run_format_1", "run_format_1_finished")
    )
    theirs, ours = (
        dt.load_run(finished, device="cpu"),
        resume(unfinished, data=points, epochs=5, observers=stop_at(0.65)),
    )
    for name in ("model", "best_model", "calibrated_model"):
        torch.testing.assert_close(getattr(ours, name).state_dict(), getattr(theirs, name).state_dict())
    torch.testing.assert_close(ours.radii, theirs.radii)
    with pytest.warns(UserWarning, match="no momentum"):
        resume(finished, data=points, epochs=5)
    longer = dt.load_run(finished)
    assert longer.finished and longer.record["format"] == 2 and torch.equal(longer.radii[:3], theirs.radii)


def test_every_epochs_weights_are_kept_saved_and_replaced(points, tmp_path):
    class Copies(dt.Observer):
        def on_epoch(self, trainer):
            seen.append({name: tensor.clone() for name, tensor in trainer.model.state_dict().items()})

    seen = []
    run = quick(points, epochs=5, keep_weights="all", observers=[Copies()])
    run.save(tmp_path)
    for each in (run, opened := dt.load_run(tmp_path, device="cpu")):
        torch.testing.assert_close([dict(each.model_at(n).state_dict()) for n in range(1, 6)], seen, rtol=0, atol=0)
    for epoch in (0, 6, 1.5):
        with pytest.raises(ValueError, match="epoch"):
            run.model_at(epoch)
    plain = quick(points, epochs=5, out=tmp_path, overwrite=True)
    other = min({1, 2} - {plain.best_epoch})
    assert len(list(tmp_path.glob("weights/*"))) <= 2
    with pytest.raises(ValueError, match="keep_weights='all'"):
        plain.model_at(other)
    with pytest.raises(ValueError, match="damaged"):
        opened.model_at(other)


def test_accuracy_on_training_data_is_measured_and_changes_nothing(points):
    """A linear model's robust accuracy has a closed form."""
    data = dt.Data((0.2 + 0.6 * points.train.x[:40], points.train.y[:40]), points.val, points.test)
    model = nn.Linear(2, 2)
    watched, plain = (quick(data, model=model, lr=1, train_eval_size=size) for size in (1000, 0))
    (x, y), logits = data.train[:], watched.model(data.train.x)
    margins = (logits[:, 1] - logits[:, 0]) * (2 * y - 1)
    reach = 0.05 * watched.model.weight.diff(dim=0).abs().sum()
    last = watched.history.iloc[-1]
    assert (last.train_clean, last.train_robust) == (
        int((margins > 0).sum()) / len(x),
        int((margins > reach).sum()) / len(x),
    )
    assert_same_weights(watched.model, plain.model)
    assert dt.plots.robust_overfitting(watched.history).data[3].y == tuple(watched.history.train_robust)
    with pytest.raises(ValueError, match="train_eval_size"):
        dt.plots.robust_overfitting(plain.history)


@pytest.mark.full
@pytest.mark.integration
def test_an_export_opens_without_the_package_at_any_batch_size(tmp_path):
    run, x = dt.example_run(), torch.rand(300, 1, 28, 28)
    run.export(tmp_path / "model.pt2", epoch=run.best_epoch)
    torch.save((x, run.best_model(x).detach()), tmp_path / "expected.pt")
    script = """
import sys, torch
sys.modules["daat_toolkit"] = None
model, (x, expected) = torch.export.load("model.pt2").module(), torch.load("expected.pt")
for size in (1, 2, 300):
    torch.testing.assert_close(model(x[:size]), expected[:size], rtol=1e-4, atol=1e-4)
assert torch.autograd.grad(model(x.requires_grad_())[:, 0].sum(), x)[0].any()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.full
def test_a_model_that_takes_len_and_squeezes_is_exported(points, tmp_path):
    class Casual(nn.Linear):
        def forward(self, x):
            return {"logits": super().forward(x.view(len(x), -1)).squeeze()}

    run, x = quick(points, "natural", model=Casual(2, 2), epochs=1), points.test.x
    opened = torch.export.load(run.export(tmp_path / "model.pt2")).module()
    for size in (1, 64):
        torch.testing.assert_close(opened(x[:size]), x[:size] @ run.model.weight.T + run.model.bias)


def test_a_model_that_cannot_be_exported_leaves_no_file(points, tmp_path):
    class Branching(nn.Linear):
        def forward(self, x):
            return super().forward(x if x.sum() > 0 else -x)

    run = quick(points, "natural", model=Branching(2, 2), epochs=1)
    for name, message in (("model.pt2", "cannot capture"), ("model.onnx", "ends in .pt2")):
        with pytest.raises(ValueError, match=message):
            run.export(tmp_path / name)
    assert not contents(tmp_path)


def test_tensorboard_shows_one_curve_for_a_resumed_run(points, tmp_path):
    stopped = quick(points, observers=[dt.TensorBoard(tmp_path), *stop_at(0.7)])
    run = resume(stopped, observers=[dt.TensorBoard(tmp_path)])
    log = EventAccumulator(str(tmp_path), {"histograms": 0}).Reload()
    assert [point.step for point in log.Scalars("loss")] == [1, 2, 3]
    assert [point.value for point in log.Scalars("loss")] == pytest.approx(run.history.loss.tolist())
    assert log.Histograms("radii")[-1].histogram_value.sum == pytest.approx(float(run.radii[-1].sum()))


def test_tensorboard_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    with pytest.raises(ValueError, match="pip install tensorboard"):
        dt.TensorBoard("logs")
