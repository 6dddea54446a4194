"""Training methods: an objective times a radius policy. Subclass either to make your own."""

from .adaptive import IAAT, MMARadii, MMA
from .base import Method, Natural, Objective, RadiusPolicy
from .context import Batch, Context
from .daat import DAAT
from .objectives import CURE, FAT, HAT, MART, DNR, Trades
from .registry import NAMES, get, option_names

__all__ = [
    "NAMES",
    "Batch",
    "DAAT",
    "Context",
    "CURE",
    "FAT",
    "HAT",
    "IAAT",
    "MMARadii",
    "MART",
    "MMA",
    "Method",
    "Natural",
    "Objective",
    "RadiusPolicy",
    "DNR",
    "Trades",
    "get",
    "option_names",
]
