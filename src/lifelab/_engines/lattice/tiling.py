"""Cut boards into the tiles of asynchronous update, and give each its share of the turns.

A small board is one tile, which is random-sequential update exactly. A large one takes a quarter of
a step at a time, cut into tiles from a new random origin. Tiles that do not touch are independent,
so they are coloured like a chessboard with 2, 4 or 8 colours, and threads share out each colour.

Invariant: the tiles depend on the board's shape and the seed alone, so one seed gives one run.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from lifelab._engines.lattice.world import Array, Shape
from lifelab._host.counts import ceil_div
from lifelab._rules.graph.nodes import Offset

BOARD, NAME, TURNS, PIECES = range(4)  # In a tile's row, which ends with a `Piece` for each axis.

# These four are part of what a seed means.
_ONE_TILE = 1 << 17  # Cells.
_TILES = {1: (16384,), 2: (256, 64), 3: (32, 32, 32)}
_REACHES_PER_TILE = 16
_PARTS = 4


class Tiling:
    """The tiles of some boards, for a phase that reaches so far."""

    def __init__(self, shape: Shape, reach: Offset) -> None:
        self._shape, self._reach, self._axes = shape, reach, range(shape.dimensions)
        self._counts = [self._count(axis) for axis in self._axes]
        self._whole = list(self._colours([0, 0, 0], 0, 1)) if max(self._counts) == 1 else None

    @property
    def lengths(self) -> list[int]:
        """The most cells of a tile and its halo, along each axis."""
        sides, reach = self._shape.sides, self._reach
        return [ceil_div(sides[axis], self._counts[axis]) + 2 * reach[axis] for axis in self._axes]

    def colours(self, label: Sequence[int]) -> list[Array]:
        """Return the rows of each colour's tiles, for the step that some numbers label."""
        return self._whole or [
            tiles
            for part in range(_PARTS)
            for tiles in self._colours(_origin([*label, part]), part, _PARTS)
        ]

    def _count(self, axis: int) -> int:
        """Return the tiles along an axis: one, or an even number."""
        if self._shape.cells <= _ONE_TILE:
            return 1
        size = max(_TILES[self._shape.dimensions][axis], _REACHES_PER_TILE * self._reach[axis])
        return max(1, self._shape.sides[axis] // (2 * size) * 2)

    def _colours(self, origin: Sequence[int], part: int, parts: int) -> Iterator[Array]:
        """Yield the tiles of each colour, for one part of a step."""
        boards, first_name = self._shape.boards, part << 32
        pieces = [self._pieces(axis, origin[axis]) for axis in self._axes]
        for colour in product(*(range(min(len(each), 2)) for each in pieces)):
            chosen = [each[first::2] for each, first in zip(pieces, colour, strict=True)]
            indices = np.indices([boards, *map(len, chosen[::-1])])
            board, *places = indices.reshape(len(indices), -1)
            boxes = [each[place] for each, place in zip(chosen, places[::-1], strict=True)]
            per_board = len(board) // boards
            names = first_name + np.arange(len(board)) % per_board
            turns = (np.prod([box[:, 1] for box in boxes], axis=0) + part) // parts
            yield np.ascontiguousarray(np.column_stack([board, names, turns, *boxes]), np.int64)
            first_name += per_board

    def _pieces(self, axis: int, origin: int) -> Array:
        """Return the tiles along an axis: the start and size of each, without and with its halo."""
        side, count, reach = self._shape.sides[axis], self._counts[axis], self._reach[axis]
        if count == 1:
            return np.array([[0, side, 0, side]])
        cuts = np.arange(count + 1) * side // count + origin % side
        if self._shape.edges[axis] == "wrap":
            low, high = cuts[:-1] - reach, cuts[1:] + reach
        else:
            cuts = np.unique([0, side, *cuts % side])
            low, high = (cuts[:-1] - reach).clip(0), (cuts[1:] + reach).clip(max=side)
        return np.column_stack([cuts[:-1], np.diff(cuts), low, high - low])


def _origin(label: Sequence[int]) -> list[int]:
    digest = hashlib.sha256(" ".join(f"{number:x}" for number in label).encode()).digest()
    return [int(each) for each in np.frombuffer(digest, "<u8", 3)]
