"""TheoremExplorer's state and figures, without a browser."""

import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import daat_toolkit as dt

PRESETS = ["round", "correlated", "proof", "fragile", "linf", "daat", "limit"]


def trace(figure, name):
    (found,) = figure.select_traces({"name": name})
    return np.array([found.x, found.y], dtype=float).T


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_scene_gives_the_same_figures(preset):
    saved = dt.widgets.TheoremExplorer(preset=preset, mu1=1.234)
    restored = dt.widgets.TheoremExplorer(**json.loads(json.dumps(saved.state)))
    for name in ("plane", "error", "cost"):
        assert restored.figure(name).to_json() == saved.figure(name).to_json()


@pytest.mark.parametrize(
    "bad", [{"preset": "x"}, {"correlation": 1}, {"spread1": 0}, {"eps": "big"}, {"sigma": 1}, {"hidden": "w"}]
)
def test_the_explorer_refuses_what_it_cannot_show(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        dt.widgets.TheoremExplorer(**bad)


means, spreads = st.sampled_from([-3, -0.05, 0, 0.4, 3]), st.sampled_from([0.15, 1, 2])
CORNERS = st.fixed_dictionaries(
    {"mu1": means, "mu2": means, "spread1": spreads, "spread2": spreads, "angle": st.integers(-180, 180)}
    | {"correlation": st.sampled_from([-0.95, 0, 0.95]), "eps": st.sampled_from([0, 0.01, 0.4, 1])}
    | {"norm": st.sampled_from(["l2", "linf"]), "whiten": st.booleans(), "daat": st.booleans()}
    | {"rho": st.sampled_from([0, 0.3, 1])}
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(CORNERS)
@example({"mu1": 0, "mu2": 0, "eps": 0.4, "daat": True})
@example({"mu1": 0.4, "mu2": 0, "eps": 0.4, "daat": True, "whiten": True})
def test_every_corner_of_the_controls_draws(state):
    explorer = dt.widgets.TheoremExplorer(**state)
    for name in ("error", "cost"):
        assert np.isfinite(explorer.figure(name).layout.yaxis.range).all()
    assert "<img" in explorer._backend.static_html()


def test_the_drawn_boundaries_are_square_to_their_directions():
    plane = dt.widgets.TheoremExplorer(angle=30).figure("plane")
    assert trace(plane, "your w") @ [np.sqrt(3), 1] == pytest.approx(0, abs=1e-3)
    assert trace(plane, "Bayes, Σ⁻¹μ") @ [2, -1] == pytest.approx(0, abs=1e-3)


def test_whitening_shows_z_as_a_distance_and_the_error_as_an_area():
    study = dt.theory.study([2, 0.4], np.diag([2, 0.04]), [1, 1])
    mean, foot = trace(dt.plots.class_clouds(study, whiten=True), "distance |z|")
    assert np.linalg.norm(mean - foot) == pytest.approx(2.4 / np.sqrt(2.04), abs=1e-3)
    z, density = trace(dt.plots.tail_integral(study), "err(w) = Φ(z)")[:-1].T
    assert (np.diff(z) * (density[1:] + density[:-1]) / 2).sum() == pytest.approx(0.046446, abs=1e-4)


def test_daat_is_drawn_on_the_curve_of_fixed_radii():
    figure = dt.widgets.TheoremExplorer(preset="daat").figure("cost")
    ((natural, attacked),), curve = trace(figure, "DAAT"), trace(figure, "fixed radii, 0 to ε")
    assert (natural, attacked) == pytest.approx((0.015, 0.111), abs=0.002)
    assert np.interp(natural, *curve.T) == pytest.approx(attacked, abs=5e-4)


def test_the_groups_figures_show_daat_below_the_curve():
    explorer = dt.widgets.TheoremExplorer(preset="groups", daat=True)
    figure = explorer.figure("trade-off")
    ((natural, attacked),), curve = trace(figure, "DAAT"), trace(figure, "fixed radii, 0 to ε")
    assert 0.1 < np.interp(natural, *curve.T) - attacked < 0.131
    assert explorer._backend.static_html().count("<img") == 2
    explorer.update(eps=0.5)
    assert "beats a coin" in explorer._backend.static_html()
    with pytest.raises(ValueError, match="beats chance"):
        explorer.figure()


def test_the_chart_of_daat_needs_a_study_of_daat():
    with pytest.raises(ValueError, match="no DAAT fit"):
        dt.plots.daat_against_fixed_radii(dt.theory.study([1, 1], np.eye(2), [1, 1]))


def test_the_saved_snapshot_draws_the_chosen_boundary():
    (source,) = re.findall(r'base64,([^"]+)"', dt.widgets.TheoremExplorer(angle=30)._backend.static_html())
    lines = ElementTree.fromstring(base64.b64decode(source)).findall("{*}polyline[@stroke-width='2.5']")
    start, end = np.reshape(re.findall(r"-?[\d.]+", lines[0].get("points")), (2, 2)).astype(float)
    across, down = end - start
    assert down / across == pytest.approx(np.sqrt(3), abs=1e-3)
