// How the two kinds of sample differ: in backgrounds and outlines, or in where they lie in the plane.
import { axes, drawing, fittedText, legend, s, textWidth } from "../shell/drawing.js";
import { following, h, note } from "../shell/layout.js";
import { count, short } from "../shell/numbers.js";

const MEASURES = { background: "Busier background →", blur: "Blurrier outline →" };
const VERDICTS = { agrees: "#2e8bd0", opposite: "#e69f00", unclear: "var(--daat-between)" };

function differences({ table }, { width, height }) {
  if (!table.length) return [];
  const left = Math.min(0.3 * width, 10 + Math.max(...table.map((row) => textWidth(row.class)))),
    each = (width - left) / 2;
  const panels = Object.entries(MEASURES).map(([measure, title], n) => {
    const rows = table.filter((row) => row.measure === measure);
    const range = [
      Math.min(0, ...rows.map(({ low }) => low)) - 0.1,
      Math.max(0, ...rows.map(({ high }) => high)) + 0.1,
    ];
    const margin = { left: left + n * each, right: (1 - n) * each + 14, top: 22, bottom: 38 };
    const { x, y, ...frame } = axes({
      width,
      height,
      x: { range },
      y: { range: [rows.length - 0.5, -0.5], ticks: [] },
      margin,
    });
    const marks = rows.map((row, at) => [
      s("line", {
        x1: x(row.low),
        x2: x(row.high),
        y1: y(at),
        y2: y(at),
        stroke: VERDICTS[row.verdict],
        "stroke-width": 2,
      }),
      s(
        "circle",
        { cx: x(row.difference), cy: y(at), r: at ? 4 : 6, fill: VERDICTS[row.verdict] },
        s(
          "title",
          {},
          `${short(row.difference, 2)}: ${count(row.n_attackable)} attackable, ${count(row.n_robust)} robust`,
        ),
      ),
      !n && fittedText(row.class, { x: left - 6, y: y(at), width: left - 8, height: y(1) - y(0) }),
    ]);
    const zero = s("line", { x1: x(0), x2: x(0), y1: frame.top, y2: frame.bottom, stroke: "var(--daat-faint)" });
    return [frame.nodes, zero, marks, s("text", { class: "daat-heading", x: frame.left, y: 15 }, title)];
  });
  const unit = { x: left + each, y: height - 4, "text-anchor": "middle", class: "daat-aside" };
  return [panels, s("text", unit, "attackable − robust, in standard deviations, with 95% intervals")];
}

/** A dot for each ranked sample, in the colour of its kind. A click opens it. */
function dots(app, name, size, axis, place, isHollow = () => false) {
  const { rows, kinds } = app.parts.looks, { colors } = app.parts.overview;
  const entries = Object.entries(colors).filter(([kind]) => kinds.includes(kind))
    .map(([label, color]) => ({ label, color, box: true }));
  const key = legend(app, name, entries, { x: 0, y: 13, right: size.width });
  const { x, y, nodes } = axes({ ...size, ...axis, margin: { top: key.bottom + 5 } });
  const marks = rows.map((row, n) =>
    key.shows(kinds[n]) && s("circle", {
      cx: x(place(n)[0]),
      cy: y(place(n)[1]),
      r: row === app.state.sample ? 6 : Math.min(3.5, size.width / 130),
      fill: isHollow(n) ? "transparent" : colors[kinds[n]],
      stroke: row === app.state.sample ? "var(--daat-ink)" : colors[kinds[n]],
      cursor: "pointer",
      onclick: () => app.set({ sample: row }),
    })
  );
  return [nodes, marks, key.node];
}

function plane(app, size) {
  const axis = { x: { range: [0, 1], title: "x₁" }, y: { range: [0, 1], title: "x₂" } };
  return dots(app, "plane", size, axis, (n) => app.parts.looks.points[n]);
}

export function radiiAgainstDistances(app) {
  function draw(size) {
    const { radii, distances, measured } = app.parts.looks, { eps } = app.parts.overview, top = 3 * eps;
    const inEps = { format: (length) => length ? `${length === eps ? "" : short(length / eps)}ε` : "0" };
    const axis = {
      x: { range: [0, top], ticks: [0, eps, 2 * eps, top], title: "distance (hollow: estimated)", ...inEps },
      y: { range: [0, 1.05 * Math.max(eps, ...radii)], ticks: [0, eps], title: "training radius", ...inEps },
    };
    return dots(app, "radii", size, axis, (n) => [Math.min(distances[n] ?? top, top), radii[n]], (n) => !measured[n]);
  }
  return drawing(app, "radii", draw, {
    label: "Training radius against distance",
    deps: () => [app.parts.looks, app.state.sample],
  });
}

function findings(app) {
  const { findings = [], table, basis } = app.parts.looks;
  const sentences = findings.map((finding) =>
    h("div", {}, h("b", {}, finding.split(":")[0]), finding.slice(finding.indexOf(":")))
  );
  return [
    sentences,
    table?.length === 0
      ? basis
      : table && h("small", {}, "Blue agrees with the paper, orange is the opposite, and grey is unclear."),
  ];
}

/** A tab's label and its content. */
export function looks(app) {
  const words = following(app, note(), () => [app.parts.looks, app.state], () => findings(app));
  words.classList.add("daat-findings");
  const deps = () => [app.parts.looks, app.state.sample];
  if (app.parts.looks.points) return { Plane: [words, drawing(app, "plane", (size) => plane(app, size), { deps })] };
  return { Looks: [words, drawing(app, "appearance", (size) => differences(app.parts.looks, size), { deps })] };
}
