"""TheoremExplorer as an exported page, used with the mouse and the keyboard."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import daat_toolkit as dt

pytestmark = pytest.mark.browser


def handle(screen, key):
    return screen.chart("plane").locator(f"[data-key={key}]")


def where(screen, key):
    screen.settle()
    return np.array(screen.spot(handle(screen, key)))


def state_of(screen):
    return eval(screen.copy_code(), {"dt": dt}).state


def open_still(exported, **state):
    """A page on which nothing glides, so that a handle is where the state says."""
    screen = exported(dt.widgets.TheoremExplorer(**state))
    screen.page.emulate_media(reduced_motion="reduce")
    return screen


def test_the_picture_is_the_control(exported):
    screen = open_still(exported, preset="round")
    # With μ = (1, 1) and Σ = I, w = (1, 0) has the error Φ(−1), and w = (1, 1) has Φ(−√2).
    expect(screen.tile("err(w)")).to_have_text("15.9%")
    screen.drag(where(screen, "w"), where(screen, "mean"))
    expect(screen.tile("err(w)")).to_have_text("7.86%")
    expect(screen.widget.locator(".theorem-formula b").first).to_have_text("−1.41")

    mean, origin = where(screen, "mean"), (where(screen, "mean") + where(screen, "opposite")) / 2
    screen.drag(where(screen, "spreads"), (where(screen, "spreads") + mean) / 2)
    screen.drag(where(screen, "opposite"), [origin[0] + 0.5 * (mean[0] - origin[0]), where(screen, "opposite")[1]])
    found = state_of(screen)
    names = ("spread1", "spread2", "correlation", "mu1", "mu2")
    assert [found[name] for name in names] == pytest.approx([0.5, 1, 0, -0.5, 1], abs=0.03)

    screen.drag(screen.spot(screen.chart("error")), screen.spot(screen.chart("error"), 0.01))
    assert state_of(screen)["angle"] == -180

    screen.drag(where(screen, "mean"), origin)
    expect(screen.sentence).to_contain_text("With μ = 0")
    screen.press("Turn to")
    expect(screen.error).to_contain_text("no direction is best")


@pytest.mark.full
def test_a_whitened_w_is_best_along_the_means(exported):
    screen = open_still(exported, preset="proof")
    screen.drag(where(screen, "w"), where(screen, "mean"))
    assert state_of(screen)["angle"] == pytest.approx(-26.6, abs=1)


def test_the_keyboard_moves_each_handle_and_the_address_keeps_the_scene(exported):
    screen = open_still(exported, preset="round")
    keys = {"w": "Shift+ArrowLeft", "mean": "ArrowDown", "spreads": "ArrowUp", "correlation": "ArrowLeft"}
    for name, key in keys.items():
        handle(screen, name).focus()
        for _ in range(2):
            screen.page.keyboard.press(key)
            screen.settle()
    moved = dt.widgets.TheoremExplorer(preset="round", angle=10, mu2=0.9, spread2=1.1, correlation=-0.1).state
    assert state_of(screen) == moved
    screen.page.wait_for_function("location.hash.includes('correlation=-0.1')")
    screen.page.reload()
    assert state_of(screen) == moved


def test_scenes_are_marked_and_daats_tiles_describe_daat(exported):
    screen = open_still(exported)
    active = screen.widget.locator(".theorem-scenes [aria-pressed=true]")
    for scene in screen.widget.locator(".theorem-scenes button").all():
        scene.click()
        expect(active).to_have_text(scene.inner_text())
    screen.press("DAAT's trade")
    expect(screen.tile("DAAT's error")).to_have_text("1.46%")
    expect(screen.tile("fixed radius")).to_have_text("0.27")
    expect(screen.tile("err(w)")).to_have_count(0)
    screen.slide("eps", "8/255")
    expect(active).to_have_count(0)


@pytest.mark.full
def test_whitening_passes_through_the_shapes_in_between(exported):
    screen = exported(dt.widgets.TheoremExplorer(preset="correlated"))
    screen.page.clock.install()
    screen.page.clock.pause_at(screen.page.evaluate("Date.now() / 1000 + 60"))
    screen.widget.get_by_role("button", name="Whiten").dispatch_event("click")
    angles = []
    for _ in range(4):
        across, down = np.subtract(*(screen.spot(handle(screen, key)) for key in ("mean", "opposite")))
        angles.append(np.degrees(np.arctan2(-down, across)))
        screen.page.clock.run_for(600)
    # Σ^(−1/2) takes μ = (1, ½) onto the first axis.
    assert [angles[0], angles[-1]] == pytest.approx([26.57, 0], abs=0.1)
    assert (np.diff(angles) < -1).all()


def test_the_plane_saves_on_white_without_its_handles(exported):
    screen = exported(dt.widgets.TheoremExplorer(preset="fragile"), dark=True)
    svg = screen.save("plane", "SVG").decode()
    assert "Bayes, Σ⁻¹μ" in svg
    assert "data-sign" not in svg and "var(" not in svg
    assert np.mean(Image.open(io.BytesIO(screen.save("plane", "PNG"))).convert("L")) > 220
