// Charts drawn straight into SVG: for what is dragged or animated, and for pages that should stay small.
import { chartBox, markDrawn } from "./chart.js";
import { explain } from "./glossary.js";
import { fill, refill } from "./layout.js";
import { short } from "./numbers.js";

const PAINT = [
  ["fill", "fill-opacity", "opacity", "visibility", "display", "paint-order", "image-rendering", "stop-color"],
  ["stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"],
  ["font-family", "font-size", "font-weight", "font-style", "text-anchor", "dominant-baseline"],
].flat();

export const s = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A child for an SVG group, which explains the terms in `text` when the pointer rests on the group. */
export const tooltip = (text) => explain(text) && s("title", {}, explain(text));

/** The drawing as a file of its own, with the light theme's colours written into it. */
function onWhite(svg, { width, height }) {
  const copy = svg.cloneNode(true);
  copy.classList.add("daat-light");
  copy.querySelectorAll(".daat-screen-only").forEach((element) => element.remove());
  svg.after(copy);
  const elements = [copy, ...copy.querySelectorAll("*")];
  const looks = elements.map((element) => {
    const style = getComputedStyle(element);
    return PAINT.map((name) => [name, style.getPropertyValue(name)]);
  });
  copy.remove();
  elements.forEach((element, n) => {
    element.removeAttribute("style");
    fill(element, Object.fromEntries(looks[n]), []);
  });
  fill(copy, { width, height }, []).prepend(s("rect", { width, height, fill: "white" }));
  return { svg: new XMLSerializer().serializeToString(copy), width, height };
}

/** An SVG that holds `draw({width, height})`: anew after every change, or only when one of `deps()` changes. */
export function drawing(app, name, draw, { label = name, deps, show = refill } = {}) {
  const svg = s("svg", { role: "group", "aria-label": label });
  const hidden = () => [...hiddenEntries(app, name)];
  const box = chartBox(app, name, svg, { onWhite: () => onWhite(svg, box.size) });
  app.when(() => [box.size, hidden().join(), ...(deps?.() ?? [{}])], () => {
    const { width, height } = box.size;
    if (!width || !height) return;
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    show(svg, draw({ width, height }));
    markDrawn(box);
  });
  return Object.assign(box, { svg });
}

/** Follow the pointer from press to release. `start` may return false, to let a press pass. */
export function drag({ svg }, { start, move, end }) {
  const point = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  let held = false;
  svg.classList.add("daat-draggable");
  svg.addEventListener("pointerdown", (event) => {
    if (event.button || event.target.closest(".daat-legend") || start?.(point(event), event) === false) return;
    held = true;
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => held && move?.(point(event), event));
  svg.addEventListener("pointerup", (event) => held && end?.(point(event), event));
  svg.addEventListener("lostpointercapture", () => held = false);
}

/** From values in `range` to units between `start` and `end`, and back with `invert`. */
export function scale([low, high], start, end, log = false) {
  const place = log ? (value) => Math.log10(Math.max(value, 1e-300)) : (value) => value;
  const slope = (end - start) / (place(high) - place(low) || 1);
  const forward = (value) => start + slope * (place(value) - place(low));
  forward.invert = (at) => {
    const value = place(low) + (at - start) / slope;
    return log ? 10 ** value : value;
  };
  return forward;
}

/** At most about `most` round values within the range. */
export function roundTicks([low, high], most, { log = false, whole = false } = {}) {
  if (log) return roundTicks([Math.log10(low), Math.log10(high)], most, { whole: true }).map((power) => 10 ** power);
  const rough = Math.max((high - low) / Math.max(most, 1), whole ? 1 : 1e-300),
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.ceil(low / step - 1e-9), length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, n) => Number(((first + n) * step).toPrecision(12)));
}

