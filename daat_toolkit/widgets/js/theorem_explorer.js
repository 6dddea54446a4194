// TheoremExplorer's layout. All that it shows is worked out here in the browser, so it needs no kernel.

import { button, choice, chosenTabs, slider, toggle } from "./shell/controls.js";
import { column, h, note, row, share } from "./shell/layout.js";
import { errorChart } from "./theorem/charts.js";
import { Motion } from "./theorem/motion.js";
import { planeChart } from "./theorem/plane.js";
import { figures, formula } from "./theorem/readout.js";
import { study } from "./theorem/study.js";
import { sentence } from "./theorem/words.js";

// Turning w, resampling, changing ρ and opening another tab all stay within a scene.
const SCENERY = ["mu1", "mu2", "spread1", "spread2", "correlation", "eps", "norm", "whiten", "daat"];

function sceneButtons(app) {
  const { presets } = app.parts;
  function active() {
    const matching = presets.filter(({ state }) => SCENERY.every((name) => state[name] === app.state[name]));
    return matching.find(({ state }) => state.chart === app.state.chart) ?? matching[0];
  }
  const buttons = presets.map((preset) =>
    button(app, preset.label, () => app.set(preset.state), { title: preset.point, pressed: () => active() === preset })
  );
  return h("div", { class: "theorem-scenes", role: "group", "aria-label": "Scenes" }, buttons);
}

function chartTabs(app, motion, shown) {
  const resample = () => app.set({ seed: (app.state.seed + 1) % (app.fields.seed.high + 1) });
  const numbers = [
    ["angle", "mu1", "mu2", "spread1", "spread2", "correlation"].map((name) => slider(app, name)),
    row(
      button(app, "Resample", resample),
      note("Monte Carlo counts the mistakes on 10,000 points, with a 95% interval."),
    ),
  ];
  const page = (name) => name === "numbers" ? column(numbers) : errorChart(app, name, motion, shown);
  return chosenTabs(app, "chart", page);
}

function controls(app, current) {
  function turnToBest() {
    const { bayes } = current().boundaries;
    if (!bayes) throw new Error("With μ = 0 no direction is best. Move μ first.");
    app.set({ angle: Math.round(bayes.angle) + 0 });
  }
  return row(
    button(app, "Turn to Σ⁻¹μ", turnToBest),
    toggle(app, "whiten", { title: "Show the proof's change of coordinates" }),
    slider(app, "eps", { label: "Attack ε" }),
    choice(app, "norm", { label: "" }),
    toggle(app, "daat", { title: "Give each point its own radius" }),
    slider(app, "rho", { disabled: () => !app.state.daat }),
  );
}

export function view(app) {
  const motion = new Motion(app), studies = new WeakMap();
  const studyOf = (state) => studies.get(state) ?? studies.set(state, study(state, app.parts.noise)).get(state);
  const current = () => studyOf(app.state), shown = () => studyOf(motion.shown);
  app.when(() => [app.state], () => app.say(sentence(current(), app.state)));
  const beside = column(formula(app, current), figures(app, current), chartTabs(app, motion, shown));
  const plane = share(1.06, planeChart(app, motion, shown));
  const body = column(sceneButtons(app), controls(app, current), row(plane, beside));
  body.classList.add("theorem");
  body.addEventListener("input", ({ target }) => target.type === "range" && motion.jump());
  body.addEventListener("lostpointercapture", () => motion.release());
  return body;
}
