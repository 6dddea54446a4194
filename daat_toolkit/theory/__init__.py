"""Theorem 1 and adversarial training on two Gaussian classes, in any dimension. Nothing here loads torch."""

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
from .logistic import fit_daat, fit_logistic
from .plane import study

__all__ = [
    "bayes_direction",
    "bayes_error",
    "fit_daat",
    "fit_logistic",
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
