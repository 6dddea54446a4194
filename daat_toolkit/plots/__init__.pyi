from .attacks import accuracy_against_radius, attacked_into, learned_against_minimal
from .boundaries import boundary_progress, decision_boundaries
from .sheets import attackable_and_robust, image_mosaic
from .style import class_color, method_color, save
from .theory import class_clouds, daat_against_fixed_radii, error_by_angle, error_by_radius, tail_integral
from .training import (
    clean_against_robust,
    learning_curves,
    paired_curves,
    radii_by_class,
    radius_histogram,
    radius_shares,
    robust_overfitting,
    sample_radius,
)

__all__ = [
    "accuracy_against_radius",
    "learned_against_minimal",
    "attacked_into",
    "clean_against_robust",
    "paired_curves",
    "boundary_progress",
    "decision_boundaries",
    "learning_curves",
    "robust_overfitting",
    "radius_histogram",
    "radii_by_class",
    "radius_shares",
    "sample_radius",
    "image_mosaic",
    "attackable_and_robust",
    "class_clouds",
    "daat_against_fixed_radii",
    "error_by_angle",
    "error_by_radius",
    "tail_integral",
    "save",
    "class_color",
    "method_color",
]
