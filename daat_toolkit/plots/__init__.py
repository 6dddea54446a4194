"""Every chart as a plain function: arrays and tables in, a plotly figure out. Nothing here loads torch."""

from .accuracy import learning_curves, robust_overfitting
from .comparison import clean_against_robust, paired_curves
from .confusion import attacked_into
from .histograms import radii_by_class, radius_histogram
from .mosaic import attackable_and_robust, image_mosaic
from .robustness import accuracy_against_radius, learned_against_minimal
from .boundaries import boundary_progress, decision_boundaries
from .saving import save
from .style import class_color, method_color
from .clouds import class_clouds
from .theorem import daat_against_fixed_radii, error_by_angle, error_by_radius, tail_integral
from .trajectories import radius_shares, sample_radius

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
