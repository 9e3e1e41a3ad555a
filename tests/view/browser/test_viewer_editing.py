"""The viewer's selection, clipboard, metadata and questions, checked against plain dictionaries."""

import random

import numpy as np
import pytest
from browsers import eventually
from page import Page

import lifelab
from lifelab._view.browser import opening
from lifelab._view.timeline import Opening, Timeline

TURNS = {
    "clockwise": lambda x, y, width, height: (height - 1 - y, x),
    "anticlockwise": lambda x, y, width, height: (y, width - 1 - x),
    "horizontal": lambda x, y, width, height: (width - 1 - x, y),
    "vertical": lambda x, y, width, height: (x, height - 1 - y),
}


def states_of(pattern):
    return {(x, y): int(pattern.to_numpy((x, y, 1, 1))[0, 0]) for x, y in pattern.cells()}


def select(page, *box):
    page.do("select", box=[f"{number:x}" for number in box])


def place(page, x, y):
    return page.do("place", x=f"{x:x}", y=f"{y:x}")


def selection(page):
    return [int(number, 16) for number in page.frame()["status"]["selection"]]


@pytest.mark.parametrize("far", [0, -(2**70)])
@pytest.mark.parametrize("seed", range(3))
def test_edits_do_what_they_say_and_undo(seed, far):
    choose = random.Random(seed)
    board = np.random.default_rng(seed).integers(3, size=(9, 9))
    page = Page(lifelab.Pattern.from_numpy(board, rule="/2/3").translate(far, far))
    history = [states_of(page.pattern())]
    for action in choose.sample(["delete", "cut", "move", "paste", *TURNS], 8):
        left, top = (far + choose.randrange(-2, 6) for _ in range(2))
        width, height = (choose.randrange(1, 8) for _ in range(2))
        select(page, left, top, width, height)
        before = history[-1]
        inside = {(x, y) for x, y in before if 0 <= x - left < width and 0 <= y - top < height}
        part = {(x - left, y - top): before[x, y] for x, y in inside}
        rest = {cell: state for cell, state in before.items() if cell not in inside}
        to = [far + choose.randrange(-3, 9) for _ in range(2)]
        if action in TURNS:
            page.do("turn", how=action)  # Saving puts it down.
            part = {TURNS[action](*cell, width, height): state for cell, state in part.items()}
            *to, across, down = selection(page)
            assert (
                max(
                    abs(2 * (to[0] - left) + across - width), abs(2 * (to[1] - top) + down - height)
                )
                <= 1
            )
        elif action == "move":
            page.ask("lift")
            place(page, *to)
        elif action == "paste":
            page.do("paste", b"B.A!", name="text")
            place(page, *to)
            rest, part = before, {(0, 0): 2, (2, 0): 1}
        else:
            page.ask(action)
            assert action == "delete" or states_of(lifelab.loads(page.payload)).keys() == inside
            part = {}
        after = rest | {(x + to[0], y + to[1]): state for (x, y), state in part.items()}
        assert states_of(page.pattern()) == after
        history += [after] * (after != before)
    for expected in reversed(history[:-1]):
        assert states_of(page.do("undo")) == expected


def test_four_quarter_turns_come_back():
    page = Page(acorn := lifelab.named("acorn"))
    select(page, 0, 0, 7, 4)
    assert [page.do("turn", how="clockwise") == acorn for _ in range(4)] == [False] * 3 + [True]


def test_a_vast_selection_costs_by_its_compressed_size():
    levels = "".join(f"{level} {level - 3} 0 0 {level - 3}\n" for level in range(4, 51))
    page = Page(line := lifelab.loads(f"[M2]\n**$*$\n{levels}"))
    x, y, width, _ = line.bounding_box
    page.do("all")
    assert page.do("turn", how="horizontal") == line.flip()
    page.ask("lift")
    assert place(page, x + 3, y - 5) == line.flip().translate(3, -5)
    page.ask("cut")
    assert (copied := page.payload).startswith(b"[M2]")
    assert not page.pattern()
    assert int(page.ask("paste", copied, name="text")["size"][0], 16) == width
    assert place(page, x, y) == line.flip()


