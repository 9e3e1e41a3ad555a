// The stream of frames. One request is in flight at a time, and each lets the session do one
// slice of work, so a command waits for one slice at most.

import { boxFromWire, fromWire } from "./numbers.js";

const SHORTEST_GAP_MS = 12;
const PALETTE_BYTES = 256 * 4;
const BOXES = ["box", "followed", "grid", "selection", "floating", "hole"];

/** Fires "status" when a reply brings news, and "problem" with a message. */
export class Feed extends EventTarget {
  status = null;
  picture = null;
  piece = null; // The picture of what floats, in its own frame.
  legend = null;
  #inFlight = false;
  #link;
  #view;
  #idleMs;
  #lastView = "";
  #lastStatus = "";
  #lastAsked = -Infinity;
  #stale = false;
  #commands = 0;
  #commandsSeen = 0;
  #timer;

  /**
   * `view()` returns the window and theme to ask for, or null while nobody can see it.
   * With `idleMs`, a paused feed looks so often for what other pages have done.
   */
  constructor(link, view, idleMs) {
    super();
    this.#link = link;
    this.#view = view;
    this.#idleMs = idleMs;
  }

  /** Whether `status` comes after every command sent. If not, it must not overwrite a control. */
  get isCurrent() {
    return this.comesAfter(this.#commands);
  }

  /** The number of commands sent so far. */
  get commands() {
    return this.#commands;
  }

  /** Whether `status` comes after so many commands, or is the last that there will be. */
  comesAfter(commands) {
    return this.#commandsSeen >= commands || !this.#link.isOpen;
  }

  /** Note that a command is about to be sent, and return how many that makes. */
  outdate() {
    return ++this.#commands;
  }

  /** Get a frame soon, because the view or the session has changed. */
  refresh() {
    this.#stale = true;
    if (!this.#inFlight) this.#schedule(0);
  }

  stop() {
    this.#view = () => null;
  }

  #schedule(wait) {
    clearTimeout(this.#timer);
    const delay = Math.max(wait, this.#lastAsked + SHORTEST_GAP_MS - performance.now());
    if (delay < 1) this.#fetch();
    else this.#timer = setTimeout(() => this.#fetch(), delay);
  }

  async #fetch() {
    const view = this.#view();
    if (!view || !this.#link.isOpen) return;
    const [key, commands] = [JSON.stringify({ ...view, probe: null }), this.#commands];
    const known = key === this.#lastView ? this.status.version : null;
    this.#stale = false;
    this.#inFlight = true;
    this.#lastAsked = performance.now();
    let wait = null;
    try {
      const reply = await this.#link.ask("frame", { ...view, known });
      const status = reply.picture ? "" : JSON.stringify([commands, reply.status, reply.notice]);
      const isNews = reply.picture || status !== this.#lastStatus;
      [this.#lastView, this.#lastStatus, this.#commandsSeen] = [key, status, commands];
      if (isNews) this.#take(reply);
      wait = reply.wait === null ? this.#idleMs : reply.wait * 1000;
    } catch (error) {
      this.dispatchEvent(new CustomEvent("problem", { detail: error.message }));
    }
    this.#inFlight = false;
    if (this.#stale) this.#schedule(0);
    else if (wait !== null) this.#schedule(wait);
  }

  #take({ status, picture, piece, legend, payload, notice }) {
    this.status = {
      ...status,
      generation: fromWire(status.generation),
      ...Object.fromEntries(BOXES.map((name) => [name, boxFromWire(status[name])])),
    };
    if (picture) {
      this.picture = unpack(picture, payload);
      const rest = payload.subarray(PALETTE_BYTES + this.picture.values.length);
      this.piece = piece ? unpack(piece, rest) : null;
      this.legend = legend ?? null;
    }
    this.dispatchEvent(new Event("status"));
    if (notice) this.dispatchEvent(new CustomEvent("problem", { detail: notice }));
  }
}

function unpack(picture, bytes) {
  return {
    ...picture,
    x: fromWire(picture.x),
    y: fromWire(picture.y),
    palette: bytes.slice(0, PALETTE_BYTES), // Red, green, blue and alpha for each value.
    values: bytes.subarray(PALETTE_BYTES, PALETTE_BYTES + picture.width * picture.height),
  };
}
