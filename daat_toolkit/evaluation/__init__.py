"""Robust accuracy, minimal radii and the reasons to doubt them."""

from .core import evaluate
from .minimal import min_radius
from .report import Report

__all__ = ["Report", "evaluate", "min_radius"]
