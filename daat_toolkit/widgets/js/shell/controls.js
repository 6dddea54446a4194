// Controls for a scene's settings. Each takes its label, range and options from the setting's field.
import { explain } from "./glossary.js";
import { h, refill, tabs } from "./layout.js";
import { readNumber, refusal, written } from "./numbers.js";
import { NEEDS_KERNEL } from "./session.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const isLocked = (app, name) => !app.live && app.fields[name].needs_kernel;

/** Put a label before the inputs, and keep them disabled while the setting cannot change. */
function labelled(app, name, { label = app.fields[name].label, disabled, title }, ...inputs) {
  title = isLocked(app, name) ? NEEDS_KERNEL : title ?? explain(label);
  const caption = label && h("span", { class: "daat-setting", "data-explained": Boolean(title) }, label);
  const control = h("div", { class: `daat-control daat-control-${name}`, title }, caption, inputs);
  app.watch(() => {
    const off = Boolean(isLocked(app, name) || disabled?.());
    for (const input of control.querySelectorAll("input, select, button")) input.disabled = off;
  });
  return control;
}

function textBox(app, name) {
  const label = app.fields[name].label || name;
  const box = h("input", { type: "text", class: "daat-number", "aria-label": `${label}, typed`, spellcheck: "false" });
  const show = () => box.value = written(app.state[name], app.fields[name]);
  // In a notebook, Enter may be cancelled before it makes a change event.
  box.addEventListener("keydown", ({ key }) => key === "Enter" && box.dispatchEvent(new Event("change")));
  box.addEventListener("change", () => {
    if (box.value === written(app.state[name], app.fields[name])) return;
    const value = readNumber(box.value), problem = refusal(app.fields[name], value);
    if (problem) app.fail(`${label} cannot be “${box.value}”. ${problem}`);
    else app.set({ [name]: value });
    show();
  });
  app.when(() => [app.state[name]], show);
  return box;
}

export const numberField = (app, name, options = {}) => labelled(app, name, options, textBox(app, name));

/** With `lazy`, the setting changes only when the handle is let go. */
export function slider(app, name, options = {}) {
  const { log, label } = app.fields[name];
  const place = (value) => log ? Math.log10(value) : value;
  const range = h("input", { type: "range", "aria-label": label || name }), box = textBox(app, name);
  function value() {
    const { low, high } = app.fields[name];
    return Math.min(high, Math.max(low, log ? Number((10 ** range.valueAsNumber).toPrecision(3)) : near(range)));
  }
  range.addEventListener("input", () => box.value = written(value(), app.fields[name]));
  range.addEventListener(options.lazy ? "change" : "input", () => app.set({ [name]: value() }));
  app.when(() => [app.state[name], app.fields[name].low, app.fields[name].high, app.fields[name].step], () => {
    const { low, high, step } = app.fields[name];
    Object.assign(range, { min: place(low), max: place(high), step: step ?? 1, value: place(app.state[name]) });
    range.setAttribute("aria-valuetext", written(app.state[name], app.fields[name]));
  });
  return labelled(app, name, options, range, box);
}

/** A slider's value without the browser's rounding: eight steps of 1/255 are exactly 8/255. */
function near({ valueAsNumber: value }) {
  const level = Math.round(255 * value) / 255;
  return Math.abs(value - level) < 1e-10 ? level : Number(value.toFixed(12));
}

/** Here and in a menu, `set` takes the place of `app.set`, where one setting bears on another. */
export function choice(app, name, { set = (changes) => app.set(changes), ...options } = {}) {
  const { options: offered, label } = app.fields[name];
  const buttons = offered.map(([text, value]) =>
    button(app, text, () => set({ [name]: value }), { pressed: () => same(app.state[name], value) })
  );
  const segments = h("div", { class: "daat-segments", role: "group", "aria-label": label || name }, buttons);
  return labelled(app, name, options, segments);
}

