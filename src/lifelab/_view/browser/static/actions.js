// Everything that a button or key can do. This one table labels the buttons, binds the keys and
// fills the help panel. In `keys`, "Ctrl" also means the Command key.
//
// A key goes to the first action that has it and whose `when` holds, or else to the browser.
// Held down, it repeats only an action that `repeats`.

import { stamp, update } from "./dom.js";

const PAN_PIXELS = 80;
const LEAP = 8; // Blocks that Shift and an arrow carry a piece.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const send = (action, fields) => (viewer) => viewer.command(action, fields);
const use = (tool) => (viewer) => viewer.useTool(tool);
const toggle = (panel) => (viewer) => viewer.panels.toggle(panel);
const magnify = (doublings) => (viewer) => viewer.camera.magnify(doublings);
const shiftSpeed = (stops) => (viewer) => viewer.controls.shiftSpeed(stops);
const turn = (how) => (viewer) => viewer.editor.turn(how);
const copy = (action) => (viewer) => viewer.clipboard.copy(action);

const onBoard = ({ panels }) => panels.current === null;
const floating = (viewer) => onBoard(viewer) && viewer.editor.floating !== null;
const isPattern = ({ feed }) => !feed.status.arrays;
const hasCode = ({ feed }) => feed.status.hasCode;
const grounded = (viewer) => onBoard(viewer) && isPattern(viewer) && !viewer.editor.floating;
const pasted = (viewer) => floating(viewer) && !viewer.editor.floating.hole;
const selected = (viewer) => onBoard(viewer) && !pasted(viewer) && viewer.editor.selection !== null;
const inHand = (viewer) => floating(viewer) || selected(viewer);
const movable = (viewer) => floating(viewer) || (selected(viewer) && viewer.tool === "select");

/** Return the action of the four arrow keys with a modifier. `run` is given their [x, y]. */
const arrows = (label, modifier, when, run) => ({
  label,
  keys: Object.keys(ARROWS).map((arrow) => modifier + arrow),
  hint: `${modifier}Arrows`,
  repeats: true,
  when,
  run: (viewer, event) => run(viewer, ARROWS[event.key]),
});
const times = (factor, way) => way.map((each) => factor * each);

const GROUPS = {
  Run: {
    play: { label: "Play or pause", keys: ["Space"], run: send("toggle") },
    step: { label: "Step", keys: ["."], repeats: true, run: send("step", { forward: true }) },
    back: { label: "Step back", keys: [","], repeats: true, run: send("step", { forward: false }) },
    reset: { label: "Reset", keys: ["R"], run: send("reset") },
    faster: { label: "Faster", keys: ["]"], repeats: true, run: shiftSpeed(1) },
    slower: { label: "Slower", keys: ["["], repeats: true, run: shiftSpeed(-1) },
    go: { label: "Go to generation", keys: ["G"], run: ({ parts }) => parts.generation.focus() },
  },
  Edit: {
    pan: { label: "Move the view", keys: ["M"], run: use("pan") },
    draw: { label: "Draw", keys: ["D"], run: use("draw") },
    erase: { label: "Erase", keys: ["E"], run: use("erase") },
    select: { label: "Select a box", keys: ["B"], when: isPattern, run: use("select") },
    undo: { label: "Undo", keys: ["Ctrl+Z"], repeats: true, run: (viewer) => viewer.undo() },
    redo: { label: "Redo", keys: ["Ctrl+Shift+Z", "Ctrl+Y"], repeats: true, run: send("redo") },
    clear: { label: "Clear the board", keys: ["C"], run: (viewer) => viewer.clear() },
  },
  Select: {
    all: {
      label: "Select all",
      keys: ["Ctrl+A"],
      when: grounded,
      run: ({ editor }) => editor.selectAll(),
    },
    stretch: arrows("Size the box", "Shift+", grounded, ({ editor }, way) =>
      editor.reshape([0, 0], way),
    ),
    slide: arrows("Move the box", "Ctrl+", grounded, ({ editor }, way) =>
      editor.reshape(way, [0, 0]),
    ),
    copy: { label: "Copy", keys: ["Ctrl+C"], when: selected, run: copy("copy") },
    cut: { label: "Cut", keys: ["Ctrl+X"], when: selected, run: copy("cut") },
    paste: { label: "Paste", keys: [], hint: "Ctrl+V", run: ({ clipboard }) => clipboard.paste() },
    delete: { label: "Delete", keys: ["Delete", "Backspace"], when: selected, run: send("delete") },
  },
  Arrange: {
    nudge: arrows("Move the cells", "", movable, ({ editor }, way) => editor.nudge(way)),
    leap: arrows(`Move them by ${LEAP}`, "Shift+", floating, ({ editor }, way) =>
      editor.nudge(times(LEAP, way)),
    ),
    clockwise: { label: "Rotate right", keys: [">"], when: inHand, run: turn("clockwise") },
    anticlockwise: { label: "Rotate left", keys: ["<"], when: inHand, run: turn("anticlockwise") },
    horizontal: { label: "Flip left to right", keys: ["X"], when: inHand, run: turn("horizontal") },
    vertical: { label: "Flip top to bottom", keys: ["Y"], when: inHand, run: turn("vertical") },
    place: { label: "Place", keys: ["Enter"], when: floating, run: ({ editor }) => editor.place() },
    alone: { label: "Open it instead", keys: ["Shift+Enter"], when: pasted, run: send("alone") },
  },
  Look: {
    look: arrows("Move the view", "", onBoard, ({ camera }, way) =>
      camera.pan(times(-PAN_PIXELS, way)),
    ),
    closer: { label: "Zoom in", keys: ["+", "="], repeats: true, run: magnify(1) },
    farther: { label: "Zoom out", keys: ["-"], repeats: true, run: magnify(-1) },
    fit: { label: "Fit the pattern", keys: ["F"], run: ({ framing }) => framing.fit() },
    follow: {
      label: "Follow the pattern",
      keys: ["L"],
      run: ({ framing }) => framing.toggleFollow(),
    },
    position: { label: "Go to a position", keys: ["P"], run: toggle("position") },
    origin: { label: "Go to the origin", keys: ["0"], run: (viewer) => viewer.visitOrigin() },
    theme: { label: "Light or dark", keys: ["T"], run: (viewer) => viewer.toggleTheme() },
  },
  Panels: {
    library: { label: "Patterns and models", keys: ["O"], run: toggle("library") },
    save: { label: "Save", keys: ["S"], run: toggle("save") },
    about: { label: "Name and comments", keys: ["I"], when: isPattern, run: toggle("about") },
    identification: { label: "What is this?", keys: ["W"], when: isPattern, run: toggle("identification") },
    legend: {
      label: "Fields, states and parameters",
      keys: ["K"],
      run: ({ legend }) => legend.toggle(),
    },
    code: { label: "The model's code", keys: ["V"], when: hasCode, run: toggle("code") },
    help: { label: "Help", keys: ["?"], run: toggle("help") },
    cancel: { label: "Close or cancel", keys: ["Escape"], run: (viewer) => viewer.cancel() },
  },
};
const ACTIONS = Object.assign({}, ...Object.values(GROUPS));

