"""Every widget in Firefox, in JupyterLab and as a page. Playwright cannot drive a stock Firefox, so Selenium does."""

import shutil

import nbformat
import pytest
from browser import NOTEBOOK, serve
from screen import PATIENCE_S
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from test_browser_widgets import SPILLS, each_widget

pytestmark = [pytest.mark.browser, pytest.mark.full]
SETTLED = """return document.querySelector('.daat[data-busy="false"] .daat-chart[data-drawn]')
    && [...document.querySelectorAll(".daat-chart")].every(chart => !chart.offsetParent || chart.dataset.drawn)"""
RUN = f"""const book = {NOTEBOOK}.model.sharedModel;
    book.deleteCellRange(0, book.cells.length);
    book.insertCells(0, [{{cell_type: "code", source: arguments[0], metadata: {{trusted: true}}}}]);
    return jupyterapp.commands.execute("notebook:run-all-cells").then(() => null)"""


def wait(firefox, script):
    WebDriverWait(firefox, PATIENCE_S).until(lambda _: firefox.execute_script(script))


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        firefox.set_script_timeout(PATIENCE_S)
        firefox.set_window_size(1280, 720)
        firefox.set_window_size(1280, 2 * 720 - firefox.execute_script("return innerHeight"))
        yield firefox


@pytest.fixture(scope="module")
def folder(firefox, tmp_path_factory):
    """The folder of a notebook that Firefox has open."""
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("notebooks")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(metadata=kernel), folder / "scratch.ipynb")
    with serve("jupyterlab", home, folder, {}) as url:
        firefox.get(url.replace("/lab?", "/lab/tree/scratch.ipynb?"))
        wait(firefox, f"return window.jupyterapp && {NOTEBOOK}?.sessionContext?.kernelDisplayStatus === 'idle'")
        wait(firefox, "return !document.querySelector('#jupyterlab-splash')")
        yield folder


def use(firefox, slider, tab):
    """Check the layout and drag the slider, if there is one. Returns the widget's element."""
    wait(firefox, SETTLED)
    root = firefox.find_element("css selector", ".daat")
    assert firefox.execute_script(f"return ({SPILLS})(arguments[0])", root) == []
    if tab:
        root.find_element("xpath", f".//button[text()='{tab}']").click()
    if slider:
        track, field = root.find_elements("css selector", f".daat-control-{slider} input")[:2]
        firefox.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", track)
        before, reach = field.get_property("value"), track.size["width"] // 4
        mouse = webdriver.ActionChains(firefox).move_to_element_with_offset(track, reach, 0)
        mouse.click_and_hold().move_by_offset(-2 * reach, 0).release().perform()
        wait(firefox, SETTLED)
        assert field.get_property("value") != before
    assert root.find_element("css selector", ".daat-error").text == ""
    return root


@each_widget
def test_in_jupyterlab_and_as_a_page(firefox, folder, case):
    firefox.execute_script(RUN, f"import daat_toolkit as dt; widget = {case.code}; before = widget.state; widget")
    root = use(firefox, case.slider, case.tab)
    assert firefox.execute_script("return arguments[0].closest('.jp-OutputArea').offsetHeight", root) <= 600

    (page := folder / "page.html").unlink(missing_ok=True)
    firefox.execute_script(RUN, "assert widget.state != before; widget.update(**before); widget.to_html('page.html')")
    assert page.exists(), "the drag did not reach the kernel, or the export failed"
    notebook = firefox.current_window_handle
    firefox.switch_to.new_window("tab")
    try:
        firefox.get(page.as_uri())
        use(firefox, case.in_export and case.slider, case.tab)
    finally:
        firefox.close()
        firefox.switch_to.window(notebook)
