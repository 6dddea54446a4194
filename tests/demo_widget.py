"""A widget with one of everything that the shell offers."""

from pathlib import Path

from PIL import Image

from daat_toolkit.display.html import data_uri
from daat_toolkit.errors import InputError
from daat_toolkit.plots.style import spec
from daat_toolkit.widgets.base import Backend, Download, Widget
from daat_toolkit.widgets.controls import Choice, Number, Switch


class DemoBackend(Backend):
    def __init__(self, **state):
        fields = {
            "x": Number("x", 0, 9),
            "noise": Number("noise", 0, 0.3, step=0.01, percent=True),
            "eps": Number("ε", 0, 0.2, step=1 / 255),
            "seed": Number("seed", 0, 9, needs_kernel=True),
            "norm": Choice("norm", {"L2": "l2", "L∞": "linf"}),
            "log": Switch("Log"),
        }
        super().__init__(fields, state)

    def bars(self, x):
        lines = [{"type": "bar", "name": name, "x": [1, 2, 3], "y": [5, x, 5]} for name in ("one", "猫")]
        return spec(lines, dragmode="select", selectdirection="h")

    def parts(self):
        if self.state["x"] == 0:
            raise InputError("<b>x</b> is zero")
        return {"bars": self.bars(self.state["x"]), "constant": "</script>"}

    def figures(self):
        return {"bars": lambda: self.bars(self.state["x"])}

    def actions(self):
        return {"file": lambda text: Download("note.txt", text.encode())}

    def recording(self):
        return [self.bars(x) for x in range(10)]

    def static_html(self):
        return f'<img alt="x is {self.state["x"]}" src="{data_uri(Image.new("RGB", (40, 40), "teal"))}">'


class Demo(Widget[DemoBackend]):
    def __init__(self, *, x=2, noise=0.0, eps=0.1, seed=0, norm="l2", log=False, full=False):
        backend = DemoBackend(x=x, noise=noise, eps=eps, seed=seed, norm=norm, log=log)
        super().__init__(backend, view=Path(__file__).with_suffix(""), title="Demo", plotly=True, full=full)
