// The training lab: what to train, the buttons, and the charts of the runs so far.
import { button, menu, slider } from "./shell/controls.js";
import { explain } from "./shell/glossary.js";
import { advanced, following, group, h, note, row, share, tabs, tiles } from "./shell/layout.js";
import { count, percent } from "./shell/numbers.js";
import { plotlyChart } from "./shell/plotly.js";

const latest = (app) => app.parts.runs.at(-1);
const status = (app) => latest(app)?.status ?? "ready";
const isActive = (app) => ["training", "paused", "stopping"].includes(status(app));
const radiiDiffer = (app) => new Set(app.parts.runs.map((run) => run.eps)).size > 1;
const OWN_RADIUS = "Each run is attacked at its own ε, so their robust accuracies cannot be compared.";
const accuracy = (value) => value == null ? "–" : percent(value);

function clock(seconds) {
  if (seconds == null) return "–";
  const whole = Math.round(seconds), minutes = Math.floor(whole / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(whole % 60).padStart(2, "0")}`;
}

function sentence(app) {
  const run = latest(app);
  if (!run) {
    return `Choose a method and press Start to train a network for ${app.state.epochs} epochs. The chart will show its ` +
      "clean accuracy, with no attack, and its robust accuracy, when the attack PGD may change each input by up to ε.";
  }
  if (run.status === "failed") return "This run failed. Change a setting and start again.";
  if (run.warnings.length) return "This run has a warning: read it under Runs before you trust its results.";
  if (run.status === "paused") return "Paused. Resume carries on as if it had never stopped.";
  if (isActive(app)) {
    const turns = app.parts.lab.in_turns ? " On this device it waits while another cell runs." : "";
    return `Training ${run.name}. The gap between its two curves is what the attack costs.${turns}`;
  }
  if (!run.done) return "Stopped before the first epoch ended, so there is nothing to show.";
  const results = `${app.parts.lab.data}: ${run.name} has ${accuracy(run.clean)} clean accuracy and ` +
    `${accuracy(run.robust)} robust accuracy.`;
  if (radiiDiffer(app)) return `${results} ${OWN_RADIUS}`;
  if (!app.live) return `${results} Click a name in the legend to hide that line.`;
  const bars = run.adapted ? " The bars count its samples by training radius." : "";
  return `${results}${bars} Change the method or ε and start again, to compare.`;
}

function settings(app) {
  const options = { disabled: () => isActive(app) };
  const noRho = { disabled: () => isActive(app) || !app.parts.lab.takes_rho };
  const ownRho = () => app.parts.lab.takes_rho && app.state.rho !== "default";
  return h(
    "div",
    { class: "daat-row daat-lab-settings" },
    group("", menu(app, "method", options), advanced(app, menu(app, "model", options))),
    share(1.5, group("", slider(app, "eps", options), advanced(app, menu(app, "rho", noRho), ownRho))),
    advanced(app, group("", slider(app, "epochs", options), slider(app, "seed", options))),
  );
}

function aboutMethod(app) {
  const line = h("small");
  app.watch(() => {
    const caveat = app.parts.lab.takes_rho ? " Our DAAT is a reconstruction." : "";
    line.textContent = (explain(app.state.method) ?? "") + caveat;
  });
  return line;
}

/** What Start will do, until the tiles take its place. */
function plan(app) {
  const line = note();
  app.watch(() => {
    const { data, samples, shape, is_quick } = app.parts.lab;
    const what = shape.length === 3 ? `images of ${shape[2]}×${shape[1]} pixels` : "points";
    const time = is_quick ? "A laptop takes about a minute, or less." : "The time left shows once it has started.";
    line.textContent = `Data: ${data}, ${count(samples)} ${what}. ${time}`;
    line.hidden = app.full || Boolean(latest(app));
  });
  return line;
}

function buttons(app) {
  const action = (label, name, enabled, primary) =>
    button(app, label, () => app.call(name()), { primary, needsKernel: true, disabled: () => !enabled() });
  const paused = () => status(app) === "paused", steerable = () => paused() || status(app) === "training";
  return h(
    "div",
    { class: "daat-lab-buttons" },
    action("Start", () => "start", () => !isActive(app), true),
    [
      action(() => paused() ? "Resume" : "Pause", () => paused() ? "resume" : "pause", steerable),
      action("Stop", () => "stop", steerable),
    ].map((each) => advanced(app, each, () => isActive(app))),
  );
}

function numbers(app) {
  return tiles(app, () => {
    const run = latest(app), { device, samples } = app.parts.lab;
    const epochs = `${run?.done ?? 0} of ${run?.epochs ?? app.state.epochs}`;
    return [
      { label: "status", value: status(app), detail: `on ${device}` },
      { label: "epochs done", value: epochs, detail: `${count(samples)} samples` },
      { label: "time left", value: clock(run?.seconds_left), detail: "estimated" },
      { label: "clean accuracy", value: accuracy(run?.clean), detail: "validation set" },
      { label: "robust accuracy", value: accuracy(run?.robust), detail: "under 10 attack steps" },
    ];
  });
}

function progressBar(app) {
  const bar = h("progress", { class: "daat-lab-progress", "aria-label": "Training done" });
  app.watch(() => bar.value = latest(app)?.fraction ?? 0);
  return bar;
}

function runTable(app) {
  const lines = () => app.parts.runs.map(({ fraction: _fraction, seconds_left: _left, ...shown }) => shown);
  const cells = (tag, texts) => h("tr", {}, texts.map((text) => h(tag, {}, text)));
  function content() {
    const runs = lines(), saved = runs.some((run) => run.folder);
    if (!runs.length) return note("No run yet.");
    const heads = [
      "run",
      "status",
      "epochs",
      "clean accuracy",
      "robust accuracy",
      "attacked at ε",
      saved ? "folder" : "",
    ];
    const body = runs.map(({ name, status, done, epochs, clean, robust, eps, folder }) =>
      cells("td", [name, status, `${done} of ${epochs}`, accuracy(clean), accuracy(robust), eps, folder])
    );
    return [
      h("table", {}, cells("th", heads), body),
      radiiDiffer(app) && note(OWN_RADIUS),
      runs.map((run) => run.warnings.map((text) => h("p", { class: "daat-lab-warning" }, `${run.name}: ${text}`))),
    ];
  }
  return following(app, h("div", { class: "daat-lab-runs" }), () => [JSON.stringify(lines())], content);
}

function nextCall(app) {
  const code = h("code", { tabindex: 0 });
  app.when(() => [app.parts.code.train], () => code.textContent = app.parts.code.train);
  return h("div", { class: "daat-lab-call" }, h("small", {}, "Next run:"), code);
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  app.code = () => app.parts.code.lab;
  const clear = button(app, "Clear earlier runs", () => app.call("clear"), {
    needsKernel: true,
    disabled: () => app.parts.runs.length < 2,
  });
  const pages = {
    Charts: row(
      share(1.1, plotlyChart(app, "curves")),
      advanced(app, plotlyChart(app, "histogram"), () => latest(app)?.adapted),
    ),
    Runs: [runTable(app), h("small", {}, app.parts.lab.reconstruction)],
  };
  const needed = () => app.parts.runs.length > 1 || app.parts.runs.some((run) => run.warnings.length);
  return [
    settings(app),
    aboutMethod(app),
    row(buttons(app), plan(app), advanced(app, numbers(app), () => latest(app))),
    progressBar(app),
    tabs(app, pages, { beside: advanced(app, clear, () => app.parts.runs.length > 1), extra: ["Runs"], needed }),
    advanced(app, nextCall(app)),
  ];
}
