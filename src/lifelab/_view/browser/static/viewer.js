// The viewer: it builds its elements inside the host's shadow root and ties the parts together.
//
// The session in Python owns the pattern and whether it is playing. The viewer owns only what
// differs from screen to screen: the camera, the tool, the theme and the open panel.
// Text from a pattern only ever goes into `textContent`.

import { attachActions } from "./actions.js";
import { Board } from "./board.js";
import { Camera } from "./camera.js";
import { attachControls, showStatus } from "./controls.js";
import { Feed } from "./feed.js";
import { attachLibrary } from "./library.js";
import { Pen } from "./pen.js";
import { attachPointer } from "./pointer.js";
import { attachSaving } from "./saving.js";

const TOOLS = ["pan", "draw", "erase"];
const MESSAGE_MS = 7000;
const PATIENCE_MS = 600;
const STORAGE_KEY = "lifelab";
const AROUND_ORIGIN = { x: -12n, y: -12n, width: 24n, height: 24n };

/** Put a viewer in `host`, and return the function that releases everything it took. */
export function mount(host, link, options) {
  const viewer = new Viewer(host, link, options);
  return () => viewer.release();
}

class Viewer {
  camera = new Camera();
  pen = new Pen(this);
  tool = "pan";
  panel = null;
  plotSize = [0, 0];
  #life = new AbortController();
  signal = this.#life.signal;
  #ownsPage;
  #board;
  #dark;
  #opened = null; // Names the pattern that the title and the camera were set up for.
  #paintRequest = null;
  #messageTimer;

  constructor(host, link, { markup, css, ownsPage = false }) {
    this.link = link;
    this.#ownsPage = ownsPage;
    this.root = host.attachShadow({ mode: "open" });
    this.root.innerHTML = markup;
    this.root.adoptedStyleSheets = [new CSSStyleSheet()];
    this.root.adoptedStyleSheets[0].replaceSync(css);
    this.parts = Object.fromEntries([...this.root.querySelectorAll("[id]")].map((e) => [e.id, e]));
    this.#board = new Board(this.parts.board, this.camera);
    this.feed = new Feed(link, () => this.#view());

    attachActions(this, ownsPage ? document : host);
    attachControls(this);
    attachPointer(this);
    attachLibrary(this);
    attachSaving(this);
    this.#watchSession();
    this.#watchScreen();
    this.useTool("pan");
    this.#setTheme(this.#recall().dark ?? prefersDark());
    if (ownsPage) this.focus();
  }

  get hasFocus() {
    return this.#ownsPage || this.root.activeElement !== null;
  }

  /** Ask the session to act. Resolve to its reply, or to null once a refusal has been shown. */
  async command(action, fields, { payload, complain = (text) => this.say(text) } = {}) {
    try {
      return await this.link.ask(action, fields, payload);
    } catch (error) {
      complain(error.message);
      return null;
    } finally {
      this.feed.refresh();
    }
  }

  say(message) {
    this.parts.message.textContent = message;
    clearTimeout(this.#messageTimer);
    this.#messageTimer = setTimeout(() => (this.parts.message.textContent = ""), MESSAGE_MS);
  }

  /** Return a copy of a template with the texts filled in, each found by its selector. */
  stamp(template, texts) {
    const element = this.parts[template].content.firstElementChild.cloneNode(true);
    for (const [selector, text] of Object.entries(texts)) {
      element.querySelector(selector).textContent = text;
    }
    return element;
  }

  focus() {
    this.parts.board.focus({ preventScroll: true });
  }

  useTool(tool) {
    this.tool = this.parts.board.dataset.tool = tool;
    for (const name of TOOLS) this.parts[name].ariaPressed = name === tool;
  }

  showPanel(name) {
    this.panel = name;
    this.focus();
    for (const panel of this.root.querySelectorAll(".panel")) {
      panel.hidden = panel.id !== name;
      this.root.querySelector(`[data-action=${panel.id}]`).ariaExpanded = !panel.hidden;
      if (!panel.hidden) panel.focus({ preventScroll: true });
    }
  }

  fit() {
    const { box, grid } = this.feed.status ?? {};
    this.camera.fit(box ?? (grid?.width && grid.height ? grid : AROUND_ORIGIN));
  }

  toggleFollow() {
    this.camera.following = !this.camera.following;
    if (this.camera.following) this.fit();
    this.repaint();
  }

  toggleTheme() {
    this.#setTheme(!this.#dark);
    this.#remember({ dark: this.#dark });
  }

  clear() {
    this.command("clear");
    this.useTool("draw");
    this.showPanel(null);
  }

  repaint() {
    this.#paintRequest ??= requestAnimationFrame(() => {
      this.#paintRequest = null;
      if (!this.feed.picture) return;
      this.#board.paint(this.feed.picture, this.feed.status);
      showStatus(this);
    });
  }

