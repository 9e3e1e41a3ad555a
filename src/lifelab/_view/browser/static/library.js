// The ways to get a board: a model, the built-in list, a new soup, some text, a file and a drop.
// A file or a soup replaces the board. A built-in or text floats, unless it is asked to open
// or the board is an array.

import { onSubmit, sketch, stamp } from "./dom.js";

const QUESTIONS = {
  alive: "Which cells are alive?",
  format: "How should it be read?",
  member: "Which pattern?",
};

export class Library {
  #viewer;
  #largestFile = 0;

  constructor(viewer) {
    this.#viewer = viewer;
    const { parts } = viewer;
    viewer.listen(viewer.link, "open", () => this.#fill());
    parts.search.oninput = () => this.#filter();

    onSubmit(parts.soup, ({ side, percent, torus }, complain) => {
      const fields = { side: side.valueAsNumber, percent: percent.valueAsNumber };
      this.#open("soup", { ...fields, torus: torus.checked }, { complain });
    });
    onSubmit(parts.pasted, ({ text }, complain, button) => {
      if (button.value === "place") this.paste(new Blob([text.value]), complain);
      else this.#openBlob(new Blob([text.value]), complain);
    });

    parts.browse.onclick = () => parts.file.click();
    parts.file.onchange = async () => {
      const [file] = parts.file.files;
      if (file) await this.#openBlob(file);
      parts.file.value = ""; // So that the same file can be chosen again.
    };
    parts.app.ondragover =
      parts.app.ondragleave =
      parts.app.ondrop =
        (event) => {
          event.preventDefault();
          event.stopPropagation();
          parts.drop.hidden = event.type !== "dragover";
          if (event.type !== "drop") return;
          const [file] = event.dataTransfer.files;
          viewer.panels.show(null);
          this.#openBlob(file ?? new Blob([event.dataTransfer.getData("text/plain")]));
        };
  }

  paste(blob, complain) {
    if (this.#viewer.feed.status?.arrays) return this.#openBlob(blob, complain);
    return this.#upload(blob, complain, (...request) => this.#float(...request));
  }

  #openBlob(blob, complain) {
    const open = (fields, options) =>
      this.#open("open", { ...fields, pasted: !blob.name }, options);
    return this.#upload(blob, complain, open);
  }

  /** Give a file to `send(fields, options)`. If it can be read in several ways, ask which. */
  async #upload(blob, complain = (message) => this.#viewer.say(message), send) {
    const file = await this.#read(blob, complain);
    const attempt = (answers, refuse) =>
      send(
        { name: file.name, answers },
        {
          payload: file.payload,
          complain: (message, { choice }) => {
            if (!choice || choice.option in answers) return refuse(message);
            const again = (value) =>
              attempt({ ...answers, [choice.option]: value }, (text) => this.#viewer.say(text));
            this.#ask(message, choice, again);
          },
        },
      );
    if (file) await attempt({}, complain);
  }

  #ask(doubt, { option, values }, choose) {
    const { parts, panels } = this.#viewer;
    parts.question.textContent = QUESTIONS[option];
    parts.doubt.textContent = doubt;
    const buttons = values.map((value) =>
      Object.assign(stamp(parts.answer, { strong: value }), { onclick: () => choose(value) }),
    );
    parts.answers.replaceChildren(...buttons);
    panels.show("choice");
  }

  async #read(blob, complain) {
    const name = blob.name ?? "pasted text";
    if (blob.size > this.#largestFile) {
      complain(`${name} is over ${this.#largestFile / 1e6} MB; give its path to lifelab instead.`);
      return null;
    }
    try {
      return { name, payload: new Uint8Array(await blob.arrayBuffer()) };
    } catch {
      complain(`${name} cannot be read as a file.`);
      return null;
    }
  }

  async #open(action, fields, options) {
    if (await this.#viewer.command(action, fields, options)) this.#viewer.panels.show(null);
  }

  async #float(fields, options) {
    if (await this.#viewer.editor.paste(fields, options)) this.#viewer.panels.show(null);
  }

  async #fill() {
    const { parts, feed } = this.#viewer;
    const reply = await this.#viewer.command("library", {}, { quiet: true });
    if (!reply) return;
    this.#largestFile = reply.largestFile;
    const entries = reply.patterns.map(({ name, title, facts, cells }) => {
      const detail = facts.filter(Boolean).join(" · ");
      const entry = stamp(parts.builtIn, { strong: title, span: detail });
      const [place, open] = entry.querySelectorAll("button");
      entry.dataset.words = plain(`${name} ${title} ${detail}`);
      sketch(entry.querySelector("svg"), cells);
      open.onclick = () => this.#open("named", { name });
      place.onclick = () => (feed.status.arrays ? open.click() : this.#float({ named: name }));
      open.ariaLabel = `Open ${title}`;
      return entry;
    });
    const models = reply.models.map(([name, title, summary]) => {
      const button = stamp(parts.model, { span: title });
      button.title = `${title}: ${summary}`;
      button.dataset.words = plain(`model ${name} ${title} ${summary}`);
      button.value = name;
      button.onclick = () => this.#open("model", { name });
      return button;
    });
    parts.catalogue.replaceChildren(...entries);
    parts.models.replaceChildren(...models);
    this.#filter();
  }

  #filter() {
    const { search, models, catalogue, unmatched } = this.#viewer.parts;
    const words = search.value.split(/\s+/).map(plain);
    const entries = [...models.children, ...catalogue.children];
    for (const entry of entries) {
      entry.hidden = !words.every((word) => entry.dataset.words.includes(word));
    }
    unmatched.hidden = entries.some((entry) => !entry.hidden);
  }
}

const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N} ]/gu, "");
