"""A picture: one line a row, one character a cell. A matrix is reduced to one before it is read.

David Bell's dblife format is a picture in which a count may stand before a mark.
"""

import re
import unicodedata
from collections import Counter
from textwrap import dedent

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Cells, cells_from_runs
from lifelab._errors import ChoiceError
from lifelab._formats import runlength
from lifelab._formats.arrays import array_document
from lifelab._formats.document import Document
from lifelab._formats.runlength import RLE_PREFIXES, Dialect
from lifelab._formats.source import Source, option
from lifelab._formats.typed.lines import Line, SortedLines, check_size
from lifelab._formats.typed.marks import BLANK, DEAD_MARKS, meanings
from lifelab._rules import automaton_of

DBLIFE_COMMAND = r"(?m)^[ \t]*(?:[0-9]*[hjkl])+@!?[ \t]*$"  # It moves the editor's cursor.

_MOST_PADDING = 8  # A more ragged picture is not filled out to a rectangle.
_DBLIFE = Dialect(dead="b.", live="oO*", prefixes=RLE_PREFIXES)


def read(source: Source, board: SortedLines) -> Document:
    """Read the rows as they are drawn."""
    text = "\n".join(row.text for row in board.rows)
    if not text.isascii():  # An editor may have joined three dots, or asked for a mark as an emoji.
        text = unicodedata.normalize("NFKC", text).replace("\ufe0f", "")
    text = re.sub(r"!(?=\s*\Z)", "", text) if "!" in text else text
    has_dead_marks = any(mark in text for mark in DEAD_MARKS.replace("0", ""))
    if " " in text or "\t" in text:
        on_grid = source.rule.grid and not has_dead_marks  # Then its margins count.
        text = text if on_grid else "\n".join(row.rstrip() for row in dedent(text).split("\n"))
    rows = [Line(row.place, line) for row, line in zip(board.rows, text.split("\n"), strict=True)]
    digits = not text.strip("0123456789 \n")
    if "\t" in text or (" " in text and (has_dead_marks or (digits and not source.format))):
        place = next(row.place for row in rows if " " in row.text or "\t" in row.text)
        raise source.error(place, "' ' is not a cell; start a note with '!', on a line of its own")
    if digits and " " not in text:
        return read_numerals(source, board, [row for row in rows if row.text])
    lengths = [len(row.text) for row in rows]
    double_spaced = len(rows) > 3 and not any(lengths[1::2]) and len(set(lengths[::2])) == 1
    if double_spaced and has_dead_marks and not (source.format or source.text.startswith("!")):
        doubt = source.error(rows[1].place, "every other line is blank")
        cure = f"delete those, or keep them as empty rows with {option('format', 'picture')}"
        raise ChoiceError.of(doubt, cure, "format", ["picture"])
    width, height = max(lengths), board.margin + len(rows)
    check_size(source, board, width, height)
    cells = drawn_cells(source, rows, _states(source, rows)).translate(0, board.margin)
    return source.document(source.placed_picture(cells, width, height))


def read_numerals(source: Source, board: SortedLines, rows: list[Line]) -> Document:
    """Read rows that must all be of one length, and go where an array would."""
    width = len(rows[0].text) if rows else 0
    for place, text in rows:
        if len(text) != width:
            raise source.error(place, f"this row has length {len(text)}, and the first {width}")
    check_size(source, board, width, len(rows))
    flat = _flat(rows, _states(source, rows))
    return array_document(source, flat.reshape(len(rows), width))


def read_dblife(source: Source, board: SortedLines) -> Document:
    """Read the rows as runs. Each keeps its place in the text, so that an error can give it."""
    start, parts = board.rows[0].place, []
    for row, following in zip(board.rows, [*board.rows[1:], None], strict=True):
        runs = "" if re.match(DBLIFE_COMMAND, row.text) else row.text
        parts.append((runs + "$").ljust(following.place - row.place if following else 0))
    cells = runlength.decode(source, "".join(parts), start, _DBLIFE)
    return source.document(source.placed_picture(cells.translate(0, board.margin), 0, 0))


def drawn_cells(source: Source, rows: list[Line], states: dict[str, int]) -> Cells:
    """Return the cells of rows of any lengths, from (0, 0)."""
    lengths = np.array([len(row.text) for row in rows], np.int64)
    width, planes = int(lengths.max(initial=0)), automaton_of(source.rule).planes
    if width * len(rows) <= _MOST_PADDING * lengths.sum():
        padded = [Line(place, text.ljust(width, BLANK)) for place, text in rows]
        return Bitmap.from_states(_flat(padded, states).reshape(len(rows), width), planes)
    flat = _flat(rows, states)
    live, ends = np.flatnonzero(flat), lengths.cumsum()
    ys = ends.searchsorted(live, side="right")
    return cells_from_runs(live - (ends - lengths)[ys], ys, np.ones_like(ys), flat[live], planes)


def _states(source: Source, rows: list[Line]) -> dict[str, int]:
    def place_of(mark: str) -> int:
        return next(row.place for row in rows if mark in row.text)

    return meanings(source, _marks_in("".join(row.text for row in rows)), place_of)


def _marks_in(text: str) -> list[str]:
    """Return the distinct characters of a text, the commonest in its opening first."""
    marks = [mark for mark, _ in Counter(text[:10_000]).most_common()]
    return marks + sorted(set(text.translate(dict.fromkeys(map(ord, marks)))))


def _flat(rows: list[Line], states: dict[str, int]) -> NDArray[np.uint8]:
    text = "".join(row.text for row in rows).translate(str.maketrans(states))
    return np.frombuffer(text.encode("latin-1"), np.uint8)
