"""From the values of a diagram's tests, a cell in each lane, to the next states.

A small diagram is computed whole, in vectors, with a comparison and a selection for each edge. A
large one is laid out as a table, through which each cell walks by itself.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from lifelab._compiler.language import WORD, Code, Pointer, Value
from lifelab._rules.diagram import Branch, Diagram, Numbers, Test

BYTE_LANES = 64  # In a vector here, whatever the processor: LLVM splits it to fit.

_MOST_PIECES = 100  # In a diagram that is computed whole.
_MOST_LOOK_UP_PIECES = 24
_MOST_LEVELS = 200
_MOST_ENTRIES = 1 << 24
_WIDEST_ROW = 512  # A test with more values, and few bounds, is first searched for its class.
_FIRST_ROW = 256  # Lower nodes are states.


def lanes(bits: int) -> ir.VectorType:
    return ir.VectorType(ir.IntType(bits), BYTE_LANES)


class _Piece(NamedTuple):
    """From `start` on, a function is `result`, or with `rising`, counts up from that."""

    start: int
    result: int
    rising: bool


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


def _selected(value: Value, pieces: list[_Piece], bits: int, nodes: dict[int, Value]) -> Value:
    """Return each lane's result: a node's lanes if it names one, and otherwise a number."""

    def result(piece: _Piece) -> Value:
        if piece.rising:
            return value.resized(lanes(bits)) + (piece.result - piece.start)
        return (
            nodes[piece.result]
            if piece.result in nodes
            else value.code.constant(piece.result, lanes(bits))
        )

    chosen = result(pieces[0])
    for piece in pieces[1:]:
        chosen = value.below(piece.start).choose(chosen, result(piece))
    return chosen


def looked_up(table: Sequence[int], states: Value, bits: int) -> Value:
    """Return a table's entry for each lane's state, in lanes of so many bits."""
    code, pieces = states.code, _pieces(range(len(table)), table, len(table), np.inf)
    if len(pieces) <= _MOST_LOOK_UP_PIECES:
        return _selected(states, pieces, bits, {})
    entries, source = code.table(np.resize(table, 256)), _in_memory(states)
    found = code.space(ir.IntType(bits), BYTE_LANES)
    with code.loop(BYTE_LANES) as cell:
        found[cell] = entries[source[cell].resized(WORD)].resized(found.element)
    return found.of(lanes(bits))[0]


class Decision:
    """Writes the code that decides by one diagram."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self._pieces = [
            _pieces(
                [0, *(b - test.low for b in bounds)],
                children,
                test.high - test.low + 1,
                diagram.states,
            )
            for test, bounds, children in diagram.branches[: _MOST_PIECES + 1]
        ]
        count = sum(map(len, self._pieces))
        self._levels = None if count <= _MOST_PIECES else _levels(diagram)
        self.cost, self.possible = 2 * count, True
        if self._levels is not None:
            self._classes = {test: _class_starts(diagram, test) for test in diagram.tests}
            entries = sum(len(self._classes[test]) * len(nodes) for test, nodes in self._levels)
            self.cost = 4 * BYTE_LANES * len(self._levels)
            self.possible = len(self._levels) <= _MOST_LEVELS and entries <= _MOST_ENTRIES

    def states(self, code: Code, values: dict[Test, Value]) -> Value:
        """Return the next states, given each test's value less its lowest."""
        if self._levels is not None:
            return self._walked(code, values, self._levels)
        nodes: dict[int, Value] = {}
        for (node, branch), pieces in zip(self.diagram.nodes(), self._pieces, strict=True):
            nodes[node] = _selected(values[branch.test], pieces, 8, nodes)
        root = self.diagram.root
        return nodes[root] if root in nodes else code.constant(root, lanes(8))

    def _walked(
        self, code: Code, values: dict[Test, Value], levels: list[tuple[Test, list[int]]]
    ) -> Value:
        """Walk each cell through a table that has a row for each branch, level after level."""
        states, branches = self.diagram.states, self.diagram.branches
        order = [node for _, nodes in levels for node in nodes]
        widths = [len(self._classes[branches[node - states].test]) for node in order]
        places = np.arange(states + len(branches))
        places[order] = _FIRST_ROW + np.cumsum([0, *widths[:-1]])
        rows = [np.arange(_FIRST_ROW)]
        for branch in (branches[node - states] for node in order):
            rows.append(places[branch.children_at(self._classes[branch.test])])
        table = code.table(np.concatenate(rows).astype(np.int32))

        stored = {test: _in_memory(value) for test, value in values.items()}
        result = code.space(ir.IntType(8), BYTE_LANES)
        with code.loop(BYTE_LANES) as cell:
            classes = {
                test: _class(array[cell].resized(WORD), self._classes[test] - test.low, test)
                for test, array in stored.items()
            }
            node = code.constant(int(places[self.diagram.root]))
            for test, nodes in levels:
                here = (node - int(places[nodes[0]])).below(len(nodes) * len(self._classes[test]))
                node = here.choose(table[here.choose(node + classes[test], 0)].resized(WORD), node)
            result[cell] = node.resized(result.element)
        return result.of(lanes(8))[0]


def _levels(diagram: Diagram) -> list[tuple[Test, list[int]]]:
    """Put the branches in levels that each take one test, with every child after its parents."""
    branches: dict[int, Branch] = dict(diagram.nodes())
    parents = Counter(child for branch in diagram.branches for child in set(branch.children))
    ready: dict[Test, list[int]] = {branches[diagram.root].test: [diagram.root]}
    height = dict.fromkeys(range(diagram.states), 0)
    for node, branch in branches.items():
        height[node] = 1 + max(height[child] for child in branch.children)
    levels: list[tuple[Test, list[int]]] = []
    while ready and len(levels) <= _MOST_LEVELS:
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


def _class(value: Value, starts: Numbers, test: Test) -> Value:
    """Return the class of a value. Even one that a halo's rubbish gives is in some class."""
    if len(starts) == test.high - test.low + 1:
        return value.at_most(len(starts) - 1)
    steps = (len(starts) - 1).bit_length()
    padded = np.pad(starts, (0, (1 << steps) - len(starts)), constant_values=np.iinfo(np.int64).max)
    table, found = value.code.table(padded), value.like(0)
    for step in reversed(range(steps)):
        found = (table[found + (1 << step)] <= value).choose(found + (1 << step), found)
    return found.at_most(len(starts) - 1)


def _in_memory(vector: Value) -> Pointer:
    """Return a vector's lanes as an array."""
    array = vector.code.space(vector.type.element, BYTE_LANES)
    array.of(vector.type)[0] = vector
    return array
