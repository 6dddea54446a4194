// dt.theory's formulae, in the plane. A model is { mu, sigma, eps, norm }. The library's chapters derive each one.

import { bisect, clamp, dot, length, matrixFunction, minus, principalAxes, solve, transform } from "./algebra.js";

/** The least-squares step of μ towards the origin, within a circle, has the form τ(Σ + τI)⁻¹μ. */
function robustAgainstCircle({ mu, sigma }, radius) {
  const [[a, b], [, d]] = sigma;
  const ridge = (tau) => solve([[a + tau, b], [b, d + tau]], mu);
  return ridge(bisect((tau) => tau * length(ridge(tau)) - radius, 0, 2 * (a + d) * radius / (length(mu) - radius)));
}

/** Within a square, the step ends on one of the four sides. */
function robustAgainstSquare({ mu, sigma }, radius) {
  const left = [[0, 1], [1, 0]].flatMap(([i, j]) =>
    [radius, -radius].map((side) => {
      const step = [side, side];
      step[j] = clamp(mu[j] - sigma[i][j] / sigma[i][i] * (mu[i] - side), -radius, radius);
      return minus(mu, step);
    })
  );
  const distance = (mean) => dot(mean, solve(sigma, mean));
  return solve(sigma, left.reduce((best, mean) => distance(mean) < distance(best) ? mean : best));
}

// The fits round off a norm's corner over this width.
const ROUNDING = 1e-3;

/** All that differs between norms. `smooth` gives the rounded dual norm of w, its gradient and its Hessian. */
export const NORMS = {
  l2: {
    label: "L2",
    dualIndex: "₂",
    size: length,
    dual: length,
    robust: robustAgainstCircle,
    hasGaussianFit: true,
    smooth([x, y]) {
      const size = Math.hypot(x, y, ROUNDING), p = x / size, q = y / size;
      return { size, push: [p, q], bend: [(1 - p * p) / size, -p * q / size, (1 - q * q) / size] };
    },
  },
  linf: {
    label: "L∞",
    dualIndex: "₁",
    size: (v) => Math.max(Math.abs(v[0]), Math.abs(v[1])),
    dual: (v) => Math.abs(v[0]) + Math.abs(v[1]),
    robust: robustAgainstSquare,
    hasGaussianFit: false,
    smooth([x, y]) {
      const p = Math.hypot(x, ROUNDING), q = Math.hypot(y, ROUNDING);
      return { size: p + q, push: [x / p, y / q], bend: [ROUNDING ** 2 / p ** 3, 0, ROUNDING ** 2 / q ** 3] };
    },
  },
};

export function covariance(spread1, spread2, correlation) {
  const shared = correlation * spread1 * spread2;
  return [[spread1 ** 2, shared], [shared, spread2 ** 2]];
}

export const spreadAlong = (sigma, w) => Math.sqrt(dot(w, transform(sigma, w)));

/** Theorem 1's z, whose Φ is the error under an attack of this radius. */
export function score({ mu, sigma, norm }, w, radius = 0) {
  return (radius * NORMS[norm].dual(w) - dot(mu, w)) / spreadAlong(sigma, w);
}

/** The w with the least error under an attack of this radius; zero if none beats chance. */
export function robustDirection(model, radius) {
  const norm = NORMS[model.norm], reach = norm.size(model.mu);
  if (radius >= reach * (1 - 1e-9)) return [0, 0];
  return radius <= reach * 1e-12 ? solve(model.sigma, model.mu) : norm.robust(model, radius);
}

/** Σ_r⁻¹μ, the w of a Gaussian fitted against an L2 adversary. */
export function gaussianDirection({ mu, sigma }, radius) {
  const { variances } = principalAxes(sigma);
  const core = (variance, t) => variance / 2 + Math.sqrt(variance * t + variance ** 2 / 4);
  const step = (t) => length(variances.map((variance) => Math.sqrt(variance) * t / core(variance, t)));
  const t = bisect((t) => step(t) - radius, 0, 2 * radius * (radius + Math.sqrt(variances[1])));
  return solve(matrixFunction(sigma, (variance) => core(variance, t) + t), mu);
}

/** The smallest fixed radius, up to ε, whose direction is as good as w on both errors. */
export function matchingRadius(model, w) {
  const scoreAt = (radius) => score(model, robustDirection(model, radius));
  const goal = Math.min(score(model, w), scoreAt(model.eps));
  return bisect((radius) => scoreAt(radius) - goal + 1e-12 * Math.abs(goal), 0, model.eps);
}
