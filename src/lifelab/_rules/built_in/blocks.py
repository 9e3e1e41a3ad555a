"""The rules that are a table of 16 numbers: Margolus's blocks, and partitioned automata."""

import re

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.diagram import Diagram, DiagramBuilder, Parity, Sum, Term

_FULL = 15
_BLOCK = np.array([[1, 2], [4, 8]])


def margolus(match: re.Match[str]) -> Automaton:
    """Each block of 2 x 2 cells becomes the block that the table gives for it."""
    table = _table(match["entries"], "a Margolus rule")
    flashes = table[0] == _FULL and table[_FULL] == 0
    even, odd = ([_FULL - block for block in table], table[::-1]) if flashes else (table, table)
    changes = [f"{block} to {new}" for block, new in enumerate(table) if new != block]
    about = (
        "Margolus: the plane is cut into blocks of 2 x 2 cells, one cell further down and to the "
        "right in odd generations. A block's number is NW 1 + NE 2 + SW 4 + SE 8.",
        f"These blocks change: {', '.join(changes) or 'none'}.",
    )
    swapped = _text("M", [_FULL - block for block in odd]) if flashes else ""
    steps = Steps((_block_step(even, 0), _block_step(odd, 1)), about, "Margolus", swapped)
    return steps.automaton(_text("M", table), backgrounds=(0, int(flashes)))


def _block_step(table: list[int], shift: int) -> Diagram:
    """Return the step whose blocks start where x and y are both of parity `shift`."""
    builder = DiagramBuilder(2)

    def cell(row: int, column: int) -> int:
        block = Sum.weighted(np.pad(_BLOCK, [(1 - row, row), (1 - column, column)]), [0, 1])
        return builder.table(block, [new >> 2 * row + column & 1 for new in table])

    places = shift, 1 - shift
    rows = [builder.table(Parity((1, 0, 0)), [cell(y, x) for x in places]) for y in places]
    return builder.diagram(builder.table(Parity((0, 1, 0)), rows))


def partitioned(match: re.Match[str]) -> Automaton:
    """A cell takes one bit from each orthogonal neighbour, and the table says what those become."""
    table, builder = _table(match["entries"][1:], "a PCA rule"), DiagramBuilder(16)
    givers = (0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)  # Of bits 0 to 3.
    arrivals = Sum(
        Term(np.array([giver]), np.array([1 << (bit + 2) % 4]), np.arange(16) >> bit & 1)
        for bit, giver in enumerate(givers)
    )
    about = (
        "A partitioned automaton: bits 0 to 3 of a state are particles, which are about to move "
        "south, west, north and east.",
        "Those that arrive from the south, west, north and east add 1, 2, 4 and 8, and that entry "
        "of the rule's list is the cell's next state.",
    )
    steps = Steps((builder.diagram(builder.table(arrivals, table)),), about)
    return steps.automaton(_text("2PCA4,", table))


def _table(text: str, what: str) -> list[int]:
    entries = re.split("[,;]", text)
    if len(entries) != 16 or not all(entry and int(entry) <= _FULL for entry in entries):
        raise InputError(f"{what} has 16 numbers from 0 to 15")
    return [int(entry) for entry in entries]


def _text(prefix: str, table: list[int]) -> str:
    return prefix + ",".join(map(str, table))
