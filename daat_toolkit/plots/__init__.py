"""Every chart as a plain function: arrays and tables in, a plotly figure out. Nothing here loads torch."""

from .style import class_color, method_color

__all__ = [
    "class_color",
    "method_color",
]
