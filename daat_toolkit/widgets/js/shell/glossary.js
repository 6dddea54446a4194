// What each term means, in plain words. Labels, options, tiles, legends and the sentence take their tooltips from here.

const TERMS = {
  "ε": "The attack budget: how far an attack may move an input. For images, 8/255 is eight grey levels.",
  "ρ": "How far past the boundary DAAT lets an attack go before it shrinks the radius. At 1, DAAT is the same as AT.",
  "Φ": "The standard normal distribution function: Φ(z) is the chance that a standard normal number is below z.",
  "L∞": "Each pixel or coordinate may change by up to ε. In a plane, that allows a square.",
  "L2": "The whole change may have length ε. In a plane, that allows a disc.",
  "L1": "The changes of all pixels or coordinates may add up to ε. In a plane, that allows a diamond.",
  "norm": "The way in which the size of a change is measured.",
  "ball": "All the inputs that an attack may turn a sample into: those within a radius of it.",
  "training radius": "How far a sample is attacked during training. AT uses ε for all, and DAAT adapts it to each.",
  "adversarial example": "An input that was changed a little, on purpose, to make the model wrong.",
  "decision boundary": "The line or surface at which the model's answer changes from one class to another.",
  "clean accuracy": "The share of samples that the model gets right with no attack.",
  "robust accuracy": "The share of samples that the model still gets right when each is attacked within ε.",
  "natural error": "The share of samples that the model gets wrong with no attack.",
  "robust error": "The share of samples that an attack within ε can make the model get wrong.",
  "attackable": "The model gets it right, but an attack within ε makes it wrong.",
  "misclassified": "The model gets it wrong with no attack.",
  "strong attack":
    "A series of attacks, aimed at each likely wrong class in turn. A sample is robust if it survives all.",
  "at the floor": "Its training radius has shrunk below ε/310, so it is trained almost without an attack.",
  "full radius": "Its training radius is the whole of ε. That does not mean that it survives an attack.",
  "margin": "The true class's score minus the highest other score. It is negative where the model is wrong.",
  "logit": "A model's score for a class, before the scores are turned into probabilities.",
  "overstep": "How far an attack went past the boundary: the highest wrong probability minus the true one.",
  "epoch": "One pass over all the training samples.",
  "seed": "The number that fixes every random choice. The same seed gives the same result.",
  "validation": "Samples that are kept out of training, to measure the model on.",
  "warm-up": "The first epochs, in which the training radii do not adapt yet.",
  "transfer": "An adversarial example that was made for one model is shown to another.",
  "f": "The model's own last layer, which is trained on adversarial examples and gives its answers.",
  "c": "A second last layer, fitted to clean samples only. DAAT asks it how far an attack went.",
  "FGSM": "Fast gradient sign method: an attack of one full step in the direction that raises the loss.",
  "PGD": "Projected gradient descent: an attack of many small steps that raise the loss and stay within ε.",
  "C&W": "Carlini and Wagner's attack: like PGD, but it lowers the true class's lead over the next class.",
  "Natural": "Ordinary training, on clean samples, with no attack.",
  "AT": "Adversarial training: the model learns from attacked samples, all attacked within the same ε.",
  "DAAT": "Data-adaptive adversarial training: learns from attacked samples, each within a radius of its own, up to ε.",
  "TRADES": "Learns from clean samples, and is penalised when an attack changes its probabilities.",
  "MART": "Adversarial training that gives more weight to the samples that the model gets wrong.",
  "FAT": "Friendly adversarial training: each attack stops soon after it has fooled the model.",
  "DAAT-TRADES": "The loss of TRADES, with DAAT's training radius for each sample.",
  "DAAT-MART": "The loss of MART, with DAAT's training radius for each sample.",
  "IAAT": "Instance-adaptive adversarial training: a sample's radius grows while it resists, and else shrinks.",
  "MMA": "Max-margin adversarial training: attacks each sample just as far as its nearest adversarial example.",
  "CURE": "Curvature regularisation: flattens the loss around each sample, and needs no attack.",
  "DNR": "Dynamic network rewiring: adversarial training that prunes and regrows connections as it goes.",
  "HAT": "Helper-based adversarial training: adds twice-as-far examples, labelled by a natural model.",
};

// Within a longer text, f and c are too short to look for, and "Natural" is also an everyday word.
const SOUGHT = Object.keys(TERMS).filter((name) => !["f", "c", "Natural"].includes(name));
const spellings = (name) => /^[a-z]/.test(name) ? `[${name[0]}${name[0].toUpperCase()}]${name.slice(1)}s?` : name;
const IN_TEXT = new RegExp(
  `(?<![\\p{L}\\d])(${SOUGHT.sort((a, b) => b.length - a.length).map(spellings).join("|")})(?![\\p{L}\\d])`,
  "u",
);
const MEANINGS = new Map(Object.entries(TERMS).map(([name, meaning]) => [name.toLowerCase(), meaning]));
const meaning = (name) => MEANINGS.get(name.toLowerCase()) ?? MEANINGS.get(name.toLowerCase().replace(/s$/, ""));

/** The tooltip for a label: what it means, or what each term in it means. It is null if there is nothing to say. */
export function explain(text) {
  if (typeof text !== "string") return null;
  const found = new Set(text.split(IN_TEXT).filter((_, n) => n % 2));
  return meaning(text) ?? ([...found].map((name) => `${name}: ${meaning(name)}`).join("\n") || null);
}

/** Text with a dotted line under it, and the tooltip of the term `name`. */
export const term = (name, text = name) =>
  Object.assign(document.createElement("abbr"), { title: explain(name) ?? "", textContent: text });

/** A text as children for an element, with each term in it marked. */
export const glossed = (text) => text.split(IN_TEXT).map((piece, n) => n % 2 ? term(piece) : piece);
