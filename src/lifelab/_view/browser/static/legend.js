// The rule's states: a row for each, with its colour, name, count and curve. A row is also a pen.

import { cssColour, stamp, update } from "./dom.js";
import { brief, fromWire } from "./numbers.js";
import { paintPlot } from "./plot.js";

const COUNT_ROOM = 10; // Characters.

export class Legend {
  #viewer;
  #chosen = null; // Whether the user has opened or shut it. Until then, the rule decides.
  #key = "";
  #rows = [];
  #inSight = new Map(); // The size of each curve that is scrolled into view. There may be 256.
  #watcher;

  constructor(viewer) {
    this.#viewer = viewer;
    this.#watcher = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting, boundingClientRect: rectangle } of changes) {
        if (isIntersecting) this.#inSight.set(target, [rectangle.width, rectangle.height]);
        else this.#inSight.delete(target);
      }
      viewer.repaint();
    });
    viewer.listen(viewer.signal, "abort", () => this.#watcher.disconnect());
  }

  get isOpen() {
    const { states = 2, named, parameters = {} } = this.#viewer.feed.status ?? {};
    return this.#chosen ?? Boolean(states > 2 || named || Object.keys(parameters).length);
  }

  toggle() {
    this.#chosen = !this.isOpen;
    this.#viewer.repaint();
  }

  show() {
    const { feed, parts, pen, tool } = this.#viewer;
    update(parts.legend, "ariaPressed", `${this.isOpen}`);
    if (parts.dock.hidden === this.isOpen) {
      parts.dock.hidden = !this.isOpen;
      feed.refresh();
    }
    if (!this.isOpen || !feed.legend) return;
    const { names, colours, counts, times, curves } = feed.legend;
    this.#build(names, colours, counts[0] !== null);
    this.#rows.forEach(({ radio, count, canvas }, state) => {
      update(radio, "checked", state === (tool === "erase" ? 0 : pen.state));
      if (!this.#inSight.has(canvas) || counts[state] === null) return;
      update(count, "textContent", brief(fromWire(counts[state]), COUNT_ROOM));
      const heights = curves[state].match(/../g) ?? [];
      const points = heights.map((byte, index) => [times[index], parseInt(byte, 16) / 255]);
      paintPlot(canvas, this.#inSight.get(canvas), points);
    });
  }

  #build(names, colours, finite) {
    const key = JSON.stringify([names, colours, finite]);
    if (key === this.#key) return;
    this.#key = key;
    this.#watcher.disconnect();
    this.#inSight.clear();
    this.#rows = names.map((name, state) => this.#row(name, state, colours[state]));
    this.#rows[0].row.classList.toggle("uncounted", !finite);
    this.#viewer.parts.states.replaceChildren(...this.#rows.map(({ row }) => row));
  }

  #row(name, state, colour) {
    const viewer = this.#viewer;
    const row = stamp(viewer.parts.stateRow, { span: name });
    const [radio, , count, canvas] = row.children;
    row.title = `Draw state ${state}: ${name}`;
    radio.ariaLabel = name;
    row.style.setProperty("--ink", cssColour(colour));
    radio.onclick = () => {
      if (state > 0) viewer.pen.state = state;
      viewer.useTool(state > 0 ? "draw" : "erase");
    };
    this.#watcher.observe(canvas);
    return { row, radio, count, canvas };
  }
}
