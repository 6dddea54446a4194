"""Classifiers that take images in [0, 1] and give logits."""

from .adapter import predict
from .architectures import NAMES, build, normalized
from .pretrained import pretrained

__all__ = ["NAMES", "build", "normalized", "predict", "pretrained"]
