"""A typed board gives the cells that its author meant, or a message that says how to settle it."""

import io
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from lifelab import LifelabError, Rule, loads

pytestmark = pytest.mark.filterwarnings("error")

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
COLUMN = {(1, 0), (1, 1), (1, 2)}
ROW = {(0, 0), (1, 0), (2, 0)}
BLOCK = {(0, 0), (1, 0), (0, 1), (1, 1)}


def typed(text, **options):
    return loads(text.replace(" / ", "\n") + "\n", **options)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("### / ... / ...", ROW),
        ("###", ROW),
        ("# A blinker / ### / ...", ROW),
        (",1, / ,1, / ,1,", COLUMN),
        ("\t1\t / \t1\t / \t1\t", COLUMN),
        (",1 / ,,1 / 1,1,1", GLIDER),
        (",1 / 1,1", BLOCK - {(0, 0)}),
        (",,, / ,x,, / ,,,", {(1, 1)}),
        ("0,1, / 0,,1 / 1,1,1", GLIDER),
        (",,, / ,0,1,0 / ,0,0,1 / ,1,1,1 / ,,,", GLIDER),
        ("a,b,c / ,X, / ,,X / X,X,X", GLIDER),
        ("0O0 / 00O / OOO", GLIDER),
        (".A. / ..A / AAA", GLIDER),
        (".0. / ..0 / 000", GLIDER),
        ("bob / bbo / ooo", GLIDER),
        (".$. / ..$ / $$$", GLIDER),
        ("O" + "." * 99 + " / ." * 20 + "O", {(0, 0), (1, 20)}),
        ("…O / .O..", {(3, 0), (1, 1)}),
        ("⬜\ufe0f⬛⬜ / ⬜⬜⬛ / ⬛⬛⬛", GLIDER),
        ("--X-- / --X-- / --X--", {(2, 0), (2, 1), (2, 2)}),
        ("--- / XXX / ---", {(0, 1), (1, 1), (2, 1)}),
        (" # /   # / ###", GLIDER),
        ("Glider / ====== / .O. / ..O / OOO / Population: 5", GLIDER),
        ("######## / # Glider / # ------ / .O. / ..O / OOO", GLIDER),
        ("GUN / .O. / ..O / OOO", GLIDER),
        ("*** Glider *** / .*. / ..* / ***", GLIDER),
        ("3 3 / .*. / .*. / .*.", COLUMN),
        ("3x3 / .o. / .o. / .o.", COLUMN),
        ("3 / 010 / 010 / 010", COLUMN),
        ("3,4 / 0,1,0,0 / 0,1,0,0 / 0,1,0,0", COLUMN),
        ("[0, 1, 0], / [0, 0, 1], / [1, 1, 1]", GLIDER),
        ("[['.', '#'], ['#', '#']]", BLOCK - {(0, 0)}),
        ("! a blinker / .3O", {(1, 0), (2, 0), (3, 0)}),
        ("! dblife / 1k1h@! / .O / 2.O / ! a note / 3O", {(x, y + 1) for x, y in GLIDER}),
        ("row,col / 0,0 / 1,0 / 0,1 / 1,1", BLOCK),
        ("row,col / 0,1 / 1,1 / 2,1", COLUMN),
        ("6, 6 / x,y / 1,0 / 1,1 / 1,2", COLUMN),
        ("My cells, / , / x,y / 1,0", {(1, 0)}),
        ("x,y", set()),
        ("My board,, / ,, / V1,V2,V3, / 1,1,1,", ROW),
        ("X;Y;State / 1;0;1 / -5;7;0", {(1, 0)}),
        ('"","x","y" / "1",0,0 / "2",1,0 / "3",2,0', ROW),
        ("# x y / 0.0e+00 0.0e+00 / 1.0e+00 0.0e+00 / 2.0e+00 0.0e+00", ROW),
        ("   x  y / 0  1  0 / 1  1  1 / 2  1  2", COLUMN),
        ("X1,X2,X3 / 0,1,0 / 0,0,1 / 1,1,1", GLIDER),
        (",x0,x1,x2 / r0,1,1,1", ROW),
        ("   x0  x1 / 0   1   1 / 1   1   1", BLOCK),
        ("  a b c / a 0 1 0 / b 0 0 1 / c 1 1 1", GLIDER),
        ("\tcol 0\tcol 1 / 0\t1\t1 / 1\t1\t1", BLOCK),
        (",V1 / a,1", {(0, 0)}),
        ('"0" "1" "0" / "0" "0" "1" / "1" "1" "1"', GLIDER),
        ("; a comment / 0,1,0 / 0,0,1 / 1,1,1", GLIDER),
        (",,My board / 0,1,0 / 0,0,1 / 1,1,1", GLIDER),
        ("A / 0,1,0 / 0,0,1 / 1,1,1", GLIDER),
        ("A / .O. / ..O / OOO", GLIDER),
        ("A / 010 / 001 / 111", GLIDER),
        ("A / bo$2bo$3o!", GLIDER),
        ("A / .A$2.A$3A!", GLIDER),
        (".A$2.A$2A / A", GLIDER),
        ("A / 1 / 0 / 1", {(0, 0), (0, 2)}),
        ("x0 / 1 / 0 / 1", {(0, 0), (0, 2)}),
        ("x0 / xx", BLOCK - {(1, 0)}),
        ("X / .O", {(0, 0), (1, 1)}),
        ("A / AA", BLOCK - {(1, 0)}),
        ("t = 0 / .O. / ..O / OOO", GLIDER),
        ("c/4 / bo$2bo$3o!", GLIDER),
        ("#C bo$2b / bo$2b / o$ / 3o", GLIDER),
        ("1,1 / 1,1 / # It won $50", BLOCK),
        ("p2 / 3o!", ROW),
        ("3x3 / bo$2bo$3o!", GLIDER),
        ("2o $ 2o ! by me, 1970", BLOCK),
        ("Block / ----- / OO / OO", BLOCK),
        ("####### / # Block / # / OO / OO", BLOCK),
        ("# *** / #O / 0 1 0 / 0 0 1 / 1 1 1", GLIDER),
        ("#CXRLE Pos=1,0 / 2o", ROW - {(0, 0)}),
        ("Look: [code]x = 3, y = 1 / 3o![/code]", ROW),
    ],
)
def test_a_plain_board_is_read(text, cells):
    assert set(typed(text).cells()) == cells


