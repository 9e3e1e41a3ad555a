// Downloads: the whole pattern as the session encodes it, or the board as it looks.

const DOWNLOAD_GRACE_MS = 60_000;

export function attachSaving(viewer) {
  for (const button of viewer.root.querySelectorAll("[data-suffix]")) {
    button.onclick = async () => {
      viewer.panels.show(null);
      const suffix = button.dataset.suffix;
      const blob = await (suffix === ".png" ? viewer.photograph() : encode(viewer, suffix));
      const stem = (viewer.feed.status?.name ?? "").replace(
        /\.(rle|mc|cells|lif|npz|py)(\.gz)?$/i,
        "",
      );
      const words = stem.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["pattern"];
      if (blob) download(blob, words.join("-").slice(0, 80) + suffix);
    };
  }
}

async function encode(viewer, suffix) {
  const reply = await viewer.command("save", { suffix });
  return reply && new Blob([reply.payload], { type: "application/octet-stream" });
}

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_GRACE_MS);
}
