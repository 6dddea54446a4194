"""Training in float16: gradients neither vanish nor overflow into the weights, and the scale survives a resume."""

import math

import pytest
import torch
from stand_in_device import T4, Accelerator
from torch import nn
from torch.testing import assert_close
from training_helpers import assert_same_run, stop_at

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapse|saturated)")
HALF = {"precision": "fp16", "model": "mlp", "steps": 1}


@pytest.fixture(scope="module")
def blobs():
    x = torch.rand(32, 2, generator=torch.Generator().manual_seed(0))
    points = x, (x[:, 1] > x[:, 0]).long()
    return dt.Data(points, points, points)


def flat_weights(model):
    return torch.cat([weight.detach().cpu().flatten() for weight in model.parameters()])


@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_confident_samples_are_attacked(norm):
    """The samples lead by 1, 30 and 60 logits. Each one's worst point lies along (-1, 1)."""
    model, x = nn.Linear(2, 2, bias=False), torch.tensor([[0.505, 0.495], [0.65, 0.35], [0.8, 0.2]])
    model.weight.data = 100 * torch.eye(2)
    points = torch.cat([x, x.flip(1)]), torch.tensor([0, 0, 0, 1, 1, 1])
    with Accelerator(T4):
        context = prepare(dt.Data(points, points, points), "at", **HALF | {"model": model}, eps=0.01, norm=norm).context
        batch = context.batch(torch.arange(3), torch.full((3,), 0.01, device="cuda"))
        moved = (context.attack(batch, start="clean") - batch.x).cpu()
    assert (moved[:, 1] >= 0.01 / math.sqrt(2) - 1e-5).all() and (moved[:, 0] <= 0).all()


@pytest.mark.parametrize(
    ("method", "options"),
    [("at", {}), ("at", {"awp": 0.05, "grad_clip": 0.01}), ("cure", {"warmup": 0}), ("trades", {"norm": "l2"})],
)
def test_a_step_is_float32s_to_within_rounding(blobs, method, options):
    def change(precision):
        trainer = prepare(blobs, method, **HALF | options | {"precision": precision})
        before = flat_weights(trainer.model)
        trainer.learner.step(trainer.context.shuffled_batches()[0])
        return flat_weights(trainer.model) - before

    with Accelerator(T4):
        half, full = change("fp16"), change("float32")
    assert 0 < (half - full).norm() < 0.05 * full.norm()


def test_a_gradient_too_small_for_float16_still_trains(blobs):
    class Faint(dt.methods.Objective):
        def loss(self, context, batch, x_adv):
            return 1e-7 * super().loss(context, batch, x_adv)

    def gradient(precision):
        trainer = prepare(blobs, dt.methods.Method("faint", Faint()), **HALF | {"precision": precision}, device="cpu")
        trainer.learner.step(trainer.context.shuffled_batches()[0])
        return trainer.model.head.weight.grad

    assert (gradient("fp16") - gradient("float32")).norm() < 0.05 * gradient("float32").norm()


@pytest.mark.parametrize("optimizer", ["sgd", "adamw", lambda weights: torch.optim.Adam(weights)])
def test_an_overflow_skips_the_batch_and_halves_the_scale(blobs, optimizer, recwarn):
    with Accelerator(T4):
        trainer = prepare(blobs, "at", **HALF, optimizer=optimizer, awp=0.01, grad_clip=1.0, scheduler="cosine")
        learner, rows = trainer.learner, trainer.context.shuffled_batches()[0]
        before = flat_weights(trainer.model)
        hooks = [each.register_hook(lambda gradient: gradient * math.inf) for each in trainer.model.parameters()]
        learner.step(rows)
        assert torch.equal(flat_weights(trainer.model), before) and learner.state_dict()["loss_scale.factor"] == 2048
        for hook in hooks:
            hook.remove()
        learner.step(rows)
        assert 0 < (flat_weights(trainer.model) - before).norm() < 1
    assert not recwarn


def test_gradients_that_never_become_finite_stop_the_run(blobs):
    class Poisoned(dt.methods.Objective):
        def loss(self, context, batch, x_adv):
            return (0 * context.logits(x_adv)).sqrt().sum()

    with pytest.raises(dt.TrainingError, match="however small the loss is scaled"):
        dt.train(blobs, dt.methods.Method("poisoned", Poisoned()), **HALF, batch_size=2, epochs=3, progress=False)


@pytest.mark.parametrize("optimizer", ["sgd", pytest.param("adamw", marks=pytest.mark.full)])
def test_a_resumed_run_carries_its_scale_on(blobs, tmp_path, optimizer):
    class Loud(dt.methods.Objective):
        def loss(self, context, batch, x_adv):
            return 1000 * super().loss(context, batch, x_adv)

    method = dt.methods.Method("loud", Loud())
    options = HALF | {"optimizer": optimizer, "epochs": 3, "batch_size": 8, "lr": 1e-4, "progress": False}
    with Accelerator(T4):
        whole = dt.train(blobs, method, **options)
        dt.train(blobs, method, **options, out=tmp_path, observers=stop_at(0.7))
        resumed = dt.resume(tmp_path, data=blobs, method=method, progress=False)
        for run in (whole, resumed):
            run.model.cpu(), run.best_model.cpu()
        assert_same_run(resumed, whole)
        states = [dt.runs.run.contents_of(run).checkpoint.state for run in (whole, resumed)]
    assert_close(*states, rtol=0, atol=0)
    assert states[0]["loss_scale.factor"] < 4096 and states[0]["loss_scale.good_steps"] > 4


@pytest.mark.full
def test_auto_moves_between_devices(blobs, tmp_path):
    options = HALF | {"precision": "auto", "optimizer": "adamw", "epochs": 2, "progress": False}
    with Accelerator(T4):
        run = dt.train(blobs, **options, out=tmp_path)
    assert run.record["started_on"]["precision"] == "fp16"
    assert dt.resume(tmp_path, data=blobs, epochs=3, device="cpu", progress=False).finished
    with Accelerator(T4):
        assert dt.resume(tmp_path, data=blobs, epochs=4, progress=False).finished
