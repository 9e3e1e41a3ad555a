// The viewer: it builds its elements inside the host's shadow root and ties the parts together.
//
// The session in Python owns the board and whether it is playing. The viewer owns only what
// differs from screen to screen: the camera, the tool, the theme and the open panel.

import { attachActions, showActions } from "./actions.js";
import { Arrays } from "./arrays.js";
import { Board } from "./board.js";
import { Camera } from "./camera.js";
import { Clipboard } from "./clipboard.js";
import { Controls } from "./controls.js";
import { update } from "./dom.js";
import { Editor } from "./editor.js";
import { attachIdentification } from "./identification.js";
import { Feed } from "./feed.js";
import { Framing } from "./framing.js";
import { Legend } from "./legend.js";
import { Library } from "./library.js";
import { Panels } from "./panels.js";
import { Parameters } from "./parameters.js";
import { Pen } from "./pen.js";
import { attachPointer } from "./pointer.js";
import { attachSaving } from "./saving.js";

const TOOLS = ["pan", "draw", "erase", "select"];
const PATIENCE_MS = 600;
const STORAGE_KEY = "lifelab";

/** Put a viewer in `host`, and return the function that releases everything it took. */
export function mount(host, link, options) {
  const viewer = new Viewer(host, link, options);
  return () => viewer.release();
}

/** Fires "command" when the user asks something of the session. */
class Viewer extends EventTarget {
  camera = new Camera();
  #life = new AbortController();
  signal = this.#life.signal;
  #board;
  #dark;
  #paintRequest = null;
  #messageTimer;

