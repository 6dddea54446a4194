"""Optimisers, schedulers, smoothing, clipping, AWP and augmentation: against plain PyTorch, and across a resume."""

import copy
import inspect
import math
import random
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim import lr_scheduler
from torchvision.transforms import v2
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.methods.worked_example import identity_context
from daat_toolkit.settings import SETTING_NAMES

pytestmark = pytest.mark.filterwarnings("ignore:.*collapsed")


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(16, 4, 4)


def network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(1, 4, 7, 7, bias=False), nn.BatchNorm2d(4), nn.Tanh(), nn.Flatten(), nn.Linear(64, 10)
    )


def quick(data, method="daat", **options):
    return train(data, method, **{"model": network(), "batch_size": 8} | options)


def resume(run, **options):
    return dt.resume(run, progress=False, device="cpu", **options)


def in_two_groups(parameters):
    return torch.optim.RMSprop(
        [{"params": parameters[:1]}, {"params": parameters[1:], "lr": 0.001}], 0.004, momentum=0.5
    )


def cycling(optimizer, total_steps):
    return lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps)


def dimmed_by_three_generators(x):
    return x * random.random() * np.random.rand() * torch.rand(len(x), 1, 1, 1)


RECIPES = {
    "named": {"optimizer": "adamw", "scheduler": "cosine", "label_smoothing": 0.1, "grad_clip": 0.5, "average": 0.9},
    "nesterov": {"optimizer": "nesterov", "scheduler": "one-cycle", "awp": {0: 0, 1: 0.01}},
    "functions": {"optimizer": in_two_groups, "scheduler": cycling, "augment": dimmed_by_three_generators},
    "groups in steps": {"optimizer": in_two_groups, "calibrator": "separate"},
    "torchvision": {"augment": v2.Compose([v2.RandomCrop(28, padding=2), v2.TrivialAugmentWide(), v2.RandomErasing()])},
}


@pytest.mark.filterwarnings("error:.*cannot be known")
@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_resumes_bit_for_bit(few, tmp_path, name):
    options = RECIPES[name]
    quick(few, out=tmp_path, observers=stop_at(0.7), **options)
    functions = {key: value for key, value in options.items() if callable(value)}
    assert_same_run(resume(tmp_path, data=few, model=network(), **functions), quick(few, **options))


def test_a_resume_needs_the_same_functions_and_settings(few, tmp_path):
    quick(few, out=tmp_path, observers=stop_at(0.5), augment=v2.RandomRotation(5))
    own = {"data": few, "model": network()}
    with pytest.raises(ValueError, match="Pass augment="):
        resume(tmp_path, **own)
    with pytest.raises(ValueError, match="images changed"):
        resume(tmp_path, augment=v2.RandomRotation(30), **own)
    with pytest.raises(ValueError, match=r"awp is 0\.0 there and 0\.01 here"):
        quick(few, out=tmp_path, resume=True, augment=v2.RandomRotation(5), awp=0.01)


def test_the_history_has_the_rates_that_were_used(few):
    cosine = [0.1 * (1 + math.cos(math.pi * step / 6)) for step in range(6)]
    expected = np.reshape(cosine, (3, 2)).mean(1)
    np.testing.assert_allclose(quick(few, "natural", lr=0.2, scheduler="cosine").history.lr, expected)
    np.testing.assert_allclose(quick(few, "natural", optimizer=in_two_groups).history.lr, [0.004, 0.004, 0.0004])


def test_awp_smoothing_and_clipping_agree_with_a_loop_written_out(few):
    x, y, model = few.train.x / 255, few.train.y, network()
    targets = 0.8 * torch.eye(10)[y] + 0.02
    optimizer = torch.optim.SGD(model.parameters(), 0.3, momentum=0.9, weight_decay=0.01, nesterov=True)

    def gradients(network):
        return torch.autograd.grad(-(targets * network(x).log_softmax(1)).sum(1).mean(), list(network.parameters()))

    for _ in range(3):
        pairs = zip(model.parameters(), gradients(copy.deepcopy(model)), strict=True)
        shifts = [0.05 * w.data.norm() * g / g.norm() * (w.ndim > 1) for w, g in pairs]
        for weight, shift in zip(model.parameters(), shifts, strict=True):
            weight.data += shift
        found = gradients(model)
        length = math.hypot(*(g.norm() for g in found))
        assert length > 0.2
        for weight, gradient in zip(model.parameters(), found, strict=True):
            weight.grad = gradient * 0.2 / length
        optimizer.step()
        for weight, shift in zip(model.parameters(), shifts, strict=True):
            weight.data -= shift
    recipe = {"optimizer": "nesterov", "lr": {0: 0.3}, "weight_decay": 0.01, "batch_size": 16}
    run = quick(few, "natural", awp=0.05, label_smoothing=0.2, grad_clip=0.2, **recipe)
    torch.testing.assert_close(run.model.state_dict(), model.state_dict())