  release() {
    this.feed.stop();
    this.#life.abort();
  }

  /** A hidden page stops asking for frames, and so stops play, but finishes a long step. */
  #view() {
    if (document.hidden && !this.feed.status?.seeking) return null;
    if (this.camera.size.some((pixels) => pixels <= 1)) return null;
    return { ...this.camera.window(), dark: this.#dark };
  }

  #listen(target, type, listener) {
    target.addEventListener(type, listener, { signal: this.signal });
  }

  #watchSession() {
    this.#listen(this.link, "open", () => (this.parts.offline.hidden = true));
    this.#listen(this.link, "close", () => (this.parts.offline.hidden = false));
    this.#listen(this.feed, "problem", ({ detail }) => this.link.isOpen && this.say(detail));
    this.#listen(this.feed, "status", () => {
      const { opened, box } = this.feed.status;
      if (opened !== this.#opened) this.#introduce(opened);
      else if (this.camera.following && box) this.camera.follow(box);
      this.repaint();
    });
    const watchdog = setInterval(() => {
      const waited = performance.now() - (this.link.waitingSince ?? Infinity);
      this.parts.waiting.hidden = waited < PATIENCE_MS;
    }, PATIENCE_MS / 2);
    this.#listen(this.signal, "abort", () => clearInterval(watchdog));
  }

  #watchScreen() {
    const { board, plot } = this.parts;
    const observer = new ResizeObserver(() => {
      const { width, height } = board.getBoundingClientRect();
      this.plotSize = [plot.clientWidth, plot.clientHeight];
      this.camera.resize([width, height]);
    });
    observer.observe(board);
    this.#listen(this.signal, "abort", () => observer.disconnect());
    this.#listen(this.camera, "move", () => {
      this.feed.refresh();
      this.repaint();
    });
    this.#listen(document, "visibilitychange", () => this.feed.refresh());
    this.#listen(window, "focus", () => this.feed.refresh()); // Another tab may have made changes.
    this.#listen(window, "pagehide", () =>
      this.#remember({ opened: this.#opened, camera: this.camera.save() }),
    );
  }

  /** Aim the camera at a newly opened pattern, or where it was before a reload, and name it. */
  async #introduce(opened) {
    const remembered = this.#opened === null ? this.#recall() : {};
    const { grid } = this.feed.status;
    this.#opened = opened;
    this.parts.message.textContent = "";
    if (remembered.opened === opened) this.camera.restore(remembered.camera);
    else if (grid?.width && grid.height) this.camera.fit(grid);
    else this.fit();

    const about = await this.command("about");
    if (!about) return;
    const title = about.name || "Untitled";
    this.parts.title.textContent = this.parts.heading.textContent = title;
    this.parts.author.textContent = about.author;
    this.parts.comments.textContent = about.comments || "This pattern has no comments.";
    if (this.#ownsPage) document.title = `${title} · lifelab`;
  }

  #setTheme(dark) {
    this.#dark = dark;
    this.parts.app.dataset.theme = dark ? "dark" : "light";
    this.feed.refresh();
  }

  #recall() {
    return (this.#ownsPage && JSON.parse(sessionStorage.getItem(STORAGE_KEY))) || {};
  }

  #remember(values) {
    if (!this.#ownsPage) return;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ...this.#recall(), ...values }));
  }
}

/** Follow JupyterLab's theme where there is one, else the system's. */
function prefersDark() {
  const light = document.body.dataset.jpThemeLight;
  return light ? light === "false" : matchMedia("(prefers-color-scheme: dark)").matches;
}
