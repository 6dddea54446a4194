// Two groups, each with its own classifier: dt.theory.group_errors and the scene around it, for the browser.

import { bisect, evenSteps, length } from "./algebra.js";
import { covariance, robustDirection } from "./gaussian.js";
import { fitDaat } from "./logistic.js";
import { boundaryOf, pointsOf, SHOWN_WITH_BALLS, signed } from "./study.js";

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const overall = (boundaries) => ({
  natural: mean(boundaries.map(({ natural }) => natural)),
  attacked: mean(boundaries.map(({ attacked }) => attacked)),
});
const trainedAt = (model, radius) => boundaryOf(model, robustDirection(model, radius));

/** Each group is [μ₁, μ₂, σ₁, σ₂]. `alike` moves the near one towards the far one. */
function modelsOf({ alike, eps, norm }, { far, near }) {
  return [far, near.map((value, i) => (1 - alike) * value + alike * far[i])].map(([mu1, mu2, spread1, spread2]) => (
    { mu: [mu1, mu2], sigma: covariance(spread1, spread2, 0), eps, norm }
  ));
}

/** One group's points with their training radii, its boundary, and the least of each error that it allows. */
function trained(model, { daat, rho, radius }, points) {
  const fit = daat && fitDaat(model, rho, points.map(signed));
  const radii = fit ? fit.radii : points.map(() => radius);
  return {
    points: points.map((point, i) => ({ ...point, radius: radii[i] })),
    radius: mean(radii),
    boundary: fit ? boundaryOf(model, fit.path.at(-1)) : trainedAt(model, radius),
    least: { natural: trainedAt(model, 0).natural, attacked: trainedAt(model, model.eps).attacked },
  };
}

/** There is no `result` without an attack, or with one that no w of the near group can beat. */
export function groupStudy(state, ends, noise) {
  const { eps, daat } = state, models = modelsOf(state, ends);
  const drawn = models.map((model) => ({ ...model, points: pointsOf(model, noise.slice(0, SHOWN_WITH_BALLS)) }));
  if (!eps || !length(robustDirection(models[1], eps))) return { groups: drawn, eps, daat };
  const groups = drawn.map((group) => ({ ...group, ...trained(group, state, group.points) }));
  const single = (radius) => ({ radius, ...overall(models.map((model) => trainedAt(model, radius))) });
  const result = overall(groups.map(({ boundary }) => boundary));
  const control = single(bisect((radius) => single(radius).natural - result.natural * (1 + 1e-12), 0, eps));
  const curve = evenSteps(0, eps, 401).map(single);
  return { groups, eps, daat, result, control, curve, lead: control.attacked - result.attacked };
}
