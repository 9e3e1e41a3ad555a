"""Comparing, combining and cropping whole patterns, without expanding a tree."""

from collections.abc import Callable, Iterable

import numpy as np

from lifelab._cells.bitmap import Bitmap, Words, bands, is_compact, occupied
from lifelab._cells.box import Box
from lifelab._cells.nodes import LEAF_LEVEL, Nodes, descend, intern
from lifelab._cells.quadtree import EVERY_ROW, Cells, Quadtree, level_for, tree_of

# Takes the same cells of two patterns, with the planes along axis 0. Empty and empty give empty.
Operator = Callable[[Words, Words], Words]

_FINGERPRINT_SIDE = 256


def union(first: Words, second: Words) -> Words:
    return first | difference(second, first)


def intersection(first: Words, second: Words) -> Words:
    return first & occupied(second)


def difference(first: Words, second: Words) -> Words:
    return first & ~occupied(second)


def symmetric_difference(first: Words, second: Words) -> Words:
    return difference(first, second) | difference(second, first)


def combined(first: Cells, second: Cells, operator: Operator) -> Cells:
    """Return what `operator` makes of each cell of two patterns with equally many planes."""
    box = first.bounding_box or second.bounding_box
    if box is None:
        return first
    box = box.union(second.bounding_box)
    if isinstance(first, Bitmap) and isinstance(second, Bitmap) and _is_dense(box, first, second):
        result = Bitmap.blank(box, first.planes)
        for rows in bands(*result.words.shape[1:]):
            band = Box(box.x, box.y + rows.start, box.width, rows.stop - rows.start)
            result.words[:, rows] = operator(first.bitmap(band).words, second.bitmap(band).words)
        return result
    # The frame keeps to the first tree's grid, so that only the second is cut up.
    tree = tree_of(first)
    side = 1 << tree.level
    x, y = box.x - (box.x - tree.x) % side, box.y - (box.y - tree.y) % side
    level = level_for(max(box.right - x, box.bottom - y))
    return _zipped(tree.framed(x, y, level), tree_of(second).framed(x, y, level), operator)


def _is_dense(box: Box, *bitmaps: Bitmap) -> bool:
    """Tell whether one bitmap of `box` suits them all: it is hardly larger, or well filled."""
    areas = [bitmap.box.width * bitmap.box.height for bitmap in bitmaps]
    if box.width * box.height <= max(areas) * 5 // 4:
        return True
    return is_compact(box, min(sum(areas) // 128, sum(bitmap.population for bitmap in bitmaps)))


def _zipped(first: Quadtree, second: Quadtree, operator: Operator) -> Quadtree:
    """Combine two trees of the same square."""

    def split(level: int, pairs: Nodes) -> Nodes:
        children = first.children(level)[pairs[:, 0]], second.children(level)[pairs[:, 1]]
        return np.stack(children, axis=2)

    pairs, levels = descend([first.root, second.root], first.level, split)
    leaves = operator(first.leaves[pairs[:, 0]].T, second.leaves[pairs[:, 1]].T).T
    return Quadtree(*intern(np.ascontiguousarray(leaves), levels), first.x, first.y)


def equal(first: Cells, second: Cells) -> bool:
    """Tell whether two patterns with equally many planes have the same cells in the same places."""
    if first.bounding_box != second.bounding_box or first.population != second.population:
        return False
    if isinstance(first, Bitmap) and isinstance(second, Bitmap) and first.box == second.box:
        return identical(first, second)
    return combined(first, second, np.bitwise_xor).bounding_box is None


def fingerprint(cells: Cells) -> int:
    """Return a number that equal patterns share, be they bitmaps or trees, and few others."""
    box = cells.bounding_box or Box(0, 0, 0, 0)
    corner = Box(box.x, box.y, *(min(side, _FINGERPRINT_SIDE) for side in box[2:]))
    return hash((box, cells.population, cells.bitmap(corner).words.tobytes()))


def distinct(patterns: Iterable[Cells]) -> list[Cells]:
    """Return the patterns in order, without those that equal an earlier one."""
    kept: list[Cells] = []
    seen: dict[int, list[Cells]] = {}
    for cells in patterns:
        alike = seen.setdefault(fingerprint(cells), [])
        if not any(equal(cells, other) for other in alike):
            alike.append(cells)
            kept.append(cells)
    return kept


def identical(first: Bitmap, second: Bitmap) -> bool:
    """Tell whether two bitmaps have the same box and the same words."""
    return first.box == second.box and all(
        np.array_equal(first.words[:, rows], second.words[:, rows])
        for rows in bands(*first.words.shape[1:])
    )


def cropped(cells: Cells, box: Box) -> Cells:
    """Return the cells inside `box`."""
    common = box.intersection(cells.bounding_box)
    if common is None:
        return Quadtree.empty(cells.planes)
    if common == cells.bounding_box:
        return cells
    if isinstance(cells, Bitmap):
        return cells.bitmap(common)
    mask = _rectangle(common)
    return _zipped(cells.framed(mask.x, mask.y, mask.level), mask, intersection)


def _rectangle(box: Box) -> Quadtree:
    """Return a tree that is full inside `box`, which starts at its top left."""
    # A node is named by how many of its columns and rows are inside: a few names a level.
    level = level_for(max(box.width, box.height))
    shapes = [(box.width, box.height)]
    levels = []
    for below in range(level - 1, LEAF_LEVEL - 1, -1):
        half = 1 << below
        names: dict[tuple[int, int], int] = {}
        children = [
            names.setdefault((columns, rows), len(names))
            for width, height in shapes
            for rows in (min(height, half), max(height - half, 0))
            for columns in (min(width, half), max(width - half, 0))
        ]
        levels.append(np.array(children, np.int32).reshape(-1, 4))
        shapes = list(names)
    leaves = [[(EVERY_ROW >> 8 * (8 - rows)) * ((1 << columns) - 1)] for columns, rows in shapes]
    return Quadtree(*intern(np.array(leaves, np.uint64), levels[::-1]), box.x, box.y)
