"""The viewer's frame rates in headless Chromium at 1280 x 720, or with --minutes, its memory.

A frame counts when a new picture from the server is painted. Moving an old one does not count.
"""

import argparse
import shutil
import subprocess
from contextlib import contextmanager

import psutil
from harness import GOLLY_PATTERNS, LIFELAB, print_machine, print_table
from playwright.sync_api import expect, sync_playwright

import lifelab

# The page calls putImageData once for each new picture, from within an animation frame.
COUNT_PICTURES = """
window.pictures = 0;
const context = OffscreenCanvasRenderingContext2D.prototype;
const put = context.putImageData;
context.putImageData = function (...values) {
    window.pictures++;
    put.apply(this, values);
};
"""
MEASURE = """async ([seconds, panning]) => {
    const keys = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp"];
    const [start, before] = [performance.now(), window.pictures];
    for (let tick = 0; tick % 12 || performance.now() < start + 1000 * seconds; tick++) {
        const press = { key: keys[Math.floor(tick / 3) % 4], bubbles: true };
        if (panning) document.body.dispatchEvent(new KeyboardEvent("keydown", press));
        await new Promise(requestAnimationFrame);
    }
    return (1000 * (window.pictures - before)) / (performance.now() - start);
}"""


@contextmanager
def viewing(browser, *arguments):
    """Run `lifelab view`, and give its page and its process."""
    command = [*LIFELAB, "view", "--no-browser", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
                context.add_init_script(COUNT_PICTURES)
                page = context.new_page()
                page.goto(server.stdout.readline())
                expect(page.locator("#population")).not_to_be_empty()
                yield page, psutil.Process(server.pid)
        finally:
            server.terminate()


def play(page):
    """Start playing at 60 steps a second, and wait until the engine is warm."""
    page.keyboard.press("]")
    page.keyboard.press("Space")
    expect(page.locator("#generation")).not_to_have_value("0")
    page.wait_for_timeout(500)


def row(page, work, seconds, *, panning=False):
    rate = page.evaluate(MEASURE, [seconds, panning])
    return work, page.locator("#scale").text_content(), f"{rate:.0f}"


def number(text):
    return int(text.replace(",", ""))


def soup_rows(browser):
    for grid, rule in [("torus", "B3/S23:T"), ("plane", "B3/S23")]:
        with viewing(browser, "soup:4096x4096", "--seed", 1, "--rule", rule) as (page, _):
            play(page)
            work = f"running 4096 x 4096 soup, {grid}"
            yield row(page, work, 2)
            page.keyboard.type("++")
            yield row(page, work, 1.5)
            page.keyboard.press("Space")
            expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
            generation = number(page.locator("#generation").input_value())
            population = number(page.locator("#population").text_content())
        soup = lifelab.soup(4096, 4096, seed=1, rule=rule)
        assert population == soup.evolve(generation, engine="dense").population


def galaxy_rows(browser):
    with viewing(browser, GOLLY_PATTERNS / "HashLife" / "metapixel-galaxy.mc.gz") as (page, _):
        # From the nearest zoom, each step out is a whole power of two: the most pixels a frame.
        page.keyboard.type("+" * 16 + "--")
        for doublings in (2, 2, 1, 1, 1, 1, 1, 1, 2, 0):
            yield row(page, "panning over metapixel-galaxy", 1, panning=True)
            page.keyboard.type("-" * doublings)


def memory_rows(browser, minutes):
    devtools = browser.new_browser_cdp_session()
    with viewing(browser, "soup:128x128", "--seed", 1, "--rule", "B34/S34:T") as (page, server):
        play(page)
        for minute in range(minutes + 1):
            processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
            chromium = sum(psutil.Process(each["id"]).memory_info().rss for each in processes)
            sizes = [f"{size / 1e6:.0f}" for size in (server.memory_info().rss, chromium)]
            yield minute, page.locator("#generation").input_value(), *sizes
            if minute < minutes:
                page.wait_for_timeout(60_000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, help="play for so long, and watch the memory")
    minutes = parser.parse_args().minutes
    expect.set_options(timeout=120_000)
    print_machine()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}, headless, 1280 x 720\n")
        if minutes:
            headings = ["Minute", "Generation", "Server, MB", "Chromium's processes, MB"]
            print_table(headings, memory_rows(browser, minutes))
        else:
            rows = (each for rows in (soup_rows, galaxy_rows) for each in rows(browser))
            print_table(["Work", "Zoom", "Frames a second"], rows)


if __name__ == "__main__":
    main()
