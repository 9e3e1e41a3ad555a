// The selection and the floating piece, as this page shows them.
//
// The session holds their cells. The page holds only boxes, which it moves at once, and takes
// the session's word for them whenever no command of its own is still on the way.

import { boxToWire, fromWire, toWire } from "./numbers.js";

const REST_MS = 350;

export class Editor {
  selection = null;
  floating = null; // A box. Lifted cells have a `hole`; a paste `hovers` under the mouse.
  landing = null; // What floated, until a picture of the board has it.
  pointer = null; // Where the mouse is on the board, if it is.
  #viewer;
  #dragging = false;
  #rested = null; // Where a paste last stayed a while.
  #restTimer;

  constructor(viewer) {
    this.#viewer = viewer;
    viewer.listen(viewer.feed, "status", () => {
      const { isCurrent, status } = viewer.feed;
      if (!isCurrent) return;
      this.landing = null;
      if (!this.#dragging) this.selection = status.selection;
      if (!status.floating) this.floating = null;
      else if (!this.#dragging && !this.floating?.hovers) {
        if (!this.floating) viewer.feed.refresh(); // This page has no picture of it yet.
        this.floating = { ...status.floating, hole: status.hole };
      }
    });
  }

  select(box) {
    this.selection = box;
    this.#viewer.command("select", { box: boxToWire(box) });
    this.#viewer.repaint();
  }

  selectAll() {
    this.#viewer.useTool("select");
    this.selection = this.#viewer.feed.status.box; // Until the session says where it is by now.
    this.#viewer.command("all");
  }

  /** Drop what floats, or else the selection. */
  cancel() {
    if (this.floating) this.#viewer.command("cancel");
    else if (this.selection) this.select(null);
    this.#float(null);
  }

  /** Float a pattern under the mouse, or else in the middle. Resolve to whether it does. */
  async paste(fields, options) {
    const { camera } = this.#viewer;
    const reply = await this.#viewer.command("paste", fields, options);
    if (!reply) return false;
    const [width, height] = reply.size.map(fromWire);
    const cell = this.pointer ? camera.cellAt(this.pointer) : camera.middle;
    camera.following = false;
    this.#float({ ...around(cell, width, height), hovers: true });
    this.#rest();
    return true;
  }

  /** Put down what floats. If the session refuses, it floats on. */
  async place() {
    const { floating, selection } = this;
    if (!floating) return;
    const { x, y, width, height, hole } = floating;
    [this.floating, this.landing] = [null, floating];
    this.selection = hole ? { x, y, width, height } : null;
    if (await this.#viewer.command("place", { x: toWire(x), y: toWire(y) })) return;
    this.selection = selection;
    this.#float(floating);
  }

  turn(how) {
    this.#viewer.command("turn", { how });
    if (!how.endsWith("clockwise")) return;
    const { floating, selection } = this;
    this.#rested &&= transposed(this.#rested);
    if (floating) this.#float(transposed(floating));
    else if (selection.width !== selection.height) {
      this.#float({ ...transposed(selection), hole: selection });
    }
  }

  /** Move what floats by so many blocks, lifting the selection first if nothing does. */
  nudge(blocks) {
    if (!this.floating) this.#lift();
    const [dx, dy] = this.#cellsIn(blocks);
    this.#float({ ...moved(this.floating, dx, dy), hovers: false });
    this.#rest();
    this.#keepInSight(this.floating);
  }

  /** Move the selection's box and its far corner by so many blocks. With none, start one. */
  reshape(shift, growth) {
    const { camera } = this.#viewer;
    const block = 1n << BigInt(camera.zoom);
    const box = moved(
      this.selection ?? around(camera.middle, block, block),
      ...this.#cellsIn(shift),
    );
    const [wider, taller] = this.#cellsIn(growth);
    const [width, height] = [box.width + wider, box.height + taller].map((it) =>
      it > 0n ? it : 1n,
    );
    this.#viewer.useTool("select");
    this.select({ ...box, width, height });
    this.#keepInSight(this.selection);
  }

  /** Keep a paste under the mouse. When that leaves for a button, it returns to its last rest. */
  hover() {
    clearTimeout(this.#restTimer);
    if (!this.floating?.hovers) return;
    if (!this.pointer) return this.#float(this.#rested);
    this.#centreOn(this.#viewer.camera.cellAt(this.pointer));
    this.#restTimer = setTimeout(() => this.#rest(), REST_MS);
  }

  isOver(cell) {
    const box = this.floating ?? this.selection;
    return box !== null && contains(box, cell);
  }

  /** Return the gesture of a press on `cell`: it carries a piece, or else it drags out a box. */
  press(cell, byMouse) {
    if (this.floating?.hole && !this.isOver(cell)) return void this.place();
    if (this.floating) return this.#carry(cell, byMouse);
    if (this.isOver(cell)) {
      this.#lift();
      return this.#carry(cell, true);
    }
    this.#dragging = true;
    this.selection = null;
    const end = () => {
      this.#dragging = false;
      this.select(this.selection);
    };
    const move = (corner) => {
      this.selection = between(cell, corner);
      this.#viewer.repaint();
    };
    return { move, end, abandon: end };
  }

  /**
   * A mouse puts the piece down when it lets go. A finger hides the piece and cannot hover,
   * so it moves the piece, and then places it with a tap.
   */
  #carry(cell, placesAtEnd) {
    let tapped = this.isOver(cell);
    if (!tapped) this.#centreOn(cell);
    this.#dragging = true;
    const move = (next) => {
      if (!this.floating) return;
      this.#float(moved(this.floating, next[0] - cell[0], next[1] - cell[1]));
      [cell, tapped] = [next, false];
    };
    const release = (places) => {
      this.#dragging = false;
      if (places) this.place();
      else this.#rest();
    };
    return { move, end: () => release(placesAtEnd || tapped), abandon: () => release(false) };
  }

  /** Tell the session where the piece floats, for whatever comes next to find it there. */
  #rest() {
    if (!(this.#rested = this.floating)) return;
    const [x, y] = [this.floating.x, this.floating.y].map(toWire);
    this.#viewer.command("move", { x, y }, { quiet: true, complain() {} });
  }

  #lift() {
    this.#viewer.command("lift");
    this.#float({ ...this.selection, hole: this.selection });
  }

  #centreOn(cell) {
    const { floating } = this;
    const box = around(cell, floating.width, floating.height);
    if (box.x !== floating.x || box.y !== floating.y) this.#float({ ...floating, ...box });
  }

  #float(floating) {
    this.floating = floating;
    this.#viewer.feed.refresh();
    this.#viewer.repaint();
  }

  #keepInSight(box) {
    const { camera } = this.#viewer;
    camera.following = false;
    if (!camera.shows(box)) camera.include(box);
  }

  #cellsIn(blocks) {
    return blocks.map((count) => BigInt(count) << BigInt(this.#viewer.camera.zoom));
  }
}

const around = ([x, y], width, height) => ({
  x: x - width / 2n,
  y: y - height / 2n,
  width,
  height,
});

const moved = (box, dx, dy) => ({ ...box, x: box.x + dx, y: box.y + dy });

/** Swap a box's width and height about its middle, as the session does. */
function transposed(box) {
  const shift = (box.width - box.height) / 2n;
  return { ...moved(box, shift, -shift), width: box.height, height: box.width };
}

const contains = ({ x, y, width, height }, [column, row]) =>
  column >= x && column < x + width && row >= y && row < y + height;

function between(first, second) {
  const [[x, width], [y, height]] = first.map((from, axis) => {
    const to = second[axis];
    return from < to ? [from, to - from + 1n] : [to, from - to + 1n];
  });
  return { x, y, width, height };
}
