// The two classes in the plane. The drawing is the control: its mean, its ellipse and w can be dragged.

import { drawing, legend, roundTicks, s } from "../shell/drawing.js";
import { patch } from "../shell/layout.js";
import {
  angleOf,
  clamp,
  direction,
  dot,
  evenSteps,
  length,
  matrixFunction,
  minus,
  perpendicular,
  plus,
  principalAxes,
  solve,
  times,
  transform,
  unit,
} from "./algebra.js";
import { NORMS, score, spreadAlong } from "./gaussian.js";
import { movedMean, reshaped, settled, turned } from "./handles.js";
import {
  area,
  ballOutline,
  BAND,
  classEntries,
  clipped,
  ERROR,
  handle,
  INK,
  label,
  line,
  lookOf,
  marker,
  samples,
  stroke,
  through,
} from "./marks.js";
import { camera } from "./motion.js";
import { steer } from "./pointer.js";
import { isShrunk } from "./study.js";
import { decimals } from "./words.js";

const SIGNS = [1, -1], CIRCLE = evenSteps(0, 360, 61).map(direction);
// The ellipse that can be dragged lies this many standard deviations out.
const OUTER = 2;

/** Σ^(−t/2): no change at t = 0, and round clouds at t = 1. */
const viewOf = (sigma, whiten) => matrixFunction(sigma, (variance) => variance ** (-whiten / 2));

function reachOf({ mu, sigma, boundaries }, whiten) {
  // Under DAAT the interest lies near the boundary, so the view closes in.
  const view = viewOf(sigma, whiten), mean = transform(view, mu), spreads = boundaries.daat ? 0.4 : 1.2;
  return view.map((row, i) => Math.max(2, Math.abs(mean[i]) + Math.max(0.6, spreads * spreadAlong(sigma, row))) + 0.4);
}

/** Where the plane's points fall in a drawing, and back. */
function projection(box, reach, view) {
  const { left, right, top, bottom } = box, origin = [(left + right) / 2, (top + bottom) / 2];
  const zoom = Math.max(1, Math.min((right - left) / 2 / reach[0], (bottom - top) / 2 / reach[1]));
  const screen = ([x, y]) => [origin[0] + zoom * x, origin[1] - zoom * y];
  const seen = ([x, y]) => [(x - origin[0]) / zoom, (origin[1] - y) / zoom];
  const far = (right - left + bottom - top) / zoom;
  return {
    ...box,
    view,
    zoom,
    far,
    origin,
    screen,
    seen,
    at: (x) => screen(transform(view, x)),
    point: (at) => solve(view, seen(at)),
  };
}

/** The unit grid of x, which whitening bends. */
function grid({ at, screen, seen, left, right, top, bottom }, whiten) {
  const lines = evenSteps(-12, 12, 25).map((k) =>
    through([at([k, -12]), at([k, 12])]) + through([at([-12, k]), at([12, k])])
  );
  const [across, up] = seen([right - 26, top + 26]), ticks = (half) => roundTicks([-half, half], 9, { whole: true });
  const numbers = whiten ? [] : [
    ticks(across).map((x) => label([screen([x, 0])[0], bottom - 5], decimals(x, 0))),
    ticks(up).map((y) => label([left + 11, screen([0, y])[1] + 4], decimals(y, 0))),
    label([right - 11, bottom - 5], "x₁"),
    label([left + 11, top + 14], "x₂"),
  ];
  return [stroke(lines.join(""), "var(--daat-grid)", 1), s("g", { class: "theorem-ticks" }, numbers)];
}

/** The points whose score xᵀw lies between two values. */
function strip({ view, screen, far }, w, low, high) {
  const normal = solve(view, w), along = times(far, perpendicular(unit(normal)));
  const [near, away] = [low, high].map((value) => times(clamp(value / length(normal), -far, far), unit(normal)));
  return [minus(near, along), plus(near, along), plus(away, along), minus(away, along)].map(screen);
}

/** Each class's ellipses. Where it is a circle of radius k, the part within arccos(−z/k) of the normal is wrong. */
function ellipses({ at }, found, w, colors) {
  const root = matrixFunction(found.sigma, Math.sqrt),
    z = score(found, w),
    wrongWay = angleOf(transform(root, w)) + 180;
  return SIGNS.map((sign, index) =>
    [[1, 0.3], [OUTER, 0.22], [3, 0.09]].map(([k, opacity]) => {
      const onto = (u) => at(times(sign, plus(found.mu, transform(root, times(k, u)))));
      const half = Math.acos(clamp(-z / k, -1, 1)) * 180 / Math.PI;
      const wrong = half > 0 &&
        area(evenSteps(wrongWay - half, wrongWay + half, 41).map(direction).map(onto), ERROR, opacity);
      const look = { "stroke-opacity": (k === OUTER ? 1 : 0.45) * (found.boundaries.daat ? 0.4 : 1) };
      return [wrong, k <= OUTER && stroke(through(CIRCLE.map(onto)), colors[index], k === OUTER ? 1.8 : 1, look)];
    })
  );
}

