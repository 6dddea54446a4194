// One sentence on what the picture shows. It is written from the numbers, so it stays true wherever things are dragged.

import { angleOf, direction, dot, length, wrapped } from "./algebra.js";
import { NORMS } from "./gaussian.js";
import { boundaryOf, fixedMatch } from "./study.js";

export const decimals = (value, places = 2) => (Number(value.toFixed(places)) + 0).toFixed(places).replace("-", "−");
export const degrees = (angle) => `${decimals(angle, 0)}°`;

/** An error rate, in at most six characters where it can be. */
export function rate(error) {
  if (error >= 1e-4) return `${(100 * error).toPrecision(error < 1e-3 ? 2 : 3)}%`;
  return error ? error.toExponential(1) : "0%";
}

function withoutAttack(found) {
  const { mu, sigma, boundaries: { chosen, bayes } } = found,
    along = boundaryOf(found, direction(Math.round(angleOf(mu))));
  const off = Math.abs(wrapped(chosen.angle - bayes.angle)),
    best = `${degrees(bayes.angle)}, and errs ${rate(bayes.natural)}`;
  const yours = off <= 0.5 ? "Yours is there." : `Yours is ${degrees(off)} away: drag it, and watch the red area.`;
  if (sigma[0][0] === sigma[1][1] && !sigma[0][1]) {
    return `Round clouds are equally noisy in every direction, so the best w points straight along μ, at ${best}. ${yours}`;
  }
  if (Math.abs(wrapped(along.angle - bayes.angle)) < 1) {
    return `μ lies close to an axis of the ellipse, so the best w still points along it, at ${best}. ${yours}`;
  }
  return `A w along μ, at ${degrees(angleOf(mu))}, errs ${rate(along.natural)}. The best w, Σ⁻¹μ, turns away from ` +
    `the clouds' long, noisy axis, to ${best}. ${yours}`;
}

function whitened({ z, zBayes }) {
  const side = z > 0 ? "on the wrong side of" : "from";
  return `Whitened, each class is a standard normal, and only its coordinate along w decides. Your boundary is ` +
    `${decimals(Math.abs(z))} ${side} the mean. No w puts it further than the origin, √(μᵀΣ⁻¹μ) = ${
      decimals(-zBayes)
    }.`;
}

function underAttack({ mu, eps, norm, boundaries: { bayes, logistic } }) {
  const price = `Natural error goes from ${rate(bayes.natural)} to ${rate(logistic.natural)}`;
  const attack = `An ${NORMS[norm].label} attack of ${decimals(eps)}`;
  const dropped = [0, 1].find((i) => Math.abs(logistic.w[i]) < 1e-9 && Math.abs(bayes.w[i]) > 0.01);
  if (dropped !== undefined) {
    const feature = `x${"₁₂"[dropped]}`;
    const why = Math.abs(mu[dropped]) <= eps
      ? `can wipe out ${feature}'s mean of ${decimals(mu[dropped])}`
      : `makes ${feature} cost more than it gives`;
    return `${attack} ${why}, so adversarial training (AT) gives ${feature} no weight at all. ${price}, and error ` +
      `under attack from ${rate(bayes.attacked)} to ${rate(logistic.attacked)}.`;
  }
  const harm = `${attack} takes the most accurate w from ${rate(bayes.natural)} error to ${rate(bayes.attacked)}.`;
  if (Math.abs(wrapped(logistic.angle - bayes.angle)) < 0.5) {
    return `${harm} No other w does noticeably better, so here robustness costs no accuracy.`;
  }
  return `${harm} Adversarial training (AT) turns from ${degrees(bayes.angle)} to ${degrees(logistic.angle)} and ` +
    `holds that to ${rate(logistic.attacked)}. The price is ${rate(logistic.natural)} natural error.`;
}

function beyondTheMargin({ mu, eps, norm, boundaries: { chosen, logistic } }) {
  return `ε is beyond your w's margin: the attack takes ${decimals(eps * NORMS[norm].dual(chosen.w))} from a mean of ` +
    `${decimals(dot(mu, chosen.w))}, so you err more often than a coin. Adversarial training (AT) turns to ` +
    `${degrees(logistic.angle)}, and errs ${rate(logistic.attacked)} under attack.`;
}

function withDaat(found) {
  const { logistic, daat } = found.boundaries, match = fixedMatch(found, daat);
  return `DAAT shrinks the balls that reach too far past the Bayes boundary. Against AT, natural error goes from ` +
    `${rate(logistic.natural)} to ${rate(daat.natural)}, and under attack from ${rate(logistic.attacked)} to ` +
    `${rate(daat.attacked)}. One fixed radius of ${decimals(match.radius)} does ${
      match.same ? "the same" : "better on both"
    }.`;
}

function atTheLimit(found) {
  const match = fixedMatch(found, found.boundaries.chosen);
  return `Drag w, and try to reach the shaded corner. No method of training can: every w is matched or beaten by AT ` +
    `at one fixed radius. Yours is ${match.same ? "matched" : "beaten"} by the radius ${decimals(match.radius)}.`;
}

export function sentence(found, { whiten, daat, chart }) {
  const { mu, eps, norm, z, zAttacked, boundaries } = found;
  if (!length(mu)) {
    return "With μ = 0 the two classes are the same, so every boundary is wrong half the time, and more often under " +
      "attack. Drag μ away from the origin.";
  }
  if (eps && !boundaries.logistic) {
    return `ε = ${decimals(eps)} is beyond the margin: the adversary can push both means to the origin, which is ` +
      `${
        decimals(NORMS[norm].size(mu))
      } away. No w beats a coin, and adversarial training gives up, with w = 0. Lower ε.`;
  }
  if (boundaries.daat) return withDaat(found);
  if (daat) {
    return "DAAT has nothing to trade, because next to no point is at risk from the attack. Raise ε, or drag μ inwards.";
  }
  if (whiten) return whitened(found);
  if (eps && chart === "trade-off") return atTheLimit(found);
  if (z > 1e-9) {
    return `Your w points away from μ, so it swaps the classes and errs ${
      rate(boundaries.chosen.natural)
    }, worse than a coin. Turn it round.`;
  }
  if (eps && zAttacked > 0) return beyondTheMargin(found);
  return eps ? underAttack(found) : withoutAttack(found);
}
