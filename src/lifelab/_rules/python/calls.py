"""Call a rule's function on plain numbers: the meaning that compiled code must match."""

import operator
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from lifelab._errors import InputError, quoted
from lifelab._rules.diagram import DRAW_BITS, HERE, Diagram, Offset
from lifelab._rules.python.changing import refusing

T = TypeVar("T")

_NEIGHBOURS_SHOWN = 48


class Random:
    """A rule's `random` argument. `draw(i)` is the cell's i-th number, of 32 bits."""

    def __init__(self, draw: Callable[[int], int]) -> None:
        self._draw = draw
        self.used: list[int] = []

    def random(self) -> float:
        """Return a number from 0 up to, but not including, 1."""
        return self._next() / (1 << DRAW_BITS)

    def randrange(self, *bounds: int) -> int:
        """Return a number from range(stop), range(start, stop) or range(start, stop, step)."""
        return self.choice(range(*map(operator.index, bounds)))

    def choice(self, sequence: Sequence[T]) -> T:
        """Return an item of a sequence."""
        if not len(sequence):
            raise IndexError("cannot choose from an empty sequence")
        return sequence[self._below(len(sequence))]

    def _below(self, count: int) -> int:
        return self._next() * count >> DRAW_BITS

    def _next(self) -> int:
        self.used.append(self._draw(len(self.used)))
        return self.used[-1]

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a rule's random has random(), randrange() and choice(), not {name}")


def as_state(result: object, states: int) -> int | None:
    """Return a function's result as a state, or None if it is not one."""
    if isinstance(result, np.ndarray) and result.ndim == 0:
        result = result.item()
    if isinstance(result, int | np.bool_ | Real) and 0 <= result < states and result % 1 == 0:  # type: ignore[operator]
        return int(result)  # type: ignore[arg-type]
    return None


@dataclass(frozen=True)
class Calls:
    """A function with its parameters, ready to be called on a cell and its neighbours."""

    digest: str  # of its code, the values that it reads, and its parameters
    states: int
    offsets: tuple[Offset, ...]  # the neighbours
    name: str = field(compare=False, repr=False)
    draws: bool = field(compare=False, repr=False)  # It takes `random`.
    function: Callable[..., object] = field(compare=False, repr=False)

    def diagrams(self) -> tuple[Diagram, ...]:
        return ()

    @property
    def reach(self) -> Offset:
        x, y, z = np.abs([HERE, *self.offsets]).max(axis=0).tolist()
        return x, y, z

    def result(self, state: Any, neighbours: tuple[Any, ...], random: Random) -> object:
        """Return whatever the function does."""
        if self.draws:
            return self.function(state, neighbours, random=random)
        return self.function(state, neighbours)

    def next_state(self, cells: Sequence[int], draw: Callable[[int], int]) -> int:
        """Return the next state of cells[0] amid the rest, or say what goes wrong there."""
        random = Random(draw)
        try:
            result = self.result(cells[0], tuple(cells[1:]), random)
        except Exception as error:
            lines = traceback.extract_tb(error.__traceback__)[2:]
            where = f" on line {lines[0].lineno}" if lines else ""
            cause = " ".join(f"{type(error).__name__}{where}: {error}".split())
            raise InputError(f"{self._case(cells, random)} raises {cause}") from error
        state = as_state(result, self.states)
        if state is None:
            cure = f"the states are 0 to {self.states - 1}"
            cure = "is a return missing?" if result is None else cure
            raise InputError(f"{self._case(cells, random)} returns {quoted(result)}; {cure}")
        return state

    def keeps_empty(self) -> bool:
        """Tell whether a cell amid empty space stays empty, and leaves that to no chance."""
        asked: list[int] = []
        empty = [0] * (1 + len(self.offsets))

        def draw(index: int) -> int:
            asked.append(index)
            return index * 0x9E3779B9 % (1 << DRAW_BITS)

        with refusing(self.name):
            return self.next_state(empty, draw) == 0 and not asked

    def _case(self, cells: Sequence[int], random: Random) -> str:
        shown = [*map(str, cells[1 : 1 + _NEIGHBOURS_SHOWN])]
        if len(cells) > 1 + _NEIGHBOURS_SHOWN:
            shown.append(f"... {sum(cells[1:])} in all")
        text = f"with state {cells[0]} and neighbours ({', '.join(shown)}),"
        if random.used:
            numbers = (f"{number / (1 << DRAW_BITS):.10g}" for number in random.used[:8])
            text += f" after drawing {', '.join(numbers)},"
        return f"{text} the rule {self.name}"

    def __reduce__(self) -> tuple[object, ...]:
        from lifelab._rules.python.capture import ByValue

        parts = self.digest, self.states, self.offsets, self.name, self.draws
        return Calls, (*parts, ByValue(self.function))
