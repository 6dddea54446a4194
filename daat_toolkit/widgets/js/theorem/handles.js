// What dragging the mean, the ellipse and w does to the state. Points are in the plane's own coordinates, before whitening.

import {
  angleOf,
  clamp,
  direction,
  dot,
  length,
  minus,
  perpendicular,
  plus,
  times,
  transform,
  unit,
  wrapped,
} from "./algebra.js";

/** The nearest values that the settings can hold. A value close to zero snaps to it, which a hand cannot hit. */
export function settled(fields, values, snap = 0) {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      const { low, high, step } = fields[name];
      return [name, clamp(Math.abs(value) < snap ? 0 : Number(value.toFixed(step ? 2 : 0)) + 0, low, high)];
    }),
  );
}

export const movedMean = (mu, from, to) => {
  const [mu1, mu2] = plus(mu, minus(to, from));
  return { mu1, mu2 };
};

/** Σ after the turn and the stretch that take a point of its ellipse, relative to the mean, from `from` to `to`. */
export function reshaped(sigma, from, to) {
  if (!length(to)) return {};
  const [along, across] = [times(1 / dot(from, from), from), perpendicular(unit(from))],
    turned = perpendicular(unit(to));
  const [first, second] = [0, 1].map((i) => plus(times(to[i], along), times(turned[i], across)));
  const [spread1, spread2] = [first, second].map((row) => Math.sqrt(dot(row, transform(sigma, row))));
  return { spread1, spread2, correlation: dot(first, transform(sigma, second)) / spread1 / spread2 };
}

/** w's angle once its image on the screen, `normal`, has turned as the pointer has. `view` maps it back. */
export function turned(view, normal, from, to) {
  return { angle: angleOf(transform(view, direction(angleOf(normal) + angleOf(to) - angleOf(from)))) };
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const NUDGES = {
  w: ({ angle }, [x, y]) => ({ angle: wrapped(angle + y - x) }),
  mean: ({ mu1, mu2 }, [x, y]) => ({ mu1: mu1 + 0.05 * x, mu2: mu2 + 0.05 * y }),
  spreads: ({ spread1, spread2 }, [x, y]) => ({ spread1: spread1 + 0.05 * x, spread2: spread2 + 0.05 * y }),
  alike: ({ alike }, [x, y]) => ({ alike: alike + 0.05 * (x + y) }),
  correlation: ({ correlation }, [x, y]) => ({ correlation: correlation + 0.05 * (x + y) }),
};

/** What an arrow key does to a handle, five times over with Shift; nothing for any other key. */
export function nudged(state, handle, { key, shiftKey }) {
  return ARROWS[key] && NUDGES[handle]?.(state, times(shiftKey ? 5 : 1, ARROWS[key]));
}
