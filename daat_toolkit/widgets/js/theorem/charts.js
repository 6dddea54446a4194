// The errors: by the angle of w, as a normal tail, by the training radius, and against each other.

import { axes, drawing, legend } from "../shell/drawing.js";
import { patch } from "../shell/layout.js";
import { short } from "../shell/numbers.js";
import { clamp, evenSteps } from "./algebra.js";
import { settled } from "./handles.js";
import { area, BAND, clipped, ERROR, INK, label, line, lookOf, marker, withMarker } from "./marks.js";
import { density } from "./normal.js";
import { steer } from "./pointer.js";
import { errorsByAngle, errorsByRadius, fitKinds } from "./study.js";
import { decimals, degrees, leadInPoints, rate } from "./words.js";

const share = (error) => error && error < 1e-4 ? short(error) : `${short(100 * error)}%`;
const message = ({ width, height }, text) => ({ nodes: label([width / 2, height / 2], text) });

/** A round number above the value, so that an axis stays still while something moves a little. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1e-200)));
  return power * [1.5, 2, 3, 4, 5, 7, 10, 15].find((factor) => factor * power > value);
}

/** A range of errors that holds these two, with room on either side for labels. */
function around(low, high) {
  const span = Math.max(high - low, high / 10, 1e-200);
  return [Math.max(0, low - span / 2), Math.min(1, high + span / 2)];
}

/** Axes under a legend. */
function framed(app, name, size, entries, x, y) {
  const key = legend(app, name, entries, { x: 4, y: 14, right: size.width });
  const frame = axes({ ...size, x, y, margin: { top: key.bottom + 8, left: 60, right: 20 } });
  return {
    ...frame,
    shows: key.shows,
    base: [frame.nodes, key.node],
    at: (across, up) => [frame.x(across), frame.y(up)],
  };
}

function anglesOf({ boundaries }, count) {
  // The dip at each best direction is narrow, so the curve has more points there.
  const near = Object.values(boundaries).flatMap(({ angle }) => evenSteps(angle - 4, angle + 4, 17));
  return [...evenSteps(-180, 180, count), ...near.filter((angle) => Math.abs(angle) < 180)].sort((a, b) => a - b);
}

function byAngle(app, found, size) {
  const { boundaries, eps } = found, curve = errorsByAngle(found, anglesOf(found, 181));
  const least = (boundaries.bayes ?? boundaries.chosen).natural, floor = clamp(roundUp(least) / 2.5, 1e-12, 0.1);
  const curves = {
    natural: { label: "natural error", color: INK },
    attacked: { label: "under attack", text: "error under attack", color: ERROR },
  };
  if (!eps) delete curves.attacked;
  const ticks = floor > 0.01 ? [0.02, 0.05, 0.1, 0.2, 0.5, 1].filter((tick) => tick >= floor) : undefined;
  const names = { chosen: "yours", bayes: "best", logistic: "AT", daat: "DAAT" };
  const marked = Object.keys(names).filter((name) => boundaries[name]);
  const entries = [...Object.values(curves), ...marked.map((name) => withMarker(lookOf(app, name), names[name]))];
  const frame = framed(app, "error", size, entries, {
    range: [-180, 180],
    ticks: [-180, -90, 0, 90, 180],
    format: degrees,
    title: "angle of w (drag here too)",
  }, { range: [floor, 1], log: true, ticks, format: share, title: "error" });
  const at = (angle, error) => frame.at(angle, Math.max(error, floor)), { angle } = boundaries.chosen;
  const marks = [
    ["bayes", "natural"],
    ["logistic", "attacked"],
    ["daat", "natural"],
    ["daat", "attacked"],
    ...Object.keys(curves).map((kind) => ["chosen", kind]),
  ];
  const nodes = [
    frame.base,
    line([at(angle, 1), at(angle, 0)], { color: INK, dash: "2 3" }, 1),
    Object.entries(curves).map(([kind, look]) =>
      frame.shows(look.label) && line(curve.map((point) => at(point.at, point[kind])), look)
    ),
    marks.map(([name, kind]) =>
      boundaries[name] && frame.shows(lookOf(app, name).label) &&
      marker(at(boundaries[name].angle, boundaries[name][kind]), lookOf(app, name))
    ),
  ];
  return { nodes, settings: (x) => ({ angle: frame.x.invert(x) }) };
}