@pytest.mark.parametrize(
    ("text", "message", "cure", "cells"),
    [
        ("OXO / OXO / OXO", "'O' or 'X'", {"alive": "X"}, COLUMN),
        ("a b a / a b a / a b a", "'a' or 'b'", {"alive": "b"}, COLUMN),
        ("### / .O. / ...", "is not a cell", {"alive": "#O"}, ROW | {(1, 1)}),
        ("O O / O O", "may be a matrix", {"format": "matrix"}, BLOCK),
        ("O O", "or a picture", {"format": "picture"}, {(0, 0), (2, 0)}),
        ("2o / 2o", "RLE, or runs with a line for each row", {"format": "dblife"}, BLOCK),
        (".o. / ..o / ooo!", "may be RLE, or a picture", {"format": "picture"}, GLIDER),
        ("6, 6 / 2,1", "x and y", {"format": "positions"}, {(6, 6), (2, 1)}),
        ("[(0, 0), (1, 0), (2, 0)]", "x and y", {"format": "positions"}, ROW),
        ("0,1 / , / 1,0", "only a gap", {"format": "matrix"}, {(1, 0), (0, 2)}),
        (".O /  / .O /  / .O", "other line", {"format": "picture"}, {(1, 0), (1, 2), (1, 4)}),
    ],
)
def test_a_board_with_two_readings_is_refused_until_one_is_chosen(text, message, cure, cells):
    [option] = cure
    with pytest.raises(LifelabError, match=f"{message}.*--{option} or {option}="):
        typed(text)
    assert set(typed(text, **cure).cells()) == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6, 6 / 2,1 / 2,2 / 2,3", "format='positions'"),
        ("4 4 / .*.. / .*..", ":1: '4 4' is neither a row nor the size of the board below, 4 x 2"),
        ("NA,NA,1 / 0,0,1", ":1: 'NA' is not a cell's state"),
        ("nan nan 1 / 0 0 1", ":1: B3/S23 has no state nan"),
        ("NA,1,0 / NA,0,1", ":1: 'NA' is not a cell's state"),
        (".O.  glider / ..O / OOO", ":1: "),
        ("OOO  blinker / ... / ...", ":1: "),
        (",X,,glider / ,,X / X,X,X", ":1: 'glider' is not a cell"),
        ("0 1 0 is the top row / 0 0 1", ":1: 'is' is not a cell"),
        ("##.. block / ##..", ":1: "),
        (".##. / #.q# / .##.", ":2: 'q' is not a cell"),
        ("ABC / ... / ...", ":1: "),
        (".Oa / OOO / ...", ":1: 'a' is not a cell"),
        ("..O.. / .O.O. / .Ooh.", ":3: "),
        (".Ht### / ......", ":1: "),
        ("x,y / 1,0 / 2,1 / 3,two", ":4: y must be"),
        ("#.?# / .##.", ":1: '?' is not a cell"),
        (".O. / Generation 2 / ..O", ":2: "),
        ("x,y / 1,2 / 3", ":3: a position is x and y"),
        ("x,y / 1,2.5", ":2: y must be a whole number"),
    ],
)
def test_nothing_that_matters_is_taken_for_a_title_or_a_name(text, message):
    with pytest.raises(LifelabError, match=re.escape(message)):
        typed(text)


