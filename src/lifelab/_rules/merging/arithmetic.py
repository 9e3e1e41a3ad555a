"""Arithmetic on cases.

Functions of one test are tabulated, and whole numbers that cells add up become a Sum. A draw is
compared by finding where the answer turns. Anything else forks on one argument, and tries again.
"""

import math
import operator
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial, reduce
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from lifelab._rules.diagram import HERE, Draw, Offset, Sum, Term
from lifelab._rules.graph.nodes import Op
from lifelab._rules.graph.values import FAILURES, operation
from lifelab._rules.merging.cases import (
    FAILS,
    Case,
    Cases,
    DeclinedError,
    Drawn,
    Fork,
    Known,
    Spans,
    Table,
)

Addends: TypeAlias = dict[Offset, tuple[int, ...]]  # What each cell adds by its state; 0 for 0.

COMPARISONS = Op.LESS, Op.AT_MOST, Op.EQUAL

_WIDEST_SUM = 1 << 16  # Values. Each operation on a sum fills a table of them.
_LARGEST_ADDEND = 1 << 40
_MOST_OUTCOMES = 1024  # Of a random number that is needed as such.
_DRAWS = range(Draw.high + 1)
_MONOTONIC = Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.MIN, Op.MAX, Op.AS_INT, Op.AS_FLOAT
_MONOTONIC_IN_FIRST = Op.DIVIDE, Op.FLOOR_DIVIDE, Op.SHIFT_LEFT, Op.SHIFT_RIGHT
_MONOTONIC_FUNCTIONS = "ceil", "floor", "rint", "single", "sqrt"

cell_test = lru_cache(maxsize=1024)(Sum.cell)


