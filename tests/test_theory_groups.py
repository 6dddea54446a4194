"""The model with groups, and Theorem 1's model fitted to samples."""

import numpy as np
import pytest
from scipy import optimize, stats

import daat_toolkit as dt
from daat_toolkit import theory
from daat_toolkit.theory.estimation import _left_out_margins

FAR, NEAR = ([2, 0.3], np.diag([1, 0.01])), ([0.45, 0.08], np.diag([1, 0.001]))
DUAL = {"l2": 2, "linf": 1}


def errors(w, mu, sigma, eps, norm="l2"):
    """The natural error and the error under attack of each row of w."""
    spread, lost = np.sqrt((w @ sigma * w).sum(-1)), eps * np.linalg.norm(w, DUAL[norm], axis=-1)
    return stats.norm.cdf(np.array([-w @ mu, lost - w @ mu]) / spread)


def directions(count):
    angles = np.linspace(0, np.pi / 2, count)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("seed", range(12))
def test_no_weights_do_better_than_a_groups_best_radius(seed):
    random, norm = np.random.default_rng(seed), ["l2", "linf"][seed % 2]
    mu, root = random.normal(size=3), random.normal(size=(3, 3)) * [1, 0.3, 0.05]
    sigma, eps, weight = root @ root.T, random.uniform(0.2, 0.9) * np.abs(mu).max(), random.uniform(0.05, 0.95)

    def cost(w):
        return [1 - weight, weight] @ errors(w, mu, sigma, eps, norm)

    starts = random.normal(size=(4000, 3)) @ np.linalg.inv(root)
    starts = np.concatenate([starts, random.normal(size=(4000, 3))])
    options = {"xatol": 1e-7, "fatol": 1e-12}
    direct = optimize.minimize(cost, starts[cost(starts).argmin()], method="Nelder-Mead", options=options).fun
    (radius,) = theory.best_radii([(mu, sigma)], eps, norm, weight=weight)
    assert cost(theory.robust_direction(mu, sigma, radius, norm)) <= direct + 1e-10


@pytest.mark.parametrize("weight", [0, 0.3, 0.42, 0.5, 1])
def test_the_best_radii_match_a_search_over_every_angle(weight):
    for group, radius in zip((FAR, NEAR), theory.best_radii([FAR, NEAR], 0.4, weight=weight), strict=True):
        searched = ([1 - weight, weight] @ errors(directions(200_001), *group, 0.4)).min()
        found = [1 - weight, weight] @ errors(theory.robust_direction(*group, radius), *group, 0.4)
        assert found == pytest.approx(searched, abs=1e-7)


def test_the_lead_is_over_the_best_single_radius_that_is_as_accurate():
    groups, ws = [FAR, NEAR], np.array([[1, 2], [1, 150]])
    found = theory.group_errors(ws, groups, 0.4)
    assert found[:2] == pytest.approx(np.mean([errors(w, *group, 0.4) for w, group in zip(ws, groups, strict=True)], 0))
    radii = np.linspace(0, 0.1, 201)
    singles = [np.array([theory.robust_direction(*group, radius) for radius in radii]) for group in groups]
    natural, attacked = np.mean([errors(w, *group, 0.4) for w, group in zip(singles, groups, strict=True)], 0)
    assert found.lead == pytest.approx(attacked[natural <= found.natural].min() - found.attacked, abs=1e-3)
    assert found.lead > 0.1


def test_daat_leads_with_unlike_groups_and_not_with_like_ones():
    far, near = (theory.fit_daat(*theory.sample(*group, 3000, seed=4), 0.4, rho=0.05) for group in (FAR, NEAR))
    assert far.radii.mean() > 0.25 and near.radii.mean() < 0.1
    assert 0.1 < theory.group_errors([far.w, near.w], [FAR, NEAR], 0.4).lead < 0.135
    assert theory.group_errors([far.w, far.w], [FAR, FAR], 0.4).lead == pytest.approx(0, abs=1e-8)


X, Y = theory.sample([1, 0.5], np.eye(2), 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.best_radii([], 0.4), "one pair"),
        (lambda: theory.best_radii([FAR, NEAR], 0.5), r"groups\[1\]"),
        (lambda: theory.best_radii([FAR], 0.4, weight=30), "weight=30"),
        (lambda: theory.group_errors([[1, 1]], [FAR, NEAR], 0.4), "one w for each"),
        (lambda: theory.fit_gaussians(X, np.arange(10) % 3), "two classes"),
        (lambda: theory.fit_gaussians(X, Y[:5]), "one label for each"),
        (lambda: theory.fit_gaussians(np.zeros((10, 3, 64, 64)), Y), "smaller images"),
        (lambda: theory.fit_gaussians(Y, Y), "all the same"),
        (lambda: theory.fit_gaussians(X[:, [0, 0]], Y, ridge=0), "ridge=0"),
        (lambda: theory.fit_gaussians(X, Y).transform(X, Y + 1), "labels"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_fit_is_the_pooled_estimate_of_unequal_classes():
    x = np.random.default_rng(0).integers(256, size=(30, 2, 2), dtype=np.uint8)
    names, rows = np.where(np.arange(30) < 10, "shirt", "coat"), x.reshape(30, 4) / 255
    mu, sigma = fit = theory.fit_gaussians(x, names, ridge=0.5)
    assert mu == pytest.approx((rows[:10].mean(0) - rows[10:].mean(0)) / 2)
    assert sigma == pytest.approx((9 * np.cov(rows[:10].T) + 19 * np.cov(rows[10:].T)) / 28 + 0.5 * np.eye(4))
    points, y = fit.transform(x, names)
    assert points[y == 1].mean(0) == pytest.approx(mu) and points[y == -1].mean(0) == pytest.approx(-mu)


def test_left_out_margins_are_those_of_fitting_again():
    x, y = theory.sample([1, 0.5, 0], np.diag([1, 2, 0.1]), 12, prior=0.7)
    fit, expected = theory.fit_gaussians(x, y, ridge=0.2), []
    for row in range(12):
        others = theory.fit_gaussians(np.delete(x, row, 0), np.delete(y, row), ridge=0.2)
        sigma = (others.sigma - 0.2 * np.eye(3)) * 9 / 10 + 0.2 * np.eye(3)  # with the whole fit's divisor
        expected.append(y[row] * (x[row] - others.midpoint) @ np.linalg.solve(sigma, others.mu))
    variances, axes = np.linalg.eigh(fit.sigma)
    residuals, sizes = y[:, None] * (x - fit.midpoint) - fit.mu, (y[:, None] == y).sum(1)
    assert _left_out_margins(fit.mu @ axes, residuals @ axes, sizes, variances) == pytest.approx(expected)


def test_the_predicted_errors_hold_on_test_images():
    data = dt.load_data()
    train, test = (split[(split.y == 0) | (split.y == 6)] for split in (data.train, data.test))
    mu, sigma = fit = theory.fit_gaussians(*train)
    x, y = fit.transform(*test)
    for radius in (0, 0.5):
        w = theory.robust_direction(mu, sigma, radius)
        for eps in (0, 0.5):
            counted = stats.binomtest(int((y * (x @ w) <= eps * np.linalg.norm(w)).sum()), len(y)).proportion_ci()
            assert counted.low < theory.linear_error(w, mu, sigma, eps) < counted.high
