"""The lessons' predictions, and the checkers for their exercises."""

from .checking import EXERCISES, check
from .predictions import predict
from .verdict import Verdict

__all__ = ["EXERCISES", "Verdict", "check", "predict"]
