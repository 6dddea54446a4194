// Lines, areas and markers for the explorer's drawings. Points are in the drawing's own units.

import { s } from "../shell/drawing.js";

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

/** A boundary's name, colour, dash and marker: those of dt.plots, with the page's own ink for the reader's w. */
export function lookOf(app, name) {
  const [label, color, dash, symbol] = app.parts.looks[name];
  return { label, color: name === "chosen" ? INK : color, dash: DASHES[dash], symbol };
}
