"""The tour's demonstration, the lessons' figures and predictions, and the checkers for their exercises."""

from .checking import EXERCISES, check
from .exercises import Verdict
from .visuals import picture, predict, show_attack

__all__ = ["EXERCISES", "Verdict", "check", "picture", "predict", "show_attack"]
