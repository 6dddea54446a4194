import { closeUp } from "./gallery/close_up.js";
import { editing } from "./map/editing.js";
import { list } from "./map/list.js";
import { recordedCard, replayed } from "./map/replay.js";
import { scatter } from "./map/scatter.js";
import { why } from "./map/why.js";
import { choice } from "./shell/controls.js";
import { column, h, note, row, share, tabs } from "./shell/layout.js";
import { count } from "./shell/numbers.js";

const ORDERS = {
  radius: "The smallest radii come first: hard, ambiguous or mislabelled samples.",
  margin: "First come the samples on which the model disagrees most with the label.",
  suspicion: "The likeliest wrong labels come first, each over a suggested class.",
  duplicates: "Likely copies come first, each left of its closest match. Where they are one picture, drop the left.",
  edits: "These are the samples that you have edited.",
  row: "The samples stand as in data.train.",
};

function progress({ dropped, labels, tags, saved, handle }, live) {
  const counts = { dropped: dropped.length, relabelled: Object.keys(labels).length, tagged: Object.keys(tags).length };
  const done = Object.entries(counts).filter(([, number]) => number).map(([what, number]) =>
    `${count(number)} ${what}`
  );
  if (!done.length || !live) return done.length ? `${done.join(", ")}.` : "";
  return `${done.join(", ")}${saved ? "" : " (in memory only)"}. To train again: dt.train(${handle}.edited()).`;
}

function sentence({ state, parts, live }) {
  if ([state.color, state.sort].includes("suspicion") && !parts.colorings.suspicion) {
    return "Scoring every label with dt.label_issues. This is done once, and can take half as long as the training.";
  }
  const { samples, wrong } = parts.overview;
  const start =
    `Of ${count(samples)} samples, ${count(wrong)} ${wrong === 1 ? "is" : "are"} already wrong (marked ×). ` +
    "Hover over the map, draw around a region, or click a sample to see why.";
  return `${ORDERS[parts.list.sort]} ${progress(parts.edits, live) || start}`;
}

function about({ adaptive, note: reconstruction }) {
  return note([
    "Features places each sample by what the model sees in it. History sets its radius against its margin: its own " +
    "class's logit less the largest other.",
    !adaptive && "This run has one radius for all, so each sample's is estimated from its margin and gradient.",
    "A small radius marks a hard sample, and only sometimes a wrong label. Look before you relabel.",
    "Edits change no file and no model, so the map stays that of the run.",
    reconstruction,
  ].map((text) => text && h("p", {}, text)));
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  const relist = (changes) => app.set({ ...changes, page: 1 });
  const cardOf = (row) => app.live ? app.call("card", { row }) : recordedCard(app.recording, app.parts.overview, row);
  const map = column(
    choice(app, "place", { set: (changes) => app.set({ ...changes, lasso: null }) }),
    choice(app, "color"),
    scatter(app, { relist, cardOf }),
  );
  map.classList.add("daat-map");
  const open = tabs(app, { Why: why(app), Attack: closeUp(app), About: about(app.parts.overview) });
  return [row(share(1.4, map), column(list(app, relist)), share(1.15, open)), editing(app)];
}

export const replay = replayed;
