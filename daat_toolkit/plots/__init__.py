"""Every chart as a plain function: arrays and tables in, a plotly figure out. Nothing here loads torch."""

from .style import class_color, method_color
from .theorem import class_clouds, daat_against_fixed_radii, error_by_angle, error_by_radius, tail_integral

__all__ = [
    "class_clouds",
    "daat_against_fixed_radii",
    "error_by_angle",
    "error_by_radius",
    "tail_integral",
    "class_color",
    "method_color",
]
