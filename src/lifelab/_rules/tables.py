"""Every two-state rule of the 3x3 neighbourhood is one 512-bit integer, its table.

Bit i is the next state when NW N NE W C E SW S SE spell i in binary, NW most significant.
A set of neighbourhoods is an integer of the same kind, so a notation is a list of named sets,
and a rule's table is the union of the sets that its text names.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

CELLS = NW, N, NE, W, CENTRE, E, SW, S, SE = tuple(256 >> place for place in range(9))
EVERYTHING = (1 << 512) - 1

# The neighbours that count, by the suffix of the rule.
NEIGHBOURS = {
    "": NW | N | NE | W | E | SW | S | SE,
    "V": N | W | E | S,
    "H": NW | N | W | E | S | SE,
    "HT": N | W | SE,
}

# One picture of each of Hensel's classes. Counts 5 to 7 are the negatives of counts 3 to 1.
_PICTURES = {
    1: {"c": SE, "e": S},
    2: {"a": S | SE, "c": SW | SE, "e": E | S, "i": W | E, "k": W | SE, "n": NE | SW},
    3: {
        "a": E | S | SE,
        "c": NE | SW | SE,
        "e": W | E | S,
        "i": SW | S | SE,
        "j": E | SW | S,
        "k": NE | W | S,
        "n": E | SW | SE,
        "q": NE | SW | S,
        "r": W | E | SE,
        "y": NE | W | SE,
    },
    4: {
        "a": E | SW | S | SE,
        "c": NW | NE | SW | SE,
        "e": N | W | E | S,
        "i": W | E | SW | SE,
        "j": NE | W | E | S,
        "k": NE | W | S | SE,
        "n": NE | SW | S | SE,
        "q": NE | W | SW | S,
        "r": W | E | S | SE,
        "t": NE | W | E | SE,
        "w": NE | E | SW | S,
        "y": NE | W | SW | SE,
        "z": NE | W | E | SW,
    },
}
# And of the hexagonal ones: ortho, meta and para. Count 4 is the negative of count 2.
_HEXAGONAL_PICTURES = {
    2: {"o": N | E, "m": N | SE, "p": N | S},
    3: {"o": N | E | SE, "m": N | E | S, "p": N | SE | W},
}

# By suffix: the pictures, the neighbours clockwise, and how many places one turn moves them.
_LETTERS = {
    "": (_PICTURES, (NW, N, NE, E, SE, S, SW, W), 2),
    "H": (_HEXAGONAL_PICTURES, (N, E, SE, S, W, NW), 1),
}


def tabulate(lives: Callable[[int], object]) -> int:
    """Return the table of the neighbourhoods for which `lives` is true."""
    return sum(1 << cells for cells in range(512) if lives(cells))


def from_bits(bits: NDArray[Any]) -> int:
    """Return the table whose next states are these, in order."""
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def reverse(table: int) -> int:
    """Return the table that reads dead cells as live and live cells as dead."""
    return int(f"{table:0512b}"[::-1], 2)


def complement(table: int) -> int:
    """Return the table of the same rule with live and dead swapped."""
    return reverse(table) ^ EVERYTHING


@cache
def by_count(suffix: str) -> tuple[int, ...]:
    """Return, for each number of live neighbours, its neighbourhoods round a dead cell.

    Shifting such a set left by CENTRE gives the same neighbourhoods round a live cell.
    """
    neighbours = NEIGHBOURS[suffix]
    sets = [0] * (neighbours.bit_count() + 1)
    for cells in range(512):
        if not cells & CENTRE:
            sets[(cells & neighbours).bit_count()] |= 1 << cells
    return tuple(sets)


@cache
def by_letter(count: int, suffix: str = "") -> dict[str, int]:
    """Return, for each of the letters for `count`, its neighbourhoods round a dead cell."""
    if suffix not in _LETTERS:
        return {}
    pictures, ring, turn = _LETTERS[suffix]
    negative = NEIGHBOURS[suffix] if 2 * count > len(ring) else 0
    ignored = [0] if len(ring) == 8 else [0, NE, SW, NE | SW]
    return {
        letter: sum(
            1 << (image ^ negative | others)
            for image in _images(picture, ring, turn)
            for others in ignored
        )
        for letter, picture in pictures.get(min(count, len(ring) - count), {}).items()
    }


def _images(picture: int, ring: tuple[int, ...], turn: int) -> set[int]:
    """Return the rotations and reflections of a neighbourhood."""
    places = [place for place, cell in enumerate(ring) if picture & cell]
    return {
        sum(ring[(start + mirror * place) % len(ring)] for place in places)
        for start in range(0, len(ring), turn)
        for mirror in (1, -1)
    }
