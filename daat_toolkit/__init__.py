"""Data-Adaptive Adversarial Training (Yang and Xu, ECCV 2022), with a reconstructed update rule.

`__init__.pyi` lists the public names. Each is imported on first use, so that importing the package does not load torch.
"""

import lazy_loader

__version__ = "0.4.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
