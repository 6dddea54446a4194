"""BoundaryPlayground in real JupyterLab. They share one server and kernel."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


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
