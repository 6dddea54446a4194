"""Train and resume: the loop, and the observers that watch it."""

from .train_and_resume import resume, train

__all__ = ["resume", "train"]
