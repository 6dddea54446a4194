"""BoundaryPlayground: its runs, its points, what it says, and its exported replay."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import torch
from playwright.sync_api import expect

import daat_toolkit as dt
from daat_toolkit.data.toys import toy
from daat_toolkit.experiments.playground import EPOCHS, SideBySide

X, Y = [[0.2, 0.3], [0.3, 0.7], [0.8, 0.2], [0.7, 0.8]], [0, 0, 1, 1]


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


@pytest.mark.parametrize("seed", range(3))
def test_the_sentence_agrees_with_the_panels(seed):
    shape, noise = ["moons", "rings", "blobs"][seed], 0.1 * (seed % 2)
    playground = dt.widgets.BoundaryPlayground(shape=shape, noise=noise, seed=seed)
    for epoch in (1, 5, 7):
        playground.update(epoch=epoch)
        frame = playground._backend.parts()["frame"]
        (natural, at, daat, _), said = frame["runs"], frame["sentence"]
        claims = re.findall(r"(?:([\d.]+) points (more|less)|as) accurate", said)
        for (points, way), score in zip(claims, ["robust", "clean"], strict=True):
            shown = float(at[score][:-1]) - float(natural[score][:-1])
            assert float(points or 0) * (1 if way == "more" else -1) == pytest.approx(shown, abs=0.15)
        counts = re.search(r"shrunk (\d+) of (?:the|.* and (\d+) others)", said)
        assert (sum(map(int, counts.groups(0))) if counts else 0) == sum(kind != "robust" for kind in daat["kinds"])


def test_the_playground_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    dt.widgets.BoundaryPlayground(shape="rings", norm="linf", eps="8/255", epoch=1)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("name", ["natural", "at", "daat", "control"])
@torch.no_grad()
def test_each_points_attack_stays_in_its_ball_and_gets_the_answer_shown(noisy, name):
    points, runs, frames = noisy
    model, x, attacked = runs.trainers[name].model, points.data.train[:][0], torch.tensor(frames[name].attacked)
    assert 0.079 < (attacked - x).norm(dim=1).max() < 0.08 + 1e-6
    assert frames[name].answers.tolist() == [model(each).argmax(1).tolist() for each in (x, attacked)]


@pytest.mark.parametrize(
    "points",
    [
        (np.array(X), np.array(Y)),
        (torch.tensor(X, dtype=torch.float64), torch.tensor(Y)[:, None]),
        (pd.DataFrame(X), pd.Series(["cat", "cat", "dog", "dog"])),
        [X, [-1.0, -1.0, 1.0, 1.0]],
        (X, [False, False, True, True]),
    ],
)
def test_points_come_in_any_usual_form(points):
    state = dt.widgets.BoundaryPlayground(points).state
    assert (state["shape"], state["points"]) == ("own", [X, Y])


def test_points_outside_the_square_are_scaled_alike_on_both_axes_and_it_says_so():
    parts = dt.widgets.BoundaryPlayground(([[-10, 0], [10, 0], [0, 10]], [0, 1, 1]))._backend.parts()
    assert parts["points"]["x"] == [[0.08, 0.29], [0.92, 0.29], [0.5, 0.71]]
    assert "scaled by 0.042" in parts["frame"]["sentence"]


def test_a_drawing_survives_json_and_a_look_at_the_moons():
    playground = dt.widgets.BoundaryPlayground(epoch=1, selected=150)
    playground.update(points=(X, Y))
    drawn = playground.figure().to_json()
    assert [playground.state[name] for name in ("shape", "epoch", "selected")] == ["own", 1, None]
    playground.update(shape="moons")
    restored = dt.widgets.BoundaryPlayground(**json.loads(json.dumps(playground.state)))
    assert restored.figure().to_json() == playground.figure().to_json() != drawn
    restored.update(shape="own")
    assert restored.figure().to_json() == drawn


@pytest.mark.parametrize("points", [None, ([], []), (X[:2], Y[:2])])
def test_with_a_class_missing_it_asks_for_more_points(points, tmp_path):
    playground = dt.widgets.BoundaryPlayground(points, shape="own", epoch=3)
    assert "both classes" in playground._backend.parts()["frame"]["sentence"]
    assert not playground.figure("progress").data and playground.figure().data
    assert playground.to_html(tmp_path / "blank.html").is_file()


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_collapse_is_explained_by_its_cause_and_a_sound_run_is_left_alone():
    # Every ball holds the nine points of class 0 and the three of class 1, so AT's best answer is always 0.
    x = [[0.48, 0.48 + 0.005 * n] for n in range(9)] + [[0.52, 0.49 + 0.01 * n] for n in range(3)]
    playground = dt.widgets.BoundaryPlayground((x, [0] * 9 + [1] * 3), eps=0.2, epoch=5)
    frame = playground._backend.parts()["frame"]
    natural, at, *_ = frame["runs"]
    assert (natural["collapsed"], at["remark"], at["robust"]) == (False, "collapsed: always class 0", "75.0%")
    assert "collapsed to one class" in frame["sentence"] and "100% of the balls overlap" in frame["sentence"]
    playground.update(points=(X, Y), eps=0.05)
    assert "collapsed" not in playground._backend.parts()["frame"]["sentence"]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"shape": "spirals"}, "shape"),
        ({"noise": 0.9}, "noise"),
        ({"epoch": EPOCHS + 1}, "epoch"),
        ({"seed": -1}, "seed"),
        ({"eps": 8}, "eps"),
        ({"selected": 200}, "there are 200 points"),
        ({"points": np.zeros((5, 2))}, "a pair"),
        ({"points": (np.zeros((4, 3)), Y)}, r"\(4, 3\)"),
        ({"points": (X, [0, 1, 2, 3])}, "4 different labels"),
        ({"points": (X, [0, 1, None, 1])}, "missing"),
        ({"points": (np.zeros((1001, 2)), np.arange(1001) % 2)}, "room for 1,000"),
    ],
)
def test_the_playground_refuses_what_it_cannot_show(bad, words):
    with pytest.raises(ValueError, match=words):
        dt.widgets.BoundaryPlayground(**bad)


@pytest.mark.full
@pytest.mark.browser
def test_a_page_replays_the_training_and_shows_a_points_attack(exported):
    playground = dt.widgets.BoundaryPlayground((X, Y), eps="8/255")
    screen = exported(playground)
    panel = screen.widget.locator('[data-run="at"]')
    screen.press("Play")
    expect(screen.control("epoch").get_by_role("textbox")).to_have_value(str(EPOCHS))
    expect(panel.locator(".daat-score tspan")).to_have_text(["100.0%", "100.0%"])

    # The drawn boundary must pass between the classes, and the model must be undecided all along it.
    along = """path => Array.from({length: 20}, (_, n) => {
        const {x, y} = path.getPointAtLength((n + 0.5) / 20 * path.getTotalLength());
        const side = path.ownerSVGElement.width.baseVal.value;
        return [x / side, 1 - y / side];
    })"""
    screen.page.wait_for_timeout(300)
    line = torch.tensor(panel.locator(".daat-boundary").evaluate(along))
    p = playground._backend.experiment.runs.trainers["at"].model(line).softmax(1)[:, 1]
    assert (p - 0.5).abs().max() < 0.05

    screen.page.mouse.click(*screen.spot(panel.locator(".daat-square > rect"), 0.7, 1 - 0.8))
    expect(panel.locator(".daat-remark")).to_have_text("radius 0.031: holds at ε")
    assert "selected=3" in screen.copy_code()
    assert screen.save("boundaries", "PNG").startswith(b"\x89PNG") and b"under attack" in screen.save("progress", "SVG")
