// Samples as images that can be picked, by pointer or by keyboard, inside a drawing.
import { s } from "./drawing.js";
import { short } from "./numbers.js";

export const radiusText = (radius) =>
  radius === null ? "∞" : radius ? `${short(radius)} (${short(255 * radius)}/255)` : "0";

export function sampleName({ row, label, name }, classes) {
  return `Sample ${row}: ${classes[label].name}${name ? `, ${name}` : ""}`;
}

/** What is known of a sample, as short phrases. */
export function thumbnailFacts({ wrong, kind, distance, radius, split }) {
  const held = { val: "validation split", test: "test split" }[split];
  return [
    held,
    wrong ? "misclassified" : kind === "untested" ? "not yet attacked" : kind,
    !wrong && distance && distance.replace(/^≈?/, (mark) => mark ? "estimated distance " : "distance "),
    radius !== undefined && `training radius ${radiusText(radius)}`,
  ].filter(Boolean);
}

export function image(href, { x, y, size }, attributes) {
  return [
    s("image", { href, x, y, width: size, height: size, class: "daat-pixels", ...attributes }),
    s("rect", { x, y, width: size, height: size, class: "daat-edge" }),
  ];
}

/** The mark of a sample that the model gets wrong without any attack. */
export function cross(x, y) {
  const path = s("path", { d: "M-2.3,-2.3L2.3,2.3M-2.3,2.3L2.3,-2.3" });
  return s("g", { class: "daat-cross", transform: `translate(${x} ${y})` }, s("circle", { r: 5.2 }), path);
}

/** Arrow keys go to the nearest image in their direction. */
function moveFocus(event, from) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const start = from.getBBox();
  const ahead = [...from.parentNode.children].map((element) => {
    const { x, y } = element.getBBox(), [across, down] = [x - start.x, y - start.y];
    return { element, along: across * step[0] + down * step[1], aside: Math.abs(across * step[1] + down * step[0]) };
  }).filter(({ along }) => along > start.width / 2);
  ahead.sort((a, b) => a.along + 9 * a.aside - b.along - 9 * b.aside)[0]?.element.focus();
}

/** `placed` is [{thumbnail, x, y, size}]. A pick sets the state's `sample`. */
export function drawThumbnails(app, placed) {
  const { classes } = app.parts.overview, picked = placed.find(({ thumbnail }) => thumbnail.row === app.state.sample);
  const nodes = placed.map((place) => {
    const { thumbnail, x, y, size } = place, pick = () => app.set({ sample: thumbnail.row });
    const about = [sampleName(thumbnail, classes), ...thumbnailFacts(thumbnail)].join(", ");
    const attributes = {
      class: "daat-thumbnail",
      role: "button",
      tabindex: place === (picked ?? placed[0]) ? 0 : -1,
      "aria-pressed": String(place === picked),
      "data-sample": thumbnail.row,
      "data-key": thumbnail.row,
      onclick: pick,
      onkeydown: (event) => event.key === "Enter" ? pick() : moveFocus(event, event.currentTarget),
    };
    return s(
      "g",
      attributes,
      s("title", {}, about),
      image(thumbnail.image, place),
      thumbnail.wrong && cross(x + size - 5.5, y + 5.5),
    );
  });
  const { x, y, size } = picked ?? {};
  const outline = picked && s("rect", { x, y, width: size, height: size, class: "daat-outline daat-screen-only" });
  return [s("g", {}, nodes), outline];
}

export const crossKey = (x, y, text) => [cross(x + 6, y - 4), s("text", { x: x + 16, y, class: "daat-aside" }, text)];
