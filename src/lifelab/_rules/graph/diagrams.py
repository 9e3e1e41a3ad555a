"""The graph of a decision diagram, so that the general back end runs notations and tables too.

A small diagram is computed whole, with a comparison and a selection for each edge. A large one is
laid out as a table for each level of its branches, through which a cell walks.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from lifelab._rules.diagram import Branch, Diagram, Draw, Numbers, Sum, Test
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Array, Node
from lifelab._rules.layout import Layout

_MOST_PIECES = 100  # In a diagram that is computed whole.
_MOST_TERM_PIECES = 24
_WIDEST_ROW = 512  # A test with more values, and few bounds, is first searched for its class.


class _Piece(NamedTuple):
    """From `start` on, a function is `result`, or with `rising`, counts up from that."""

    start: int
    result: int
    rising: bool


def graph_of(diagram: Diagram) -> Node:
    """Return a cell's next state."""
    values, states = {test: _value(test, diagram.states) for test in diagram.tests}, diagram.states
    pieces = [
        _pieces([test.low, *bounds], children, test.high + 1, states)
        for test, bounds, children in diagram.branches[: _MOST_PIECES + 1]
    ]
    if sum(map(len, pieces)) > _MOST_PIECES:
        return _walked(diagram, values)
    nodes: dict[int, Node] = {}
    for (node, branch), its_pieces in zip(diagram.nodes(), pieces, strict=True):
        nodes[node] = _selected(values[branch.test], its_pieces, nodes, 0, states - 1)
    return nodes.get(diagram.root, build.constant(diagram.root))


def _value(test: Test, states: int) -> Node:
    if isinstance(test, Draw):
        return build.draw(test.index)
    if not isinstance(test, Sum):
        axes = (build.position(axis) for axis, counts in enumerate(test.axes) if counts)
        return reduce(build.xor, (build.and_(each, 1) for each in axes))
    state, total = build.read(Layout.counted(states), 0), build.constant(0)
    for offsets, weights, values in test.terms:
        pieces = _pieces(range(len(values)), values.tolist(), len(values), np.inf)
        if len(pieces) > _MOST_TERM_PIECES:
            term = build.look_up(values, state)
        else:
            term = _selected(state, pieces, {}, int(values.min()), int(values.max()))
        total = build.add(total, build.window(term, offsets, weights))
    return total


def _pieces(
    starts: Sequence[int], results: Sequence[int], stop: int, numbers: float
) -> list[_Piece]:
    """Join steps into pieces. Only results below `numbers` are numbers, which may rise."""
    pieces: list[_Piece] = []
    for start, end, result in zip(starts, [*starts[1:], stop], results, strict=True):
        if pieces:
            first, base, rising = pieces[-1]
            counts_on = result - base == start - first and end == start + 1 and result < numbers
            if counts_on and (rising or start == first + 1):
                pieces[-1] = _Piece(first, base, True)
                continue
            if result == base and not rising:
                continue
        pieces.append(_Piece(start, result, False))
    return pieces


def _selected(
    value: Node, pieces: list[_Piece], nodes: dict[int, Node], low: int, high: int
) -> Node:
    """Return a piece's result: a node if it names one, and otherwise a number from low to high."""

    def result(piece: _Piece) -> Node:
        if piece.rising:  # Its bounds tell the back end how narrow the lanes may be.
            return build.minimum(
                build.maximum(build.add(value, piece.result - piece.start), low), high
            )
        return nodes.get(piece.result, build.constant(piece.result))

    chosen = result(pieces[0])
    for piece in pieces[1:]:
        chosen = build.select(build.less(value, piece.start), chosen, result(piece))
    return chosen


def _walked(diagram: Diagram, values: dict[Test, Node]) -> Node:
    """Return the end of a walk. Each level has a row for every node at which a cell may be."""
    states, levels = diagram.states, _levels(diagram)
    starts = {test: _class_starts(diagram, test) for test in diagram.tests}
    classes = {test: _class(values[test], starts[test], test) for test in diagram.tests}
    widths = [len(starts[test]) for test, _ in levels[1:]]
    reached, row = np.array([diagram.root]), build.constant(0)
    for (test, nodes), width in zip_longest(levels, widths):
        table = reached.repeat(len(starts[test])).reshape(len(reached), -1)
        for node, place in zip(nodes, np.searchsorted(reached, nodes).tolist(), strict=True):
            table[place] = diagram.branches[node - states].children_at(starts[test])
        if width:
            reached = np.unique(table)
            table = np.searchsorted(reached, table) * width
        narrow = table.ravel().astype(np.min_scalar_type(table.max()))
        row = build.look_up(narrow, build.add(row, classes[test]))
    return row


def _levels(diagram: Diagram) -> list[tuple[Test, list[int]]]:
    """Put the branches in levels that each take one test, with every child after its parents."""
    branches: dict[int, Branch] = dict(diagram.nodes())
    parents = Counter(child for branch in diagram.branches for child in set(branch.children))
    ready: dict[Test, list[int]] = {branches[diagram.root].test: [diagram.root]}
    height = dict.fromkeys(range(diagram.states), 0)
    for node, branch in branches.items():
        height[node] = 1 + max(height[child] for child in branch.children)
    levels: list[tuple[Test, list[int]]] = []
    while ready:
        test = max(ready, key=lambda test: max(height[node] for node in ready[test]))
        levels.append((test, ready.pop(test)))
        for child in (child for node in levels[-1][1] for child in set(branches[node].children)):
            parents[child] -= 1
            if not parents[child] and child in branches:
                ready.setdefault(branches[child].test, []).append(child)
    return levels


def _class_starts(diagram: Diagram, test: Test) -> Numbers:
    """Return the first of each run of values that no branch tells apart, or every value."""
    bounds = {
        bound for branch in diagram.branches if branch.test == test for bound in branch.bounds
    }
    if test.high - test.low < _WIDEST_ROW + 8 * len(bounds):
        return np.arange(test.low, test.high + 1)
    return np.array([test.low, *sorted(bounds)])


def _class(value: Node, starts: Numbers, test: Test) -> Node:
    """Return the number of a value's run, by halving."""
    if len(starts) == test.high - test.low + 1:
        return build.subtract(value, test.low)
    steps = (len(starts) - 1).bit_length()
    table = Array(np.pad(starts, (0, (1 << steps) - len(starts)), constant_values=test.high + 1))
    found = build.constant(0)
    for step in reversed(range(steps)):
        further = build.add(found, 1 << step)
        found = build.select(build.at_most(build.look_up(table, further), value), further, found)
    return found
