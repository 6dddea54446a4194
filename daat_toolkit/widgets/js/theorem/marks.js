// Lines, areas and markers for the explorer's drawings. Points are in the drawing's own units.

import { s } from "../shell/drawing.js";
import { direction, dot, evenSteps, times } from "./algebra.js";
import { NORMS } from "./gaussian.js";

export const INK = "var(--daat-ink)";
export const ERROR = "var(--daat-attackable)";
export const BAND = "var(--daat-between)";

const DASHES = { dash: "8 5", dot: "2 4" };
const SYMBOLS = {
  circle: "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0",
  square: "M-4.5,-4.5h9v9h-9z",
  diamond: "M0,-7L7,0L0,7L-7,0z",
  star: "M0,-8L2,-2.6L7.6,-2.5L3.2,1L4.7,6.5L0,3.3L-4.7,6.5L-3.2,1L-7.6,-2.5L-2,-2.6z",
};

export const place = ([x, y]) => `${Math.round(10 * x) / 10},${Math.round(10 * y) / 10}`;
export const through = (points) => points.length ? `M${points.map(place).join("L")}` : "";

export const stroke = (d, color, width = 2, more = {}) =>
  s("path", { d, fill: "none", stroke: color, "stroke-width": width, ...more });

export const area = (points, color, opacity) => s("path", { d: through(points), fill: color, "fill-opacity": opacity });

export const line = (points, { color, dash }, width = 2.2) =>
  stroke(through(points), color, width, { "stroke-dasharray": dash });

export const label = ([x, y], text, more = {}) =>
  s("text", { x, y, class: "theorem-label", "text-anchor": "middle", ...more }, text);

export function marker(at, { color, symbol }) {
  const [shape, open] = symbol.split("-");
  const paint = {
    fill: open ? "none" : color,
    stroke: open ? color : "var(--daat-paper)",
    "stroke-width": open ? 1.8 : 1,
  };
  return s("path", { d: SYMBOLS[shape], transform: `translate(${place(at)}) scale(1.15)`, ...paint });
}

/** The nodes, cut off at the edges of a rectangle. */
export function clipped({ left, right, top, bottom }, ...nodes) {
  const width = Math.max(right - left, 0), height = Math.max(bottom - top, 0);
  return s("svg", { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` }, nodes);
}

const PLAIN_NAMES = { chosen: "your line", bayes: "best line (Bayes)", logistic: "adversarial training (AT)" };

/** A boundary's name, colour, dash and marker: those of dt.plots, with the page's own ink for the reader's w. */
export function lookOf(app, name) {
  const [label, color, dash, symbol] = app.parts.looks[name];
  return { label, text: PLAIN_NAMES[name], color: name === "chosen" ? INK : color, dash: DASHES[dash], symbol };
}

/** The same look, for a legend that shows its marker. */
export const withMarker = (look, text = look.text) => ({ ...look, text, mark: marker([0, 0], look) });

const BALL = evenSteps(0, 360, 25).map(direction);
export const ballOutline = (norm) => BALL.map((u) => times(1 / NORMS[norm].size(u), u));

const CLASSES = ["y = +1", "y = −1"], CROSS = "m-3,-3l6,6m0,-6l-6,6";

export function classEntries(colors) {
  const entry = (label, n) => ({
    label,
    text: `class ${label.slice(4)}`,
    mark: s("circle", { r: 3, fill: colors[n] }),
  });
  return [...CLASSES.map(entry), { label: "misclassified", mark: stroke(`M0,0${CROSS}`, INK) }];
}

/** A dot for each point that w gets right, and a cross for each other. */
export function samples(at, points, w, colors, key) {
  return [1, -1].map((sign, index) => {
    const own = key.shows(CLASSES[index]) ? points.filter(({ y }) => y === sign) : [];
    const path = (wrong, shape) =>
      own.filter(({ x }) => sign * dot(x, w) <= 0 === wrong).map(({ x }) => `M${place(at(x))}${shape}`).join("");
    return [
      stroke(path(false, "h0.1"), colors[index], 4.5, { "stroke-linecap": "round", "stroke-opacity": 0.85 }),
      key.shows("misclassified") && stroke(path(true, CROSS), colors[index], 2),
    ];
  });
}

export function handle(key, [cx, cy], description, color, size) {
  const access = {
    tabindex: 0,
    role: "button",
    "aria-roledescription": "handle",
    "aria-label": description,
    "data-key": key,
  };
  return s(
    "g",
    { class: "theorem-handle daat-screen-only", ...access },
    s("title", {}, description),
    s("circle", { cx, cy, r: Math.max(size, 9), fill: "transparent", class: "theorem-reach" }),
    s("circle", { cx, cy, r: size, stroke: color, class: size > 8 ? "theorem-halo" : "theorem-knob" }),
  );
}
