"""dt.theory outside Theorem 1's model: unequal priors, unequal covariances and an intercept."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from test_theory import DUAL, MU, SIGMA, random_classes

from daat_toolkit import theory


def unequal_classes(seed, dimension):
    mu, sigma, random = random_classes(seed, dimension)
    return mu, sigma, random_classes(seed + 100, dimension)[1], random.uniform(0.1, 0.9), random


@pytest.mark.parametrize("norm", ["l2", "linf"])
@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_linear_error_is_the_share_of_attacked_points_that_are_wrong(dimension, norm):
    mu, sigma, negative, prior, random = unequal_classes(dimension, dimension)
    w, intercept, eps = 3 * random.normal(size=dimension), random.normal(), 0.2
    step = eps * (w / np.linalg.norm(w) if norm == "l2" else np.sign(w))
    missed = ((random.multivariate_normal(mu, sigma, 100_000) - step) @ w + intercept < 0).mean()
    false_alarms = ((random.multivariate_normal(-mu, negative, 100_000) + step) @ w + intercept > 0).mean()
    counted = pytest.approx(prior * missed + (1 - prior) * false_alarms, abs=0.006)
    options = {"intercept": intercept, "prior": prior, "sigma_negative": negative}
    assert theory.linear_error(w, mu, sigma, eps, norm, **options) == counted
    assert theory.monte_carlo_error(w, mu, sigma, eps, norm, n=200_000, **options).error == counted


@pytest.mark.parametrize("prior", [0.5, 0.03, 0.8])
@pytest.mark.parametrize(
    ("mean", "spread"), [(0, 1), (0, 3), (0, 1.001), (0.01, 1), (1, 1), (1, 1.0001), (-2, 0.05), (4, 2)]
)
def test_bayes_error_on_a_line_is_the_integral_of_the_smaller_density(mean, spread, prior):
    x = np.linspace(-25, 25, 200_001)
    smaller = np.minimum(prior * stats.norm.pdf(x, mean), (1 - prior) * stats.norm.pdf(x, -mean, spread))
    found = theory.bayes_error([mean], [[1]], prior=prior, sigma_negative=[[spread**2]])
    assert found == pytest.approx(integrate.trapezoid(smaller, x), abs=1e-6)


@pytest.mark.parametrize("dimension", [2, 3, 8])
def test_bayes_error_is_that_of_picking_the_likelier_class(dimension):
    mu, sigma, negative, prior, _ = unequal_classes(7, dimension)
    x, y = theory.sample(mu / 3, sigma, 200_000, prior=prior, sigma_negative=negative)
    plus, minus = stats.multivariate_normal(mu / 3, sigma).pdf(x), stats.multivariate_normal(-mu / 3, negative).pdf(x)
    counted = (np.sign(prior * plus - (1 - prior) * minus) != y).mean()
    assert (y == 1).mean() == pytest.approx(prior, abs=1e-5)
    assert theory.bayes_error(mu / 3, sigma, prior=prior, sigma_negative=negative) == pytest.approx(counted, abs=0.003)


@pytest.mark.parametrize("norm", ["l2", "linf"])
def test_the_adversary_does_not_move_the_intercept(norm):
    x, y = theory.sample(MU, SIGMA, 500, prior=0.85, sigma_negative=np.eye(2))

    def loss(fit):
        return np.logaddexp(0, 0.2 * np.linalg.norm(fit[:2], DUAL[norm]) - y * (x @ fit[:2] + fit[2])).mean()

    direct = optimize.minimize(loss, [1, 1, 1], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12}).x
    assert theory.fit_logistic(x, y, 0.2, norm=norm, fit_intercept=True) == pytest.approx(direct, abs=5e-3)


def test_daat_with_an_intercept_does_not_depend_on_the_origin():
    x, y = theory.sample(MU, 3 * SIGMA, 500, prior=0.7)
    here, there = (theory.fit_daat(points, y, 0.4, rounds=4, fit_intercept=True) for points in (x, x + 1))
    assert here.radii.min() < 0.1
    assert there.radii == pytest.approx(here.radii, abs=1e-3)
    assert there.w == pytest.approx([*here.w[:2], here.w[2] - here.w[:2].sum()], abs=1e-2)
