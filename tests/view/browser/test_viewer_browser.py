"""The viewer in a real Chromium and a real Firefox, as a page of its own."""

import io
import itertools

import numpy as np
import pytest
from browsers import eventually, in_one_browser
from PIL import Image
from reference import reference_pattern
from visitor import GLIDER, moved

import lifelab
from lifelab._pictures.palette import state_colours
from lifelab._view.browser import session
from lifelab._view.browser.server import Server
from lifelab._view.timeline import Opening

pytestmark = pytest.mark.slow
PHONE = (390, 720)


def glider():
    return lifelab.named("glider")


def empty(rule="B3/S23"):
    return lifelab.Pattern.from_numpy([[0]], rule=rule)


def test_draw_a_glider_step_it_and_undo(view):
    user = view(empty())
    user.survey()
    user.click("#draw")
    user.press("?")
    user.drag((3, 300))  # This only closes the panel.
    user.sees("#help", None)
    user.drag(user.at(1, 0))
    user.drag(user.at(2, 1))
    user.drag(user.at(0, 2), user.at(2, 2))
    user.shows(GLIDER)

    user.click("[data-action=step]")
    user.shows(second := {(0, 1), (2, 1), (1, 2), (2, 2), (1, 3)})
    user.press(*"...")
    user.shows(moved(GLIDER, 1, 1))
    user.press(*",,,")
    user.shows(second)
    user.press("Control+z")
    user.shows(GLIDER)
    user.press("Control+z")
    user.shows({(1, 0), (2, 1)})
    user.press("e")
    user.drag(user.at(1, 0))
    user.press("t")
    user.shows({(2, 1)}, theme="dark")


def test_select_move_turn_and_copy_with_the_mouse(view):
    user = view(glider())
    user.survey()
    user.click("#select")
    user.drag(user.at(2, 2), user.at(0, 0))
    user.sees("#extent", "3 \N{MULTIPLICATION SIGN} 3")
    user.drag(user.at(1, 1), user.at(3, 1), user.at(5, -2))
    user.shows(moved(GLIDER, 4, -3))
    user.click("[data-action=clockwise]")
    user.shows(moved(turned := {(2 - y, x) for x, y in GLIDER}, 4, -3))

    user.click("[data-action=cut]")
    user.sees("#message", "Copied as RLE.")
    user.shows(set())
    copied = user.tab.evaluate("() => navigator.clipboard.readText()")
    assert set(lifelab.loads(copied).cells()) == moved(turned, 4, -3)
    user.click("[data-action=paste]")
    user.sees("[data-action=place]", "Place")
    user.tab.move(*user.at(-4, 4))
    user.shows(moved(turned, -5, 3))  # It floats under the pointer, and is not yet on the board.
    user.sees("#population", "0")
    user.drag(user.at(-4, 4))
    user.sees("#population", "5")
    for cells in [set(), moved(turned, 4, -3), moved(GLIDER, 4, -3), GLIDER]:
        user.press("Control+z")
        user.shows(cells)


def test_edit_by_keyboard_alone(view):
    user = view(glider())
    user.survey()
    user.press("Control+a", "x", "Control+c")
    user.sees("#message", "Copied as RLE.")
    user.shows(flipped := {(2 - x, y) for x, y in GLIDER})
    user.press("ArrowRight", "Shift+ArrowRight", "ArrowUp", "Enter")
    user.shows(first := moved(flipped, 9, -1))
    user.press("Control+v")
    user.sees("[data-action=place]", "Place")
    user.press("Escape", "Escape")
    user.shows(first)
    user.press("ArrowRight", "Enter")  # With nothing selected, this moves only the view.
    user.press("0", "Control+ArrowRight", *["Shift+ArrowRight"] * 8, "Shift+ArrowDown", "Delete")
    user.survey()
    user.shows(first - {(9, 0), (9, 1)})