  constructor(host, link, { markup, css, ownsPage = false, idleMs = null, lost }) {
    super();
    this.link = link;
    this.ownsPage = ownsPage;
    this.memory = ownsPage ? TAB_MEMORY : NO_MEMORY;
    this.root = host.attachShadow({ mode: "open" });
    this.root.innerHTML = markup;
    this.root.adoptedStyleSheets = [new CSSStyleSheet()];
    this.root.adoptedStyleSheets[0].replaceSync(css);
    this.parts = Object.fromEntries([...this.root.querySelectorAll("[id]")].map((e) => [e.id, e]));
    this.parts.offline.textContent = lost;

    this.#board = new Board(this.parts.board, this.camera);
    this.feed = new Feed(link, () => this.#view(), idleMs);
    this.pen = new Pen(this);
    this.editor = new Editor(this);
    this.framing = new Framing(this);
    this.controls = new Controls(this);
    this.arrays = new Arrays(this);
    this.legend = new Legend(this);
    this.parameters = new Parameters(this);
    this.panels = new Panels(this);
    this.library = new Library(this);
    this.clipboard = new Clipboard(this);
    attachActions(this, ownsPage ? document : host);
    attachPointer(this);
    attachIdentification(this);
    attachSaving(this);

    this.#watch();
    this.useTool("pan");
    this.#setTheme(this.memory.recall().dark ?? prefersDark());
    if (ownsPage) this.focus();
  }

  get hasFocus() {
    return this.ownsPage || this.root.activeElement !== null;
  }

  get isTyping() {
    const fields = "textarea, input:not([type=range], [type=checkbox], [type=radio])";
    return this.root.activeElement?.matches(fields) ?? false;
  }

  /**
   * Ask the session to act. Resolve to its reply, or to null once a refusal has been shown.
   * What was said before is taken down, unless the command is `quiet`: not the user's own.
   */
  async command(action, fields, { payload, quiet, complain = (text) => this.say(text) } = {}) {
    this.feed.outdate();
    if (!quiet) this.dispatchEvent(new CustomEvent("command", { detail: action }));
    try {
      const reply = await this.link.ask(action, fields, payload);
      if (reply.notice) this.say(reply.notice, { lasting: true });
      return reply;
    } catch (error) {
      complain(error.message, error);
      return null;
    } finally {
      this.feed.refresh();
    }
  }

  /** Show a message for about as long as it takes to read or, if `lasting`, until a command. */
  say(message, { lasting } = {}) {
    this.parts.message.textContent = message;
    clearTimeout(this.#messageTimer);
    if (lasting) return;
    const milliseconds = 3500 + 60 * message.length;
    this.#messageTimer = setTimeout(() => (this.parts.message.textContent = ""), milliseconds);
  }

  /** Listen for as long as the viewer lives. */
  listen(target, type, listener, options) {
    const signal = target === this.signal ? undefined : this.signal;
    target.addEventListener(type, listener, { ...options, signal });
  }

  focus() {
    this.parts.board.focus({ preventScroll: true, focusVisible: false });
  }

  useTool(tool) {
    this.tool = this.parts.board.dataset.tool = tool;
    for (const name of TOOLS) this.parts[name].ariaPressed = name === tool;
    this.repaint();
  }

  toggleTheme() {
    this.#setTheme(!this.#dark);
    this.memory.keep({ dark: this.#dark });
  }

  visitOrigin() {
    this.camera.visit([0n, 0n]);
    this.panels.show(null);
  }

  clear() {
    this.command("clear");
    this.useTool("draw");
    this.panels.show(null);
  }

  undo() {
    if (this.editor.floating) this.editor.cancel();
    else this.command("undo");
  }

  /** Leave the innermost thing: a field or a panel, then a floating piece, then the selection. */
  cancel() {
    if (this.isTyping || this.panels.current) this.panels.show(null);
    else this.editor.cancel();
  }

  repaint() {
    this.#paintRequest ??= requestAnimationFrame(() => {
      this.#paintRequest = null;
      if (!this.feed.picture) return;
      this.#board.paint(this.feed, this.editor);
      this.showControls();
    });
  }

  /** Resolve to a PNG of the view, without the marks of editing. */
  photograph() {
    this.#board.paint(this.feed, this.editor, { marks: false });
    this.repaint();
    return new Promise((resolve) => this.parts.board.toBlob(resolve));
  }

  showControls() {
    for (const part of [this.controls, this.arrays, this.legend, this.parameters]) part.show();
    showActions(this);
  }

  release() {
    this.feed.stop();
    this.#life.abort();
  }

  /** A hidden page stops asking for frames, and so stops play, but finishes a long step. */
  #view() {
    if (document.hidden && !this.feed.status?.seeking) return null;
    if (this.camera.size.some((pixels) => pixels <= 1)) return null;
    const { floating } = this.editor;
    const piece = floating && this.camera.corner([floating.x, floating.y]);
    const look = { ...this.arrays.look, legend: this.legend.isOpen, dark: this.#dark };
    return { ...this.camera.window(), ...look, piece, probe: this.controls.probe };
  }

  #watch() {
    const { camera, feed, link, parts } = this;
    for (const type of ["open", "close"]) {
      this.listen(link, type, () => {
        parts.offline.hidden = link.isOpen;
        this.repaint();
      });
    }
    this.listen(this, "command", () => this.say(""));
    this.listen(
      feed,
      "problem",
      ({ detail }) => link.isOpen && this.say(detail, { lasting: true }),
    );
    this.listen(window, "beforeunload", (event) => {
      const unsaved = feed.status?.unsaved || this.panels.hasDraft;
      if (this.ownsPage && link.isOpen && unsaved) event.preventDefault();
    });
    this.listen(feed, "status", () => this.repaint());
    this.listen(camera, "move", () => {
      feed.refresh();
      this.repaint();
    });
    this.listen(link, "overheard", () => feed.refresh());
    this.listen(document, "visibilitychange", () => feed.refresh());
    const watchdog = setInterval(() => {
      const waited = performance.now() - (link.waitingSince ?? Infinity);
      update(parts.waiting, "hidden", waited < PATIENCE_MS);
    }, PATIENCE_MS / 2);
    this.listen(this.signal, "abort", () => clearInterval(watchdog));
  }

  #setTheme(dark) {
    this.#dark = dark;
    this.parts.app.dataset.theme = dark ? "dark" : "light";
    this.feed.refresh();
  }
}

/** What a page keeps across a reload. A widget shares its tab, and keeps nothing. */
const TAB_MEMORY = {
  recall: () => JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {},
  keep(values) {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ...this.recall(), ...values }));
  },
};
const NO_MEMORY = { recall: () => ({}), keep() {} };

/** Follow JupyterLab's theme where there is one, else the system's. */
function prefersDark() {
  const light = document.body.dataset.jpThemeLight;
  return light ? light === "false" : matchMedia("(prefers-color-scheme: dark)").matches;
}
