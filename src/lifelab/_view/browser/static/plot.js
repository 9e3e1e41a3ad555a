// A count or a mean over the latest frames, as a filled curve. No line crosses a jump in time.

import { amount } from "./numbers.js";

const INSET = 3;

/** A curve has a byte of height for each of the axis's `times`, which run from 0 to 1. */
export function paintPlot(canvas, [cssWidth, cssHeight], { times, joined }, { heights }) {
  const width = Math.round(cssWidth * devicePixelRatio);
  const height = Math.round(cssHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, width, height);
  context.strokeStyle = context.fillStyle = getComputedStyle(canvas).color;
  context.lineWidth = 1.5 * devicePixelRatio;
  context.lineJoin = "bevel";

  const inset = INSET * devicePixelRatio;
  const runs = [];
  heights.match(/../g).forEach((byte, index) => {
    if (index === 0 || !joined[index]) runs.push([]);
    const [x, y] = [times[index], 1 - parseInt(byte, 16) / 255];
    runs.at(-1).push([inset + x * (width - 2 * inset), inset + y * (height - 2 * inset)]);
  });
  for (const run of runs) {
    context.globalAlpha = 1;
    context.beginPath();
    if (run.length === 1) {
      context.arc(...run[0], context.lineWidth * 1.3, 0, 2 * Math.PI);
    } else {
      for (const point of run) context.lineTo(...point);
      context.stroke();
      context.lineTo(run.at(-1)[0], height);
      context.lineTo(run[0][0], height);
      context.globalAlpha = 0.14;
    }
    context.fill();
  }
}

/** Return what a curve's bottom and top stand for, with `room` characters for each. */
export const rangeText = ({ low, high }, room) =>
  low === high ? "" : `${amount(low, room)} – ${amount(high, room)}`;
