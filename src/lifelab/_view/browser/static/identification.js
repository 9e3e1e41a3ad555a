// "What is this?" The session works on the answer apart from the pattern, which may play on.
// The page looks for it now and then, and closing the panel gives the question up.

import { sentence, sketch, stamp } from "./dom.js";
import { boxToWire, brief, exact } from "./numbers.js";

const LOOK_MS = 150;

export function attachIdentification(viewer) {
  const { parts, panels, editor, feed } = viewer;
  let latest = null; // The question on show: what it is `about`, and if that was `playing`.

  // What an answer is true of. One about a pattern in play holds for the generation that it names.
  const subjectOf = ({ edition, selection, generation }, playing) =>
    `${edition} ${boxToWire(selection)} ${playing || generation}`;

  const show = ({ sentence: text, objects = [] }) => {
    parts.finding.textContent = sentence(text);
    parts.objects.replaceChildren(
      ...objects.map(({ count, name, code, cells }) => {
        const texts = { strong: `${exact(count)} × ${name || "unnamed"}`, span: code };
        const entry = stamp(parts.object, texts);
        sketch(entry.querySelector("svg"), cells);
        return entry;
      }),
    );
  };

  async function ask(question) {
    const asked = (latest = { playing: feed.status.playing });
    const subject = editor.selection ? "The selection, taken alone," : "The board";
    parts.subject.textContent = `${subject} at generation ${brief(feed.status.generation)}`;
    for (const name of ["identify", "census"]) parts[name].ariaPressed = name === question;
    show({ sentence: "working it out… The first time after installing can take half a minute." });
    try {
      const { number } = await viewer.link.ask(question);
      asked.commands = feed.outdate();
      feed.refresh();
      while (asked === latest && !viewer.signal.aborted) {
        const { finding } = await viewer.link.ask("finding", { number });
        if (finding && asked === latest) return show(finding);
        await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
      }
    } catch (error) {
      if (asked === latest) show({ sentence: error.message });
    }
  }

  function forget() {
    if (latest) viewer.command("forget", {}, { quiet: true });
    latest = null;
  }

  parts.identify.onclick = () => ask("identify");
  parts.census.onclick = () => ask("census");
  viewer.listen(panels, "change", () => {
    if (panels.current === "identification") return ask("identify");
    forget();
  });
  viewer.listen(feed, "status", () => {
    if (!latest?.commands || !feed.comesAfter(latest.commands)) return;
    const about = subjectOf(feed.status, latest.playing);
    if ((latest.about ??= about) === about) return;
    forget();
    parts.subject.textContent = "";
    parts.identify.ariaPressed = parts.census.ariaPressed = false;
    show({ sentence: "the board has changed. Ask again." });
  });
}
