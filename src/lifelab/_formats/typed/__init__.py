"""Boards as people type them, which name no format: pictures, matrices, positions and bare runs.

No line that could be a row is dropped (`lines`). The rows are then read in every way that might be
meant, and if two readings give different cells, the file is refused and both are named.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import dropwhile

from lifelab._cells import algebra
from lifelab._errors import ChoiceError, InputError, TooLargeError, quoted
from lifelab._formats import rle
from lifelab._formats.document import Document
from lifelab._formats.source import Source, option
from lifelab._formats.typed import matrix, picture, positions
from lifelab._formats.typed.lines import SortedLines, keep_notes, sample_of, sorted_lines

_Reader = Callable[[Source, SortedLines], Document]

FORMATS: dict[str, tuple[_Reader, str]] = {
    "picture": (picture.read, "a picture with a character for each cell"),
    "matrix": (matrix.read, "a matrix with gaps between its cells"),
    "positions": (positions.read, "a list of positions"),
    "dblife": (picture.read_dblife, "runs with a line for each row"),
    "rle": (lambda source, board: rle.read(source, board.rows[0].place), "RLE"),
}
_BROKEN_RUN = r"(?m)[0-9]$|(?<![0-9])0"
_SIZE = r"\s*([1-9][0-9]{0,9})(?:[\s,;xX\u00d7]+([1-9][0-9]{0,9}))?[\s,;]*"


def read(source: Source) -> Document:
    """Read a text that has no signature."""
    header = positions.wide_header(source) if source.format in ("", "positions") else None
    if not header:
        return _read_board(source)
    try:
        listed = _read_board(positions.narrowed(source, header))
    except InputError as error:
        with suppress(InputError):
            return _as_matrix(source)
        raise error from None
    try:
        _as_matrix(source)
    except InputError:
        return listed
    doubt = source.error(header.place, "this may head a list of positions, or a matrix")
    cure = f"choose with {option('format', 'positions')} or 'matrix'"
    raise ChoiceError.of(doubt, cure, "format", ["positions", "matrix"])


def _as_matrix(source: Source) -> Document:
    """Read a table whose columns happen to have x and y among their names."""
    attempt = copy(source)
    attempt.format = source.format or "matrix"
    board = sorted_lines(attempt)
    if source.format or not board.rows:
        raise InputError("it is no matrix")
    return _only_reading(attempt, board)


def _read_board(source: Source) -> Document:
    board = sorted_lines(source)
    if not board.rows:
        keep_notes(source, board)
        return source.document(picture.drawn_cells(source, [], {}))
    first, *rest = board.rows
    rows = list(dropwhile(lambda row: not row.text.strip(), rest))
    size = re.fullmatch(_SIZE, first.text) if rows else None
    sized = board._replace(rows=rows, margin=0, size=first)
    if size and size[2] and _plausible(source, sized)[0] == "rle":  # It would pass for counts.
        return _only_reading(source, sized)
    try:
        return _only_reading(source, board)
    except InputError as error:
        if not size or isinstance(error, TooLargeError):
            raise
    return _only_reading(source, sized)  # A first line that cannot be a row may yet be the size.


def _only_reading(source: Source, board: SortedLines) -> Document:
    """Return the document on which all readings agree. If none works, blame the likeliest."""
    found: dict[str, Document] = {}
    errors = []
    for name in [source.format] if source.format else _plausible(source, board):
        attempt = copy(source)
        attempt.comments = []
        try:
            if name != "rle":  # It keeps its own.
                keep_notes(attempt, board)
            found[name] = FORMATS[name][0](attempt, board)
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    (first, document), *others = found.items()
    for second, other in others:
        if not algebra.equal(_at_origin(document).cells, _at_origin(other).cells):
            cause = (
                f"from {quoted(board.rows[0].text.strip())} on, this may be {FORMATS[first][1]}, "
                f"or {FORMATS[second][1]}"
            )
            cure = f"choose with {option('format', first)} or {second!r}"
            doubt = source.error(board.rows[0].place, cause)
            raise ChoiceError.of(doubt, cure, "format", [first, second])
    return document


def _at_origin(document: Document) -> Document:
    x, y, _, _ = document.cells.bounding_box or (0, 0, 0, 0)
    return replace(document, cells=document.cells.translate(-x, -y))


def _plausible(source: Source, board: SortedLines) -> list[str]:
    """Return the formats that the rows might be in, the likeliest first."""
    if positions.is_headed(board):
        return ["positions"]
    sample = sample_of(board)  # Any commas that follow the end of RLE are in a comment.
    if re.search("[,;]", re.sub(r"(?s)(?<=[.$A-Xbo-y]) ?!.*", "", sample)):
        return ["matrix"]
    text = "\n".join(row.text.strip() for row in board.rows)
    uncommanded = re.sub(picture.DBLIFE_COMMAND, "", text) if "@" in text else text
    runs, end, after = uncommanded.partition("!")
    has_cells = re.search("[*A-Xo-y]", runs) and not source.alive
    if "$" in runs and (end or has_cells):
        return ["rle"]
    if not text.strip("01\n"):
        return ["picture"] if re.search("[01]{2}", text) else ["matrix"]
    spaced = re.search(r"\S[ \t]|\t|^[\[{(]", sample)
    formats = ["matrix", "picture"] if spaced else ["picture", "matrix"]
    if end and (has_cells or not after):
        return ["rle", "picture"] if len(board.rows) > 1 else ["rle"]
    if uncommanded != text:
        return ["dblife"]
    # Counts, with no sign for the end of a row. A file that opens with "!" is never RLE.
    if has_cells and re.search("[0-9][.*A-Xbo-y]", runs) and not re.search(_BROKEN_RUN, runs):
        return ["rle"] * (not source.text.lstrip().startswith("!")) + ["dblife", *formats]
    return formats
