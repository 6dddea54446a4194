// Numbers as people write and read them.

const DECIMAL = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const WRITTEN = new RegExp(String.raw`^([-+]?${DECIMAL})\s*(?:/\s*(${DECIMAL}))?\s*(%?)$`, "i");

/** The value of "0.15", "15%" or "8/255"; NaN for anything else. */
export function readNumber(text) {
  const match = WRITTEN.exec(text.trim().replaceAll("−", "-"));
  return match ? match[1] / (match[2] ?? 1) / (match[3] ? 100 : 1) : NaN;
}

export function short(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  return (rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded)).replace(/^-/, "−");
}

export const percent = (share, decimals = 1) => `${(100 * share).toFixed(decimals)}%`;
export const count = (number) => number.toLocaleString("en");

/** A setting's value, in a form that `readNumber` reads back. */
export function written(value, field) {
  if (field.percent) return `${short(100 * value)}%`;
  if (!field.step) return String(value).replace("-", "−");
  const levels = Math.round(255 * value);
  const isLevel = levels > 0 && levels < 255 && Math.abs(255 * value - levels) < 1e-9 && levels % 51;
  return isLevel ? `${levels}/255` : short(value);
}

/** Why a field cannot hold this value, or "" if it can. */
export function refusal(field, value) {
  if (field.kind === "switch") return typeof value === "boolean" ? "" : "Give true or false.";
  if (field.kind === "choice") {
    const offered = field.options.some(([, option]) => JSON.stringify(option) === JSON.stringify(value));
    return offered ? "" : `Give one of ${field.options.map(([label]) => label).join(", ")}.`;
  }
  if (field.kind !== "number") return "";
  const inRange = typeof value === "number" && value >= field.low && value <= field.high;
  if (inRange && (field.step || Number.isInteger(value))) return "";
  const range = `from ${written(field.low, field)} to ${written(field.high, field)}`;
  return field.step ? `Give a number ${range}, written like 0.15, 15% or 8/255.` : `Give a whole number ${range}.`;
}

/** A JSON value as Python source. */
export function python(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${python(key)}: ${python(item)}`).join(", ")}}`;
}
