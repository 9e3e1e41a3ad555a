// Turns a drag into cells. A stroke pauses play until it ends, and is one step to undo.

import { toWire } from "./numbers.js";

const FARTHEST_ON_ARRAYS = 6;

export class Pen {
  state = 1; // Never 0, which is the eraser's.
  #viewer;

  constructor(viewer) {
    this.#viewer = viewer;
    let rule = null;
    viewer.listen(viewer.feed, "status", () => {
      const { status } = viewer.feed;
      const present = `${status.rule.split(":")[0]} ${status.arrays?.field}`;
      if (present !== rule) [rule, this.state] = [present, 1];
    });
  }

  /** A pattern has no end, so a stroke from far out might have none. */
  get canDraw() {
    const { camera, feed } = this.#viewer;
    return camera.zoom <= (feed.status.arrays ? FARTHEST_ON_ARRAYS : 0);
  }

  /** Return the gesture of a press on `origin`. A click on a cell in the pen's state erases. */
  press(origin, erasing) {
    const { arrays, feed } = this.#viewer;
    const { playing: resume, states } = feed.status;
    const state = erasing ? 0 : states > 0 ? this.state : arrays.paint;
    const stroke = { origin, last: [0, 0], unsent: [[0, 0]], state, begun: false };
    const isFine = states > 0 && (!feed.status.arrays || arrays.brush === 1);
    let toggles = isFine && feed.status.arrays?.dimensions !== 1 && this.#stateAt(origin) === state;
    let sent = this.#flush(stroke);
    const flush = () => (sent = sent.then(() => this.#flush(stroke)));
    const move = (cell) => {
      if (!this.canDraw) return;
      const next = cell.map((value, axis) => Number(value - origin[axis]));
      toggles &&= next.every((offset) => offset === 0);
      stroke.unsent.push(...line(stroke.last, next));
      stroke.last = next;
      flush();
    };
    const abandon = () => resume && sent.then(() => this.#viewer.command("play"));
    const end = () => {
      if (toggles) Object.assign(stroke, { state: 0, unsent: [[0, 0]] });
      flush();
      abandon();
    };
    return { move, end, abandon };
  }

  async #flush(stroke) {
    if (stroke.unsent.length === 0) return;
    const [x, y] = stroke.origin.map(toWire);
    const { look, brush } = this.#viewer.arrays;
    const marks = { x, y, cells: stroke.unsent.splice(0), state: stroke.state, brush };
    const reply = await this.#viewer.command("draw", {
      ...look,
      ...marks,
      continues: stroke.begun,
    });
    stroke.begun ||= Boolean(reply?.changed);
  }

  #stateAt([x, y]) {
    const picture = this.#viewer.feed.picture;
    const [column, row] = [Number(x - picture.x), Number(y - picture.y)];
    const inside = column >= 0 && column < picture.width && row >= 0 && row < picture.height;
    return inside && picture.zoom === 0 ? picture.values[row * picture.width + column] : 0;
  }
}

/** Return the cells after `from` on a straight line up to `to`. */
function line(from, to) {
  const steps = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1]));
  return Array.from({ length: steps }, (_, step) =>
    from.map((start, axis) => Math.round(start + ((to[axis] - start) * (step + 1)) / steps)),
  );
}
