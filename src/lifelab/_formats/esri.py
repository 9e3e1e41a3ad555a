"""An ESRI ASCII grid: lines such as 'ncols 4', then the states from the top left, row by row.

The header alone gives the shape, since a line may break anywhere. The place on Earth is a comment.
"""

import re

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import quoted
from lifelab._formats.arrays import map_document, without_gaps
from lifelab._formats.document import Document
from lifelab._formats.source import SECOND_PATTERN, Source
from lifelab._host.memory import require_memory

KEY = r"(?i)(ncols|nrows|[xy]llc(orner|enter|entre)|cellsize|nodata_value)\s+\S+$"

_SETTING = r"(?i)(?!nan\b)([a-z]\w+)\s+(\S+)"
_PIECE = 1 << 18  # Characters converted at a time.
_BYTES_PER_CELL = 32


def read(source: Source, start: int) -> Document:
    """Read a file whose header starts at `start`."""
    source.add_titles(start)
    settings: dict[str, tuple[int, str]] = {}
    body = len(source.text)
    for place, line in source.lines(start):
        if not (setting := re.fullmatch(_SETTING, line)):
            body = place
            break
        key = re.sub("^no_?data(_?value)?$", "nodata_value", setting[1].lower())
        settings[key] = place, setting[2]
        if key not in ("ncols", "nrows", "nodata_value"):
            source.add_comment(f"{setting[1]} {setting[2]}")
    if missing := [key for key in ("ncols", "nrows") if key not in settings]:
        raise source.error(start, f"an ESRI grid needs a line such as '{missing[0]} 100'")
    width, height = (
        source.integer(*settings[key], key, signed=False) for key in ("ncols", "nrows")
    )
    values = _values(source, body)
    if len(values) != width * height:
        size = f"{quoted(width)} x {quoted(height)}"
        cure = "; is the file cut short?" if len(values) < width * height else ""
        cause = f"the header says {size}, but there are {len(values):,} values{cure}"
        raise source.error(len(source.text.rstrip()), cause)
    no_data = -9999.0  # As the format has it.
    if "nodata_value" in settings:
        no_data = _number(source, *settings["nodata_value"])
    values = values.reshape((height, width) if len(values) else (0, 0))
    return map_document(source, without_gaps(source, values, no_data), "an ESRI grid")


def _values(source: Source, start: int) -> NDArray[np.float64]:
    """Return all the numbers from a place on."""
    text, pieces = source.text, [np.zeros(0)]
    require_memory(_BYTES_PER_CELL * len(text) // 2, "reading it", "use a smaller file")
    for piece in re.compile(rf"(?s).{{1,{_PIECE}}}\S*").finditer(text, start):
        try:
            pieces.append(np.array(piece[0].split(), np.float64))
        except ValueError:
            words = re.compile(r"\S+").finditer(text, *piece.span())
            pieces.append(np.array([_number(source, word.start(), word[0]) for word in words]))
    return np.concatenate(pieces)


def _number(source: Source, place: int, word: str) -> float:
    try:
        return float(word.replace(",", "."))  # ArcGIS writes the decimal mark of its locale.
    except ValueError:
        cause = SECOND_PATTERN if word.lower() == "ncols" else f"{quoted(word)} is not a number"
        raise source.error(place, cause) from None
