from .attack_lab import AttackLab
from .boundary_playground import BoundaryPlayground
from .radius_explorer import RadiusExplorer
from .sample_gallery import SampleGallery
from .sample_map import SampleMap
from .theorem_explorer import TheoremExplorer
from .training_lab import TrainingLab

__all__ = [
    "AttackLab",
    "BoundaryPlayground",
    "RadiusExplorer",
    "SampleGallery",
    "SampleMap",
    "TheoremExplorer",
    "TrainingLab",
]
