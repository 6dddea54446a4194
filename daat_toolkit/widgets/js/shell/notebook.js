// A view in a notebook, with a kernel behind it.
import { frame } from "./frame.js";
import { h } from "./layout.js";
import { unpackPlotly } from "./plotly.js";
import { Session } from "./session.js";

const REST_MS = 1500, POLL_MS = 500;

async function loadPlotly(model) {
  const library = await model.widget_manager.get_model(model.get("_plotly").replace("IPY_MODEL_", ""));
  return unpackPlotly(library.get("source"));
}

/** Hide the widget's static snapshot, and have it renewed whenever the scene comes to rest. */
function replaceSnapshot(app) {
  let timer, shown = app.changes;
  app.watch(() => {
    if (app.changes === shown) return;
    shown = app.changes;
    clearTimeout(timer);
    timer = setTimeout(() => app.error || app.call("shell.snapshot"), REST_MS);
  });
  app.onClose(() => clearTimeout(timer));
  const snapshot = `.daat-snapshot-${app.about.id}`;
  return h("style", {}, `${snapshot}, .jp-OutputArea-child:has(${snapshot}) { display: none !important }`);
}

/** Ask for news for as long as the kernel says to. One question is out at a time, so none pile up behind a cell. */
function pollWhenTold(app, model) {
  let asked = null;
  const timer = setInterval(() => {
    if (!asked && !app.lost && model.get("_frame").poll) {
      model.send({ poll: asked = Math.random().toString(36).slice(2) });
    }
  }, POLL_MS);
  model.on("change:_frame", () => model.get("_frame").polled === asked && (asked = null));
  app.onClose(() => clearInterval(timer));
}

/**
 * A restarted kernel has forgotten the widget. JupyterLab marks the model after a restart that was asked for, but
 * when the kernel dies or is shut down, it only disposes of the connection.
 */
async function noticeLostKernel(app, model) {
  const widget = await model.widget_manager.get_model(app.about.model);
  const timer = setInterval(() => {
    if (widget.comm_live !== false && !widget.comm?.jsServicesComm?.isDisposed) return;
    clearInterval(timer);
    app.lost = true;
    app.refresh();
  }, POLL_MS);
  app.onClose(() => clearInterval(timer));
}

export const host = ({ view }) => ({
  render({ model, el }) {
    const app = new Session(model, { live: true, loadPlotly: () => loadPlotly(model) });
    el.append(frame(app, view), replaceSnapshot(app));
    pollWhenTold(app, model);
    noticeLostKernel(app, model).catch(console.error);
    return () => app.close();
  },
});
