"""Training methods: an objective times a radius policy. Subclass either to make your own."""

from .catalogue import NAMES, get, option_names
from .context import Batch, Context
from .cure import Cure
from .daat import Calibrated
from .dnr import Rewiring
from .fat import Friendly
from .hat import Hat
from .iaat import InstanceAdaptive
from .mart import Mart
from .mma import Margins, MaxMargin
from .base import Method, Natural, Objective, RadiusPolicy
from .trades import Trades

__all__ = [
    "NAMES",
    "Batch",
    "Calibrated",
    "Context",
    "Cure",
    "Friendly",
    "Hat",
    "InstanceAdaptive",
    "Margins",
    "Mart",
    "MaxMargin",
    "Method",
    "Natural",
    "Objective",
    "RadiusPolicy",
    "Rewiring",
    "Trades",
    "get",
    "option_names",
]
