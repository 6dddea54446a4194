// Everything that the explorer shows of one state: dt.theory.study, for the browser.

import {
  angleOf,
  cholesky,
  direction,
  dot,
  evenSteps,
  length,
  plus,
  solve,
  times,
  transform,
  unit,
} from "./algebra.js";
import { covariance, gaussianDirection, matchingRadius, NORMS, robustDirection, score } from "./gaussian.js";
import { fitDaat } from "./logistic.js";
import { normalCdf } from "./normal.js";

export const SHOWN_WITH_BALLS = 70;
const FITS = { logistic: robustDirection, gaussian: gaussianDirection };

export function modelOf({ mu1, mu2, spread1, spread2, correlation, eps, norm }) {
  return { mu: [mu1, mu2], sigma: covariance(spread1, spread2, correlation), eps, norm };
}

/** A w of zero is no classifier, and its errors are NaN. */
function errorsOf(model, w) {
  return { natural: normalCdf(score(model, w)), attacked: normalCdf(score(model, w, model.eps)) };
}

export const boundaryOf = (model, w) => ({ w: unit(w), angle: angleOf(w), ...errorsOf(model, w) });

export const fitKinds = (model) => NORMS[model.norm].hasGaussianFit ? ["logistic", "gaussian"] : ["logistic"];

export const errorsByAngle = (model, angles) => angles.map((at) => ({ at, ...errorsOf(model, direction(at)) }));

/** The fits turn fastest at small radii, so those are the closest together. */
export function errorsByRadius(model, kind, widest, count = 25) {
  const radii = evenSteps(0, 1, count).map((share) => widest * share ** 1.5);
  return radii.map((at) => ({ at, ...errorsOf(model, FITS[kind](model, at)) }));
}

/** The fixed radius that is as good as a boundary on both errors, its own boundary, and whether the two are the same. */
export function fixedMatch(model, { w }) {
  const radius = matchingRadius(model, w), boundary = boundaryOf(model, robustDirection(model, radius));
  return { radius, ...boundary, same: dot(w, boundary.w) > direction(0.5)[0] };
}

/** `noise` holds the standard normal draws behind the points, whose labels are +1 and −1 in turn. */
export function pointsOf({ mu, sigma }, noise) {
  const root = cholesky(sigma);
  return noise.map((z, i) => {
    const y = i % 2 ? -1 : 1;
    return { x: plus(times(y, mu), transform(root, z)), y };
  });
}

export const signed = ({ x, y }) => times(y, x);
export const isShrunk = ({ radius }, eps) => radius < eps * (1 - 1e-6);

export function study(state, noise) {
  const model = modelOf(state), { mu, sigma, eps } = model, w = direction(state.angle), best = solve(sigma, mu);
  const fits = { chosen: w, bayes: best };
  if (eps) { for (const kind of fitKinds(model)) fits[kind] = FITS[kind](model, eps); }
  const boundaries = {};
  for (const [name, fit] of Object.entries(fits)) if (length(fit)) boundaries[name] = boundaryOf(model, fit);

  let points = pointsOf(model, noise), daatTurned = false;
  if (state.daat && boundaries.logistic?.attacked > 1e-4) {
    points = points.slice(0, SHOWN_WITH_BALLS);
    const { path, radii } = fitDaat(model, state.rho, points.map(signed));
    points.forEach((point, i) => point.radius = radii[i]);
    boundaries.daat = boundaryOf(model, path.at(-1));
    boundaries.daat_before = boundaryOf(model, path.at(-2));
    daatTurned = dot(unit(path[0]), boundaries.daat.w) < direction(0.01)[0];
  }
  const scores = { z: score(model, w), zAttacked: score(model, w, eps), zBayes: -Math.sqrt(dot(mu, best)) };
  return { ...model, boundaries, points, daatTurned, ...scores };
}

/** The share of points of class +1 that w gets wrong, with Wilson's 95% interval. Class −1 is their mirror image. */
export function countMistakes({ mu, sigma }, w, noise) {
  const [[a], [b, d]] = cholesky(sigma), along = [a * w[0] + b * w[1], d * w[1]], margin = dot(mu, w);
  const n = noise.length, wrong = noise.filter((z) => margin + dot(z, along) <= 0).length, z = 1.959963984540054;
  const centre = (wrong + z * z / 2) / (n + z * z),
    half = z * Math.sqrt(wrong * (1 - wrong / n) + z * z / 4) / (n + z * z);
  return { error: wrong / n, low: wrong ? centre - half : 0, high: wrong < n ? centre + half : 1 };
}
