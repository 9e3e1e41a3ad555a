"""The viewer's frame rates in headless Chromium at 1280 x 720, or with --minutes, its memory.

A frame counts when a new picture from the server is painted. Moving an old one does not count.
Chromium is driven over its DevTools socket, since a driver has it copy out every WebSocket message,
which costs more than the viewer does.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from harness import GOLLY_PATTERNS, LIFELAB, print_machine, print_table
from websockets.sync.client import connect

import lifelab

CHROMIUM = [
    "chromium",
    "--headless",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

# The page calls putImageData once for each new picture, from within an animation frame.
PROBES = """
let pictures = 0;
const context = OffscreenCanvasRenderingContext2D.prototype;
const put = context.putImageData;
context.putImageData = function (...values) {
    pictures++;
    put.apply(this, values);
};
const part = (id) => document.getElementById("viewer")?.shadowRoot?.getElementById(id);
const read = (id) => part(id)?.value ?? part(id)?.textContent;
const press = (key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

async function frameRate(seconds, panning) {
    const square = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp"];
    const [start, before] = [performance.now(), pictures];
    for (let tick = 0; tick % 12 || performance.now() < start + 1000 * seconds; tick++) {
        if (panning) press(square[Math.floor(tick / 3) % 4]);
        await new Promise(requestAnimationFrame);
    }
    return (1000 * (pictures - before)) / (performance.now() - start);
}
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "the viewer did not respond"
        time.sleep(0.05)
    return result


@contextmanager
def running(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


class Browser:
    """One tab of a Chromium that lives as long as `stack`."""

    def __init__(self, stack):
        profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.process = stack.enter_context(running([*CHROMIUM, f"--user-data-dir={profile}"]))
        announced = Path(profile, "DevToolsActivePort")
        port, path = wait_for(lambda: announced.exists() and announced.read_text().split())
        self.socket = stack.enter_context(connect(f"ws://127.0.0.1:{port}{path}", proxy=None))
        self.session = {}
        self.version = self.call("Browser.getVersion")["product"]
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        screen = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Page.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=PROBES)

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params, **self.session}))
        return next(reply for reply in map(json.loads, self.socket) if "id" in reply)["result"]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True)
        return reply["result"].get("value")

    def read(self, part):
        return self.evaluate(f"read({part!r})")

    def press(self, keys):
        self.evaluate(f"[...{keys!r}].forEach(press)")

    @contextmanager
    def viewing(self, *arguments):
        """Run `lifelab view`, open its page, and give its process."""
        with running([*LIFELAB, "view", "--no-browser", *map(str, arguments)]) as server:
            self.call("Page.navigate", url=server.stdout.readline().strip())
            wait_for(lambda: self.read("population"))
            yield server

    def count(self, part):
        return int(self.read(part).replace(",", ""))

    def play(self, start=0):
        """Play at 60 generations a second, once a faster run has warmed the engine up."""
        self.press("]]]] ")
        wait_for(lambda: self.count("generation") > start)
        self.press("[[[")

    def row(self, work, seconds, *, panning=False):
        rate = self.evaluate(f"frameRate({seconds}, {json.dumps(panning)})")
        return work, self.read("scale"), f"{rate:.0f}"


# From the nearest zoom, each step out is a whole power of two: the most pixels that a frame has.
ONE_PIXEL_A_CELL = "+" * 16 + "-" * 6


def soup_rows(browser):
    # By generation 1000 a soup on the plane has moved to another engine.
    for grid, rule, start in [("torus", "B3/S23:T", 0), ("plane", "B3/S23", 1000)]:
        with browser.viewing("soup:4096x4096", "--seed", 1, "--rule", rule):
            browser.play(start)
            for keys in ["f", ONE_PIXEL_A_CELL, "-"]:
                browser.press(keys)
                engine = browser.read("engine")
                yield browser.row(f"running 4096 x 4096 soup, {grid}, {engine}", 1.5)
            browser.press(" ")
            wait_for(lambda: browser.evaluate("part('play').ariaPressed") == "false")
            generation, population = browser.count("generation"), browser.count("population")
        soup = lifelab.soup(4096, 4096, seed=1, rule=rule)
        assert population == soup.evolve(generation, engine="dense").population


def galaxy_rows(browser):
    with browser.viewing(GOLLY_PATTERNS / "HashLife" / "metapixel-galaxy.mc.gz"):
        for keys in [ONE_PIXEL_A_CELL + "++++", "--", "--", *"------", "--"]:
            browser.press(keys)
            yield browser.row("panning over metapixel-galaxy", 1, panning=True)


def model_rows(browser):
    with browser.viewing("forest-fire", "--seed", 1):
        browser.press("]")
        wait_for(lambda: browser.count("generation") > 60)
        yield browser.row("running the forest fire, 384 x 256, with its curves", 1.5)

    from lifelab._models import gray_scott

    with tempfile.TemporaryDirectory() as folder:
        gray_scott.start(seed=1, side=1024).save(saved := Path(folder, "large.npz"))
        with browser.viewing(saved, "--rule", gray_scott.__file__):
            browser.press("] ")
            wait_for(lambda: browser.count("generation") > 60)
            for keys in ["f", ONE_PIXEL_A_CELL, "f]]]]"]:
                browser.press(keys)
                time.sleep(0.3)
                pace = browser.read("pace")
                yield browser.row(f"running Gray-Scott, 1024 x 1024, {pace}", 1.5)


def memory_rows(browser, minutes):
    with browser.viewing("soup:128x128", "--seed", 1, "--rule", "B34/S34:T") as server:
        browser.play()
        chromium = psutil.Process(browser.process.pid)
        for minute in range(minutes + 1):
            time.sleep(60 if minute else 0)
            groups = [[psutil.Process(server.pid)], [chromium, *chromium.children(recursive=True)]]
            sizes = [sum(each.memory_full_info().uss for each in group) for group in groups]
            yield minute, browser.read("generation"), *(f"{size / 1e6:.0f}" for size in sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, help="play for so long, and watch the memory")
    parser.add_argument("--models", action="store_true", help="measure only the models")
    minutes, only_models = vars(parser.parse_args()).values()
    print_machine()
    with ExitStack() as stack:
        browser = Browser(stack)
        print(f"{browser.version}, headless, 1280 x 720\n")
        if minutes:
            headings = ["Minute", "Generation", "Server, private MB", "Chromium, private MB"]
            print_table(headings, memory_rows(browser, minutes))
        else:
            parts = [model_rows] if only_models else [soup_rows, model_rows, galaxy_rows]
            rows = (each for part in parts for each in part(browser))
            print_table(["Work", "Zoom", "Frames a second"], rows)


if __name__ == "__main__":
    main()
