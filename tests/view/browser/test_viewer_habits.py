"""What users do in the viewer without thinking must lose nothing, and leave nothing untrue."""

import io
import threading
import zipfile
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsers import eventually, in_one_browser
from page import Page
from PIL import Image
from visitor import GLIDER, moved
from websockets.sync.client import connect

import lifelab
from lifelab._view import player
from lifelab._view.browser.server import Server, encode_message
from lifelab._view.browser.session import Session
from lifelab._view.timeline import Opening

slow = pytest.mark.slow
BLOCK_AND_ROW = "2b2o$2b2o2$7o!"
NO_END_MARK = b"x = 3, y = 1\n3o"


def glider():
    return lifelab.named("glider")


def png(pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.rle", text)
    return file.getvalue()


def test_a_readers_warning_comes_with_the_files_name_every_time():
    page = Page(glider())
    for action in ["open", "open", "paste"]:
        assert page.ask(action, NO_END_MARK, name="cut.rle")["notice"].startswith("cut.rle:2: ")


@pytest.mark.parametrize(
    ("data", "option", "value", "population"),
    [
        (png([[0, 0, 255]]), "alive", "white", 1),
        (png([[0, 0, 255]]), "alive", "black", 2),
        (zipped(a="o!", b="3o!"), "member", "b.rle", 3),
        (b"x = 1, y = 1\no!", None, None, 1),
    ],
    ids=["white", "black", "zip", "plain"],
)
def test_the_page_is_asked_how_to_read_an_ambiguous_file(data, option, value, population):
    page = Page(glider())
    if option:
        refusal = page.ask("open", data, name="file")
        assert "--" not in refusal["error"]
        assert refusal["choice"]["option"] == option
        assert value in refusal["choice"]["values"]
    answers = {option: value} if option else {}
    assert page.do("open", data, name="file", answers=answers).population == population
    assert "error" in page.ask("open", data, name="file", answers={"folder": "."})


def test_stopping_does_not_wait_for_a_request():
    begun, may_end, ended = (threading.Event() for _ in range(3))

    class Busy(Session):
        def answer(self, request, payload=b""):
            begun.set()
            may_end.wait(60)
            ended.set()
            return {}, b""

    with Server(Busy(Opening(glider()))) as server:
        address = urlsplit(server.address)
        options = {"origin": f"http://{address.netloc}", "proxy": None}
        with connect(f"ws://{address.netloc}{address.path}socket", **options) as socket:
            socket.send(encode_message({"do": "about"}))
            begun.wait()
    assert not ended.is_set()
    may_end.set()


def test_pausing_a_step_back_stays_where_it_was(monkeypatch):
    monkeypatch.setattr(player, "_KEYFRAME_WORK", 1e9)
    page = Page(start := lifelab.soup(16, 16, seed=1, rule="B3/S23:T"))
    page.do("go", text="50")
    page.ask("step", forward=False)
    assert page.do("toggle").generation == 50
    assert page.do("step", forward=True) == start.evolve(51)


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ("HighLife", "B36/S23:T16,16"),
        ("HighLife:", "B36/S23"),
        ("B3/S23", "B3/S23"),
        ("HighLife:P20,20", "B36/S23:P20,20"),
    ],
)
def test_another_rule_keeps_the_grid_unless_it_names_one(typed, rule):
    page = Page(lifelab.soup(16, 16, seed=1, rule="B3/S23:T"))
    assert str(page.do("rule", text=typed).rule) == rule


@pytest.mark.parametrize("way", ["horizontal", "vertical"])
def test_what_is_followed_keeps_its_size_across_a_seam(way):
    page = Page(glider().translate(25, 20).with_rule("B3/S23:T64,64"))
    page.do("all")
    page.do("turn", how=way)
    for generation in range(0, 270, 3):
        page.do("go", text=str(generation))
        assert page.frame(follow=0)["status"]["followed"][2:] == ["3", "3"]


