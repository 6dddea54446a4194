// Class probabilities before and after an attack, in a panel for each model.
import { axes, fittedText, s } from "./drawing.js";
import { percent } from "./numbers.js";

export const VIEWS = [
  { label: "clean", color: "#2e8bd0", box: true },
  { label: "adversarial", color: "var(--daat-attackable)", box: true },
];

/** Each of `pairs` has a value for each of `names`, clean and adversarial. The names stand before `left`. */
export function probabilityBars(pairs, names, key, { left, width, top, bottom }) {
  const each = (width - left) / pairs.length, pitch = (bottom - top) / names.length, tall = Math.min(14, 0.4 * pitch);
  const middle = (row) => top + (row + 0.5) * pitch;
  const panels = pairs.map((pair, n) => {
    const margin = { left: left + n * each, right: width - left - (n + 1) * each + 8, top, bottom: 0 };
    const across = { range: [0, 1], ticks: [0.5], format: (value) => percent(value, 0) };
    const { x, nodes } = axes({ width, height: bottom, x: across, y: { range: [0, 1], ticks: [] }, margin });
    const bar = (view) => (value, row) =>
      s(
        "rect",
        { x: x(0), y: middle(row) + (view - 1) * tall, width: x(value) - x(0), height: tall, fill: VIEWS[view].color },
        s("title", {}, percent(value)),
      );
    return [nodes, pair.map((values, view) => key.shows(VIEWS[view].label) && values.map(bar(view)))];
  });
  return [
    panels,
    names.map((name, row) => fittedText(name, { x: left - 5, y: middle(row), width: left - 6, height: pitch })),
  ];
}
