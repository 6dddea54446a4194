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


def test_the_drawing_is_the_control(exported):
    screen = open_still(exported, preset="round", full=True)
    # With μ = (1, 1) and Σ = I, w = (1, 0) has the error Φ(−1), and w = (1, 1) has Φ(−√2).
    expect(screen.tile("your natural error")).to_have_text("15.9%")
    screen.drag(where(screen, "w"), where(screen, "mean"))
    expect(screen.tile("your natural error")).to_have_text("7.86%")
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


def scene_menu(screen):
    return screen.widget.get_by_role("combobox", name="Scene")


def test_each_scene_opens_with_few_controls_and_daats_tiles_describe_daat(exported):
    screen = open_still(exported, preset="round")
    chosen, controls = scene_menu(screen).locator(":checked"), screen.widget.locator(".theorem-controls > :visible")
    for number in range(1, 9):
        expect(chosen).to_contain_text(f"{number}. ")
        assert controls.count() <= 4 and screen.widget.locator("[role=tab]:visible").count() == 0
        screen.press("›")
    scene_menu(screen).select_option(label="6. DAAT's trade")
    expect(screen.tile("DAAT's natural error")).to_have_text("1.46%")
    expect(screen.tile("AT at the radius")).to_have_text("0.27")
    expect(screen.tile("your natural error")).to_have_count(0)
    screen.slide("rho", 1)
    expect(screen.tile("balls shrunk")).to_have_text("0")
    expect(screen.sentence).to_contain_text("shrinks none")
    screen.show_all()
    screen.slide("eps", "8/255")
    expect(chosen).to_have_text("6. DAAT's trade (changed)")
    scene_menu(screen).select_option(label="6. DAAT's trade")
    expect(screen.tile("DAAT's natural error")).to_have_text("1.46%")


def test_dragging_the_groups_alike_ends_daats_lead(exported):
    screen = open_still(exported, preset="groups")
    expect(screen.sentence).to_contain_text("fails the near group")
    screen.slide("radius", 0.05)
    expect(screen.sentence).to_contain_text("fails the far group")
    screen.control("daat").click()
    expect(screen.tile("DAAT's lead")).to_have_text("11.0 points")
    chart = screen.chart("groups")
    screen.drag(screen.spot(chart.locator("[data-key=alike]")), screen.spot(chart, 0.99, 0.3))
    expect(screen.tile("DAAT's lead")).to_have_text("0.0 points")
    assert state_of(screen)["alike"] == 1


def test_a_hidden_line_stays_hidden_in_copied_code(exported):
    screen = open_still(exported)
    handle(screen, '"Bayes, Σ⁻¹μ"').click()
    copy = eval(screen.copy_code(), {"dt": dt})
    assert "Bayes, Σ⁻¹μ" not in [trace.name for trace in copy.figure("plane").data]
    assert handle(exported(copy), '"Bayes, Σ⁻¹μ"').get_attribute("aria-pressed") == "false"


def test_on_a_phone_a_swipe_scrolls_and_a_drag_shows_its_result(chromium, tmp_path):
    from screen import Screen

    size = {"width": 375, "height": 600}
    with chromium.new_context(viewport=size, has_touch=True, is_mobile=True, reduced_motion="reduce") as phone:
        screen = Screen(phone.new_page())
        screen.page.goto(dt.widgets.TheoremExplorer(preset="limit").to_html(tmp_path / "page.html").as_uri())
        session, error = phone.new_cdp_session(screen.page), screen.tile("your natural error")

        def swipe(start, end):
            for step, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
                kind = "touchMove" if step else "touchStart"
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
            session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            screen.settle()

        start, before, top = where(screen, "w"), error.inner_text(), error.bounding_box()["y"]
        swipe(start, start - [60, 20])
        turned = error.inner_text()
        assert turned != before and error.bounding_box()["y"] == top
        expect(error).to_be_in_viewport(ratio=1)
        swipe([40, 560], [50, 400])
        assert error.bounding_box()["y"] < top - 50 and error.inner_text() == turned


@pytest.mark.full
def test_whitening_passes_through_the_shapes_in_between(exported):
    screen = exported(dt.widgets.TheoremExplorer(preset="correlated", full=True))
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
    assert "best line (Bayes)" in svg
    assert "data-sign" not in svg and "var(" not in svg
    assert np.mean(Image.open(io.BytesIO(screen.save("plane", "PNG"))).convert("L")) > 220
