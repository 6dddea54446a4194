"""Images and labels from any source, as training, validation and test splits."""

from .dataset import Data
from .load import load_data
from .split import Split, check_pixels, to_float

__all__ = ["Data", "Split", "check_pixels", "load_data", "to_float"]
