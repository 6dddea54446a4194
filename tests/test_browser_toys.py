"""TheoremExplorer and BoundaryPlayground in real JupyterLab. They share one server and kernel."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_theorem_explorer(lab):
    lab.run("w = dt.widgets.TheoremExplorer(preset='round', eps='8/255'); w")
    # With μ = (1, 1) and Σ = I, w = (1, 0) has the error Φ(−1), and w = (1, 1) has Φ(−√2).
    expect(lab.tile("err(w)")).to_have_text("15.9%")
    handle = lab.control("angle").locator(".noUi-handle")
    box, track = handle.bounding_box(), lab.control("angle").locator(".noUi-base").bounding_box()
    middle = box["y"] + box["height"] / 2
    lab.drag([box["x"] + box["width"] / 2, middle], [track["x"] + track["width"] + 20, middle])
    expect(lab.tile("err(w)")).to_have_text("84.1%")
    lab.press("Turn to")
    expect(lab.tile("err(w)")).to_have_text("7.86%")
    expect(lab.tile("c")).to_have_text("−1.414")
    lab.page.mouse.click(*lab.pixel(-90, 0.5, chart=1), delay=100)
    lab.wait_for_kernel("abs(w.state['angle'] + 90) <= 2")
    assert lab.execute("print(w.state['eps'] == 8 / 255)") == "True"

    lab.slide("mu1", 0)
    lab.slide("mu2", 0)
    expect(lab.tile("err*")).to_have_text("50.0%")
    lab.press("Turn to")
    expect(lab.widget.locator(".daat-error")).to_contain_text("no direction is best")

    lab.press("DAAT's trade")
    expect(lab.widget).to_contain_text("One fixed radius of 0.27 does the same")
    expect(lab.widget.locator(".daat-error")).to_have_count(0)
    expect(lab.chart(2)).to_contain_text("DAAT against smaller fixed radii")

    # A move that redraws only some traces must leave what a whole redraw would.
    lab.slide("angle", 60)
    lab.wait_for_chart("plot.data.some(t => t.name === 'your w' && Math.round(t.x[0]) === 60)", 1)
    lab.wait_for_chart("plot.data.some(t => t.name === 'your w' && Math.abs(t.x[0] / t.y[0] + 1.732) < 0.01)")
    same_after_redraw = """async plot => {
        await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
        const shapes = () => [...plot.querySelectorAll(".scatterlayer path")]
            .map(path => [path.getAttribute("d"), path.getAttribute("transform")].join()).sort().join();
        const before = shapes();
        await Plotly.redraw(plot);
        return before.length > 500 && before === shapes();
    }"""
    assert all(lab.chart(index).locator(".js-plotly-plot").evaluate(same_after_redraw) for index in (0, 1))

    lab.press("Whiten")
    expect(lab.chart(1)).to_contain_text("one tail of a standard normal")


def test_boundary_playground(lab):
    lab.run("w = dt.widgets.BoundaryPlayground(); w")
    epoch, first = lab.control("epoch").locator(".widget-readout"), lab.traces()[0]["z"]
    lab.press("Step")
    expect(epoch).to_have_text("1")
    lab.wait_for_chart("plot.data[0].x.length === 2", chart=1)
    assert lab.traces()[0]["z"] != first

    lab.press("Play")
    lab.wait_for_chart("plot.data[0].x.length > 3", chart=1)
    lab.press("Pause")
    expect(lab.widget.get_by_role("button", name="Play")).to_be_visible()
    paused = lab.execute("print(w.state['epoch'])")
    lab.reload()
    expect(epoch).to_have_text(paused)
    assert len(lab.traces(1)[0]["x"]) == int(paused) + 1

    lab.press("Reset")
    expect(epoch).to_have_text("0")
    lab.wait_for_chart("plot.data[0].x.length === 1", chart=1)
    assert lab.traces()[0]["z"] == first
