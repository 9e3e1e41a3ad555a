"""The viewer in a real Chromium: as a page, and as a widget in JupyterLab."""

import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from reference import reference_pattern

import lifelab
from lifelab._view.browser.server import Server
from lifelab._view.palette import palette

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)  # A first step may have to compile its engine.

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
PIXELS = """(canvas, points) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return points.map(([x, y]) =>
        [...copy.getImageData(canvas.width / 2 + x, canvas.height / 2 + y, 1, 1).data].slice(0, 3));
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def view(browser):
    """Give a function that serves a pattern and opens its page, which must log no error."""
    errors = []
    with ExitStack() as stack:

        def view(pattern, **options):
            server = stack.enter_context(Server(pattern))
            options = {"viewport": {"width": 900, "height": 600}} | options
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", errors.append)
            page.on("console", lambda line: line.type == "error" and errors.append(line.text))
            page.goto(server.address)
            expect(page.locator("#population")).to_have_text(f"{pattern.population:,}")
            return page

        yield view
    assert errors == []


def eventually(read, expected):
    deadline = time.monotonic() + 60
    while (actual := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert actual == expected


def at(page, x, y):
    """Return the place on the page of the cell (x, y) from the middle of the board."""
    box, size = page.locator("#board").bounding_box(), cell_size(page)
    return (
        box["x"] + box["width"] / 2 + (x + 0.25) * size,
        box["y"] + box["height"] / 2 + (y + 0.25) * size,
    )


def painted(page, state=1, rule="B3/S23", theme="light"):
    """Return the cells near the middle of the canvas that have a state's colour."""
    cells = [(x, y) for x in range(-6, 7) for y in range(-6, 7)]
    size = cell_size(page)
    points = [[(x + 0.25) * size, (y + 0.25) * size] for x, y in cells]
    colours = page.locator("#board").evaluate(PIXELS, points)
    wanted = palette(lifelab.Rule(rule), 0, theme)[state].tolist()
    return {cell for cell, colour in zip(cells, colours, strict=True) if colour == wanted}


def download(page, kind):
    page.locator("[data-action=save]").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name=kind).click()
    return saved.value.path().read_bytes()


def enter(page, field, text):
    page.locator(field).fill(text)
    page.keyboard.press("Enter")


def position(page, point):
    page.mouse.move(*point)
    return page.locator("#position").text_content()


def cell_size(page):
    return int(page.locator("#scale").text_content().removesuffix(" px a cell"))


def empty():
    return lifelab.Pattern.from_numpy([[0]])


def test_draw_a_glider_and_step_it(view):
    page = view(empty())
    page.locator("#draw").click()
    page.mouse.click(*at(page, 1, 0))
    page.mouse.click(*at(page, 2, 1))
    page.mouse.move(*at(page, 0, 2))
    page.mouse.down()
    page.mouse.move(*at(page, 2, 2))
    page.mouse.up()
    eventually(lambda: painted(page), GLIDER)

    page.get_by_role("button", name="Step", exact=True).click()
    second = {(0, 1), (2, 1), (1, 2), (2, 2), (1, 3)}
    eventually(lambda: painted(page), second)
    page.keyboard.type("...")
    eventually(lambda: painted(page), {(x + 1, y + 1) for x, y in GLIDER})
    page.keyboard.type(",,,")
    eventually(lambda: painted(page), second)
    page.keyboard.press("r")
    eventually(lambda: painted(page), GLIDER)

    page.keyboard.press("Control+z")
    eventually(lambda: painted(page), {(1, 0), (2, 1)})
    page.keyboard.press("e")
    page.mouse.click(*at(page, 1, 0))
    page.keyboard.press("t")
    eventually(lambda: painted(page, theme="dark"), {(2, 1)})


def test_paste_run_reload_and_save(view):
    page = view(empty(), permissions=["clipboard-write"])
    markup = "<img src=x onerror=alert(1)>"
    text = f"#N {markup}\n#C <b>bold</b>\nx = 3, y = 3, rule = B36/S23\nb2o$2o$bo!"
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")
    expect(page.locator("#title")).to_have_text(markup)
    expect(page.locator("#comments")).to_have_text("<b>bold</b>")
    enter(page, "#generation", "2^3")
    expect(page.locator("#generation")).to_have_value("8")
    page.keyboard.press("ArrowLeft")
    place = position(page, (300, 300))

    page.reload()
    expect(page.locator("#generation")).to_have_value("8")
    expect(page.locator("#rule")).to_have_value("B36/S23")
    assert position(page, (300, 300)) == place
    box, states = reference_pattern(lifelab.loads(text), 8)
    for kind in ("RLE", "Macrocell"):
        saved = lifelab.loads(download(page, kind))
        assert (saved.generation, saved.population) == (8, states.sum())
        assert np.array_equal(saved.to_numpy(box), states)
    picture = np.asarray(Image.open(io.BytesIO(download(page, "PNG"))).convert("RGB"))
    alive = (picture == palette(saved.rule, 0)[1]).all(axis=2)
    assert alive.sum() == saved.population * (cell_size(page) - 1) ** 2


def test_a_bad_rule_is_explained_in_place(view):
    page = view(lifelab.loads("4o$4o!"))
    with pytest.raises(lifelab.LifelabError) as refusal:
        lifelab.Rule("B9/S23")
    enter(page, "#rule", "B9/S23")
    expect(page.locator("#ruleError")).to_have_text(str(refusal.value))
    enter(page, "#rule", "/2/3")
    expect(page.locator("#ruleError")).to_be_hidden()
    expect(page.locator("#states")).to_be_visible()
    page.keyboard.press(".")
    dying = {(x, y) for x in range(-2, 2) for y in (-1, 0)}
    eventually(lambda: painted(page, state=2, rule="/2/3"), dying)


