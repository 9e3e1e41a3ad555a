"""WireWorld and Langton's ant, with the states numbered as in Golly's files."""

from collections.abc import Sequence

from lifelab._rules.built_in.counting import among
from lifelab._rules.built_in.definition import EIGHT_NEIGHBOURS, defined

EMPTY, HEAD, TAIL, WIRE = range(4)


def wireworld(state: int, neighbours: Sequence[int]) -> int:
    if state == WIRE:
        return HEAD if neighbours.count(HEAD) in (1, 2) else WIRE
    return (EMPTY, TAIL, WIRE)[state]


WIREWORLD = defined(
    "WireWorld",
    wireworld,
    EIGHT_NEIGHBOURS,
    [("empty", ""), ("head", "2f7df6"), ("tail", "e5484d"), ("wire", "e0a526")],
    "An electron's head becomes its tail, and a tail becomes wire.",
    "Wire becomes a head when 1 or 2 of its 8 neighbours are heads.",
)

HEADINGS = "north", "east", "south", "west"
ON_BLANK, ON_PAINTED = 2, 6  # An ant's state is one of these plus its heading.


def langtons_ant(state: int, behind: Sequence[int]) -> int:
    """`behind` holds the cell from which an ant would come with each heading."""
    painted = state == 1 or ON_BLANK <= state < ON_PAINTED  # An ant flips what it leaves.
    arrivals = [
        heading
        for heading, cell in enumerate(behind)
        if among(cell, (ON_BLANK + (heading - 1) % 4, ON_PAINTED + (heading + 1) % 4))
    ]
    if len(arrivals) == 1:  # Ants that meet are lost.
        return (ON_PAINTED if painted else ON_BLANK) + arrivals[0]
    return int(painted)


LANGTONS_ANT = defined(
    "Langtons-Ant",
    langtons_ant,
    ((0, 1), (-1, 0), (0, -1), (1, 0)),
    [
        ("blank", ""),
        ("painted", ""),
        *((f"ant facing {heading} on blank", "f0642f") for heading in HEADINGS),
        *((f"ant facing {heading} on painted", "c81e3c") for heading in HEADINGS),
    ],
    "An ant turns right on a blank square and left on a painted one, flips it, and steps forward.",
)
