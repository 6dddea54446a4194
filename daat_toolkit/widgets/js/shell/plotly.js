// A plotly figure that is redrawn in place and follows the theme.
import { chartBox, markDrawn } from "./chart.js";
import { gunzip } from "./files.js";
import { h } from "./layout.js";

// The grey of dt.plots that stands for "the colour of text".
const INK = "#757679";
const CONFIG = { displayModeBar: false, typesetMath: false, showTips: false };

/** plotly.js, from its compressed source. */
export async function unpackPlotly(bytes) {
  // A local `module` keeps the bundle away from any AMD loader on the page. plotly.js 2 looks for `exports` as well.
  const locals = "const exports = {}, module = {exports}; let define;";
  const parts = [locals, await gunzip(bytes), ";export default module.exports"];
  const url = URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
  return (await import(url).finally(() => URL.revokeObjectURL(url))).default;
}

/** A large figure gives `deps`, so that it is built only when one of them changes. `events` are plotly's own. */
export function plotlyChart(app, name, { spec = () => app.parts[name], deps, click, select, events = {} } = {}) {
  const plot = h("div", { class: "daat-plot" }), visibility = new Map();
  const keyOf = (trace) => trace.legendgroup ?? trace.name;
  let Plotly, stale = false, busy = false;

  function figure(ink, layout) {
    const own = JSON.parse(JSON.stringify(spec()).replaceAll(INK, ink));
    const data = own.data.map((trace) => ({ ...trace, visible: visibility.get(keyOf(trace)) ?? trace.visible }));
    return { data, layout: { ...own.layout, width: box.size.width, height: box.size.height, ...layout } };
  }

  async function onWhite() {
    const { width, height } = box.size, white = figure("#222222", { paper_bgcolor: "white", plot_bgcolor: "white" });
    return { svg: await Plotly.toImage(white, { format: "svg", width, height, imageDataOnly: true }), width, height };
  }

  function listen() {
    plot.on("plotly_restyle", ([change, traces]) => {
      if ("visible" in change) traces.forEach((n) => visibility.set(keyOf(plot.data[n]), plot.data[n].visible));
    });
    plot.on("plotly_click", ({ points: [{ curveNumber, pointNumber, x, y, customdata }] }) => {
      click?.({ trace: curveNumber, index: pointNumber, x, y, customdata });
    });
    plot.on("plotly_selected", (selection) => selection?.range && select?.(selection.range));
    for (const [event, listener] of Object.entries(events)) plot.on(event, listener);
  }

  // Figures that arrive during a redraw are skipped, but for the last.
  async function draw() {
    stale = true;
    if (busy || !box.size.width) return;
    busy = true;
    try {
      Plotly ??= await (globalThis.daatPlotly ??= app.loadPlotly());
      while (stale && box.size.width && (deps || spec())) {
        stale = false;
        plot.style.transform = `scale(${box.size.scale})`;
        await Plotly.react(plot, { ...figure(app.ink), config: CONFIG });
        if (!box.dataset.drawn) listen();
        markDrawn(box);
        events.plotly_afterplot?.();
      }
    } catch (error) {
      if (!Plotly) delete globalThis.daatPlotly;
      app.fail(error);
    } finally {
      busy = false;
    }
  }

  const box = chartBox(app, name, plot, { onWhite });
  app.when(() => [...deps?.() ?? [JSON.stringify(spec())], box.size, app.ink], draw);
  app.onClose(() => Plotly?.purge(plot));
  return box;
}
