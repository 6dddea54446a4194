// The standard normal distribution.

export const density = (z) => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);

/** Φ(z): a power series near the centre, and Laplace's continued fraction in the tails, which keeps their precision. */
export function normalCdf(z) {
  if (z > 3) return 1 - normalCdf(-z);
  if (z < -3) {
    let fraction = -z;
    for (let k = 60; k > 0; k--) fraction = -z + k / fraction;
    return density(z) / fraction;
  }
  let sum = 0;
  for (let term = z, k = 3; k < 80; k += 2) {
    sum += term;
    term *= z * z / k;
  }
  return 0.5 + density(z) * sum;
}

/** Seeded points in the plane, by Box and Muller's transform of a hashed counter. */
export function normalPoints(count, seed) {
  const hash = (value) => {
    value = Math.imul(value ^ value >>> 16, 0x85ebca6b);
    value = Math.imul(value ^ value >>> 13, 0xc2b2ae35);
    return (value ^ value >>> 16) >>> 0;
  };
  const uniform = (index) => (hash(hash(seed) + Math.imul(index, 0x9e3779b9)) + 0.5) / 2 ** 32;
  return Array.from({ length: count }, (_, i) => {
    const distance = Math.sqrt(-2 * Math.log(uniform(2 * i + 1))), turn = 2 * Math.PI * uniform(2 * i + 2);
    return [distance * Math.cos(turn), distance * Math.sin(turn)];
  });
}
