// A square for each run, with its scores. A press in any of them goes to the brush.
import { drag, drawing, s, textWidth, tooltip } from "../shell/drawing.js";
import { short } from "../shell/numbers.js";
import { gliding } from "./easing.js";
import { balls, closeUp, dots, sides, SYMBOLS } from "./marks.js";

const [GAP, ABOVE, BELOW, KEY_ROW] = [8, 20, 54, 18];
const HEADINGS = {
  natural: "Natural training",
  at: "Adversarial training (AT)",
  daat: "Data-adaptive AT (DAAT)",
  control: "AT with a smaller ε",
};

/** Where the squares stand: in one row, or in two columns where that makes them larger. */
function arrange(width, height, count) {
  const sideFor = (columns) =>
    Math.floor(Math.min((width + GAP) / columns - GAP, height / Math.ceil(count / columns) - ABOVE - BELOW));
  const columns = sideFor(2) > sideFor(count) ? 2 : count, side = sideFor(columns);
  const left = (n) => (n % columns) * (width + GAP) / columns;
  const corners = Array.from(
    { length: count },
    (_, n) => [left(n), ABOVE + Math.floor(n / columns) * (ABOVE + side + BELOW)],
  );
  return { side, corners };
}

function key({ colors, flipped }, shrunk, inspected, width) {
  const ink = "var(--daat-ink)";
  const oneBall = [["disc", "var(--daat-faint)", "its training ball"], ["dashes", ink, "radius ε"], [
    "arrow",
    ink,
    "attack",
  ]];
  const allBalls = [
    ["ring", "var(--daat-robust)", "ball of radius ε"],
    ["ring", shrunk, "smaller ball"],
    ["square", "var(--daat-attackable)", "almost no ball"],
  ];
  const entries = [
    ...colors.map((color, label) => ["dot", color, `class ${label}`]),
    flipped.includes(true) && ["cross", "var(--daat-faint)", "flipped label"],
    ["line", ink, "decision boundary"],
    ["shade", colors[0], "answer (darker: surer)"],
    ...inspected ? oneBall : allBalls,
  ].filter(Boolean);
  let [x, y] = [0, 0];
  const nodes = entries.map(([symbol, color, label]) => {
    const room = 29 + textWidth(label);
    if (x + room > width) [x, y] = [0, y + KEY_ROW];
    const mark = SYMBOLS[symbol](color, (shape) => `M${x + 7},${y + 8}${shape}`);
    const text = s("text", { x: x + 18, y: y + 12, fill: "var(--daat-faint)" }, tooltip(label), label);
    x += room;
    return [mark, text];
  });
  return { nodes, height: y + KEY_ROW };
}

function captions(run, selected, side) {
  const remark = selected === null ? run.remark : `radius ${short(run.radii[selected], 2)}: ${run.outcomes[selected]}`;
  const fill = selected === null ? `var(--daat-${run.collapsed ? "attackable" : "faint"})` : "var(--daat-ink)";
  const score = (label, term, value, y) =>
    s(
      "text",
      { class: "daat-score", y },
      tooltip(term),
      `${label} `,
      s("tspan", { "font-weight": 700 }, run.trained ? value : "–"),
    );
  return s(
    "g",
    {
      transform: `translate(0 ${side}) scale(${
        Math.min(1.15, side / textWidth("accuracy with no attack 100.0%", 13))
      })`,
    },
    score("accuracy with no attack", "clean accuracy", run.clean, 14),
    score("accuracy under attack", "robust accuracy", run.robust, 28),
    s("text", { class: "daat-remark", y: 42, fill }, remark),
  );
}

function square(points, draft, run, selected, shrunk, side) {
  const frame = { width: side, height: side, fill: "transparent", stroke: "var(--daat-line)" };
  const inspected = run && !draft && selected !== null;
  // An untrained network's boundary is random, and would look like swapped labels.
  const { shading, boundary } = run?.trained || inspected ? sides(run.margins, points.colors, side) : {};
  return s(
    "svg",
    { class: "daat-square", width: side, height: side },
    shading,
    run && !draft && !inspected && balls(run, points, shrunk, side),
    s("g", { opacity: inspected ? 0.45 : 1 }, dots(draft ?? points, points.colors, side)),
    boundary,
    inspected && closeUp(run, points, selected, side),
    s("rect", frame),
  );
}

export function panels(app, pen) {
  const runs = gliding(app);
  const selected = () => app.state.selected < app.parts.points.x.length ? app.state.selected : null;
  let layout, pressed;
  function draw({ width, height }) {
    const { points } = app.parts, titles = app.parts.titles.filter(({ name }) => app.full || name !== "control");
    const shrunk = titles.find(({ name }) => name === "daat").color;
    const legend = key(points, shrunk, selected() !== null, width);
    const { side, corners } = layout = arrange(width, height - legend.height, titles.length);
    const panel = ({ name, title, color }, n) => {
      const run = runs()[n] && { color, ...runs()[n] };
      return s(
        "g",
        { transform: `translate(${corners[n]})`, "data-run": name },
        s("text", { y: -6, fill: color, "font-size": 14, "font-weight": 700 }, tooltip(title), HEADINGS[name]),
        square(points, pen.draft(), run, selected(), shrunk, side),
        run && captions(run, selected(), side),
      );
    };
    return [titles.map(panel), s("g", { transform: `translate(0 ${corners.at(-1)[1] + side + BELOW})` }, legend.nodes)];
  }
  const chart = drawing(app, "boundaries", draw, {
    label: "The runs' boundaries. The arrow keys choose a point.",
    deps: () => [runs(), app.parts.points, selected(), pen.draft(), app.full],
  });
  const inSquare = ({ x, y }, [left, top]) => [(x - left) / layout.side, 1 - (y - top) / layout.side];
  const isInside = (point) => point.every((at) => at >= 0 && at <= 1);
  drag(chart, {
    start(point) {
      pressed = layout.corners.find((corner) => isInside(inSquare(point, corner)));
      return Boolean(pressed) && pen.press(inSquare(point, pressed));
    },
    move: (point) => isInside(inSquare(point, pressed)) && pen.move(inSquare(point, pressed)),
  });
  chart.svg.addEventListener("lostpointercapture", pen.lift);
  chart.svg.addEventListener("keydown", pen.onKey);
  chart.svg.tabIndex = 0;
  app.watch(() => chart.classList.toggle("daat-editing", pen.edits()));
  return chart;
}
