// How this page looks at a board of arrays: which field and layer, the range of the colours, and
// the brush. The session keeps none of it, so two pages may look at one board in two ways.

import { update } from "./dom.js";
import { rounded } from "./numbers.js";

export class Arrays {
  #viewer;
  #opened = null;
  #field = null; // Until one is chosen, the session picks.
  #layer = null;
  #limits = new Map(); // By field, where the user has fixed them.
  #paints = new Map(); // Likewise, what the brush paints.
  #palette = "";

  constructor(viewer) {
    this.#viewer = viewer;
    const { feed, parts } = viewer;
    viewer.listen(feed, "status", () => this.#forgetAnother(feed.status));
    parts.layer.oninput = () => {
      this.#layer = parts.layer.valueAsNumber;
      this.#changed();
    };
    parts.fixed.onchange = () => this.#fix(parts.fixed.checked ? this.#scale : null);
    parts.low.onchange = parts.high.onchange = () => this.#fixTyped();
    parts.paint.onchange = () => {
      const value = numberIn(parts.paint);
      if (Number.isFinite(value)) this.#paints.set(this.#name, value);
      else viewer.say("The brush needs a number, such as 0.25.");
      viewer.useTool("draw");
    };
    parts.width.oninput = () => viewer.useTool("draw");
    for (const box of [parts.low, parts.high, parts.paint]) {
      viewer.listen(box, "keydown", ({ key }) => key === "Enter" && viewer.focus());
    }
  }

  /** What a request says of the sheet that it means. */
  get look() {
    return { field: this.#field, layer: this.#layer, limits: this.#limits.get(this.#name) };
  }

  /** What the brush paints into a field of numbers: by default, the top of the scale. */
  get paint() {
    if (!this.#paints.has(this.#name)) this.#paints.set(this.#name, this.#scale[1] || 1);
    return this.#paints.get(this.#name);
  }

  get brush() {
    return this.#viewer.parts.width.valueAsNumber;
  }

  choose(field) {
    this.#field = field;
    this.#changed();
  }

  show() {
    const { parts, feed, root } = this.#viewer;
    const { arrays, states } = feed.status;
    update(parts.app.dataset, "board", arrays ? "arrays" : "pattern");
    update(parts.layers, "hidden", !(arrays?.layers > 1));
    update(parts.colours, "hidden", !feed.picture.scale);
    update(parts.paint.parentElement, "hidden", states > 0);
    if (!arrays) return;
    update(parts.layer, "max", `${arrays.layers - 1}`);
    if (this.#layer === null) update(parts.layer, "valueAsNumber", arrays.layer);
    const kind = arrays.dimensions === 3 ? "Slice" : "Board";
    update(parts.layerName, "textContent", `${kind} ${arrays.layer} of 0 to ${arrays.layers - 1}`);
    update(parts.widthName, "textContent", `${this.brush} wide`);
    if (!feed.picture.scale) return;

    const [low, high] = this.#scale;
    const paint = this.#paints.get(this.#name) ?? (high || 1);
    for (const [name, value] of Object.entries({ low, high, paint })) {
      if (root.activeElement !== parts[name]) update(parts[name], "value", `${value}`);
    }
    update(parts.fixed, "checked", this.#limits.has(this.#name));
    this.#paintBar(feed.picture);
  }

  get #name() {
    const { arrays } = this.#viewer.feed.status ?? {};
    return this.#field ?? arrays?.fields[arrays.field] ?? "";
  }

  /** The ends of the colour bar, as they are written. Close ones get the digits that part them. */
  get #scale() {
    const { low, high } = this.#viewer.feed.picture.scale;
    const excess = Math.log10(Math.max(-low, high) / (high - low)) || 0;
    const digits = Math.min(4 + Math.max(0, Math.floor(excess)), 17);
    const short = (end) => (Math.abs(end) < (high - low) / 1e4 ? 0 : +rounded(end, digits));
    const ends = [low, high].map((end) => (Number.isInteger(end) ? end : short(end)));
    return this.#limits.get(this.#name) ?? ends;
  }

  #forgetAnother({ opened, arrays, states }) {
    if (opened === this.#opened) return;
    [this.#opened, this.#field, this.#layer] = [opened, null, null];
    this.#limits.clear();
    this.#paints.clear();
    const viewer = this.#viewer;
    viewer.parts.width.value = states > 0 || arrays?.dimensions === 1 ? 1 : 9;
    if (arrays && viewer.tool === "select") viewer.useTool("pan");
    viewer.feed.refresh();
  }

  #fixTyped() {
    const { parts } = this.#viewer;
    const [low, high] = [parts.low, parts.high].map(numberIn);
    if (low < high && Number.isFinite(high - low)) return this.#fix([low, high]);
    this.#viewer.say("The colours need a number at each end, and the lower one on the left.");
    this.#viewer.repaint();
  }

  #fix(limits) {
    if (!limits) this.#limits.delete(this.#name);
    else this.#limits.set(this.#name, [limits[0], limits[1] + (limits[0] === limits[1])]);
    this.#changed();
  }

  #changed() {
    this.#viewer.say("");
    this.#viewer.feed.outdate();
    this.#viewer.feed.refresh();
  }

  #paintBar({ palette, scale: { count } }) {
    const colours = new Uint8ClampedArray(palette.buffer, 0, 4 * count);
    if (this.#palette === `${colours}`) return;
    this.#palette = `${colours}`;
    const { colourBar } = this.#viewer.parts;
    colourBar.width = count;
    colourBar.getContext("2d").putImageData(new ImageData(colours, count), 0, 0);
  }
}

const numberIn = ({ value }) => (value.trim() === "" ? NaN : Number(value));