def test_a_piece_floats_until_it_fits_the_grid():
    page = Page(lifelab.Pattern.from_numpy(np.zeros((8, 8), int), rule="B3/S23:T"))
    page.do("paste", named="block")
    assert "outside the grid" in page.ask("place", x="3", y="0")["error"]
    assert page.frame(piece={"x": "-1", "y": "-1"})["piece"]["width"] == 2
    assert place(page, 2, 0).population == 4
    select(page, -9, 1, 99, 99)
    assert selection(page) == [-4, 1, 8, 3]


def test_lifted_cells_go_back_when_the_board_changes():
    page = Page(glider := lifelab.named("glider"))
    page.do("all")
    page.ask("lift")
    assert page.do("step", forward=True) == glider.evolve()
    assert not page.frame()["status"]["floating"]


@pytest.mark.parametrize(
    ("text", "on_cells", "on_nothing", "alone"),
    [
        (b"3o!", "B36/S23", "B36/S23", "B36/S23"),
        (b"x = 3, y = 1\n3o!", "B36/S23", "B36/S23", "B36/S23"),
        (b"x = 3, y = 1, rule = B3/S23\n3o!", "B36/S23", "B36/S23", "B3/S23"),
        (b"x = 3, y = 1, rule = B2/S\n3o!", "B36/S23", "B2/S", "B2/S"),
    ],
)
def test_the_rule_after_a_paste(text, on_cells, on_nothing, alone):
    page = Page(lifelab.loads("o!", rule="B36/S23"))
    page.do("paste", text, name="text")
    assert str(place(page, 0, 0).rule) == on_cells
    page.do("clear")
    page.do("paste", text, name="text")
    assert str(place(page, 0, 0).rule) == on_nothing
    page.do("undo")
    page.do("paste", text, name="text")
    assert str(page.do("alone").rule) == alone


def test_a_history_pattern_gives_a_two_state_board_its_live_cells():
    page = Page(lifelab.loads("o!"))
    reply = page.ask("paste", b"x = 4, y = 1, rule = LifeHistory\nABCD!", name="text")
    assert "only its live cells" in reply["notice"]
    assert states_of(place(page, 5, 0)) == {(0, 0): 1, (5, 0): 1, (7, 0): 1}


def test_metadata_holds_for_every_generation_and_is_undone():
    page = Page(lifelab.named("glider"))
    page.do("go", text="4")
    page.do("describe", "one\n  twö".encode(), name=" Mine ", author="", comments=True)
    earlier = page.do("go", text="1")
    assert (earlier.name, earlier.author, earlier.comments) == ("Mine", "", ("one", "  twö"))
    assert page.do("describe", name="Ours", author="Us").comments == earlier.comments
    assert [page.do("undo").name for _ in range(3)] == ["Mine", "Mine", "Glider"]


def test_a_question_about_a_selection_is_answered_while_frames_go_on():
    page = Page(lifelab.loads("3o5b2o$8b2o!", rule="B3/S23:T32,32"))
    select(page, *page.pattern().bounding_box[:2], 3, 1)
    dropped, number = (page.ask(question)["number"] for question in ("census", "identify"))
    assert "another tab" in page.ask("finding", number=dropped)["error"]
    assert page.do("step", forward=True).generation == 1
    eventually(lambda: page.ask("finding", number=number)["finding"] is not None)
    assert "Blinker: oscillator" in page.ask("finding", number=number)["finding"]["sentence"]


def test_an_edit_drops_the_catalogues_credit_but_never_a_users():
    glider = lifelab.named("glider")
    for start, name in (glider, ""), (glider.with_metadata(author="Me"), "Glider"):
        timeline = Timeline(Opening(start))
        timeline.edit(glider | lifelab.named("block").translate(9, 9))
        assert timeline.now.metadata.name == name


def test_a_comment_is_not_taken_for_a_pasted_patterns_rule():
    board = lifelab.Rule("B36/S23")
    assert (
        opening.pasted(opening.Upload(b"#C a rule: none\nbo$2bo$3o!", "text"), board).rule == board
    )
