import numpy as np
import pytest
import torch

import daat_toolkit as dt
from daat_toolkit.data.toys import toy
from daat_toolkit.experiments.side_by_side import EPOCHS, SideBySide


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
