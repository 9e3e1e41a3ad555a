"""Boards that are only an array of states, and NumPy's .npy file of one.

Such a file holds no rule and no position: the caller's rule applies, and a grid holds the array
in its middle. Under B0 the states are those that differ from the background, as in every file.
"""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, Cells, checked_states
from lifelab._errors import InputError, warn
from lifelab._formats.alignment import with_margin
from lifelab._formats.document import Document
from lifelab._formats.limits import require_few_cells
from lifelab._formats.source import Source, top_left_on
from lifelab._rules import automaton_of, fitted

NPY_MAGIC = b"\x93NUMPY"

_BAND = 1 << 20  # Cells unpacked at a time.


def array_document(source: Source, states: NDArray[np.uint8]) -> Document:
    """Return the document of a 2-D array of valid states. A bare :T or :P takes its size."""
    height, width = states.shape
    if not states.size:
        states = states.reshape(0, 0)
    else:
        source.rule = fitted(source.rule, width, height)
    corner = top_left_on(source.rule.grid, width, height)
    return source.document(Bitmap.from_states(states, automaton_of(source.rule).planes, *corner))


def map_document(source: Source, values: NDArray[Any], what: str) -> Document:
    """Return the document of any numbers that are states. `what` is the kind of file."""
    try:
        return array_document(source, checked_states(values, source.rule.states))
    except InputError as error:
        hint = "" if source.override else f" ({what} holds no rule, so give yours)"
        raise type(error)(f"{source.label}: {error}{hint}") from None


def without_gaps(source: Source, values: NDArray[Any], no_data: float | None) -> NDArray[Any]:
    """Return a map with state 0 wherever it has no data, like the cells past a dead edge."""
    if no_data is None:
        return values
    with np.errstate(over="ignore"):  # Floats are compared in the map's own precision.
        gaps = np.isnan(values) if math.isnan(no_data) else values == no_data
    if no_data and gaps.any() and not values.all():
        warn(f"{source.label}: cells with no data ({no_data:g}) join those of class 0 in state 0")
    return np.where(gaps, 0, values)


def bands_of(cells: Cells, box: Box) -> Iterator[tuple[NDArray[np.uint8], bool]]:
    """Yield the states of a box in reading order, a piece at a time, and whether it ends rows."""
    rows = max(1, _BAND // max(1, box.width))
    for y in range(box.y, box.bottom, rows):
        for x in range(box.x, box.right, _BAND):
            piece = Box(x, y, min(_BAND, box.right - x), min(rows, box.bottom - y))
            yield cells.bitmap(piece).to_states(), piece.right == box.right


def read_npy(source: Source, data: bytes) -> Document:
    """Read an array. Its header is checked against the file's size before anything is allocated."""
    file, npy = io.BytesIO(data), np.lib.format
    try:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(file)
    except Exception:  # NumPy evaluates the header as a literal, and lets many kinds escape.
        raise InputError(f"{source.label}: the .npy header is damaged") from None
    if len(shape) != 2 or not 0 <= min(shape) <= max(shape) < 2**48:
        raise InputError(f"{source.label}: a board is a 2-D array, and this has shape {shape}")
    if dtype.kind not in "biufc":
        raise InputError(f"{source.label}: cells must be numbers or Booleans, not {dtype.name}")
    if math.prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise InputError(f"{source.label}: the array ends early; is the file cut short?")
    values = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    values = values.reshape([int(side) for side in shape], order="F" if by_columns else "C")
    return map_document(source, values, "a .npy file")


def write_npy(document: Document) -> Iterator[bytes]:
    """Yield the array that to_numpy gives, and any margin, without ever holding it whole."""
    box = with_margin(document.frame, document.rule, document.generation)
    require_few_cells(box.width * box.height, "an array")
    header = io.BytesIO()
    entries = {"descr": "|u1", "fortran_order": False, "shape": (box.height, box.width)}
    np.lib.format.write_array_header_1_0(header, entries)
    yield header.getvalue()
    for states, _ in bands_of(document.cells, box):
        yield states.tobytes()
