// Where the screen lies on the plane.
//
// The centre is a pair of BigInts that count 1024ths of a cell, so it is exact at any distance.
// Only differences from the centre, divided by the zoom, ever become Numbers.
// A block is the square of 2^zoom cells a side that one value of a frame stands for.

import { clamp, fromWire, log2, toWire } from "./numbers.js";

export const LINES_FROM = 6; // Pixels a cell.

const FRACTION_BITS = 10n;
const UNITS = 1024;
const NEAREST = -6; // 64 pixels a cell.
const NEAREST_FIT = -4.5;
const VISITING = -3; // The farthest level at which to arrive at a typed position.
const FARTHEST = 65536;
const FAR_OFF_SCREEN = 1e6;
const FIT_SHARE = 0.92;
const SPECK = 2; // Pixels across a pattern that is as good as lost.

/** Fires "move". Screen positions are in CSS pixels from the top left of the board. */
export class Camera extends EventTarget {
  #centre = [0n, 0n];
  #level = -4; // The base-2 logarithm of the cells across one pixel.
  #clear = { start: [0, 0], size: [1, 1] }; // The part of the screen that no control covers.
  #slack = 0; // The levels by which the user has zoomed out from a pattern that is followed.
  size = [1, 1];
  following = false;
  isSharp = true; // Whether small cells cover whole pixels. A field of floats has no edges to keep.

  get zoom() {
    return Math.max(0, Math.ceil(this.#level));
  }

  /** The pixels across a block. A single cell covers whole device pixels, to be sharp. */
  get blockSize() {
    const size = 2 ** (this.zoom - this.#level);
    if (this.zoom > 0 || (!this.isSharp && size < LINES_FROM)) return size;
    return Math.max(1, Math.floor(size * devicePixelRatio + 1e-6) / devicePixelRatio);
  }

  /** The cell in the middle of the clear part of the screen. */
  get middle() {
    return this.cellAt(this.#clearMiddle);
  }

  /** Return the screen position of a cell's near edge along an axis (0 for x, 1 for y). */
  toScreen(cell, axis) {
    const units = Number(((cell << FRACTION_BITS) - this.#centre[axis]) >> BigInt(this.zoom));
    const offset = (units / UNITS) * this.blockSize;
    return this.size[axis] / 2 + clamp(offset, -FAR_OFF_SCREEN, FAR_OFF_SCREEN);
  }

  /** Return a box's near and far edges on the screen: [[left, right], [top, bottom]]. */
  edges({ x, y, width, height }) {
    return [
      [x, x + width].map((cell) => this.toScreen(cell, 0)),
      [y, y + height].map((cell) => this.toScreen(cell, 1)),
    ];
  }

  cellAt(point) {
    return this.#placeAt(point).map((units) => units >> FRACTION_BITS);
  }

  /** Return the first cell of the blocks that cover the screen, counted from `origin`. */
  corner(origin = [0n, 0n]) {
    const shift = BigInt(this.zoom);
    const cell = this.cellAt([0, 0]).map((value, axis) => value - origin[axis]);
    const [x, y] = cell.map((value) => toWire((value >> shift) << shift));
    return { x, y };
  }

  /** Return the blocks to ask for. When following, the session centres them after its step. */
  window() {
    const reach = (pixels, axis) =>
      pixels + (this.following ? Math.abs(2 * this.#clearMiddle[axis] - pixels) : 0);
    const [width, height] = this.size.map(reach).map((it) => Math.ceil(it / this.blockSize) + 3);
    const place = this.following
      ? { x: "0", y: "0", follow: Math.max(0, Math.ceil(-this.#slack)) }
      : this.corner();
    return { ...place, width, height, zoom: this.zoom };
  }

  resize(size, clear) {
    [this.size, this.#clear] = [size, clear];
    this.#moved();
  }

  /** Drag the plane by so many pixels. */
  pan(shift) {
    this.following = false;
    this.#shift(shift);
  }

  /** Magnify by 2^doublings, keeping the place under `point`, or what is followed, where it is. */
  magnify(doublings, point) {
    if (this.following || !point) point = this.#clearMiddle;
    const [place, before] = [this.#placeAt(point), this.#level];
    this.#level = clamp(before - doublings, NEAREST, FARTHEST);
    if (this.following) this.#slack += this.#level - before;
    this.#put(place, point);
  }

  fit(box, share = FIT_SHARE) {
    this.#slack = 0;
    this.#level = this.#levelToHold(box, share);
    this.#put(centreOf(box));
  }

  /** Bring a cell to the middle, near enough to be seen. */
  visit([x, y]) {
    this.following = false;
    this.#level = Math.min(this.#level, VISITING);
    this.#put(centreOf({ x, y, width: 1n, height: 1n }));
  }

  /** Tell whether some of a box is on the screen, and more than a speck. */
  shows(box) {
    const edges = this.edges(box);
    const onScreen = edges.every(([near, far], axis) => far > 0 && near < this.size[axis]);
    return onScreen && (this.zoom === 0 || edges.some(([near, far]) => far - near > SPECK));
  }

  /** Keep a moving box in view. Small changes are ignored, or an oscillator would shake it. */
  follow(box) {
    const level = clamp(this.#levelToHold(box, FIT_SHARE) + this.#slack, NEAREST, FARTHEST);
    if (level > this.#level + 0.1 || level < this.#level - 1.5) {
      this.#level = Math.min(level + 0.25, FARTHEST);
      this.#put(centreOf(box));
    } else {
      this.include(box);
    }
  }

  /** Move just enough to bring a box into the clear. If it is far off or large, centre it. */
  include(box) {
    const { start, size } = this.#clear;
    const edges = this.edges(box);
    const shift = edges.map(([near, far], axis) => {
      const margin = clamp((size[axis] - (far - near)) / 2, 0, size[axis] * (1 - FIT_SHARE));
      const [low, high] = [start[axis] + margin, start[axis] + size[axis] - margin];
      if (far - near > size[axis]) return (low + high - near - far) / 2;
      return Math.max(0, low - near) - Math.max(0, far - high);
    });
    const vast = edges.flat().some((edge) => Math.abs(edge) > FAR_OFF_SCREEN / 2);
    if (vast || shift.some((pixels, axis) => Math.abs(pixels) > size[axis] / 4)) {
      this.#put(centreOf(box));
    } else if (shift.some((pixels) => Math.abs(pixels) >= 1)) {
      this.#shift(shift);
    }
  }

  save() {
    const { following } = this;
    return { centre: this.#centre.map(toWire), level: this.#level, slack: this.#slack, following };
  }

  restore({ centre, level, slack, following }) {
    this.#centre = centre.map(fromWire);
    [this.#level, this.#slack, this.following] = [level, slack, following];
    this.#moved();
  }

  get #clearMiddle() {
    return this.#clear.start.map((start, axis) => start + this.#clear.size[axis] / 2);
  }

  #levelToHold({ width, height }, share) {
    const levels = [width, height].map(
      (cells, axis) => log2(cells) - Math.log2(this.#clear.size[axis] * share),
    );
    return clamp(Math.max(...levels), NEAREST_FIT, FARTHEST);
  }

  #placeAt(point) {
    return this.#centre.map(
      (units, axis) => units + this.#toUnits(point[axis] - this.size[axis] / 2),
    );
  }

  #put(place, point = this.#clearMiddle) {
    const there = this.#placeAt(point);
    this.#centre = this.#centre.map((units, axis) => units + place[axis] - there[axis]);
    this.#moved();
  }

  #shift(pixels) {
    this.#centre = this.#centre.map((units, axis) => units - this.#toUnits(pixels[axis]));
    this.#moved();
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
