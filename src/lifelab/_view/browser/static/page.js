// The viewer as a page of its own, talking to the server over a WebSocket.
// A message is four bytes that give the length of a JSON header, the header, and a payload.

import { Link } from "./link.js";
import { mount } from "./viewer.js";

const LOST = "The connection to lifelab is lost. Is it still running?";
const RETRY_MS = 1000;
const IDLE_MS = 400; // How often a paused page looks for what another tab has done.

function pack(header, payload) {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const message = new Uint8Array(4 + text.length + payload.length);
  new DataView(message.buffer).setUint32(0, text.length);
  message.set(text, 4);
  message.set(payload, 4 + text.length);
  return message;
}

function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  return [JSON.parse(text), new Uint8Array(buffer, 4 + length)];
}

function connect(link) {
  const socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => link.open((header, payload) => socket.send(pack(header, payload)));
  socket.onmessage = (event) => link.receive(...unpack(event.data));
  socket.onclose = () => {
    link.close();
    setTimeout(connect, RETRY_MS, link);
  };
}

const fetchText = async (name) => (await fetch(name)).text();
const [markup, css] = await Promise.all(["viewer.html", "viewer.css"].map(fetchText));
const link = new Link();
const options = { markup, css, ownsPage: true, idleMs: IDLE_MS, lost: LOST };
mount(document.getElementById("viewer"), link, options);
connect(link);
