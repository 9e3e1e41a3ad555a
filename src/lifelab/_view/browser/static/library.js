// The ways to open a pattern: the built-in list, a new soup, a file, a drop and a paste.

export function attachLibrary(viewer) {
  const { parts, signal } = viewer;
  const listen = (target, type, listener) => target.addEventListener(type, listener, { signal });
  let largestFile = 0;

  const open = async (action, fields, options) => {
    if (await viewer.command(action, fields, options)) viewer.showPanel(null);
  };
  const openBlob = async (blob, name, complain = (message) => viewer.say(message)) => {
    if (blob.size > largestFile) {
      return complain(`${name} is over ${largestFile / 1e6} MB; give its path to lifelab instead.`);
    }
    try {
      const payload = new Uint8Array(await blob.arrayBuffer());
      await open("open", { name }, { payload, complain });
    } catch {
      complain(`${name} cannot be read as a file.`);
    }
  };
  const onSubmit = (form, submit) => {
    const error = form.querySelector(".error");
    form.onsubmit = (event) => {
      event.preventDefault();
      error.textContent = "";
      submit(form.elements, (message) => (error.textContent = message));
    };
  };

  listen(viewer.link, "open", async () => {
    const reply = await viewer.command("library");
    if (!reply) return;
    largestFile = reply.largestFile;
    const entries = reply.patterns.map(({ name, title, facts, cells }) => {
      const detail = facts.filter(Boolean).join(" · ");
      const entry = viewer.stamp("entry", { strong: title, span: detail });
      sketch(entry.querySelector("svg"), cells);
      entry.onclick = () => open("named", { name });
      return entry;
    });
    parts.catalogue.replaceChildren(...entries);
  });

  parts.search.oninput = () => {
    const words = parts.search.value.toLowerCase().split(/[\s-]+/);
    for (const entry of parts.catalogue.children) {
      entry.hidden = !words.every((word) => entry.textContent.toLowerCase().includes(word));
    }
  };

  onSubmit(parts.soup, ({ side, percent, torus }, complain) => {
    const fields = { side: side.valueAsNumber, percent: percent.valueAsNumber };
    open("soup", { ...fields, torus: torus.checked }, { complain });
  });
  onSubmit(parts.pasted, ({ text }, complain) => openBlob(new Blob([text.value]), "pasted text", complain));

  parts.browse.onclick = () => parts.file.click();
  parts.file.onchange = async () => {
    const [file] = parts.file.files;
    if (file) await openBlob(file, file.name);
    parts.file.value = ""; // So that the same file can be chosen again.
  };

  // With nothing editable in focus, browsers send a paste to the page's body.
  listen(document, "paste", (event) => {
    if (!viewer.hasFocus || viewer.root.activeElement?.matches("input, textarea")) return;
    event.preventDefault();
    openTransfer(event.clipboardData, "pasted text");
  });
  parts.app.ondragover = parts.app.ondragleave = parts.app.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    parts.drop.hidden = event.type !== "dragover";
    if (event.type === "drop") openTransfer(event.dataTransfer, "dropped text");
  };

  function openTransfer(transfer, name) {
    const [file] = transfer.files;
    openBlob(file ?? new Blob([transfer.getData("text/plain")]), file?.name ?? name);
  }
}

/** Draw a small pattern's [x, y] cells in the middle of an SVG element. */
function sketch(svg, cells) {
  const axes = [0, 1].map((axis) => cells.map((cell) => cell[axis]));
  const ranges = axes.map((values) => [Math.min(...values), Math.max(...values) + 1]);
  const side = 1.25 * Math.max(6, ...ranges.map(([low, high]) => high - low));
  const [left, top] = ranges.map(([low, high]) => (low + high - side) / 2);
  svg.setAttribute("viewBox", `${left} ${top} ${side} ${side}`);
  svg.firstChild.setAttribute("d", cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join(""));
}
