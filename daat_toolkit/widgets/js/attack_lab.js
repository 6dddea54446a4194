import { columns } from "./attack/columns.js";
import { pad } from "./attack/pad.js";
import { regions } from "./attack/regions.js";
import { transfer } from "./attack/transfer.js";
import { sentence } from "./attack/verdicts.js";
import { choice, chosenTabs, menu, pager, player, slider } from "./shell/controls.js";
import { drawing } from "./shell/drawing.js";
import { column, following, h, note, row } from "./shell/layout.js";
import { sampleName, thumbnails } from "./shell/thumbnails.js";

const CHARTS = {
  attack: [columns, "Each model's adversarial example, its probabilities and the attack's climb"],
  regions: [regions, "Decision regions around the image"],
  transfer: [transfer, "What each model makes of each model's example"],
};

function testImages(app, { width, height }) {
  const across = width > 2 * height ? 9 : 3, pitch = Math.min((width - 2) / across, (height - 2) * across / 9);
  const place = (card, n) => ({
    card,
    x: 2 + n % across * pitch,
    y: 2 + Math.floor(n / across) * pitch,
    size: pitch - 3,
  });
  return thumbnails(app, app.parts.cards.map(place));
}

function caption(app) {
  const { sample, label } = app.parts.attack, { classes } = app.parts.overview;
  if (sample !== null) return sampleName({ row: sample, label }, classes);
  return `Yours: ${classes[label].name}${app.state.label === null ? "?" : ""}`;
}

/** The image under attack, and where another can be had. */
function subject(app) {
  const panel = column(
    following(app, h("b"), () => [app.parts.attack, app.state.label], () => caption(app)),
    pad(app),
    menu(app, "label"),
    drawing(app, "samples", (size) => testImages(app, size), {
      label: "Test images",
      deps: () => [app.parts.cards, app.state.sample],
    }),
    app.live && pager(app, "page", () => app.fields.page.high, ""),
  );
  panel.classList.add("daat-subject");
  return panel;
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  const deps = () => [app.parts.attack, app.parts.frame, app.parts.planes];
  const chart = (name) => drawing(app, name, (size) => CHARTS[name][0](app, size), { label: CHARTS[name][1], deps });
  const disabled = () => app.state.chart === "regions";
  const steps = row(player(app, "step", { interval: 250, disabled }), slider(app, "step", { disabled }));
  steps.classList.add("daat-steps");
  const { warnings } = app.parts.overview;
  return [
    row(
      choice(app, "attack", { label: "" }),
      choice(app, "norm", { label: "" }),
      slider(app, "eps"),
      menu(app, "target"),
    ),
    row(subject(app), column(chosenTabs(app, "chart", chart, { beside: steps }))),
    warnings.length > 0 &&
    h("div", { class: "daat-lab-warnings", role: "alert" }, warnings.map((text) => note(`Warning. ${text}`))),
  ];
}

/** The recorded attack on this image whose radius is nearest. */
export function replay(state, { cards, trials }) {
  const distance = ({ attack }) => Math.abs(attack.eps - state.eps);
  const [trial] = trials.filter(({ attack }) => attack.sample === state.sample).sort((a, b) =>
    distance(a) - distance(b)
  );
  if (!trial) throw new Error(`Sample ${state.sample} is not in this file. Attacking it needs the model.`);
  const frame = { step: state.step, images: trial.frames[state.step] };
  return { cards, attack: trial.attack, planes: trial.planes, frame };
}
