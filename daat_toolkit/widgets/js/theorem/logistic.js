// DAAT on the toy, step for step as in dt.theory.fit_daat and dt.theory.study.

import { cholesky, clamp, direction, dot, minus, plus, solve, times, transform } from "./algebra.js";
import { NORMS } from "./gaussian.js";

const DECAY = 1e-8, FLOOR = 1 / 1000, ROUNDS = 20, LATTICE = 1000;

const sigmoid = (value) => 1 / (1 + Math.exp(-value));

/** The rule that dt.rules calls "overstep", for two classes. */
const overstep = (pTrue, rho) => 1 + rho - (1 - 2 * pTrue);

/** A sunflower lattice, weighted by the normal density. */
const SUNFLOWER = Array.from({ length: LATTICE }, (_, i) => {
  const distance = 5.5 * Math.sqrt((i + 0.5) / LATTICE);
  return {
    z: times(distance, direction((i + 0.5) * 180 * (3 - Math.sqrt(5)))),
    weight: Math.exp(-distance * distance / 2),
  };
});

/** The mean loss at w, its gradient and its Hessian, in one pass: the exponentials are most of a frame's time. */
function evaluate(points, norm, w) {
  const { size, push, bend } = norm.smooth(w);
  let loss = DECAY * dot(w, w) / 2, gx = DECAY * w[0], gy = DECAY * w[1], xx = DECAY, xy = 0, yy = DECAY, bent = 0;
  for (const { x, y, radius, weight } of points) {
    const margin = x * w[0] + y * w[1] - radius * size, odds = Math.exp(-Math.abs(margin));
    const wrong = (margin > 0 ? odds : 1) / (1 + odds), pull = weight * wrong, curve = pull * (1 - wrong);
    loss += weight * ((odds < 1e-5 ? odds - odds * odds / 2 : Math.log(1 + odds)) - Math.min(margin, 0));
    const attackedX = x - radius * push[0], attackedY = y - radius * push[1];
    gx -= pull * attackedX;
    gy -= pull * attackedY;
    xx += curve * attackedX * attackedX;
    xy += curve * attackedX * attackedY;
    yy += curve * attackedY * attackedY;
    bent += pull * radius;
  }
  xy += bent * bend[1];
  return { loss, gradient: [gx, gy], hessian: [[xx + bent * bend[0], xy], [xy, yy + bent * bend[2]]] };
}

/** Damped Newton steps from w. */
function minimise(points, norm, w) {
  let current = evaluate(points, norm, w);
  for (let iteration = 0; iteration < 100; iteration++) {
    const { loss, gradient, hessian } = current;
    let step = solve(hessian, gradient), trial;
    if (dot(gradient, step) < 1e-5 * loss) return minus(w, step);
    while ((trial = evaluate(points, norm, minus(w, step))).loss > loss - dot(gradient, step) / 4 + 1e-15) {
      step = times(0.5, step);
    }
    w = minus(w, step);
    current = trial;
  }
  return w;
}

/** DAAT's w after each round, and the radii that the rule gives to `shown` (each y·x), which do not move the fit. */
export function fitDaat({ mu, sigma, eps, norm: name }, rho, shown) {
  const norm = NORMS[name], root = cholesky(sigma), total = SUNFLOWER.reduce((sum, { weight }) => sum + weight, 0);
  const point = ([x, y], weight) => ({ x, y, weight, radius: 0 });
  const lattice = SUNFLOWER.map(({ z, weight }) => point(plus(mu, transform(root, z)), weight / total));
  const onlookers = shown.map((signed) => point(signed, 0)), all = [...lattice, ...onlookers];
  const calibrator = minimise(lattice, norm, [0, 0]);
  for (const each of all) each.radius = eps;
  const path = [minimise(lattice, norm, [0, 0])];
  for (let round = 0; round < ROUNDS; round++) {
    const push = dot(norm.smooth(path.at(-1)).push, calibrator);
    for (const each of all) {
      const pTrue = sigmoid(each.x * calibrator[0] + each.y * calibrator[1] - each.radius * push);
      each.radius = clamp(each.radius * overstep(pTrue, rho), eps * FLOOR, eps);
    }
    path.push(minimise(lattice, norm, path.at(-1)));
  }
  return { path, radii: onlookers.map(({ radius }) => radius) };
}
