// Elements and their arrangement. A string among the children is always text, never markup.
import { explain } from "./glossary.js";

/** Give an element its attributes, listeners (`onclick`) and children. Null and false are left out. */
export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name === "style" && typeof value === "object") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** Replace an element's children. A child that had the keyboard passes it to the one with the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren();
  fill(element, null, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function patchChildren(element, model) {
  const old = [...element.childNodes], wanted = [...model.childNodes];
  for (const extra of old.slice(wanted.length)) extra.remove();
  wanted.forEach((node, n) => {
    const kept = old[n];
    if (!kept) return element.append(node);
    if (kept.nodeName !== node.nodeName || kept.dataset?.key !== node.dataset?.key) return kept.replaceWith(node);
    if (kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    if (kept.nodeType === Node.TEXT_NODE) return;
    for (const name of kept.getAttributeNames()) if (!node.hasAttribute(name)) kept.removeAttribute(name);
    for (const name of node.getAttributeNames()) {
      if (kept.getAttribute(name) !== node.getAttribute(name)) kept.setAttribute(name, node.getAttribute(name));
    }
    patchChildren(kept, node);
  });
}

/** `refill` for every frame of a drag: a child with the same place, tag and `data-key` stays, with its listeners. */
export const patch = (element, ...children) => patchChildren(element, h("div", {}, children));

export const row = (...children) => h("div", { class: "daat-row" }, children);
export const column = (...children) => h("div", { class: "daat-column" }, children);
export const note = (...children) => h("div", { class: "daat-note" }, children);

export function group(caption, ...children) {
  const label = caption && h("div", { class: "daat-caption" }, caption);
  return h("div", { class: "daat-group", role: "group", "aria-label": caption || null }, label, children);
}

/** Give a node so many shares of its row's width. */
export function share(shares, node) {
  node.style.flexGrow = shares;
  return node;
}

/** Show a node only in the full view, or while `needed()` says that the scene depends on it. */
export function advanced(app, node, needed = () => false) {
  app.watch(() => node.hidden = !app.full && !needed());
  return node;
}

/** An element whose children follow `content()`, rebuilt only when one of `inputs()` changes. */
export function following(app, element, inputs, content) {
  app.when(inputs, () => refill(element, content()));
  return element;
}

export function tiles(app, items) {
  const tile = ({ label, value, detail, color, title = explain(label) }) =>
    h(
      "div",
      { class: "daat-tile", "data-label": label, title, style: { borderColor: color ?? "" } },
      h("small", {}, label),
      h("b", {}, value),
      detail && h("small", { title: detail }, detail),
    );
  const element = h("div", { class: "daat-tiles" });
  app.when(() => [JSON.stringify(items())], () => patch(element, items().map(tile)));
  return element;
}

/**
 * One page at a time. `beside` goes at the end of the bar, and `onOpen(label)` hears of each change.
 * The tabs that `extra` lists appear only in the full view, while open or if `needed(label)`. A lone tab is not shown.
 */
export function tabs(app, pages, { beside, onOpen, first, extra = [], needed = () => false } = {}) {
  const labels = Object.keys(pages);
  const panels = labels.map((label) =>
    h("div", { class: "daat-page", role: "tabpanel", "aria-label": label }, pages[label])
  );
  const buttons = labels.map((label) =>
    h("button", { role: "tab", title: explain(label), onclick: () => open(label) }, label)
  );
  const offered = () =>
    buttons.filter((_, n) => app.full || !extra.includes(labels[n]) || needed(labels[n]) || !panels[n].hidden);
  function show(label) {
    labels.forEach((each, n) => {
      panels[n].hidden = each !== label;
      buttons[n].setAttribute("aria-selected", each === label);
      buttons[n].tabIndex = each === label ? 0 : -1;
    });
    app.refresh();
  }
  function open(label) {
    show(label);
    onOpen?.(label);
  }
  function onkeydown({ key, target }) {
    const shown = offered(), step = { ArrowRight: 1, ArrowLeft: shown.length - 1 }[key];
    if (!step) return;
    const next = shown[(shown.indexOf(target) + step) % shown.length];
    next.focus();
    next.click();
  }
  show(first ?? labels[0]);
  const bar = h("div", { class: "daat-tab-bar" }, h("div", { role: "tablist", onkeydown }, buttons), beside);
  app.watch(() => {
    const shown = offered().length > 1 ? offered() : [];
    for (const tab of buttons) tab.hidden = !shown.includes(tab);
    bar.classList.toggle("daat-no-tabs", !shown.length);
  });
  return Object.assign(h("div", { class: "daat-tabs" }, bar, panels), { show });
}
