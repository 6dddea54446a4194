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

function plane(app, size) {
  const { points, rows, kinds } = app.parts.looks;
  const entries = ["attackable", "between", "robust"].map((label) => ({
    label,
    color: `var(--daat-${label})`,
    box: true,
  }));
  const key = legend(app, "plane", entries, { x: 56, y: 14 });
  const { x, y, nodes } = axes({
    ...size,
    x: { range: [0, 1], title: "x₁" },
    y: { range: [0, 1], title: "x₂" },
    margin: { top: 24 },
  });
  const dots = points.map(([across, up], n) =>
    key.shows(kinds[n]) && s("circle", {
      cx: x(across),
      cy: y(up),
      r: rows[n] === app.state.sample ? 7 : 3.5,
      fill: `var(--daat-${kinds[n]})`,
      stroke: rows[n] === app.state.sample && "var(--daat-ink)",
      cursor: "pointer",
      onclick: () => app.set({ sample: rows[n] }),
    })
  );
  return [nodes, dots, key.node];
}

function findings(app) {
  const { findings = [], thresholds: [below, from], table, basis } = app.parts.looks;
  const moved = below !== app.state.attackable_below || from !== Math.max(below, app.state.robust_from);
  const stale = !app.live && moved &&
    `These are for the thresholds ${short(below)} and ${short(from)}. Others need Python.`;
  const sentences = findings.map((finding) =>
    h("div", {}, h("b", {}, finding.split(":")[0]), finding.slice(finding.indexOf(":")))
  );
  return [stale && h("div", {}, h("b", {}, stale)), sentences, table?.length === 0 && basis];
}

/** A tab's label and its content. */
export function looks(app) {
  const words = following(app, note(), () => [app.parts.looks, app.state], () => findings(app));
  words.classList.add("daat-findings");
  const deps = () => [app.parts.looks, app.state.sample];
  if (app.parts.looks.points) return { Plane: [words, drawing(app, "plane", (size) => plane(app, size), { deps })] };
  return { Looks: [words, drawing(app, "appearance", (size) => differences(app.parts.looks, size), { deps })] };
}