export function attachActions(viewer, keyboard) {
  for (const button of viewer.root.querySelectorAll("[data-action]")) {
    const action = ACTIONS[button.dataset.action];
    button.title = `${action.label} (${action.hint ?? action.keys[0]})`;
    if (!button.textContent.trim()) button.ariaLabel = action.label;
    button.onclick = (event) => {
      if (event.detail > 0) viewer.focus(); // After a click, Space plays; it does not click again.
      if (button.closest("#bar")) viewer.panels.show(null);
      if (applies(action, viewer)) action.run(viewer);
    };
  }
  viewer.listen(keyboard, "keydown", (event) => onKey(viewer, event));
  // After a click, Space plays. A label focuses its control later still, hence the wait.
  viewer.parts.dock.onclick = ({ detail, target }) => {
    if (detail > 0 && target.closest("label:has([type=checkbox], [type=radio])")) {
      setTimeout(() => viewer.focus());
    }
  };
  fillHelp(viewer);
}

/** Show the buttons for the selection or the floating piece, dimming those with nothing to do. */
export function showActions(viewer) {
  const { editor, parts, tool } = viewer;
  update(parts.bar, "hidden", !(editor.floating || editor.selection || tool === "select"));
  update(parts.bar.dataset, "mode", editor.floating ? "floating" : "selecting");
  for (const button of parts.bar.querySelectorAll("button")) {
    update(button, "ariaDisabled", `${!applies(ACTIONS[button.dataset.action], viewer)}`);
  }
}

const applies = ({ when }, viewer) => viewer.feed.status !== null && (when?.(viewer) ?? true);

function onKey(viewer, event) {
  const key = keyName(event);
  const target = event.composedPath()[0];
  const native = target.matches("button, [type=checkbox]") && /Space|Enter/.test(key);
  const steers = target.matches("input, select") && key.includes("Arrow");
  if (!viewer.isTyping && !native && /^(.|Space)$/u.test(key)) viewer.panels.startTyping();
  if ((viewer.isTyping || native || steers) && key !== "Escape") return;
  const action = Object.values(ACTIONS).find((it) => it.keys.includes(key) && applies(it, viewer));
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  if (action.repeats || !event.repeat) action.run(viewer, event);
}

function keyName(event) {
  const key = event.key === " " ? "Space" : event.key.replace(/^.$/, (it) => it.toUpperCase());
  const command = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr is Ctrl with Alt.
  if (command) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}`;
  if (event.altKey && /^\w/.test(key)) return `Alt+${key}`;
  return event.shiftKey && /^(Arrow|Enter)/.test(key) ? `Shift+${key}` : key;
}

function fillHelp({ parts }) {
  for (const [title, actions] of Object.entries(GROUPS)) {
    const group = stamp(parts.group, { h3: title });
    for (const { label, keys, hint } of Object.values(actions)) {
      group.append(stamp(parts.shortcut, { span: label, kbd: hint ?? keys[0] }));
    }
    parts.shortcuts.append(group);
  }
}
