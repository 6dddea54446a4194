"""The interval of a lead over the control, as docs/results.md gives it for CIFAR-10."""

import numpy as np
import pytest
from leads import leads


def right_on_the_first(clean, robust):
    return (np.arange(1000)[:, None] < [clean, robust])[None]


def test_a_lead_is_measured_from_the_controls_line_and_its_interval_is_the_binomial_one():
    controls = [right_on_the_first(500, 300), right_on_the_first(700, 200)]
    assert leads(right_on_the_first(600, 280), controls)[0, 0] == pytest.approx(0.03)
    # At a control's own clean accuracy, the lead is the share of the 50 images that only the run withstands.
    half_width = 1.96 * np.sqrt(0.05 * 0.95 / 1000)
    expected = [0.05, 0.05 - half_width, 0.05 + half_width]
    assert leads(right_on_the_first(500, 350), controls)[0] == pytest.approx(expected, abs=0.002)
