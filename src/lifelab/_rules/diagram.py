"""The one description of a step: a decision diagram over sums.

A cell's next state is found by walking from the root. Each branch takes the value of one *test*
and goes to the child in whose range that lies, until the walk ends at a state. A test is a sum
over the neighbourhood (which may be one cell), a random draw, or the parity of the position.

Invariant: nodes below `states` are those states, and a branch comes after all its children.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifelab._rules.digested import Digested

Offset: TypeAlias = tuple[int, int, int]  # (dx, dy, dz)
Numbers: TypeAlias = NDArray[np.int64]

HERE: Offset = (0, 0, 0)
DRAW_BITS = 32


class Term(NamedTuple):
    """Over some cells, the total of each one's weight times the value of its state."""

    offsets: Numbers  # (cells, 3)
    weights: Numbers  # (cells,)
    values: Numbers  # (states,)


class Sum(Digested):
    """A test that adds up some terms. Its value is from `low` to `high`."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = tuple(terms)
        self.low = self.high = 0
        digest = hashlib.sha256()
        for offsets, weights, values in self.terms:
            ends = weights * values.min(), weights * values.max()
            self.low += int(np.minimum(*ends).sum())
            self.high += int(np.maximum(*ends).sum())
            digest.update(np.concatenate([[len(weights)], offsets.ravel(), weights, values]).data)
        self._digest = digest.hexdigest()

    @classmethod
    def cell(cls, offset: Offset, states: int) -> "Sum":
        """Return the test whose value is one cell's state."""
        return cls([Term(np.array([offset]), np.ones(1, np.int64), np.arange(states))])

    @classmethod
    def weighted(cls, weights: ArrayLike, values: ArrayLike) -> "Sum":
        """Return the sum under an array of weights [z, y, x], [y, x] or [x], with odd sides."""
        cube = np.array(weights, np.int64, ndmin=3)
        offsets = (np.argwhere(cube) - np.array(cube.shape) // 2)[:, ::-1]
        return cls([Term(offsets, cube[cube != 0], np.array(values, np.int64))])

    def cells(self) -> Iterator[tuple[Offset, Numbers]]:
        """Yield each cell that is read, with what it adds in each state."""
        for offsets, weights, values in self.terms:
            for (dx, dy, dz), weight in zip(offsets.tolist(), weights.tolist(), strict=True):
                yield (dx, dy, dz), weight * values

    def total(self, states_at: Callable[[Offset], Any]) -> Any:
        """Return the value, given the state or an array of states at each offset."""
        return sum(values[states_at(offset)] for offset, values in self.cells())

    @property
    def size(self) -> int:
        """The number of cells that are read."""
        return sum(len(term.weights) for term in self.terms)


@dataclass(frozen=True)
class Draw:
    """A test whose value is a cell's random number: its first in this generation, or second..."""

    index: int
    low = 0
    high = (1 << DRAW_BITS) - 1


@dataclass(frozen=True)
class Parity:
    """A test whose value is a sum of coordinates modulo 2, from the top left of any grid."""

    axes: Offset = (1, 1, 0)  # 1 for each of x, y and z that is in the sum
    timed: bool = False  # Whether the generation is too.
    low = 0
    high = 1


SECOND_IN_BLOCK = [Parity(axes, timed=True) for axes in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]

Test: TypeAlias = Sum | Draw | Parity


class Branch(NamedTuple):
    """A value below bounds[0] goes to children[0], one below bounds[1] to children[1]..."""

    test: Test
    bounds: tuple[int, ...]
    children: tuple[int, ...]  # one more than the bounds

    def child(self, value: int) -> int:
        return self.children[bisect_right(self.bounds, value)]

    def children_at(self, values: ArrayLike) -> Numbers:
        return np.array(self.children)[np.searchsorted(self.bounds, values, side="right")]


@dataclass(frozen=True)
class Diagram:
    """One step of an automaton. Make one with a DiagramBuilder."""

    states: int
    branches: tuple[Branch, ...]  # Node `states + i` is branch i.
    root: int
    # Only in a `Sweep`: an offset of 1 is then the other side of the cell's own Margolus block.
    in_blocks: bool = field(default=False, repr=False)

    def diagrams(self) -> tuple["Diagram", ...]:
        return (self,)

    def nodes(self) -> list[tuple[int, Branch]]:
        """Return each branch with its number, children first."""
        return list(enumerate(self.branches, self.states))

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        return tuple(dict.fromkeys(branch.test for branch in self.branches))

    @cached_property
    def sums(self) -> tuple[Sum, ...]:
        return tuple(test for test in self.tests if isinstance(test, Sum))

    @cached_property
    def reach(self) -> Offset:
        """How far the step reads along x, y and z."""
        offsets = [term.offsets for test in self.sums for term in test.terms]
        x, y, z = np.abs(np.concatenate([[HERE], *offsets])).max(axis=0).tolist()
        return x, y, z

    @cached_property
    def edges(self) -> int:
        return sum(len(branch.children) for branch in self.branches)

    def keeps_empty(self) -> bool:
        """Tell whether a cell amid empty space is sure to stay empty."""
        reached = {self.root}
        for node, branch in reversed(self.nodes()):
            if node in reached and isinstance(branch.test, Sum):
                total = sum(int(term.weights.sum() * term.values[0]) for term in branch.test.terms)
                reached.add(branch.child(total))
            elif node in reached:
                reached.update(branch.children)
        return reached.isdisjoint(range(1, self.states))

    def decide(self, count: int, value: Callable[[Test, Numbers], ArrayLike]) -> NDArray[np.uint8]:
        """Return the next states of `count` cases. `value(test, cases)` takes a test for some."""
        waiting = {self.root: [np.arange(count)]}
        for node, branch in reversed(self.nodes()):
            if node in waiting:
                cases = np.concatenate(waiting.pop(node))
                children = branch.children_at(value(branch.test, cases))
                for child in np.flatnonzero(np.bincount(children)).tolist():
                    waiting.setdefault(child, []).append(cases[children == child])
        result = np.empty(count, np.uint8)
        for state, parts in waiting.items():
            result[np.concatenate(parts)] = state
        return result

    def next_states(self, count: int, cell: Callable[[Offset, Numbers], Any]) -> NDArray[np.uint8]:
        """The same for a diagram of sums alone. `cell(offset, cases)` gives one cell's states."""

        def total(test: Test, cases: Numbers) -> Any:
            assert isinstance(test, Sum)
            return test.total(lambda offset: cell(offset, cases))

        return self.decide(count, total)


class DiagramBuilder:
    """A diagram under construction, from the states up. Equal branches are one node."""

    def __init__(self, states: int) -> None:
        self.states = states
        self._branches: list[Branch] = []
        self._nodes: dict[Branch, int] = {}

    def branch(self, test: Test, ranges: Iterable[tuple[int, int]]) -> int:
        """Return a node that takes a test, given each range's (first value, child), ascending.

        The first range also takes any lower value. A child that takes the same test is folded in.
        """
        given = list(ranges)
        stops = [start for start, _ in given[1:]] + [test.high + 1]
        starts: list[int] = []
        children: list[int] = []
        start = test.low
        for (_, node), stop in zip(given, stops, strict=True):
            for first, child in self._within(node, test, start, min(stop, test.high + 1)):
                if not children or children[-1] != child:
                    starts.append(first)
                    children.append(child)
            start = max(start, stop)
        if len(children) == 1:
            return children[0]
        branch = Branch(test, tuple(starts[1:]), tuple(children))
        if branch not in self._nodes:
            self._nodes[branch] = self.states + len(self._branches)
            self._branches.append(branch)
        return self._nodes[branch]

    def table(self, test: Test, children: Sequence[int]) -> int:
        """Return a node that takes a test, given the child for each value from the lowest."""
        return self.branch(test, enumerate(children, test.low))

    def copy(
        self, diagram: Diagram, change: Callable[[Test], Test], ends: Sequence[int] = ()
    ) -> int:
        """Return a node that does as a diagram does, with some other test in the place of each.

        Any `ends` take the places of its states.
        """
        tests = {test: change(test) for test in diagram.tests}
        nodes = list(ends or range(diagram.states))
        for test, bounds, children in diagram.branches:
            ranges = zip((test.low, *bounds), (nodes[child] for child in children), strict=True)
            nodes.append(self.branch(tests[test], ranges))
        return nodes[diagram.root]

    def diagram(self, root: int) -> Diagram:
        """Return the diagram of the nodes that `root` leads to."""
        nodes, needed = list(enumerate(self._branches, self.states)), {root}
        for node, branch in reversed(nodes):
            if node in needed:
                needed.update(branch.children)
        number = {state: state for state in range(self.states)}
        kept = []
        for node, (test, bounds, children) in nodes:
            if node in needed:
                number[node] = len(number)
                kept.append(Branch(test, bounds, tuple(number[child] for child in children)))
        return Diagram(self.states, tuple(kept), number[root])

    def _within(self, node: int, test: Test, start: int, stop: int) -> list[tuple[int, int]]:
        """Return the ranges that a node comes to, if the test's value is from start up to stop."""
        if start >= stop:
            return []
        if node < self.states or (inner := self._branches[node - self.states]).test != test:
            return [(start, node)]
        firsts = [start, *(bound for bound in inner.bounds if start < bound < stop)]
        return [(first, inner.child(first)) for first in firsts]