function tail(app, { z, zAttacked, zBayes, eps }, size) {
  const half = Math.max(4, Math.ceil(Math.max(-zBayes, Math.abs(zAttacked)) + 0.5));
  const wrong = { label: "err(w) = Φ(z)", text: "your error, Φ(z)", color: ERROR, box: true },
    added = { label: "added by the attack", color: BAND, box: true };
  const best = { ...lookOf(app, "bayes"), label: "Bayes, z*", text: "z of the best w" };
  const frame = framed(app, "error", size, eps ? [wrong, added, best] : [wrong, best], {
    range: [-half, half],
    title: "standard deviations from the mean, along w",
  }, { range: [0, 0.45], title: "density" });
  const bell = (low, high) => {
    const middle = evenSteps(clamp(-5, low, high), clamp(5, low, high), 81).map((u) => frame.at(u, density(u)));
    return [frame.at(low, 0), ...middle, frame.at(high, 0)];
  };
  const upright = (u, look) => line([frame.at(u, 0), frame.at(u, 0.45)], look);
  const nodes = [
    frame.base,
    frame.shows(wrong.label) && area(bell(-half, z), ERROR, 0.6),
    frame.shows(added.label) && area(bell(z, zAttacked), BAND, 0.5),
    line(bell(-half, half), { color: app.parts.classColors[0] }),
    frame.shows(best.label) && upright(zBayes, best),
    upright(z, { color: INK }),
    label([frame.x(z) + 5, frame.top + 10], `z = ${decimals(z)}`, { "text-anchor": "start" }),
  ];
  return { nodes };
}

function byRadius(app, found, size) {
  const { boundaries, eps } = found;
  if (!boundaries.bayes) return message(size, "With μ = 0 there is no accuracy to lose.");
  const fits = fitKinds(found).map((kind) => ({
    kind,
    look: { ...lookOf(app, kind), text: undefined },
    curve: errorsByRadius(found, kind, 1, 41).filter(({ natural }) => !isNaN(natural)),
  }));
  const least = { ...lookOf(app, "bayes"), label: "err*", text: "least possible" };
  const most = Math.max(...fits.flatMap(({ curve }) => curve.map(({ natural }) => natural)));
  const frame = framed(app, "radius", size, [...fits.map(({ look }) => look), least], {
    range: [0, 1],
    title: "training radius (drag here too)",
  }, { range: around(boundaries.bayes.natural, most), format: share, title: "natural error" });
  const nodes = [
    frame.base,
    line([[frame.x(eps), frame.top], [frame.x(eps), frame.bottom]], { color: INK, dash: "2 3" }, 1),
    label([frame.x(eps) + 8, frame.top + 12], "ε"),
    frame.shows(least.label) && line([0, 1].map((radius) => frame.at(radius, boundaries.bayes.natural)), least),
    fits.filter(({ look }) => frame.shows(look.label)).map(({ kind, look, curve }) => [
      line(curve.map(({ at, natural }) => frame.at(at, natural)), look),
      boundaries[kind] && marker(frame.at(eps, boundaries[kind].natural), look),
    ]),
  ];
  return { nodes, settings: (x) => ({ eps: frame.x.invert(x) }) };
}

