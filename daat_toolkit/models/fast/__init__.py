"""The fast path: the same logits and input gradients with less work, while the weights stand still."""

from .frozen import Frozen, frozen

__all__ = ["Frozen", "frozen"]
