// Everything that a button or key can do. This one table labels the buttons, binds the keys and
// fills the help panel. In `keys`, "Ctrl" also means the Command key.

const PAN_PIXELS = 80;

const send = (action, fields) => (viewer) => viewer.command(action, fields);
const use = (tool) => (viewer) => viewer.useTool(tool);
const toggle = (panel) => (viewer) => viewer.showPanel(viewer.panel === panel ? null : panel);
const look = (x, y) => (viewer) => viewer.camera.pan([-x * PAN_PIXELS, -y * PAN_PIXELS]);
const magnify = (doublings) => (viewer) => viewer.camera.magnify(doublings);
const shiftSpeed = (stops) => (viewer) => {
  viewer.parts.speed.stepUp(stops);
  viewer.parts.speed.dispatchEvent(new Event("input"));
};

const GROUPS = {
  Run: {
    play: { label: "Play or pause", keys: ["Space"], run: send("toggle") },
    step: { label: "Step", keys: ["."], run: send("step", { forward: true }) },
    back: { label: "Step back", keys: [","], run: send("step", { forward: false }) },
    reset: { label: "Reset", keys: ["R"], run: send("reset") },
    faster: { label: "Faster", keys: ["]"], run: shiftSpeed(1) },
    slower: { label: "Slower", keys: ["["], run: shiftSpeed(-1) },
    go: { label: "Go to generation", keys: ["G"], run: (viewer) => viewer.parts.generation.focus() },
  },
  Look: {
    closer: { label: "Zoom in", keys: ["+", "="], run: magnify(1) },
    farther: { label: "Zoom out", keys: ["-"], run: magnify(-1) },
    fit: { label: "Fit the pattern", keys: ["F"], run: (viewer) => viewer.fit() },
    follow: { label: "Follow the pattern", keys: ["L"], run: (viewer) => viewer.toggleFollow() },
    left: { keys: ["ArrowLeft"], run: look(-1, 0) },
    right: { keys: ["ArrowRight"], run: look(1, 0) },
    up: { keys: ["ArrowUp"], run: look(0, -1) },
    down: { keys: ["ArrowDown"], run: look(0, 1) },
    theme: { label: "Light or dark", keys: ["T"], run: (viewer) => viewer.toggleTheme() },
  },
  Edit: {
    pan: { label: "Move", keys: ["M"], run: use("pan") },
    draw: { label: "Draw", keys: ["D"], run: use("draw") },
    erase: { label: "Erase", keys: ["E"], run: use("erase") },
    undo: { label: "Undo", keys: ["Ctrl+Z"], run: send("undo") },
    redo: { label: "Redo", keys: ["Ctrl+Shift+Z", "Ctrl+Y"], run: send("redo") },
    clear: { label: "Clear the board", keys: ["C"], run: (viewer) => viewer.clear() },
  },
  Panels: {
    library: { label: "Open a pattern", keys: ["O"], run: toggle("library") },
    save: { label: "Save", keys: ["S"], run: toggle("save") },
    about: { label: "About this pattern", keys: ["I"], run: toggle("about") },
    help: { label: "Help", keys: ["?"], run: toggle("help") },
    close: { label: "Close the panel", keys: ["Escape"], run: (viewer) => viewer.showPanel(null) },
  },
};
const ACTIONS = Object.assign({}, ...Object.values(GROUPS));

export function attachActions(viewer, keyboard) {
  for (const button of viewer.root.querySelectorAll("[data-action]")) {
    const { label, keys, run } = ACTIONS[button.dataset.action];
    button.title = `${label} (${keys[0]})`;
    if (!button.textContent.trim()) button.ariaLabel = label;
    button.onclick = (event) => {
      if (event.detail > 0) viewer.focus(); // After a click, Space plays; it does not click again.
      run(viewer);
    };
  }
  keyboard.addEventListener("keydown", (event) => onKey(viewer, event), { signal: viewer.signal });
  fillHelp(viewer);
}

function onKey(viewer, event) {
  const key = keyName(event);
  const [target] = event.composedPath();
  const typing = target.matches("textarea, input:not([type=range], [type=checkbox])");
  const native = target.matches("button, input") && /^(Space|Arrow)/.test(key);
  const action = Object.values(ACTIONS).find(({ keys }) => keys.includes(key));
  if (!action || ((typing || native) && key !== "Escape")) return;
  event.preventDefault();
  event.stopPropagation();
  action.run(viewer);
}

function keyName(event) {
  const key = event.key === " " ? "Space" : event.key.replace(/^.$/, (it) => it.toUpperCase());
  const command = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr is Ctrl with Alt.
  if (command) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}`;
  return event.altKey && /^(\w|Arrow)/.test(key) ? `Alt+${key}` : key;
}

function fillHelp(viewer) {
  for (const [title, actions] of Object.entries(GROUPS)) {
    const group = viewer.stamp("group", { h3: title });
    for (const { label, keys } of Object.values(actions)) {
      if (label) group.append(viewer.stamp("shortcut", { span: label, kbd: keys[0] }));
    }
    viewer.parts.shortcuts.append(group);
  }
}
