import json
import sys
from types import SimpleNamespace

import ipywidgets
import numpy as np
import pytest

DEMO = """
import ipywidgets
from daat_toolkit.plots.style import spec
from daat_toolkit.widgets.base import Panel
from daat_toolkit.widgets.controls import slider, tile

class Demo(Panel):
    def __init__(self, *, x=2, norm="l2", log=False):
        super().__init__()
        self.events, self.number = [], ipywidgets.HTML()
        controls = [
            self._control("x", slider("x", 0, 9), x),
            self._control("norm", ipywidgets.Dropdown(options=[("L2", "l2"), ("L∞", "linf")]), norm),
            self._control("log", ipywidgets.Checkbox(), log),
        ]
        self.bars = self._chart("bars", click=self.events.append, select=self.events.append)
        self._assemble("Demo", "Move x.", *controls, self.number, self.bars)

    def _redraw(self):
        x = self.state["x"]
        if x == 0:
            raise ValueError("<b>x</b> is zero")
        self.number.value = tile("square", str(x * x))
        self.bars.show(spec([{"type": "bar", "x": [1, 2, 3], "y": [5, x, 5]}], dragmode="select", selectdirection="h"))
"""


@pytest.fixture
def demo():
    names = {}
    exec(DEMO, names)
    return names["Demo"]


def test_state_survives_json_even_when_given_as_numpy(demo):
    state = json.loads(json.dumps(demo(x=np.int64(7), norm="linf", log=np.True_).state))
    assert demo(**state).state == {"x": 7, "norm": "linf", "log": True}


@pytest.mark.parametrize("bad", [{"x": 10}, {"x": 2.5}, {"x": "3"}, {"x": np.inf}, {"norm": "l1"}, {"log": "yes"}])
def test_a_refused_value_changes_nothing(demo, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        demo(**bad)
    widget = demo()
    with pytest.raises(ValueError):
        widget.update(**{"x": 5, "norm": "linf"} | bad)
    assert widget.state == {"x": 2, "norm": "l2", "log": False}


def test_a_figure_is_a_copy(demo):
    widget = demo()
    widget.figure().data[0].y = [0, 0, 0]
    assert widget.figure("bars").data[0].y == (5, 2, 5)
    with pytest.raises(ValueError, match="It has: bars"):
        widget.figure("pie")


def test_charts_work_after_all_widgets_are_closed(demo):
    demo()
    ipywidgets.Widget.close_all()
    assert demo().bars._library.comm is not None


def test_colab_gets_its_custom_widget_manager(demo, monkeypatch):
    calls = []
    colab = SimpleNamespace(enable_custom_widget_manager=lambda: calls.append(True))
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    demo()
    assert calls
