// TheoremExplorer's layout. All that it shows is worked out here in the browser, so it needs no kernel.

import { button, choice, chosenTabs, slider, toggle } from "./shell/controls.js";
import { glossed } from "./shell/glossary.js";
import { advanced, column, h, note, refill, row, share } from "./shell/layout.js";
import { errorChart, leadChart } from "./theorem/charts.js";
import { groupsChart } from "./theorem/groups_plane.js";
import { groupStudy } from "./theorem/groups.js";
import { Motion } from "./theorem/motion.js";
import { planeChart } from "./theorem/plane.js";
import { figures, formula } from "./theorem/readout.js";
import { study } from "./theorem/study.js";
import { sentence } from "./theorem/words.js";

const THEOREM = "Theorem 1: for Gaussian classes with means ±μ and covariance Σ, a line's error is " +
  "Φ(−μᵀw / √(wᵀΣw)). It is least at w = Σ⁻¹μ.";

// Turning w, resampling, changing ρ and opening another tab all stay within a scene.
const SCENERY = ["mu1", "mu2", "spread1", "spread2", "correlation", "eps", "norm", "whiten", "daat", "alike", "groups"];

/** The preset that the reader is in. It stays while they change things, and so do the controls that it has shown. */
class Scene {
  #app;
  #revealed = new Set();

  constructor(app) {
    this.#app = app;
    app.when(() => [app.state], () => {
      const cost = (preset) => this.#differences(preset) + (preset.state.chart === app.state.chart ? 0 : 0.5);
      const offered = app.parts.presets.filter(({ state }) => state.groups === app.state.groups);
      const nearest = offered.reduce((best, preset) => cost(preset) < cost(best) ? preset : best);
      if (!offered.includes(this.preset) || this.changed && !this.#differences(nearest)) this.preset = nearest;
    });
  }

  #differences({ state }) {
    return SCENERY.filter((name) => state[name] !== this.#app.state[name]).length;
  }

  get changed() {
    return this.#differences(this.preset) > 0;
  }

  open(preset) {
    this.preset = preset;
    this.#revealed.clear();
    this.#app.set(preset.state);
  }

  needs(name) {
    const { controls, state } = this.preset;
    if (controls.includes(name) || state[name] !== this.#app.state[name]) this.#revealed.add(name);
    return this.#revealed.has(name);
  }
}

function sceneMenu(app, scene) {
  const { presets } = app.parts, index = () => presets.indexOf(scene.preset);
  const select = h("select", { "aria-label": "Scene", onchange: () => scene.open(presets[select.selectedIndex]) });
  app.when(() => [scene.preset, scene.changed], () => {
    // A changed scene has an entry of its own, so that choosing the scene again restores it.
    refill(
      select,
      presets.map(({ label, point }, n) => h("option", { title: point }, `${n + 1}. ${label}`)),
      scene.changed && h("option", { hidden: true }, `${index() + 1}. ${scene.preset.label} (changed)`),
    );
    select.selectedIndex = scene.changed ? presets.length : index();
  });
  const next = () => scene.open(presets[(index() + 1) % presets.length]);
  return h(
    "div",
    { class: "daat-control theorem-scenes" },
    "Scene",
    select,
    button(app, () => index() + 1 < presets.length ? "Next ›" : "First ›", next, { title: "Go to the next scene" }),
  );
}

/** Show a node only while `shown()`. */
function only(app, shown, node) {
  app.watch(() => node.hidden = !shown());
  return node;
}

function controls(app, scene, current) {
  function turnToBest() {
    const { bayes } = current().boundaries;
    if (!bayes) throw new Error("With μ = 0 no direction is best. Move μ first.");
    app.set({ angle: Math.round(bayes.angle) + 0 });
  }
  const plain = () => !app.state.groups, grouped = () => app.state.groups, always = () => true;
  const offered = (name, applies, node) => only(app, () => applies() && (app.full || scene.needs(name)), node);
  const best = button(app, "Turn to the best w", turnToBest, {
    title: "Turn w to Σ⁻¹μ, which errs least with no attack",
  });
  const bar = row(
    sceneMenu(app, scene),
    only(app, () => plain() && (app.full || !app.state.eps), best),
    offered("whiten", plain, toggle(app, "whiten", { title: "Stretch the plane until the clouds are round" })),
    offered("radius", grouped, slider(app, "radius", { disabled: () => app.state.daat, title: ONE_RADIUS })),
    offered("eps", always, slider(app, "eps", { label: "Attack ε" })),
    offered("norm", always, choice(app, "norm", { label: "" })),
    offered("daat", always, toggle(app, "daat")),
    offered("rho", always, slider(app, "rho", { disabled: () => !app.state.daat })),
    offered("alike", grouped, slider(app, "alike", { title: "At 100% the near group is a copy of the far one" })),
  );
  bar.classList.add("theorem-controls");
  return bar;
}

const ONE_RADIUS = "How far every point of both groups is attacked during training";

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
  return chosenTabs(app, "chart", page, { extra: app.fields.chart.options.map(([label]) => label) });
}

/** A function of a state, worked out once for each. */
function remembered(work) {
  const results = new WeakMap();
  return (state) => results.get(state) ?? results.set(state, work(state)).get(state);
}

export function view(app) {
  const motion = new Motion(app), scene = new Scene(app), { noise, groups } = app.parts;
  const plainOf = remembered((state) => study(state, noise));
  const groupsOf = remembered((state) => groupStudy(state, groups, noise));
  const current = () => (app.state.groups ? groupsOf : plainOf)(app.state), shown = () => plainOf(motion.shown);
  const shownGroups = () => groupsOf(motion.shown);
  app.when(() => [app.state], () => app.say(sentence(current(), app.state)));
  const beside = column(
    advanced(app, formula(app, () => plainOf(app.state)), () => app.state.whiten),
    chartTabs(app, motion, shown),
  );
  const plain = row(
    share(1.06, planeChart(app, motion, shown)),
    advanced(app, beside, () => app.state.whiten || app.state.chart !== "error"),
  );
  const grouped = row(share(1.5, groupsChart(app, motion, shownGroups)), leadChart(app, motion, shownGroups));
  const body = column(
    controls(app, scene, current),
    figures(app, current),
    only(app, () => !app.state.groups, plain),
    only(app, () => app.state.groups, grouped),
    only(app, () => !app.state.groups && !app.full, h("small", {}, glossed(THEOREM))),
  );
  body.classList.add("theorem");
  body.addEventListener("input", ({ target }) => target.type === "range" && motion.jump());
  body.addEventListener("lostpointercapture", () => motion.release());
  // A swipe over a chart scrolls the page, unless it starts on a handle.
  body.addEventListener("touchstart", (event) => event.target.closest(".theorem-handle") && event.preventDefault(), {
    passive: false,
  });
  return body;
}