@pytest.mark.parametrize("options", [{"alive": "Q"}, {"alive": ""}, {"alive": 1}, {"format": "x"}])
def test_an_option_that_cannot_be_meant_is_refused(options):
    with pytest.raises(LifelabError):
        typed(".O. / ..O", **options)


def test_lines_above_give_the_rule_and_the_generation():
    pattern = typed("B36/S23 / Generation 4: / 2 3 / .*. / ***")
    assert (pattern.rule, pattern.generation, pattern.population) == (Rule("HighLife"), 4, 4)


@pytest.mark.parametrize("text", [".12 / 2..", "012 / 200", ".AB / B..", ",1,2 / 2,,"])
def test_a_picture_may_have_more_states(text):
    assert typed(text, rule="/2/3").to_numpy().tolist() == [[0, 1, 2], [2, 0, 0]]


@pytest.mark.parametrize("grid", ["P6,4", "P"])
def test_a_picture_of_the_grids_size_is_the_grid(grid):
    assert typed("***... / ...... / ...... / ......", rule=f"Life:{grid}").evolve().population == 2


@pytest.mark.parametrize(
    "text",
    [
        "B36/S23 (HighLife) / .O",
        "Rule B36/S23 generation 4 / .O",
        "Rule HighLife / .O",
        ".O / Rule: B36/S23",
        "bo$2b / o$ / 3o! / Rule: B36/S23",
    ],
)
def test_a_rule_in_a_note_is_taken(text):
    assert typed(text).rule == Rule("HighLife")


def test_a_title_that_may_be_a_rule_gives_a_warning():
    with pytest.warns(UserWarning, match="taken as a title"):
        assert typed("1/2 / .O").rule == Rule("Life")


@pytest.mark.parametrize(("grid", "corner"), [("P3,0", (-1, 0)), ("T0,3", (0, -1))])
def test_a_picture_is_not_centred_along_an_endless_side(grid, corner):
    assert typed(f"!Rule: Life:{grid} / O.. / ... / ..O").bounding_box[:2] == corner


def test_a_picture_in_hashes_runs_on_its_grid():
    later = typed(".##. / #..# / .#.. / ..##", rule="Life:P4,4").evolve(2)
    assert later == loads("x = 4, y = 4, rule = Life:P4,4\nbo$o$b2o$2bo!")


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=5)),
    st.sampled_from([".O", ".*", ".#", "-X", "_#", "01", "0X", "·●", "□■", ".@", ".1", "-+"]),
    st.sampled_from(["", " ", ",", ", ", "\t", ";"]),
    st.sampled_from(["", "My board\n", "# a board\n", "Generation 0:\n", "[code]\n"]),
)
@settings(derandomize=True, deadline=None, max_examples=250)
def test_any_two_plain_marks_give_the_board_or_a_refusal(board, marks, gap, title):
    text = title + "\n".join(gap.join(marks[cell] for cell in row) for row in board.tolist())
    text += "\n[/code]" * ("code" in title)
    with suppress(LifelabError if board.all() else ()):  # Without dead marks, gaps may be cells.
        assert loads(text, rule="Life:P").to_numpy().tolist() == board.tolist()


def image(pixels, form="PNG", mode="L", **options):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).convert(mode).save(file, form, **options)
    return file.getvalue()


@pytest.mark.parametrize("form", ["PNG", "GIF", "BMP", "JPEG", "TIFF", "PPM"])
@pytest.mark.parametrize("mode", ["1", "RGB"])
def test_black_pixels_are_live_cells(form, mode):
    assert set(loads(image([[255, 0, 255]] * 3, form, mode)).cells()) == COLUMN


def test_an_image_that_is_not_plainly_a_board_is_refused():
    dark = image([[0, 255, 0]] * 3)
    assert set(loads(dark, alive="white").cells()) == COLUMN
    for data, message in [
        (dark, "alive='white'"),
        (dark[:45], "damaged"),
        (image([[0, 128, 255]], "JPEG"), "black and white"),
        (image([[0, 9, 0]]), "black and white"),
        (
            image([[0]], "GIF", save_all=True, append_images=[Image.new("L", (1, 1), 9)]),
            "one frame",
        ),
    ]:
        with pytest.raises(LifelabError, match=message):
            loads(data)
    with pytest.warns(UserWarning, match="squares of 4"):
        loads(image(np.kron([[255, 0, 255]], np.ones((4, 4)))))
