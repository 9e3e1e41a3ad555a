"""A list of positions: a row for each cell, under a header such as x,y or row,col,state.

Any further columns are cut away first, since their words would make rows look like notes.
"""

import re
from collections.abc import Iterator
from copy import copy
from itertools import filterfalse, islice

from lifelab._cells.positions import cells_at
from lifelab._errors import InputError, quoted
from lifelab._formats.document import Document
from lifelab._formats.source import Source
from lifelab._formats.typed.entries import entries_of, number_in, split
from lifelab._formats.typed.lines import Line, SortedLines, is_blank, is_comment

_COLUMNS = {
    **dict.fromkeys(["x", "col", "cols", "column", "columns"], "x"),
    **dict.fromkeys(["y", "row", "rows"], "y"),
    **dict.fromkeys(["state", "value", "alive"], "state"),
    **dict.fromkeys(["", "index", "id"], "name"),
}
_MOST_TITLES = 20


def wide_header(source: Source) -> Line | None:
    """Return the line that names x, y and other columns, if one stands above rows of numbers."""
    lines = list(filterfalse(is_blank, map(Line._make, islice(source.lines(), _MOST_TITLES))))
    for index, header in enumerate(lines):
        if not re.search(r"(?i)\b(y|rows?)\b", header.text[:4096]):
            continue
        names, delimiter = _names(source, header), _delimiter(header)
        is_wide = len(set(names)) < len(names) or not set(names) <= set(_COLUMNS.values())
        if is_wide and names.count("x") == names.count("y") == 1:
            for row in lines[index + 1 : index + 3]:  # The first may give units.
                entries = split(source, row, delimiter)
                numbers = sum(number_in(entry) is not None for entry in entries)
                if numbers > 1 and (delimiter != " " or len(entries) >= len(names)):
                    return header
    return None


def narrowed(source: Source, header: Line) -> Source:
    """Return the source with only the columns of the position and the state."""
    start = source.text.rfind("\n", 0, header.place) + 1  # A tab may end a nameless column.
    (_, titles), *rows = _records(source, start, _delimiter(header))
    names = _names(source, Line(start, titles))
    kept = [name for name in ("x", "y", "state") if name in names]
    texts, depths = [",".join(kept)], set()
    for row in filterfalse(is_blank, rows):
        entries = [entry.strip() for entry in split(source, row, _delimiter(header))]
        if len(entries) == len(names) + 1 and _is_named(names, entries, len(texts) - 1):
            del entries[: bool(entries[-1])]
        is_short = len(entries) < len(names) and _delimiter(header) == " "
        if is_short or any(entries[len(names) :]):
            cause = f"the header has {len(names)} columns, and this row has {len(entries)}"
            raise source.error(row.place, cause)
        cell = dict(zip(names, entries, strict=False))
        numbers = (_whole(source, row.place, cell.get(name, ""), name) for name in kept)
        texts.append(",".join(map(str, numbers)))
        depths.add(cell.get("z"))
    if len(depths) > 1:
        cause = "a pattern is flat, and z varies; if that is the state, head its column 'state'"
        raise source.error(header.place, cause)
    if source.rule.states > 2 and "state" not in names:
        source.warn(header.place, "no column is headed 'state', so every cell is in state 1")
    narrow = copy(source)
    narrow.text, narrow.format = source.text[:start] + "\n".join(texts), "positions"
    return narrow


def _records(source: Source, start: int, delimiter: str) -> Iterator[Line]:
    """Yield a header and the rows below it. An entry in quotes may take several lines."""
    in_quotes = rf'(?:^|(?<={delimiter}))"(?:[^"]|"")*+"(?={delimiter}|$)'
    for record in re.compile(rf"(?m)^(?:{in_quotes}|.)+").finditer(source.text, start):
        if record.start() == start or not is_comment(record[0].lstrip()):
            yield Line(record.start(), record[0])


def _delimiter(line: Line) -> str:
    return next((each for each in ";\t," if each in re.sub('"[^"]*"', "", line.text)), " ")


def _names(source: Source, header: Line) -> list[str]:
    """Return the columns of a header that may have spaces within its names."""
    line = header._replace(text=header.text.lstrip("# ").rstrip(",; \t"))
    names = (name.strip().lower() for name in split(source, line, _delimiter(header)))
    return [_COLUMNS.get(name, name) for name in names]


def is_headed(board: SortedLines) -> bool:
    """Tell whether a header says that the rows are positions."""
    return _header(board) is not None


def read(source: Source, board: SortedLines) -> Document:
    """Read the rows as positions. With no header, each is x, y and perhaps a state."""
    header = _header(board)
    columns = _columns(header.text) if header else ["x", "y", "state"]
    rows = [row for row in filterfalse(is_blank, board.rows) if not header or row > header]
    cells: list[tuple[int, int, int]] = []
    for place, entries in entries_of(source, board._replace(rows=rows)) if rows else ():
        values = " ".join(entries).split()
        wanted = [column for column in columns if column != "name"]
        if header and len(values) == len(wanted) + 1 and _is_named(columns, entries, len(cells)):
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


def _is_named(columns: list[str], entries: list[str], index: int) -> bool:
    """Tell whether a row's spare entry is its name, for which R and pandas may give no heading."""
    return columns[0] == "name" or number_in(entries[0].strip("[,]")) in (index, index + 1)


def _whole(source: Source, place: int, text: str, what: str) -> int:
    """Return a whole number, which a table of floats writes as 2.0 or 2e+00."""
    value = number_in(text)
    if value is not None and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return source.integer(place, text, what)
