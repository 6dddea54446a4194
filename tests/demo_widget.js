import { button, choice, player, slider, toggle } from "./shell/controls.js";
import { axes, drawing, legend, s } from "./shell/drawing.js";
import { advanced, group, row, tabs, tiles } from "./shell/layout.js";
import { plotlyChart } from "./shell/plotly.js";

export function view(app) {
  app.watch(() => app.say(`x is ${app.state.x}, and ${app.parts.constant} is text.`));
  const dot = drawing(app, "dot", (size) => {
    const { x, y, nodes } = axes({ ...size, title: "A dot", x: { range: [0, 9], title: "x" }, y: { range: [0, 1] } });
    const key = legend(app, "dot", [{ label: "the dot", color: "teal", box: true }], { x: 100, y: 15 });
    return [nodes, key.node, key.shows("the dot") && s("circle", { cx: x(app.state.x), cy: y(0.5), r: 9 })];
  });
  const bars = plotlyChart(app, "bars", { click: ({ x }) => app.set({ x }) });
  return [
    row(
      group("Numbers", row(player(app, "x", { interval: 50 }), slider(app, "x")), slider(app, "noise")),
      group("More", slider(app, "eps"), slider(app, "seed")),
      group("Choices", row(choice(app, "norm"), toggle(app, "log"))),
    ),
    row(
      tiles(app, () => [{ label: "square", value: app.state.x ** 2 }]),
      advanced(app, button(app, "Start again", () => app.set({ x: 2 })), () => app.state.x === 9),
      button(app, "Get a file", () => app.call("file", { text: "héllo" }), { needsKernel: true }),
    ),
    tabs(app, { Charts: row(bars, dot), Words: "Nothing to see." }, { extra: ["Words"] }),
  ];
}

export const replay = (state, recording) => ({ bars: recording[state.x] });
