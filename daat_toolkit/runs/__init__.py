"""A run and its folder."""

from .run import Run, example_run, load_run

__all__ = ["Run", "example_run", "load_run"]
