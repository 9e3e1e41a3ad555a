"""Stand-ins for random numbers. Comparing one forks on the ranges of its draw."""

import operator
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from lifelab._rules.diagram import DRAW_BITS, Draw
from lifelab._rules.python.calls import Random
from lifelab._rules.python.unknowns import (
    COMPARISONS,
    Trace,
    Unknown,
    UntraceableError,
    known,
    swapped,
)

_DRAWS = range(1 << DRAW_BITS)
_MONOTONIC = operator.add, operator.sub, operator.mul
_MOST_OUTCOMES = 1024  # Of a number that is needed as such.
_FEW_OUTCOMES = 256  # A range of no more is forked on at once.


class Drawn(Unknown):
    """A rising or falling function of one draw."""

    __array_ufunc__ = None  # NumPy's scalars then leave their operators to this class.
    __hash__ = Unknown.__hash__

    def __init__(self, trace: Trace, draw: Draw, function: Callable[[int], Any]) -> None:
        self._trace, self._draw, self._function = trace, draw, function

    def _combined(self, function: Callable[[Any, Any], Any], other: Any, swap: bool) -> Any:
        other, inner = known(other), self._function
        ordered = swapped(function) if swap else function
        if function in COMPARISONS:
            sides = (
                (operator.lt, operator.gt) if function in (operator.eq, operator.ne) else [ordered]
            )
            turns = sorted(self._turn(lambda n, side=side: side(inner(n), other)) for side in sides)  # type: ignore[misc]
            first = [0, *turns][self._trace.fork_draw(self._draw, turns)]
            return bool(ordered(inner(first), other))
        if function in _MONOTONIC or (function is operator.truediv and not swap):
            return Drawn(self._trace, self._draw, lambda number: ordered(inner(number), other))
        return ordered(self._known(), other)

    def _turn(self, holds: Callable[[int], object]) -> int:
        """Return the first draw for which a condition is not as it is for the lowest."""
        self._trace.spend(8)
        first = bool(holds(0))
        return bisect_left(_DRAWS, True, key=lambda number: bool(holds(number)) != first)

    def _known(self) -> Any:
        if not isinstance(self._function(0), int):
            raise UntraceableError("draw")
        return int(self)

    def __bool__(self) -> bool:
        return bool(self._combined(operator.ne, 0, False))

    def __int__(self) -> int:
        first, last = (int(self._function(number)) for number in (0, Draw.high))
        if abs(last - first) > _MOST_OUTCOMES:
            raise UntraceableError("choice")
        step = 1 if first <= last else -1
        turns = [
            self._turn(lambda n, whole=whole: step * int(self._function(n)) > step * whole)  # type: ignore[misc]
            for whole in range(first, last, step)
        ]
        return first + step * self._trace.fork_draw(self._draw, turns)


class RandomStandIn(Random):
    """The `random` argument, while a function is being traced. Its draws are their own numbers."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(lambda index: index)
        self._trace = trace

    def random(self) -> Any:
        return Drawn(self._trace, Draw(self._next()), lambda number: number / (1 << DRAW_BITS))

    def randrange(self, *bounds: int) -> Any:
        items = range(*map(operator.index, bounds))
        if len(items) <= _FEW_OUTCOMES:
            return self.choice(items)
        return Drawn(self._trace, Draw(self._next()), lambda n: items[n * len(items) >> DRAW_BITS])

    def _below(self, count: int) -> int:
        self._trace.spend(count // 8)
        bounds = [-(-(item << DRAW_BITS) // count) for item in range(1, count)]
        return self._trace.fork_draw(Draw(self._next()), bounds)
