// A control for each number or switch of a rule in Python. A change acts at once, even in play.
//
// A rule does not say what range a parameter has, so the slider's is a guess from its value.
// Any number may be typed, and the slider then stretches to hold it.

import { stamp, update } from "./dom.js";

const STOPS = 200;

export class Parameters {
  #viewer;
  #key = "";
  #controls = new Map();

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show() {
    const { parts, feed } = this.#viewer;
    const parameters = Object.entries(feed.status.parameters);
    const key = JSON.stringify(parameters.map(([name, { kind }]) => [name, kind === "bool"]));
    if (key !== this.#key) {
      this.#key = key;
      this.#controls = new Map(parameters.map(([name, it]) => [name, this.#control(name, it)]));
      parts.parameters.replaceChildren(...[...this.#controls.values()].map(({ row }) => row));
      parts.tuning.hidden = parameters.length === 0;
    }
    if (!feed.isCurrent) return;
    for (const [name, { value, kind }] of parameters) this.#controls.get(name).show(value, kind);
  }

  #control(name, { kind, value }) {
    const { parts } = this.#viewer;
    const row = stamp(kind === "bool" ? parts.switchRow : parts.numberRow, { span: name });
    row.querySelector("span").title = name;
    if (kind !== "bool") return this.#number(row, name, kind === "int", value);
    const box = row.querySelector("input");
    box.onchange = () => this.#send(name, box.checked);
    return { row, show: (on) => update(box, "checked", on) };
  }

  #number(row, name, whole, first) {
    const viewer = this.#viewer;
    const [field, slider] = row.querySelectorAll("input");
    let stops = stopsFor(first, whole);
    let typing = false;
    let drag = null; // While the slider is held: the value last `sent`, and whether it is `resting`.
    field.ariaLabel = name;
    slider.ariaLabel = `${name} slider`;

    const sendSlider = () => {
      const [value, continues] = [stops[slider.value], "sent" in drag];
      if (value !== drag.sent) this.#send(name, (drag.sent = value), continues);
    };
    slider.oninput = async () => {
      field.value = slider.ariaValueText = stops[slider.value];
      const mine = (drag ??= {});
      if (mine.resting) return;
      mine.resting = true;
      while (drag === mine && stops[slider.value] !== mine.sent) {
        sendSlider();
        await this.#rest();
      }
      mine.resting = false;
    };
    slider.onchange = () => {
      if (drag) sendSlider();
      drag = null;
    };
    slider.onpointerup = () => {
      slider.onchange(); // None comes if the drag ends where it began.
      viewer.focus();
    };

    field.oninput = () => (typing = true);
    field.onblur = () => {
      const value = field.value.trim() === "" ? NaN : Number(field.value);
      if (typing && Number.isFinite(value)) this.#send(name, value);
      else if (typing) viewer.say(`${name} must be a number, such as 0.25 or 1e-5.`);
      typing = false;
      viewer.repaint();
    };
    field.onkeydown = (event) => {
      if (event.key === "Escape") typing = false;
      if (event.key === "Enter") viewer.focus();
    };

    const show = (value, kind) => {
      if (drag) return;
      if (!typing) update(field, "value", `${value}`);
      if (value < stops[0] || value > stops.at(-1) || whole !== (kind === "int")) {
        whole = kind === "int";
        stops = stopsFor(value, whole);
      }
      update(slider, "max", `${stops.length - 1}`);
      update(
        slider,
        "valueAsNumber",
        stops.findIndex((stop) => stop >= value),
      );
    };
    return { row, show };
  }

  #send(name, value, continues = false) {
    this.#viewer.command("tune", { name, value, continues });
  }

  /** A new value may need compiling. Wait for that, and as long again, so play goes on in a drag. */
  async #rest() {
    const { feed } = this.#viewer;
    const began = performance.now();
    do await new Promise((resolve) => feed.addEventListener("status", resolve, { once: true }));
    while (!feed.isCurrent);
    await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
  }
}

/** Return a slider's values, in order. A small positive number is a rate, and goes by ratios. */
function stopsFor(value, whole) {
  const spread = (count, valueAt) => [
    ...new Set(Array.from({ length: count + 1 }, (_, stop) => valueAt(stop / count))),
  ];
  if (!whole && value > 0 && value < 0.1) {
    const least = Math.floor(Math.log10(value)) - 2;
    return [0, ...spread(STOPS, (part) => Number((10 ** (least * (1 - part))).toPrecision(2)))];
  }
  const size = Math.abs(value);
  const most = !whole && size <= 1 ? 1 : Math.max(whole ? 10 : 2, Math.ceil(2 * size));
  const least = value < 0 ? -most : 0;
  const round = whole ? Math.round : (number) => Number(number.toPrecision(3));
  return spread(STOPS, (part) => round(least + part * (most - least)));
}
