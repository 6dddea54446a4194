// What is drawn inside one panel. Marks that look alike share a path, since a browser draws that far faster.
import { s } from "../shell/drawing.js";
import { contour, tenths } from "./contours.js";

// In thousandths of a logit: the model gives a class 90%.
const SURE = 2200;
const PICKED = "var(--daat-ink)";

const place = ([x, y], side) => [x * side, (1 - y) * side];
const pen = (stroke, width, d, more) => s("path", { d, fill: "none", stroke, "stroke-width": width, ...more });
const each = (points, side, shape) => points.map((point) => `M${place(point, side).map(tenths)}${shape}`).join("");

/** The rest of a path that starts at a ball's centre. */
function ball(norm, radius) {
  const [r, d] = [tenths(radius), 2 * tenths(radius)];
  return norm === "l2" ? `m-${r},0a${r},${r} 0 1 0 ${d},0a${r},${r} 0 1 0 -${d},0` : `m-${r},-${r}h${d}v${d}h-${d}z`;
}

export const SYMBOLS = {
  dot: (color, at) => pen(color, 5.5, at("h0"), { "stroke-linecap": "round" }),
  cross: (color, at) => pen(color, 2.4, at("m-4,-4l8,8m0,-8l-8,8")),
  square: (color, at) => pen(color, 1.8, at(ball("linf", 5.5))),
  ring: (color, at) => pen(color, 1.2, at(ball("l2", 6))),
  disc: (color, at) => pen(color, 1, at(ball("l2", 6)), { fill: color, "fill-opacity": 0.35 }),
  dashes: (color, at) => pen(color, 1.2, at(ball("l2", 6)), { "stroke-dasharray": "3 2" }),
  line: (color, at) => pen(color, 2, at("m-7,0h14")),
  arrow: (color, at) => pen(color, 2, at("m-7,0h13m-5,-4l5,4l-5,4")),
  shade: (color, at) => pen("none", 0, at(ball("linf", 6)), { fill: color, "fill-opacity": 0.25 }),
};

/** Each class's side, deeper where the model is sure, and the boundary between them. */
export function sides(margins, colors, side) {
  const areas = [-1, 1].map((sign, label) =>
    [0, SURE].map((level) => ({ color: colors[label], ...contour(margins, (margin) => sign * margin - level, side) }))
  );
  return {
    shading: areas.flat().map(({ area, color }) => s("path", { d: area, fill: color, "fill-opacity": 0.13 })),
    boundary: pen("var(--daat-ink)", 2, areas[1][0].edge, { class: "daat-boundary", "stroke-linecap": "round" }),
  };
}

/** The ball that each point is trained with. An attackable point's is too small to see, so it gets a square. */
export function balls({ radii, kinds }, { x, norm }, color, side) {
  const outlines = (kind) =>
    x.map((point, n) => kinds[n] === kind ? each([point], side, ball(norm, radii[n] * side)) : "").join("");
  const crowded = Math.min(0.8, Math.max(0.08, 2.8 / Math.sqrt(x.length)));
  // A line of at most one pixel is drawn many times faster than a wider one.
  const hairline = { "vector-effect": "non-scaling-stroke" };
  return [
    pen("var(--daat-robust)", 1, outlines("robust"), { ...hairline, "stroke-opacity": crowded }),
    pen(color, 1, outlines("shrunk"), { ...hairline, "stroke-opacity": kinds.includes("robust") ? 0.8 : crowded }),
    SYMBOLS.square(
      "var(--daat-attackable)",
      (shape) => each(x.filter((_, n) => kinds[n] === "attackable"), side, shape),
    ),
  ];
}

export function dots({ x, y, flipped }, colors, side) {
  const those = (label, crossed) => (shape) =>
    each(x.filter((_, n) => y[n] === label && Boolean(flipped?.[n]) === crossed), side, shape);
  return colors.map((
    color,
    label,
  ) => [SYMBOLS.dot(color, those(label, false)), SYMBOLS.cross(color, those(label, true))]);
}

/** One point: the ball that it is trained with, the attack's ball, and where in that the attack went. */
export function closeUp(run, { x, y, norm, eps, colors }, n, side) {
  const around = (radius) => each([x[n]], side, ball(norm, radius * side));
  const [[x1, y1], [x2, y2]] = [place(x[n], side), place(run.attacked[n], side)];
  const head = Math.min(1, Math.hypot(x2 - x1, y2 - y1) / 18);
  const turned = `translate(${x2} ${y2}) rotate(${Math.atan2(y2 - y1, x2 - x1) * 180 / Math.PI}) scale(${head})`;
  return s(
    "g",
    { class: "daat-close-up" },
    s("path", { d: around(run.radii[n]), fill: run.color, "fill-opacity": 0.35, stroke: run.color }),
    pen(PICKED, 1.2, around(eps), { "stroke-dasharray": "4 3" }),
    s("line", { x1, y1, x2, y2, stroke: PICKED, "stroke-width": 2 }),
    s("path", { d: "M2,0l-9,-4.5v9z", transform: turned, fill: PICKED }),
    s("circle", { cx: x1, cy: y1, r: 3.5, fill: colors[y[n]], stroke: PICKED, "stroke-width": 1.5 }),
  );
}
