"""The tour's demonstration, the lessons' predictions, and the checkers for their exercises."""

from .checking import EXERCISES, check
from .demonstration import show_attack
from .predictions import predict
from .verdict import Verdict

__all__ = ["EXERCISES", "Verdict", "check", "predict", "show_attack"]
