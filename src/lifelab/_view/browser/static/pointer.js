// Mouse, pen and touch on the board: one pointer uses the tool, and two pan and pinch.
//
// A tool answers a press with a gesture: `move(cell)`, then `end()` when the pointer lifts, or
// `abandon()` if it is lost or a second one lands.

import { clamp } from "./numbers.js";

const TAP_SLOP = 6; // Pixels that a finger moves before it counts; a second finger may yet land.
const DOUBLE_CLICK_MS = 500;

export function attachPointer(viewer) {
  const { camera, editor, panels, pen, parts } = viewer;
  const board = parts.board;
  const pointers = new Map();
  let gesture = null;
  let undecided = false; // A finger is down that may become a tap, a drag or half of a pinch.

  const pointOf = (event) => [event.offsetX, event.offsetY];
  const begin = (point, byMouse) => {
    const [cell, { tool }] = [camera.cellAt(point), viewer];
    undecided = false;
    if (editor.floating || tool === "select") gesture = editor.press(cell, byMouse);
    else if (!pen.canDraw) viewer.say("Zoom in to draw single cells.");
    else gesture = pen.press(cell, tool === "erase");
    if (gesture) camera.following = false;
  };
  const finish = (how) => {
    gesture?.[how]();
    [gesture, undecided] = [null, false];
  };

  // If the first click of a double click places a piece, or takes a button away, the second would
  // do something that was never meant. So it counts only if it does the same as the first.
  let latest = null;
  const notePress = ({ target, timeStamp, clientX, clientY }) => {
    const use = editor.floating ? "place" : viewer.tool;
    const purpose = target === board && !panels.current ? use : "control";
    const point = [clientX, clientY];
    const isSecond = latest && timeStamp < latest.timeStamp + DOUBLE_CLICK_MS;
    const isStray =
      isSecond && purpose !== latest.purpose && distance(point, latest.point) < TAP_SLOP;
    latest = { purpose, timeStamp, point, isStray };
  };
  viewer.listen(parts.app, "pointerdown", notePress, { capture: true });
  viewer.listen(parts.app, "keydown", () => (latest = null), { capture: true });

  board.onpointerdown = (event) => {
    const closesPanel = panels.current !== null;
    board.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    panels.show(null);
    finish("abandon");
    if (closesPanel || pointers.size > 1 || event.button !== 0 || !viewer.feed.status) return;
    if (latest.isStray || (viewer.tool === "pan" && !editor.floating)) return;
    if (event.pointerType === "touch") undecided = true;
    else begin(pointOf(event), true);
  };

  board.onpointermove = (event) => {
    const [before, point] = [pointers.get(event.pointerId), pointOf(event)];
    if (event.pointerType !== "touch") hover(point, Boolean(before));
    if (!before || distance(before, point) < (undecided ? TAP_SLOP : 0.5)) return;
    if (undecided) begin(before, false);
    pointers.set(event.pointerId, point);
    if (gesture) gesture.move(camera.cellAt(point));
    else if (pointers.size === 2) pinch(before, point);
    else camera.pan(point.map((value, axis) => (value - before[axis]) / pointers.size));
  };

  board.onpointerup = board.onpointercancel = (event) => {
    const lifted = event.type === "pointerup";
    if (undecided && lifted) begin(pointOf(event), false);
    pointers.delete(event.pointerId);
    finish(lifted ? "end" : "abandon");
  };
  board.onpointerleave = () => hover(null, pointers.size > 0);
  // Or Chromium takes a quick drag for a fling, and the next tap on a button for stopping it.
  viewer.listen(board, "touchmove", (event) => event.preventDefault(), { passive: false });
  board.oncontextmenu = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };

  board.onwheel = (event) => {
    if (!viewer.hasFocus) return; // Let a notebook scroll past.
    event.preventDefault();
    if (gesture) return;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
    const pinching = event.ctrlKey; // How browsers report a pinch on a trackpad.
    camera.magnify(clamp(-pixels / (pinching ? 60 : 240), -1, 1), pointOf(event));
  };

  function hover(point, pressed) {
    editor.pointer = point;
    if (!pressed) editor.hover();
    const overSelection = point && viewer.tool === "select" && editor.isOver(camera.cellAt(point));
    board.classList.toggle("carries", Boolean(editor.floating || overSelection));
    viewer.controls.showFacts();
    if (viewer.controls.probe) viewer.feed.refresh();
  }

  function pinch(before, point) {
    const [other] = [...pointers.values()].filter((each) => each !== point);
    const middle = point.map((value, axis) => (value + other[axis]) / 2);
    const [from, to] = [before, point].map((each) => Math.max(1, distance(each, other)));
    if (!camera.following) camera.pan(point.map((value, axis) => (value - before[axis]) / 2));
    camera.magnify(Math.log2(to / from), middle);
  }
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
