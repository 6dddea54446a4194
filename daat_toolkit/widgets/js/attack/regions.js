// Each model's decision regions, on the plane of its attack and a random direction.
import { axes, s, textWidth } from "../shell/drawing.js";
import { written } from "../shell/numbers.js";
import { centred, verdict } from "./verdicts.js";

// The regions are pale in either theme.
const INK = "#222222", BALL = { fill: "none", "stroke-width": 1.6, "stroke-dasharray": "5 3" };
const dot = (cx, cy, fill) => s("circle", { cx, cy, r: 4, fill });
const mark = (x, y, stroke) => s("path", { d: `M${x - 4},${y - 4}l8,8m0,-8l-8,8`, stroke, "stroke-width": 2.5 });

function plane(app, n, { x: left, y: top, size, numbered }) {
  const { image, names, ball, distance, reach } = app.parts.planes[n], { eps } = app.parts.attack;
  const axis = { range: [-reach, reach], ticks: [-eps, 0, eps], format: (at) => ["−ε", "0", "ε"][Math.sign(at) + 1] };
  const { x, y, nodes } = axes({
    width: left + size,
    height: top + size,
    x: { ...axis, title: "along the attack →" },
    y: { ...axis, ticks: numbered ? axis.ticks : [] },
    margin: { left, top, right: 0, bottom: 0 },
  });
  const words = names.map(([label, across, up]) => {
    const { name } = app.parts.overview.classes[label], half = Math.min(textWidth(name), size / 2) / 2 + 2;
    const middle = Math.min(Math.max(x(reach * across), left + half), left + size - half);
    return centred(name, middle, Math.min(Math.max(y(reach * up), top + 8), top + size - 8), size / 2, { fill: INK });
  });
  return [
    nodes,
    s("image", { href: image, x: left, y: top, width: size, height: size }),
    s("polygon", { points: ball.map(([a, b]) => [x(a), y(b)]).join(" "), stroke: INK, class: "daat-ball", ...BALL }),
    s("line", { x1: x(0), x2: x(distance), y1: y(0), y2: y(0), stroke: INK }),
    [dot(x(0), y(0), INK), mark(x(distance), y(0), INK), words],
  ];
}

function key(app, x, y) {
  const ink = "var(--daat-ink)";
  return [
    [dot(x + 5, y - 4, ink), s("text", { x: x + 14, y }, "the image")],
    [mark(x + 98, y - 4, ink), s("text", { x: x + 108, y }, "the last step")],
    s("line", { x1: x + 204, x2: x + 226, y1: y - 4, y2: y - 4, stroke: ink, ...BALL }),
    s("text", { x: x + 231, y }, `the ball, ε = ${written(app.parts.attack.eps, app.fields.eps)}`),
  ];
}

export function regions(app, { width, height }) {
  const { planes, overview: { models } } = app.parts;
  if (!planes) return [];
  const left = 44,
    fit = (across) => Math.min((width - left) / across - 8, (height - 22) / Math.ceil(models.length / across) - 82);
  const across = models.map((_, n) => n + 1).reduce((best, count) => fit(count) >= fit(best) ? count : best);
  const size = fit(across), rows = Math.ceil(models.length / across);
  const start = Math.max(0, (height - 22 - rows * (size + 82)) / 3);
  const panels = models.map(({ name, color }, n) => {
    const x = left + n % across * (size + 8), y = start + Math.floor(n / across) * (size + 82) + 42;
    const last = verdict(app, n, n, app.fields.step.high), numbered = n % across === 0;
    const side = { transform: `translate(11 ${y + size / 2}) rotate(-90)`, fill: "var(--daat-faint)" };
    return [
      centred(name, x + size / 2, y - 33, size, { "font-weight": 700 }),
      s("rect", { x, y: y - 23, width: size, height: 2.5, fill: color }),
      centred(last.text, x + size / 2, y - 10, size, { fill: last.color, "font-weight": 700 }),
      planes[n] ? plane(app, n, { x, y, size, numbered }) : centred("No change", x + size / 2, y + size / 2, size),
      numbered && centred("along a random direction →", 0, 0, size + 40, side),
    ];
  });
  return [panels, key(app, width < 420 ? 4 : left, start + rows * (size + 82) + 16)];
}
