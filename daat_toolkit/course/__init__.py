"""The checkers for the lessons' exercises."""

from .checking import EXERCISES, check
from .verdict import Verdict

__all__ = ["EXERCISES", "Verdict", "check"]
