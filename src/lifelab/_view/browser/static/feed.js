// The stream of frames. One request is in flight at a time, and each lets the session do one
// slice of work, so a command waits for one slice at most.

import { boxFromWire, fromWire } from "./numbers.js";

const SHORTEST_GAP_MS = 12;
const PALETTE_BYTES = 256 * 4;

/** Fires "status" after every reply, and "problem" with a message. */
export class Feed extends EventTarget {
  status = null;
  picture = null;
  #inFlight = false;
  #link;
  #view;
  #lastView = "";
  #lastAsked = -Infinity;
  #stale = false;
  #timer;

  /** `view()` returns the window and theme to ask for, or null while nobody can see it. */
  constructor(link, view) {
    super();
    this.#link = link;
    this.#view = view;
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
    const key = JSON.stringify(view);
    const known = key === this.#lastView ? this.status.version : null;
    this.#stale = false;
    this.#inFlight = true;
    this.#lastAsked = performance.now();
    let wait = null;
    try {
      const reply = await this.#link.ask("frame", { ...view, known });
      this.#lastView = key;
      this.#take(reply);
      wait = reply.wait;
    } catch (error) {
      this.dispatchEvent(new CustomEvent("problem", { detail: error.message }));
    }
    this.#inFlight = false;
    if (this.#stale) this.#schedule(0);
    else if (wait !== null) this.#schedule(wait * 1000);
  }

  #take({ status, picture, payload, problem }) {
    this.status = {
      ...status,
      generation: fromWire(status.generation),
      population: fromWire(status.population),
      box: boxFromWire(status.box),
      grid: boxFromWire(status.grid),
    };
    if (picture) {
      this.picture = {
        ...picture,
        x: fromWire(picture.x),
        y: fromWire(picture.y),
        palette: payload.slice(0, PALETTE_BYTES), // Red, green, blue and alpha for each value.
        values: payload.subarray(PALETTE_BYTES),
      };
    }
    this.dispatchEvent(new Event("status"));
    if (problem) this.dispatchEvent(new CustomEvent("problem", { detail: problem }));
  }
}
