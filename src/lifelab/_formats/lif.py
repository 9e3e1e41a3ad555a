"""Life 1.05, which draws blocks of '.' and '*' at '#P x y', and Life 1.06, one 'x y' a line.

Both take '#D' comments and a '#R' rule, and Golly reads them as one format. So do we.
"""

import re
from collections.abc import Iterator

import numpy as np

from lifelab._cells import cells_from_runs, runs_of
from lifelab._cells.nodes import Integers, offset
from lifelab._errors import quoted
from lifelab._formats.document import Document, credit_lines
from lifelab._formats.limits import require_few_cells
from lifelab._formats.rules import is_plain_life, saved
from lifelab._formats.source import Source
from lifelab._rules import automaton_of

_BATCH = 1 << 16  # Lines written at a time.
_WORD = "(?![OoXx]{2})[A-Za-z]{2}"  # Golly passes over a line of prose.
_USUAL_POINT = re.compile("(-?[0-9]{1,20}) (-?[0-9]{1,20})")


def read(source: Source, start: int) -> Document:
    """Read a file whose '#Life' line, or first row if it has none, stands at `start`."""
    runs: list[int] = []  # x, y and length, run after run
    x = y = 0
    for place, line in source.lines():
        tag = line[:2].upper()
        if line[0] != "#" and (place < start or re.match(_WORD, line)):
            source.add_comment(line)
        elif line[0] in ".*Oo":
            if stray := re.search("[^.*Oo]", line):
                cause = f"{stray[0]!r} is not a cell; draw them with '.' and '*'"
                raise source.error(place + stray.start(), cause, column=True)
            for run in re.finditer(r"[^.]+", line):
                runs += x + run.start(), y, len(run[0])
            y += 1
        elif line[0] != "#":
            runs += *_point(source, place, line), 1
        elif tag == "#P":
            x, y = _point(source, place, line[2:].strip() or "0 0")
        elif line in ("#A", "#R"):  # In Xlife, these say that positions follow.
            continue
        elif tag == "#R":
            source.set_rule(place, line[2:].strip())
        elif tag in ("#D", "#C"):
            read_description(source, line[2:])
        elif line.upper() == "#N":
            source.set_rule(place, "B3/S23")
        elif tag != "#L":
            source.add_remark(line)
    table: Integers = np.array(runs, object).reshape(-1, 3)
    xs, ys, lengths = (offset(column, 0) for column in table.T)
    states = np.ones(len(xs), np.uint8)
    return source.document(
        cells_from_runs(xs, ys, lengths, states, automaton_of(source.rule).planes)
    )


def read_description(source: Source, text: str) -> None:
    """Keep what follows #D. We write the name and the author there, with no space before them."""
    if text.startswith("Name: ") and not source.name:
        source.name = text.removeprefix("Name: ")
    elif text.startswith("Author: ") and not source.author:
        source.author = text.removeprefix("Author: ")
    else:
        source.add_comment(text)


def _point(source: Source, place: int, text: str) -> tuple[int, int]:
    if usual := _USUAL_POINT.fullmatch(text):
        return int(usual[1]), int(usual[2])
    numbers = text.replace(",", " ").split()
    if len(numbers) != 2:
        raise source.error(place, f"a position is two numbers, x and y, not {quoted(text)}")
    return source.integer(place, numbers[0], "x"), source.integer(place, numbers[1], "y")


def write(document: Document) -> Iterator[bytes]:
    """Yield a Life 1.06 file. A Life pattern with no credits is the header and bare coordinates."""
    cells = document.cells
    require_few_cells(cells.population, "Life 1.06")
    yield b"#Life 1.06\n" + credit_lines(document, "#DName:", "#DAuthor:", "#D")
    if not is_plain_life(document.rule):
        rule = saved(document.rule)
        yield f"#R {rule.text}\n".encode() + rule.table_lines("#@")
    if (box := cells.bounding_box) is None:
        return
    for xs, ys, lengths, _ in runs_of(cells):
        ends = lengths.cumsum()
        for first in range(0, int(ends[-1]), _BATCH):
            cell = np.arange(first, min(first + _BATCH, int(ends[-1])))
            run = ends.searchsorted(cell, side="right")
            columns = xs[run] + (cell - ends[run] + lengths[run])
            points = np.stack([offset(columns, box.x), offset(ys[run], box.y)], axis=1)
            yield b"%d %d\n" * len(points) % tuple(points.ravel().tolist())
