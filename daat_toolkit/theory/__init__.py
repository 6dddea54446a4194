"""Theorem 1 and adversarial training on two Gaussian classes, in any dimension. Nothing here loads torch."""

from .estimation import fit_gaussians
from .gaussian import (
    bayes_direction,
    bayes_error,
    linear_error,
    matching_radius,
    monte_carlo_error,
    robust_covariance,
    robust_direction,
    sample,
    standard_score,
    whitening,
)
from .groups import best_radii, group_errors
from .logistic import fit_daat, fit_logistic
from .plane import study

__all__ = [
    "bayes_direction",
    "bayes_error",
    "best_radii",
    "fit_daat",
    "fit_gaussians",
    "fit_logistic",
    "group_errors",
    "linear_error",
    "matching_radius",
    "monte_carlo_error",
    "robust_covariance",
    "robust_direction",
    "sample",
    "standard_score",
    "study",
    "whitening",
]
