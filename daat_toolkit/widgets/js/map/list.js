// The list: a page of pictures, each over its class and the figure that it is sorted by.
import { menu, pager } from "../shell/controls.js";
import { drawing, fittedText, s } from "../shell/drawing.js";
import { h, row } from "../shell/layout.js";
import { count, percent, short } from "../shell/numbers.js";
import { image, sampleName, thumbnails } from "../shell/thumbnails.js";

const COLUMNS = 4, LINES = 5, CAPTIONS = 26, TYPING_MS = 300;

function figure({ card, value }, sort, classes) {
  if (sort === "suspicion") return value === card.label ? "" : `${classes[value].name}?`;
  if (sort === "duplicates") return percent(value);
  return sort === "row" || sort === "edits" ? `#${card.row}` : short(value, 2);
}

function caption(text, { x, y, size }, line, attributes) {
  const box = { x, y: y + size + 7 + 11.5 * line, width: size, height: 11 };
  return fittedText(text.length > 16 ? `${text.slice(0, 15)}…` : text, {
    ...box,
    "text-anchor": "start",
    ...attributes,
  });
}

/** What has been done to a sample: its new class takes the old one's place, and a dropped one is struck out. */
function marks(app, dropped, place) {
  const { card, x, y, size } = place, { labels, tags } = app.parts.edits, { classes } = app.parts.overview;
  const label = labels[card.row];
  return [
    label === undefined
      ? caption(classes[card.label].name, place, 0)
      : caption(`→${classes[label].name}`, place, 0, { class: "daat-map-changed" }),
    dropped.has(card.row) &&
    s("path", { class: "daat-map-dropped", d: `M${x},${y}h${size}v${size}h${-size}Zl${size},${size}` }),
    tags[card.row] && s("path", { class: "daat-map-tag", d: `M${x},${y}h14l-14,14Z` }),
  ];
}

function page(app, { width, height }) {
  const { entries, sort } = app.parts.list,
    { classes } = app.parts.overview,
    dropped = new Set(app.parts.edits.dropped);
  if (!entries.length) return s("text", { x: 2, y: 20 }, "No sample matches.");
  const across = (width - 2) / COLUMNS, down = (height - 2) / LINES, size = Math.min(across - 5, down - CAPTIONS);
  const cell = (n, card) => ({ card, x: 2 + n % COLUMNS * across, y: 2 + Math.floor(n / COLUMNS) * down, size });
  const pickable = [], others = [], aside = { style: { fill: "var(--daat-faint)" } };
  entries.forEach((entry, n) => {
    const { twin } = entry, place = cell(sort === "duplicates" ? 2 * n : n, entry.card);
    pickable.push(place);
    others.push(caption(figure(entry, sort, classes), place, 1, aside));
    if (!twin) return;
    const beside = { ...cell(2 * n + 1, twin), x: place.x + size + 2 }, inTrain = twin.split === "train";
    others.push(caption(inTrain ? `like #${twin.row}` : `in ${twin.split}`, beside, 1, aside));
    if (inTrain) return pickable.push(beside);
    const title = s("title", {}, `${sampleName(twin, classes)}, of the ${twin.split} split`);
    others.push(s("g", {}, title, image(twin.image, beside)), caption(classes[twin.label].name, beside, 0));
  });
  return [thumbnails(app, pickable), others, pickable.map((place) => marks(app, dropped, place))];
}

function searchBox(app, relist) {
  let timer;
  const box = h("input", {
    type: "search",
    class: "daat-number daat-map-text",
    placeholder: "Search",
    "aria-label": "Search",
    title: "Part of a file name or a tag, a source row, or #row",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => relist({ search: box.value }), TYPING_MS);
    },
  });
  app.when(() => [app.state.search], () => document.activeElement === box || (box.value = app.state.search));
  app.onClose(() => clearTimeout(timer));
  return box;
}

export function list(app, relist) {
  const total = h("small", { class: "daat-map-total" });
  app.watch(() => total.textContent = `${count(app.parts.list.total)} listed`);
  return [
    menu(app, "sort", { set: relist }),
    row(menu(app, "label", { label: "", set: relist }), searchBox(app, relist)),
    drawing(app, "list", (size) => page(app, size), {
      label: "The listed samples",
      deps: () => [app.parts.list, app.parts.edits, app.state.sample],
    }),
    row(total, pager(app, "page", () => app.parts.list.pages, "")),
  ];
}
