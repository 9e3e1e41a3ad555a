"""Derive diagrams from the graph of a rule whose cell is one of a few states.

Each node of the graph becomes a *case*: a number that depends on a diagram's tests (`cases`). An
operation merges the cases of its arguments (`arithmetic`), so the work follows the size of the
diagram, and not the paths through the rule. A small neighbourhood may instead be listed whole.

Sums are taken as if they were independent, so a path may be one that no cells can take. A path
that ends badly is a mistake only if there are cells for it (`counterexamples`).
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from lifelab._rules.diagram import Diagram, DiagramBuilder, Draw, Offset, Parity, Sum, Term, Test
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.merging.arithmetic import Arithmetic, cell_test
from lifelab._rules.merging.cases import Case, DeclinedError, Drawn, Known, Values, starts
from lifelab._rules.merging.counterexamples import cells_giving
from lifelab._rules.merging.reading import Reader
from lifelab._rules.program import Graph

MOST_WORK = 30_000  # Operations on cases: about a tenth of a second.

_MOST_LISTED = 1 << 16  # Neighbourhoods.
_SMALL = 64  # Listing may do better than a larger diagram.


class Counterexample(NamedTuple):
    """A call that may go wrong. Any cell or draw that is not named is 0."""

    cells: dict[Offset, int]
    draws: dict[int, int]
    position: Offset


Derived = tuple[Diagram, ...] | Counterexample | None


def diagrams_of(
    graph: Graph, states: int, parameters: Mapping[str, float], most_work: int = MOST_WORK
) -> Derived:
    """Return a diagram for each of a graph's results, if its fault is shown to be impossible.

    Otherwise return a call for which it holds, or None if that cannot be settled quickly.
    """
    return _derived(graph, states, tuple(parameters.items()), most_work)


@lru_cache(maxsize=256)
def _derived(
    graph: Graph, states: int, parameters: tuple[tuple[str, float], ...], most_work: int
) -> Derived:
    found: Derived = None
    with suppress(DeclinedError, RecursionError):
        found = _Derivation(Arithmetic(states, most_work), graph, dict(parameters)).result()
    if isinstance(found, Counterexample) or (found and _size(found) <= _SMALL * len(found)):
        return found
    offsets = _offsets(graph.roots)
    if 1 < len(offsets) < _MOST_LISTED.bit_length() and states ** len(offsets) <= _MOST_LISTED:
        with suppress(DeclinedError, RecursionError):
            work = most_work // 2 if found else 8 * most_work
            listed = _Derivation(_Listing(states, offsets, work), graph, dict(parameters)).result()
            if not found or isinstance(listed, Counterexample) or _size(listed) < _size(found):
                return listed
    return found


def _size(diagrams: Iterable[Diagram]) -> int:
    """Return a rough measure of the gates that some diagrams take."""
    return sum(2 * len(each.branches) + sum(test.size for test in each.sums) for each in diagrams)


def _offsets(roots: Iterable[Node]) -> list[Offset]:
    """Return the cells that some nodes read, the nearest first."""
    offsets: set[Offset] = set()
    for node in ordered(roots):
        if node.op is Op.READ:
            offsets.add(node.data.offset)
        elif node.op is Op.WINDOW:
            offsets.update(map(tuple, node.data.offsets.items.tolist()))
    return sorted(offsets, key=lambda offset: (any(offset), offset[::-1]))


class _Listing(Arithmetic):
    """Arithmetic with one test, whose value has a digit for each cell: every case is a table."""

    def __init__(self, states: int, offsets: list[Offset], most_work: int) -> None:
        super().__init__(states, most_work)
        self.offsets, weights = offsets, states ** np.arange(len(offsets))[::-1]
        self.whole = Sum([Term(np.array(offsets), weights, np.arange(states))])
        self._digits = dict(zip(offsets, np.indices((states,) * len(offsets)), strict=True))

    def cell(self, offset: Offset) -> Case:
        return self.table(self.whole, tuple(self._digits[offset].ravel().tolist()))

    def window(self, term: Any, offsets: Iterable[Offset], weights: Iterable[int]) -> Case:
        if isinstance(term, Known):
            return super().window(term, offsets, weights)
        by_state = np.array(term.entries[:: self.states ** (len(self.offsets) - 1)], object)
        cells = (tuple(by_state[self._digits[offset].ravel()]) for offset in offsets)
        return self.total(tuple(weights), *(self.table(self.whole, each) for each in cells))


class _Derivation:
    """One attempt at a graph's diagrams."""

    def __init__(
        self, arithmetic: Arithmetic, graph: Graph, parameters: Mapping[str, float]
    ) -> None:
        self._arithmetic, self._builder = arithmetic, DiagramBuilder(arithmetic.states)
        roots = [graph.fault, *(row[0] for row in graph.results)]
        self._fault, *self._results = Reader(arithmetic, roots, parameters).cases(roots, {})
        self._node = cache(self._node_of)

    def result(self) -> tuple[Diagram, ...] | Counterexample:
        states = range(self._arithmetic.states)
        for case, sound in (self._fault, range(1)), *((each, states) for each in self._results):
            for path in self._bad_paths(case, sound):
                if counterexample := self._counterexample(path):
                    return counterexample
        return tuple(self._builder.diagram(self._node(each)) for each in self._results)

    def _ways(self, case: Case) -> tuple[Test, Iterable[tuple[Case, Values]]]:
        if isinstance(case, Drawn):
            case = self._arithmetic.outcomes(case)
        assert not isinstance(case, Known | Drawn)
        return case.test, self._arithmetic.ways(case)

    def _bad_paths(self, root: Case, sound: range) -> Iterator[dict[Test, Values]]:
        """Yield the values that the tests must have, on each path to a number that is not sound."""

        @cache
        def may_be_bad(case: Case) -> bool:
            if isinstance(case, Known):
                return case.number not in sound
            return any(may_be_bad(way) for way, _ in self._ways(case)[1])

        def paths(case: Case, path: dict[Test, Values]) -> Iterator[dict[Test, Values]]:
            self._arithmetic.spend(1)
            if isinstance(case, Known):
                yield path
                return
            test, ways = self._ways(case)
            for way, values in ways:
                if may_be_bad(way) and (left := values & path.get(test, values)):
                    yield from paths(way, path | {test: left})

        return paths(root, {}) if may_be_bad(root) else iter(())

    def _counterexample(self, path: dict[Test, Values]) -> Counterexample | None:
        """Return a call that takes a path, if there is one."""
        sums = {test: values for test, values in path.items() if isinstance(test, Sum)}
        self._arithmetic.spend(4 * sum(test.size for test in sums))
        cells = cells_giving(sums, self._arithmetic.states, self._arithmetic.spend)
        draws = {t.index: values.edges[0] for t, values in path.items() if isinstance(t, Draw)}
        parities = [(t.axes, values) for t, values in path.items() if isinstance(t, Parity)]
        for x, y, z in product((0, 1), repeat=3) if cells is not None else ():
            if all(values >> (a * x + b * y + c * z) % 2 & 1 for (a, b, c), values in parities):
                return Counterexample(cells or {}, draws, (x, y, z))
        return None

    def _node_of(self, case: Case) -> int:
        """Return a case's node in the diagram. No cells lead to a number that is not a state."""
        arithmetic, builder = self._arithmetic, self._builder
        if isinstance(case, Known):
            return int(case.number) if case.number in range(builder.states) else 0
        test, ways = self._ways(case)
        ranges = sorted(
            (at, self._node(way)) for way, values in ways for at in starts(test, values)
        )
        arithmetic.spend(len(ranges) // 2)
        if not (isinstance(arithmetic, _Listing) and test == arithmetic.whole):
            return builder.branch(test, ranges)
        firsts, children = np.array(ranges).T
        nodes = children[np.searchsorted(firsts[1:], np.arange(test.high + 1), side="right")]
        for offset in reversed(arithmetic.offsets):
            rows, places = np.unique(nodes.reshape(-1, builder.states), axis=0, return_inverse=True)
            arithmetic.spend(rows.size // 2)
            cell = cell_test(offset, builder.states)
            nodes = np.array([builder.table(cell, row) for row in rows.tolist()])[places.ravel()]
        return int(nodes[0])
