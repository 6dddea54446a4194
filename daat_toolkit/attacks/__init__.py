"""One projected-gradient engine, and the attacks that are settings of it."""

from .standard import cw, fgsm, pgd

__all__ = ["cw", "fgsm", "pgd"]
