// Coordinates, generations and populations are BigInts. They travel as hexadecimal text.

export const toWire = (number) => number.toString(16);

export const fromWire = (text) =>
  text.startsWith("-") ? -BigInt(`0x${text.slice(1)}`) : BigInt(`0x${text}`);

export const boxToWire = (box) => box && [box.x, box.y, box.width, box.height].map(toWire);

export const boxFromWire = (box) => {
  if (!box) return null;
  const [x, y, width, height] = box.map(fromWire);
  return { x, y, width, height };
};

/** Return the base-2 logarithm of a positive BigInt, which may be too large for a Number. */
export function log2(number) {
  const excess = Math.max(0, number.toString(16).length * 4 - 52);
  return Math.log2(Number(number >> BigInt(excess))) + excess;
}

const GROUPED = new Intl.NumberFormat("en-US");

export const exact = (number) => GROUPED.format(number);

/** Return a BigInt in full if `room` characters hold it, else as "1e30" or "≈1.23e30". */
export function brief(number, room = 17) {
  if (number < 0n) return `-${brief(-number, room - 1)}`;
  const digits = number.toString();
  if (digits.length <= 6 || Math.ceil((digits.length * 4) / 3) - 1 <= room) return exact(number);
  const [mantissa, carry] = Number(`${digits[0]}.${digits.slice(1, 9)}`)
    .toExponential(2)
    .split("e");
  const rounded = /[1-9]/.test(digits.slice(3));
  return `${rounded ? `≈${mantissa}` : Number(mantissa)}e${digits.length - 1 + Number(carry)}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Return a Number to so many digits, with an exponent only if it is very large or small. */
export function rounded(number, digits = 4) {
  const short = Number(number.toPrecision(digits));
  const isPlain = short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 1e7);
  return isPlain ? `${short}` : short.toExponential().replace("+", "");
}

/** Return a count, which comes as hexadecimal text, or a mean. */
export const amount = (value, room) =>
  typeof value === "string" ? brief(fromWire(value), room) : rounded(value);
