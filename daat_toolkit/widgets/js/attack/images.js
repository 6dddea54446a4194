// The two charts that are all images, with a row for each model: the attack's three panels, and what the models see.
import { s, tooltip } from "../shell/drawing.js";
import { short } from "../shell/numbers.js";
import { image } from "../shell/thumbnails.js";
import { centred, headline, modelTitle, trainingOf, verdict, verdictKey } from "./verdicts.js";

const FAINT = { fill: "var(--daat-faint)" }, BOLD = { "font-weight": 700 };

function modelName(app, n, x, y, width) {
  const { name } = app.parts.overview.models[n];
  return s("g", {}, tooltip(name), centred(name, x, y, width, BOLD));
}

/** Several models have their answers beside the images, where there is room. Otherwise they stand below. */
export function panels(app, { width, height }) {
  const { models } = app.parts.overview, { attack, frame } = app.parts;
  const beside = models.length > 1 && width >= 560, gap = Math.min(34, width / 20), top = 22;
  const pitch = (height - top - 20) / models.length;
  const size = Math.min(pitch - (beside ? 6 : 44), beside ? (width - 380) / 3 : (width - 2 * gap - 4) / 3);
  const left = (width - 3 * size - 2 * gap) / 2, at = (panel) => left + panel * (size + gap);
  const headings = ["clean image", "change, magnified", "attacked image"]
    .map((text, panel) => centred(text, at(panel) + size / 2, 10, size + gap - 4, BOLD));
  if (beside) {
    headings.push(centred("answer before", left / 2, 10, left - 24, BOLD));
    headings.push(centred("answer after", width - left / 2, 10, left - 24, BOLD));
  }
  const rows = models.map(({ name }, n) => {
    const y = top + n * pitch, [change, adversarial] = frame.images[n];
    const factor = `× ${short(attack.models[n].magnification, 2)}`;
    const answer = (step, side, attributes) => {
      const room = beside ? left - 12 : size + gap - 4;
      const x = beside ? width / 2 + side * (width - left) / 2 : at(1 + side) + size / 2;
      const level = beside ? y + size / 2 - 12 : y + size + 12;
      const who = models.length > 1 ? modelTitle(name) : "the model", how = side < 0 && room > 170 && trainingOf(name);
      const says = beside ? `${who}${how ? ` (${how})` : ""}` : `${who} says`;
      return [
        s("g", {}, tooltip(name), centred(says, x, level, room, FAINT)),
        headline(verdict(app, n, n, step), x, level + 26, room, attributes),
      ];
    };
    const sign = (text, panel) =>
      s("text", { x: at(panel) - gap / 2, y: y + size / 2 + 7, "text-anchor": "middle", "font-size": 22 }, text);
    const chip = { x: at(1) + size / 2 - 22, y: y + size - 17, width: 44, height: 17, fill: "var(--daat-paper)" };
    return s(
      "g",
      { "data-model": name },
      image(attack.clean, { x: at(0), y, size }),
      image(change, { x: at(1), y, size }, { "data-view": "change" }),
      image(adversarial, { x: at(2), y, size }, { "data-view": "adversarial" }),
      [sign("+", 1), sign("=", 2), answer(0, -1), answer(frame.step, 1, { class: "daat-verdict" })],
      beside && s("rect", chip),
      centred(factor, at(1) + size / 2, y + size + (beside ? -8 : 12), size, FAINT),
    );
  });
  return [headings, rows, centred(verdictKey(app), width / 2, height - 9, width, FAINT)];
}

export function features(app, { width, height }) {
  const { features, overview: { models, classes } } = app.parts;
  if (!features) return [];
  const titles = ["clean image", "gradient", ...features.targets.map((k) => `→ ${classes[k].name}`)];
  const gutter = Math.min(64, width / 8), down = (height - 44) / models.length;
  const size = Math.min((width - gutter) / titles.length - 5, down - 22), pitch = Math.min(down, size + 30);
  const left = (width + gutter - titles.length * (size + 5)) / 2, at = (column) => left + column * (size + 5);
  const top = 22 + (down - pitch) * models.length / 3;
  const rows = features.rows.map((row, n) => {
    const y = top + n * pitch;
    const cells = row.map(([href, caption], column) => [
      image(href, { x: at(column), y, size }),
      column !== 1 && centred(caption, at(column) + size / 2, y + size + 9, size, FAINT),
    ]);
    return s(
      "g",
      { "data-model": models[n].name },
      modelName(app, n, left - gutter / 2, y + size / 2, gutter - 4),
      cells,
    );
  });
  const key =
    "The gradient shows which pixels matter to the model. Under each image is the model's answer, and how sure it is.";
  return [
    titles.map((text, column) => centred(text, at(column) + size / 2, top - 12, size, BOLD)),
    rows,
    centred(key, width / 2, top + models.length * pitch + 10, width, { ...FAINT, height: 24 }),
  ];
}
