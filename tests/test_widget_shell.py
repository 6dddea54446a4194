"""What all widgets share, without a browser."""

import gc
import json
import re
import threading
import weakref

import ipywidgets
import numpy as np
import pytest
from demo_widget import Demo

from daat_toolkit.widgets import base
from daat_toolkit.widgets.bundle import FOLDER

VIEW = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    monkeypatch.setattr(base, "display", lambda data, **options: shown.append((data, options)))
    return shown


def test_state_survives_json_even_when_given_as_numpy_or_text():
    state = Demo(x=np.int64(7), noise="15%", eps="8/255", norm="linf", log=np.True_).state
    expected = {"x": 7, "noise": 0.15, "eps": 8 / 255, "seed": 0, "norm": "linf", "log": True}
    assert Demo(**json.loads(json.dumps(state))).state == expected


@pytest.mark.parametrize(
    "bad",
    [{"x": 10}, {"x": 2.5}, {"x": "two"}, {"x": np.inf}, {"eps": "1/0"}, {"norm": "l1"}, {"log": "yes"}, {"x": 0}],
)
def test_a_refused_value_changes_nothing(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Demo(**bad)
    widget = Demo()
    with pytest.raises(ValueError):
        widget.update(**{"x": 5, "norm": "linf"} | bad)
    assert widget.state == Demo().state


def test_a_figure_is_a_copy():
    widget = Demo()
    widget.figure().data[0].y = [0, 0, 0]
    assert widget.figure("bars").data[0].y == (5, 2, 5)
    with pytest.raises(ValueError, match="It has: bars"):
        widget.figure("pie")


def test_a_change_is_one_message_without_the_parts_that_stayed(monkeypatch):
    widget, sent = Demo(), []
    monkeypatch.setattr(type(widget.comm), "kernel", True, raising=False)  # without one, ipywidgets 7 sends nothing
    monkeypatch.setattr(widget, "_send", lambda message, buffers=None: sent.append(set(message["state"])))
    widget.update(x=3)
    assert sent == [{"_state", "_part_bars", "_frame"}]


def test_a_thread_can_show_a_fault():
    widget = Demo()
    (thread := threading.Thread(target=widget._backend.notify, args=[MemoryError("full")])).start()
    thread.join()
    assert widget._frame["error"] == "MemoryError: full"


def test_closing_frees_the_scene_and_keeps_the_state():
    widget = Demo(x=4)
    scene = weakref.ref(widget._backend)
    widget.close()
    gc.collect()
    assert (scene(), widget.state["x"]) == (None, 4)
    with pytest.raises(ValueError, match="is closed"):
        widget.update(x=3)


def test_charts_work_after_all_widgets_are_closed():
    Demo()
    ipywidgets.Widget.close_all()
    assert Demo()._plotly.comm is not None


def test_the_snapshot_has_an_output_of_its_own(outputs):
    Demo(x=4)._ipython_display_()
    (view, _), (snapshot, _) = outputs
    assert VIEW in view
    assert 'alt="x is 4"' in snapshot["text/html"]


def test_every_import_of_a_view_finds_its_export():
    """Views are joined as text, which sees one name in each `export`. Any other would silently be undefined."""
    for path in FOLDER.rglob("*.js"):
        for names, source in re.findall(r'^import \{([^}]*)\} from "([^"]+)"', path.read_text("utf-8"), re.MULTILINE):
            exports = re.findall(
                r"^export (?:async )?\w+ (\w+)", (path.parent / source).read_text("utf-8"), re.MULTILINE
            )
            assert {name.split()[0] for name in names.split(",") if name.strip()} <= set(exports), path.name
