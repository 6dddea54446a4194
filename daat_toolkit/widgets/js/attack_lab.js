import { columns } from "./attack/columns.js";
import { features, panels } from "./attack/images.js";
import { pad } from "./attack/pad.js";
import { regions } from "./attack/regions.js";
import { classChooser } from "./attack/search.js";
import { transfer } from "./attack/transfer.js";
import { sentence } from "./attack/verdicts.js";
import { choice, chosenTabs, pager, player, slider } from "./shell/controls.js";
import { drawing } from "./shell/drawing.js";
import { advanced, column, following, h, note, row } from "./shell/layout.js";
import { drawThumbnails } from "./shell/thumbnails.js";

const CHARTS = {
  images: [panels, "The clean image, the magnified change and the attacked image, for each model"],
  features: [features, "Each model's gradient, and the image after large attacks towards other classes"],
  attack: [columns, "Each model's adversarial example, its probabilities and the attack's climb"],
  regions: [regions, "Decision regions around the image"],
  transfer: [transfer, "What each model makes of each model's example"],
};

function withClass(name, node) {
  node.classList.add(name);
  return node;
}

function testImages(app, { width, height }) {
  const pitch = Math.min((width - 2) / 9, height - 2);
  return drawThumbnails(
    app,
    app.parts.thumbnails.map((thumbnail, n) => ({ thumbnail, x: 2 + n * pitch, y: 2, size: pitch - 3 })),
  );
}

/** What the reader must know of an image that has no label, or that was not one of the samples. */
function caveat({ parts: { attack, overview: { shape, classes } } }) {
  const form = shape && `${shape[2]}×${shape[1]} ${shape[0] === 1 ? "grey " : ""}pixels`;
  return [
    attack.sample === null && `The models see your image as ${form}.`,
    attack.guessed && `It has no label, so an answer is only a guess among ${classes.length} classes.`,
  ].filter(Boolean).join(" ");
}

/** Where another image can be had. */
function sources(app, { upload, invert }) {
  const samples = drawing(app, "samples", (size) => testImages(app, size), {
    label: "Test images",
    deps: () => [app.parts.thumbnails, app.state.sample],
  });
  const isOwn = () => app.parts.attack.sample === null;
  const isGrey = app.parts.overview.shape?.[0] === 1;
  const label = classChooser(app, "label", "What the image really shows. The attack pushes away from this class.");
  return withClass(
    "daat-sources",
    row(
      app.parts.thumbnails.length > 0 && [h("span", {}, "Pick an image"), samples],
      app.live && app.fields.page.high > 1 && advanced(app, pager(app, "page", () => app.fields.page.high, "")),
      upload,
      invert && advanced(app, invert, () => isOwn() && isGrey),
      advanced(app, label, () => app.parts.attack.guessed || app.state.label !== null),
    ),
  );
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  const deps = () => [app.parts.attack, app.parts.frame, app.parts.planes, app.parts.features];
  const chart = (name) => drawing(app, name, (size) => CHARTS[name][0](app, size), { label: CHARTS[name][1], deps });
  const disabled = () => ["features", "regions"].includes(app.state.chart);
  const steps = row(player(app, "step", { interval: 250, disabled }), slider(app, "step", { disabled }));
  const needsSteps = () => app.state.chart === "attack" || app.state.step < app.fields.step.high;
  const { warnings } = app.parts.overview, { sheet, ...buttons } = pad(app);
  const tabs = chosenTabs(app, "chart", chart, {
    beside: advanced(app, withClass("daat-steps", steps), needsSteps),
    extra: ["Probabilities", "Regions", "Transfer"],
  });
  const settings = row(
    advanced(app, choice(app, "attack", { label: "" }), () => app.state.attack !== "pgd"),
    advanced(app, choice(app, "norm", { label: "" }), () => app.state.norm !== "linf"),
    slider(app, "eps", { label: "size of the attack, ε" }),
  );
  app.watch(() => settings.hidden = app.state.chart === "features"); // That tab has an attack of its own.
  return [
    row(
      settings,
      classChooser(app, "target", "The class that the attack tries to make the model answer."),
    ),
    row(column(tabs), advanced(app, withClass("daat-subject", column(h("b", {}, "Draw on it"), sheet)))),
    following(app, withClass("daat-caveat", note()), () => [app.parts.attack], () => caveat(app)),
    sources(app, buttons),
    warnings.length > 0 &&
    h("div", { class: "daat-lab-warnings", role: "alert" }, warnings.map((text) => note(text))),
  ];
}

/** The recorded attack on this image whose radius is nearest. */
export function replay(state, { thumbnails, trials, features }) {
  const distance = ({ attack }) => Math.abs(attack.eps - state.eps);
  const [trial] = trials.filter(({ attack }) => attack.sample === state.sample).sort((a, b) =>
    distance(a) - distance(b)
  );
  if (!trial) throw new Error(`Sample ${state.sample} is not in this file. Attacking it needs the model.`);
  const frame = { step: state.step, images: trial.frames[state.step] };
  const isFirstImage = state.sample === trials[0].attack.sample;
  return { thumbnails, attack: trial.attack, planes: trial.planes, features: isFirstImage ? features : null, frame };
}
