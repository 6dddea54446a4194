// Theorem 1's formula with the current numbers in it, and the figures that follow from it.

import { h, patch, tiles } from "../shell/layout.js";
import { dot } from "./algebra.js";
import { NORMS, score, spreadAlong } from "./gaussian.js";
import { ERROR, INK, lookOf } from "./marks.js";
import { normalCdf, normalPoints } from "./normal.js";
import { countMistakes, fixedMatch, isShrunk } from "./study.js";
import { decimals, leadInPoints, rate } from "./words.js";

const COUNTED = 10_000;

const span = (...children) => h("span", {}, children);
const fraction = (above, below) => h("span", { class: "theorem-fraction" }, span(above), span(below));

function equations(found) {
  const { mu, sigma, eps, norm, boundaries } = found, { w } = boundaries.daat ?? boundaries.chosen;
  const mean = decimals(dot(mu, w)), spread = decimals(spreadAlong(sigma, w));
  const equation = (name, symbols, numbers, z, more) =>
    h(
      "div",
      more,
      span(name, " = −"),
      fraction(symbols, "√(wᵀΣw)"),
      span("= −"),
      fraction(numbers, spread),
      span("= ", h("b", {}, decimals(z))),
    );
  const attack = `μᵀw − ε‖w‖${NORMS[norm].dualIndex}`, lost = decimals(eps * NORMS[norm].dual(w));
  return [
    h(
      "small",
      {},
      `${boundaries.daat ? "DAAT's" : "Your"} w = (${w.map((entry) => decimals(entry)).join(", ")}) errs Φ(z)${
        eps ? ", and Φ(z′) under attack" : ", the normal tail below z"
      }`,
    ),
    equation("z", "μᵀw", mean, score(found, w)),
    eps > 0 && equation("z′", attack, `${mean} − ${lost}`, score(found, w, eps), { class: "theorem-attacked" }),
  ];
}

export function formula(app, current) {
  const element = h("div", { class: "theorem-formula" });
  app.when(() => [current()], () => patch(element, equations(current())));
  return element;
}

/** Tiles for a classifier's two errors, each with the same error of another below it. */
function errorTiles(owner, errors, color, otherName, other) {
  const detail = (kind) => other && `${otherName}: ${rate(other[kind])}`;
  const title = "The share of points that an attack within ε can put on the wrong side";
  return [
    { label: `${owner} natural error`, value: rate(errors.natural), detail: detail("natural"), color },
    {
      label: `${owner} error under attack`,
      value: rate(errors.attacked),
      detail: detail("attacked"),
      color: ERROR,
      title,
    },
  ];
}

function daatFigures(app, found) {
  const { boundaries: { daat, logistic }, points, eps } = found,
    { color } = lookOf(app, "daat"),
    match = fixedMatch(found, daat);
  const shrunk = points.filter((point) => isShrunk(point, eps)).length;
  return [
    ...errorTiles("DAAT's", daat, color, "AT", logistic),
    { label: "balls shrunk", value: String(shrunk), detail: `of ${points.length} drawn`, color },
    {
      label: "AT at the radius",
      value: decimals(match.radius),
      detail: match.same ? "does the same as DAAT" : "does no worse than DAAT",
      color: lookOf(app, "logistic").color,
    },
  ];
}

function ownFigures(app, found, noise) {
  const { chosen, logistic } = found.boundaries, [natural, attacked] = errorTiles("your", chosen, INK, "AT", logistic);
  const least = {
    label: "least natural error",
    value: rate(normalCdf(found.zBayes)),
    detail: app.full ? "err* = Φ(−√(μᵀΣ⁻¹μ))" : "that of the best line",
    color: lookOf(app, "bayes").color,
  };
  const items = found.eps
    ? [natural, attacked, least]
    : [{ ...natural, detail: "the share on the wrong side of your line" }, least];
  if (!app.full) return items;
  const { error, low, high } = countMistakes(found, chosen.w, noise), places = high < 0.1 ? 2 : 1;
  const detail = `95%: ${(100 * low).toFixed(places)}–${(100 * high).toFixed(places)}%`;
  const title = "Your natural error, counted on 10,000 random points, and its 95% confidence interval";
  return [...items, { label: "Monte Carlo error", value: rate(error), detail, title }];
}

function groupFigures(app, { result, control, daat, lead, eps }) {
  if (!result) return [];
  const { color } = lookOf(app, daat ? "daat" : "logistic"), radius = `one radius of ${decimals(control.radius)}`;
  if (!daat) {
    const [natural, attacked] = errorTiles("AT's", result, color);
    return [{ ...natural, detail: "mean of both groups" }, {
      ...attacked,
      detail: `mean of both, at ε = ${decimals(eps)}`,
    }];
  }
  const title = "How much less DAAT errs under attack than the best single radius with no more natural error";
  return [
    ...errorTiles("DAAT's", result, color, radius, control),
    { label: "DAAT's lead", value: leadInPoints(lead), detail: "less error under attack", color, title },
  ];
}

export function figures(app, current) {
  let noise, items;
  app.when(() => [app.state.seed], () => noise = normalPoints(COUNTED, app.state.seed));
  app.when(() => [current(), app.full], () => {
    const found = current();
    items = (found.groups ? groupFigures : found.boundaries.daat ? daatFigures : ownFigures)(app, found, noise);
  });
  return tiles(app, () => items);
}
