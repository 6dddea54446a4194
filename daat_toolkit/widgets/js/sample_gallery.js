import { closeUp } from "./gallery/close_up.js";
import { looks } from "./gallery/looks.js";
import { button, pager, slider } from "./shell/controls.js";
import { drawing, fittedText, s, textWidth } from "./shell/drawing.js";
import { column, following, h, note, row, share, tabs } from "./shell/layout.js";
import { count } from "./shell/numbers.js";
import { crossKey, radiusText, thumbnails } from "./shell/thumbnails.js";

const PER_ROW = 6, CLASSES_PER_PAGE = 10;

/** The paper's Fig. 8: a line for each class, with its most attackable and its most robust samples. */
function sheet(app, { width, height }) {
  const { titles, first, rows, totals, cards, counts } = app.parts.sheet;
  const classes = app.parts.overview.classes.slice(first, first + rows.length), top = 38;
  const left = Math.min(0.24 * width, 14 + Math.max(...classes.map(({ name }) => textWidth(name))));
  const tally = 10 + textWidth(count(Math.max(...totals.flat())), 11.5), half = (width - left) / 2;
  const pitch = Math.min((half - tally) / PER_ROW, (height - top - 18) / rows.length);
  const lead = Math.min(1.25 * pitch, (height - top - 18) / rows.length),
    middle = (line) => top + line * lead + pitch / 2 - 1;
  const headings = titles.map((title, side) => {
    const [kind, rule = ""] = title.split(/[:;] /),
      x = left + side * half,
      size = Math.min(11.5, 12.5 * (half - 6) / textWidth(rule));
    return [
      s(
        "text",
        { x, y: 14, class: "daat-heading", style: { fill: `var(--daat-${side ? "robust" : "attackable"})` } },
        kind,
      ),
      s("text", { x, y: 30, class: "daat-aside", style: { fontSize: `${size}px` } }, rule),
    ];
  });
  const lines = classes.map(({ name, color }, line) => [
    fittedText(name, { x: left - 11, y: middle(line), width: left - 12, height: pitch, class: "daat-class-name" }),
    s("rect", { x: left - 7, y: top + line * lead, width: 3, height: pitch - 2, fill: color }),
    totals[line].map((total, side) =>
      counts[side] > 0 &&
      s(
        "text",
        { x: left + side * half + PER_ROW * pitch + 2, y: middle(line) + 4, class: "daat-aside daat-total" },
        count(total),
      )
    ),
  ]);
  const placed = rows.flatMap((sides, line) =>
    sides.flatMap((own, side) =>
      own.map((row, n) => ({
        card: cards[row],
        x: left + side * half + n * pitch,
        y: top + line * lead,
        size: pitch - 2,
      }))
    )
  );
  const key = placed.some(({ card }) => card.wrong) &&
    crossKey(left, top + rows.length * lead + 13, "already wrong without any attack");
  return [headings, lines, thumbnails(app, placed), key];
}

function sentence(app) {
  const { counts: [attackable, robust], wrong } = app.parts.sheet, { samples } = app.parts.overview;
  const already = wrong
    ? ` (${wrong === attackable ? "all" : count(wrong)} of them already wrong without any attack)`
    : "";
  const some = (number, kind) => number ? `${count(number)} ${number === 1 ? "is" : "are"} ${kind}` : `none is ${kind}`;
  return `Of ${count(samples)} samples, ${some(attackable, "attackable")}${already} and ${some(robust, "robust")}. ` +
    "Click a picture, then move ε to attack it.";
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  const classPages = Math.ceil(app.parts.overview.classes.length / CLASSES_PER_PAGE);
  const deps = () => [app.parts.sheet, app.state.sample];
  const about = () => [app.parts.looks.description, app.parts.looks.basis].map((text) => text && h("p", {}, text));
  const pages = {
    Gallery: drawing(app, "gallery", (size) => sheet(app, size), {
      label: "Attackable and robust samples by class",
      deps,
    }),
    ...looks(app),
    About: following(app, note(), () => [app.parts.looks], about),
  };
  const beside = row(
    classPages > 1 && pager(app, "class_page", () => classPages, "classes"),
    pager(app, "page", () => app.parts.sheet.pages || 1, classPages > 1 ? "" : "page"),
    button(app, classPages > 1 ? "CSV" : "Save CSV", () => app.call("csv"), {
      needsKernel: true,
      title: "A row for every sample",
    }),
  );
  const thresholds = row(["attackable_below", "robust_from"].map((name) => slider(app, name, { lazy: app.live })));
  thresholds.classList.add("daat-thresholds");
  const { note: footnote } = app.parts.overview;
  return [
    row(share(1.85, column(tabs(app, pages, { beside }))), closeUp(app)),
    thresholds,
    footnote && h("small", {}, footnote),
  ];
}

