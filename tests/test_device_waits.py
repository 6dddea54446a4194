"""An accelerator is kept busy: few waits and few batch sizes, for the answers that the CPU gives."""

import pandas as pd
import pytest
import torch
from stand_in_device import T4, Accelerator
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.attacks.engine import Attack, ascend
from daat_toolkit.training.setup import prepare
from daat_toolkit.training.validation import Validation

pytestmark = pytest.mark.filterwarnings("ignore:.*collapse")

NO_WARMUP = {name: {"warmup": 0} if "warmup" in dt.methods.option_names(name) else {} for name in dt.methods.NAMES}
EXTRAS = {"awp": 0.01, "grad_clip": 1.0, "average": 0.9, "label_smoothing": 0.1, "scheduler": "cosine"}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(train=16, val=8, test=8)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((name, options) for name, options in NO_WARMUP.items()),
        ("daat", {"warmup": 0, "recipe": "fast"}),
        ("fat", {"steps": 20, "norm": "l2"}),
        ("at", {"precision": "fp16", **EXTRAS}),
        ("at", {"precision": "fp16", "optimizer": "adamw"}),
    ],
)
def test_a_training_step_waits_for_nothing(few, method, options):
    with Accelerator(T4) as gpu:
        trainer = prepare(few, method, **{"model": "mlp", "steps": 1, "augment": True} | options)
        rows = trainer.context.shuffled_batches()[0]
        gpu.reset()
        trainer.learner.step(rows)
        assert (gpu.waits, gpu.batch_sizes.keys()) == ({}, {16})


@pytest.mark.full
def test_no_batch_of_an_epoch_waits(fashion):
    class Counting(dt.Observer):
        def on_batch(self, trainer):
            counts.append(gpu.waits.total())

    counts, data = [], fashion.subset(train=80, val=8, test=8)
    with Accelerator() as gpu:
        dt.train(data, recipe="fast", warmup=0, epochs=1, batch_size=2, observers=[Counting()])
    assert len(counts) == 40 and len(set(counts)) == 1


@pytest.mark.parametrize(("norm", "patience", "momentum"), [("linf", 0, 0.5), ("l2", 2, 0)])
@pytest.mark.parametrize("batch_size", [None, 12])
def test_early_stopping_ends_at_the_same_points(norm, patience, momentum, batch_size):
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(5, 16), nn.Tanh(), nn.Linear(16, 3)).double(), torch.rand(30, 5).double()
    model[2].bias.data -= model(x).mean(0).detach()
    given = x, model(x).argmax(1), torch.linspace(0.01, 0.4, 30).double()
    attack = Attack([0.05] * 21, norm=norm, start="clean", patience=patience, momentum=momentum)
    expected = ascend(model, *given, attack)
    assert 5 < (model(expected).argmax(1) != given[1]).sum() < 28
    with Accelerator() as gpu:
        model, given = model.cuda(), [tensor.cuda() for tensor in given]
        gpu.reset()
        found = ascend(model, *given, attack, batch_size=batch_size)
        assert gpu.waits.total() == (1 if batch_size else 0) and gpu.batch_sizes.keys() <= {8, 12, 30}
        assert_close(found.cpu(), expected)


@pytest.mark.parametrize(("method", "options"), [("iaat", {"warmup": 0}), ("daat", {"recipe": "fast"}), ("fat", {})])
def test_a_step_that_picks_no_samples_out_gives_the_cpus_result(method, options):
    """A linear model of two classes, on which an attack ends in the same corner from any start."""

    def step(device):
        model = nn.Linear(2, 2)
        model.weight.data, model.bias.data = torch.eye(2), torch.zeros(2)
        trainer = prepare(dt.Data(points, points, points), method, model=model, eps=0.1, device=device, **options)
        trainer.method.policy.radii[1] = 0.0001
        trainer.learner.step(trainer.context.shuffled_batches()[0])
        return trainer.method.policy.radii.cpu(), trainer.model.weight.detach().cpu()

    points = (
        torch.tensor([[0.8, 0.2], [0.7, 0.3], [0.61, 0.39], [0.55, 0.45], [0.4, 0.6]]),
        torch.tensor([0, 0, 0, 0, 1]),
    )
    expected = step("cpu")
    with Accelerator():
        assert_close(step("cuda"), expected, atol=1e-7, rtol=0)


@pytest.mark.parametrize("images", [24, pytest.param(1000, marks=pytest.mark.full)])
def test_strong_keeps_to_its_budget_and_its_answers(images):
    run = dt.example_run()
    model, samples = run.model, run.data.test[:images]
    expected = dt.evaluate(model, samples, run.eps, progress=False)
    with Accelerator(T4) as gpu:
        model.cuda()
        gpu.reset()
        found = dt.evaluate(model, samples, run.eps, progress=False)
    assert gpu.waits.total() <= 400 and len(gpu.batch_sizes) <= 10
    pd.testing.assert_series_equal(found.samples["robust"], expected.samples["robust"])


@pytest.mark.full
def test_validation_keeps_to_its_budget_and_its_answers(few):
    def validation(device):
        context = prepare(few, "at", model=run.model, eps=run.eps, device=device).context
        return Validation(context, context.model, run.data.test, 1000)

    run = dt.example_run()
    expected = validation("cpu")()
    with Accelerator(T4) as gpu:
        validate = validation("cuda")
        gpu.reset()
        assert validate() == expected
    assert gpu.waits.total() <= 20 and len(gpu.batch_sizes) <= 4
