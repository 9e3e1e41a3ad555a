// The dock's rows: one for each field of a cell, and one for each state of the field on show.
// A row has a name, a count or a mean, and a curve. A state's row is also a pen.

import { cssColour, stamp, update } from "./dom.js";
import { amount } from "./numbers.js";
import { paintPlot, rangeText } from "./plot.js";

const COUNT_ROOM = 10; // Characters.

export class Legend {
  #viewer;
  #chosen = null; // Whether the user has opened or shut it. Until then, the rule decides.
  #fields;
  #states;

  constructor(viewer) {
    this.#viewer = viewer;
    this.#fields = new Rows(viewer, viewer.parts.fields, (_, name) => viewer.arrays.choose(name));
    this.#states = new Rows(viewer, viewer.parts.states, (state) => {
      if (state > 0) viewer.pen.state = state;
      viewer.useTool(state > 0 ? "draw" : "erase");
    });
  }

  get isOpen() {
    const { states = 2, named, seed, arrays, parameters = {} } = this.#viewer.feed.status ?? {};
    const hasChoices = arrays?.fields.length || arrays?.layers > 1;
    const isRich = states !== 2 || named || seed || hasChoices || Object.keys(parameters).length;
    return this.#chosen ?? Boolean(isRich);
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
    const { names, colours, curves, fields } = feed.legend;
    const { arrays } = feed.status;
    this.#fields.show(arrays?.fields ?? [], [], fields, arrays?.field);
    this.#states.show(names, colours, curves, tool === "erase" ? 0 : pen.state);
  }
}

/** A list from which one is picked. Its section is hidden while it is empty. */
class Rows {
  #viewer;
  #list;
  #pick;
  #key = "";
  #rows = [];
  #inSight = new Map(); // The size of each curve that is scrolled into view. There may be 256.
  #watcher;

  constructor(viewer, list, pick) {
    [this.#viewer, this.#list, this.#pick] = [viewer, list, pick];
    this.#watcher = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting, boundingClientRect: rectangle } of changes) {
        if (isIntersecting) this.#inSight.set(target, [rectangle.width, rectangle.height]);
        else this.#inSight.delete(target);
      }
      viewer.repaint();
    });
    viewer.listen(viewer.signal, "abort", () => this.#watcher.disconnect());
  }

  show(names, colours, curves, picked) {
    const { feed } = this.#viewer;
    this.#build(names, colours, curves[0] !== null);
    this.#rows.forEach(({ radio, count, canvas, range }, index) => {
      if (feed.isCurrent) update(radio, "checked", index === picked);
      if (!this.#inSight.has(canvas) || !curves[index]) return;
      update(count, "textContent", amount(curves[index].latest, COUNT_ROOM));
      update(range, "textContent", rangeText(curves[index], COUNT_ROOM));
      paintPlot(canvas, this.#inSight.get(canvas), feed.status.axis, curves[index]);
    });
  }

  #build(names, colours, countsFirst) {
    const key = JSON.stringify([names, colours, countsFirst]);
    if (key === this.#key) return;
    this.#key = key;
    this.#watcher.disconnect();
    this.#inSight.clear();
    this.#rows = names.map((name, index) => this.#row(name, index, colours[index]));
    this.#rows[0]?.row.classList.toggle("uncounted", !countsFirst);
    this.#list.replaceChildren(...this.#rows.map(({ row }) => row));
    this.#list.parentElement.hidden = names.length === 0;
  }

  #row(name, index, colour) {
    const row = stamp(this.#viewer.parts.stateRow, { span: name });
    const [radio, , count, canvas, range] = row.children;
    row.title = colour ? `Draw state ${index}: ${name}` : `Show ${name}`;
    Object.assign(radio, { name: this.#list.id, ariaLabel: name });
    if (colour) row.style.setProperty("--ink", cssColour(colour));
    radio.onclick = () => this.#pick(index, name);
    this.#watcher.observe(canvas);
    return { row, radio, count, canvas, range };
  }
}
