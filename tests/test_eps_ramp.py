"""The ramp in ε: what each method's attack sees, and the warning that names it."""

import re
import shlex

import pytest
import torch
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.cli.arguments import make_parser
from daat_toolkit.methods.worked_example import identity_context
from daat_toolkit.training.learner import Learner

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class)")


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(16, 4, 4)


class Measuring(dt.methods.RadiusPolicy):
    def after_attack(self, context, batch, x_adv):
        self.reach = float((x_adv - batch.x).abs().max())

    def end_epoch(self, context):
        return {"reach": self.reach}


@pytest.mark.parametrize("recipe", [None, "fast"])
def test_the_attack_reaches_an_evenly_rising_share_of_eps(few, recipe):
    run = train(few, Measuring(), eps=0.12, eps_ramp=2, epochs=4, recipe=recipe)
    assert list(run.history["reach"]) == pytest.approx([0.04, 0.08, 0.12, 0.12], abs=1e-6)
    assert list(run.history["eps_share"]) == pytest.approx([1 / 3, 2 / 3, 1, 1])


@pytest.mark.filterwarnings("error:eps_ramp has no effect")
@pytest.mark.parametrize("method", ["at", "fat", "trades", "mart", "daat", "iaat", "dnr", "hat", "cure"])
def test_half_way_up_a_step_is_that_of_half_the_radius(method):
    def weights(**settings):
        context, batch = identity_context([[0.7, 0.4]], [0], **settings)
        Learner(context, dt.methods.get(method)).step(batch.index)
        return context.model.weight

    torch.testing.assert_close(weights(eps=0.2, eps_ramp=1), weights(eps=0.1))


def test_a_ramp_resumes_exactly(few, tmp_path):
    train(few, eps_ramp=2, out=tmp_path, observers=stop_at(0.4))
    assert_same_run(dt.resume(tmp_path, progress=False, device="cpu"), train(few, eps_ramp=2))


def test_a_ramp_that_cannot_do_its_work_is_warned_of(few):
    class Noise(dt.methods.Objective):
        def perturb(self, context, batch):
            return (batch.x + context.settings.eps * torch.rand_like(batch.x)).clamp(0, 1)

    with pytest.warns(UserWarning, match="eps_ramp has no effect"):
        train(few, Noise(), eps_ramp=1, epochs=2)
    with pytest.warns(UserWarning, match="first reaches eps in epoch 3"):
        train(few, "at", eps_ramp=2, epochs=2)
    with pytest.raises(ValueError, match="eps_ramp must be a whole number"):
        train(few, eps_ramp=0.5)


def test_the_words_of_the_collapse_warning_can_be_pasted():
    alike = torch.full((8, 2), 0.5), torch.arange(8) % 2
    data = dt.Data(alike, alike, alike)
    words, flags = re.findall("`(.*?)`", train(data, "at", epochs=2).warnings[-1])
    again = train(data, "at", **eval(f"dict({words})"))
    parsed = make_parser().parse_args(["train", *shlex.split(flags)])
    assert (again.settings.eps_ramp, again.settings.epochs) == (parsed.eps_ramp, parsed.epochs) == (10, 15)
    assert "a longer eps_ramp" in again.warnings[-1]
    assert "eps" not in train(data, "natural", epochs=2).warnings[-1]
