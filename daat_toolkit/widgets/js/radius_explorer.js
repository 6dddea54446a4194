import { binOf, binsOf, countsOf, histogram, LEVELS, radiusAxis, sum } from "./radii/histogram.js";
import { choice, menu, pager, player, slider, toggle } from "./shell/controls.js";
import { axes, drag, drawing, legend, s } from "./shell/drawing.js";
import { advanced, following, h, note, row, share, tabs, tiles } from "./shell/layout.js";
import { count, percent, short } from "./shell/numbers.js";
import { cross, drawThumbnails, image, radiusText, sampleName } from "./shell/thumbnails.js";

const COLUMNS = 12, SHOWN = 48;
const DASHED = "6 4";
const WHY_RADII_MOVE = "DAAT shrinks a radius while the attack wins by too much. " +
  "Our rule for that is a reconstruction from its paper's appendix.";
const SHARES = { "at the floor": "attackable_share", "full radius": "robust_share" };

const floorOf = ({ log }) => log.edges[log.kinds.indexOf("between")];

const epochAxis = (runs) => ({
  range: [0.5, Math.max(1, ...runs.map((run) => run.val_clean?.length ?? 0)) + 0.5],
  whole: true,
  title: "epoch",
});

function line(values, { x, y }, color, dash) {
  const points = values.map((value, n) => `${x(n + 1)},${y(value)}`).join(" ");
  return s("polyline", { points, fill: "none", stroke: color, "stroke-width": 2.5, "stroke-dasharray": dash });
}

/** A chart against the epoch, on which the current one is marked and can be dragged. */
function epochChart(app, name, label, draw, deps) {
  let frame;
  const chart = drawing(app, name, (size) => {
    frame = draw(size);
    const x = frame.x(app.state.epoch),
      now = s("line", { x1: x, x2: x, y1: frame.top, y2: frame.bottom, class: "daat-now" });
    return [frame.nodes, !app.parts.overview.no_spread && now, frame.marks];
  }, { label, deps: () => [app.state.epoch, ...deps()] });
  function move({ x }) {
    const epoch = Math.max(1, Math.min(app.fields.epoch.high, Math.round(frame.x.invert(x))));
    if (epoch !== app.state.epoch) app.set({ epoch });
  }
  drag(chart, { start: move, move });
  return chart;
}

/** Shares by epoch. `series` is [{label, values, color, dash}]. */
function sharesChart(app, name, title, series) {
  return epochChart(app, name, title, (size) => {
    const shown = series.filter(({ values }) => values?.length);
    const key = legend(app, name, shown, { x: 0, y: 13, right: size.width });
    const all = shown.flatMap(({ values }) => values), range = [Math.min(0, ...all), Math.max(1, ...all) * 1.03];
    const y = { range, title, format: (value) => percent(value, 0) };
    const frame = axes({
      ...size,
      x: epochAxis(app.parts.overview.runs),
      y,
      margin: { top: key.bottom + 5, left: 60 },
    });
    const lines = shown.map(({ label, values, color, dash }) => key.shows(label) && line(values, frame, color, dash));
    return { ...frame, marks: [lines, key.node] };
  }, () => []);
}

function shares(app) {
  const { runs } = app.parts.overview;
  const series = runs.flatMap((run, n) =>
    Object.entries(SHARES).map(([kind, column]) => ({
      label: n ? `${kind}, ${run.name}` : kind,
      values: run[column],
      color: LEVELS[kind],
      dash: n ? DASHED : null,
    }))
  );
  return sharesChart(app, "shares", "share of samples", series);
}

function tolerance(app) {
  const { runs } = app.parts.overview, all = runs.flatMap(({ rho = [] }) => rho);
  if (!all.length) return null;
  const chart = epochChart(app, "tolerance", "The tolerance ρ by epoch", (size) => {
    const y = { range: [Math.min(0, ...all), Math.max(0.1, ...all) * 1.1], title: "ρ" };
    const frame = axes({ ...size, x: epochAxis(runs), y, margin: { left: 60 } });
    return { ...frame, marks: runs.map(({ rho = [] }, n) => line(rho, frame, "var(--daat-faint)", n ? DASHED : null)) };
  }, () => []);
  return share(0.5, chart);
}

function curves(app) {
  const series = app.parts.overview.runs.flatMap(({ name, color, val_clean, val_robust }) => [
    { label: `${name}, clean`, values: val_clean, color },
    { label: `${name}, under PGD-10`, values: val_robust, color, dash: DASHED },
  ]);
  return sharesChart(app, "curves", "validation accuracy", series);
}

