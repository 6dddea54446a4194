"""Images and labels from any source, as training, validation and test splits."""

from .dataset import Data
from .in_memory import as_split
from .load import load_data
from .saved import read_source
from .split import Split, check_pixels, to_float

__all__ = ["Data", "Split", "as_split", "check_pixels", "load_data", "read_source", "to_float"]
