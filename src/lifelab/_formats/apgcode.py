"""Catagolue's names for objects, such as xq4_153: a prefix, then extended Wechsler format.

The cells are cut into strips five rows high, joined by 'z'. Each column of a strip is one base-32
digit with the top cell as its lowest bit; 'w', 'x' and 'y' with a digit abbreviate empty columns.
"""

import re

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Cells, cells_from_runs
from lifelab._errors import InputError, quoted
from lifelab._formats.document import Document
from lifelab._formats.source import Source

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_GAPS = ["", "0", "w", "x", *(f"y{digit}" for digit in _DIGITS)]  # By the number of empty columns.
_STRIP = 5


def is_apgcode(text: str) -> bool:
    """Tell whether `text` has the form of a still life's, oscillator's or spaceship's code."""
    return bool(re.fullmatch("x[spq][0-9]+_[0-9a-z][0-9a-z_]*", text))


def read(source: Source) -> Document:
    """Read a text that is one code and nothing else. The code is the pattern's name."""
    source.name = source.text.strip()
    return source.document(source.placed(decode(source.name), 0, 0))


def decode(code: str) -> Cells:
    """Return the cells that a code draws, from (0, 0)."""
    if not is_apgcode(code):
        raise InputError(f"{quoted(code)} is not an apgcode, such as xs4_33 or xq4_153")
    if code.count("_") > 1:
        raise InputError(f"{quoted(code)}: apgcodes with a layer for each state are not supported")
    cells: list[tuple[int, int]] = []
    x = y = 0
    for token in re.findall("y.?|.", code.partition("_")[2]):
        if token == "y":
            raise InputError(f"the apgcode {quoted(code)} ends in a y without its count")
        if token == "z":
            x, y = 0, y + _STRIP
        elif token in _GAPS:
            x += _GAPS.index(token)
        else:
            cells += [(x, y + row) for row in range(_STRIP) if int(token, 32) >> row & 1]
            x += 1
    xs, ys = np.array(cells, np.int64).reshape(-1, 2).T
    return cells_from_runs(xs, ys, np.ones_like(xs), np.ones(len(xs), np.uint8), 1)


def wechsler(states: NDArray[np.uint8]) -> str:
    """Return the body that draws the non-zero cells of a 2-D array, cropped; '0' if it has none."""
    rows, columns = np.nonzero(states)
    if not len(rows):
        return "0"
    strips, bits = np.divmod(rows - rows.min(), _STRIP)
    columns = columns - columns.min()
    digits = np.zeros((strips.max() + 1, columns.max() + 1), np.intp)
    np.add.at(digits, (strips, columns), 1 << bits)
    marks = np.frombuffer(_DIGITS.encode(), np.uint8)[digits]
    body = "z".join(strip.tobytes().decode().rstrip("0") for strip in marks)
    return re.sub("0{2,39}", lambda gap: _GAPS[len(gap[0])], body)
