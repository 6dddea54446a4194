// An exported page filters and pages the list by itself, by the rules of the backend.
import { labelOf, numbers, unpacked } from "./columns.js";
import { short } from "../shell/numbers.js";

const NOT_KEPT = "Its attack and its neighbours need the model. This file holds those of one page of the list.";
const folded = (text) => text.normalize("NFC").toLowerCase().replaceAll("\\", "/");

const splitOf = ({ ends }, row) => ["train", "val", "test"][ends.findIndex((end) => row < end)];

function inside(x, y, corners) {
  return corners.reduce((odd, [x0, y0], n) => {
    const [x1, y1] = corners[(n + 1) % corners.length];
    return odd !== ((y0 > y) !== (y1 > y) && x < x0 + (y - y0) * (x1 - x0) / (y1 - y0));
  }, false);
}

function finder(search, { names, source_rows }, tags) {
  const text = folded(String(search).trim()), number = /^#?\d+$/.test(text) ? Number(text.replace("#", "")) : null;
  if (number !== null && text.startsWith("#")) return (row) => row === number;
  return (row) =>
    !text || row === number || source_rows[row] === number ||
    [names?.[row] ?? "", ...tags[row] ?? []].some((own) => folded(own).includes(text));
}

export function recordedThumbnail({ columns, names, images }, overview, row) {
  const label = numbers(overview, "labels")[row], wrong = numbers(columns, "preferred")[row] !== label;
  const split = splitOf(overview, row), length = numbers(columns, "radius")[row];
  const own = !overview.adaptive ? { distance: `≈${short(length)}` } : split === "train" ? { radius: length } : {};
  return { row, label, wrong, split, ...own, name: names?.[row] ?? "", image: images[row] };
}

function list({ sort, label, split, search, lasso, place, page }, recording, { overview, places, edits }) {
  const edited = [...new Set([...edits.dropped, ...Object.keys({ ...edits.labels, ...edits.tags }).map(Number)])];
  const order = sort === "edits" ? edited.sort((a, b) => a - b) : recording.orders[sort];
  const wanted = labelOf(overview, label), found = finder(search, recording, edits.tags);
  const [x, y, labels] = [numbers(places[place], "x"), numbers(places[place], "y"), numbers(overview, "labels")];
  const rows = order.filter((row) =>
    (wanted < 0 || labels[row] === wanted) && found(row) &&
    (search || sort === "edits" || splitOf(overview, row) === split) && (!lasso || inside(x[row], y[row], lasso))
  );
  const size = sort === "duplicates" ? 10 : 20, pages = Math.max(1, Math.ceil(rows.length / size));
  const entries = rows.slice((Math.min(page, pages) - 1) * size).slice(0, size).map((row) => ({
    thumbnail: recordedThumbnail(recording, overview, row),
    value: numbers(recording.values, sort === "edits" ? "row" : sort)[row],
    twin: sort === "duplicates" ? recording.twins[row] : null,
  }));
  return { entries, total: rows.length, pages, sort };
}

function opened({ sample, attack_eps }, recording, { overview }) {
  if (sample === null) return { why: null, close_up: null };
  const distance = ({ why }) => Math.abs(why.eps - attack_eps);
  const [kept] = recording.attacks.filter(({ why }) => why.thumbnail.row === sample).sort((a, b) =>
    distance(a) - distance(b)
  );
  if (kept) return kept;
  if (!Number.isInteger(sample) || sample < 0 || sample >= overview.ends.at(-1)) {
    throw new Error(`There is no sample ${sample}.`);
  }
  const close_up = { thumbnail: recordedThumbnail(recording, overview, sample), why_not: NOT_KEPT };
  const [margin, preferred] = ["margin", "preferred"].map((name) => numbers(recording.columns, name)[sample]);
  return { close_up, why: { ...close_up, margin, preferred, path: [...unpacked(recording.paths[sample] ?? "")] } };
}

export function replayed(state, recording) {
  const { parts } = recording;
  if (!(state.color in parts.colorings) || !(state.sort === "edits" || state.sort in recording.orders)) {
    throw new Error(
      "This was not worked out before the page was written. Choose it in the notebook, then export again.",
    );
  }
  return { ...parts, list: list(state, recording, parts), ...opened(state, recording, parts) };
}
