"""Plaintext (.cells): '!' comments, then a picture in '.' and 'O'. It is read as a typed board.

The format has no place for a rule. We keep any but Life in a '!Rule:' comment, and draw a bounded
grid whole, so that the cells keep their place on it.
"""

from collections.abc import Iterator

import numpy as np

from lifelab._cells import Box
from lifelab._formats.alignment import with_margin
from lifelab._formats.arrays import bands_of
from lifelab._formats.document import Document, credit_lines
from lifelab._formats.limits import require_few_cells
from lifelab._formats.rules import is_plain_life, saved


def write(document: Document) -> Iterator[bytes]:
    """Yield the file. It opens with a comment, since that is how programs tell the format."""
    box = document.frame if document.cells.population else Box(0, 0, 1, 1)
    box = with_margin(box, document.rule, document.generation)
    require_few_cells(box.width * box.height, "plaintext")
    header = credit_lines(document, "!Name:", "!Author:", "!")
    if not is_plain_life(document.rule):
        rule = saved(document.rule)
        header += f"!Rule: {rule.text}\n".encode() + rule.table_lines("!@")
    yield header or b"!Name:\n"
    for states, ends_rows in bands_of(document.cells, box):
        marks = np.uint8(ord(".")) + states * np.uint8(ord("O") - ord("."))
        yield np.pad(marks, [(0, 0), (0, int(ends_rows))], constant_values=ord("\n")).tobytes()
