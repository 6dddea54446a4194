// What surrounds every view: its title, its sentence, its errors, More controls, full screen and Copy as code.
import { button } from "./controls.js";
import { glossed } from "./glossary.js";
import { advanced, h, refill } from "./layout.js";
import { python } from "./numbers.js";

function constructorCall({ about, state }) {
  const given = [...about.arguments, ...Object.entries(state).map(([name, value]) => `${name}=${python(value)}`)];
  return `dt.widgets.${about.name}(${given.join(", ")})`;
}

/** The code is shown as well, since a page that is not served securely has no clipboard. */
function codeCopier(app) {
  const text = h("textarea", { readonly: true, rows: 4, "aria-label": "Code" }), status = h("small");
  const close = () => panel.hidden = true;
  const panel = h(
    "div",
    { class: "daat-code", hidden: true, onkeydown: ({ key }) => key === "Escape" && close() },
    text,
    h("div", {}, status, button(app, "Close", close)),
  );
  async function copy() {
    text.value = app.code?.() ?? constructorCall(app);
    panel.hidden = false;
    text.focus();
    text.select();
    status.textContent = "Press Ctrl+C or ⌘C to copy.";
    await navigator.clipboard?.writeText(text.value).then(() => status.textContent = "Copied.", () => {});
  }
  return [advanced(app, button(app, "Copy as code", copy)), panel];
}

function fullScreenButton(app, root) {
  const isFull = () => document.fullscreenElement === root;
  root.addEventListener("fullscreenchange", () => app.refresh());
  const flip = () => isFull() ? document.exitFullscreen() : root.requestFullscreen();
  // A notebook program may put its outputs in frames that are not allowed to fill the screen.
  return document.fullscreenEnabled && button(app, () => isFull() ? "Leave full screen" : "Full screen", flip);
}

/** Notebook programs share no event for a change of theme, so the text's colour is looked at twice a second. */
function followTheme(app, root) {
  function look() {
    const ink = getComputedStyle(root).color;
    if (!ink || ink === app.ink) return;
    app.ink = ink;
    root.classList.toggle("daat-dark", Number(ink.match(/[\d.]+/)[0]) > 127);
    app.refresh();
  }
  app.ink = "#222222";
  const timer = setInterval(look, 500), observer = new ResizeObserver(look);
  observer.observe(root);
  app.onClose(() => {
    clearInterval(timer);
    observer.disconnect();
  });
}

/** A notebook takes arrows, letters and Enter for itself. Only its keys for running a cell and saving get through. */
function keepKeys(app, root) {
  function isOurs({ key, ctrlKey, metaKey, shiftKey }) {
    const command = ctrlKey || metaKey;
    return !(key === "Enter" ? command || shiftKey : command && key === "s");
  }
  // Notebook 7 hears a key on its way down to the target, and spares it only if the target has this attribute.
  function mark(event) {
    if (root.contains(event.target)) event.target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
  }
  addEventListener("keydown", mark, true);
  app.onClose(() => removeEventListener("keydown", mark, true));
  root.addEventListener("keydown", (event) => isOurs(event) && event.stopPropagation());
}

export function frame(app, view) {
  const root = h("section", { class: "daat", "aria-label": app.about.title });
  const sentence = h("p", { class: "daat-sentence" }), error = h("div", { class: "daat-error", role: "alert" });
  const waiting = h("small", { class: "daat-waiting" });
  followTheme(app, root);
  keepKeys(app, root);
  const body = h("div", { class: "daat-body" }, view(app));
  const more = button(app, () => app.full ? "Fewer controls" : "More controls", () => app.full = !app.full);
  const header = h(
    "header",
    {},
    h("b", {}, app.about.title),
    waiting,
    codeCopier(app),
    more,
    fullScreenButton(app, root),
  );
  root.append(header, sentence, body, error);
  app.watch(() => {
    if (sentence.textContent !== app.sentence) refill(sentence, glossed(app.sentence));
    if (error.textContent !== app.error) error.textContent = app.error;
    error.hidden = !app.error;
    root.dataset.lost = app.lost;
    root.dataset.busy = app.busy;
    root.dataset.full = app.full;
  });
  app.when(() => [app.lost], () => {
    waiting.textContent = app.lost ? "The kernel was restarted. Run this cell again." : "Waiting for the kernel…";
  });
  return root;
}