class Arithmetic(Cases):
    """Computes with cases, for cells of some number of states."""

    def __init__(self, states: int, most_work: int) -> None:
        super().__init__(most_work)
        self.states, self._own = states, self._bit(cell_test(HERE, states))
        self._results: dict[Hashable, Case] = {}
        self._linear: dict[Case, tuple[Addends, int] | None] = {}

    def cell(self, offset: Offset) -> Case:
        return self.table(cell_test(offset, self.states), range(self.states))

    def is_own(self, case: Case) -> bool:
        """Tell whether a case first asks for the state of the cell itself."""
        return isinstance(case, Table | Fork) and self._bit(case.test) == self._own

    def apply(self, op: Op, data: Any, *cases: Case) -> Case:
        """Return the result of any arithmetic operation."""
        key = op, data, cases
        if key not in self._results:
            self.spend(1)
            self._results[key] = self._applied(op, data, cases)
        return self._results[key]

    def select(self, condition: Case, if_true: Case, if_false: Case) -> Case:
        return self.apply(Op.SELECT, None, condition, if_true, if_false)

    def _applied(self, op: Op, data: Any, cases: Sequence[Case]) -> Case:
        again, first = partial(self.apply, op, data), cases[0]
        if op is Op.SELECT and isinstance(first, Known) and first.number is not FAILS:
            return cases[1] if first.number else cases[2]
        strict = cases[:1] if op is Op.SELECT else cases
        if any(isinstance(each, Known) and each.number is FAILS for each in strict):
            return self.known(FAILS)
        open_ = [each for each in cases if not isinstance(each, Known)]
        if all(isinstance(each, Table) and each.tests == open_[0].tests for each in open_):
            return self._tabulated(op, data, cases)
        if op is Op.SELECT:
            return self.split(first, cases, again)  # type: ignore[arg-type]
        compares_others = op in COMPARISONS and not any(map(self.is_own, cases))
        if compares_others and (difference := self.difference(*cases)):
            return again(difference, self.known(0))
        if op in (Op.MIN, Op.MAX) and self._are_sums(cases):
            less = self.apply(Op.LESS, None, *cases)
            return self.select(less, *(cases if op is Op.MIN else cases[::-1]))
        if forkable := [each for each in open_ if not isinstance(each, Drawn)]:
            return self.split(min(forkable, key=self._rank), cases, again)
        return self._of_draw(op, data, cases)

    def _are_sums(self, cases: Sequence[Any]) -> bool:
        """Tell whether some cases each add up many cells."""
        return all(self._as_linear(each) and not each.is_lone for each in cases)

    def _rank(self, case: Table | Fork) -> tuple[bool, bool, int]:
        """Return a key by which the best case to fork on comes first."""
        if isinstance(case, Fork):
            return False, not self.is_own(case), 0
        self.spend(len(case.entries) // 32)
        return True, not self.is_own(case), len(set(case.entries))

    def _tabulated(self, op: Op, data: Any, cases: Sequence[Any]) -> Case:
        """Apply an operation to known numbers, and to tables over one test."""
        function = _selected if op is Op.SELECT else operation(op, data)
        table = next((each for each in cases if isinstance(each, Table)), None)
        if table is None:
            return self.known(_attempt(function, *(each.number for each in cases)))
        self.spend(len(table.entries) // 16)
        columns = [
            each.entries if isinstance(each, Table) else repeat(each.number) for each in cases
        ]
        if op is Op.SELECT or not any(FAILS in each for each in columns if type(each) is tuple):
            try:
                return self.table(table.test, tuple(map(function, *columns)))
            except FAILURES:
                pass
        return self.table(table.test, tuple(map(partial(_attempt, function), *columns)))

    def total(self, weights: tuple[int, ...], *cases: Case) -> Case:
        """Return the sum of some integers, each times its weight."""
        self.spend(1 + len(cases) // 4)
        number, open_ = 0, dict[Case, int]()
        for weight, case in zip(weights, cases, strict=True):
            if not isinstance(case, Known):
                open_[case] = open_.get(case, 0) + weight
            elif case.number is FAILS:
                return case
            else:
                number += weight * case.number
        key = number, *open_.items()
        if key not in self._results:
            self._results[key] = self._total(number, open_)
        return self._results[key]

    def _total(self, number: int, weights: dict[Case, int]) -> Case:
        parts = [self.known(number)]
        if forks := [each for each in weights if isinstance(each, Fork)]:
            again = partial(self.total, (1, *weights.values()))
            return self.split(min(forks, key=self._rank), [*parts, *weights], again)
        linear = {case: weight for case, weight in weights.items() if self._as_linear(case)}
        if len({case.tests for case in linear}) > 1 and (summed := self._summed(number, linear)):
            parts, weights = [summed], {c: w for c, w in weights.items() if c not in linear}
        parts += (self.apply(Op.MULTIPLY, None, c, self.known(w)) for c, w in weights.items())
        return reduce(partial(self.apply, Op.ADD, None), parts)

    def difference(self, left: Case, right: Case) -> Case | None:
        """Return one case less another, if that is one sum."""
        both = self._as_linear(left) and self._as_linear(right) and left.tests != right.tests
        return self._summed(0, {left: 1, right: -1}) if both else None

    def window(self, term: Case, offsets: Iterable[Offset], weights: Iterable[int]) -> Case:
        """Return the weighted sum of a function of the cell HERE, taken at some offsets."""
        weights = tuple(weights)
        if isinstance(term, Known):
            return self.total((sum(weights),), term)
        if linear := self._as_linear(term):
            adds, number = linear[0][HERE], linear[1] * sum(weights)
            if summed := self._sum_of(number, zip(offsets, weights, repeat(adds))):
                return summed
        raise DeclinedError

    def _summed(self, number: int, weights: dict[Case, int]) -> Case | None:
        forms = [(form, w) for case, w in weights.items() if (form := self._as_linear(case))]
        number += sum(constant * weight for (_, constant), weight in forms)
        cells = ((at, w, adds) for (addends, _), w in forms for at, adds in addends.items())
        return self._sum_of(number, cells)

    def _sum_of(
        self, number: int, cells: Iterable[tuple[Offset, int, tuple[int, ...]]]
    ) -> Case | None:
        """Return a number plus what some cells add, in lowest terms, unless that is too wide."""
        addends: dict[Offset, tuple[int, tuple[int, ...]]] = {}
        for offset, weight, adds in cells:
            if offset in addends:
                earlier, before = addends[offset]
                pairs = zip(before, adds, strict=True)
                weight, adds = 1, tuple(earlier * a + weight * b for a, b in pairs)
            addends[offset] = weight, adds
        self.spend(8 + len(addends) // 4)
        terms: defaultdict[tuple[int, ...], list[tuple[int, ...]]] = defaultdict(list)
        # The first cell sets the sign. So sums that share the cell itself give it the same one.
        for offset in sorted(addends, key=lambda offset: (offset == HERE, offset)):
            weight, adds = addends[offset]
            factor, values = _lowest_terms(adds)
            if factor * weight:
                terms[values].append((*offset, factor * weight))
        rows = [row for each in terms.values() for row in each]
        if not rows:
            return self.known(number)
        scale, _ = _lowest_terms(tuple(row[3] for row in rows))
        if len(rows) == 1:
            entries = tuple(number + scale * value for value in next(iter(terms)))
            return self.table(cell_test(rows[0][:3], self.states), entries)
        if max(abs(row[3]) for row in rows) > _LARGEST_ADDEND or any(
            max(values) - min(values) >= _WIDEST_SUM for values in terms
        ):
            return None
        arrays = ((np.array(each), np.array(values)) for values, each in terms.items())
        test = Sum(Term(each[:, :3], each[:, 3] // scale, values) for each, values in arrays)
        first, stop = (number + scale * end for end in (test.low, test.high + 1))
        wide = test.high - test.low >= _WIDEST_SUM
        return None if wide else self.table(test, range(first, stop, scale))

    def _as_linear(self, case: Case) -> tuple[Addends, int] | None:
        """Return a case as what each cell adds and a constant, if it is so."""
        if case not in self._linear:
            self._linear[case] = _linear(case) if isinstance(case, Table) else None
        return self._linear[case]

    def _of_draw(self, op: Op, data: Any, cases: Sequence[Any]) -> Case:
        """Apply an operation to known numbers and functions of draws."""
        drawn, *others = (each for each in cases if isinstance(each, Drawn))
        if not others:
            function = _composed(operation(op, data), cases, drawn)
            if op in COMPARISONS:
                sides = [operator.lt, operator.gt] if op is Op.EQUAL else [operation(op, data)]
                turns = [self._turn(_composed(side, cases, drawn)) for side in sides]
                return self._between(drawn.test, turns, function)
            monotonic = op in _MONOTONIC or (op in _MONOTONIC_IN_FIRST and cases[0] is drawn)
            if monotonic or (op is Op.MATH and data in _MONOTONIC_FUNCTIONS):
                ends = [_attempt(function, end) for end in (Draw.low, Draw.high)]
                if all(end is not FAILS and abs(end) < math.inf for end in ends):
                    return (
                        self.known(ends[0]) if ends[0] == ends[1] else Drawn(drawn.test, function)
                    )
        return self.apply(op, data, *(self.outcomes(c) if c is drawn else c for c in cases))

    def outcomes(self, drawn: Drawn) -> Case:
        """Return a random integer as a fork, with a way for each outcome."""
        if drawn not in self._results:
            function = drawn.function
            low, high = sorted(map(function, (Draw.low, Draw.high)))
            if type(low) is not int or high - low > _MOST_OUTCOMES:
                raise DeclinedError
            wholes = (partial(operator.lt, whole) for whole in range(low, high))
            turns = [self._turn(_composed(passed, [drawn], drawn)) for passed in wholes]
            self._results[drawn] = self._between(drawn.test, turns, function)
        return self._results[drawn]

    def _turn(self, holds: Callable[[int], bool]) -> int:
        """Return the first draw for which a condition is not as it is for the lowest."""
        self.spend(8)
        return bisect_left(_DRAWS, True, key=(lambda n: not holds(n)) if holds(0) else holds)

    def _between(self, draw: Draw, turns: list[int], function: Callable[[int], Any]) -> Case:
        """Return a function of a draw that changes only at some turns."""
        edges = sorted({0, *turns, len(_DRAWS)})
        spans = zip(edges, edges[1:], strict=False)  # noqa: RUF007
        return self.fork(draw, [(self.known(function(span[0])), Spans(span)) for span in spans])


def _composed(
    function: Callable[..., Any], cases: Sequence[Any], drawn: Drawn
) -> Callable[[int], Any]:
    """Return a function of one or two cases, one of them drawn, as a function of the draw."""
    inner = drawn.function
    if len(cases) == 1:
        return lambda number: function(inner(number))
    if cases[0] is drawn:
        return lambda number: function(inner(number), cases[1].number)
    return lambda number: function(cases[0].number, inner(number))


def _linear(table: Table) -> tuple[Addends, int] | None:
    test, entries = table.test, table.entries
    if not isinstance(test, Sum) or type(entries[0]) is not int or FAILS in entries:
        return None
    first, slope = entries[0], entries[1] - entries[0]
    if table.is_lone:
        return {next(test.cells())[0]: tuple(entry - first for entry in entries)}, first
    if not slope or tuple(entries) != tuple(range(first, first + slope * len(entries), slope)):
        return None
    addends = {at: tuple(slope * add for add in adds.tolist()) for at, adds in test.cells()}
    return addends, first - slope * test.low


@lru_cache(maxsize=256)
def _lowest_terms(numbers: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """Return a factor, and the numbers over that: the first of them that is not 0 is positive."""
    factor = math.gcd(*numbers) * (1 if next(filter(None, numbers), 0) > 0 else -1)
    return factor, tuple(number // (factor or 1) for number in numbers)


def _selected(condition: Any, if_true: Any, if_false: Any) -> Any:
    return FAILS if condition is FAILS else if_true if condition else if_false


def _attempt(function: Callable[..., Any], *numbers: Any) -> Any:
    try:
        return FAILS if FAILS in numbers else function(*numbers)
    except FAILURES:
        return FAILS
