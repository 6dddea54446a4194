import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from daat_toolkit import theory

MU, SIGMA = np.array([2, 0.4]), np.diag([2, 0.04])
DUAL = {"l2": 2, "linf": 1}
seeds, dimensions, norms = st.integers(0, 10_000), st.integers(1, 6), st.sampled_from(["l2", "linf"])


def random_classes(seed, dimension):
    random = np.random.default_rng(seed)
    root = random.normal(size=(dimension, dimension))
    return random.normal(size=dimension), root @ root.T + 0.1 * np.eye(dimension), random


def errors(w, eps=0.4):
    return [theory.linear_error(w, MU, SIGMA), theory.linear_error(w, MU, SIGMA, eps)]


@pytest.mark.parametrize(
    ("mu", "sigma", "expected"),
    [
        ([1, 1], np.eye(2), 0.0786496035251),
        ([1, 0.5], [[1, 0.8], [0.8, 1]], 0.131776238641),
        ([10, 0], np.eye(2), 7.61985302416e-24),
        (MU, SIGMA, 0.00715293921771),
        ([0, 0], np.eye(2), 0.5),
    ],
)
def test_bayes_error_reference_values(mu, sigma, expected):
    assert theory.bayes_error(mu, sigma) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_linear_error_reference_values_at_any_scale_of_w(scale):
    attacks = [(0, "l2"), (0.3, "l2"), ("3/10", "linf")]
    found = [theory.linear_error([scale, scale], MU, SIGMA, *attack) for attack in attacks]
    assert found == pytest.approx([0.0464459704419, 0.0832876998425, 0.103789221168], rel=1e-10)


@pytest.mark.parametrize("norm", ["l2", "linf"])
def test_linear_error_is_the_integral_over_the_points_that_can_be_pushed_across(norm):
    mu, sigma, w, eps = [1, 0.5], [[1, 0.6], [0.6, 2]], np.array([-0.3, 1.0]), 0.25
    angles = np.linspace(0, 2 * np.pi, 8001)
    edge = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    edge *= eps / np.linalg.norm(edge, 2 if norm == "l2" else np.inf, axis=1, keepdims=True)
    push, density = -(edge @ w).min(), stats.multivariate_normal(mu, sigma).pdf

    def column(x1):
        return integrate.fixed_quad(lambda x2: density(np.c_[0 * x2 + x1, x2]), -14, push - w[0] * x1, n=60)[0]

    assert theory.linear_error(w, mu, sigma, eps, norm) == pytest.approx(integrate.quad(column, -8, 10)[0], abs=1e-7)


def test_bayes_error_is_half_the_overlap_of_the_densities():
    mu, sigma, ticks = np.array([1, -0.3]), [[0.7, 0.4], [0.4, 1.5]], np.linspace(-8, 8, 601)
    grid = np.stack(np.meshgrid(ticks, ticks), axis=-1)
    overlap = np.minimum(*(stats.multivariate_normal(sign * mu, sigma).pdf(grid) for sign in (1, -1)))
    assert theory.bayes_error(mu, sigma) == pytest.approx(overlap.sum() * (16 / 600) ** 2 / 2, abs=1e-4)


@given(seeds, dimensions)
def test_no_direction_beats_the_bayes_direction(seed, dimension):
    mu, sigma, random = random_classes(seed, dimension)
    least, best = theory.bayes_error(mu, sigma), theory.bayes_direction(mu, sigma)
    assert theory.linear_error(best, mu, sigma) == pytest.approx(least, rel=1e-9)
    for w in best + 0.1 * random.normal(size=(10, dimension)):
        assert theory.linear_error(w, mu, sigma) >= least * (1 - 1e-9)
    assert theory.whitening(sigma) @ sigma @ theory.whitening(sigma) == pytest.approx(np.eye(dimension), abs=1e-9)


@given(seeds, dimensions, norms, st.floats(0, 0.95))
def test_direct_minimisation_finds_nothing_better_than_the_robust_direction(seed, dimension, norm, share):
    mu, sigma, _ = random_classes(seed, dimension)
    eps = share * np.linalg.norm(mu, 2 if norm == "l2" else np.inf)

    def c(w):
        return (eps * np.linalg.norm(w, DUAL[norm]) - mu @ w) / np.sqrt(w @ sigma @ w)

    ours = theory.robust_direction(mu, sigma, eps, norm)
    for start in (mu, ours):
        assert c(ours) <= optimize.minimize(c, start, method="Nelder-Mead", options={"maxfev": 300}).fun + 1e-8