function path(app) {
  return epochChart(app, "sample", "One sample's radius by epoch", (size) => {
    const thumbnail = app.parts.followed, { runs, classes } = app.parts.overview, { log } = app.state;
    const bins = binsOf(app.parts.overview.bins, log), side = thumbnail.image ? Math.min(84, size.width / 5) : 0;
    const colors = ["var(--daat-between)", runs[1]?.color];
    const entries = thumbnail.paths.length > 1 ? runs.map(({ name }, n) => ({ label: name, color: colors[n] })) : [];
    const key = legend(app, "sample", entries, { x: 0, y: 32, right: size.width });
    const margin = { left: side + 66, top: entries.length ? key.bottom + 6 : 28 },
      title = `${sampleName(thumbnail, classes)}, and its training radius`;
    const frame = axes({
      ...size,
      x: epochAxis(runs),
      y: radiusAxis(bins, log, app.parts.overview.eps),
      title,
      margin,
    });
    const [own, other] = thumbnail.paths.map((radii) => radii.map((radius) => Math.max(radius, bins.edges[0])));
    const dot = (radius, n) =>
      s(
        "circle",
        {
          cx: frame.x(n + 1),
          cy: frame.y(own[n]),
          r: own.length > 40 ? 2 : 4,
          fill: LEVELS[bins.kinds[binOf(bins, radius)]],
        },
        s("title", {}, `epoch ${n + 1}: ${radiusText(radius)}`),
      );
    const marks = [
      other && key.shows(runs[1].name) && line(other, frame, colors[1]),
      key.shows(runs[0].name) && [line(own, frame, colors[0]), thumbnail.paths[0].map(dot)],
      thumbnail.image && image(thumbnail.image, { x: 1, y: frame.top, size: side }),
      thumbnail.wrong &&
      [cross(side - 6, frame.top + 7), s("text", { y: frame.top + side + 15, class: "daat-aside" }, "misclassified")],
      key.node,
    ];
    return { ...frame, marks };
  }, () => [app.parts.followed, app.state.log]);
}

function wall(app) {
  const draw = ({ width, height }) => {
    const pitch = Math.min(width / COLUMNS, height / (SHOWN / COLUMNS));
    const place = (thumbnail, n) => ({
      thumbnail,
      x: 1 + n % COLUMNS * pitch,
      y: 1 + Math.floor(n / COLUMNS) * pitch,
      size: pitch - 2,
    });
    return drawThumbnails(app, app.parts.wall.thumbnails.map(place));
  };
  const chart = drawing(app, "images", draw, {
    label: "The selected images",
    deps: () => [app.parts.wall, app.state.sample],
  });
  const { why_not } = app.parts.wall;
  return h("div", { class: "daat-wall" }, why_not ? note(why_not) : chart);
}

function caption(app) {
  const { total, kept, is_fallback } = app.parts.wall, { label, selection: [low, high] } = app.state;
  const { classes, bins } = app.parts.overview, of = label === "all" ? "" : ` of ${classes[label].name}`;
  if (is_fallback) {
    return [
      h("b", {}, `None${of} is at the floor;`),
      ` these have the smallest radii${app.live ? "" : " in this file"}`,
    ];
  }
  const isFloor = !low && Math.fround(high) === Math.fround(floorOf(bins));
  const range = high > bins.log.edges.at(-2) && low > 0 ? `from ${short(low)}` : `${short(low)} to ${short(high)}`;
  const number = total === null ? "Samples" : `${count(total)} ${total === 1 ? "sample" : "samples"}`;
  return [
    h("b", {}, number, of),
    isFloor ? " at the floor (the shaded bars)" : ` with training radius ${range}`,
    kept < (total ?? Infinity) && h("small", {}, ` · ${kept} in this file`),
    app.parts.wall.thumbnails.some(({ wrong }) => wrong) && h("small", {}, " · × misclassified"),
  ];
}

function numbers(app) {
  const { runs: [run], samples, eps } = app.parts.overview, at = (name) => run[name][app.state.epoch - 1];
  const kind = (name, rule) => ({
    label: name,
    value: percent(at(SHARES[name])),
    detail: `${count(Math.round(at(SHARES[name]) * samples))} ${rule}`,
    color: LEVELS[name],
  });
  const accuracy = `${percent(at("val_clean"))} / ${percent(at("val_robust"))}`;
  return [
    kind("at the floor", "below ε/310"),
    kind("full radius", "reach ε"),
    { label: "mean radius", value: short(at("mean_radius")), detail: `ε = ${radiusText(eps)}` },
    ...run.rho ? [{ label: "tolerance ρ", value: short(at("rho")), detail: "the overstep allowed" }] : [],
    { label: "validation accuracy", value: accuracy, detail: "clean / under PGD-10", color: run.color },
  ];
}

