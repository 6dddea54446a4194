// The box that every chart stands in. It knows its size, and offers to save what it holds.
import { download, print, toPng } from "./files.js";
import { h } from "./layout.js";

const USUAL_FONT_SIZE = 14;

/**
 * Charts are drawn in units of a fourteenth of the font's size, so that full screen enlarges all of them alike.
 * `onWhite()` gives {svg, width, height}: the chart as it is on screen, from which every format is made.
 */
export function chartBox(app, name, content, { onWhite }) {
  const savers = {
    PNG: async () => download(`${name}.png`, await toPng(await onWhite())),
    SVG: async () => download(`${name}.svg`, new Blob([(await onWhite()).svg], { type: "image/svg+xml" })),
    PDF: async () =>
      app.live && app.about.pdf ? app.call("shell.pdf", { name, ...await onWhite() }) : print(await onWhite()),
  };
  const buttons = Object.entries(savers).map(([kind, save]) =>
    h("button", { "aria-label": `Save as ${kind}`, onclick: () => save().catch((error) => app.fail(error)) }, kind)
  );
  const box = h(
    "div",
    { class: "daat-chart", "data-name": name },
    content,
    h("div", { class: "daat-save" }, "Save", buttons),
  );
  box.size = { width: 0, height: 0, scale: 1 };
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const scale = parseFloat(getComputedStyle(box).fontSize) / USUAL_FONT_SIZE;
    box.size = { width: Math.floor(contentRect.width / scale), height: Math.floor(contentRect.height / scale), scale };
    app.refresh();
  });
  observer.observe(box);
  app.onClose(() => observer.disconnect());
  return box;
}

/** Count a finished redraw, for tests and benchmarks. */
export function markDrawn(box) {
  box.dataset.drawn = Number(box.dataset.drawn ?? 0) + 1;
}
