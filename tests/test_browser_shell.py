"""The shell's controls, charts and files in Chromium, on an exported page."""

import io
from xml.etree import ElementTree

import pytest
from demo_widget import Demo
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_typed_numbers_are_taken_as_written_or_refused(exported):
    screen = exported(Demo())
    expect(screen.sentence).to_have_text("x is 2, and </script> is text.")
    screen.slide("noise", "15%")
    screen.slide("eps", "8/255")
    code = f'dt.widgets.Demo(x=2, noise=0.15, eps={8 / 255}, seed=0, norm="l2", log=False)'
    for name, text, advice in [("noise", "15", "0% to 30%"), ("eps", "0,1", "like 0.15"), ("x", "2.5", "whole")]:
        screen.slide(name, text)
        expect(screen.error).to_contain_text(advice)
    assert screen.copy_code() == code
    screen.control("eps").get_by_role("slider").press("ArrowRight")
    expect(screen.control("eps").get_by_role("textbox")).to_have_value("9/255")
    expect(screen.error).to_have_count(0)
    expect(screen.control("seed").get_by_role("slider")).to_be_disabled()


def test_advanced_controls_appear_on_request_or_when_the_scene_needs_them(exported):
    screen = exported(Demo())
    again, tabs = screen.widget.get_by_role("button", name="Start again"), screen.widget.get_by_role("tab")
    expect(again.or_(tabs)).to_have_count(0)
    screen.slide("x", 9)
    again.click()
    expect(again).to_have_count(0)
    screen.press("More controls")
    expect(again.or_(tabs)).to_have_count(3)
    screen.press("Fewer controls")
    expect(again.or_(tabs)).to_have_count(0)
    assert "attack budget" in screen.control("eps").get_attribute("title")
    assert "square" in screen.widget.get_by_role("button", name="L∞").get_attribute("title")


def test_hidden_entries_stay_hidden_and_charts_save_on_white(exported):
    screen = exported(Demo(), dark=True)
    screen.chart("bars").locator(".legendtoggle").first.click()
    screen.wait_for_chart("plot.data[0].visible === 'legendonly'", "bars")
    screen.chart("dot").get_by_role("button", name="the dot").click()
    screen.press("Play")
    screen.wait_for_chart("plot.data[1].y[1] === 9", "bars")
    assert screen.traces("bars")[0]["visible"] == "legendonly"
    expect(screen.chart("dot").locator("circle")).to_have_count(0)
    for chart, text in [("bars", "猫"), ("dot", "A dot")]:
        assert text in ElementTree.fromstring(screen.save(chart, "SVG")).itertext()
        image = Image.open(io.BytesIO(screen.save(chart, "PNG"))).convert("RGBA")
        assert image.getpixel((image.width - 1, 0)) == (255, 255, 255, 255)
        assert image.convert("L").getextrema()[0] < 60, "the text should be dark"


def test_the_address_holds_the_scene(exported):
    screen = exported(Demo(), address="#x=7&norm=linf")
    expect(screen.tile("square")).to_have_text("49")
    screen.press("Log")
    screen.page.wait_for_url("**#x=7&norm=linf&log=true")
    screen.page.evaluate("location.hash = 'eps=8/255'")
    expect(screen.control("eps").get_by_role("textbox")).to_have_value("8/255")
    screen.page.evaluate("location.hash = 'x=70'")
    expect(screen.error).to_contain_text("from 0 to 9")


def test_full_screen_has_large_type_and_clicks_still_land(exported):
    screen = exported(Demo(full=True), width=1920, height=1080)
    screen.press("Full screen")
    expect(screen.widget.get_by_role("button", name="Leave full screen")).to_be_visible()
    assert screen.widget.evaluate("root => parseFloat(getComputedStyle(root).fontSize)") >= 24
    screen.settle()
    screen.page.mouse.click(*screen.pixel(3.2, 2, "bars"), delay=100)
    expect(screen.tile("square")).to_have_text("9")
    screen.widget.get_by_role("tab", name="Charts").press("ArrowRight")
    expect(screen.widget.get_by_role("tabpanel")).to_have_text("Nothing to see.")