@slow
@in_one_browser
def test_closing_asks_only_while_an_edit_is_unsaved(view):
    user = view(Session(Opening(glider()), ends_with_page=True, notices=["a.rle:1: a doubt"]))
    user.sees("#message", "a.rle:1: a doubt")
    asks = "() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    user.go(4)
    assert not user.tab.evaluate(asks)
    user.press("Control+a", "Delete")
    eventually(lambda: user.tab.evaluate(asks))
    user.save()
    eventually(lambda: user.tab.evaluate(asks), False)


@slow
@in_one_browser
def test_the_page_warns_and_asks_about_files(view):
    user = view(glider())
    user.drop("cut.rle", NO_END_MARK)
    user.sees("#population", "3")
    user.reads("#message", "cut.rle:2")
    user.drop("dark.png", png([[0, 0, 0, 255]]))
    user.sees("#question", "Which cells are alive?")
    user.sees("#message", None)
    user.click("#answers button")
    user.sees("#population", "1")
    user.drop("both.zip", zipped(a="2o!", b="4o!"))
    user.click("#answers button:last-child")
    user.sees("#population", "4")
    user.sees("#choice", None)


@slow
def test_typing_in_a_panel_is_text_and_is_kept(view):
    user = view(glider())
    user.press("o", *"acorn")
    user.sees("#search", "acorn")
    user.press("Escape", "i", *"acorn")
    user.drag((790, 400))
    user.sees("#title", "acorn")
    user.press("i")
    user.fill("#about [name=author]", "Me")
    saved = user.saved()
    assert (saved.name, saved.author, set(saved.cells())) == ("acorn", "Me", GLIDER)
    assert saved.comments == glider().comments


@slow
@in_one_browser
def test_a_selection_floats_while_it_is_turned_or_moved(view):
    user = view(start := lifelab.loads(BLOCK_AND_ROW))
    user.survey()
    user.press("b")
    user.drag(user.at(0, 3), user.at(6, 3))
    user.press(">")
    user.sees("#extent", "1 \N{MULTIPLICATION SIGN} 7")
    user.tab.goto(user.server.address)
    user.sees("#extent", "1 \N{MULTIPLICATION SIGN} 7")
    user.press("<", "Enter")
    user.sees("#extent", "7 \N{MULTIPLICATION SIGN} 1")
    assert user.saved() == start

    block, row = set(start.crop((0, 0, 9, 2)).cells()), {(x, 3) for x in range(7)}
    user.press("b", "ArrowDown")
    assert set(user.saved().cells()) == block | moved(row, 0, 1)
    user.press("ArrowDown", ".")
    user.sees("#generation", "1")
    assert user.saved() == lifelab.loads("2b2o$2b2o4$7o!").evolve()
    picture = np.asarray(Image.open(io.BytesIO(user.save(".png")[1])).convert("RGB"))
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) == 3  # Paper, cells and lines.


@slow
@in_one_browser
def test_a_paste_waits_for_the_place_button_and_a_double_click_draws_nothing(view):
    user = view(session := Session(Opening(lifelab.loads("o!"))))
    user.survey()
    user.press("d")
    user.tab.move(*user.at(-4, 4))
    user.paste("2o$2o!")
    user.tab.move(*user.at(4, 4))
    eventually(lambda: session._editor.piece.box[:2], (3, 3))
    # Events made in the page come at once, however busy the machine is.
    user.ask(
        "#board",
        """(board) => {
            board.dispatchEvent(new PointerEvent("pointermove", { clientX: 400, clientY: 120 }));
            board.dispatchEvent(new PointerEvent("pointerleave"));
        }""",
    )
    user.click("[data-action=place]")
    user.shows(cells := {(0, 0), (3, 3), (3, 4), (4, 3), (4, 4)})
    user.sees("#population", "5")

    user.paste("obo!")
    x, y = user.at(-4, -4)
    for count, kind in [(n, kind) for n in (1, 2) for kind in ("mousePressed", "mouseReleased")]:
        press = {"x": x, "y": y, "button": "left", "clickCount": count, "timestamp": 2e9}
        user.tab.call("Input.dispatchMouseEvent", type=kind, **press)
    assert set(user.saved().cells()) == cells | {(-5, -4), (-3, -4)}


