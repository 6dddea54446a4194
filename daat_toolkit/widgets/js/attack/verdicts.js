// What the models say at the step on show, and the sentence that sums it up.
import { fittedText, s, textWidth } from "../shell/drawing.js";
import { percent, written } from "../shell/numbers.js";

/**
 * What one model, the judge, makes of the example that was made against another. An image with no label has no right
 * answer, so there an answer only `holds`, or differs from the judge's first.
 */
export function verdict({ parts }, against, judge = against, step = parts.frame.step) {
  const { models, guessed } = parts.attack, { answers, confidence } = models[against], answer = answers[judge][step];
  const holds = answer === models[judge].label, { name } = parts.overview.classes[answer];
  return {
    answer,
    holds,
    name,
    changed: answer !== answers[judge][0],
    text: `${guessed ? "" : holds ? "✓ " : "✗ "}${name}, ${percent(confidence[judge][step], 0)}`,
    color: !holds ? "var(--daat-attackable)" : guessed ? "var(--daat-ink)" : "var(--daat-robust)",
  };
}

export const verdictKey = (app) =>
  `${app.parts.attack.guessed ? "Red: the answer has changed." : "✓ right, ✗ wrong."} ` +
  "A percentage is how sure the model is. In the change, mid-grey is no change.";

/** One line in the middle of a width, in smaller type if need be. */
export const centred = (text, x, y, width, attributes) =>
  fittedText(text, { x, y, width, height: 18, "text-anchor": "middle", ...attributes });

/** A verdict in large type. */
export function headline({ text, color }, x, y, width, attributes) {
  const look = { "font-size": Math.min(16, 11.3 * width / textWidth(text)), "font-weight": 700, fill: color };
  return s("text", { x, y, "text-anchor": "middle", ...look, ...attributes }, text);
}

// A name such as "natural" does not read as a model's, so those of the bundled models are spelled out.
const TRAINED = new Map([["natural", "ordinary training"], ["at", "trained to resist"], ["daat", "trained to resist"]]);
export const trainingOf = (name) => TRAINED.get(name.toLowerCase());
export const modelTitle = (name) => trainingOf(name) ? `${name} model` : name;
const called = (name) => trainingOf(name) ? `the ${modelTitle(name)}` : name;

const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** The names of the other models whose answer this one's example changes, and whose verdict passes the test. */
export const alsoChanged = (app, against, test = () => true) =>
  app.parts.overview.models.filter((_, judge) => {
    const found = verdict(app, against, judge);
    return judge !== against && found.changed && test(found);
  }).map(({ name }) => name);

/** Models that fare alike share a clause. */
function outcomes(app) {
  const { models } = app.parts.overview, { target, label, guessed } = app.parts.attack;
  const fates = models.map((_, n) => {
    const { holds, changed, answer, name } = verdict(app, n);
    const aim = target === null ? "" : answer === target ? ", the target" : ", not the target";
    if (guessed && holds) return ["still says", "still say", name + aim];
    if (guessed) return ["now says", "now say", name + aim];
    if (holds) return ["is", "are", changed ? "now right" : "still right"];
    if (!verdict(app, n, n, 0).holds) return ["says", "say", `${name + aim}, but erred with no attack too`];
    return ["says", "say", name + aim];
  });
  const clauses = fates.map(([one, several, fate]) => {
    const names = models.filter((_, n) => fates[n][0] === one && fates[n][2] === fate).map(({ name }) => called(name));
    return `${models.length > 1 ? listed(names) : "the model"} ${names.length > 1 ? several : one} ${fate}`;
  });
  return `${[...new Set(clauses)].join("; ")}.${!guessed && target === label ? " The target is its own class." : ""}`;
}

function transfers(app) {
  const { models } = app.parts.overview, { target } = app.parts.attack;
  if (models.length === 1) return "Transfer needs a second model.";
  const told = models.map(({ name }, n) => {
    const steered = alsoChanged(app, n, ({ answer }) => answer === target).map(called);
    const others = alsoChanged(app, n, ({ answer }) => answer !== target).map(called);
    const effects = [
      steered.length && `steers ${listed(steered)} to the target`,
      others.length && `changes the answer of ${listed(others)}`,
    ].filter(Boolean);
    return effects.length && `${called(name)}'s example ${effects.join(", and ")}`;
  }).filter(Boolean);
  return `Every model judges each row's image: ${told.join("; ") || "no example changes another model's answer"}.`;
}

const NOT_RECORDED = "This view is not in this file. It needs the model.";

function planes({ parts: { planes }, live }) {
  if (!planes && !live) return NOT_RECORDED;
  if (planes?.every((plane) => !plane)) return "No pixel has changed, so there is no direction. Raise ε.";
  return "Each model's answers around the image. An attack can win where another class reaches into the dashed ball.";
}

function features({ parts: { features }, live }) {
  if (!features) return live ? "Attacking…" : NOT_RECORDED;
  return `A very large attack (L2, ε = ${features.eps}) pushes the image towards the class above each column. ` +
    "Does it draw that object, or only add noise? Try another image or target.";
}

export function sentence(app) {
  const { attack, eps, norm, label, guessed, target } = app.parts.attack,
    { step } = app.parts.frame,
    { high } = app.fields.step;
  const named = (name, value) => app.fields[name].options.find(([, option]) => option === value)[0];
  const radius = written(eps, app.fields.eps), stale = !app.live && Math.abs(eps - app.state.eps) > 1e-9;
  const nearest = stale ? ` ε = ${radius} is the nearest in this file; others need the model.` : "";
  if (app.state.chart === "features") return features(app);
  if (app.state.chart === "regions") return planes(app) + nearest;
  if (app.state.chart === "transfer") return transfers(app) + nearest;
  const image = guessed ? "this image" : `this ${app.parts.overview.classes[label].name}`;
  const extent = norm === "linf" ? `each pixel of ${image} by up to` : `${image} by an L2 length of up to`;
  const steps = attack === "fgsm" ? `${step}/${high} of the way` : `after ${step} step${step === 1 ? "" : "s"}`;
  const how = named("attack", attack) + (step === high ? "" : `, ${steps}`);
  const isEnough = app.parts.attack.models.map((_, n) => verdict(app, n))
    .every(({ changed, holds, answer }) => changed && (target === null ? !holds : answer === target));
  const next = isEnough ? "Lower ε to find the least that is enough" : "Try a larger ε, or another image";
  const hint = step < high ? "" : ` ${next}.`;
  return `An attack (${how}) changes ${extent} ε = ${radius}: ${outcomes(app)}${nearest || hint}`;
}
