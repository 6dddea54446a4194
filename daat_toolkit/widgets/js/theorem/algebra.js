// Vectors [x, y] and matrices [[a, b], [c, d]] in the plane.

export const dot = (u, v) => u[0] * v[0] + u[1] * v[1];
export const plus = (u, v) => [u[0] + v[0], u[1] + v[1]];
export const minus = (u, v) => [u[0] - v[0], u[1] - v[1]];
export const times = (k, v) => [k * v[0], k * v[1]];
export const length = (v) => Math.hypot(v[0], v[1]);
export const unit = (v) => times(1 / length(v), v);
export const perpendicular = (v) => [-v[1], v[0]];
export const direction = (degrees) => [Math.cos(degrees * Math.PI / 180), Math.sin(degrees * Math.PI / 180)];
export const angleOf = (v) => Math.atan2(v[1], v[0]) * 180 / Math.PI;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const evenSteps = (low, high, count) =>
  Array.from({ length: count }, (_, i) => low + (high - low) * i / (count - 1));

/** The same angle, from −180° to 180°. */
export const wrapped = (degrees) => degrees - 360 * Math.round(degrees / 360);

export const transform = (matrix, v) => [dot(matrix[0], v), dot(matrix[1], v)];

export function solve([[a, b], [c, d]], [x, y]) {
  return times(1 / (a * d - b * c), [d * x - b * y, a * y - c * x]);
}

/** The lower triangular L with L Lᵀ equal to a covariance. */
export function cholesky([[a, b], [, d]]) {
  return [[Math.sqrt(a), 0], [b / Math.sqrt(a), Math.sqrt(d - b * b / a)]];
}

/** A covariance's axes and its variances along them, the longest first. */
export function principalAxes([[a, b], [, d]]) {
  const long = direction(angleOf([a - d, 2 * b]) / 2);
  const excess = Math.hypot((a - d) / 2, b);
  return { axes: [long, perpendicular(long)], variances: [(a + d) / 2 + excess, (a + d) / 2 - excess] };
}

/** The matrix with a covariance's axes, and `change(variance)` along each. */
export function matrixFunction(sigma, change) {
  const { axes: [u, v], variances } = principalAxes(sigma);
  const [p, q] = variances.map(change);
  return [0, 1].map((i) => plus(times(p * u[i], u), times(q * v[i], v)));
}

/** Where an increasing function crosses zero. */
export function bisect(increasing, low, high) {
  for (let halving = 0; halving < 56; halving++) {
    const middle = (low + high) / 2;
    if (increasing(middle) < 0) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}