@given(seeds, dimensions, norms, st.floats(0, 0.95), st.sampled_from([0, 0.05, 1, 100]))
def test_a_fixed_radius_is_as_good_as_any_direction_on_both_errors(seed, dimension, norm, share, scatter):
    mu, sigma, random = random_classes(seed, dimension)
    eps = share * np.linalg.norm(mu, 2 if norm == "l2" else np.inf)
    w = theory.robust_direction(mu, sigma, random.uniform(0, eps), norm) + scatter * random.normal(size=dimension)
    radius = theory.matching_radius(w, mu, sigma, eps, norm)
    match = theory.robust_direction(mu, sigma, radius, norm)
    assert 0 <= radius <= eps
    for attack in (0, eps):
        ours, theirs = (theory.linear_error(v, mu, sigma, attack, norm) for v in (match, w))
        assert ours <= theirs + 1e-6


def test_the_matching_radius_is_the_smallest_that_drops_a_feature():
    assert theory.matching_radius([1, 0], MU, SIGMA, 0.9, "linf") == pytest.approx(0.4)


@pytest.mark.parametrize(("eps", "norm"), [(np.hypot(2, 0.4), "l2"), (2, "linf"), (7, "linf")])
def test_an_adversary_who_reaches_the_origin_leaves_no_direction(eps, norm):
    assert theory.robust_direction(MU, SIGMA, eps, norm).tolist() == [0, 0]


def test_robust_covariance_solves_the_min_max_problem():
    spreads, eps = np.sqrt(np.diag(SIGMA)), 0.3

    def worst_negative_log_likelihood(log_variances):
        def gain(angle):
            stretched = spreads + eps * np.array([np.cos(angle), np.sin(angle)])
            return -(stretched**2 / np.exp(log_variances) + log_variances).sum()

        return -optimize.minimize_scalar(gain, bounds=(0, np.pi / 2), options={"xatol": 1e-10}).fun

    options = {"xatol": 1e-7, "fatol": 1e-14}
    direct = np.exp(
        optimize.minimize(worst_negative_log_likelihood, [0.5, -1], method="Nelder-Mead", options=options).x
    )
    assert theory.robust_covariance(SIGMA, eps) == pytest.approx(np.diag(direct), abs=1e-5)
    assert theory.robust_covariance(SIGMA, eps) == pytest.approx(np.diag([2.268799, 0.235742]), abs=1e-6)


@given(seeds, dimensions, st.sampled_from([0, 1e-9, 0.3, 1e4]))
def test_robust_covariance_of_round_clouds_and_of_turned_ones(seed, dimension, eps):
    round_fit = (1.5 + eps / np.sqrt(dimension)) ** 2 * np.eye(dimension)
    assert theory.robust_covariance(1.5**2 * np.eye(dimension), eps) == pytest.approx(round_fit, rel=1e-9)
    _, sigma, random = random_classes(seed, dimension)
    turn = np.linalg.qr(random.normal(size=sigma.shape))[0]
    turned = turn @ theory.robust_covariance(sigma, eps) @ turn.T
    assert theory.robust_covariance(turn @ sigma @ turn.T, eps) == pytest.approx(turned, abs=1e-9 * turned.max())


@pytest.mark.parametrize(("mu", "eps"), [(MU, 0), (MU, 0.3), (10 * MU, 0), (-10 * MU, 0)])
def test_the_monte_carlo_interval_is_scipys_exact_one(mu, eps):
    found = theory.monte_carlo_error([1, 1], mu, SIGMA, eps, "linf", n=20_000)
    exact = stats.binomtest(round(found.error * 20_000), 20_000).proportion_ci(method="exact")
    assert (found.low, found.high) == pytest.approx(tuple(exact), abs=1e-9)
    assert found.error == pytest.approx(theory.linear_error([1, 1], mu, SIGMA, eps, "linf"), abs=0.009)


@pytest.mark.parametrize("norm", ["l2", "linf"])
def test_the_logistic_fit_minimises_its_loss(norm):
    mu, sigma, random = random_classes(1, 3)
    x, y = theory.sample(mu, sigma, 500)
    radii, weights = random.uniform(0, 0.4, 500), random.uniform(size=500)

    def loss(w):
        return np.average(np.logaddexp(0, radii * np.linalg.norm(w, DUAL[norm]) - y * (x @ w)), weights=weights)

    direct = optimize.minimize(loss, mu, method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12})
    assert theory.fit_logistic(x, y, radii, norm=norm, weights=weights) == pytest.approx(direct.x, abs=5e-3)


def test_the_logistic_fit_stays_finite_on_separable_points_and_vanishes_against_an_unbeatable_adversary():
    x, y = theory.sample([5, 0], np.eye(2) / 10, 50)
    assert (np.sign(x @ theory.fit_logistic(x, y)) == y).all()
    assert np.abs(theory.fit_logistic(x, y, eps=20)).max() < 1e-3


