// The panels that open over the board, one at a time, and the three that are only text:
// what is written about the pattern, a model's code, and the position to go to.

import { onSubmit, update } from "./dom.js";
import { exact, fromWire } from "./numbers.js";

/** Fires "change". */
export class Panels extends EventTarget {
  current = null;
  #viewer;
  #typedIn = new Set(); // The fields of the name and comments that have not been sent.

  constructor(viewer) {
    super();
    this.#viewer = viewer;
    this.#attachAbout();
    this.#attachPosition();
    this.#attachCode();
    viewer.listen(viewer, "command", () => this.#clearErrors());
  }

  get hasDraft() {
    return this.#typedIn.size > 0;
  }

  show(name) {
    const { root } = this.#viewer;
    this.#viewer.focus();
    if (name === this.current) return;
    this.current = name;
    if (name) this.#viewer.say(""); // A message would lie over the panel.
    for (const panel of root.querySelectorAll(".panel")) {
      panel.hidden = panel.id !== name;
      root.querySelector(`[data-action=${panel.id}]`)?.setAttribute("aria-expanded", !panel.hidden);
      if (!panel.hidden) panel.focus({ preventScroll: true });
    }
    this.#clearErrors();
    this.dispatchEvent(new Event("change"));
    this.#viewer.repaint();
  }

  toggle(name) {
    this.show(this.current === name ? null : name);
  }

  /** Move to the open panel's first text box, if any, so that letters are not shortcuts. */
  startTyping() {
    const field = this.#viewer.parts[this.current]?.querySelector("input");
    field?.focus();
    field?.select();
  }

  #clearErrors() {
    for (const error of this.#viewer.root.querySelectorAll(".panel .error")) error.textContent = "";
  }

  /** What is typed takes effect when the panel closes, however it does. */
  #attachAbout() {
    const viewer = this.#viewer;
    const { about, omitted } = viewer.parts;
    const { name, author, comments } = about.elements;

    const fill = async () => {
      [name.value, author.value] = [viewer.feed.status.name, viewer.feed.status.author];
      [comments.value, comments.readOnly] = ["", true];
      const reply = await viewer.command("about");
      if (!reply) return;
      for (const field of [name, author, comments]) {
        if (!this.#typedIn.has(field)) update(field, "value", reply[field.name]);
      }
      comments.readOnly = reply.omitted > 0;
      omitted.hidden = reply.omitted === 0;
      omitted.firstElementChild.textContent = exact(reply.omitted);
    };
    const apply = () => {
      const typed = (field) => (this.#typedIn.has(field) ? field.value : null);
      const fields = {
        name: typed(name),
        author: typed(author),
        comments: typed(comments) !== null,
      };
      const payload = new TextEncoder().encode(typed(comments) ?? "");
      this.#typedIn.clear();
      viewer.command("describe", fields, { payload });
    };

    about.oninput = ({ target }) => this.#typedIn.add(target);
    about.onsubmit = (event) => {
      event.preventDefault();
      this.show(null);
    };
    this.addEventListener("change", () => {
      if (this.hasDraft) apply();
      if (this.current === "about") fill();
    });
  }

  #attachCode() {
    const viewer = this.#viewer;
    const { source } = viewer.parts;
    this.addEventListener("change", async () => {
      if (this.current !== "code") return;
      source.value = "";
      source.focus();
      source.value = (await viewer.command("code"))?.code ?? "";
      source.setSelectionRange(0, 0);
      source.scrollTop = 0;
    });
  }

  #attachPosition() {
    const viewer = this.#viewer;
    const { x, y } = viewer.parts.position.elements;

    this.addEventListener("change", () => {
      if (this.current !== "position") return;
      [x.value, y.value] = viewer.camera.middle.map(exact);
      this.startTyping();
    });

    onSubmit(viewer.parts.position, async (_, complain) => {
      const reply = await viewer.command("position", { x: x.value, y: y.value }, { complain });
      if (!reply) return;
      viewer.camera.visit(reply.cell.map(fromWire));
      this.show(null);
    });
  }
}
