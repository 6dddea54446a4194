"""Images and labels from any source, as training, validation and test splits."""

from .dataset import Data
from .load import load_data
from .in_memory import as_split
from .saved_sources import read_source
from .split import Split, check_pixels, to_float

__all__ = ["Data", "Split", "as_split", "check_pixels", "load_data", "read_source", "to_float"]
