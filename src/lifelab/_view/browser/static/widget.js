// The viewer as an anywidget, talking to the kernel through the widget's model.
// A notebook has no address for the other modules, so their text comes in `model.get("files")`.

/** Import a module from `files`, pointing each relative import at a blob of that file. */
async function load(files, entry) {
  const addresses = new Map();
  const addressOf = (name) => {
    if (!addresses.has(name)) {
      const text = files[name].replace(/from "\.\/(.+?)"/g, (_, to) => `from "${addressOf(to)}"`);
      addresses.set(name, URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
    }
    return addresses.get(name);
  };
  try {
    return await import(addressOf(entry));
  } finally {
    addresses.forEach((address) => URL.revokeObjectURL(address));
  }
}

async function render({ model, el }) {
  const files = model.get("files");
  const [{ Link }, { mount }] = await Promise.all([
    load(files, "link.js"),
    load(files, "viewer.js"),
  ]);
  const host = el.appendChild(document.createElement("div"));
  host.style.height = "540px";
  host.dataset.lmSuppressShortcuts = "true"; // Keys pressed here are not JupyterLab's commands.

  const link = new Link();
  const receive = (header, [view = new Uint8Array()]) =>
    link.receive(header, new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  model.on("msg:custom", receive);
  const unmount = mount(host, link, { markup: files["viewer.html"], css: files["viewer.css"] });
  link.open((header, payload) => model.send(header, undefined, [payload.buffer]));

  return () => {
    unmount();
    model.off("msg:custom", receive);
    host.remove();
  };
}

export default { render };