def test_the_library_and_a_dropped_file(view):
    page = view(empty())
    page.keyboard.press("o")
    page.locator("#search").fill("acorn")
    page.locator("#catalogue button:visible").click()
    expect(page.locator("#population")).to_have_text("7")

    page.keyboard.press("o")
    page.get_by_label("Side").fill("12")
    page.get_by_label("% alive").fill("100")
    page.get_by_role("button", name="New soup").click()
    expect(page.locator("#population")).to_have_text("144")
    expect(page.locator("#rule")).to_have_value("B3/S23:T12,12")

    make = "(text) => { const it = new DataTransfer(); it.items.add(new File([text], 'a.rle')); "
    for text, part, shown in [("3o!", "#population", "3"), ("x = 1\no%!", "#message", "a.rle:")]:
        transfer = page.evaluate_handle(make + "return it }", text)
        page.locator("#board").dispatch_event("drop", {"dataTransfer": transfer})
        expect(page.locator(part)).to_contain_text(shown)


def test_coordinates_are_exact_far_out(view):
    far = 2**80 + 1
    block = lifelab.loads("2o$2o!").translate(far, -far)
    page = view(block)
    page.keyboard.press("d")
    page.mouse.click(*at(page, 3, 2))
    expect(page.locator("#population")).to_have_text("5")
    assert set(lifelab.loads(download(page, "RLE")).cells()) == {
        *block.cells(),
        (far + 4, -far + 3),
    }
    place = f"x {far + 4:,}   y {-far + 3:,}"
    assert position(page, at(page, 3, 2)) == place
    for turn, scale in [(240, "cells a px"), (-240, f"{cell_size(page)} px a cell")]:
        for _ in range(9):
            page.mouse.wheel(0, turn)
        expect(page.locator("#scale")).to_contain_text(scale)
    assert position(page, at(page, 3, 2)) == place


def test_pause_interrupts_a_long_step(view):
    page = view(lifelab.soup(1024, 1024, seed=1, rule="B2/S:T"))
    enter(page, "#generation", "1e30")
    expect(page.locator("#progress")).to_be_visible()
    page.locator("#play").click()
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_follow_keeps_a_ship_in_view_in_the_systems_theme(view):
    page = view(lifelab.named("glider"), color_scheme="dark")
    page.keyboard.press("l")
    enter(page, "#generation", "4000")
    expect(page.locator("#generation")).to_have_value("4,000")
    eventually(lambda: len(painted(page, theme="dark")), 5)


def test_a_finger_draws_and_two_pinch(view):
    page = view(empty(), has_touch=True, viewport={"width": 390, "height": 700})
    page.locator("#draw").tap()
    page.touchscreen.tap(200, 300)
    expect(page.locator("#population")).to_have_text("1")
    before = cell_size(page)
    devtools = page.context.new_cdp_session(page)
    for kind, reach in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)]:
        fingers = [{"x": 200 + side * reach, "y": 300} for side in (-1, 1) if reach]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    eventually(lambda: cell_size(page) // 2, before)
    assert lifelab.loads(download(page, "RLE")).population == 1


def test_a_browser_without_the_token_is_turned_away(browser):
    with Server(empty()) as server, browser.new_context() as context:
        page = context.new_page()
        assert page.goto(server.address.rsplit("/", 2)[0]).status == 403
        expect(page.locator("#board")).to_have_count(0)


@pytest.fixture
def notebook(tmp_path):
    """Give the address of a JupyterLab notebook whose one cell shows a glider."""
    pytest.importorskip("anywidget")
    pytest.importorskip("jupyterlab")
    source = "import lifelab; lifelab.named('glider').show()"
    cell = {"cell_type": "code", "id": "a", "source": source, "metadata": {}, "outputs": []}
    content = {
        "cells": [cell | {"execution_count": None}],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    (tmp_path / "life.ipynb").write_text(json.dumps(content))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    environment["JUPYTER_TOKEN"] = token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]

    def addresses():
        texts = [path.read_text() for path in tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")]
        return [json.loads(text)["url"] for text in texts if text]

    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            eventually(lambda: len(addresses()), 1)
            yield f"{addresses()[0]}lab/tree/life.ipynb?token={token}"
        finally:
            process.terminate()


def test_the_widget_runs_in_jupyterlab(browser, notebook):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.goto(notebook)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.locator(".jp-Cell .cm-content").click()
        page.keyboard.press("Control+Enter")
        expect(page.locator("#population")).to_have_text("5")
        centred = {(x - 1, y - 1) for x, y in GLIDER}
        eventually(lambda: painted(page), centred)
        page.locator("#board").click()
        page.keyboard.type("....dd")  # In the notebook itself, "dd" deletes the cell.
        eventually(lambda: painted(page), GLIDER)
        page.mouse.click(*at(page, -3, -3))
        expect(page.locator("#population")).to_have_text("6")
        assert lifelab.loads(download(page, "RLE")).generation == 4
        context.grant_permissions(["clipboard-write"])
        page.evaluate("navigator.clipboard.writeText('3o!')")
        page.keyboard.press("ControlOrMeta+v")
        expect(page.locator("#population")).to_have_text("3")
