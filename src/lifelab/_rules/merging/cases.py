"""Numbers that depend on a diagram's tests, and the forks that join them.

A number is `Known`, a `Table` over the values of one test, a monotonic function of a draw, or a
`Fork` on one test into other such numbers. Forks follow the order of the rule's own conditions.

Invariant: equal cases are one object, and no way of a fork contradicts a fork above it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from lifelab._rules.diagram import Draw, Sum, Test

FAILS = None  # The number where Python would raise.


class DeclinedError(Exception):
    """The graph has no diagram, or finding one would take too long."""


@dataclass(frozen=True)
class Spans:
    """Some values of a draw: from edges[0] up to edges[1], from edges[2] up to edges[3]..."""

    edges: tuple[int, ...]

    def __and__(self, other: "Spans") -> "Spans":
        return self._joined(other, all)

    def __or__(self, other: "Spans") -> "Spans":
        return self._joined(other, any)

    def __bool__(self) -> bool:
        return bool(self.edges)

    def _joined(self, other: "Spans", holds: Callable[[Iterable[int]], bool]) -> "Spans":
        edges: list[int] = []
        for edge in sorted({*self.edges, *other.edges}):
            if (
                holds(bisect_right(each.edges, edge) % 2 for each in (self, other))
                != len(edges) % 2
            ):
                edges.append(edge)
        return Spans(tuple(edges))


Values: TypeAlias = Any  # Of one test: Spans for a draw, or else a bit for each, from its lowest.


def starts(test: Test, values: Values) -> Iterator[int]:
    """Yield the first of each run of some values."""
    if isinstance(values, Spans):
        yield from values.edges[::2]
        return
    firsts = values & ~(values << 1)
    while firsts:
        yield test.low + (firsts & -firsts).bit_length() - 1
        firsts &= firsts - 1


@dataclass(eq=False)
class Known:
    number: Any
    tests = 0


@dataclass(eq=False)
class Table:
    test: Test
    entries: Sequence[Any]  # for each of the test's values, from its lowest
    tests: int  # A bit for each test that a case takes.

    @cached_property
    def groups(self) -> dict[Any, int]:
        """Each distinct entry, with the values that give it."""
        groups: dict[Any, int] = {}
        for place, entry in enumerate(self.entries):
            groups[entry] = groups.get(entry, 0) | 1 << place
        return groups

    @cached_property
    def is_lone(self) -> bool:
        """Whether it is a function of one cell."""
        return isinstance(self.test, Sum) and self.test.size == 1


@dataclass(eq=False)
class Drawn:
    """A function of one draw that never falls, or never rises."""

    test: Draw
    function: Callable[[int], Any]
    tests = 0


@dataclass(eq=False)
class Fork:
    test: Test
    ways: tuple[tuple["Case", Values], ...]
    tests: int


Case: TypeAlias = Known | Table | Drawn | Fork


class Cases:
    """Makes cases, each once, and counts the work."""

    def __init__(self, most_work: int) -> None:
        self._work_left = most_work
        self._made: dict[object, Case] = {}
        self._bits: dict[Test, int] = {}
        self._narrowed: dict[tuple[Case, int, Values], Case] = {}

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise DeclinedError

    def known(self, number: Any) -> Case:
        key = type(number), repr(number) if type(number) is float else number
        return self._made.get(key) or self._made.setdefault(key, Known(number))

    def table(self, test: Test, entries: Sequence[Any]) -> Case:
        if isinstance(entries, tuple) and entries.count(entries[0]) == len(entries):
            return self.known(entries[0])
        bit, kind = self._bit(test), type(next(each for each in entries if each is not FAILS))
        if kind is float:  # The two zeros are equal, and yet differ.
            return Table(test, entries, bit)
        key = bit, kind, entries
        return self._made.get(key) or self._made.setdefault(key, Table(test, entries, bit))

    def fork(self, test: Test, ways: Iterable[tuple[Case, Values]]) -> Case:
        """Return the case that is each of some others, for its values of a test."""
        bit, joined = self._bit(test), dict[Case, Values]()
        for case, values in ways:
            narrow = self._within(case, bit, values)
            same = isinstance(narrow, Fork) and narrow.test == test
            for part, among in narrow.ways if same else [(narrow, values)]:  # type: ignore[union-attr]
                joined[part] = joined[part] | among if part in joined else among
        self.spend(len(joined))
        if len(joined) == 1:
            return next(iter(joined))
        key, tests = (bit, frozenset(joined.items())), bit
        if key not in self._made:
            for case in joined:
                tests |= case.tests
            self._made[key] = Fork(test, tuple(joined.items()), tests)
        return self._made[key]

    def ways(self, case: Table | Fork) -> Sequence[tuple[Case, Values]]:
        """Return what a case comes to, for each set of its test's values."""
        if isinstance(case, Fork):
            return case.ways
        self.spend(len(case.entries) // 16 + len(case.entries) ** 2 // 1_000_000)
        return [(self.known(entry), values) for entry, values in case.groups.items()]

    def split(self, on: Table | Fork, cases: Sequence[Case], then: Callable[..., Case]) -> Case:
        """Return `then(*cases)`, taken apart by the ways of one of them."""
        bit, results = self._bit(on.test), []
        for way, values in self.ways(on):
            self.spend(1 + len(cases) // 4)
            narrow = (way if each is on else self._within(each, bit, values) for each in cases)
            results.append((then(*narrow), values))
        return self.fork(on.test, results)

    def _within(self, case: Case, bit: int, values: Values) -> Case:
        """Return what a case comes to, if a test is known to have one of some values."""
        if not case.tests & bit:
            return case
        key = case, bit, values
        if key not in self._narrowed:
            assert isinstance(case, Table | Fork)
            self._narrowed[key] = self._narrow(case, bit, values)
        return self._narrowed[key]

    def _narrow(self, case: Table | Fork, bit: int, values: Values) -> Case:
        self.spend(1)
        if isinstance(case, Table):
            entry = case.entries[values.bit_length() - 1]
            alone = not values & values - 1 or not values & ~case.groups[entry]
            return self.known(entry) if alone else case
        if self._bit(case.test) != bit:
            ways = [(self._within(way, bit, values), own) for way, own in case.ways]
        else:
            ways = [(way, both) for way, own in case.ways if (both := own & values)]
        # Only a path that nothing takes can leave no way.
        return self.fork(case.test, ways or case.ways[:1])

    def _bit(self, test: Test) -> int:
        return self._bits.setdefault(test, 1 << len(self._bits))
