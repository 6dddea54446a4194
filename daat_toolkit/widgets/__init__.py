"""The notebook widgets. Names resolve on first use, so that TheoremExplorer does not load torch."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AttackLab",
    "BoundaryPlayground",
    "RadiusExplorer",
    "SampleGallery",
    "SampleMap",
    "TheoremExplorer",
    "TrainingLab",
]

if TYPE_CHECKING:
    from .attack_lab import AttackLab
    from .boundary_playground import BoundaryPlayground
    from .radius_explorer import RadiusExplorer
    from .sample_gallery import SampleGallery
    from .sample_map import SampleMap
    from .theorem_explorer import TheoremExplorer
    from .training_lab import TrainingLab
else:
    _HOMES = {
        "AttackLab": "attack_lab",
        "BoundaryPlayground": "boundary_playground",
        "RadiusExplorer": "radius_explorer",
        "SampleGallery": "sample_gallery",
        "SampleMap": "sample_map",
        "TheoremExplorer": "theorem_explorer",
        "TrainingLab": "training_lab",
    }

    def __getattr__(name):
        if name in _HOMES:
            return getattr(import_module(f".{_HOMES[name]}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
