"""Classifiers that take images in [0, 1] and give logits."""

from .adapter import predict
from .architectures import NAMES, build, normalized

__all__ = ["NAMES", "build", "normalized", "predict"]
