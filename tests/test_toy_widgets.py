import json

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

import daat_toolkit as dt
from daat_toolkit.data.toys import toy
from daat_toolkit.experiments.side_by_side import EPOCHS, SideBySide

PRESETS = ["round", "correlated", "proof", "fragile", "linf", "daat"]


def trace(figure, name):
    (found,) = figure.select_traces({"name": name})
    return np.array([found.x, found.y], dtype=float).T


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_scene_gives_the_same_figures(preset):
    saved = dt.widgets.TheoremExplorer(preset=preset, mu1=1.234)
    restored = dt.widgets.TheoremExplorer(**json.loads(json.dumps(saved.state)))
    for name in ("plane", "error", "cost"):
        assert restored.figure(name).to_json() == saved.figure(name).to_json()


@pytest.mark.parametrize("bad", [{"preset": "x"}, {"correlation": 1}, {"spread1": 0}, {"eps": "big"}, {"sigma": 1}])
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
    assert "nan" not in (explorer._numbers.value + explorer._note.value).lower()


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


def test_the_chart_of_daat_needs_a_study_of_daat():
    with pytest.raises(ValueError, match="no DAAT fit"):
        dt.plots.daat_against_fixed_radii(dt.theory.study([1, 1], np.eye(2), [1, 1]))


@pytest.fixture(scope="module")
def noisy():
    points = toy("moons", noise=0.1)
    runs = SideBySide(points.data, eps=0.08, norm="l2", rho=0.2, seed=0)
    return points, runs, runs.frames(15)


def test_flipped_labels_lose_their_radii(noisy):
    points, _, frames = noisy
    radii = frames["daat"].radii
    assert np.median(radii[points.flipped]) < 0.02
    assert np.median(radii[~points.flipped]) == pytest.approx(0.08)
    assert frames["at"].radii == pytest.approx(0.08)
    assert frames["control"].radii == pytest.approx(0.048)


@pytest.mark.parametrize("name", ["natural", "at", "daat", "control"])
@torch.no_grad()
def test_the_figures_shown_agree_with_a_search_of_each_ball(noisy, name):
    points, runs, frames = noisy
    model, (x, y) = runs.trainers[name].model, points.data.test[:]
    angles = torch.linspace(0, 2 * torch.pi, 60)
    steps = torch.cat([radius * torch.stack([angles.cos(), angles.sin()], 1) for radius in (0, 0.04, 0.08)])
    right = model((x[:, None] + steps).clamp(0, 1).flatten(0, 1)).argmax(1).view(len(x), -1) == y[:, None]
    assert frames[name].clean == pytest.approx(right[:, 0].double().mean().item())
    assert frames[name].robust == pytest.approx(right.all(1).double().mean().item(), abs=0.02)
    bottom_right = model(torch.tensor([[1.0, 0.0]])).softmax(1)[0, 1].item()
    assert frames[name].grid[0, -1] == pytest.approx(bottom_right, abs=1e-5)


def test_the_playground_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    dt.widgets.BoundaryPlayground(shape="rings", norm="linf", eps="8/255", epoch=1)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_new_setting_starts_the_runs_again():
    playground = dt.widgets.BoundaryPlayground(epoch=1)
    playground._controls["eps"].value = 0.05
    assert playground.state["epoch"] == 0
    assert playground._runs.trainers["at"].settings.eps == 0.05


def test_a_fault_during_play_is_shown_and_pauses(monkeypatch):
    playground = dt.widgets.BoundaryPlayground()
    playground._play.click()
    monkeypatch.setattr(playground._runs, "frames", lambda epoch: 1 / 0)
    playground._metronome._handle_custom_msg({"beat": 0}, [])
    assert "ZeroDivisionError" in playground._message.value
    assert playground._play.description == "Play"


@pytest.mark.parametrize("bad", [{"shape": "spirals"}, {"noise": 0.9}, {"epoch": EPOCHS + 1}, {"seed": -1}, {"eps": 8}])
def test_the_playground_refuses_what_it_cannot_show(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        dt.widgets.BoundaryPlayground(**bad)
