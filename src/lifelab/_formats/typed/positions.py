"""A list of positions: a row for each cell, under a header such as x,y or row,col,state."""

import re
from itertools import filterfalse, islice

from lifelab._cells.positions import cells_at
from lifelab._errors import InputError, quoted
from lifelab._formats.document import Document
from lifelab._formats.source import Source
from lifelab._formats.typed.fields import fields_of, number_in
from lifelab._formats.typed.lines import Line, SortedLines, is_blank

_COLUMNS = {
    **dict.fromkeys(["x", "col", "cols", "column", "columns"], "x"),
    **dict.fromkeys(["y", "row", "rows"], "y"),
    **dict.fromkeys(["state", "value", "alive"], "state"),
    **dict.fromkeys(["", "index", "id"], "name"),
}


def is_headed(board: SortedLines) -> bool:
    """Tell whether a header says that the rows are positions."""
    return _header(board) is not None


def read(source: Source, board: SortedLines) -> Document:
    """Read the rows as positions. With no header, each is x, y and perhaps a state."""
    header = _header(board)
    columns = _columns(header.text) if header else ["x", "y", "state"]
    rows = [row for row in filterfalse(is_blank, board.rows) if not header or row > header]
    cells: list[tuple[int, int, int]] = []
    for place, fields in fields_of(source, board._replace(rows=rows)) if rows else ():
        values = " ".join(fields).split()
        wanted = [column for column in columns if column != "name"]
        if header and len(values) == len(wanted) + 1 and _is_named(columns, fields, len(cells)):
            del values[0]
        if len(values) != len(wanted) and (header or len(values) != 2):
            form = " and ".join(wanted if header else "xy")
            raise source.error(place, f"a position is {form}, not {quoted(' '.join(values))}")
        numbers = {
            column: _whole(source, place, value, column)
            for column, value in zip(wanted, values, strict=False)
        }
        cells.append((numbers["x"], numbers["y"], numbers.get("state", 1)))
    try:
        return source.document(cells_at(cells, source.rule.states))
    except InputError as error:
        raise type(error)(f"{source.label}: {error}") from None


def _header(board: SortedLines) -> Line | None:
    """Return the line that names the columns: the first row, or a note just above the numbers."""
    rows = list(islice(filterfalse(is_blank, board.rows), 2))
    above = [note for note in board.notes if not rows or note.place < rows[-1].place]
    for line in rows[:1] + above[-1:]:
        columns = _columns(line.text[:200])
        distinct = set(columns)
        if {"x", "y"} <= distinct <= set(_COLUMNS.values()) and len(distinct) == len(columns):
            return line
    return None


def _columns(header: str) -> list[str]:
    names = re.split(r"\s*[,;]\s*|\s+", re.sub(r'["#()]', "", header).strip().rstrip(",;").lower())
    return [_COLUMNS.get(name, name) for name in names]


def _is_named(columns: list[str], fields: list[str], index: int) -> bool:
    """Tell whether a row's spare field is its name, for which R and pandas may give no heading."""
    return columns[0] == "name" or number_in(fields[0].strip("[,]")) in (index, index + 1)


def _whole(source: Source, place: int, text: str, what: str) -> int:
    """Return a whole number, which a table of floats writes as 2.0 or 2e+00."""
    value = number_in(text)
    if value is not None and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return source.integer(place, text, what)
