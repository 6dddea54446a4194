import { closeUp } from "./gallery/close_up.js";
import { editing } from "./map/editing.js";
import { list } from "./map/list.js";
import { recordedThumbnail, replayed } from "./map/replay.js";
import { scatter } from "./map/scatter.js";
import { why } from "./map/why.js";
import { choice } from "./shell/controls.js";
import { advanced, column, h, note, row, share, tabs } from "./shell/layout.js";
import { count } from "./shell/numbers.js";

const ORDERS = {
  radius: "The smallest radii come first, each under its image: these are hard, ambiguous or mislabelled samples.",
  margin: "First come the samples on which the model disagrees most with the label.",
  suspicion: "The likeliest wrong labels come first, each over its label and a suggested class.",
  duplicates: "Likely copies come first, each left of its closest match. Where they are one image, drop the left.",
  edits: "These are the samples that you have edited.",
  row: "The samples stand in the order of the data.",
};

function progress({ dropped, labels, tags, saved, handle }, live) {
  const counts = { dropped: dropped.length, relabelled: Object.keys(labels).length, tagged: Object.keys(tags).length };
  const done = Object.entries(counts).filter(([, number]) => number).map(([what, number]) =>
    `${count(number)} ${what}`
  );
  if (!done.length || !live) return done.length ? `${done.join(", ")}.` : "";
  return `${done.join(", ")}${saved ? "" : " (in memory only)"}. To train again: ${handle}.train().`;
}

function sentence({ state, parts, live }) {
  const { placed, done } = parts.progress;
  if (!done) {
    return `The model has seen ${count(placed)} of the ${count(parts.overview.ends.at(-1))} samples so far. ` +
      "The map and the order of the list will change when it has seen all and the labels have been scored.";
  }
  if (state.sort === "suspicion" && parts.list.sort !== "suspicion" || !parts.colorings[state.color]) {
    return "Scoring every label with dt.label_issues. This is done once, and can take half as long as the training.";
  }
  const start = "Click an image and compare it with its neighbours. If its label is wrong, relabel or drop it.";
  return `${ORDERS[parts.list.sort]} ${progress(parts.edits, live) || start}`;
}

/** A large run is placed a little at a time, so that clicks get their turn. */
function placeTheRest(app) {
  let isAsking = false;
  app.watch(async () => {
    if (!app.live || isAsking) return;
    isAsking = true;
    while (!app.parts.progress.done && !app.error) await app.call("place");
    isAsking = false;
  });
}

function about({ adaptive, note: reconstruction }) {
  return note([
    "Features places each sample by what the model sees in it. History sets its radius against its margin: its own " +
    "class's logit less the largest other.",
    !adaptive && "This run has one radius for all, so the map shows each sample's estimated distance in its place.",
    "A small radius marks a hard sample, and only sometimes a wrong label. Look before you relabel.",
    "Edits change no file and no model, so the map stays that of the run.",
    reconstruction,
  ].map((text) => text && h("p", {}, text)));
}

export function view(app) {
  app.watch(() => app.say(sentence(app)));
  placeTheRest(app);
  const relist = (changes) => app.set({ ...changes, page: 1 });
  const thumbnailOf = (row) =>
    app.live ? app.call("thumbnail", { row }) : recordedThumbnail(app.recording, app.parts.overview, row);
  const map = column(
    advanced(
      app,
      choice(app, "place", { set: (changes) => app.set({ ...changes, lasso: null }) }),
      () => app.state.place !== "features",
    ),
    advanced(app, choice(app, "color"), () => app.state.color !== "suspicion"),
    scatter(app, { relist, thumbnailOf }),
    h("small", {}, "A dot is a sample, and ○ is the open one."),
  );
  map.classList.add("daat-map");
  const open = tabs(app, { Why: why(app), Attack: closeUp(app), About: about(app.parts.overview) }, {
    extra: ["Attack", "About"],
  });
  return [row(share(1.15, map), share(1.2, column(list(app, relist))), share(1.1, open)), editing(app)];
}

export const replay = replayed;
