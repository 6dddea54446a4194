// What the models say at the step on show, and the sentence that sums it up.
import { fittedText } from "../shell/drawing.js";
import { percent, written } from "../shell/numbers.js";

/** What one model, the judge, makes of the example that was made against another. */
export function verdict({ parts }, against, judge = against, step = parts.frame.step) {
  const { answers, confidence } = parts.attack.models[against], answer = answers[judge][step];
  const right = answer === parts.attack.label, { name } = parts.overview.classes[answer];
  return {
    answer,
    right,
    name,
    text: `${right ? "✓" : "✗"} ${name}, ${percent(confidence[judge][step], 0)}`,
    color: right ? "var(--daat-robust)" : "var(--daat-attackable)",
  };
}

/** The other models that are right on the clean image, and wrong on this one's example. */
export const alsoFooled = (app, against) =>
  app.parts.overview.models.filter((_, judge) =>
    judge !== against && verdict(app, against, judge, 0).right && !verdict(app, against, judge).right
  ).map(({ name }) => name);

/** One line in the middle of a width, in smaller type if need be. */
export const centred = (text, x, y, width, attributes) =>
  fittedText(text, { x, y, width, height: 18, "text-anchor": "middle", ...attributes });

const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** Models that fare alike share a clause. */
function outcomes(app) {
  const { models } = app.parts.overview, { target, label } = app.parts.attack;
  const fates = models.map((_, n) => {
    const { right, answer, name } = verdict(app, n);
    if (right) return ["is", "are", "still right"];
    if (!verdict(app, n, n, 0).right) return ["says", "say", `${name}, but erred with no attack too`];
    return ["says", "say", name + (target === null ? "" : answer === target ? ", the target" : ", not the target")];
  });
  const clauses = fates.map(([one, several, fate]) => {
    const names = models.filter((_, n) => fates[n][2] === fate).map(({ name }) => name);
    return `${listed(names)} ${names.length > 1 ? several : one} ${fate}`;
  });
  return `${[...new Set(clauses)].join("; ")}.${target === label ? " The target is its own class." : ""}`;
}

function transfers(app) {
  const told = app.parts.overview.models.map(({ name }, n) => {
    const others = alsoFooled(app, n);
    return others.length && `${name}'s example fools ${listed(others)}`;
  }).filter(Boolean);
  if (app.parts.overview.models.length === 1) return "Transfer needs a second model.";
  return `Every model judges each row's image: ${told.join("; ") || "no model's example fools another"}.`;
}

function planes(app) {
  if (app.parts.planes?.every((plane) => !plane)) return "No pixel has changed, so there is no direction. Raise ε.";
  return "Each model's answers around the image. An attack can win where another class reaches into the dashed ball.";
}

export function sentence(app) {
  const { attack, eps, norm, label } = app.parts.attack, { step } = app.parts.frame, { high } = app.fields.step;
  const named = (name, value) => app.fields[name].options.find(([, option]) => option === value)[0];
  const radius = written(eps, app.fields.eps), stale = !app.live && Math.abs(eps - app.state.eps) > 1e-9;
  const nearest = stale ? ` ε = ${radius} is the nearest in this file; others need the model.` : "";
  if (app.state.chart !== "attack") return (app.state.chart === "regions" ? planes(app) : transfers(app)) + nearest;
  const progress = attack === "fgsm"
    ? `${step === high ? "" : `${step}/${high} of `}one step`
    : `${step} step${step === 1 ? "" : "s"}`;
  const play = attack === "fgsm" ? "walk along the step" : "watch it climb";
  const hint = !eps ? " Raise ε." : step === high ? ` Press Play to ${play}, or raise ε.` : "";
  return `${app.parts.overview.classes[label].name}, after ${progress} of ${named("attack", attack)} within ` +
    `${named("norm", norm)} ε = ${radius}: ${outcomes(app)}${nearest || hint}`;
}
