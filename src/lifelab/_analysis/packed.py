"""Patterns to and from lists of cells, y * ROW + x: the form in which analysis holds them."""

import numpy as np

from lifelab._analysis.compiled.lists import ROW, Integers
from lifelab._cells import Box, Cells, cells_from_runs, runs_of
from lifelab._formats import Document
from lifelab._pattern import Pattern, pattern_of
from lifelab._rules import Rule

WIDEST = 1 << 29  # Of a pattern, and the most generations: together they keep x well inside ROW.


def unpacked(cells: Integers) -> tuple[Integers, Integers]:
    """Return the x and the y of each cell."""
    ys = (cells + ROW // 2) >> 32
    return cells - ys * ROW, ys


def displacement(shift: int) -> tuple[int, int]:
    """Return the (dx, dy) by which adding `shift` moves a cell."""
    dy = (shift + ROW // 2) // ROW
    return shift - dy * ROW, dy


def box_of(cells: Integers) -> Box:
    xs, ys = unpacked(cells)
    x, y = int(xs.min()), int(ys.min())
    return Box(x, y, int(xs.max()) - x + 1, int(ys.max()) - y + 1)


def packed(cells: Cells) -> Integers:
    """Return some cells in order, counted from the corner of their bounding box."""
    pieces = [np.zeros(0, np.int64)]
    for xs, ys, lengths, _ in runs_of(cells):
        firsts = ys * ROW + xs - (lengths.cumsum() - lengths)
        pieces.append(np.repeat(firsts, lengths) + np.arange(lengths.sum()))
    return np.concatenate(pieces)


def placed(cells: Cells) -> Integers:
    """Return some cells in order, where they are. They must lie within 2 * WIDEST of (0, 0)."""
    box = cells.bounding_box
    return packed(cells) + (box.y * ROW + box.x if box else 0)


def as_pattern(cells: Integers, rule: Rule) -> Pattern:
    """Return a list of cells as a Pattern."""
    ones = np.ones(len(cells), np.int64)
    return pattern_of(Document(cells_from_runs(*unpacked(cells), ones, ones, 1), rule))
