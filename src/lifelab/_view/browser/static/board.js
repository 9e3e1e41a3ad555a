// Paints the latest picture where the camera now says it lies, then the lines and grid edges.
// While a new picture is on its way the old one moves and scales, so the page never waits.

import { clamp } from "./numbers.js";

const LINES_FROM = 6; // Pixels a cell.
const EDGE_COLOUR = "#7a8696"; // Shows against both themes.

export const cssColour = ([red, green, blue]) => `rgb(${red} ${green} ${blue})`;

export class Board {
  #canvas;
  #context;
  #camera;
  #bitmap = new OffscreenCanvas(1, 1);
  #image = null;
  #picture = null; // The one that #bitmap holds.

  constructor(canvas, camera) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { alpha: false });
    this.#camera = camera;
  }

  paint(picture, { grid, wraps }) {
    const [width, height] = this.#camera.size.map((side) => Math.round(side * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height });
    }
    this.#context.fillStyle = cssColour(picture.palette);
    this.#context.fillRect(0, 0, width, height);
    if (picture.values.length > 0) this.#paintCells(picture);
    if (this.#camera.blockSize >= LINES_FROM) this.#paintLines(cssColour(picture.lines));
    if (grid) this.#paintEdges(grid, wraps, cssColour(picture.outside));
  }

  #toDevice(cell, axis) {
    return Math.round(this.#camera.toScreen(cell, axis) * devicePixelRatio);
  }

  #paintCells(picture) {
    if (picture !== this.#picture) this.#colour(picture);
    const { x, y, width, height, zoom } = picture;
    const scale = this.#camera.blockSize * devicePixelRatio * 2 ** (zoom - this.#camera.zoom);
    this.#context.imageSmoothingEnabled = scale < 1 || (zoom > 0 && !Number.isInteger(scale));
    const target = [this.#toDevice(x, 0), this.#toDevice(y, 1), width * scale, height * scale];
    this.#context.drawImage(this.#bitmap, ...target);
  }

  #colour(picture) {
    const { width, height, values } = picture;
    if (this.#image?.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#bitmap, { width, height });
    }
    const palette = new Uint32Array(picture.palette.buffer);
    const pixels = new Uint32Array(this.#image.data.buffer);
    for (let i = 0; i < pixels.length; i++) pixels[i] = palette[values[i]];
    this.#bitmap.getContext("2d").putImageData(this.#image, 0, 0);
    this.#picture = picture;
  }

  #paintLines(colour) {
    const { width, height } = this.#canvas;
    const step = Math.round(this.#camera.blockSize * devicePixelRatio);
    const [left, top] = this.#camera.cellAt([0, 0]).map((cell, axis) => this.#toDevice(cell, axis));
    this.#context.fillStyle = colour;
    for (let x = left; x < width; x += step) this.#context.fillRect(x, 0, 1, height);
    for (let y = top; y < height; y += step) this.#context.fillRect(0, y, width, 1);
  }

  /** Shade what lies outside a bounded grid. Edges that join are dashed. */
  #paintEdges(grid, wraps, outside) {
    const { width, height } = this.#canvas;
    const span = (start, length, axis, limit) =>
      length === 0n // An infinite side.
        ? [-8, limit + 8]
        : [start, start + length].map((cell) => clamp(this.#toDevice(cell, axis), -8, limit + 8));
    const [left, right] = span(grid.x, grid.width, 0, width);
    const [top, bottom] = span(grid.y, grid.height, 1, height);
    const context = this.#context;
    context.fillStyle = outside;
    context.fillRect(0, 0, width, top - 1);
    context.fillRect(0, bottom + 1, width, height);
    context.fillRect(0, 0, left - 1, height);
    context.fillRect(right + 1, 0, width, height);
    context.strokeStyle = EDGE_COLOUR;
    context.lineWidth = 2;
    context.setLineDash(wraps ? [8, 6] : []);
    context.strokeRect(left - 1, top - 1, right - left + 2, bottom - top + 2);
  }
}
