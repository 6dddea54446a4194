// One sentence on what the drawing shows. It is written from the numbers, so it stays true wherever things are dragged.

import { angleOf, dot, length, wrapped } from "./algebra.js";
import { NORMS } from "./gaussian.js";
import { fixedMatch, isShrunk } from "./study.js";

export const decimals = (value, places = 2) => (Number(value.toFixed(places)) + 0).toFixed(places).replace("-", "−");
export const degrees = (angle) => `${decimals(angle, 0)}°`;

/** An error rate, in at most six characters where it can be. */
export function rate(error) {
  if (error >= 1e-4) return `${(100 * error).toPrecision(error < 1e-3 ? 2 : 3)}%`;
  return error ? error.toExponential(1) : "0%";
}

export const leadInPoints = (lead) => `${decimals(100 * lead, 1)} points`;

function withoutAttack({ mu, sigma, boundaries: { chosen, bayes } }) {
  const yours = `Your line splits two classes of points, and gets ${rate(chosen.natural)} of them wrong.`;
  if (Math.abs(wrapped(chosen.angle - bayes.angle)) > 0.5) {
    return `${yours} Drag the arrow w to turn the line, and make the red area as small as you can. The best line gets ` +
      `${rate(bayes.natural)} wrong.`;
  }
  const best = `${yours} No line does noticeably better.`, turn = Math.abs(wrapped(angleOf(mu) - bayes.angle));
  if (sigma[0][0] === sigma[1][1] && !sigma[0][1]) {
    return `${best} Round clouds are equally noisy in every direction, so the best w points straight at the mean μ.`;
  }
  if (turn < 1) return `${best} The mean μ lies close to an axis of the ellipse, so the best w still points at it.`;
  return `${best} The best w, Σ⁻¹μ, does not point at the mean μ: it turns ${degrees(turn)} away, to avoid the ` +
    "clouds' long, noisy axis.";
}

function whitened({ z, zBayes }) {
  const side = z > 0 ? "on the wrong side of" : "from";
  return `Whitened, each class is a standard normal, and only its coordinate along w decides. Your boundary is ` +
    `${decimals(Math.abs(z))} ${side} the mean. No w puts it further than the origin, √(μᵀΣ⁻¹μ) = ${
      decimals(-zBayes)
    }.`;
}

function underAttack({ mu, eps, norm, boundaries: { chosen, bayes, logistic } }) {
  const attack = `An ${NORMS[norm].label} attack of ${decimals(eps)}`;
  const price = `${rate(logistic.attacked)} under attack, at the price of ${rate(logistic.natural)} natural error.`;
  const dropped = [0, 1].find((i) => Math.abs(logistic.w[i]) < 1e-9 && Math.abs(bayes.w[i]) > 0.01);
  if (dropped !== undefined) {
    const feature = `x${"₁₂"[dropped]}`;
    const why = Math.abs(mu[dropped]) <= eps
      ? `can wipe out ${feature}'s mean of ${decimals(mu[dropped])}`
      : `makes ${feature} cost more than it gives`;
    return `${attack} ${why}, so adversarial training (AT) gives ${feature} no weight at all. It then errs ${price}`;
  }
  const harm = `${attack} raises your line's error from ${rate(chosen.natural)} to ${rate(chosen.attacked)}.`;
  if (Math.abs(wrapped(logistic.angle - bayes.angle)) < 0.5) {
    return `${harm} The most accurate w and the most robust one are within half a degree, so here robustness costs next to no accuracy.`;
  }
  return `${harm} Adversarial training (AT) picks a line that errs ${price} Drag w to find it.`;
}

function beyondTheMargin({ mu, eps, norm, boundaries: { chosen, logistic } }) {
  return `ε is beyond your w's margin: the attack takes ${decimals(eps * NORMS[norm].dual(chosen.w))} from a mean of ` +
    `${decimals(dot(mu, chosen.w))}, so you err more often than a coin. Adversarial training (AT) turns to ` +
    `${degrees(logistic.angle)}, and errs ${rate(logistic.attacked)} under attack.`;
}

function withDaat(found) {
  const { points, eps, boundaries: { logistic, daat } } = found, match = fixedMatch(found, daat);
  const shrunk = points.filter((point) => isShrunk(point, eps)).length;
  if (!shrunk && !found.daatTurned) {
    return "DAAT shrinks none of the balls here, so its line is that of plain adversarial training (AT). It shrinks a " +
      "ball only when the attack goes further past the best line than ρ tolerates.";
  }
  return `DAAT shrinks ${shrunk || "none"} of the ${points.length} balls drawn. Against AT, natural error goes from ` +
    `${rate(logistic.natural)} to ${rate(daat.natural)}, and error under attack from ${rate(logistic.attacked)} to ` +
    `${rate(daat.attacked)}. One fixed radius of ${decimals(match.radius)} does ${
      match.same ? "the same" : "no worse"
    }.`;
}

function atTheLimit(found) {
  const match = fixedMatch(found, found.boundaries.chosen);
  return `Drag w, and try to bring both errors into the chart's shaded corner. No method of training can: every w is matched or beaten by AT ` +
    `at one fixed radius. Yours is ${match.same ? "matched" : "beaten"} by the radius ${decimals(match.radius)}.`;
}

function oneRadius({ groups: [far, near] }) {
  const radius = `One radius of ${decimals(far.radius)}`;
  const costs = [near.boundary.natural - near.least.natural, far.boundary.attacked - far.least.attacked];
  if (Math.max(...costs) < 0.02) {
    return `${radius} suits both groups: the near group's natural error and the far group's error under attack are ` +
      "each within 2 points of the least possible. Press DAAT to compare.";
  }
  const [name, error, { boundary, least }, kind] = costs[0] > costs[1]
    ? ["near", "natural error", near, "natural"]
    : ["far", "error under attack", far, "attacked"];
  const setting = length(near.mu) < length(far.mu) / 2
    ? "The far group's classes lie well apart, and the near group's close."
    : "Each group has its own line.";
  return `${setting} ${radius} fails the ${name} group: its ${error} is ${rate(boundary[kind])}, where ` +
    `${rate(least[kind])} is possible. Try to suit both, then press DAAT.`;
}

function inGroups(found) {
  const { groups: [far, near], eps, daat, result, control, lead } = found;
  if (!eps) return "With no attack, neither group needs a training radius. Raise ε.";
  if (!result) return `Against ε = ${decimals(eps)}, no line of the near group beats a coin. Lower ε.`;
  if (!daat) return oneRadius(found);
  const radii = `DAAT's radii average ${decimals(far.radius)} in the far group and ${
    decimals(near.radius)
  } in the near one.`;
  if (lead < 0.0005) return `${radii} It has no lead here: one radius of ${decimals(control.radius)} does as well.`;
  return `${radii} Under attack it errs ${rate(result.attacked)}, and the best single radius with no more natural ` +
    `error errs ${rate(control.attacked)}. Drag the groups alike, and watch that lead.`;
}

export function sentence(found, { whiten, daat, chart }) {
  if (found.groups) return inGroups(found);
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
