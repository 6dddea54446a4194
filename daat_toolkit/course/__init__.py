"""The tour's demonstration, the lessons' pictures and predictions, and the checkers for their exercises."""

from .checking import EXERCISES, check
from .demonstration import show_attack
from .pictures import picture
from .predictions import predict
from .verdict import Verdict

__all__ = ["EXERCISES", "Verdict", "check", "picture", "predict", "show_attack"]