def test_edit_by_touch_alone(view):
    user = view(glider(), PHONE)
    user.survey()
    user.tap("#draw")
    user.tab.touch([user.at(-3, 0)])
    user.shows({*GLIDER, (-3, 0)})
    user.tap("#select")
    user.tab.touch([user.at(0, 0), user.at(1, 1), user.at(2, 2)])
    user.tab.touch([user.at(1, 1), user.at(1, 3), user.at(1, 5)])
    user.shows(kept := {*moved(GLIDER, 0, 4), (-3, 0)})
    user.tap("[data-action=copy]")
    user.sees("#message", "Copied as RLE.")
    user.tap("[data-action=paste]")
    user.sees("[data-action=place]", "Place")
    user.tab.touch([user.at(5, -2)])
    user.shows(both := kept | moved(GLIDER, 4, -3))
    user.sees("#population", "6")
    user.tab.touch([user.at(5, -2)])
    user.sees("#population", "11")

    size = user.cell_size()
    user.tab.touch(*([(200 + side * reach, 300) for reach in (30, 45, 60)] for side in (-1, 1)))
    eventually(lambda: user.cell_size() // 2, size)
    assert set(user.saved().cells()) == both


def test_build_a_collision_ask_what_it_is_and_name_it(view):
    user = view(glider())
    user.survey()
    user.press("o")
    user.fill("#search", "lwss")
    user.reads(".built-in:not([hidden])", "Lightweight")
    user.fill("#search", "block")
    user.click(".built-in:not([hidden]) .entry")
    user.sees("[data-action=place]", "Place")
    user.drag(user.at(-6, -3))
    user.shows(GLIDER | {(-7, -4), (-6, -4), (-7, -3), (-6, -3)})

    user.press("w")
    user.click("#census")
    user.reads("#finding", "into 2 objects")
    user.reads("#objects", "xq4_153")
    user.press("Escape", "b")
    user.drag(user.at(0, 0), user.at(2, 2))
    user.press("w")
    user.reads("#finding", "Glider: spaceship of period 4")

    user.press("i")
    user.fill("#about [name=name]", "Miss")
    user.fill("#about [name=author]", "Me")
    user.click("#about .filled")
    user.sees("#title", "Miss")
    name, data = user.save()
    assert (name, lifelab.loads(data).name, lifelab.loads(data).author) == (
        "miss.rle",
        "Miss",
        "Me",
    )


def test_paste_open_run_reload_and_save(view, monkeypatch):
    monkeypatch.setattr(session, "_COMMENT_CHARACTERS", 11)
    user = view(glider())
    markup = "<img src=x onerror=alert(1)>"
    user.paste(text := f"#N {markup}\n#C <b>bold</b>er\nx = 3, y = 3, rule = B36/S23\nb2o$2o$bo!")
    user.reads("#message", "for B36/S23; the board keeps B3/S23")
    user.click("[data-action=alone]")
    user.sees("#title", markup)
    user.press("i")
    user.sees("#comments", "<b>bold</b>")
    user.reads("#omitted", "Another 2 characters")
    user.press("ArrowLeft", "Escape")  # The arrow is the panel's.
    assert user.cell_under(user.middle("#clear")) == (1, 1)
    user.go(8)
    user.press("ArrowLeft")
    place = user.cell_under((300, 300))
    user.tab.move(0, 0)

    user.tab.goto(user.server.address)
    user.sees("#generation", "8")
    assert user.cell_under((300, 300)) == place
    box, states = reference_pattern(lifelab.loads(text), 8)
    for suffix in (".rle", ".mc"):
        saved = lifelab.loads(user.save(suffix)[1])
        assert (saved.generation, saved.comments) == (8, ("<b>bold</b>er",))
        assert np.array_equal(saved.to_numpy(box), states)
    picture = Image.open(io.BytesIO(user.save(".png")[1])).convert("RGB")
    alive = (np.asarray(picture) == state_colours(saved.rule)[1]).all(axis=2)
    assert alive.sum() == states.sum() * (user.cell_size() - 1) ** 2


@in_one_browser
def test_a_soup_some_text_and_a_dropped_file(view):
    user = view(empty("B36/S23"))
    user.press("o")
    user.fill("[name=side]", "12")
    user.enter("[name=percent]", "100")
    user.sees("#population", "144")
    user.sees("#rule", "B36/S23:T12,12")

    user.press("o")
    user.fill("#pasted textarea", "o%!")
    user.click("[value=open]")
    user.reads("#pasted .error", "pasted text:1")
    user.press("Escape", "o")
    assert user.text("#pasted .error") is None
    user.fill("#pasted textarea", "2o!")
    user.click("[value=open]")
    user.sees("#population", "2")
    user.sees("#rule", "B36/S23")

    for text, part, shown in [("3o!", "#population", "3"), ("x = 1\no%!", "#message", "a.rle:")]:
        user.drop("a.rle", text.encode())
        user.reads(part, shown)


def test_changing_the_rule_and_drawing_its_states(view):
    user = view(lifelab.loads("4o$4o!"))
    with pytest.raises(lifelab.LifelabError) as refusal:
        lifelab.Rule("B9/S23")
    user.enter("#rule", "B9/S23")
    user.sees("#ruleError", str(refusal.value))
    user.fill("#rule", "/2/3")
    user.click("[data-action=step]")  # Leaving the field is as good as Enter.
    user.sees(".state:nth-child(3) small", "8")
    corners = """(canvas) => [9, canvas.width - 9].map(
        (x) => canvas.getContext("2d").getImageData(x, 12, 1, 1).data[3] > 0)"""
    eventually(lambda: user.ask(".state:nth-child(3) canvas", corners), [False, True])  # It rises.
    user.survey()
    user.shows(dying := set(itertools.product(range(4), range(2))), state=2, rule="/2/3")
    user.click(".state:nth-child(3)")
    user.drag(user.at(-4, -4))
    user.shows({*dying, (-4, -4)}, state=2, rule="/2/3")

    live = user.cells(rule="/2/3")
    user.enter("#rule", "Life")
    user.click("[value=live]")
    user.sees("#dock", None)
    eventually(user.count, len(live))


def test_a_python_rule_is_tuned_while_it_plays(view):
    @lifelab.rule(states=3, names=["bare", "moss", "bloom"], colours=["#221100", "green", "pink"])
    def meadow(state, neighbours, random, *, growth=0.0, flowers=False):
        return 1 + flowers if random.random() < growth else state

    user = view(lifelab.Pattern.from_numpy(np.zeros((8, 8), int), rule=meadow.with_grid("T")))
    user.sees(".state:nth-child(2) span", "moss")
    user.survey()
    user.press(" ")
    left, top, width, height = user.place(".parameter [type=range]")
    user.drag(*((left + part * width, top + height / 2) for part in (0.03, 0.5, 1)))
    user.shows(field := set(itertools.product(range(-4, 4), repeat=2)), rule=meadow)
    assert user.pressed("#play")

    user.press(" ")
    user.enter(".parameter input", "0.3")
    user.click("#parameters [type=checkbox]")
    user.click("[data-action=step]")
    eventually(lambda: user.text(".state:nth-child(3) small") != "0")
    eventually(lambda: bool(user.cells(state=2, rule=meadow)))
    blooms = user.cells(state=2, rule=meadow)
    user.press(",")
    user.shows(field, rule=meadow)
    user.press(".")
    user.shows(blooms, state=2, rule=meadow)


def test_coordinates_are_exact_far_out(view):
    far = 2**80 + 1
    block = lifelab.loads("2o$2o!").translate(far, -far)
    user = view(block)
    user.press("0")
    assert user.cell_under(user.middle("#clear")) == (0, 0)
    user.press("p", *"2^80", "Tab", *"-2^80", "Enter")
    user.sees("#position", None)
    user.survey()
    user.press("d")
    user.drag(spot := user.at(far + 4, -far + 3))
    user.shows(cells := {*block.cells(), (far + 4, -far + 3)})
    assert set(user.saved().cells()) == cells
    for turn, scale in [(240, "cells a px"), (-240, f"{user.cell_size()} px a cell")]:
        for _ in range(6):
            user.tab.scroll(*spot, turn)
        user.reads("#scale", scale)
    assert user.cell_under(spot) == (far + 4, -far + 3)


@in_one_browser
def test_a_long_step_is_stopped_by_pause_and_by_a_step_back(view):
    user = view(lifelab.soup(256, 256, seed=1, rule="B2/S:T"))
    for button in ["#play", "#back"]:
        user.enter("#generation", "1e30")
        user.sees("#progress", "")
        user.click(button)
        eventually(lambda: user.pressed("#play"), False)
        user.sees("#progress", None)


@pytest.mark.parametrize("size", [(800, 500), PHONE])
def test_follow_shows_the_whole_glider_in_every_frame(view, size):
    user = view(glider(), size)
    user.press("l", "-")
    user.sees("#scale", "11 px a cell")
    user.press(" ")
    for presses, pace in [(5, "16 a step"), (3, "256 a step"), (5, "2^24 a step")]:
        user.press(*"]" * presses)
        user.sees("#pace", pace)
        for _ in range(3):
            generation = user.text("#generation")
            eventually(lambda seen=generation: user.text("#generation") != seen)
            assert user.count() == 5
    assert user.pressed("#follow")


@in_one_browser
def test_the_view_comes_back_with_the_pattern(view):
    user = view(lifelab.named("gosper-gun"), (1280, 500))
    user.go(10**12)
    assert not user.ask("#generation", "(it) => it.scrollWidth > it.clientWidth")
    user.tab.resize(*PHONE)
    user.sees("#generation", "1e12")
    user.press("f")
    user.reads("#scale", "cells a px")
    user.press("r")
    eventually(user.count, 36)

    user.press("o")
    user.click("[aria-label='Open Glider']")
    user.sees("#title", "Glider")
    user.go(600)
    user.press("f")
    user.enter("#rule", "B3/S23:T64,64")
    user.sees("#scale", "5 px a cell")
    eventually(user.count, 5)


def test_two_tabs_stay_current_until_the_server_stops(view):
    with Server(session.Session(Opening(glider()))) as server:
        first, second = view(server, (700, 500)), view(server, (700, 500))
        second.press("o")
        second.click("[aria-label='Open Acorn']")
        first.sees("#title", "Acorn")
        eventually(first.count, 7)
        assert first.save()[0] == "acorn.rle"
        for _ in range(4):  # Held down, it counts once.
            first.tab.key_down(" ")
        first.tab.key_up(" ")
        eventually(lambda: int(second.text("#generation").replace(",", "")) > 9)
        assert second.pressed("#play")
    first.reads("#offline", "lost")
    eventually(lambda: first.pressed("#play"), False)
    for user in (first, second):
        user.tab.goto("about:blank")
        user.tab.browser.errors.clear()  # The browser logs each attempt to reconnect.


def test_no_control_covers_another_and_focus_shows(view):
    user = view(lifelab.loads("2o!", rule="/2/3"))
    user.press("b")
    controls = """(app) =>
        [...app.querySelectorAll(":is(header, main, footer) :is(button, input), .facts span")]
        .filter((it) => it.checkVisibility())
        .map((it) => [it.id || it.dataset.action, it.getBoundingClientRect().toJSON()])"""
    for width, height in [(320, 568), (740, 300), (568, 320), PHONE, (800, 600)]:
        user.tab.resize(width, height)
        eventually(lambda: user.place("#app")[2:], [width, height])
        boxes = user.ask("#app", controls)
        assert [name for name, it in boxes if it["left"] < 0 or it["right"] > width] == []
        assert [
            (one, other)
            for (one, a), (other, b) in itertools.combinations(boxes, 2)
            if min(a["right"], b["right"]) > max(a["left"], b["left"]) + 0.5
            and min(a["bottom"], b["bottom"]) > max(a["top"], b["top"]) + 0.5
        ] == []

    ring = "(it) => it.matches(':focus-visible') && getComputedStyle(it).outlineWidth"
    user.press("Tab", "Shift+Tab")
    assert user.ask("#board", ring) == "2px"
    user.click("#generation")
    user.press(*["Shift+Tab"] * 3)
    assert user.ask("#play", ring) == "2px"
    assert user.ask("#play", "(it) => getComputedStyle(it).outlineOffset") == "2px"  # Off its fill.
