"""Train and resume."""

from .training import resume, train

__all__ = ["resume", "train"]
