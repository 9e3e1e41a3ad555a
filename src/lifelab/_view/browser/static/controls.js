// The fields and readouts round the board: they show the session's status and send changes to it.

import { cssColour } from "./board.js";
import { brief, exact, fromWire } from "./numbers.js";
import { paintPlot } from "./plot.js";

// The slider's stops: steps a second, and the power of two that is the generations in a step.
const SPEEDS = [
  ...[1, 2, 4, 8, 15, 30, 60].map((rate) => ({ rate, exponent: 0 })),
  ...[1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64].map((exponent) => ({
    rate: 60,
    exponent,
  })),
];

export function attachControls(viewer) {
  const { speed, generation, rule, state } = viewer.parts;
  speed.max = SPEEDS.length - 1;
  speed.oninput = () => viewer.command("speed", SPEEDS[speed.value]);
  speed.onpointerup = () => viewer.focus();
  state.oninput = () => {
    if (state.reportValidity()) viewer.pen.state = state.valueAsNumber;
  };
  attachField(viewer, generation, "go", () => exact(viewer.feed.status?.generation ?? 0n));
  attachField(viewer, rule, "rule", () => rule.value);
}

/** Make Enter send the field's text as `action`, and show a refusal beside the field. */
function attachField(viewer, input, action, fullText) {
  const complain = (message) => {
    input.ariaInvalid = message !== "";
    input.form.querySelector(".error").textContent = message;
  };
  input.onfocus = () => {
    input.value = fullText();
    input.select();
  };
  input.oninput = () => complain("");
  input.onblur = () => {
    complain("");
    viewer.repaint();
  };
  input.form.onsubmit = async (event) => {
    event.preventDefault();
    if (await viewer.command(action, { text: input.value }, { complain })) viewer.focus();
  };
}

export function showStatus(viewer) {
  const { parts, camera, feed } = viewer;
  const status = feed.status;
  const running = status.playing || status.seeking;
  const idle = (input) => viewer.root.activeElement !== input;

  if (idle(parts.generation)) update(parts.generation, "value", brief(status.generation));
  if (idle(parts.rule)) update(parts.rule, "value", status.rule);
  update(parts.population, "textContent", brief(status.population));
  update(parts.population, "title", exact(status.population));
  update(parts.play, "ariaPressed", `${running}`);
  update(parts.follow, "ariaPressed", `${camera.following}`);
  for (const [name, able] of Object.entries(status.can)) {
    update(parts[name], "ariaDisabled", `${!able}`);
  }

  const { rate, exponent } = status;
  const stop = SPEEDS.findIndex((speed) => speed.rate === rate && speed.exponent === exponent);
  const stride = exponent <= 12 ? exact(1n << BigInt(exponent)) : `2^${exponent}`;
  const pace = exponent === 0 ? `${rate} a second` : `${stride} a step`;
  if (pace !== parts.pace.textContent) {
    parts.pace.textContent = parts.speed.ariaValueText = pace;
    parts.speed.value = stop;
  }

  update(parts.scale, "textContent", scaleText(camera));
  update(parts.engine, "textContent", status.engine ? `${status.engine} engine` : "");
  update(parts.inverted, "hidden", !status.inverted);
  update(parts.progress, "hidden", status.progress === null);
  if (status.progress !== null) parts.progress.value = status.progress;
  showPen(viewer, status.states);

  const { points, low, high } = status.plot;
  const range = [low, high].map((count) => brief(fromWire(count), 9));
  update(parts.range, "textContent", low === high ? "" : range.join(" – "));
  paintPlot(parts.plot, viewer.plotSize, points);
}

function showPen({ parts, pen, feed }, states) {
  update(parts.states, "hidden", states === 2);
  update(parts.state, "max", `${states - 1}`);
  if (pen.state >= states) parts.state.value = pen.state = 1;
  if (states > 2 && feed.picture.zoom === 0) {
    parts.state.style.borderBottomColor = cssColour(feed.picture.palette.subarray(4 * pen.state));
  }
}

function scaleText({ zoom, blockSize }) {
  if (zoom === 0) return `${Number(blockSize.toFixed(1))} px a cell`;
  const cells = ((1024n << BigInt(zoom)) * 10n) / BigInt(Math.round(blockSize * 1024));
  return `${cells < 100n ? Number(cells) / 10 : brief(cells / 10n, 7)} cells a px`;
}

/** Setting a property to the value it has still makes the browser lay the page out again. */
function update(element, property, value) {
  if (element[property] !== value) element[property] = value;
}
