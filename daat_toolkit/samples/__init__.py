"""Samples ranked from attackable to robust, and what can be measured about them."""

from .ranking import Ranking, rank_samples

__all__ = ["Ranking", "rank_samples"]
