"""The places where a part stands among other cells, with every cell that touches it dead.

Whether one leaf of the part stands at a cell depends only on the 3x3 block of leaves round that
cell. Equal blocks are tried once, 64 cells at a time, and the answers make a tree of their own.
So the cost follows the compressed size, until the places are listed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifelab._cells import algebra
from lifelab._cells.bitmap import Words, occupied
from lifelab._cells.box import Box, grown, moved
from lifelab._cells.components import BYTES_PER_PART
from lifelab._cells.grids import centred, holds, laps, spanning, tiled, wrapped
from lifelab._cells.nodes import LEAF_LEVEL, Nodes, descend, intern
from lifelab._cells.quadtree import Cells, Quadtree, cut, level_for, tree_of
from lifelab._cells.runs import positions
from lifelab._cells.symmetry import placed_at
from lifelab._host.memory import require_memory
from lifelab._rules import Grid


class _Patch(NamedTuple):
    """One leaf of a part, and what touches it."""

    x: int  # Of its anchor, the first live cell, within the part.
    y: int
    cells: list[tuple[int, int, int]]  # (dx, dy, state) from the anchor, the live ones first.


def matches(cells: Cells, parts: list[Cells], grid: Grid | None) -> list[Cells]:
    """Return the parts, which are not empty, in each of their places; top to bottom."""
    box = cells.bounding_box
    if box is None:
        return []
    parts = [placed_at(part, 0, 0) for part in parts if part.population <= cells.population]
    parts = [part for part in parts if not grid or holds(grid, centred(_box(part), grid))]
    reach = 1 + max((max(_box(part)[2:]) for part in parts), default=0)
    home = spanning(grown(box, reach), grid)  # Each place has its top left in here just once.
    surroundings = grown(home, reach)
    is_repeated = len(laps(grid, box, surroundings)) > 1
    blocks = _Blocks(tiled(cells, grid, surroundings) if is_repeated else cells)
    places: list[tuple[int, int, int]] = []
    for index, part in enumerate(parts):
        places += ((y, x, index) for x, y in blocks.places(part, home, len(places)))
    found = [parts[index].translate(x, y) for y, x, index in sorted(places)]
    return [wrapped(part, grid) for part in found] if is_repeated else found


class _Blocks:
    """A tree in which each leaf is named by the block of nine that it is the middle of."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        tree = self._tree = tree_of(cells)

        def split(level: int, blocks: Nodes) -> Nodes:
            children = tree.children(level)[blocks].reshape(-1, 3, 3, 2, 2)
            grid = children.transpose(0, 1, 3, 2, 4).reshape(-1, 6, 6)
            parts = np.stack([grid[:, j : j + 3, i : i + 3] for j in (1, 2) for i in (1, 2)], 1)
            parts[parts[..., 1, 1] == 0] = 0  # No anchor lies in an empty square.
            return parts

        blocks, self._levels = descend([0, 0, 0, 0, tree.root, 0, 0, 0, 0], tree.level, split)
        self._leaves = tree.leaves[blocks.T].reshape(3, 3, -1, tree.planes)

    def places(self, part: Cells, home: Box, known: int) -> Iterator[tuple[int, int]]:
        """Yield each place in `home` for the top left of a part that starts at (0, 0)."""
        box = _box(part)
        tree = tree_of(part).framed(0, 0, level_for(max(box.width, box.height)))
        patches, untried = _patches(tree), tree.count(LEAF_LEVEL) - 1
        places = algebra.cropped(self._places_of(next(patches)), home)
        while 0 < untried < places.population:
            others = self._places_of(next(patches))
            places, untried = algebra.combined(places, others, algebra.intersection), untried - 1
        size = BYTES_PER_PART * (known + places.population)
        require_memory(size, "listing the places of this part", "crop the pattern first")
        if not untried:
            yield from positions(places)
        elif places.population:  # So few are left that it is quicker to look at each.
            halo = _halo(part)
            for x, y in positions(places):
                there = algebra.cropped(self._cells, moved(_box(halo), x, y)).translate(-x, -y)
                if algebra.equal(algebra.combined(there, halo, algebra.intersection), part):
                    yield x, y

    def _places_of(self, patch: _Patch) -> Quadtree:
        """Return where the part's top left would be, for each place where the patch stands."""
        candidates = np.arange(self._leaves.shape[2])
        anchors: Words = ~np.zeros(len(candidates), np.uint64)
        for dx, dy, state in patch.cells:
            (column, across), (row, down) = divmod(dx + 8, 8), divmod(dy + 8, 8)
            corners = (
                self._leaves[min(row + j, 2), min(column + i, 2)].take(candidates, axis=0)
                for j, i in np.ndindex(2, 2)
            )
            planes = cut(list(corners), across, down).T
            wanted = np.array([[-(state >> plane & 1)] for plane in range(len(planes))], np.int64)
            anchors &= ~occupied(planes ^ wanted.view(np.uint64))
            candidates, anchors = candidates[anchors != 0], anchors[anchors != 0]
            if not len(candidates):
                return Quadtree.empty(1)
        leaves = np.zeros((self._leaves.shape[2], 1), np.uint64)
        leaves[candidates, 0] = anchors
        x, y = self._tree.x - patch.x, self._tree.y - patch.y
        return Quadtree(*intern(leaves, self._levels), x, y)


def _patches(tree: Quadtree) -> Iterator[_Patch]:
    """Yield a patch for each leaf of a tree that starts at (0, 0)."""
    for columns, rows, _ in tree.leaf_bands():
        for column, row in zip(columns.tolist(), rows.tolist(), strict=True):
            box = grown(Box(8 * column, 8 * row, 8, 8), 1)
            states = tree.bitmap(box).to_states()
            live = (np.argwhere(states[1:-1, 1:-1]) + 1).tolist()
            near = {(y + j - 1, x + i - 1) for y, x in live for j, i in np.ndindex(3, 3)}
            top, left = live[0]
            cells = [(x - left, y - top, int(states[y, x])) for y, x in sorted(near)]
            yield _Patch(box.x + left, box.y + top, sorted(cells, key=lambda cell: not cell[2]))


def _halo(cells: Cells) -> Cells:
    """Return the cells and all that touch them, in any state but 0."""
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        cells = algebra.combined(cells, cells.translate(dx, dy), algebra.union)
    return cells


def _box(cells: Cells) -> Box:
    assert cells.bounding_box is not None
    return cells.bounding_box
