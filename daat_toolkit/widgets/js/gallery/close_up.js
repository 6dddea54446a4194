// One sample under attack: its three images, what the heads say, and their probabilities.
import { probabilityBars, VIEWS } from "../shell/bars.js";
import { slider } from "../shell/controls.js";
import { drawing, legend, s, textWidth, tooltip } from "../shell/drawing.js";
import { glossed } from "../shell/glossary.js";
import { column, following, h, note, tiles } from "../shell/layout.js";
import { percent, readNumber, short } from "../shell/numbers.js";
import { image, radiusText, sampleName, thumbnailFacts } from "../shell/thumbnails.js";

const MOST_CLASSES = 5;

function trio(app, { width, height }) {
  const { thumbnail, images = [thumbnail.image], magnification } = app.parts.close_up;
  const size = Math.min((width - 38) / 3, height - 20), gap = (width - 2 - 3 * size) / 2;
  const captions = ["original", magnification ? `change × ${short(magnification, 2)}` : "no change", "attacked"];
  return images.map((href, n) => {
    const x = 1 + n * (size + gap), middle = { "text-anchor": "middle" };
    return [
      image(href, { x, y: 1, size }, { "data-view": ["clean", "change", "adversarial"][n] }),
      s("text", { x: x + size / 2, y: size + 16, ...middle }, captions[n]),
      n > 0 && s("text", { x: x - gap / 2, y: size / 2 + 5, class: "daat-heading", ...middle }, " +="[n]),
    ];
  });
}

function verdicts(app) {
  const { heads, thumbnail } = app.parts.close_up;
  // A photo without a label is judged against the model's own answer, which may well be wrong.
  const words = app.parts.progress.predicted ? ["changed", "its guess"] : ["✗ wrong", "✓ right"];
  return !heads ? [] : heads.f.map((probabilities, n) => {
    const confidence = Math.max(...probabilities),
      label = probabilities.indexOf(confidence),
      right = label === thumbnail.label;
    return {
      label: n ? "answer after" : "answer before",
      value: app.parts.overview.classes[label].name,
      detail: `${words[Number(right)]}, ${percent(confidence, 0)} sure`,
      color: right ? "var(--daat-robust)" : "var(--daat-attackable)",
    };
  });
}

/** A panel for each head, with the sample's own class and the likeliest others. */
function probabilities(app, { width, height }) {
  const { heads, thumbnail } = app.parts.close_up, { classes } = app.parts.overview;
  if (!heads) return [];
  const peak = (label) =>
    (label === thumbnail.label) + Math.max(...Object.values(heads).flat().map((values) => values[label]));
  const labels = [...classes.keys()].sort((a, b) => peak(b) - peak(a)).slice(0, MOST_CLASSES).sort((a, b) => a - b);
  const names = labels.map((label) => `${label === thumbnail.label ? "✓ " : ""}${classes[label].name}`);
  const left = Math.min(0.4 * width, 8 + Math.max(...names.map((name) => textWidth(name))));
  const key = legend(app, "probabilities", VIEWS, { x: left, y: height - 4 }),
    each = (width - left) / Object.keys(heads).length;
  const pairs = Object.values(heads).map((pair) => pair.map((values) => labels.map((label) => values[label])));
  const titles = Object.keys(heads).map((head, n) =>
    s(
      "text",
      { x: left + n * each, y: 14, "font-weight": 600 },
      tooltip(head),
      { f: "model f", c: "calibrator c" }[head],
    )
  );
  return [probabilityBars(pairs, names, key, { left, width, top: 20, bottom: height - 38 }), titles, key.node];
}

function heading(app) {
  const { thumbnail } = app.parts.close_up;
  return [
    h("b", {}, sampleName(thumbnail, app.parts.overview.classes)),
    h("br"),
    glossed(
      thumbnailFacts(app.full || app.state.view === "thresholds" ? thumbnail : { ...thumbnail, radius: undefined })
        .join(", "),
    ),
  ];
}

function method(app) {
  const { why_not, eps, rounded, heads, thumbnail } = app.parts.close_up;
  if (why_not) return why_not;
  const nearest = Math.abs(eps - app.state.attack_eps) > 1e-9 && !app.live;
  const ending = nearest
    ? ": the nearest in this file. Others need the model."
    : rounded
    ? ", judged on the 8-bit image."
    : ".";
  const after = heads.f[1], holds = after[thumbnail.label] === Math.max(...after);
  const missed = holds && eps >= readNumber(thumbnail.distance ?? "")
    ? " A longer search does flip it within this ε."
    : "";
  return h("small", {}, glossed(`20 steps of PGD at ε = ${radiusText(eps)}${ending}${missed}`));
}

/** The bars of probabilities appear while `withBars()`. Nothing is drawn while no sample is open. */
export function closeUp(app, withBars = () => true) {
  const deps = () => [app.parts.close_up, app.full],
    ifOpen = (draw) => (size) => app.parts.close_up ? draw(app, size) : [];
  const bars = drawing(app, "probabilities", ifOpen(probabilities), {
    label: "Probabilities of the likeliest classes",
    deps,
  });
  app.watch(() => bars.hidden = !withBars());
  const panel = column(
    following(app, h("div", { class: "daat-open" }), deps, ifOpen(heading)),
    drawing(app, "attack", ifOpen(trio), { label: "The image, its change and the result", deps }),
    slider(app, "attack_eps"),
    tiles(app, ifOpen(verdicts)),
    following(app, note(), () => [...deps(), app.state.attack_eps], ifOpen(method)),
    bars,
  );
  panel.classList.add("daat-close-up");
  return panel;
}
