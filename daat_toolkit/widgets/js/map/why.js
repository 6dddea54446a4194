// Why the open sample is where it is.
import { axes, drawing, fittedText, s } from "../shell/drawing.js";
import { glossed } from "../shell/glossary.js";
import { advanced, column, following, h, note } from "../shell/layout.js";
import { short } from "../shell/numbers.js";
import { drawThumbnails, radiusText, sampleName, thumbnailFacts } from "../shell/thumbnails.js";

const NEIGHBOURS = 5;

function editsOf({ edits, overview }, row) {
  const label = edits.labels[row];
  const done = [
    edits.dropped.includes(row) && "dropped",
    label !== undefined && `relabelled as ${overview.classes[label].name}`,
    edits.tags[row] && `tagged ${edits.tags[row].join("; ")}`,
  ];
  return done.filter(Boolean).join(", ");
}

function facts(app) {
  const { thumbnail, margin, preferred, runner_up, fooled, eps } = app.parts.why, { classes } = app.parts.overview;
  const name = (label) => h("b", {}, classes[label].name), done = editsOf(app.parts, thumbnail.row);
  const line = (good, ...words) => h("div", { class: good ? "daat-map-good" : "daat-map-bad" }, words);
  return [
    h("b", {}, sampleName(thumbnail, classes)),
    thumbnail.split !== "train" && h("small", {}, ` (${thumbnailFacts(thumbnail)[0]})`),
    done && h("div", { class: "daat-map-changed" }, `Edit: ${done}`),
    h(
      "div",
      { class: "daat-map-facts" },
      thumbnail.image && h("img", { src: thumbnail.image, class: "daat-pixels", alt: "The open sample" }),
      h(
        "div",
        {},
        thumbnail.wrong ? line(false, "The model takes it for ", name(preferred)) : h(
          "div",
          {},
          `The model agrees with the label${thumbnail.split === "train" ? ", but may have memorised it" : ""}.`,
        ),
        runner_up !== undefined && app.full &&
          line(!fooled, fooled ? "Attacked into " : `Holds at ε = ${short(eps)}; leans to `, name(runner_up)),
        app.full && h("small", {}, glossed([...thumbnailFacts(thumbnail), `margin ${short(margin, 2)}`].join(", "))),
      ),
    ),
  ];
}

function path(app, size) {
  const { path: radii } = app.parts.why, { eps, adaptive } = app.parts.overview, top = Math.max(eps, ...radii);
  if (!radii.length) return [];
  const frame = axes({
    ...size,
    title: adaptive ? "Its training radius by epoch" : "One radius for all, by epoch",
    x: { range: [0.5, Math.max(radii.length, 1) + 0.5], whole: true },
    y: { range: [0, 1.05 * top], ticks: [0, eps], format: (radius) => radius ? "ε" : "0" },
    margin: { left: 18, right: 6, top: 23 },
  });
  const points = radii.map((radius, n) => [frame.x(n + 1), frame.y(radius)]);
  const dot = ([cx, cy], n) =>
    s(
      "circle",
      { cx, cy, r: 2.5, fill: "var(--daat-accent)" },
      s("title", {}, `epoch ${n + 1}: ${radiusText(radii[n])}`),
    );
  return [
    frame.nodes,
    s("polyline", { points: points.join(" "), fill: "none", stroke: "var(--daat-accent)", "stroke-width": 2 }),
    points.length <= 40 && points.map(dot),
  ];
}

function neighbours(app, { width, height }) {
  const { neighbours: lines = [] } = app.parts.why, { classes } = app.parts.overview;
  const across = (width - 2) / NEIGHBOURS, down = height / 2, size = Math.min(across - 3, down - 21);
  const titles = lines.map(([label], line) =>
    fittedText(`Most alike in ${classes[label].name}${line ? "" : ", its label"}`, {
      x: 1,
      y: line * down + 8,
      width: 0.86 * width,
      height: 14,
      "text-anchor": "start",
      "font-weight": 600,
    })
  );
  const placed = lines.flatMap(([, thumbnails], line) =>
    thumbnails.map((thumbnail, n) => ({ thumbnail, x: 2 + n * across, y: line * down + 18, size }))
  );
  return [titles, drawThumbnails(app, placed)];
}

export function why(app) {
  const deps = () => [app.parts.why],
    ifOpen = (draw, otherwise = []) => (size) => app.parts.why ? draw(app, size) : otherwise;
  const panel = column(
    following(
      app,
      h("div", { class: "daat-map-open" }),
      () => [...deps(), app.parts.edits, app.full],
      ifOpen(facts, "No sample is open."),
    ),
    advanced(app, drawing(app, "path", ifOpen(path), { label: "The open sample's radius by epoch", deps })),
    following(app, note(), deps, () => app.parts.why?.why_not),
    drawing(app, "neighbours", ifOpen(neighbours), { label: "Its nearest neighbours", deps }),
  );
  panel.classList.add("daat-close-up");
  return panel;
}
