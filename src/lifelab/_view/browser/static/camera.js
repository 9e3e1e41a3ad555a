// Where the screen lies on the plane.
//
// The centre is a pair of BigInts that count 1024ths of a cell, so it is exact at any distance.
// Only differences from the centre, divided by the zoom, ever become Numbers.
// A block is the square of 2^zoom cells a side that one value of a frame stands for.

import { clamp, fromWire, log2, toWire } from "./numbers.js";

const FRACTION_BITS = 10n;
const UNITS = 1024;
const NEAREST = -6; // 64 pixels a cell.
const NEAREST_FIT = -4.5;
const FARTHEST = 65536;
const FAR_OFF_SCREEN = 1e6;
const FIT_SHARE = 0.88;

/** Fires "move". Screen positions are in CSS pixels from the top left of the board. */
export class Camera extends EventTarget {
  #centre = [0n, 0n];
  #level = -4; // The base-2 logarithm of the cells across one pixel.
  size = [1, 1];
  following = false;

  get zoom() {
    return Math.max(0, Math.ceil(this.#level));
  }

  /** The pixels across a block. A single cell covers whole device pixels, to be sharp. */
  get blockSize() {
    const size = 2 ** (this.zoom - this.#level);
    if (this.zoom > 0) return size;
    return Math.max(1, Math.floor(size * devicePixelRatio + 1e-6) / devicePixelRatio);
  }

  /** Return the screen position of a cell's near edge along an axis (0 for x, 1 for y). */
  toScreen(cell, axis) {
    const units = Number(((cell << FRACTION_BITS) - this.#centre[axis]) >> BigInt(this.zoom));
    const offset = (units / UNITS) * this.blockSize;
    return this.size[axis] / 2 + clamp(offset, -FAR_OFF_SCREEN, FAR_OFF_SCREEN);
  }

  cellAt(point) {
    return this.#placeAt(point).map((units) => units >> FRACTION_BITS);
  }

  /** Return the blocks that cover the screen: the first one's cell, and how many there are. */
  window() {
    const shift = BigInt(this.zoom);
    const [x, y] = this.cellAt([0, 0]).map((cell) => toWire((cell >> shift) << shift));
    const [width, height] = this.size.map((pixels) => Math.ceil(pixels / this.blockSize) + 1);
    return { x, y, width, height, zoom: this.zoom };
  }

  resize(size) {
    this.size = size;
    this.#moved();
  }

  /** Drag the plane by so many pixels. */
  pan(shift) {
    this.following = false;
    this.#centre = this.#centre.map((units, axis) => units - this.#toUnits(shift[axis]));
    this.#moved();
  }

  /** Magnify by 2^doublings, keeping the place under `point` where it is. */
  magnify(doublings, point = this.size.map((pixels) => pixels / 2)) {
    this.following = false;
    const before = this.#placeAt(point);
    this.#level = clamp(this.#level - doublings, NEAREST, FARTHEST);
    const after = this.#placeAt(point);
    this.#centre = this.#centre.map((units, axis) => units + before[axis] - after[axis]);
    this.#moved();
  }

  fit(box) {
    this.#level = this.#levelToHold(box);
    this.#centre = centreOf(box);
    this.#moved();
  }

  /** Keep a moving box in view. Small changes are ignored, or an oscillator would shake it. */
  follow(box) {
    const level = this.#levelToHold(box);
    if (level > this.#level + 0.15 || level < this.#level - 1.5) {
      this.#level = Math.min(level + 0.25, FARTHEST);
      this.#centre = centreOf(box);
      this.#moved();
      return;
    }
    const overhang = [
      [box.x, box.width],
      [box.y, box.height],
    ].map(([start, length], axis) => {
      const margin = (this.size[axis] * (1 - FIT_SHARE)) / 2;
      const near = Math.min(0, this.toScreen(start, axis) - margin);
      const far = Math.max(0, this.toScreen(start + length, axis) - this.size[axis] + margin);
      return near + far;
    });
    if (overhang.every((pixels) => Math.abs(pixels) < 1)) return;
    if (overhang.some((pixels, axis) => Math.abs(pixels) > this.size[axis] / 4)) {
      this.#centre = centreOf(box);
    } else {
      this.#centre = this.#centre.map((units, axis) => units + this.#toUnits(overhang[axis]));
    }
    this.#moved();
  }

  save() {
    return { centre: this.#centre.map(toWire), level: this.#level, following: this.following };
  }

  restore({ centre, level, following }) {
    this.#centre = centre.map(fromWire);
    this.#level = level;
    this.following = following;
    this.#moved();
  }

  #levelToHold({ width, height }) {
    const levels = [width, height].map(
      (cells, axis) => log2(cells) - Math.log2(this.size[axis] * FIT_SHARE),
    );
    return clamp(Math.max(...levels), NEAREST_FIT, FARTHEST);
  }

  #placeAt(point) {
    return this.#centre.map(
      (units, axis) => units + this.#toUnits(point[axis] - this.size[axis] / 2),
    );
  }

  #toUnits(pixels) {
    return BigInt(Math.round((pixels / this.blockSize) * UNITS)) << BigInt(this.zoom);
  }

  #moved() {
    this.dispatchEvent(new Event("move"));
  }
}

function centreOf({ x, y, width, height }) {
  return [2n * x + width, 2n * y + height].map((halves) => halves << (FRACTION_BITS - 1n));
}
