"""The ramp in ε: what each method's attack sees, and how a run recovers from a collapse."""

import pytest
import torch
from test_training import scripted_validation
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt
from daat_toolkit.methods.worked_example import identity_context
from daat_toolkit.training.trainer import Learner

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


def test_a_ramp_that_cannot_do_its_work_is_refused(few):
    class Noise(dt.methods.Objective):
        def perturb(self, context, batch):
            return (batch.x + context.settings.eps * torch.rand_like(batch.x)).clamp(0, 1)

    with pytest.raises(ValueError, match="eps_ramp has no effect"):
        train(few, Noise(), eps_ramp=1, epochs=2)
    with pytest.raises(ValueError, match="first reaches eps in epoch 3"):
        train(few, "at", eps_ramp=2, epochs=2)
    with pytest.raises(ValueError, match="eps_ramp must be a whole number"):
        train(few, eps_ramp=0.5)


def test_a_run_that_cannot_learn_ramps_and_then_stops_with_the_cause():
    alike = torch.full((8, 2), 0.5), torch.arange(8) % 2
    data = dt.Data(alike, alike, alike)
    with pytest.raises(dt.TrainingError, match=r"one class.*eps_ramp=0") as caught:
        train(data, "at", epochs=7)
    assert list(caught.value.run.history["eps_share"]) == pytest.approx([1, 0.2, 0.4, 0.6, 0.8, 1, 1])
    studied = train(data, "at", epochs=7, eps_ramp=0)
    assert "one class" in studied.warnings[-1] and "eps_share" not in studied.history
    assert "eps" not in train(data, "natural", epochs=2).warnings[-1]


def test_a_run_that_overfits_its_attack_lengthens_it_and_stops_if_that_fails(few, monkeypatch):
    class Counting(dt.methods.Objective):
        def perturb(self, context, batch):
            self.passes = 0
            return context.attack(batch, loss=self.counted)

        def counted(self, logits, y):
            self.passes += 1
            return torch.nn.functional.cross_entropy(logits, y, reduction="none")

        def end_epoch(self, context):
            return {"passes": self.passes}

    scripted_validation(monkeypatch, [0.4, 0.4, 0.01, 0.3, 0.4, 0.5] + [0.4] * 5 + [0.01])
    assert list(train(few, Counting(), epochs=6).history["passes"]) == [2, 2, 2, 7, 7, 7]
    with pytest.raises(dt.TrainingError, match="fell from 40% to 1%"):
        train(few, "at", epochs=6)


def test_a_recovery_resumes_exactly(fashion, tmp_path):
    """The validation images are all alike, so any model is at chance on them."""
    blank = torch.zeros(10, 1, 28, 28), torch.arange(10)
    data, options = dt.Data(fashion.subset(train=40).train[:], blank, blank), {"epochs": 8, "model": "mlp"}
    whole = train(data, "at", observers=stop_at(0.8), **options)
    assert whole.history["eps_share"].min() < 1
    train(data, "at", out=tmp_path, observers=stop_at(0.4), **options)
    assert_same_run(dt.resume(tmp_path, data=data, progress=False, device="cpu", observers=stop_at(0.8)), whole)


@pytest.mark.full
def test_svhn_trains_with_no_argument(svhn_subset):
    run = dt.train(svhn_subset, progress=False)
    report = dt.evaluate(run.model, run.data.test, run.eps, "pgd-20", progress=False)
    assert report.clean >= 0.65 and report.robust >= 0.3
