"""A matrix: an entry for each cell, which holds a number, a mark or nothing.

A header row and row names are dropped, but only where they cannot be cells.
"""

import re
from typing import NamedTuple

from lifelab._errors import ChoiceError, InputError, quoted
from lifelab._formats.document import Document
from lifelab._formats.source import Source, option
from lifelab._formats.typed.entries import delimiter_of, entries_of, is_nested, number_in, split
from lifelab._formats.typed.lines import MISSING, Line, SortedLines
from lifelab._formats.typed.marks import BLANK, DEAD_MARKS, LIVE_MARKS, numeral
from lifelab._formats.typed.picture import read_numerals
from lifelab._rules.rule import no_such_state


class _Row(NamedTuple):
    place: int
    first: str  # The entry that may be the row's name.
    rest: str  # The marks of the other entries.


class _Marks(dict[str, str]):
    """The one character that stands for each entry. An entry that is no cell is a KeyError."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.valid = range(source.rule.states)

    def __missing__(self, entry: str) -> str:
        text, value = entry.strip().removesuffix("\ufe0f"), number_in(entry)
        if value is not None and value in self.valid:
            return self.setdefault(entry, numeral(int(value)))
        if value is not None or len(text) > 1 or text == "?":
            raise KeyError(entry)
        return self.setdefault(entry, text or BLANK)

    def of(self, place: int, entries: list[str]) -> str:
        """Return the marks of some entries of the row at `place`."""
        digits = "".join(entries)
        if len(digits) == len(entries) and all(entries) and not digits.strip("01"):
            return digits  # As in most matrices.
        try:
            return "".join(map(self.__getitem__, entries))
        except KeyError as error:
            entry = error.args[0]
        if (value := number_in(entry)) is None:
            raise self.source.error(place, f"{quoted(entry.strip())} is not a cell's state")
        raise self.source.error(place, no_such_state(self.source.rule, f"{value:g}"))


def read(source: Source, board: SortedLines) -> Document:
    """Read the rows as entries."""
    try:
        rows = _filled(source, _without_labels(source, board))
    except InputError as error:
        pair = r"[\W\s]*[0-9]+[\s,;]+-?[0-9]+\W*"
        if is_nested(board) or all(re.fullmatch(pair, row.text) for row in board.rows[:20]):
            cure = f"if every row is a cell's x and y, give {option('format', 'positions')}"
            raise ChoiceError.of(error, cure, "format", ["positions"]) from None
        raise
    return read_numerals(source, board, rows)


def _without_labels(source: Source, board: SortedLines) -> list[Line]:
    """Return the marks of each row, but for any header and any column of names."""
    marks, table = _Marks(source), entries_of(source, board)
    if is_nested(board):
        return [Line(place, marks.of(place, entries)) for place, entries in table]
    blanks: list[_Row] = []  # Under a title, a spreadsheet may have some above its header.
    for top, header in table:
        if "".join(header).strip():
            break
        blanks.append(_Row(top, "", BLANK * (len(header) - 1)))
    else:
        return [Line(row.place, BLANK + row.rest) for row in blanks]
    rows = [_Row(place, entries[0], marks.of(place, entries[1:])) for place, entries in table]
    if not _is_header(header, rows, marks):
        rows[:0] = *blanks, _Row(top, header[0], marks.of(top, header[1:]))
        header = []
        if above := [note.place for note in board.notes if note.place < top]:
            # A header with words in it was taken for a note.
            line = Line(above[-1], source.text[above[-1] : source.text.index("\n", above[-1])])
            header = split(source, line, delimiter_of(board))
    if _are_names(rows, header, marks):
        return [Line(row.place, row.rest) for row in rows]
    return [Line(row.place, marks.of(row.place, [row.first]) + row.rest) for row in rows]


def _is_header(entries: list[str], rows: list[_Row], marks: _Marks) -> bool:
    """Tell whether the first row names or numbers the columns of those below."""
    names = _trimmed(entries)
    corner = not names[0]
    del names[:corner]
    if not rows or not all(names) or len(set(names)) < len(names):
        return False
    firsts = [row.first.strip() for row in rows]
    has_row_names = corner or len(names) == len(rows[0].rest)
    if _are_words(names, marks) and (has_row_names or not set(names) & set(firsts)):
        return len(names) > 1 or corner or all(number_in(first) is not None for first in firsts)
    if not _count_up(names) or not len(names) - 1 <= len(rows[0].rest) or _width(rows) > len(names):
        return False
    if number_in(names[-1]) not in marks.valid:
        return True
    return corner and names != ["1"] and (_count_up(firsts) or _are_words(firsts, marks))


def _are_names(rows: list[_Row], header: list[str], marks: _Marks) -> bool:
    """Tell whether the first column names the rows."""
    firsts = [row.first.strip() for row in rows if row.first.strip() or row.rest.strip(BLANK)]
    header, width = _trimmed(header), _width(rows)
    if not width or not all(firsts):
        return False
    # R and pandas leave the corner blank, or out. A lone title must not pass for the latter.
    if _are_words(firsts, marks) or (len(header) > width and not header[0] and all(header[1:])):
        return True
    short_header = len(header) == width and (_are_numbered(header) or header[0] == firsts[0] == "0")
    if width == 1 and not short_header:  # More likely a list of positions.
        return False
    return _count_up(firsts) and (short_header or number_in(firsts[-1]) not in marks.valid)


def _are_words(names: list[str], marks: _Marks) -> bool:
    """Tell whether some entries are labels, and so neither numbers nor marks that draw cells."""
    if any(number_in(name) is not None or re.fullmatch(f"{MISSING}|", name) for name in names):
        return False
    if _are_numbered(names):
        return True
    known = set(DEAD_MARKS + LIVE_MARKS + marks.source.alive)
    drawn = [name for name in names if set(name) <= known]
    letters = [name for name in names if len(name) == 1]  # As in a, b, c.
    return (
        drawn != names
        and set(drawn) <= set(letters)
        and len(set(letters) - set(marks.values())) == len(letters)
    )


def _are_numbered(names: list[str]) -> bool:
    """Tell whether some entries are like X1, X2. One alone must be R's, or it may be a title."""
    if len(names) < 2:
        return names in (["V1"], ["X1"])
    return all(re.fullmatch("[A-Za-z]+[0-9]+", name) for name in names) and len(set(names)) > 1