def test_the_toy_table():
    x, y = theory.sample(MU, SIGMA, 20_000, seed=1)
    assert errors(theory.fit_logistic(x, y, 0.4)) == pytest.approx([0.033, 0.097], abs=0.002)
    assert errors(theory.robust_direction(MU, SIGMA, 0.4)) == pytest.approx([0.033, 0.097], abs=0.001)
    assert errors(theory.fit_daat(x, y, 0.4, rho=0.3).w) == pytest.approx([0.015, 0.111], abs=0.002)
    assert errors(theory.robust_direction(MU, SIGMA, 0.27)) == pytest.approx([0.015, 0.111], abs=0.002)
    # At ρ = 0.05 the error under attack swings from round to round, between about 13% and 15%.
    natural, attacked = errors(theory.fit_daat(x, y, 0.4, rho=0.05).w)
    assert (natural, attacked) == (pytest.approx(0.009, abs=0.0015), pytest.approx(0.143, abs=0.015))


def test_daat_that_tolerates_any_overstep_is_at():
    x, y = theory.sample(MU, SIGMA, 500)
    fit = theory.fit_daat(x, y, 0.4, rho=1)
    assert (fit.radii == 0.4).all()
    assert fit.w == pytest.approx(theory.fit_logistic(x, y, 0.4))


def test_changing_a_study_does_not_change_the_next():
    first = theory.study(MU, SIGMA, [1, 1], eps=0.4, rho=0.3)
    first.radii[:] = first.control.at[:] = 0
    second = theory.study(MU, SIGMA, [1, 1], eps=0.4, rho=0.3)
    assert (second.radii.max(), second.control.at[-1]) == (0.4, 0.4)


POINTS = np.array([[1.0, 0], [-1, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.bayes_error([1, 1, 1], SIGMA), "3 entries but sigma has 2 rows"),
        (lambda: theory.bayes_error([1, np.nan], SIGMA), "NaN"),
        (lambda: theory.bayes_error("mean", SIGMA), "vector of numbers"),
        (lambda: theory.bayes_error([], SIGMA), "at least one entry"),
        (lambda: theory.bayes_error(MU, [2, 0.04]), "must be a matrix"),
        (lambda: theory.bayes_error(MU, [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: theory.bayes_error(MU, [[1, 0, 0], [0, 1, 0]]), "square"),
        (lambda: theory.bayes_error(MU, [[1, 1], [1, 1]]), "positive definite"),
        (lambda: theory.bayes_error(MU, np.outer([0.1, 0.3], [0.1, 0.3])), "positive definite"),
        (lambda: theory.linear_error([0, 0], MU, SIGMA), "not all zero"),
        (lambda: theory.linear_error([1], MU, SIGMA), "2 entries"),
        (lambda: theory.linear_error([1, 1], MU, SIGMA, -0.1), "at least 0"),
        (lambda: theory.linear_error([1, 1], MU, SIGMA, norm="l1"), "Unknown norm"),
        (lambda: theory.robust_covariance(SIGMA, np.inf), "finite"),
        (lambda: theory.monte_carlo_error([1, 1], MU, SIGMA, n=0), "at least 1"),
        (lambda: theory.fit_logistic(POINTS, [1, 0]), r"2 \* y - 1"),
        (lambda: theory.fit_logistic(POINTS, [1, -1], [0.1]), "one radius or 2"),
        (lambda: theory.fit_logistic(POINTS, [1, -1], weights=[0, 0]), "not all zero"),
        (lambda: theory.fit_daat(POINTS, [1, -1], 0.1, rho=-1), "rho"),
        (lambda: theory.bayes_error(MU, SIGMA, prior=1), "prior=1"),
        (lambda: theory.sample(MU, SIGMA, 5, prior="half"), "prior='half'"),
        (lambda: theory.bayes_error(MU, SIGMA, sigma_negative=np.eye(3)), "sigma_negative has 3 rows"),
        (lambda: theory.linear_error([1, 1], MU, SIGMA, sigma_negative=-SIGMA), "sigma_negative has eigenvalues"),
        (lambda: theory.linear_error([1, 1], MU, SIGMA, intercept=np.nan), "intercept=nan"),
        (lambda: theory.matching_radius([1, 1], MU, SIGMA, 3), "No direction beats chance"),
        (lambda: theory.study([1, 1, 1], np.eye(3), [1, 1, 1]), "in the plane"),
        (lambda: theory.study(MU, SIGMA, [1, 1], rho="high"), "rho"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.integration
def test_the_theory_and_its_widget_do_not_load_torch():
    code = "import sys, daat_toolkit as dt; dt.widgets.TheoremExplorer(preset='daat'); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
