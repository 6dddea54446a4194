// The attack: a column for each model, with its images, its probabilities and the climb.
import { probabilityBars, VIEWS } from "../shell/bars.js";
import { axes, legend, s, textWidth, tooltip } from "../shell/drawing.js";
import { percent, short } from "../shell/numbers.js";
import { image } from "../shell/thumbnails.js";
import { alsoChanged, centred, headline, verdict } from "./verdicts.js";

function images(app, n, { x, width, size }) {
  const { name, color } = app.parts.overview.models[n], [change, adversarial] = app.parts.frame.images[n];
  const middle = x + width / 2, others = alsoChanged(app, n, ({ holds }) => !holds);
  const factor = `change × ${short(app.parts.attack.models[n].magnification, 2)}`,
    aside = { fill: "var(--daat-faint)" };
  return s(
    "g",
    { "data-model": name },
    s("g", {}, tooltip(name), centred(name, middle, 9, width, { "font-weight": 700 })),
    s("rect", { x, y: 19, width, height: 2.5, fill: color }),
    image(change, { x: middle - size - 2, y: 25, size }, { "data-view": "change" }),
    image(adversarial, { x: middle + 2, y: 25, size }, { "data-view": "adversarial" }),
    centred(factor, middle - size / 2 - 2, size + 34, size, aside),
    centred("adversarial", middle + size / 2 + 2, size + 34, size, aside),
    headline(verdict(app, n), middle, size + 58, width, { class: "daat-verdict" }),
    others.length > 0 &&
      centred(`moves ${others.join(", ")}${verdict(app, n).changed ? " too" : ""}`, middle, size + 69, width, aside),
  );
}

function climb(app, n, curves, key, box) {
  const model = app.parts.attack.models[n], { step } = app.parts.frame, { high } = app.fields.step;
  const isOneStep = app.parts.attack.attack === "fgsm";
  const { x, y, nodes } = axes({
    ...box,
    x: {
      range: [0, high],
      ticks: [high / 4, 3 * high / 4],
      format: (at) => isOneStep ? `${at / high} ε` : `step ${at}`,
    },
    y: { range: [0, 1], ticks: [0, 0.5, 1], format: (value) => n ? "" : percent(value, 0) },
  });
  const lines = curves.filter(({ label }) => key.shows(label)).map(({ of, color, dash }) => {
    const points = model[of].map((value, at) => [x(at), y(value)]);
    const look = { fill: "none", stroke: color, "stroke-width": 2.2, "stroke-dasharray": dash };
    return [
      s("polyline", { points: points.join(" "), opacity: 0.25, ...look }),
      s("polyline", { points: points.slice(0, step + 1).join(" "), ...look }),
      s("circle", { cx: x(step), cy: points[step][1], r: 3.5, fill: color }),
    ];
  });
  return [nodes, lines];
}

export function columns(app, { width, height }) {
  const { classes } = app.parts.overview, { models, shown, label, target, guessed } = app.parts.attack;
  const names = shown.map((k) => `${k === label ? "✓ " : k === target ? "→ " : ""}${classes[k].name}`);
  const longest = Math.max(...classes.map(({ name }) => textWidth(name)));
  const left = Math.min(0.17 * width, Math.max(42, 22 + longest)), each = (width - left) / models.length;
  const curves = [
    { of: "true", label: guessed ? "first answer" : "true class", color: "var(--daat-robust)" },
    {
      of: "runner_up",
      label: target === null ? "best other class" : "target",
      color: "var(--daat-attackable)",
      dash: "5 3",
    },
  ];
  const narrow = width - left < 420;
  const key = legend(app, "attack", [...VIEWS, ...curves], { x: left, y: height - (narrow ? 21 : 4), right: width });
  const size = Math.min((each - 12) / 2, 0.27 * height), top = size + 80, end = height - (narrow ? 55 : 38);
  const bottom = top + 0.58 * (end - top - 26);
  const pairs = models.map(({ bars }) => [bars[0], bars[app.parts.frame.step]]);
  const own = models.map((_, n) => {
    const x = left + n * each,
      margin = { left: x, right: width - x - each + 8, top: bottom + 26, bottom: height - end };
    return [images(app, n, { x, width: each - 8, size }), climb(app, n, curves, key, { width, height, margin })];
  });
  return [own, probabilityBars(pairs, names, key, { left, width, top, bottom }), key.node];
}
