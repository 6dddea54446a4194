"""Classifiers that take images in [0, 1] and give logits."""

from .catalogue import NAMES, build
from .classifier import normalized
from .inference import predict

__all__ = ["NAMES", "build", "normalized", "predict"]
