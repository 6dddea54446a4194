"""Partly masked gradients are warned of, by every entry that reports robustness, and honest networks are not."""

import pytest
import torch
from outside_networks import PROVEN, outside_network, verified_images
from torch import nn

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
BALLS = [("linf", 0.03), ("l2", 0.5)]


class Behind(nn.Module):
    def __init__(self, before, network):
        super().__init__()
        self.before, self.network = before, network

    def forward(self, x):
        return self.network(self.before(x))


def leak(x):
    """Hardly changes the image, but gives it a gradient, which belongs to other pixels."""
    return 1e-3 * x.flip(2).roll(9, 3)


MASKS = {
    "detached": lambda x: x.detach() + leak(x),
    "16 grey levels": lambda x: (15 * x).round() / 15 + leak(x),
    "reversed": lambda x: 2 * x.detach() - x,
    "shattered": lambda x: x + 1e-3 * (1e5 * x).sin(),
    "one column in four": lambda x: x.where(torch.arange(28) % 4 == 0, x.detach()),
}


@pytest.fixture(scope="module")
def network():
    return dt.example_run().model


@pytest.mark.parametrize(("norm", "eps"), BALLS)
@pytest.mark.parametrize("mask", MASKS)
def test_evaluate_warns_of_each_mask(network, tiny, mask, norm, eps):
    with pytest.warns(UserWarning, match="partly masked"):
        report = dt.evaluate(Behind(MASKS[mask], network), tiny.test[:8], eps, "pgd-2", norm=norm)
    assert len(report.warnings) == 1


@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_min_radius_warns_too(network, tiny, norm):
    with pytest.warns(UserWarning, match="partly masked"):
        dt.min_radius(Behind(MASKS["detached"], network), *tiny.test[:3], norm=norm)
    assert dt.min_radius(network, *tiny.test[:3], norm=norm).isfinite().all()


@pytest.mark.parametrize(("norm", "eps"), [("linf", 1), ("l2", 28)])
def test_no_sample_survives_a_ball_that_holds_every_image_without_a_warning(network, tiny, norm, eps):
    with pytest.warns(UserWarning) as raised:
        dt.evaluate(Behind(MASKS["reversed"], network), tiny.test[:16], eps, "fgsm", norm=norm)
    assert any("the ball holds another sample" in str(warning.message) for warning in raised)
    assert dt.evaluate(network, tiny.test[:16], eps, norm=norm).robust == 0


HONEST = {
    "as it is": lambda x: x,
    "8 bits, straight through": lambda x: x + ((255 * x).round() / 255 - x).detach(),
    "bfloat16": lambda x: x.bfloat16().float(),
    "a soft threshold, as training at a large radius gives": lambda x: (5 * x - 1).clamp(0, 1),
}


@pytest.mark.parametrize(("norm", "eps"), [*BALLS, ("linf", 1e-6), ("linf", 0.15)])
@pytest.mark.parametrize("front", HONEST)
def test_a_true_gradient_gets_no_warning(network, tiny, front, norm, eps):
    report = dt.evaluate(Behind(HONEST[front], network), tiny.test[:9], eps, "pgd-2", norm=norm)
    assert report.robust > 0 and report.warnings == []


def test_a_model_with_autocast_inside_gets_no_warning(network, tiny):
    mixed = Behind(lambda x: x, torch.autocast("cpu", torch.bfloat16)(network.forward))
    assert dt.evaluate(mixed, tiny.test[:16], "1/255", "fgsm").warnings == []


@pytest.mark.parametrize("name", PROVEN)
def test_the_outside_networks_get_no_warning_in_l2(real_data, name):
    report = dt.evaluate(outside_network(real_data, name), verified_images(real_data), 0.5, "pgd-2", norm="l2")
    assert report.robust > 0 and report.warnings == []
