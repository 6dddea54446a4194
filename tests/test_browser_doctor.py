"""The checkup in a real notebook."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.full]


def test_the_checkup_ends_with_a_widget_that_reaches_the_kernel(lab, tmp_path):
    lab.run("dt.doctor()", timeout_s=600)
    expect(lab.page.get_by_text("No problems were found.")).to_be_visible()
    expect(lab.page.get_by_text("✓ Widgets work here.")).to_be_visible()
    lab.page.screenshot(path=tmp_path / "doctor.png")
    assert lab.execute("import sys; print('torch' in sys.modules)") == "False"
