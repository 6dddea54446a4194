// A square for each run, with its scores. A press in any of them goes to the brush.
import { drag, drawing, s, textWidth } from "../shell/drawing.js";
import { short } from "../shell/numbers.js";
import { gliding } from "./easing.js";
import { balls, closeUp, dots, sides, SYMBOLS } from "./marks.js";

const [GAP, ABOVE, BELOW, KEY_ROW] = [8, 20, 38, 18];

/** Where the squares stand: in one row, or in two where that makes them larger. */
function arrange(width, height, count) {
  const sideFor = (columns) =>
    Math.floor(Math.min((width + GAP) / columns - GAP, height * columns / count - ABOVE - BELOW));
  const columns = sideFor(count / 2) > sideFor(count) ? count / 2 : count, side = sideFor(columns);
  const left = (n) => (n % columns) * (width + GAP) / columns;
  const corners = Array.from(
    { length: count },
    (_, n) => [left(n), ABOVE + Math.floor(n / columns) * (ABOVE + side + BELOW)],
  );
  return { side, corners };
}

function key({ colors, flipped }, shrunk, width) {
  const entries = [
    ["dot", colors[0], "class 0"],
    ["dot", colors[1], "class 1"],
    flipped.includes(true) && ["cross", "var(--daat-faint)", "flipped label"],
    ["ring", "var(--daat-robust)", "full radius"],
    ["ring", shrunk, "shrunk radius"],
    ["square", "var(--daat-attackable)", "attackable: next to no radius"],
  ].filter(Boolean);
  let [x, y] = [0, 0];
  const nodes = entries.map(([symbol, color, label]) => {
    const room = 32 + textWidth(label);
    if (x + room > width) [x, y] = [0, y + KEY_ROW];
    const mark = SYMBOLS[symbol](color, (shape) => `M${x + 7},${y + 8}${shape}`);
    const text = s("text", { x: x + 18, y: y + 12, fill: "var(--daat-faint)" }, label);
    x += room;
    return [mark, text];
  });
  return { nodes, height: y + KEY_ROW };
}

function captions(run, selected, side) {
  const figure = (text) => s("tspan", { "font-weight": 700 }, text);
  const remark = selected === null ? run.remark : `radius ${short(run.radii[selected], 2)}: ${run.outcomes[selected]}`;
  const fill = selected === null ? `var(--daat-${run.collapsed ? "attackable" : "faint"})` : "var(--daat-ink)";
  const widest = textWidth("clean 100.0%, attacked 100.0%", 13);
  return s(
    "g",
    { transform: `translate(0 ${side}) scale(${Math.min(1, side / widest)})` },
    s("text", { class: "daat-scores", y: 16 }, "clean ", figure(run.clean), ", attacked ", figure(run.robust)),
    s("text", { class: "daat-remark", y: 31, fill }, remark),
  );
}

function square(points, draft, run, selected, side) {
  const { shading, boundary } = run ? sides(run.margins, points.colors, side) : {};
  const frame = { width: side, height: side, fill: "transparent", stroke: "var(--daat-line)" };
  const inspected = run && !draft && selected !== null;
  return s(
    "svg",
    { class: "daat-square", width: side, height: side },
    shading,
    run && !draft && !inspected && balls(run, points, side),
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
    const { points, titles } = app.parts;
    const legend = key(points, titles.find(({ name }) => name === "daat").color, width);
    const { side, corners } = layout = arrange(width, height - legend.height, titles.length);
    const panel = ({ name, title, color }, n) => {
      const run = runs()[n] && { color, ...runs()[n] };
      return s(
        "g",
        { transform: `translate(${corners[n]})`, "data-run": name },
        s("text", { y: -6, fill: color, "font-size": 14, "font-weight": 700 }, title),
        square(points, pen.draft(), run, selected(), side),
        run && captions(run, selected(), side),
      );
    };
    return [titles.map(panel), s("g", { transform: `translate(0 ${corners.at(-1)[1] + side + BELOW})` }, legend.nodes)];
  }
  const chart = drawing(app, "boundaries", draw, {
    label: "The four runs' boundaries. The arrow keys choose a point.",
    deps: () => [runs(), app.parts.points, selected(), pen.draft()],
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
