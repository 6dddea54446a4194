"""Train and resume: the loop, and the observers that watch it."""

from .interruptions import interrupted_run
from .train_and_resume import resume, train

__all__ = ["interrupted_run", "resume", "train"]
