// The histogram of one epoch's radii. Dragging across it, clicking a bar or the arrow keys select a range.
import { axes, drag, drawing, fittedText, legend, s, textWidth } from "../shell/drawing.js";
import { count, short, written } from "../shell/numbers.js";

export const LEVELS = {
  "at the floor": "var(--daat-attackable)",
  "between": "var(--daat-between)",
  "full radius": "var(--daat-robust)",
};
const MOST_ROWS = 20;

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const binsOf = (bins, log) => bins[log ? "log" : "linear"];
export const binOf = ({ edges }, radius) =>
  edges.slice(1, -1).filter((edge) => Math.fround(edge) <= Math.fround(radius)).length;

/** One class's counts, or all classes' together. A run with other classes has only one row. */
export function countsOf(rows, label) {
  return label === "all" || rows.length === 1 ? rows[0].map((_, bin) => sum(rows.map((row) => row[bin]))) : rows[label];
}

/** A radius as a share of ε, such as "ε/100". */
function ofEps(radius, eps) {
  const parts = Number(short(eps / radius));
  if (!radius || parts === 1) return radius ? "ε" : "0";
  return Number.isInteger(parts) ? `ε/${parts}` : `${short(radius / eps, 2)} ε`;
}

export function radiusAxis({ edges, ticks }, log, eps) {
  const range = [log ? edges[0] : -edges.at(-1) / 100, edges.at(-1)];
  return { range, log, ticks, format: (radius) => ofEps(radius, eps) };
}

function shareAxis(samples, log) {
  const format = (share) => `${short(100 * share)}%`;
  return {
    range: log ? [0.5 / Math.max(samples, 100), 1.3] : [0, 1.03],
    log,
    format,
    title: `share of samples${log ? " (log scale)" : ""}`,
  };
}

function bars(counts, { edges }, x, base, height, color) {
  return counts.map((number, bin) => {
    const [left, right] = [x(edges[bin]), x(edges[bin + 1])], tall = Math.max(height(number), 1.5);
    const box = { x: left, y: base - tall, width: Math.max(0.88 * (right - left), 2.5), height: tall };
    return number > 0 && color(bin) &&
      s("rect", { ...box, fill: color(bin), "data-bin": bin }, s("title", {}, `${count(number)} samples`));
  });
}

/** A second run, as a line over the bars, with a rim that lifts it off them. */
function outline(counts, { edges }, x, base, height, color, width) {
  const steps = counts.map((number, bin) =>
    `V${base - (number && Math.max(height(number), 1.5))}H${x(edges[bin + 1])}`
  );
  const line = { d: `M${x(edges[0])},${base}${steps.join("")}V${base}`, fill: "none", "pointer-events": "none" };
  return [
    s("path", { ...line, stroke: "var(--daat-paper)", "stroke-width": width + 2 }),
    s("path", { ...line, stroke: color, "stroke-width": width, class: "daat-overlay" }),
  ];
}

function together(app, size, bins, key) {
  const { log, runs: [[, own], other] } = app.parts.counts, { label, log_counts } = app.state;
  const counts = countsOf(own, label), y = shareAxis(sum(counts), log_counts);
  const frame = axes({
    ...size,
    x: radiusAxis(bins, log, app.parts.overview.eps),
    y,
    margin: { left: 66, right: 16, top: key.bottom + 6, bottom: 48 },
  });
  const heights = (all) => (number) => frame.bottom - frame.y(number / sum(all));
  const color = (bin) => key.shows(bins.kinds[bin]) && LEVELS[bins.kinds[bin]];
  const theirs = other && key.shows(app.parts.overview.runs[1].name) && countsOf(other[1], label);
  const marks = [
    bars(counts, bins, frame.x, frame.bottom, heights(counts), color),
    theirs && outline(theirs, bins, frame.x, frame.bottom, heights(theirs), app.parts.overview.runs[1].color, 2.5),
  ];
  return { ...frame, marks, band: [frame.top, frame.bottom] };
}

