// Theorem 1's formula with the current numbers in it, and the figures that follow from it.

import { h, patch, tiles } from "../shell/layout.js";
import { dot } from "./algebra.js";
import { NORMS, score, spreadAlong } from "./gaussian.js";
import { ERROR, INK, lookOf } from "./marks.js";
import { normalCdf, normalPoints } from "./normal.js";
import { countMistakes, fixedMatch } from "./study.js";
import { decimals, rate } from "./words.js";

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
      `${boundaries.daat ? "DAAT's" : "Your"} w = (${
        w.map((entry) => decimals(entry)).join(", ")
      }) errs Φ(z), and Φ(z′) under attack`,
    ),
    equation("z", "μᵀw", mean, score(found, w)),
    equation("z′", attack, `${mean} − ${lost}`, score(found, w, eps), {
      class: eps ? "theorem-attacked" : "theorem-idle",
    }),
  ];
}

export function formula(app, current) {
  const element = h("div", { class: "theorem-formula" });
  app.when(() => [current()], () => patch(element, equations(current())));
  return element;
}

function daatFigures(app, found) {
  const { boundaries: { daat, logistic }, points, eps } = found,
    { color } = lookOf(app, "daat"),
    match = fixedMatch(found, daat);
  const shrunk = points.filter(({ radius }) => radius < eps * (1 - 1e-6)).length;
  return [
    { label: "DAAT's error", value: rate(daat.natural), detail: `AT: ${rate(logistic.natural)}`, color },
    { label: "under attack", value: rate(daat.attacked), detail: `AT: ${rate(logistic.attacked)}`, color: ERROR },
    { label: "balls shrunk", value: String(shrunk), detail: `of ${points.length} drawn`, color },
    {
      label: "fixed radius",
      value: decimals(match.radius),
      detail: match.same ? "does the same" : "does better",
      color: lookOf(app, "logistic").color,
    },
  ];
}

function ownFigures(app, found, noise) {
  const { chosen } = found.boundaries, { error, low, high } = countMistakes(found, chosen.w, noise);
  const interval = `${(100 * low).toFixed(high < 0.1 ? 2 : 1)}–${(100 * high).toFixed(high < 0.1 ? 2 : 1)}%`;
  return [
    { label: "err(w)", value: rate(chosen.natural), detail: "Φ(z)", color: INK },
    { label: "under attack", value: rate(chosen.attacked), detail: "Φ(z′)", color: ERROR },
    { label: "err*", value: rate(normalCdf(found.zBayes)), detail: "Φ(−√(μᵀΣ⁻¹μ))", color: lookOf(app, "bayes").color },
    { label: "Monte Carlo", value: rate(error), detail: interval },
  ];
}

export function figures(app, current) {
  let noise, items;
  app.when(() => [app.state.seed], () => noise = normalPoints(COUNTED, app.state.seed));
  app.when(
    () => [current()],
    () => items = current().boundaries.daat ? daatFigures(app, current()) : ownFigures(app, current(), noise),
  );
  return tiles(app, () => items);
}
