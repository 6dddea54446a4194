// The map itself: plotly's scatter, with an image under the pointer and a ring around the open sample.
import { button } from "../shell/controls.js";
import { advanced, h, note, refill, row } from "../shell/layout.js";
import { count } from "../shell/numbers.js";
import { plotlyChart } from "../shell/plotly.js";
import { sampleName, thumbnailFacts } from "../shell/thumbnails.js";
import { labelOf, numbers } from "./columns.js";

const MOST_CORNERS = 40;

function hasWebGl() {
  const context = document.createElement("canvas").getContext("webgl");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(context);
}

const evenlySpaced = (items, most) =>
  items.length <= most ? items : Array.from({ length: most }, (_, n) => items[Math.floor(n * items.length / most)]);

const coloringOf = ({ parts, state }) => parts.colorings[state.color] ?? parts.colorings.radius;

function spec(app, { webGl, tool }) {
  const { overview, places } = app.parts, { place, label, lasso } = app.state, where = places[place];
  const coloring = coloringOf(app), values = numbers(coloring, "values"), labels = numbers(overview, "labels");
  const wanted = labelOf(overview, label),
    xs = numbers(where, "x"),
    all = [...xs.keys()].filter((row) =>
      (wanted < 0 || labels[row] === wanted) && !isNaN(xs[row] + numbers(where, "y")[row])
    );
  const rows = webGl ? all : evenlySpaced(all, overview.most_shapes);
  if (coloring.on_top) rows.sort((a, b) => coloring.on_top * (values[a] - values[b]));
  const picked = (column) => rows.map((row) => Math.round(column[row] * 1e8) / 1e8);
  const points = {
    type: rows.length > overview.most_shapes ? "scattergl" : "scatter",
    mode: "markers",
    x: picked(numbers(where, "x")),
    y: picked(numbers(where, "y")),
    customdata: rows,
    marker: { ...coloring.marker, color: picked(values), size: rows.length > 15_000 ? 3 : 5, opacity: 0.8 },
    hoverinfo: "none",
    showlegend: false,
  };
  const outline = lasso && { type: "path", path: `M${lasso.join("L")}Z`, line: { color: "#e69f00", width: 2 } };
  const [xaxis, yaxis] = [where.xaxis, where.yaxis].map((axis) => ({ ...axis, uirevision: place }));
  const layout = { ...overview.layout, xaxis, yaxis, dragmode: tool, hovermode: "closest" };
  return { data: [points, ...coloring.key], layout: { ...layout, shapes: outline ? [outline] : [] } };
}

/** Where a sample lies in the chart's box, or null if it is out of view. */
function spot(app, chart, row) {
  const { xaxis, yaxis } = chart.querySelector(".daat-plot")._fullLayout ?? {},
    where = app.parts.places[app.state.place];
  if (!xaxis?.l2p || !Number.isFinite(numbers(where, "x")[row] + numbers(where, "y")[row])) return null;
  const along = [[xaxis, "x"], [yaxis, "y"]].map(([axis, name]) => [axis, axis.l2p(numbers(where, name)[row])]);
  if (along.some(([axis, at]) => at < 0 || at > axis._length)) return null;
  return along.map(([axis, at]) => chart.size.scale * (axis._offset + at));
}

/** One image is asked for at a time: that of whichever point is under the pointer by then. */
function tooltip(app, chart, thumbnailOf) {
  const element = h("div", { class: "daat-map-tip", hidden: true }), thumbnails = new Map();
  let hovered = null, waiting = false;
  async function show(row) {
    hovered = row;
    const thumbnail = thumbnails.get(row), at = thumbnail && spot(app, chart(), row);
    element.hidden = !at;
    if (at) {
      const words = [sampleName(thumbnail, app.parts.overview.classes), h("br"), thumbnailFacts(thumbnail).join(", ")];
      const image = thumbnail.image
        ? h("img", { src: thumbnail.image, class: "daat-pixels" })
        : "(no image in this file)";
      refill(element, image, h("span", {}, words));
      element.dataset.sample = row;
      const top = at[1] - element.offsetHeight - 10, room = chart().offsetWidth - element.offsetWidth;
      element.style.left = `${Math.max(0, Math.min(at[0] - element.offsetWidth / 2, room))}px`;
      element.style.top = `${top < 0 ? at[1] + 14 : top}px`;
    }
    if (row === null || thumbnails.has(row) || waiting) return;
    waiting = true;
    thumbnails.set(row, await thumbnailOf(row));
    waiting = false;
    show(hovered);
  }
  return { element, show };
}

/** The map, and the row of its tools. `relist(changes)` narrows the list, and `thumbnailOf(row)` fetches an image. */
export function scatter(app, { relist, thumbnailOf }) {
  const { samples, most_shapes } = app.parts.overview;
  const local = { webGl: samples <= most_shapes || hasWebGl(), tool: "lasso" };
  const ring = h("div", { class: "daat-map-ring" }), tip = tooltip(app, () => chart, thumbnailOf);
  function placeRing() {
    const at = spot(app, chart, app.state.sample);
    ring.hidden = !at;
    if (at) Object.assign(ring.style, { left: `${at[0]}px`, top: `${at[1]}px` });
  }
  function lassoed(selection) {
    const { x = [], y } = selection?.lassoPoints ?? {};
    const corners = x.map((_, n) => [x[n], y[n]].map((value) => Number(value.toPrecision(6))));
    if (corners.length >= 3) relist({ lasso: evenlySpaced(corners, MOST_CORNERS) });
  }
  const chart = plotlyChart(app, "map", {
    spec: () => spec(app, local),
    deps:
      () => [app.state.place, app.state.label, String(app.state.lasso), app.parts.places, coloringOf(app), local.tool],
    click: ({ customdata }) => app.set({ sample: customdata }),
    events: {
      plotly_hover: ({ points }) => tip.show(points[0].customdata),
      plotly_unhover: () => tip.show(null),
      plotly_selected: lassoed,
      plotly_afterplot: placeRing,
      plotly_relayout: placeRing,
    },
  });
  chart.append(ring, tip.element);
  app.watch(placeRing);
  const tool = (text, name, title) =>
    button(app, text, () => local.tool = name, { title, pressed: () => local.tool === name });
  const tools = row(
    h(
      "div",
      { class: "daat-segments" },
      tool("Lasso", "lasso", "Draw around points to list them"),
      tool("Zoom", "zoom", "Drag a box. A double click zooms out"),
    ),
    button(app, "Clear lasso", () => relist({ lasso: null }), { disabled: () => !app.state.lasso }),
  );
  const lack = `This browser has no WebGL, so ${count(most_shapes)} points are drawn. A lasso still lists them all.`;
  return [chart, !local.webGl && note(h("small", {}, lack)), advanced(app, tools, () => app.state.lasso)];
}
