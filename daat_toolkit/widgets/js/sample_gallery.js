import { closeUp } from "./gallery/close_up.js";
import { looks, radiiAgainstDistances } from "./gallery/looks.js";
import { CLASSES_PER_PAGE, PER_ROW, sheet } from "./gallery/sheet.js";
import { button, choice, pager, slider } from "./shell/controls.js";
import { drawing } from "./shell/drawing.js";
import { advanced, column, following, h, note, row, share, tabs } from "./shell/layout.js";
import { count } from "./shell/numbers.js";
import { radiusText } from "./shell/thumbnails.js";

const UNASKED_MS = 30_000, PAUSE_MS = 150;

function sentence(app) {
  const { counts, predicted, warnings } = app.parts.progress, { total, eps, eps_text } = app.parts.overview;
  const ranked = Object.values(counts).reduce((sum, each) => sum + each);
  const some = (kind, name = kind) => `${counts[kind] ? count(counts[kind]) : "none"} ${name}`;
  const kinds = [some("attackable"), some("robust"), !predicted && some("misclassified")];
  if (counts["not established"]) kinds.push(some("not established"));
  if (counts.untested) kinds.push(some("untested", "not yet attacked"));
  const samples = ranked < total ? `${count(ranked)} of the ${count(total)} samples` : `${count(ranked)} samples`;
  const judged = predicted ? ", judged against the model's own answers" : "";
  // Distances are in 255ths, so a budget such as 0.1 is given both ways.
  const budget = eps_text.includes(".") && eps_text.endsWith("/255") ? radiusText(eps) : eps_text;
  return `${samples}${judged}, at ε = ${budget}: ${kinds.filter(Boolean).join(", ")}. ` +
    (warnings.join(" ") || "Click an image to see it attacked.");
}

/** Have the kernel measure the images on show, and for a while the rest. The button goes on, or stops. */
function measuring(app) {
  let until = Date.now() + UNASKED_MS, isAsking = false;
  const goesOn = () => app.parts.progress.counts.untested > 0 && Date.now() < until;
  async function ask() {
    isAsking = true;
    do await app.call("measure"); while (app.parts.progress.on_show && !app.error);
    await new Promise((done) => setTimeout(done, PAUSE_MS));
    isAsking = false;
    app.refresh();
  }
  app.watch(() => app.live && !isAsking && !app.error && (app.parts.progress.on_show || goesOn()) && ask());
  const flip = () => until = goesOn() ? 0 : Infinity;
  const element = button(app, () => goesOn() ? "Stop attacking" : "Attack the rest", flip);
  app.watch(() => element.hidden = !app.live || !app.parts.progress.counts.untested);
  return element;
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  const { class_pages, note: reconstruction } = app.parts.overview, isCut = () => app.state.view === "thresholds";
  const about = () =>
    [app.parts.progress.basis, app.parts.looks.basis, reconstruction].map((text) => text && h("p", {}, text));
  const gallery = drawing(app, "gallery", (size) => sheet(app, size), {
    label: "Attackable and robust samples",
    deps: () => [app.parts.sheet, app.state.sample],
  });
  const classPager = pager(app, "class_page", () => class_pages, "classes");
  app.watch(() => classPager.hidden = class_pages === 1 || app.state.view === "sheet");
  const views = choice(app, "view", { label: "", set: (changes) => app.set({ ...changes, page: 1 }) });
  const thresholds = row(["attackable_below", "robust_from"].map((name) => slider(app, name, { lazy: app.live })));
  thresholds.classList.add("daat-thresholds");
  app.watch(() => thresholds.hidden = !isCut());
  const pages = { Gallery: gallery, ...looks(app), About: following(app, note(), () => [app.parts.looks], about) };
  const save = button(app, "Save CSV", () => app.call("csv"), { needsKernel: true, title: "A row for every sample" });
  const left = tabs(app, pages, { extra: Object.keys(pages).slice(1), beside: advanced(app, save) });
  const chart = app.parts.looks.radii && radiiAgainstDistances(app);
  app.watch(() => chart && (chart.hidden = !isCut()));
  const right = closeUp(app, () => app.full && !(chart && isCut()));
  right.append(chart ?? "");
  const tools = row(views, pager(app, "page", () => app.parts.sheet.pages), classPager, measuring(app));
  tools.classList.add("daat-gallery-tools");
  return [tools, row(share(1.85, column(left, thresholds)), right)];
}

/** A page of Fig. 8, from the head of each class's list. */
function replayLines(state, { lists, titles }, thumbnails) {
  const from = Math.max(state.robust_from, state.attackable_below), isCut = state.view === "thresholds";
  const isSmall = ({ value }) => Math.fround(value ?? Infinity) < Math.fround(state.attackable_below);
  const isLarge = (thumbnail) =>
    Math.fround(thumbnail.value ?? Infinity) >= Math.fround(from * (1 - 1e-6)) && !isSmall(thumbnail);
  const kept = (rows, test) => rows.filter((row) => thumbnails[row] && (!isCut || test(thumbnails[row])));
  const [left, right] = isCut ? [lists.rising, lists.falling] : [lists.classes, lists.classes];
  const lines = left.parts.map(({ name, attackable }, n) => ({
    name,
    attackable: kept(attackable, isSmall),
    robust: kept(right.parts[n].robust, isLarge),
  })).slice((state.class_page - 1) * CLASSES_PER_PAGE).slice(0, CLASSES_PER_PAGE);
  const pages = Math.ceil(
    Math.max(1, ...lines.flatMap((line) => [line.attackable.length, line.robust.length])) / PER_ROW,
  );
  const onPage = (rows) => rows.slice((Math.min(state.page, pages) - 1) * PER_ROW).slice(0, PER_ROW);
  const rules = [`below ${radiusText(state.attackable_below)}`, `from ${radiusText(from)}`];
  return {
    pages,
    parts: lines.map(({ name, attackable, robust }) => ({
      name,
      attackable: onPage(attackable),
      robust: onPage(robust),
    })),
    titles: isCut ? titles.thresholds.map((title, n) => `${title.split(":")[0]}: ${rules[n]}`) : titles.classes,
  };
}

function replaySheet({ page }, { sheets }, thumbnails) {
  const pages = Math.min(sheets.length, sheets[0].pages), { parts } = sheets[Math.min(page, pages) - 1];
  return { pages, parts: parts.map(({ kind, rows }) => ({ kind, rows: rows.filter((row) => thumbnails[row]) })) };
}

export function replay(state, recording) {
  const thumbnails = Object.fromEntries(recording.thumbnails.map((thumbnail) => [thumbnail.row, thumbnail])),
    thumbnail = thumbnails[state.sample];
  if (!thumbnail) throw new Error(`Sample ${state.sample} is not in this file. Opening it needs Python.`);
  const distance = ({ eps }) => Math.abs(eps - state.attack_eps);
  const [attack] = recording.attacks.filter(({ row }) => row === state.sample).sort((a, b) =>
    distance(a) - distance(b)
  );
  const why_not = "Attacking this one needs the model. This file holds the attacks on its first images.";
  const page = (state.view === "sheet" ? replaySheet : replayLines)(state, recording, thumbnails);
  return {
    ...recording.parts,
    sheet: { ...page, view: state.view, thumbnails },
    close_up: { thumbnail, ...attack ?? { why_not } },
  };
}
