"""A board's size and edges, its division into blocks, and where its cells lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifelab._cells import Box
from lifelab._cells.bitmap import Words
from lifelab._host.counts import ceil_div
from lifelab._rules import Grid
from lifelab._rules.chance import Chance
from lifelab._rules.stages import Seams

Triple = tuple[int, int, int]  # for x, y and z


class Extent(NamedTuple):
    """A board of up to three dimensions. Its layers lie one below another in a bitmap."""

    width: int
    height: int
    layers: int
    edges: tuple[str, str, str]  # "wrap", "dead" or "reflect", for x, y and z

    @classmethod
    def of(cls, box: Box, edges: Sequence[str], layers: int = 1) -> "Extent":
        x, y, z, *_ = *edges, "wrap", "wrap"
        assert {x, y, z} <= {"wrap", "dead", "reflect"}
        return cls(box.width, box.height // layers, layers, (x, y, z))

    @property
    def sides(self) -> Triple:
        return self.width, self.height, self.layers

    @property
    def words(self) -> Triple:
        """The sides, with the width in words."""
        return ceil_div(self.width, 64), self.height, self.layers

    @property
    def wraps(self) -> tuple[bool, bool, bool]:
        x, y, z = (edge == "wrap" for edge in self.edges)
        return x, y, z

    @property
    def seams(self) -> Seams:
        x, y, z = (edge == "reflect" for edge in self.edges)
        a, b, c = (
            wraps and side % 2 == 1 for wraps, side in zip(self.wraps, self.sides, strict=True)
        )
        return Seams((x, y, z), (a, b, c))

    def blocks(self, block: Triple) -> int:
        """Return how many blocks of some words, rows and layers it takes."""
        return math.prod(map(ceil_div, self.words, block))

    def cut(self, counts: Triple, axis: int, workers: int) -> Triple:
        """Return the size of nearly equal blocks, so many along each axis.

        One axis may get more, so that they share evenly among the workers.
        """
        parts, others = [*counts], math.prod(counts) // counts[axis]
        parts[axis] += -parts[axis] % (workers // math.gcd(workers, others))
        words, rows, layers = map(ceil_div, self.words, parts)
        return words, rows, layers


class Places(NamedTuple):
    """The parts of the counter and the key of `_rules.chance`, for one board."""

    columns: Words  # for each word of a row
    rows: Words
    key: Words
    before: Words  # for each word of a row, the x of the cell on the left of its first
    first_rows: Words  # [generation % 2, row]: the first row of its Margolus blocks
    answers: Words = np.empty(0, np.uint64)  # room for a plan's `answer_words`

    @classmethod
    def of(
        cls, box: Box, extent: Extent, grid: Grid | None, chance: Chance, blocks: int = 0
    ) -> "Places":
        """Return the places of a board whose left edge is whole words from its grid's.

        `blocks` is the dimensions of any Margolus blocks that draw.
        """
        x, y = (box.x - grid.left, box.y - grid.top) if grid else (box.x, box.y)
        assert x % 64 == 0
        columns, ys, zs = (
            np.arange(count, dtype=np.uint64) + np.uint64(start % 2**64)
            for start, count in zip((x // 64, y, 0), extent.words, strict=True)
        )
        ends = np.minimum(columns * 64 + 63 - np.uint64(x % 2**64), extent.width - 1)
        ends += np.uint64(x % 2**64)  # The x of each word's last cell.
        if chance.places is not None:
            xs, ys, zs, *_ = (each.astype(np.uint64) for each in (*chance.places, zs, zs))
            columns, ends = xs[::64] // 64, np.append(xs[63:-1:64], xs[-1])

        def first(places: Words, axis: int, generation: int) -> Words:
            before = np.roll(places, 1) if extent.wraps[axis] else places - 1
            return np.where(places + generation & 1, before, places) if axis < blocks else places

        return cls(
            columns,
            _numbered(ys, zs),
            chance.key(),
            np.roll(ends, 1) if blocks and extent.wraps[0] else columns * 64 - 1,
            np.array(
                [_numbered(first(ys, 1, g), first(zs, 2, g)) for g in range(2 * bool(blocks))]
            ),
        )


def _numbered(ys: Words, zs: Words) -> Words:
    return (ys + (zs[:, None] << 32)).ravel()
