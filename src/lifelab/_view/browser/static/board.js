// Paints the latest picture where the camera now says it lies, then the lines, the grid's edges,
// the selection and the floating piece.
// While a new picture is on its way the old one moves and scales, so the page never waits.

import { LINES_FROM } from "./camera.js";
import { cssColour } from "./dom.js";
import { clamp } from "./numbers.js";

const OFF_SCREEN = 8; // Pixels beyond the edge at which a line stops.
const FEW_PIXELS = 1024;
// These show against both themes.
const EDGE_COLOUR = "#7a8696";
const SELECTION_COLOUR = "#14a697";

/** A picture's values as an image, coloured only when the picture changes. */
class Layer {
  isDense = false;
  #canvas = new OffscreenCanvas(1, 1);
  #image = null;
  #picture = null;

  imageOf(picture) {
    if (picture === this.#picture) return this.#canvas;
    const { width, height, values } = picture;
    if (this.#image?.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#canvas, { width, height });
    }
    const palette = new Uint32Array(picture.palette.buffer).with(0, 0); // Empty space is clear.
    const pixels = new Uint32Array(this.#image.data.buffer);
    let occupied = 0;
    for (let i = 0; i < pixels.length; i++) {
      pixels[i] = palette[values[i]];
      occupied += values[i] > 0;
    }
    this.isDense = pixels.length > FEW_PIXELS && occupied > pixels.length / 4;
    this.#canvas.getContext("2d").putImageData(this.#image, 0, 0);
    this.#picture = picture;
    return this.#canvas;
  }
}

export class Board {
  #canvas;
  #context;
  #camera;
  #cells = new Layer();
  #piece = new Layer();

  constructor(canvas, camera) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { alpha: false });
    this.#camera = camera;
  }

  paint({ picture, piece, status: { grid, wraps } }, editor, { marks = true } = {}) {
    const held = editor.floating ?? editor.landing;
    const floating = marks || held?.hole ? held : null;
    const [width, height] = this.#camera.size.map((side) => Math.round(side * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height });
    }
    const background = cssColour(picture.palette);
    this.#context.fillStyle = background;
    this.#context.fillRect(0, 0, width, height);
    this.#paintCells(this.#cells, picture, { x: 0n, y: 0n });
    if (floating?.hole) this.#wash(floating.hole, background, marks ? 0.85 : 1);
    const box = marks && (floating ?? editor.selection);
    if (box) this.#wash(box, SELECTION_COLOUR, 0.14);
    if (floating && piece) this.#paintCells(this.#piece, piece, floating);
    if (this.#camera.blockSize >= LINES_FROM) this.#paintLines(cssColour(picture.lines));
    if (grid) this.#paintEdges(grid, wraps, cssColour(picture.outside));
    if (box) this.#outline(this.#rectangle(box), SELECTION_COLOUR, floating !== null);
  }

  #toDevice(cell, axis) {
    return Math.round(this.#camera.toScreen(cell, axis) * devicePixelRatio);
  }

  /** Return a box as [left, top, width, height] on the canvas. A side of 0 is endless. */
  #rectangle({ x, y, width, height }) {
    const span = (start, length, axis, pixels) => {
      const [low, high] = [-OFF_SCREEN, pixels + OFF_SCREEN];
      if (length === 0n) return [low, high];
      return [start, start + length].map((cell) => clamp(this.#toDevice(cell, axis), low, high));
    };
    const [left, right] = span(x, width, 0, this.#canvas.width);
    const [top, bottom] = span(y, height, 1, this.#canvas.height);
    return [left, top, right - left, bottom - top];
  }

  #paintCells(layer, picture, origin) {
    const { x, y, width, height, zoom } = picture;
    if (width === 0) return;
    const scale = this.#camera.blockSize * devicePixelRatio * 2 ** (zoom - this.#camera.zoom);
    const image = layer.imageOf(picture);
    // Smoothing keeps bands out of a dense picture, but would fade the specks of a sparse one.
    const isUneven = zoom > 0 || (!this.#camera.isSharp && this.#camera.blockSize < LINES_FROM);
    const banded =
      isUneven && !Number.isInteger(scale) && (layer.isDense || Boolean(picture.scale));
    this.#context.imageSmoothingEnabled = scale < 1 || banded;
    const [left, top] = [this.#toDevice(origin.x + x, 0), this.#toDevice(origin.y + y, 1)];
    this.#context.drawImage(image, left, top, width * scale, height * scale);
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
    const inside = this.#rectangle(grid);
    const [left, top, across, down] = inside;
    const { width, height } = this.#canvas;
    this.#context.fillStyle = outside;
    this.#context.fillRect(0, 0, width, top);
    this.#context.fillRect(0, top + down, width, height + OFF_SCREEN);
    this.#context.fillRect(0, 0, left, height);
    this.#context.fillRect(left + across, 0, width + OFF_SCREEN, height);
    this.#outline(inside, EDGE_COLOUR, wraps);
  }

  #wash(box, colour, opacity) {
    this.#context.fillStyle = colour;
    this.#context.globalAlpha = opacity;
    this.#context.fillRect(...this.#rectangle(box));
    this.#context.globalAlpha = 1;
  }

  #outline([left, top, width, height], colour, dashed) {
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = 2;
    this.#context.setLineDash(dashed ? [8, 6] : []);
    this.#context.strokeRect(left - 1, top - 1, width + 2, height + 2);
  }
}
