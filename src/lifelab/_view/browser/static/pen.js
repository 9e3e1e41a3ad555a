// Turns a drag into cells. A stroke pauses play until it ends, and is one step to undo.

import { toWire } from "./numbers.js";

export class Pen {
  state = 1; // Never 0, which is the eraser's.
  #viewer;

  constructor(viewer) {
    this.#viewer = viewer;
    let rule = null;
    viewer.listen(viewer.feed, "status", () => {
      const [present] = viewer.feed.status.rule.split(":");
      if (present !== rule) [rule, this.state] = [present, 1];
    });
  }

  /** Return the gesture of a press on `origin`. A mere click on a cell in the pen's state erases. */
  press(origin, erasing) {
    const resume = this.#viewer.feed.status.playing;
    const state = erasing ? 0 : this.state;
    const stroke = { origin, last: [0, 0], unsent: [[0, 0]], state, begun: false };
    let toggles = this.#stateAt(origin) === state;
    let sent = this.#flush(stroke);
    const flush = () => (sent = sent.then(() => this.#flush(stroke)));
    const move = (cell) => {
      if (this.#viewer.camera.zoom > 0) return;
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
    const fields = { x, y, cells: stroke.unsent.splice(0), state: stroke.state };
    const reply = await this.#viewer.command("draw", { ...fields, continues: stroke.begun });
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
