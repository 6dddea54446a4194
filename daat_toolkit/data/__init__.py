"""Images and labels from any source, as training, validation and test splits."""

from .core import Data
from .load import load_data, read_source
from .memory import as_split
from .split import Split, check_pixels, to_float

__all__ = ["Data", "Split", "as_split", "check_pixels", "load_data", "read_source", "to_float"]