function balls({ at }, { points, eps, norm }, full, color) {
  const outline = ballOutline(norm);
  const paths = points.filter((point) => isShrunk(point, eps) !== full)
    .map(({ x, radius }) => through(outline.map((u) => at(plus(x, times(radius, u))))));
  return stroke(paths.join(""), color, 1, full ? { "stroke-opacity": 0.35 } : { fill: color, "fill-opacity": 0.13 });
}

function arrow({ origin }, tip) {
  const forward = unit(minus(tip, origin)),
    side = times(5.5, perpendicular(forward)),
    neck = minus(tip, times(13, forward));
  return [
    line([origin, neck], { color: INK }),
    area([tip, plus(neck, side), minus(neck, side)], INK, 1),
    label(plus(plus(tip, times(19, forward)), [0, 5]), "w", { "data-size": "large" }),
  ];
}

/** Whitened, the distance from the mean to the boundary is |z|. */
function distance({ view, screen }, { mu, z }, normal, whiten) {
  const mean = transform(view, mu), foot = minus(mean, times(dot(mean, normal), normal));
  const middle = plus(screen(times(0.5, plus(mean, foot))), times(-16, [normal[1], normal[0]]));
  const name = label(plus(middle, [0, 5]), "|z|", { "data-size": "large", fill: ERROR });
  return s(
    "g",
    { opacity: whiten ** 4 },
    stroke(through([screen(mean), screen(foot)]), ERROR, 4),
    Math.abs(z) > 0.3 && name,
  );
}

/** Two knobs on the axes of the ellipse, at the ends that are in view, and the ellipse itself. */
function ellipseHandles(plane, { mu, sigma }, color) {
  const { axes, variances } = principalAxes(sigma), root = matrixFunction(sigma, Math.sqrt);
  const inView = ([x, y]) => x > plane.left + 8 && x < plane.right - 8 && y > plane.top + 8 && y < plane.bottom - 8;
  const [long, short] = axes.map((axis, i) => {
    const outwards = times((dot(axis, mu) < 0 ? -OUTER : OUTER) * Math.sqrt(variances[i]), axis);
    return [plus(mu, outwards), minus(mu, outwards)].map(plane.at).find((end, last) => last || inView(end));
  });
  const rims = SIGNS.map((sign) => {
    const rim = CIRCLE.map((u) => plane.at(times(sign, plus(mu, transform(root, times(OUTER, u))))));
    return stroke(through(rim), "transparent", 12, { class: "theorem-rim daat-screen-only", "data-sign": sign });
  });
  return [
    rims,
    handle("spreads", long, "The ellipse. Drag it, or set its spreads with the arrow keys.", color, 5.5),
    handle("correlation", short, "The ellipse. Drag it, or set its correlation with the arrow keys.", color, 5.5),
  ];
}

function means({ at }, { mu }, colors) {
  return SIGNS.map((sign, index) => {
    const centre = at(times(sign, mu)),
      grip = handle(
        sign > 0 ? "mean" : "opposite",
        centre,
        "The mean of the class. Drag it, or use the arrow keys.",
        colors[index],
        11,
      );
    grip.dataset.sign = sign;
    if (sign < 0) grip.removeAttribute("tabindex");
    const name = label(plus(centre, [sign * 30, 5 + sign * 19]), sign > 0 ? "mean μ" : "mean −μ", {
      "font-weight": 700,
    });
    return [marker(centre, { color: INK, symbol: "circle" }), name, grip];
  });
}

const ring = (color, more) => s("circle", { r: 6, fill: "none", stroke: color, "stroke-width": 1.5, ...more });

function keyOf(app, { eps, boundaries }, width) {
  const lines = ["chosen", "bayes", "logistic", "daat"].filter((name) => boundaries[name]);
  const colors = app.parts.classColors, { color } = lookOf(app, "daat");
  const outline = s("ellipse", { rx: 7, ry: 4, fill: "none", stroke: colors[0], "stroke-width": 1.5 });
  const entries = [
    ...classEntries(colors),
    { label: "ellipses", text: "1 and 2 standard deviations", mark: outline },
    ...lines.map((name) => lookOf(app, name)),
  ];
  if (boundaries.daat) {
    entries.push({ label: "full radius", text: "ball of radius ε", mark: ring("var(--daat-robust)") });
    entries.push({
      label: "shrunk radius",
      text: "shrunk ball",
      mark: ring(color, { fill: color, "fill-opacity": 0.2 }),
    });
  } else {
    const shades = [0.15, 0.35, 0.6].map((opacity, n) =>
      s("rect", { x: 5 * n - 7, y: -6, width: 5, height: 11, fill: ERROR, "fill-opacity": opacity })
    );
    entries.push({ label: "errors", text: "mistakes (darker: more)", mark: shades });
    if (eps) entries.push({ label: "within ε", text: "the attack can push these across", color: BAND, box: true });
  }
  const knob = ring(colors[0], { r: 4.5, "stroke-width": 2.5 });
  if (!app.state.whiten) entries.push({ label: "knobs", text: "drag to reshape", mark: knob });
  return { lines, ...legend(app, "plane", entries, { x: 2, y: 13, right: width }) };
}

