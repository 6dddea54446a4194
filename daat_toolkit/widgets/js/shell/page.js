// A view in an exported page, where a script plays the kernel's part and the address holds the scene.
import { gunzip } from "./files.js";
import { frame } from "./frame.js";
import { readNumber, refusal } from "./numbers.js";
import { unpackPlotly } from "./plotly.js";
import { Session } from "./session.js";

const embedded = (name) => Uint8Array.from(atob(document.getElementById(name).textContent), (c) => c.charCodeAt(0));

/** As much of anywidget's model as a session uses. It accepts every change, and has `replay` derive the parts. */
class OfflineKernel {
  #listeners = {};

  constructor(traits, replay) {
    this.traits = traits;
    this.replay = replay;
    this.recording = JSON.parse(traits._recording);
    this.apply({});
  }

  get(name) {
    return this.traits[name];
  }

  on(event, listener) {
    this.#listeners[event] = listener;
  }

  apply(changes) {
    const state = { ...this.traits._state, ...changes }, parts = this.replay?.(state, this.recording) ?? {};
    for (const [name, part] of Object.entries(parts)) this.traits[`_part_${name}`] = JSON.stringify(part);
    this.traits._state = state;
    this.traits._frame = { parts: [...new Set([...this.traits._frame.parts, ...Object.keys(parts)])] };
  }

  send({ id, set }) {
    queueMicrotask(() => {
      try {
        this.apply(set);
      } catch (error) {
        this.traits._frame.error = error.message;
      }
      this.traits._frame.answered = id;
      this.#listeners["change:_frame"]();
    });
  }
}

function readAddress(app, defaults) {
  const changes = {};
  for (const [name, text] of new URLSearchParams(location.hash.slice(1))) {
    const field = Object.hasOwn(app.fields, name) && app.fields[name];
    if (!field || field.needs_kernel) return app.fail(`The address sets ${name}, which this page cannot change.`);
    try {
      changes[name] = JSON.parse(text);
    } catch {
      changes[name] = field.kind === "number" ? readNumber(text) : text;
    }
    const problem = refusal(field, changes[name]);
    if (problem) return app.fail(`The address sets ${name} to ${text}. ${problem}`);
  }
  app.set({ ...defaults, ...changes });
}

/** Browsers limit how often the address may change, so it waits for the scene to rest. */
function keepAddress(app, defaults) {
  let timer;
  const text = (value) => typeof value === "string" && /^[a-z]/.test(value) ? value : JSON.stringify(value);
  app.when(() => [app.state], () => {
    const changed = Object.entries(app.state).filter(([name, value]) => text(value) !== text(defaults[name]));
    const hash = new URLSearchParams(changed.map(([name, value]) => [name, text(value)]));
    clearTimeout(timer);
    timer = setTimeout(
      () => history.replaceState(null, "", `${location.href.split("#")[0]}${hash.size ? "#" : ""}${hash}`),
      200,
    );
  });
}

export const host = async ({ view, replay }) => {
  const traits = JSON.parse(await (await gunzip(embedded("traits"))).text()), defaults = traits._state;
  const app = new Session(new OfflineKernel(traits, replay), {
    live: false,
    loadPlotly: () => unpackPlotly(embedded("plotly")),
  });
  if (location.hash) readAddress(app, defaults);
  addEventListener("hashchange", () => readAddress(app, defaults));
  document.body.append(frame(app, view));
  keepAddress(app, defaults);
};
