"""An IPython extension that makes a kernel's outputs fit for a web page: no kernel behind them, and no local path."""

import itertools
import warnings
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import HTML, display
from plotly.graph_objects import Figure

from daat_toolkit.widgets.base import Widget

# nbclient cannot carry files, so widgets are written beside the page, under names that `start_page` sets.
_widget_paths = (Path(f"widget-{number}.html") for number in itertools.count())


def start_page(page: str) -> None:
    global _widget_paths
    _widget_paths = (Path(f"{page}-widget-{number}.html") for number in itertools.count(1))


def _show_widget(widget: Widget[Any]) -> None:
    widget.to_html(path := next(_widget_paths))
    frame = f'<iframe class="widget" src="{path.name}" title="{type(widget).__name__}" loading="lazy" allowfullscreen>'
    display({"text/html": f"{frame}</iframe>"}, raw=True)


def _show_figure(figure: Figure) -> None:
    display(HTML(figure.to_html(include_plotlyjs=False, full_html=False, config={"displaylogo": False})))


def _warning_without_a_path(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> str:
    return f"{category.__name__}: {message}\n"


def load_ipython_extension(shell: InteractiveShell) -> None:
    assert shell.display_formatter is not None
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.for_type(Figure, _show_figure)
    formatter.for_type(Widget, _show_widget)
    warnings.formatwarning = _warning_without_a_path