@pytest.mark.parametrize("name", ["natural", "at", "fat", "trades", "mart", "cure", "dnr"])
def test_smoothing_changes_only_the_cross_entropy(name):
    """Smoothing by s adds s (z_y - mean z) to the cross-entropy of logits z."""
    losses, clean, attacked = [], [0.7, 0.4, 0.1], [0.6, 0.5, 0.4]
    for smoothing in (0, 0.3):
        context, batch = identity_context([clean], [0], label_smoothing=smoothing)
        objective = dt.methods.get(name, **{"warmup": 5} if name == "cure" else {}).objective
        losses.append(objective.loss(context, batch, torch.tensor([attacked])).item())
    assert losses[1] - losses[0] == pytest.approx(0.3 * {"trades": 0.3, "dnr": 0.2}.get(name, 0.1), abs=1e-6)


@pytest.mark.filterwarnings("error:label_smoothing")
@pytest.mark.parametrize("name", dt.methods.NAMES)
def test_awp_and_smoothing_reach_every_method(few, name):
    plain, perturbed = (quick(few, name, epochs=1, label_smoothing=0.1, awp=awp, batch_size=16) for awp in (0, 0.05))
    assert perturbed.history.loss[0] > plain.history.loss[0]
    assert torch.equal(perturbed.model[1].num_batches_tracked, plain.model[1].num_batches_tracked)


def test_an_objective_that_ignores_smoothing_is_pointed_out(few):
    class Plain(dt.methods.Objective):
        def loss(self, context, batch, x_adv):
            return nn.functional.cross_entropy(context.logits(x_adv), batch.y)

    with pytest.raises(ValueError, match=r"context\.cross_entropy"):
        quick(few, Plain(), epochs=1, label_smoothing=0.1)


def test_an_optimiser_swapped_by_an_observer_is_never_passed_over(few, tmp_path):
    class Swap(dt.Observer):
        def on_epoch(self, trainer):
            trainer.context.optimizer = torch.optim.Adam(trainer.context.model.parameters())

        def on_batch(self, trainer):
            trainer.context.optimizer.param_groups[0]["lr"] = 0.01

    with pytest.raises(ValueError, match="optimiser was replaced"):
        quick(few, lr={0: 0.03}, out=tmp_path, observers=[Swap()])
    assert dt.load_run(tmp_path).history.lr.tolist() == pytest.approx([0.02])


def test_a_function_turns_the_warm_start_off_and_lengthens_the_step(few):
    with pytest.warns(UserWarning, match="warm start is off"):
        run = quick(few, recipe="fast", epochs=1, augment=v2.RandomHorizontalFlip())
    assert run.settings.relative_step == 2.5 / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 0.1}, "Did you mean 'eps'"),
        ({"learning_rate": 0.1}, "Did you mean 'lr'"),
        ({"optimizer": torch.optim.Adam(network().parameters())}, "a function of the parameters"),
        ({"optimizer": torch.optim.LBFGS}, "needs a closure"),
        ({"scheduler": "cosine", "lr": {0: 0.1, 2: 0.01}}, "both set the learning rate"),
        ({"scheduler": lambda optimizer, _: lr_scheduler.ReduceLROnPlateau(optimizer)}, "needs a score"),
        ({"augment": v2.RandomCrop(20)}, "of the shape that it is given"),
        ({"label_smoothing": 1}, r"\[0, 1\)"),
        ({"awp": -1}, "awp must be"),
        ({"awp": True}, "awp must be"),
    ],
)
def test_mistakes_are_named(few, options, message):
    with pytest.raises(ValueError, match=message):
        quick(few, **options)


def test_every_setting_is_in_the_signature_and_the_docstring():
    parameters = inspect.signature(dt.train).parameters
    assert {*SETTING_NAMES, *dt.methods.option_names("daat-trades")} <= set(parameters)
    assert [name for name in parameters if name not in dt.train.__doc__] == []


def test_a_methods_own_option_is_not_taken_for_a_setting(few):
    @dataclass
    class Own(dt.methods.Objective):
        label_smoothing: float = 0

    run = quick(few, Own(), epochs=1, label_smoothing=0.1)
    assert (run.options["label_smoothing"], run.settings.label_smoothing) == (0.1, 0)