function scene(app, plane, found, key, whiten) {
  const { boundaries, eps, norm } = found, { w } = boundaries.daat ?? boundaries.chosen, colors = app.parts.classColors;
  const lost = eps * NORMS[norm].dual(w), normal = unit(solve(plane.view, boundaries.chosen.w));
  const tip = plane.screen(
    times(0.4 * Math.min(plane.right - plane.left, plane.bottom - plane.top) / plane.zoom, normal),
  );
  const boundary = (name) => {
    const look = lookOf(app, name), width = name === "chosen" && boundaries.daat ? 1.2 : 2.5;
    return key.shows(look.label) && line(strip(plane, boundaries[name].w, 0, 0).slice(0, 2), look, width);
  };
  const shapes = ellipses(plane, found, w, colors).flat();
  return [
    SIGNS.map((sign, index) => area(strip(plane, w, 0, sign * Infinity), colors[index], 0.07)),
    grid(plane, whiten),
    eps > 0 && !boundaries.daat && key.shows("within ε") && area(strip(plane, w, -lost, lost), BAND, 0.3),
    shapes.map((
      [wrong, outline],
    ) => [!boundaries.daat && key.shows("errors") && wrong, key.shows("ellipses") && outline]),
    boundaries.daat && key.shows("full radius") && balls(plane, found, true, "var(--daat-robust)"),
    boundaries.daat && key.shows("shrunk radius") && balls(plane, found, false, lookOf(app, "daat").color),
    samples(plane.at, found.points, w, colors, key),
    key.lines.map(boundary),
    whiten > 0 && distance(plane, found, normal, whiten),
    arrow(plane, tip),
    !whiten && key.shows("knobs") && ellipseHandles(plane, found, colors[0]),
    means(plane, found, colors),
    handle(
      "w",
      minus(tip, times(6, unit(minus(tip, plane.origin)))),
      "The weights w, at right angles to your line. Drag it, or use the arrow keys.",
      INK,
      13,
    ),
  ];
}

/** What a press at `start` takes hold of, as a function from the pointer's place to new settings. Anywhere else turns w. */
function grip(plane, { mu, sigma, boundaries }, start, target) {
  const { key, sign = 1 } = target.closest("[data-key], [data-sign]")?.dataset ?? {};
  const point = (at) => times(Number(sign), plane.point(at));
  if (key === "mean" || key === "opposite") return (at) => movedMean(mu, point(start), point(at));
  if (key === "spreads" || key === "correlation" || target.matches(".theorem-rim")) {
    return (at) => reshaped(sigma, minus(point(start), mu), minus(point(at), mu));
  }
  return (at) => turned(plane.view, solve(plane.view, boundaries.chosen.w), plane.seen(start), plane.seen(at));
}

export function planeChart(app, motion, shown) {
  const whiten = () => Number(motion.shown.whiten), lens = camera(app, motion, () => reachOf(shown(), whiten()));
  let plane;
  const chart = drawing(app, "plane", ({ width, height }) => {
    const key = keyOf(app, shown(), width),
      box = { left: 1, right: width - 1, top: Math.max(key.bottom, 34) + 3, bottom: height - 1 };
    plane = projection(box, lens.reach, viewOf(shown().sigma, whiten()));
    chart.style.setProperty("--theorem-key", `${box.top / 14}em`);
    const border = stroke(`M1,${box.top}H${box.right}V${box.bottom}H1z`, "var(--daat-line)", 1);
    // A group for each layer keeps the handles in their places, and so in focus, while other shapes come and go.
    const layers = scene(app, plane, shown(), key, whiten()).map((layer) => s("g", {}, layer));
    return [clipped(box, layers), border, key.node];
  }, { label: "The two classes in the plane", deps: () => [motion.shown, lens.reach], show: patch });
  steer(app, chart, motion, (start, target) => {
    const follow = grip(plane, shown(), start, target);
    return (at) => settled(app.fields, follow(at), 0.04);
  });
  return chart;
}
