// The list: a page of images, each over its class and the figure that it is sorted by.
import { menu, pager } from "../shell/controls.js";
import { drawing, fittedText, s } from "../shell/drawing.js";
import { advanced, h, row } from "../shell/layout.js";
import { count, percent, short } from "../shell/numbers.js";
import { crossKey, drawThumbnails } from "../shell/thumbnails.js";

const COLUMNS = 4, LINES = 5, CAPTIONS = 26, TYPING_MS = 300;

function figure({ thumbnail, value }, sort, classes) {
  if (value === null) return thumbnail.split;
  if (sort === "suspicion") return value === thumbnail.label ? "" : `${classes[value].name}?`;
  if (sort === "duplicates") return percent(value);
  return sort === "row" || sort === "edits" ? `#${thumbnail.row}` : short(value, 2);
}

function caption(text, { x, y, size, width }, line, attributes) {
  const box = { x, y: y + size + 7 + 11.5 * line, width, height: 11 };
  return fittedText(text.length > 16 ? `${text.slice(0, 15)}…` : text, {
    ...box,
    "text-anchor": "start",
    ...attributes,
  });
}

/** What has been done to a sample: its new class takes the old one's place, and a dropped one is struck out. */
function marks(app, dropped, place) {
  const { thumbnail, x, y, size } = place, { labels, tags } = app.parts.edits, { classes } = app.parts.overview;
  const label = labels[thumbnail.row];
  return [
    label === undefined
      ? caption(classes[thumbnail.label].name, place, 0)
      : caption(`→${classes[label].name}`, place, 0, { class: "daat-map-changed" }),
    dropped.has(thumbnail.row) &&
    s("path", { class: "daat-map-dropped", d: `M${x},${y}h${size}v${size}h${-size}Zl${size},${size}` }),
    tags[thumbnail.row] && s("path", { class: "daat-map-tag", d: `M${x},${y}h14l-14,14Z` }),
  ];
}

function page(app, { width, height }) {
  const { entries, sort } = app.parts.list,
    { classes } = app.parts.overview,
    dropped = new Set(app.parts.edits.dropped);
  if (!entries.length) return s("text", { x: 2, y: 20 }, "No sample matches.");
  const across = (width - 2) / COLUMNS, down = (height - 16) / LINES, size = Math.min(across - 5, down - CAPTIONS);
  const cell = (n, thumbnail) => ({
    thumbnail,
    x: 2 + n % COLUMNS * across,
    y: 2 + Math.floor(n / COLUMNS) * down,
    size,
    width: across - 4,
  });
  const pickable = [], others = [], aside = { style: { fill: "var(--daat-faint)" } };
  entries.forEach((entry, n) => {
    const { twin } = entry, place = cell(sort === "duplicates" ? 2 * n : n, entry.thumbnail);
    pickable.push(place);
    others.push(caption(figure(entry, sort, classes), place, 1, aside));
    if (!twin) return;
    const beside = { ...cell(2 * n + 1, twin), x: place.x + size + 2 };
    others.push(caption(twin.split === "train" ? `like #${twin.row}` : `in ${twin.split}`, beside, 1, aside));
    pickable.push(beside);
  });
  if (pickable.some(({ thumbnail }) => thumbnail.wrong)) {
    others.push(crossKey(1, height - 3, "the model disagrees with the label"));
  }
  return [drawThumbnails(app, pickable), others, pickable.map((place) => marks(app, dropped, place))];
}

function searchBox(app, relist) {
  let timer;
  const box = h("input", {
    type: "search",
    class: "daat-number daat-map-text",
    placeholder: "Search",
    "aria-label": "Search",
    title: "Part of a file name or a tag, a source row, or #row, in any split",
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
    row(menu(app, "sort", { set: relist }), searchBox(app, relist)),
    advanced(
      app,
      row(["label", "split"].map((name) => menu(app, name, { label: "", set: relist }))),
      () => app.state.label !== null || app.state.split !== "train",
    ),
    drawing(app, "list", (size) => page(app, size), {
      label: "The listed samples",
      deps: () => [app.parts.list, app.parts.edits, app.state.sample],
    }),
    row(total, pager(app, "page", () => app.parts.list.pages, "")),
  ];
}