/** Two axes, each given as {range, title, log, whole, ticks, format}, with their grid. */
export function axes({ width, height, x, y, title, margin }) {
  const room = { left: y.title ? 56 : 40, right: 12, top: title ? 28 : 10, bottom: x.title ? 38 : 22, ...margin };
  const [left, right, top, bottom] = [room.left, width - room.right, room.top, height - room.bottom];
  const across = scale(x.range, left, right, x.log), up = scale(y.range, bottom, top, y.log);
  const ticks = (axis, most) =>
    (axis.ticks ?? roundTicks(axis.range, most, axis)).map((at) => [at, (axis.format ?? short)(at)]);
  const nodes = s(
    "g",
    { class: "daat-axes" },
    ticks(x, (right - left) / 55).map(([at, text]) => [
      s("line", { x1: across(at), x2: across(at), y1: top, y2: bottom }),
      s("text", { x: across(at), y: bottom + 16, "text-anchor": "middle" }, text),
    ]),
    ticks(y, (bottom - top) / 30).map(([at, text]) => [
      s("line", { x1: left, x2: right, y1: up(at), y2: up(at) }),
      s("text", { x: left - 5, y: up(at) + 4, "text-anchor": "end" }, text),
    ]),
    s("path", { d: `M${left},${top}V${bottom}H${right}` }),
    x.title && s("text", { x: (left + right) / 2, y: bottom + 33, "text-anchor": "middle" }, x.title),
    y.title &&
      s("text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title),
    title && s("text", { class: "daat-heading", x: 0, y: 15 }, title),
  );
  return { x: across, y: up, nodes, left, right, top, bottom };
}

const ruler = document.createElement("canvas").getContext("2d");

/** The width of a text in a drawing's units. */
export function textWidth(text, size = 12.5) {
  ruler.font = `${size}px system-ui, "Segoe UI", Helvetica, Arial, sans-serif`;
  return ruler.measureText(text).width;
}

/** A name that ends at (x, y), whole: on two lines or in smaller type where it is too long for one. */
export function fittedText(name, { x, y, width, height, ...attributes }) {
  const gaps = [...name.matchAll(/[\s_/-]/g)].map(({ index }) => index + 1);
  const [cut] = gaps.sort((a, b) => Math.abs(2 * a - name.length) - Math.abs(2 * b - name.length));
  const breaks = textWidth(name) > width && height >= 19;
  const lines = breaks ? [name.slice(0, cut ?? name.length / 2), name.slice(cut ?? name.length / 2)] : [name];
  const size = Math.min(12.5, height / lines.length, ...lines.map((line) => 12.5 * width / textWidth(line)));
  const spans = lines.map((line, n) => s("tspan", { x, y: y + size * (n + 0.85 - lines.length / 2) }, line));
  return s("text", { "text-anchor": "end", "font-size": size, ...attributes }, spans);
}

const hiddenByApp = new WeakMap();

/** A widget with the setting `hidden` keeps its hidden entries there, so that copied code and an address hold them. */
function hiddenEntries(app, name) {
  if (app.fields.hidden) return new Set([app.state.hidden].flat());
  if (!hiddenByApp.has(app)) hiddenByApp.set(app, {});
  return hiddenByApp.get(app)[name] ??= new Set();
}

/**
 * Entries {label, text, color, dash, box} that a click switches off, in rows from (x, y) up to `right`.
 * An entry's `mark` is a node, drawn around the origin, that stands in place of its line or box.
 */
export function legend(app, name, entries, { x, y, right = Infinity }) {
  const hidden = hiddenEntries(app, name);
  let [across, down] = [x, y];
  const nodes = entries.map(({ label, text = label, color, dash, box, mark }) => {
    const indent = box ? 15 : mark ? 18 : 24, width = indent + textWidth(text);
    if (across > x && across + width > right) [across, down] = [x, down + 17];
    const transform = `translate(${across} ${down})`;
    across += width + 12;
    function flip() {
      if (!hidden.delete(label)) hidden.add(label);
      if (app.fields.hidden) app.set({ hidden: [...hidden] });
      app.refresh();
    }
    return s(
      "g",
      {
        transform,
        role: "button",
        tabindex: 0,
        "data-key": label,
        "aria-pressed": String(!hidden.has(label)),
        onpointerdown: flip,
        onkeydown: ({ key }) => (key === "Enter" || key === " ") && flip(),
      },
      tooltip(text),
      s("rect", { y: -12, width, height: 16, fill: "transparent" }),
      mark
        ? s("g", { transform: "translate(7 -4)" }, mark)
        : box
        ? s("rect", { y: -10, width: 11, height: 11, rx: 2, fill: color })
        : s("line", { x2: 20, y1: -4, y2: -4, stroke: color, "stroke-width": 2.5, "stroke-dasharray": dash }),
      s("text", { x: indent }, text),
    );
  });
  return { node: s("g", { class: "daat-legend" }, nodes), shows: (label) => !hidden.has(label), bottom: down + 4 };
}
