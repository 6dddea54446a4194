"""Data-Adaptive Adversarial Training (Yang and Xu, ECCV 2022), with a reconstructed update rule.

Names resolve on first use, so that importing the package does not load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_MODULES = ("course", "methods", "models", "plots", "recipes", "rules", "theory", "widgets")
_HOMES = {
    "Data": "data",
    "load_data": "data",
    "cw": "attacks",
    "fgsm": "attacks",
    "pgd": "attacks",
    "Observer": "loop.trainer",
    "StopTraining": "loop.trainer",
    "TrainingError": "loop.trainer",
    "Run": "runs",
    "example_run": "runs",
    "load_run": "runs",
    "resume": "api",
    "train": "api",
    "evaluate": "evaluation",
    "min_radius": "evaluation",
    "accuracy_curve": "curves",
    "radius_agreement": "curves",
    "rank_samples": "samples",
    "compare": "experiments.compare",
    "Comparison": "experiments.comparison",
}
__all__ = [*_MODULES, *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _MODULES:
            return import_module(f".{name}", __name__)
        if name in _HOMES:
            return getattr(import_module(f".{_HOMES[name]}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted(__all__)
