// Mouse, pen and touch on the board: one pointer uses the tool, and two pan and pinch.

import { brief, clamp } from "./numbers.js";

const TAP_SLOP = 6; // Pixels that a finger moves before it draws; a second finger may yet land.

export function attachPointer(viewer) {
  const { camera, pen, parts } = viewer;
  const board = parts.board;
  const pointers = new Map();
  let gesture = null; // "pan", "draw", or "touch" while it could become either.

  const pointOf = (event) => [event.offsetX, event.offsetY];
  const startDrawing = (point) => {
    gesture = "draw";
    camera.following = false;
    pen.down(camera.cellAt(point), viewer.tool === "erase");
  };
  const endGesture = () => {
    if (gesture === "draw") pen.up();
    gesture = pointers.size > 0 ? "pan" : null;
  };

  board.onpointerdown = (event) => {
    board.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    viewer.showPanel(null);
    endGesture();
    if (pointers.size > 1 || event.button !== 0 || viewer.tool === "pan") return;
    if (camera.zoom > 0 || !viewer.feed.status) viewer.say("Zoom in to draw single cells.");
    else if (event.pointerType === "touch") gesture = "touch";
    else startDrawing(pointOf(event));
  };

  board.onpointermove = (event) => {
    const [before, point] = [pointers.get(event.pointerId), pointOf(event)];
    parts.position.textContent = camera
      .cellAt(point)
      .map((value, axis) => `${"xy"[axis]} ${brief(value, 30)}`)
      .join("   ");
    if (!before) return;
    if (gesture === "touch") {
      if (distance(before, point) < TAP_SLOP) return;
      startDrawing(before);
    }
    pointers.set(event.pointerId, point);
    if (gesture === "draw") {
      if (camera.zoom === 0) pen.move(camera.cellAt(point));
      return;
    }
    camera.pan(point.map((value, axis) => (value - before[axis]) / pointers.size));
    if (pointers.size === 2) {
      const [other] = [...pointers.values()].filter((each) => each !== point);
      const middle = point.map((value, axis) => (value + other[axis]) / 2);
      const [from, to] = [before, point].map((each) => Math.max(1, distance(each, other)));
      camera.magnify(Math.log2(to / from), middle);
    }
  };

  board.onpointerup = board.onpointercancel = (event) => {
    if (gesture === "touch" && event.type === "pointerup") startDrawing(pointOf(event));
    pointers.delete(event.pointerId);
    endGesture();
  };
  board.onpointerleave = () => (parts.position.textContent = "");
  board.oncontextmenu = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };

  board.onwheel = (event) => {
    if (!viewer.hasFocus) return; // Let a notebook scroll past.
    event.preventDefault();
    if (gesture === "draw") return;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
    const pinch = event.ctrlKey; // How browsers report a pinch on a trackpad.
    camera.magnify(clamp(-pixels / (pinch ? 60 : 240), -1, 1), pointOf(event));
  };
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
