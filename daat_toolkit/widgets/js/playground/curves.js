// The runs over time, up to the epoch on show.
import { axes, drawing, legend, s } from "../shell/drawing.js";
import { percent, short } from "../shell/numbers.js";

const LEGEND_WIDTH = 122;
const whole = (share) => percent(share, 0);

/** The clean axis is zoomed in, and leaves out an untrained network that does worse than chance. */
function measures({ points, history }) {
  const least = Math.min(0.5, ...history.flatMap(({ clean }) => clean.slice(1)));
  return [
    ["clean", "Accuracy with no attack", {
      range: [Math.floor(4 * least) / 4, 1],
      ticks: [0, 0.25, 0.5, 0.75, 1],
      format: whole,
    }],
    ["robust", "Accuracy under attack", { range: [0, 1], ticks: [0, 0.5, 1], format: whole }],
    ["mean_radius", "Mean training radius", {
      range: [0, points.eps],
      ticks: [0, points.eps / 2, points.eps],
      format: (radius) => short(radius, 2),
    }],
  ].map(([name, title, y]) => ({ name, title, y: { ...y, ticks: y.ticks.filter((tick) => tick >= y.range[0]) } }));
}

export function curves(app) {
  function draw({ width, height }) {
    const { titles, history, frame } = app.parts, stacked = height > width / 2;
    const looks = titles.map(({ name, title, color }) => ({
      label: title,
      color,
      dash: name === "control" ? "3 3" : null,
    }));
    const key = legend(app, "progress", looks, { x: width - LEGEND_WIDTH + 4, y: 40, right: width - LEGEND_WIDTH });
    const size = { width: (width - LEGEND_WIDTH) / (stacked ? 1 : 3), height: height / (stacked ? 3 : 1) };
    const epochs = { range: [0, app.fields.epoch.high], whole: true };
    const chart = ({ name, title, y }, n) => {
      const plot = axes({ ...size, title, x: epochs, y, margin: { left: 44, top: 26 } });
      const curve = (run, index) => {
        const { label, color, dash } = looks[index];
        const path = run[name].slice(0, frame.epoch + 1).map((value, epoch) => [plot.x(epoch), plot.y(value)])
          .filter(([, down]) => down <= plot.bottom);
        return key.shows(label) && path.length > 0 && [
          s("polyline", {
            points: path.join(" "),
            fill: "none",
            stroke: color,
            "stroke-width": 2,
            "stroke-dasharray": dash,
          }),
          s("circle", { cx: path.at(-1)[0], cy: path.at(-1)[1], r: 2.5, fill: color }),
        ];
      };
      const transform = stacked ? `translate(0 ${n * size.height})` : `translate(${n * size.width} 0)`;
      return s("g", { transform, "data-measure": name }, plot.nodes, history.map(curve));
    };
    const unit = s("text", { x: width - LEGEND_WIDTH + 4, y: height - 6, fill: "var(--daat-faint)" }, "epoch");
    return [measures(app.parts).map(chart), key.node, unit];
  }
  const deps = () => [app.parts.frame, app.parts.history];
  return drawing(app, "progress", draw, { label: "Accuracy and radius over the epochs", deps });
}
