"""A matrix of states as R, pandas, a spreadsheet, np.savetxt or the Wolfram Language writes it.

Titles, a header row and row names are dropped, but only where they cannot be cells.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifelab._errors import quoted
from lifelab._formats.arrays import document_of
from lifelab._formats.document import Document
from lifelab._formats.source import Source

# How R, NumPy and spreadsheets write a value that they lack. It is no title and no row's name.
MISSING = r"(?i:na|nan|#?n/a|null|none|\?|#[a-z]{3,}(/0)?[!?])"

_NOT_A_STATE = 256  # No byte, so that bytes() refuses it.
_FIRST_NAMES = {("V1", "1"), ("X1", "1"), ("0", "0")}  # Of a column and a row, in R and pandas.


class _Row(NamedTuple):
    place: int
    first: str  # The field that may be the row's name.
    rest: bytes  # The states of the other fields.


class _Numbers(dict[str, float | None]):
    """The number that each field spells, if any. A matrix has few distinct fields."""

    def __missing__(self, field: str) -> float | None:
        text = field.strip().lower()
        try:
            value = float({"true": "1", "false": "0"}.get(text, text.replace(",", ".")))
        except ValueError:
            value = None
        if len(self) < 10_000:
            self[field] = value
        return value


class _States(dict[str, int]):
    """The state that each field spells, or _NOT_A_STATE."""

    def __init__(self, states: int) -> None:
        self.valid = range(states)
        self.numbers = _Numbers()

    def __missing__(self, field: str) -> int:
        value = self.numbers[field]
        if value is None or value not in self.valid:
            return _NOT_A_STATE
        return self.setdefault(field, int(value))


def read(source: Source, start: int) -> Document:
    """Read a file whose first row of numbers stands at `start`."""
    states = _States(source.rule.states)
    nested = re.compile(r"[{\[(]\s*[{\[(]").match(source.text, start)
    rows: list[_Row] = []
    header: list[str] = []
    numbered = False  # Whether the header is one of numbers.
    for place, fields in _nested_rows(source, start) if nested else _table_rows(source, start):
        if not rows and not nested and (place < start or _is_header(fields, states)):
            if " ".join(fields).lower().split() == ["x", "y"]:
                cause = "to read a list of positions, replace this line with '#Life 1.06'"
                raise source.error(place, cause)
            header, numbered = fields, place >= start
            continue
        if not rows and numbered and not 0 <= len(fields) - len(header) <= bool(header[0].strip()):
            _checked(source, start, header, states)  # It was a row with gaps, such as ",1,,".
        if rows and len(fields) != len(rows[0].rest) + 1:
            cause = f"this row has length {len(fields)}, and the first {len(rows[0].rest) + 1}"
            raise source.error(place, cause)
        rows.append(_Row(place, fields[0], _checked(source, place, fields[1:], states)))

    width = len(rows[0].rest) if rows else 0
    board = np.frombuffer(b"".join(row.rest for row in rows), np.uint8).reshape(len(rows), width)
    if nested or not _are_names(rows, header, states):
        firsts = b"".join(_checked(source, row.place, [row.first], states) for row in rows)
        board = np.column_stack([np.frombuffer(firsts, np.uint8), board])
    return document_of(source, board)


def is_comment(line: str) -> bool:
    """Tell a # comment from a row that starts with a spreadsheet's error, such as #DIV/0!."""
    return line[0] == "#" and not re.match(MISSING + "[,;\t]", line)


def _table_rows(source: Source, start: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the fields of each line but comments. The line at `start` sets the delimiter."""
    sample = next(source.lines(start))[1]
    sample = re.sub(r'"[^"]*"|\[[0-9,]*\]', "", sample)
    delimiter = next((mark for mark in ";\t," if mark in sample), " ")
    digits = re.fullmatch("[01]{2,}", sample)
    for match in re.finditer(r"(?m)^.*\S.*", source.text):
        line = match[0].rstrip(delimiter + " \t")
        if not line or is_comment(line.lstrip()):
            continue
        if digits:
            fields = list(line.strip())
        elif '"' in line:
            try:
                fields = next(
                    csv.reader([line.lstrip(" ")], delimiter=delimiter, skipinitialspace=True)
                )
            except csv.Error as error:
                raise source.error(match.start(), str(error)) from None
        else:
            fields = line.split(None if delimiter == " " else delimiter)
        if any(fields):
            yield match.start() + len(line) - len(line.lstrip()), fields


def _nested_rows(source: Source, start: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the fields of each inner list of {{0, 1}, {1, 0}}, or of the same in brackets."""
    place = start + 1
    row_pattern = re.compile(r"[\s,]*[{\[(]([^{}\[\]()]*)[}\])]")
    while row := row_pattern.match(source.text, place):
        if fields := row[1].replace(",", " ").split():
            yield row.start(1), fields
        place = row.end()
    if not re.fullmatch(r"[\s,]*[}\])][\s;]*", source.text[place:]):
        place = len(source.text) - len(source.text[place:].lstrip(", \t\n"))
        raise source.error(place, "a matrix is a closed list of rows, like {{0, 1}, {1, 0}}")


def _is_header(fields: list[str], states: _States) -> bool:
    """Tell whether a row above the cells numbers the columns."""
    blank_corner = not fields[0].strip()
    return _count_up(fields[blank_corner:], states, past_states=not blank_corner)


def _are_names(rows: list[_Row], header: list[str], states: _States) -> bool:
    """Tell whether the first column names the rows."""
    firsts = [row.first for row in rows]
    if not rows or not rows[0].rest or re.fullmatch(MISSING, firsts[0].strip()):
        return False
    if all(first.strip() and states.numbers[first] is None for first in firsts):
        return True
    # R and pandas leave the corner blank, or out. A lone title must not pass for the latter.
    width = len(rows[0].rest)
    if len(header) == width + 1 and not header[0].strip():
        return True
    short_header = len(header) == width and (header[0], firsts[0]) in _FIRST_NAMES
    if width == 1 and not short_header:  # More likely a list of coordinates.
        return False
    return _count_up(firsts, states, past_states=not short_header)


def _count_up(fields: list[str], states: _States, *, past_states: bool) -> bool:
    """Tell whether the fields count from 0 or 1, and if asked, too far to be states."""
    values = [states.numbers[field] for field in fields]
    counts = any(values == list(range(first, first + len(values))) for first in (0, 1))
    return counts and not (past_states and states[fields[-1]] != _NOT_A_STATE)


def _checked(source: Source, place: int, fields: list[str], states: _States) -> bytes:
    """Return the states of some fields of the row at `place`."""
    try:
        return bytes(map(states.__getitem__, fields))
    except ValueError:
        field = next(field for field in fields if states[field] == _NOT_A_STATE).strip()
    if not field:
        raise source.error(place, "a value is missing; write 0 for a dead cell")
    if (value := states.numbers[field]) is None:
        raise source.error(place, f"{quoted(field)} is not a cell's state")
    raise source.error(place, source.no_such_state(f"{value:g}"))