function sentence(app) {
  const { runs: [run] } = app.parts.overview, { epoch } = app.state;
  const [floor, full] = [run.attackable_share[epoch - 1], run.robust_share[epoch - 1]];
  if (full === 1) {
    return `After epoch ${epoch} every sample is trained at the full radius ε. Press Play, and watch the radii spread.`;
  }
  const shrunk = floor ? `${percent(floor)} are at the floor, almost unattacked` : "none is at the floor";
  const invitation = app.parts.wall.why_not
    ? "Press Play, or click a bar to count its samples."
    : "Press Play, or click a bar to see its images.";
  return `A sample's training radius is how hard it is attacked in training. After epoch ${epoch}, ${percent(full)} ` +
    `keep the full radius ε, and ${shrunk}. ${invitation}`;
}

export function view(app) {
  const { no_spread, note: footnote } = app.parts.overview;
  if (no_spread) {
    app.say(`${no_spread} Methods such as daat and iaat adapt the radii. SampleGallery ranks any model's samples.`);
    return curves(app);
  }
  app.watch(() => app.say(sentence(app)));
  const heading = following(
    app,
    h("div", { class: "daat-selection" }),
    () => [app.parts.wall, app.state],
    () => caption(app),
  );
  const images = [row(heading, pager(app, "page", () => app.parts.wall.pages || 1, "")), wall(app), path(app)];
  const details = tabs(app, { Images: images, "Over time": [shares(app), tolerance(app)], Accuracy: curves(app) }, {
    extra: ["Over time", "Accuracy"],
  });
  app.when(() => [String(app.state.selection)], () => details.show("Images"));
  const interval = Math.max(150, Math.min(700, 12_000 / app.fields.epoch.high));
  return [
    row(
      player(app, "epoch", { interval }),
      slider(app, "epoch"),
      advanced(app, choice(app, "log", { label: "" }), () => !app.state.log),
      advanced(app, toggle(app, "log_counts", { title: "Make the small bars visible" }), () => !app.state.log_counts),
      advanced(app, toggle(app, "by_class", { title: "A histogram for each class" }), () => app.state.by_class),
      advanced(app, menu(app, "label", { label: "" }), () => app.state.label !== "all"),
    ),
    advanced(app, tiles(app, () => numbers(app))),
    row(histogram(app), details),
    footnote &&
    h("small", { title: footnote }, WHY_RADII_MOVE),
  ];
}

/** The number of samples in a range of whole bins, or null. */
function countBetween({ epoch, label, selection: [low, high] }, { bins, counts }) {
  for (const [name, { edges }] of Object.entries(bins)) {
    const [first, end] = [low, high].map((radius) =>
      radius && edges.findIndex((edge) => Math.abs(edge / radius - 1) < 1e-9)
    );
    if (first >= 0 && end >= 0) return sum(countsOf(counts[name][epoch - 1][0][1], label).slice(first, end));
  }
  return null;
}

export function replay(state, recording) {
  if (!recording) return {};
  const { epoch, log, label, selection } = state, [low, high] = selection.map(Math.fround), { bins } = recording;
  const thumbnails = recording.thumbnails.filter((thumbnail) => label === "all" || thumbnail.label === label)
    .map(({ paths, ...thumbnail }) => ({ ...thumbnail, radius: paths[0][epoch - 1] })).sort((a, b) => a.row - b.row);
  const total = countBetween(state, recording), top = Math.max(...thumbnails.map(({ radius }) => radius));
  const smallest = thumbnails.filter(({ radius }) => radius < top).sort((a, b) => a.radius - b.radius).slice(0, SHOWN);
  const isFloor = !low && high === Math.fround(floorOf(bins));
  const is_fallback = total === 0 && isFloor && smallest.length > 0;
  const chosen = is_fallback
    ? smallest
    : thumbnails.filter(({ radius }) => Math.fround(radius) >= low && Math.fround(radius) < high);
  const pages = Math.ceil(chosen.length / SHOWN), start = (Math.min(state.page, pages) - 1) * SHOWN;
  const [first] = recording.thumbnails, why_not = first.image ? "" : "This file was made without the run's images.";
  return {
    counts: { epoch, log, runs: binsOf(recording.counts, log)[epoch - 1] },
    wall: { thumbnails: chosen.slice(start, start + SHOWN), total, kept: chosen.length, pages, is_fallback, why_not },
    followed: recording.thumbnails.find((thumbnail) => thumbnail.row === state.sample) ?? first,
  };
}
