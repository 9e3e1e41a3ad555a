"""Read the 3 x 3 notations straight from their definitions, sharing nothing with the product."""

import base64
import re
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

# One arrangement for each of Hensel's letters, clockwise from north. Above 4, take the negative.
HENSEL = {
    1: "c01000000 e10000000",
    2: "c01010000 e10100000 k10010000 a11000000 i10001000 n01000100",
    3: "c01010100 e10101000 k10100100 a11100000 i11000001 n11010000 y10010100 q11000100 "
    "j11000010 r11001000",
    4: "c01010101 e10101010 k11010010 a11110000 i11011000 n11010001 y11010100 q11100100 "
    "j11001010 r11101000 t11001001 w11000110 z11001100",
}
PART = r"((?:\d-?[aceijknqrtwyz]*)*)"


class Notation(NamedTuple):
    lives: np.ndarray  # by the nine cells in reading order, as a binary number
    states: int = 2
    history: bool = False


@cache
def read_notation(text):
    """What B/S, S/B, Generations, MAP, Wn or History text says, or None for other text."""
    if text.endswith("History"):
        base = read_notation(text.removesuffix("History"))
        return base and Notation(base.lives, 7, True)
    text = "B3/S23" if text == "Life" else text
    cases = list(product((0, 1), repeat=9))
    if match := re.fullmatch(r"MAP([\w+/]{86})(?:/(\d+))?", text):
        bits = np.unpackbits(np.frombuffer(base64.b64decode(match[1] + "=="), np.uint8))
        return Notation(bits == 1, int(match[2] or 2))
    if match := re.fullmatch(r"W(\d+)", text):
        above = [int(match[1]) >> 4 * nw + 2 * n + ne & 1 for nw, n, ne, *_ in cases]
        return Notation(np.array(above, bool) | np.array([cells[4] for cells in cases], bool))
    if match := re.fullmatch(rf"B{PART}/S{PART}(?:/(\d+))?([VH]?)", text):
        born, survives, states, shape = match.groups()
    elif match := re.fullmatch(rf"{PART}/{PART}(?:/(\d+))?([VH]?)", text):
        survives, born, states, shape = match.groups()
    else:
        return None
    lives = []
    for nw, n, ne, w, centre, e, sw, s, se in cases:
        rings = {"": (n, ne, e, se, s, sw, w, nw), "V": (n, e, s, w), "H": (n, e, se, s, w, nw)}
        lives.append(_names(survives if centre else born, rings[shape]))
    return Notation(np.array(lives), int(states or 2))


def _names(part, ring):
    for count, minus, letters in re.findall(r"(\d)(-?)([a-z]*)", part):
        if int(count) == sum(ring) and (not letters or (_letter(ring) in letters) != bool(minus)):
            return True
    return False


@cache
def _letter(ring):
    ring = "".join(str(cell ^ (sum(ring) > 4)) for cell in ring)
    mirrored = ring[0] + ring[:0:-1]
    images = {each[turn:] + each[:turn] for each in (ring, mirrored) for turn in (0, 2, 4, 6)}
    (letter,) = (word[0] for word in HENSEL[ring.count("1")].split() if word[1:] in images)
    return letter
