"""Colab: its packages stay as they are, and widgets show and move there. `make test-colab` runs the marked tests."""

import json
import sys
import threading
from configparser import ConfigParser
from importlib.metadata import version
from types import SimpleNamespace

import nbformat
import pytest
from anywidget._util import enable_custom_widget_manager_once
from course_helpers import ROOT, read, reduce
from demo_widget import Demo
from mock_colab import MANAGER, VIEW, output_module
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

import daat_toolkit as dt
from daat_toolkit.display.progress import front_end
from daat_toolkit.widgets import base

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
LINES = (ROOT / "tests" / "colab_versions.txt").read_text(encoding="utf-8").splitlines()
COLAB_HAS = dict(line.split("==") for line in LINES if "==" in line)
COLAB_LACKS = {"clevercsv", "jupyterlab", "kaleido", "pyautoattack"}
in_notebook_6 = pytest.mark.parametrize(
    "lab", [pytest.param("colab", marks=[pytest.mark.colab, pytest.mark.browser])], indirect=True
)


def test_every_requirement_admits_colabs_version():
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini")
    lists = [lines for key, lines in settings["DEFAULT"].items() if key != "dev_requirements"]
    ranges = {canonicalize_name(each.name): each.specifier for each in map(Requirement, " ".join(lists).split())}
    assert ranges.keys() - COLAB_HAS.keys() == COLAB_LACKS, "Look the new one up, and add it to colab_versions.txt"
    assert [name for name in ranges.keys() - COLAB_LACKS if COLAB_HAS[name] not in ranges[name]] == []


@pytest.mark.colab
def test_installing_has_changed_none_of_colabs_packages():
    assert sys.version_info[:2] == (3, 13)
    assert {name: version(name).partition("+")[0] for name in COLAB_HAS} == COLAB_HAS
    assert version("daat-toolkit") and version("jupyterlab")


@pytest.fixture
def colab(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab.output", output_module(SimpleNamespace(register_hook=id)))
    enable_custom_widget_manager_once.cache_clear()


def test_a_widget_names_colabs_manager_without_the_hook(colab, monkeypatch):
    shown = []
    monkeypatch.setattr(base, "display", lambda data, **options: shown.append(options))
    Demo()._ipython_display_()
    assert shown[0]["metadata"] == {VIEW: {"colab": {"custom_widget_manager": {"url": MANAGER}}}}
    assert (front_end().name, front_end().problems) == ("Colab", {})


def watched_lab(data, **options):
    """A lab, and the traits that its view has been sent. As on Colab, only the main thread gets through."""
    lab = dt.widgets.TrainingLab(data, model="mlp", epochs=2, steps=1, device="cpu", **options)
    seen = lab.get_state()

    def send(change):
        if threading.current_thread() is threading.main_thread():
            seen[change.name] = change.new

    lab.observe(send)
    return lab, seen


@pytest.mark.parametrize(("options", "ending"), [({}, "finished"), ({"calibrator": "nobody"}, "failed")])
def test_a_poll_brings_all_that_the_thread_had_to_say(colab, tiny, options, ending):
    lab, seen = watched_lab(tiny, **options)
    lab.start()
    lab._backend.jobs.latest.wait()
    assert seen["_frame"]["poll"] or json.loads(seen["_part_runs"])[0]["status"] == ending
    lab._receive(lab, {"poll": "a"}, [])
    assert json.loads(seen["_part_runs"])[0]["status"] == ending
    assert (seen["_frame"]["polled"], seen["_frame"]["poll"]) == ("a", False)
    assert ("Unknown calibrator" in seen["_frame"]["error"]) == (ending == "failed")


def test_a_cell_that_waits_draws_meanwhile(colab, tiny):
    class UntilFirstEpochShows(dt.Observer):
        def on_batch(self, trainer):
            for _ in range(6000):
                if trainer.epoch == 0 or json.loads(seen["_part_runs"])[0]["done"] == 1:
                    return
                threading.Event().wait(0.01)
            raise AssertionError("The first epoch never showed")

    lab, seen = watched_lab(tiny, observers=[UntilFirstEpochShows()])
    lab.start()
    assert lab.wait().finished


@in_notebook_6
def test_the_stand_in_loses_what_colab_loses(lab):
    lab.run(
        "import ipywidgets, threading\nipywidgets.Label('too early')",
        "_ = dt.widgets.TheoremExplorer()\nlabel = ipywidgets.Label('first')\nlabel",
        "thread = threading.Thread(target=setattr, args=(label, 'value', 'second'))\nthread.start()\nthread.join()",
    )
    expect(lab.page.locator(".widget-label")).to_have_text(["first"])


@in_notebook_6
def test_training_lab_shows_progress_and_stops(lab, tmp_path):
    lab.run("widget = dt.widgets.TrainingLab(dt.load_data().subset(512, 64, 16), model='mlp', epochs=2000); widget")
    lab.press("Start")
    lab.wait_for_chart("plot.data[0].x.length >= 8")
    lab.screenshot(tmp_path / "training.png")
    lab.press("Pause")
    expect(lab.tile("status")).to_have_text("paused")
    held = len(lab.traces()[0]["x"])
    lab.press("Resume")
    lab.wait_for_chart(f"plot.data[0].x.length > {held + 1}")
    lab.press("Stop")
    expect(lab.tile("status")).to_have_text("stopped")
    expect(lab.tile("epochs done")).to_have_text(f"{lab.execute('print(len(widget.run.history))')} of 2000")
    expect(lab.error).to_have_count(0)


@in_notebook_6
def test_run_all_on_the_tour(lab, tmp_path, request):
    tour = read("index.ipynb")
    nbformat.write(tour if request.config.getoption("--full") else reduce(tour), tmp_path / "index.ipynb")
    lab.run_all(tmp_path / "index.ipynb")
    widgets = lab.page.locator(".daat:visible")
    expect(widgets).to_have_count(5)
    for number, widget in enumerate(widgets.all()):
        expect(widget.locator(".daat-chart[data-drawn]").first).to_be_visible()
        lab.screenshot(tmp_path / f"tour-{number}.png", widget)
    expect(lab.page.locator(".daat-error:visible, .output_stderr")).to_have_count(0)
    expect(lab.page.locator(".output:visible", has=lab.page.locator("table")).last).to_contain_text("strong")
    lab.screenshot(tmp_path / "inline.png", lab.page.locator(".output", has=lab.page.locator("progress")).first)
