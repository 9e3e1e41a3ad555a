// Coordinates, generations and populations are BigInts. They travel as hexadecimal text.

export const toWire = (number) => number.toString(16);

export const fromWire = (text) =>
  text.startsWith("-") ? -BigInt(`0x${text.slice(1)}`) : BigInt(`0x${text}`);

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

export const exact = (number) => number.toLocaleString("en-US");

/** Return a BigInt in full if it has at most `digits` digits, else rounded: "1.235e30". */
export function brief(number, digits = 13) {
  if (number < 0n) return `-${brief(-number, digits)}`;
  const text = number.toString();
  if (text.length <= digits) return exact(number);
  const [mantissa, carry] = Number(`${text[0]}.${text.slice(1, 9)}`).toExponential(3).split("e");
  return `${mantissa}e${text.length - 1 + Number(carry)}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