@slow
@in_one_browser
def test_the_pen_draws_on_from_a_cell_and_forgets_another_rules_state(view):
    user = view(lifelab.loads("3C!", rule="WireWorld"))
    user.survey()
    user.click(".state:nth-child(4)")
    user.drag(user.at(2, 0), user.at(4, 0))
    user.sees("#population", "5")
    user.drag(user.at(0, 0))
    user.sees("#population", "4")
    user.click(".state:nth-child(1)")
    eventually(lambda: user.pressed("#erase"))
    user.press("c")
    user.enter("#rule", "Life")
    user.sees("#dock", None)
    user.click("#draw")
    user.drag(user.middle("#clear"))
    user.sees("#population", "1")


@slow
@in_one_browser
def test_the_generation_is_always_the_boards(view):
    with Server(Session(Opening(glider()))) as server:
        user = view(server)
        hold = """async (field) => {
            const key = { key: ".", bubbles: true };
            const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", key));
            const { port1, port2 } = new MessageChannel();
            const send = WebSocket.prototype.send;
            // A press follows each request for a frame, so no frame is ever the latest word.
            WebSocket.prototype.send = function (message) {
                send.call(this, message);
                if (new TextDecoder().decode(message).includes('"frame"')) port1.postMessage(0);
            };
            port2.onmessage = press;
            press();
            for (let tick = 0; tick < 600 && field.value === "0"; tick++) {
                await new Promise(requestAnimationFrame);
            }
            WebSocket.prototype.send = send;
            return field.value;
        }"""
        assert user.ask("#generation", hold) != "0"
        user.go(8)
    user.reads("#offline", "lost")
    user.enter("#generation", "500")
    user.sees("#generation", "8")
    user.tab.goto("about:blank")
    user.tab.browser.errors.clear()  # The browser logs each attempt to reconnect.


@slow
def test_space_plays_after_any_control_and_a_slider_follows_its_number(view):
    @lifelab.rule
    def calm(state, neighbours, *, beta=1, a_switch_whose_name_is_far_too_long_to_fit=False):
        return state

    user = view(lifelab.loads("o!", rule=calm))
    user.click("#parameters [type=checkbox]")
    eventually(lambda: user.ask("#board", "(it) => it.matches(':focus')"))
    user.press(" ")
    eventually(lambda: user.pressed("#play"))
    assert user.ask("#parameters [type=checkbox]", "(it) => it.checked")
    assert user.ask("#parameters .check span", "(it) => it.title").endswith("too_long_to_fit")
    user.ask("#speed", "(it) => it.focus()")
    user.press(" ")
    eventually(lambda: user.pressed("#play"), False)

    user.enter(".parameter input", "0.5")
    eventually(lambda: user.ask(".parameter [type=range]", "(it) => it.value"), "100")
    user.ask(".parameter [type=range]", "(it) => it.focus()")
    user.press("ArrowRight")
    user.sees(".parameter input", "0.505")


@slow
@in_one_browser
def test_old_errors_and_answers_go(view):
    user = view(glider())
    user.enter("#rule", "B9/S23")
    user.reads("#ruleError", "9")
    user.drop("a.rle", b"3o!")
    user.sees("#ruleError", None)
    user.press("Escape", "w")
    user.reads("#finding", "Blinker")
    user.press(".")
    user.sees("#finding", "The board has changed. Ask again.")


@slow
@in_one_browser
def test_debris_shows_far_out_and_follow_comes_back_with_a_reset(view):
    user = view(lifelab.named("acorn"))
    user.go(20_000)
    user.press("l")
    user.reads("#scale", "cells a px")
    shades = """(canvas) => [...new Set(new Uint32Array(canvas.getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height).data.buffer))]"""

    def faintest_contrast():
        colours = np.array(user.ask("#board", shades), "<u4").view(np.uint8).reshape(-1, 4)[:, :3]
        light = ((colours / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
        return min(1.05 / (light[light < 0.999] + 0.05), default=0)

    eventually(lambda: faintest_contrast() >= 3)
    user.press(*"-" * 8, "r")
    eventually(user.count, 7)