def _trimmed(entries: list[str]) -> list[str]:
    """Return the entries stripped, and without the blank ones at the end."""
    names = [entry.strip() for entry in entries]
    while names and not names[-1]:
        names.pop()
    return names


def _width(rows: list[_Row]) -> int:
    """Return the number of columns in use, besides the first."""
    return max(len(row.rest.rstrip(BLANK)) for row in rows)


def _count_up(entries: list[str]) -> bool:
    """Tell whether the entries count from 0 or 1."""
    values = list(map(number_in, entries))
    return any(values == list(range(first, first + len(values))) for first in (0, 1))


def _filled(source: Source, rows: list[Line]) -> list[Line]:
    """Return the rows with blank entries as dead cells, or as padding if dead cells have a mark."""
    if not any(mark in row.text for mark in DEAD_MARKS for row in rows):
        width = max((len(row.text) for row in rows), default=0)
        has_blanks = any(BLANK in row.text for row in rows)
        return [Line(place, text.ljust(width * has_blanks, BLANK)) for place, text in rows]
    full = [index for index, row in enumerate(rows) if row.text.strip(BLANK)]
    rows = rows[full[0] : full[-1] + 1]
    if len(full) < len(rows) and not source.format:
        place = next(row.place for row in rows if not row.text.strip(BLANK))
        cure = f"delete it, or keep it as dead cells with {option('format', 'matrix')}"
        doubt = source.error(place, "this blank row may be only a gap")
        raise ChoiceError.of(doubt, cure, "format", ["matrix"])
    left = min(len(text) - len(text.lstrip(BLANK)) for _, text in rows)
    right = max(len(text.rstrip(BLANK)) for _, text in rows)
    return [Line(place, text[left:right]) for place, text in rows]
