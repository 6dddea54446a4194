// The images: a contact sheet with a block for each kind, or the paper's Fig. 8 with a line for each class.
import { fittedText, s, textWidth, tooltip } from "../shell/drawing.js";
import { crossKey, drawThumbnails } from "../shell/thumbnails.js";

export const PER_ROW = 6;
export const CLASSES_PER_PAGE = 10;
const DOUBTS = { untested: "not all attacked yet", "not established": "a better attack may flip these" };
const HEADING = 21, CAPTIONS = 29, KEY = 20, SMALLEST_TYPE = 8;

function caption(text, { x, y, size }, line, { width = size, height = 11.5, ...attributes } = {}) {
  let shown = text;
  while (shown.length > 2 && textWidth(shown, SMALLEST_TYPE) > width) shown = `${shown.slice(0, -2)}…`;
  const box = { x, y: y + size + (line + 0.6) * (height + 1), width, height };
  return fittedText(shown, { ...box, "text-anchor": "start", ...attributes });
}

/** A heading is only a guess while an image under it has not been attacked. */
function heading(app, [name, rule], thumbnails, color, { x, y, width, below }) {
  const isGuess = app.parts.sheet.view !== "thresholds" && thumbnails.find(({ kind }) => kind in DOUBTS);
  if (isGuess) [name, rule] = [`Perhaps ${name.toLowerCase()}`, DOUBTS[isGuess.kind]];
  const left = below ? 0 : 1.1 * textWidth(name, 14) + 8, size = Math.min(11.5, 12 * (width - left) / textWidth(rule));
  return s(
    "g",
    {},
    tooltip(name),
    s("text", { x, y, class: "daat-heading", style: { fill: isGuess ? "var(--daat-faint)" : color } }, name),
    s("text", { x: x + left, y: y + (below ? 15 : 0), class: "daat-aside", style: { fontSize: `${size}px` } }, rule),
  );
}

function key(placed, text, y) {
  const thumbnails = placed.map(({ thumbnail }) => thumbnail);
  if (thumbnails.some(({ distance }) => distance.startsWith("≈"))) text += " ≈ estimated.";
  const wrong = thumbnails.some((thumbnail) => thumbnail.wrong) &&
    crossKey(textWidth(text, 11.5) + 10, y, "misclassified");
  return [s("text", { y, class: "daat-aside" }, text), wrong];
}

function contactSheet(app, { width, height }) {
  const { parts, thumbnails } = app.parts.sheet, { classes, colors, eps_text } = app.parts.overview;
  const groups = parts.filter(({ rows }) => rows.length);
  const rules = {
    attackable: `a change of at most ε = ${eps_text} flips the answer`,
    robust: "the strong attack at ε does not flip it",
    misclassified: "wrong with no attack: the model's answer is in red",
  };
  function sizeAt(columns) {
    const lines = groups.reduce((sum, { rows }) => sum + Math.ceil(rows.length / columns), 0);
    return Math.min((width - 2) / columns - 4, (height - KEY - groups.length * HEADING) / lines - CAPTIONS);
  }
  const columns = [8, 7, 6, 5, 4, 3, 2, 1].reduce((best, each) => sizeAt(each) > sizeAt(best) ? each : best);
  const size = sizeAt(columns), across = Math.min((width - 2) / columns, 1.3 * size), placed = [];
  let top = 0;
  const headings = groups.map(({ kind, rows }) => {
    const own = rows.map((row) => thumbnails[row]),
      y = top + 15,
      name = kind in DOUBTS ? "Robust" : kind[0].toUpperCase() + kind.slice(1);
    top += HEADING;
    own.forEach((thumbnail, n) =>
      placed.push({
        thumbnail,
        size,
        x: 2 + n % columns * across,
        y: top + Math.floor(n / columns) * (size + CAPTIONS),
      })
    );
    top += Math.ceil(own.length / columns) * (size + CAPTIONS);
    return heading(app, [name, rules[kind]], own, colors[kind], { x: 1, y, width });
  });
  const captions = placed.map((place) => [
    caption(classes[place.thumbnail.label].name, place, 0, { width: across - 4 }),
    place.thumbnail.wrong
      ? caption(place.thumbnail.distance, place, 1, { width: across - 3, fill: "var(--daat-attackable)" })
      : caption(place.thumbnail.distance, place, 1, { width: 0.87 * (across - 4), "font-weight": 600 }),
  ]);
  const text = "Under each: class, and the least change found to flip it.";
  return [headings, drawThumbnails(app, placed), captions, key(placed, text, height - 5)];
}

function byClass(app, { width, height }) {
  const { parts: lines, thumbnails, titles } = app.parts.sheet, top = 36;
  const left = Math.min(0.2 * width, 10 + Math.max(...lines.map(({ name }) => textWidth(name))));
  const half = (width - left) / 2, across = (half - 8) / PER_ROW;
  const down = Math.min(across + 12, (height - top - KEY) / lines.length), size = Math.min(across - 2, down - 11);
  const sides = ["attackable", "robust"].map((side, n) =>
    lines.flatMap((line, at) =>
      line[side].map((row, k) => ({
        thumbnail: thumbnails[row],
        size,
        x: left + n * half + k * across,
        y: top + at * down,
      }))
    )
  );
  const headings = titles.map((title, n) =>
    heading(
      app,
      title.split(": "),
      sides[n].map(({ thumbnail }) => thumbnail),
      `var(--daat-${n ? "robust" : "attackable"})`,
      {
        x: left + n * half,
        y: 14,
        width: half - 6,
        below: true,
      },
    )
  );
  const names = lines.map(({ name }, at) =>
    fittedText(name, {
      x: left - 6,
      y: top + at * down + size / 2,
      width: left - 7,
      height: size,
      class: "daat-class-name",
    })
  );
  const placed = sides.flat(), small = { width: across - 1, height: 9 };
  const captions = placed.map((place) =>
    !place.thumbnail.wrong && caption(place.thumbnail.distance.replace("/255", ""), place, 0, small)
  );
  const unit = app.parts.overview.eps_text.endsWith("/255") ? ", in 255ths" : "";
  const text = `Under each: the least change found to flip it${unit}.`;
  return [headings, names, drawThumbnails(app, placed), captions, key(placed, text, height - 5)];
}

export const sheet = (app, size) => (app.parts.sheet.view === "sheet" ? contactSheet : byClass)(app, size);
