// The viewer as an anywidget, talking to the kernel through the widget's model.
// A notebook has no address for the other modules, so their text comes in `model.get("files")`.

const LOST = "The connection to the kernel is lost. If it has restarted, run the cell again.";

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

  // Keys pressed here are not JupyterLab's commands, except the one that saves the notebook.
  const shareKey = ({ key, ctrlKey, metaKey }) => {
    const saves = (ctrlKey || metaKey) && key.toLowerCase() === "s";
    host.toggleAttribute("data-lm-suppress-shortcuts", !saves);
  };
  window.addEventListener("keydown", shareKey, { capture: true });

  const link = new Link();
  const send = (header, payload) => model.send(header, undefined, [payload.buffer]);
  const receive = (header, [view = new Uint8Array()]) => {
    if (!link.isOpen) link.open(send);
    link.receive(header, new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  };
  // The kernel has gone, or has come back: the event does not say which, but a reply would.
  const doubt = () => {
    link.close();
    try {
      send({ do: "hello" }, new Uint8Array());
    } catch {} // There is no kernel to send to.
  };
  const handlers = { "msg:custom": receive, comm_live_update: doubt, "comm:close": doubt };
  for (const each of Object.entries(handlers)) model.on(...each);
  const [markup, css] = [files["viewer.html"], files["viewer.css"]];
  const unmount = mount(host, link, { markup, css, lost: LOST });
  link.open(send);

  return () => {
    unmount();
    for (const each of Object.entries(handlers)) model.off(...each);
    window.removeEventListener("keydown", shareKey, { capture: true });
    host.remove();
  };
}

export default { render };
