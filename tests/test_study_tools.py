"""The shortcuts behind docs/results.md: a shared warm-up, and the interval of a lead."""

import numpy as np
import pytest
import torch
from forking import fork, shared_warm_up
from leads import leads
from training_helpers import assert_same_weights

from daat_toolkit.training.setup import prepare


def test_a_fork_of_a_warm_up_equals_a_run_of_its_own(tiny, tmp_path):
    shared = {"recipe": "cifar10-medium", "model": "small_cnn", "epochs": 4, "val_size": 4}
    alone, forked = (prepare(tiny, "daat", warmup=2, rho=0, **shared) for _ in range(2))
    alone.fit()
    shared_warm_up(prepare(tiny, "at", **shared), 1, tmp_path / "warm-up.pt")
    fork(shared_warm_up(prepare(tiny, "at", **shared), 2, tmp_path / "warm-up.pt"), forked)
    forked.fit()
    assert_same_weights(alone.model, forked.model)
    assert torch.equal(alone.radii, forked.radii)
    assert alone.radii[-1].min() < alone.radii[-1].max()


def right_on_the_first(clean, robust):
    return (np.arange(1000)[:, None] < [clean, robust])[None]


def test_a_lead_is_measured_from_the_controls_line_and_its_interval_is_the_binomial_one():
    controls = [right_on_the_first(500, 300), right_on_the_first(700, 200)]
    assert leads(right_on_the_first(600, 280), controls)[0, 0] == pytest.approx(0.03)
    # At a control's own clean accuracy, the lead is the share of the 50 images that only the run withstands.
    half_width = 1.96 * np.sqrt(0.05 * 0.95 / 1000)
    expected = [0.05, 0.05 - half_width, 0.05 + half_width]
    assert leads(right_on_the_first(500, 350), controls)[0] == pytest.approx(expected, abs=0.002)
