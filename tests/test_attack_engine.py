"""The engine's starts, steps and momentum, on losses whose path can be worked by hand."""

import pytest
import torch
from scipy.stats import kstest
from torch.testing import assert_close

from daat_toolkit.attacks.engine import Attack, ascend
from daat_toolkit.norms import NORMS


def climb(loss, x, radii, step_sizes, **settings):
    attack = Attack(step_sizes, lambda points, _: loss(points), **settings)
    generator = torch.Generator().manual_seed(0)
    return ascend(lambda points: points, x, torch.zeros(len(x)).long(), radii, attack, generator=generator)


@pytest.mark.parametrize("norm", NORMS)
def test_a_uniform_start_fills_the_ball_evenly(norm):
    """In three dimensions, a share t³ of any ball's volume lies within t of its radius."""
    offsets = climb(torch.sum, torch.full((2000, 3), 0.5), torch.full((2000,), 0.2), [], norm=norm) - 0.5
    assert kstest((offsets.norm(NORMS[norm].order, dim=1) / 0.2) ** 3, "uniform").pvalue > 0.001
    assert offsets.mean(0).abs().max() < 0.01


@pytest.mark.parametrize("norm", NORMS)
def test_a_step_is_a_share_of_each_samples_own_radius(norm):
    found = climb(torch.sum, torch.zeros(2, 1), torch.tensor([0.4, 0.04]), [0.5, 0.25], norm=norm, start="clean")
    assert_close(found[:, 0], torch.tensor([0.3, 0.03]))


@pytest.mark.parametrize(("momentum", "expected"), [(0, 0.5), (0.1, 0.5), (0.5, 0.7)])
def test_momentum_carries_a_step_past_the_peak(momentum, expected):
    """The slope is 0.16 at the start and −0.04 after one step, so a momentum over a quarter wins."""
    x, radii = torch.tensor([[0.5]]), torch.ones(1)
    found = climb(lambda points: -((points - 0.58) ** 2), x, radii, [0.1, 0.1], start="clean", momentum=momentum)
    assert found.item() == pytest.approx(expected)