function byClass(app, size, bins, key) {
  const { log, runs: [[, own], other] } = app.parts.counts, { classes, runs } = app.parts.overview;
  const { label, log_counts } = app.state, first = label === "all" ? 0 : label - label % MOST_ROWS;
  const shown = classes.slice(first, first + MOST_ROWS), stretch = log_counts ? Math.log1p : Number;
  const left = Math.min(0.42 * size.width, 12 + Math.max(...shown.map(({ name }) => textWidth(name))));
  const y = { range: [shown.length, 0], ticks: shown.map((_, n) => n + 1), format: () => "" };
  const frame = axes({
    ...size,
    x: radiusAxis(bins, log, app.parts.overview.eps),
    y,
    margin: { left, right: 16, top: key.bottom + 6, bottom: 48 },
  });
  const pitch = frame.y(1) - frame.y(0),
    heights = (all) => (number) => 0.9 * pitch * stretch(number) / stretch(sum(all) || 1);
  const color = (bin) => key.shows(bins.kinds[bin]) && LEVELS[bins.kinds[bin]];
  const marks = shown.map(({ name }, n) => {
    const base = frame.y(n + 1), counts = own[first + n];
    const theirs = other?.[1].length > 1 && key.shows(runs[1].name) && other[1][first + n];
    return s(
      "g",
      { "data-label": first + n },
      fittedText(name, { x: left - 6, y: base - pitch / 2, width: left - 8, height: pitch }),
      bars(counts, bins, frame.x, base, heights(counts), color),
      theirs && outline(theirs, bins, frame.x, base, heights(theirs), runs[1].color, 1.5),
    );
  });
  const band = label === "all" ? [frame.top, frame.bottom] : [frame.y(label - first), frame.y(label - first + 1)];
  const labelAt = (at) => first + Math.max(0, Math.min(shown.length - 1, Math.floor(frame.y.invert(at))));
  const part = shown.length < classes.length
    ? ` (${first + 1} to ${first + shown.length} of ${count(classes.length)})`
    : "";
  return { ...frame, marks, band, labelAt, subject: `by class${part}` };
}

export function histogram(app) {
  const bins = () => binsOf(app.parts.overview.bins, app.parts.counts.log);
  let frame, press;

  function draw(size) {
    const { classes, runs: [, second] } = app.parts.overview, { epoch, runs } = app.parts.counts, { label } = app.state;
    const entries = Object.entries(LEVELS).map(([label, color]) => ({ label, color, box: true }));
    if (runs[1]) entries.push({ label: second.name, text: runs[1][0], color: second.color });
    const key = legend(app, "histogram", entries, { x: 0, y: 34, right: size.width });
    frame = (app.state.by_class ? byClass : together)(app, size, bins(), key);
    const { edges } = bins(), { x, band: [top, bottom] } = frame;
    const [low, high] = app.state.selection.map((radius) => x(Math.min(Math.max(radius, edges[0]), edges.at(-1))));
    const subject = frame.subject ?? (label === "all" ? "all classes" : classes[label].name);
    const under = (y, text) =>
      s("text", { x: size.width / 2, y: frame.bottom + y, "text-anchor": "middle", class: "daat-aside" }, text);
    const { log } = app.parts.counts, eps = written(app.parts.overview.eps, { step: true });
    return [
      s("text", { class: "daat-heading", y: 15 }, `Training radii after epoch ${epoch}, ${subject}`),
      s("rect", {
        class: "daat-band daat-screen-only",
        x: low - 1,
        y: top,
        width: high - low + 1,
        height: bottom - top,
      }),
      frame.nodes,
      under(31, `training radius${log ? " (log scale)" : ""}, with ε = ${eps}`),
      log && under(45, "On a log scale, each grid line is ten times the last."),
      frame.marks,
      key.node,
    ];
  }

  function select(one, other, more) {
    const { edges } = bins(),
      [first, last] = [one, other].map((bin) => Math.max(0, Math.min(edges.length - 2, bin))).sort((a, b) => a - b);
    const changes = { selection: [first ? edges[first] : 0, edges[last + 1]], ...more };
    const isNew = Object.entries(changes).some(([name, value]) => String(value) !== String(app.state[name]));
    if (isNew) app.set({ ...changes, page: 1 });
  }

  /** By class, a press or a drag within one row selects that class, and a drag across rows selects all. */
  function sweep(point) {
    const labels = frame.labelAt && [press, point].map(({ y }) => frame.labelAt(y));
    const to = point === press ? press.bin : binOf(bins(), frame.x.invert(point.x));
    select(press.bin, to, labels && { label: labels[0] === labels[1] ? labels[0] : "all" });
  }

  const chart = drawing(app, "histogram", draw, {
    label: "Histogram of the radii. Arrow keys move the selection, and Shift widens it.",
    deps: () => [app.state, app.parts.counts],
  });
  drag(chart, {
    start({ x, y }, { target }) {
      if (y < frame.top || y > frame.bottom || x < frame.left - 4) return false;
      sweep(press = { x, y, bin: Number(target.dataset.bin ?? binOf(bins(), frame.x.invert(x))) });
    },
    move: (point) => Math.hypot(point.x - press.x, point.y - press.y) > 3 && sweep(point),
  });
  chart.svg.setAttribute("tabindex", 0);
  chart.svg.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], [low, high] = app.state.selection;
    if (!step) return;
    const last = binOf(bins(), high * (1 - 1e-6)), first = binOf(bins(), low), next = (step > 0 ? last : first) + step;
    event.shiftKey ? select(first, last + step) : select(next, next);
  });
  return chart;
}