/** The sheet at any thresholds, from a tally of all radii and the head of each class's two lists. */
function replaySheet(state, recording, cards) {
  const below = Math.fround(state.attackable_below), from = Math.max(state.robust_from, state.attackable_below);
  const isAttackable = ({ radius }) => Math.fround(radius ?? Infinity) < below;
  const isRobust = (own) =>
    Math.fround(own.radius ?? Infinity) >= Math.fround(from * (1 - 1e-6)) && !isAttackable(own) && !own.wrong;
  const { tally, rising, falling, extremes } = recording, totals = rising.rows.map(() => [0, 0]), counts = [0, 0];
  let wrong = 0;
  tally.count.forEach((number, n) => {
    const own = { radius: tally.radius[n], wrong: tally.wrong[n] },
      side = [isAttackable, isRobust].findIndex((is) => is(own));
    if (side < 0) return;
    totals[tally.label[n]][side] += number;
    counts[side] += number;
    if (own.wrong) wrong += number;
  });
  const first = (state.class_page - 1) * CLASSES_PER_PAGE,
    onPage = (lines) => lines.slice(first, first + CLASSES_PER_PAGE);
  const kept = (rows, test) => rows.filter((row) => cards[row] && test(cards[row]));
  const lists = onPage(extremes.rows.map(([smallest, largest], label) => [
    counts[0] ? kept(rising.rows[label][0], isAttackable) : kept(smallest, () => true),
    counts[1] ? kept(falling.rows[label][1], isRobust) : kept(largest, (card) => !isAttackable(card)),
  ]));
  const pages = Math.ceil(Math.max(...lists.flat().map(({ length }) => length)) / PER_ROW);
  const start = (Math.min(state.page, pages) - 1) * PER_ROW;
  const rules = [`Attackable: below ${radiusText(state.attackable_below)}`, `Robust: from ${radiusText(from)}`];
  const titles = rules.map((rule, side) => counts[side] ? rule : extremes.titles[side]);
  const rows = lists.map((sides) => sides.map((own) => own.slice(start, start + PER_ROW)));
  const shown = Object.fromEntries(rows.flat(2).map((row) => [row, cards[row]]));
  return { titles, first, rows, totals: onPage(totals), pages, cards: shown, counts, wrong };
}

export function replay(state, recording) {
  const cards = Object.fromEntries(recording.cards.map((card) => [card.row, card]));
  const distance = ({ eps }) => Math.abs(eps - state.attack_eps);
  const [attack] = recording.attacks.filter(({ card }) => card.row === state.sample).sort((a, b) =>
    distance(a) - distance(b)
  );
  if (!attack && !cards[state.sample]) {
    throw new Error(`Sample ${state.sample} is not in this file. Opening it needs Python.`);
  }
  const why_not = "Attacking this one needs the model. This file holds the attacks on the first picture of each side.";
  return { sheet: replaySheet(state, recording, cards), close_up: attack ?? { card: cards[state.sample], why_not } };
}
