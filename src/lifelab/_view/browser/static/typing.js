// The two readouts that can be typed over: the rule and the generation.

import { update } from "./dom.js";

/** A box whose text is sent as `action`, and that shows a refusal beside itself. */
export class Typing {
  #viewer;
  #input;
  #action;
  #typed = false; // Whether it holds text that has not been sent.
  #sent = 0; // How many commands there had been when it was last sent.

  /** `fullText()` is what to edit. With `eager`, leaving the box sends it, as Enter does. */
  constructor(viewer, input, action, { fullText, eager = false }) {
    [this.#viewer, this.#input, this.#action] = [viewer, input, action];
    const { form } = input;
    input.onfocus = () => {
      if (this.#typed || this.#isRefused) return;
      input.value = fullText();
      input.select();
    };
    input.oninput = () => {
      this.#typed = true;
      this.#complain("");
    };
    input.onblur = () => {
      if (!document.hasFocus()) return; // The user is in another window, and may come back.
      if (eager && this.#typed) this.#send();
      this.#typed = false;
      viewer.repaint();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (await this.#send({ live: event.submitter?.value === "live" })) viewer.focus();
    };
    form.onkeydown = (event) => {
      if (event.key === "Escape") this.#revert();
    };
    viewer.listen(viewer, "command", () => this.#isRefused && this.#revert());
    for (const type of ["pointerdown", "keydown"]) {
      viewer.listen(
        viewer.parts.app,
        type,
        (event) => {
          if (this.#isRefused && !form.contains(event.target)) this.#revert();
        },
        { capture: true },
      );
    }
  }

  show(text) {
    const inUse = this.#viewer.root.activeElement === this.#input || this.#isRefused;
    if (!inUse && this.#viewer.feed.comesAfter(this.#sent)) update(this.#input, "value", text);
  }

  get #isRefused() {
    return this.#input.ariaInvalid === "true";
  }

  async #send(more) {
    this.#typed = false;
    const complain = (message, refusal) => this.#complain(message, refusal?.offer);
    const viewer = this.#viewer;
    const asked = viewer.command(this.#action, { text: this.#input.value, ...more }, { complain });
    this.#sent = viewer.feed.commands;
    // With no connection the text is not at fault, and the page says so elsewhere.
    const isOver = (await asked) || !viewer.link.isOpen;
    if (isOver) this.#complain("");
    viewer.repaint();
    return isOver;
  }

  #revert() {
    this.#typed = false;
    this.#complain("");
    this.#viewer.repaint();
  }

  #complain(message, offer) {
    const bubble = this.#input.form.querySelector(".bubble");
    this.#input.ariaInvalid = message !== "";
    bubble.hidden = message === "";
    bubble.querySelector(".error").textContent = message;
    for (const button of bubble.querySelectorAll("button")) button.hidden = button.value !== offer;
  }
}
