// The two groups side by side. Dragging the near group's mean towards the far group's makes them alike.

import { drawing, legend, s } from "../shell/drawing.js";
import { patch } from "../shell/layout.js";
import { dot, evenSteps, minus, perpendicular, plus, times } from "./algebra.js";
import { settled } from "./handles.js";
import {
  area,
  ballOutline,
  classEntries,
  clipped,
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
import { steer } from "./pointer.js";
import { decimals, rate } from "./words.js";

const GROUP_NAMES = ["Far group", "Near group"];

// The second feature is far thinner than the first, so the view stretches it, and a round ball looks tall.
const REACH = [3.6, 0.75], BALLS = 10;

function panel(app, { groups, daat }, index, box, key) {
  const { left, right, top, bottom } = box, middle = (left + right) / 2, colors = app.parts.classColors;
  const at = (
    [x, y],
  ) => [middle + x / REACH[0] * (right - left) / 2, (top + bottom - y / REACH[1] * (bottom - top)) / 2];
  const { mu, norm, points, boundary, radius } = groups[index], { color } = lookOf(app, daat ? "daat" : "logistic");
  const along = boundary && times(9, perpendicular(boundary.w)), ends = along && [along, times(-1, along)];
  const side = (sign) => [...ends, ...ends.toReversed().map((end) => plus(end, times(9 * sign, boundary.w)))].map(at);
  const ball = (point) => through(ballOutline(norm).map((u) => at(plus(point.x, times(point.radius, u)))));
  const layers = [
    boundary && [1, -1].map((sign, n) => area(side(sign), colors[n], 0.07)),
    stroke(evenSteps(-3, 3, 7).map((x) => through([at([x, -1]), at([x, 1])])).join(""), "var(--daat-grid)", 1),
    s(
      "g",
      { class: "theorem-ticks" },
      [-2, 0, 2].map((x) => label([at([x, 0])[0], bottom - 5], decimals(x, 0))),
      [-0.5, 0, 0.5].map((y) => label([left + 3, at([0, y])[1] + 4], decimals(y, 1), { "text-anchor": "start" })),
      label([right - 11, bottom - 5], "x₁"),
      label([left + 3, top + 14], "x₂, stretched", { "text-anchor": "start" }),
    ),
    boundary && key.shows("balls") &&
    stroke(points.slice(0, BALLS).map(ball).join(""), color, 1, { fill: color, "fill-opacity": 0.07, opacity: 0.7 }),
    samples(at, points, boundary?.w ?? mu, colors, key),
    boundary && key.shows("boundary") && line(ends.map(at), { color }, 2.5),
  ];
  const training = boundary ? `: ${daat ? "radii ≈" : "radius"} ${decimals(radius)}` : "";
  const nodes = [
    label([middle, top - 35], `${GROUP_NAMES[index]}${training}`, { "font-weight": 700 }),
    label([middle, top - 20], boundary ? `natural error ${rate(boundary.natural)}` : ""),
    label([middle, top - 5], boundary ? `error under attack ${rate(boundary.attacked)}` : ""),
    clipped(box, layers.map((layer) => s("g", {}, layer))),
    stroke(`M${left},${top}H${right}V${bottom}H${left}z`, "var(--daat-line)", 1),
  ];
  return { at, nodes };
}

export function groupsChart(app, motion, shown) {
  let track;
  const chart = drawing(app, "groups", ({ width, height }) => {
    const found = shown(), { color } = lookOf(app, found.daat ? "daat" : "logistic");
    const key = legend(app, "groups", [
      ...classEntries(app.parts.classColors),
      { label: "boundary", color },
      {
        label: "balls",
        text: `training balls of ${BALLS} points`,
        mark: s("ellipse", { rx: 3, ry: 7, stroke: color, fill: "none" }),
      },
    ], { x: 2, y: 13, right: width });
    const panels = [0, 1].map((index) => {
      const left = 1 + index * (width / 2 + 2);
      return panel(
        app,
        found,
        index,
        { left, right: left + width / 2 - 4, top: key.bottom + 52, bottom: height - 1 },
        key,
      );
    });
    const { at } = panels[1], { far, near } = app.parts.groups, centre = at(found.groups[1].mu);
    track = [at(near), at(far)];
    return [
      panels.map(({ nodes }) => nodes),
      s(
        "g",
        { class: "daat-screen-only" },
        line(track, { color: INK, dash: "2 3" }, 1.5),
        marker(track[1], { color: INK, symbol: "circle-open" }),
        label(plus(track[1], [0, -16]), "drag here"),
        marker(centre, { color: INK, symbol: "circle" }),
      ),
      handle("alike", centre, "The near group's mean. Drag it along the dots, or use the arrow keys.", INK, 11),
      key.node,
    ];
  }, { label: "The two groups", deps: () => [motion.shown], show: patch });
  steer(app, chart, motion, (_, target) => {
    const [from, to] = track, way = minus(to, from);
    return target.closest(".theorem-handle") &&
      ((at) => settled(app.fields, { alike: dot(minus(at, from), way) / dot(way, way) }));
  });
  return chart;
}
