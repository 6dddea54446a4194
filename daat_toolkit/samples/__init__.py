"""Samples ranked from attackable to robust, and what can be measured about them."""

from .ranking import Ranking, rank_samples
from .wrong_labels import label_issues

__all__ = ["Ranking", "label_issues", "rank_samples"]
