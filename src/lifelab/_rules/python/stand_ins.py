"""Numbers that are not known yet. A function called on them shows how it decides.

A stand-in is a table over the values of one test: one cell's state, or a sum of cells. Arithmetic
on it works on every entry, and adding two gives a sum. Only where Python needs a truth value or a
real number does it ask its `Trace` to *fork*: to choose one case now, and the others in later runs.

Invariant: a stand-in never changes, and means the same in every run of the function.
"""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Number
from typing import Any, SupportsIndex

import numpy as np

from lifelab._rules.diagram import Offset, Sum, Term
from lifelab._rules.python.unknowns import COMPARISONS, Cases, Trace, Unknown, known, swapped

_WIDEST_SUM = 1 << 16  # Values. Each operation on a sum fills a table of them.
_LARGEST_ADDEND = 1 << 40
_NUMBERS: Any = Number, np.bool_
_FAILS = object()  # The entry of a table where an operation raised.

Addends = dict[Offset, tuple[int, ...]]  # What each cell adds, by its state; 0 for state 0.


class StandIn(Unknown):
    """A number that depends on the cells."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._results: dict[Hashable, tuple[object, StandIn | None]] = {}

    # What a subclass gives.
    _test: Sum
    _table: Sequence[Any]  # The number, for each value of the test from its lowest.
    _linear: tuple[Addends, int] | None  # The number as addends and a constant, if it is so.

    @cached_property
    def _cases(self) -> Cases:
        return self._grouped((type(entry), entry) for entry in self._table)

    @cached_property
    def _truths(self) -> Cases:
        return self._grouped(map(bool, self._table))

    @cached_property
    def _failures(self) -> Cases:
        return self._grouped(entry is _FAILS for entry in self._table)

    @staticmethod
    def _grouped(outcomes: Iterable[Any]) -> Cases:
        masks: dict[Hashable, int] = {}
        for place, outcome in enumerate(outcomes):
            masks[outcome] = masks.get(outcome, 0) | 1 << place
        return list(masks.items())

    def _known(self, why: str = "number") -> Any:
        """Return the real number, in this run."""
        return self._trace.fork(self._test, self._cases, why)[1]

    def _applied(self, function: Callable[[Any], Any]) -> Any:
        return self._mapped(function, function)

    def _mapped(self, key: Any, function: Callable[[Any], Any], kept: object = None) -> Any:
        """Return a function of this number. `key` names the function, while `kept` lives."""
        if key not in self._results:
            table = [_attempt(function, entry) for entry in self._table]
            self._trace.spend(len(table) // 8)
            self._results[key] = kept, Tabulated(self._trace, self._test, table)
        result = self._results[key][1]
        assert result is not None
        if (len(result._failures) > 1 or result._table[0] is _FAILS) and self._trace.fork(
            self._test, result._failures, "number"
        ):
            return function(self._known())
        return result

    def _combined(self, function: Callable[[Any, Any], Any], other: Any, swap: bool) -> Any:
        """Return function(self, other), or with `swap`, function(other, self)."""
        ordered = swapped(function) if swap else function
        if isinstance(other, StandIn):
            return other._with(function, self) if swap else self._with(function, other)
        if isinstance(other, Unknown):  # A random number, which will do the work.
            return NotImplemented
        if not isinstance(other, _NUMBERS):
            return ordered(self._known(), other)
        if (
            type(other) is int
            and not other
            and function is operator.add
            and isinstance(self, Total)
        ):
            return self
        key = function, swap, type(other), other if isinstance(other, int) else repr(other)
        return self._mapped(key, lambda entry: ordered(entry, other))

    def _with(self, function: Callable[[Any, Any], Any], other: "StandIn") -> Any:
        """Return a function of two stand-ins, forking on one if there is no other way."""
        if function in (operator.add, operator.sub):
            if (total := self._total(other, function(0, 1))) is not None:
                return total
        elif function in COMPARISONS and not (self._is_own_state or other._is_own_state):
            difference = self._total(other, -1)
            if difference is not None:
                return function(difference, 0)
        if self._test == other._test:
            if (key := (function, id(other))) not in self._results:
                pairs = zip(self._table, other._table, strict=True)
                table = [_attempt(function, *pair) for pair in pairs]
                fails = any(entry is _FAILS for entry in table)
                self._results[key] = (
                    other,
                    None if fails else Tabulated(self._trace, self._test, table),
                )
            if (result := self._results[key][1]) is not None:
                return result
        ranks = [(not each._is_own_state, len(each._cases)) for each in (self, other)]
        if ranks[0] <= ranks[1]:
            return function(self._known("arithmetic"), other)
        return function(self, other._known("arithmetic"))

    def _total(self, other: "StandIn", sign: int) -> "StandIn | None":
        """Return self + sign * other as a sum, if both are made of whole addends."""
        key = sign, id(other)
        if key not in self._results:
            whole = all(isinstance(each, Total) or each._linear for each in (self, other))
            total = Total(self._trace, self, other, sign) if whole else None
            self._results[key] = (
                other,
                total if total is not None and total._span < _WIDEST_SUM else None,
            )
        return self._results[key][1]

    @property
    def _is_own_state(self) -> bool:
        return isinstance(self, Tabulated) and self._lone and not self._test.terms[0].offsets.any()

    @cached_property
    def _lone(self) -> bool:
        return self._test.size == 1

    @cached_property
    def _span(self) -> int:
        """The greatest number less the least, or more."""
        return int(max(self._table) - min(self._table))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The number's own type, which is what isinstance and `case int()` go on to ask."""
        return self._kind or type(self._known())

    @cached_property
    def _kind(self) -> type | None:
        kinds = {type(entry) for entry in self._table if entry is not _FAILS}
        return kinds.pop() if len(kinds) == 1 else None

    def __bool__(self) -> bool:
        return bool(self._trace.fork(self._test, self._truths, "truth" if self._lone else "order"))

    def __index__(self) -> int:
        return operator.index(self._known("look-up"))

    def __hash__(self) -> int:
        return hash(self._known("look-up"))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Serve np.exp(number), and a NumPy scalar on the left of an operator."""
        if method == "__call__" and not options and len(inputs) == 1:
            return self._applied(ufunc)
        if method == "__call__" and not options and len(inputs) == 2:
            swap = inputs[0] is not self
            other: Any = inputs[not swap]
            if isinstance(other, StandIn) or not isinstance(other, Unknown):
                if isinstance(other, np.ndarray) and other.ndim == 0:
                    other = other[()]
                return self._combined(ufunc, other, swap)
        return getattr(ufunc, method)(*map(known, inputs), **options)


class Tabulated(StandIn):
    """Any function of one test."""

    def __init__(self, trace: Trace, test: Sum, table: Sequence[Any]) -> None:
        super().__init__(trace)
        self._test, self._table = test, table

    @cached_property
    def _linear(self) -> tuple[Addends, int] | None:  # type: ignore[override]
        table, test = self._table, self._test
        if not all(isinstance(n, int | np.int64) and abs(int(n)) < _LARGEST_ADDEND for n in table):
            return None
        table = [int(entry) for entry in table]
        if self._lone:
            offset, values = next(test.cells())
            entries = [table[value - test.low] for value in values.tolist()]
            return {offset: tuple(entry - entries[0] for entry in entries)}, int(entries[0])
        slope = table[1] - table[0] if len(table) > 1 else 0
        if any(entry != table[0] + slope * place for place, entry in enumerate(table)):
            return None
        addends = {offset: tuple((slope * values).tolist()) for offset, values in test.cells()}
        return addends, table[0] - slope * test.low


class Total(StandIn):
    """The sum or difference of two whole stand-ins. It is worked out only if it is looked at."""

    def __init__(self, trace: Trace, left: StandIn, right: StandIn, sign: int) -> None:
        super().__init__(trace)
        self._parts = (left, 1), (right, sign)
        self._span, self._kind = left._span + right._span, int

    @cached_property
    def _linear(self) -> tuple[Addends, int]:  # type: ignore[override]
        addends: Addends = {}
        constant, waiting = 0, list(self._parts)
        while waiting:
            part, sign = waiting.pop()
            self._trace.spend(1)
            if isinstance(part, Total):
                waiting += [(inner, sign * inner_sign) for inner, inner_sign in part._parts]
                continue
            assert part._linear is not None
            constant += sign * part._linear[1]
            for offset, adds in part._linear[0].items():
                before = addends.get(offset, (0,) * len(adds))
                addends[offset] = tuple(a + sign * b for a, b in zip(before, adds, strict=True))
        return addends, constant

    @cached_property
    def _test(self) -> Sum:  # type: ignore[override]
        """The sum of the addends, with a term for all those that are multiples of one another."""
        terms: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for offset, adds in sorted(self._linear[0].items()):
            if first := next(filter(None, adds), 0):
                weight = math.gcd(*adds) * (1 if first > 0 else -1)
                terms.setdefault(tuple(add // weight for add in adds), []).append((*offset, weight))
        arrays = ((np.array(cells), np.array(values)) for values, cells in terms.items())
        return Sum(Term(cells[:, :3], cells[:, 3], values) for cells, values in arrays)

    @cached_property
    def _table(self) -> Sequence[int]:  # type: ignore[override]
        return range(self._test.low + self._linear[1], self._test.high + self._linear[1] + 1)

    def __bool__(self) -> bool:
        return bool(self._trace.fork(self._test, self._truths, "order"))


class Neighbours(tuple[Any, ...]):
    """The neighbours as stand-ins, which are counted with a sum and not one by one."""

    __slots__ = ()

    def count(self, value: Any) -> Any:
        value = known(value)
        return sum(cell == value for cell in self)

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, StandIn) and value._linear is not None:
            return any(cell - value == 0 for cell in self)
        return bool(self.count(value) > 0)

    def __add__(self, other: Any) -> Any:
        return Neighbours((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Neighbours((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __array_function__(self, function: Any, _: Any, given: Any, options: Any) -> Any:
        if function is np.count_nonzero and len(given) == 1 and not options:
            return sum(cell != 0 for cell in self)
        return function._implementation(*given, **options)

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        item = super().__getitem__(index)
        return Neighbours(item) if isinstance(index, slice) else item


def cell(trace: Trace, offset: Offset, states: int) -> StandIn:
    """Return the stand-in for one cell's state."""
    return Tabulated(trace, Sum.cell(offset, states), range(states))


def cases_of(value: StandIn) -> tuple[Sum, Cases]:
    """Return the test that a stand-in depends on, and each (type, number) that it can be."""
    return value._test, value._cases


def _attempt(function: Callable[..., Any], *entries: Any) -> Any:
    try:
        return _FAILS if any(entry is _FAILS for entry in entries) else function(*entries)
    except Exception:
        return _FAILS
