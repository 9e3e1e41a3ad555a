// Decides where the camera looks: at what is opened, at what is followed, and at a pattern that
// going back, or a new grid, has taken out of sight.

import { boxToWire } from "./numbers.js";

const AROUND_ORIGIN = { x: -12n, y: -12n, width: 24n, height: 24n };

export class Framing {
  #viewer;
  #before = null; // The status that the camera was last aimed for.

  constructor(viewer) {
    this.#viewer = viewer;
    const { camera, feed, parts, memory } = viewer;
    const observer = new ResizeObserver(() => this.#measure());
    for (const part of [parts.board, parts.clear]) observer.observe(part);
    viewer.listen(viewer.signal, "abort", () => observer.disconnect());
    viewer.listen(feed, "status", () => this.#aim(feed.status));
    viewer.listen(window, "pagehide", () =>
      memory.keep({ opened: feed.status?.opened, camera: camera.save() }),
    );
  }

  fit() {
    const { box } = this.#viewer.feed.status;
    if (box) this.#viewer.camera.fit(box);
    else this.#fitGrid();
  }

  toggleFollow() {
    const { camera, feed } = this.#viewer;
    camera.following = !camera.following;
    if (camera.following) this.fit();
    feed.refresh();
    this.#viewer.repaint();
  }

  #fitGrid() {
    const { box, grid } = this.#viewer.feed.status;
    if (grid?.width && grid.height) this.#viewer.camera.fit(grid, 1);
    else this.#viewer.camera.fit(box ?? AROUND_ORIGIN);
  }

  #measure() {
    const { camera, feed, parts } = this.#viewer;
    const [board, clear] = [parts.board, parts.clear].map((it) => it.getBoundingClientRect());
    camera.resize([board.width, board.height], {
      start: [clear.x - board.x, clear.y - board.y],
      size: [clear.width, clear.height].map((pixels) => Math.max(pixels, 16)),
    });
    if (camera.following && feed.status?.followed) camera.follow(feed.status.followed);
  }

  #aim(status) {
    const { camera, feed, memory } = this.#viewer;
    const before = this.#before;
    this.#before = status;
    if (status.opened !== before?.opened) {
      camera.isSharp = feed.picture.scale?.count !== 256;
      this.#viewer.showControls(); // They may take room from the board.
      this.#measure();
      const remembered = before ? {} : memory.recall();
      if (remembered.opened === status.opened) camera.restore(remembered.camera);
      else this.#fitGrid();
    } else if (camera.following) {
      const box = status.followed ?? status.box;
      if (box) camera.follow(box);
      // A distance that suited the pattern later on may leave nothing to see of it now.
      const wentBack = status.generation < before.generation;
      if (box && wentBack && (!status.can.reset || !camera.shows(box))) camera.fit(box);
    } else if (`${boxToWire(status.grid)}` !== `${boxToWire(before.grid)}`) {
      if (!camera.shows(status.box ?? AROUND_ORIGIN)) this.#fitGrid();
    } else if (status.generation < before.generation && status.box && !camera.shows(status.box)) {
      if (!status.can.reset || (before.box && camera.shows(before.box))) this.fit();
    }
  }
}
