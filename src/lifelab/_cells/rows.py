"""Cells as rows of text, as people type them: '.' and 'O', or numbers for more states."""

import numpy as np

from lifelab._cells.box import Box
from lifelab._cells.quadtree import Cells
from lifelab._cells.text import number_text
from lifelab._host.memory import require_memory


def rows_text(cells: Cells, box: Box, states: int) -> str:
    """Return a line for each row of `box`, under a rule with so many states."""
    digits = len(str(states - 1))
    symbols = [".", "O"] if states == 2 else [f"{state:{digits}} " for state in range(states)]
    what = f"a text of {number_text(box.width)} x {number_text(box.height)} cells"
    size = (3 * len(symbols[0]) * box.width + 64) * box.height
    require_memory(size, what, "crop it first, or save it as .mc")
    letters = np.array(symbols, np.bytes_)
    return "\n".join(
        letters[row].tobytes().decode().rstrip() for row in cells.bitmap(box).to_states()
    )
