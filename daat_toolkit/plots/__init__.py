"""Every chart as a plain function: arrays and tables in, a plotly figure out. Nothing here loads torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
