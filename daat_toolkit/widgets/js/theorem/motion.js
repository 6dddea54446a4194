// The state as it is drawn. It follows a drag at once, and glides after any other change.

import { wrapped } from "./algebra.js";

const GLIDING = ["mu1", "mu2", "spread1", "spread2", "correlation", "angle", "eps", "rho", "whiten", "radius", "alike"];
const GLIDE_MS = 700, WHITEN_MS = 1600, ZOOM_MS = 120;

const isCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** `whiten` runs from 0 to 1 on the way, and w turns the short way round. */
function between(from, to, share) {
  const state = { ...to };
  for (const name of GLIDING) {
    const gap = to[name] - from[name];
    state[name] = Number(from[name]) + share * (name === "angle" ? wrapped(gap) : gap);
  }
  return { ...state, angle: wrapped(state.angle) };
}

export class Motion {
  /** Whether the pointer is dragging something. */
  held = false;
  #app;
  #glide;
  #direct = false;

  constructor(app) {
    this.#app = app;
    this.shown = app.state;
    this.#glide = { to: app.state, duration: 0 };
    app.watch(() => this.#advance());
  }

  /** Show the next change at once. */
  jump() {
    this.#direct = true;
  }

  set(changes) {
    this.jump();
    this.#app.set(changes);
  }

  /** Follow the pointer. The kernel hears of it only on release. */
  drag(changes) {
    this.held = true;
    this.jump();
    this.#app.preview(changes);
  }

  release() {
    this.held = false;
    this.#app.commit();
  }

  #advance() {
    const to = this.#app.state, now = performance.now();
    if (to !== this.#glide.to) {
      const from = this.shown, differs = (name) => Number(from[name]) !== Number(to[name]);
      const glides = !this.#direct && !isCalm() && from.groups === to.groups && GLIDING.some(differs);
      this.#glide = { from, to, began: now, duration: glides ? differs("whiten") ? WHITEN_MS : GLIDE_MS : 0 };
    }
    this.#direct = false;
    const { from, began, duration } = this.#glide, time = duration ? (now - began) / duration : 1;
    this.shown = time < 1 ? between(from, to, time * time * (3 - 2 * time)) : to;
    if (time < 1) this.#app.refresh();
  }
}

/** How far the plane's view reaches, across and up. It eases towards `wanted()`, but not from under the pointer. */
export function camera(app, motion, wanted) {
  const lens = { reach: wanted() };
  let last;
  app.watch(() => {
    const goal = wanted(), now = performance.now(), elapsed = now - (last ?? now - 16);
    last = undefined;
    if (motion.held || goal.every((value, i) => value === lens.reach[i])) return;
    const left = goal.map((value, i) => (lens.reach[i] - value) * Math.exp(-elapsed / ZOOM_MS));
    if (isCalm() || Math.hypot(...left) < 0.01) return lens.reach = goal;
    lens.reach = goal.map((value, i) => value + left[i]);
    last = now;
    app.refresh();
  });
  return lens;
}
