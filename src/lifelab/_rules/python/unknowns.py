"""What every number that is not known yet has: Python's operators, and a trace that can fork."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from lifelab._rules.diagram import Draw, Test

Cases = Sequence[tuple[Any, int]]  # Outcomes, each with a bit for each value that gives it.

ORDERINGS = operator.lt, operator.le, operator.gt, operator.ge
COMPARISONS = (*ORDERINGS, operator.eq, operator.ne)


class Trace(Protocol):
    """What follows the function, along one path at a time."""

    def fork(self, test: Test, cases: Cases, why: str) -> Any:
        """Return the outcome of one of the cases that are still possible."""

    def fork_draw(self, draw: Draw, bounds: Sequence[int]) -> int:
        """Return how many of some ascending bounds the draw is at or above."""

    def spend(self, work: int) -> None:
        """Count some work towards the limit."""


class UntraceableError(BaseException):
    """The function cannot be followed. It is no Exception, so that the function cannot catch it."""

    def __init__(self, why: str) -> None:
        self.why = why


class Unknown:
    """A number whose operators all go to `_combined` or `_applied`."""

    def _known(self) -> Any:
        """Return the real number, in this run."""
        raise NotImplementedError

    def _combined(self, function: Callable[[Any, Any], Any], other: Any, swap: bool) -> Any:
        """Return function(self, other), or with `swap`, function(other, self)."""
        return function(other, self._known()) if swap else function(self._known(), other)

    def _applied(self, function: Callable[[Any], Any]) -> Any:
        return function(self._known())

    def __index__(self) -> int:
        return operator.index(self._known())

    def __hash__(self) -> int:
        return hash(self._known())

    def __int__(self) -> int:
        return int(self._known())

    def __float__(self) -> float:
        return float(self._known())

    def __complex__(self) -> complex:
        return complex(self._known())

    def __repr__(self) -> str:
        return repr(self._known())

    def __format__(self, spec: str) -> str:
        return format(self._known(), spec)

    def __divmod__(self, other: Any) -> Any:
        return operator.floordiv(self, other), operator.mod(self, other)

    def __rdivmod__(self, other: Any) -> Any:
        return operator.floordiv(other, self), operator.mod(other, self)

    def __round__(self, digits: int | None = None) -> Any:
        return self._applied(round) if digits is None else self._combined(round, digits, False)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._known(), name)


def known(value: Any) -> Any:
    """Return a value as a real number, forking if it is a stand-in."""
    return value._known() if isinstance(value, Unknown) else value


def swapped(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: function(right, left)


def _binary(function: Callable[[Any, Any], Any], swap: bool) -> Callable[[Unknown, Any], Any]:
    return lambda self, other: self._combined(function, other, swap)


def _unary(function: Callable[[Any], Any]) -> Callable[[Unknown], Any]:
    return lambda self: self._applied(function)


for _name in "add sub mul truediv floordiv mod pow lshift rshift and or xor".split():  # noqa: SIM905
    setattr(Unknown, f"__{_name}__", _binary(getattr(operator, f"__{_name}__"), swap=False))
    setattr(Unknown, f"__r{_name}__", _binary(getattr(operator, f"__{_name}__"), swap=True))
for _comparison in COMPARISONS:
    setattr(Unknown, f"__{_comparison.__name__}__", _binary(_comparison, swap=False))
for _single in operator.neg, operator.pos, abs, operator.invert, math.floor, math.ceil, math.trunc:
    setattr(Unknown, f"__{_single.__name__}__", _unary(_single))