/** The curve of fixed radii, and the corner below it that no linear classifier reaches. */
function tradeOff(app, found, size) {
  const { boundaries, eps } = found, { bayes, logistic } = boundaries;
  if (!eps) return message(size, "With no attack there is nothing to trade. Raise ε.");
  if (!logistic) return message(size, "No w beats a coin, so there is nothing to trade.");
  if (logistic.attacked < 1e-9) return message(size, `Even under attack, AT errs only ${rate(logistic.attacked)}.`);
  const fixed = { ...lookOf(app, "logistic"), label: "fixed radii, 0 to ε", text: "AT at each radius, 0 to ε" },
    others = { label: "every w", color: BAND };
  const across = around(bayes.natural, logistic.natural), up = around(logistic.attacked, bayes.attacked);
  const widest = across[1], tallest = up[1];
  const frame = framed(app, "trade-off", size, [fixed, others], {
    range: across,
    format: share,
    title: "natural error",
  }, { range: up, format: share, title: "error under attack" });
  const within = (bound) => ({ natural, attacked }) =>
    frame.at(Math.min(natural, bound * widest), Math.min(attacked, bound * tallest));
  const curve = errorsByRadius(found, "logistic", eps, 41).map(within(1));
  const corner = [[frame.left, frame.top], [curve[0][0], frame.top], ...curve, [frame.right, curve.at(-1)[1]], [
    frame.right,
    frame.bottom,
  ], [frame.left, frame.bottom]];
  const names = {
    bayes: "Bayes",
    logistic: "AT at ε",
    daat_before: "DAAT, a round earlier",
    daat: "DAAT",
    chosen: boundaries.daat ? "" : "your w",
  };
  const named = Object.entries(names).filter(([name, text]) => text && boundaries[name]).map(([name, text]) => {
    const [x, y] = within(1)(boundaries[name]),
      look = lookOf(app, name),
      flip = name === "daat" || x > frame.right - 60;
    const outside = boundaries[name].natural > widest || boundaries[name].attacked > tallest;
    const below = name === "logistic" || name === "daat";
    return [
      marker([x, y], outside ? { ...look, symbol: "circle-open" } : look),
      label(
        [x + (flip ? -9 : 9), below ? y + 17 : Math.max(y - 7, frame.top + 12)],
        outside ? `${text}, off the chart` : text,
        { "text-anchor": flip ? "end" : "start" },
      ),
    ];
  });
  const nodes = [
    frame.base,
    area(corner, fixed.color, 0.13),
    label([frame.left + 8, frame.bottom - 8], "no w gets here", { "text-anchor": "start", fill: fixed.color }),
    frame.shows(others.label) &&
    clipped(frame, line(errorsByAngle(found, anglesOf(found, 361)).map(within(50)), others, 1.5)),
    frame.shows(fixed.label) && line(curve, fixed, 3),
    named,
  ];
  return { nodes };
}

const CHARTS = {
  error: ["The error of every direction", (app, ...rest) => (app.state.whiten ? tail : byAngle)(app, ...rest)],
  radius: ["Natural error against the training radius", byRadius],
  "trade-off": ["Natural error against error under attack", tradeOff],
};

/** A chart whose drawing gives `settings(x)` sets them from the pointer's place along it. */
export function errorChart(app, name, motion, shown) {
  const [description, draw] = CHARTS[name];
  let drawn;
  const chart = drawing(app, name, (size) => {
    drawn = draw(app, shown(), size);
    chart.classList.toggle("theorem-slides", Boolean(drawn.settings));
    return drawn.nodes;
  }, { label: description, deps: () => [motion.shown], show: patch });
  const grip = () => drawn.settings && (([x]) => settled(app.fields, drawn.settings(x)));
  steer(app, chart, motion, grip, { atOnce: true });
  return chart;
}

/** Both groups' errors together, against the curve that single radii trace. */
function lead(app, { result, control, curve, daat, groups, lead }, size) {
  if (!result) return message(size, "There is nothing to trade at this ε.");
  const single = {
    ...lookOf(app, "logistic"),
    label: "fixed radii, 0 to ε",
    text: "one radius for both groups, 0 to ε",
  };
  const span = (kind) => {
    const errors = [...curve, result].map((point) => point[kind]), high = Math.max(...errors);
    return [-high / 20, Math.min(1, 1.15 * high)];
  };
  const frame = framed(app, "lead", size, [single], {
    range: span("natural"),
    format: share,
    title: "natural error, both groups",
  }, { range: [0, span("attacked")[1]], format: share, title: "error under attack, both groups" });
  const at = ({ natural, attacked }) => frame.at(natural, attacked), [x, y] = at(result);
  const look = lookOf(app, daat ? "daat" : "logistic"), flip = x > (frame.left + frame.right) / 2;
  const beside = (down, text, fill) =>
    label([x + (flip ? -6 : 6), y + down], text, { "text-anchor": flip ? "end" : "start", fill });
  const nodes = [
    frame.base,
    frame.shows(single.label) && line(curve.map(at), single, 3),
    daat && [line([at(control), [x, y]], look), marker(at(control), single)],
    marker([x, y], look),
    beside(22, daat ? "DAAT" : `radius ${decimals(groups[0].radius)}`, look.color),
    daat && beside(37, `lead: ${leadInPoints(lead)}`, look.color),
  ];
  return { nodes };
}

export function leadChart(app, motion, shown) {
  const options = { label: "Both groups' errors, against single radii", deps: () => [motion.shown], show: patch };
  return drawing(app, "lead", (size) => lead(app, shown(), size).nodes, options);
}