export function menu(app, name, { set = (changes) => app.set(changes), ...options } = {}) {
  const offered = () => app.fields[name].options;
  const select = h("select", {
    "aria-label": app.fields[name].label || name,
    onchange: () => set({ [name]: offered()[select.selectedIndex][1] }),
  });
  app.when(() => [JSON.stringify([offered(), app.state[name]])], () => {
    refill(select, offered().map(([text]) => h("option", { title: explain(text) }, text)));
    select.selectedIndex = offered().findIndex(([, value]) => same(value, app.state[name]));
    const meaning = select.selectedOptions[0]?.title;
    if (meaning) select.title = meaning;
    else select.removeAttribute("title");
  });
  return labelled(app, name, options, select);
}

/** A tab for each option of a choice, with `page(value)` in it. */
export function chosenTabs(app, name, page, { beside, extra } = {}) {
  const { options } = app.fields[name];
  const pages = tabs(app, Object.fromEntries(options.map(([label, value]) => [label, page(value)])), {
    beside,
    extra,
    onOpen: (opened) => app.set({ [name]: options.find(([label]) => label === opened)[1] }),
  });
  app.when(() => [app.state[name]], () => pages.show(options.find(([, value]) => value === app.state[name])[0]));
  return pages;
}

export function toggle(app, name, { label = app.fields[name].label, title, ...options } = {}) {
  const flip = () => app.set({ [name]: !app.state[name] });
  return labelled(
    app,
    name,
    { ...options, label: "" },
    button(app, label, flip, { title, pressed: () => app.state[name] }),
  );
}

export function button(app, label, onClick, { primary, needsKernel, disabled, pressed, title } = {}) {
  const locked = needsKernel && !app.live;
  const element = h("button", {
    class: primary ? "daat-button daat-primary" : "daat-button",
    title: locked ? NEEDS_KERNEL : title ?? explain(label),
    async onclick() {
      try {
        await onClick();
      } catch (error) {
        app.fail(error);
      }
      app.refresh();
    },
  });
  const text = typeof label === "function" ? label : () => label;
  app.when(() => [text()], () => refill(element, text()));
  if (locked || disabled) app.watch(() => element.disabled = Boolean(locked || disabled()));
  if (pressed) app.watch(() => element.setAttribute("aria-pressed", Boolean(pressed())));
  return element;
}

/** Play and Pause for a whole-number setting. Each step waits for the last, and for `interval` milliseconds. */
export function player(app, name, { interval = 400, disabled, primary = true } = {}) {
  let timer = 0;
  function pause() {
    clearInterval(timer);
    timer = 0;
    app.refresh();
  }
  function step() {
    if (!element.isConnected || app.error || app.state[name] >= app.fields[name].high) pause();
    else if (!app.busy) app.set({ [name]: app.state[name] + 1 });
  }
  function play() {
    const { low, high } = app.fields[name];
    app.set({ [name]: app.state[name] >= high ? low : app.state[name] + 1 });
    timer = setInterval(step, interval);
  }
  const options = { primary, disabled, needsKernel: app.fields[name].needs_kernel };
  const element = button(app, () => timer ? "Pause" : "Play", () => timer ? pause() : play(), options);
  element.classList.add("daat-player");
  app.onClose(pause);
  return Object.assign(element, { pause });
}

/** Two arrows around "page 2 of 9", for a setting that counts from 1. */
export function pager(app, name, pages, noun = "page") {
  const page = () => Math.min(app.state[name], pages());
  const arrow = (text, title, step, disabled) => {
    const element = button(app, text, () => app.set({ [name]: page() + step }), { title, disabled });
    element.setAttribute("aria-label", title);
    return element;
  };
  const label = h("span");
  app.watch(() => label.textContent = `${noun} ${page()} of ${pages().toLocaleString("en")}`.trim());
  return h(
    "div",
    { class: `daat-pager daat-control-${name}` },
    arrow("‹", `Previous ${noun || "page"}`, -1, () => page() <= 1),
    label,
    arrow("›", `Next ${noun || "page"}`, 1, () => page() >= pages()),
  );
}
