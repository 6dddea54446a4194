// Why the open sample is where it is.
import { axes, drawing, fittedText, s } from "../shell/drawing.js";
import { column, following, h, note } from "../shell/layout.js";
import { short } from "../shell/numbers.js";
import { radiusText, sampleName, thumbnails } from "../shell/thumbnails.js";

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
  const { card, margin, preferred, runner_up, fooled, eps } = app.parts.why, { classes, adaptive } = app.parts.overview;
  const name = (label) => h("b", {}, classes[label].name), done = editsOf(app.parts, card.row);
  const line = (good, ...words) => h("div", { class: good ? "daat-map-good" : "daat-map-bad" }, words);
  return [
    h("b", {}, sampleName(card, classes)),
    done && h("div", { class: "daat-map-changed" }, `Edit: ${done}`),
    h(
      "div",
      { class: "daat-map-facts" },
      card.image && h("img", { src: card.image, class: "daat-pixels", alt: "The open sample" }),
      h(
        "div",
        {},
        card.wrong ? line(false, "Already wrong: taken for ", name(preferred)) : line(true, "Right without an attack"),
        runner_up !== undefined &&
          line(!fooled, fooled ? "Attacked into " : `Holds at ε = ${short(eps)}; leans to `, name(runner_up)),
        h("small", {}, `${adaptive ? "" : "estimated "}radius ${radiusText(card.radius)}, margin ${short(margin, 2)}`),
      ),
    ),
  ];
}

function path(app, size) {
  const { path: radii } = app.parts.why, { eps, adaptive } = app.parts.overview, top = Math.max(eps, ...radii);
  const frame = axes({
    ...size,
    title: adaptive ? "Its radius by epoch" : "One radius for all, by epoch",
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
    fittedText(`Nearest in ${classes[label].name}${line ? "" : ", its own class"}`, {
      x: 1,
      y: line * down + 8,
      width: 0.86 * width,
      height: 14,
      "text-anchor": "start",
      "font-weight": 600,
    })
  );
  const placed = lines.flatMap(([, cards], line) =>
    cards.map((card, n) => ({ card, x: 2 + n * across, y: line * down + 18, size }))
  );
  return [titles, thumbnails(app, placed)];
}

export function why(app) {
  const deps = () => [app.parts.why];
  const panel = column(
    following(app, h("div", { class: "daat-map-open" }), () => [app.parts.why, app.parts.edits], () => facts(app)),
    drawing(app, "path", (size) => path(app, size), { label: "The open sample's radius by epoch", deps }),
    following(app, note(), deps, () => app.parts.why.why_not),
    drawing(app, "neighbours", (size) => neighbours(app, size), { label: "Its nearest neighbours", deps }),
  );
  panel.classList.add("daat-close-up");
  return panel;
}
