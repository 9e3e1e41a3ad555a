// The readouts and controls round the board: they show the session's status and send changes to it.

import { update } from "./dom.js";
import { amount, brief, exact, fromWire, toWire } from "./numbers.js";
import { paintPlot, rangeText } from "./plot.js";
import { Typing } from "./typing.js";

// The slider's stops: steps a second, and the power of two that is the generations in a step.
const SPEEDS = [
  ...[1, 2, 4, 8, 15, 30, 60].map((rate) => ({ rate, exponent: 0 })),
  ...[1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64].map((exponent) => ({
    rate: 60,
    exponent,
  })),
];

export class Controls {
  #viewer;
  #generation;
  #rule;
  #plotSize = [0, 0];
  #room = 17; // The characters of a number that a readout has room for.

  constructor(viewer) {
    this.#viewer = viewer;
    const { feed, parts } = viewer;
    this.#generation = new Typing(viewer, parts.generation, "go", {
      fullText: () => exact(feed.status?.generation ?? 0n),
    });
    this.#rule = new Typing(viewer, parts.rule, "rule", {
      fullText: () => parts.rule.value,
      eager: true,
    });
    parts.speed.max = SPEEDS.length - 1;
    parts.speed.oninput = () => this.shiftSpeed(0);
    parts.speed.onpointerup = () => viewer.focus();

    const observer = new ResizeObserver(() => this.#measure());
    for (const part of [parts.plot, parts.generation]) observer.observe(part);
    viewer.listen(viewer.signal, "abort", () => observer.disconnect());
  }

  shiftSpeed(stops) {
    const { speed } = this.#viewer.parts;
    speed.valueAsNumber += stops;
    this.#viewer.command("speed", SPEEDS[speed.value]);
    this.#viewer.repaint();
  }

  show() {
    const { parts, camera, feed, link } = this.#viewer;
    const { status } = feed;
    const running = link.isOpen && (status.playing || status.seeking);

    this.#generation.show(brief(status.generation, this.#room));
    this.#rule.show(status.rule);
    update(parts.rule, "title", status.rule);
    update(parts.play, "ariaPressed", `${running}`);
    update(parts.follow, "ariaPressed", `${camera.following}`);
    for (const [name, able] of Object.entries(status.can)) {
      update(parts[name], "ariaDisabled", `${!able}`);
    }
    update(parts.progress, "hidden", !running || status.progress === null);
    if (status.progress !== null) parts.progress.value = status.progress;

    this.#showTotal();
    this.#showSpeed();
    this.#showName();
    this.showFacts();
  }

  /** The cell whose values are to be read out. A dead or live one speaks for itself. */
  get probe() {
    const { camera, editor, feed } = this.#viewer;
    if (!editor.pointer || !(feed.status?.arrays || feed.status?.states > 2)) return null;
    const [x, y] = camera.cellAt(editor.pointer).map(toWire);
    return { x, y };
  }

  #showTotal() {
    const { parts, feed } = this.#viewer;
    const { total, axis, arrays, states, generation } = feed.status;
    const field = arrays?.fields[arrays.field];
    const counted = field ? `Population: ${field}` : "Population";
    update(parts.measure, "textContent", states > 0 ? counted : `Mean ${field ?? "value"}`);
    update(parts.population, "textContent", amount(total.latest, this.#room));
    update(
      parts.population,
      "title",
      states > 0 ? exact(fromWire(total.latest)) : `${total.latest}`,
    );
    const [from, to] = [fromWire(axis.first), generation].map((it) => brief(it, 9));
    const span = axis.times.length > 1 ? `generations ${from} – ${to}` : "";
    update(parts.range, "textContent", rangeText(total, this.#room / 2 + 2));
    update(parts.span, "textContent", span);
    update(parts.plot, "title", span);
    paintPlot(parts.plot, this.#plotSize, axis, total);
  }

  #showSpeed() {
    const { parts, feed } = this.#viewer;
    const isSet = ({ rate, exponent }) =>
      rate === feed.status.rate && exponent === feed.status.exponent;
    if (feed.isCurrent) update(parts.speed, "valueAsNumber", SPEEDS.findIndex(isSet));
    const { rate, exponent } = SPEEDS[parts.speed.value];
    const stride = exponent <= 12 ? exact(1n << BigInt(exponent)) : `2^${exponent}`;
    const pace = exponent === 0 ? `${rate} a second` : `${stride} a step`;
    update(parts.pace, "textContent", pace);
    update(parts.speed, "ariaValueText", pace);
  }

  #showName() {
    const { parts, feed, ownsPage } = this.#viewer;
    const title = feed.status.name || "Untitled";
    update(parts.title, "textContent", title);
    update(parts.title, "title", title);
    update(parts.credit, "textContent", [title, feed.status.author].filter(Boolean).join(" · "));
    const { seed, hasCode } = feed.status;
    update(parts.seed, "textContent", seed ? `${fromWire(seed)}` : "");
    update(parts.seed.parentElement, "hidden", !seed);
    update(parts.showCode, "hidden", !hasCode);
    if (ownsPage) update(document, "title", `${title} · lifelab`);
  }

  showFacts() {
    const { parts, camera, editor, feed } = this.#viewer;
    const box = editor.floating ?? editor.selection;
    const cell = editor.pointer ? camera.cellAt(editor.pointer) : [];
    const place = cell.map((value, axis) => `${"xy"[axis]} ${brief(value, 40)}`);
    update(parts.scale, "textContent", scaleText(camera));
    update(parts.engine, "textContent", feed.status?.engine ? `${feed.status.engine} engine` : "");
    update(
      parts.extent,
      "textContent",
      box ? `${brief(box.width, 9)} × ${brief(box.height, 9)}` : "",
    );
    update(parts.inverted, "hidden", !feed.status?.inverted);
    if (feed.status?.arrays?.dimensions === 1) place.pop(); // The reading has the generation.
    update(parts.pointer, "textContent", place.join("   "));
    const values = editor.pointer ? (feed.status?.reading ?? []) : [];
    const unbroken = values.map((text) => text.replaceAll(" ", "\u00a0"));
    update(parts.reading, "textContent", unbroken.join("   "));
  }

  #measure() {
    const { plot, generation } = this.#viewer.parts;
    const { fontWeight, fontSize, fontFamily, paddingLeft } = getComputedStyle(generation);
    const ruler = plot.getContext("2d");
    ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    const character = ruler.measureText(",000").width / 4;
    this.#room = Math.floor(
      (generation.clientWidth - 2 * parseFloat(paddingLeft)) / character - 0.5,
    );
    this.#plotSize = [plot.clientWidth, plot.clientHeight];
    this.#viewer.repaint();
  }
}

function scaleText({ zoom, blockSize }) {
  if (zoom === 0) return `${Number(blockSize.toFixed(1))} px a cell`;
  const cells = ((1024n << BigInt(zoom)) * 10n) / BigInt(Math.round(blockSize * 1024));
  return `${cells < 100n ? Number(cells) / 10 : brief(cells / 10n, 9)} cells a px`;
}
