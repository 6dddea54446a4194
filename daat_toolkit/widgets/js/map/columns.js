// Columns of numbers, one for each sample, as Python packs them.

export function unpacked(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return new Float32Array(bytes.buffer);
}

const known = new WeakMap();

/** `owner[name]`, unpacked once. */
export function numbers(owner, name) {
  if (!known.has(owner)) known.set(owner, {});
  return known.get(owner)[name] ??= unpacked(owner[name]);
}

export const labelOf = ({ classes }, name) => classes.findIndex((each) => each.name === name);
