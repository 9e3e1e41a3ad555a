"""Run a function that has no text on stand-ins, once for each path through it.

Where it needs a real truth or number, it forks: this run takes one case, and a later run the other.
Its library functions are swapped for the evaluator's, so that no library ever sees a stand-in.
"""

import builtins
import operator
import sys
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple, NoReturn

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, not_
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.graph.values import values
from lifelab._rules.python.bytecode import scan
from lifelab._rules.python.changing import is_library
from lifelab._rules.symbolic.branching import joined, outcome_of
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.native import Crossing, parameters_in
from lifelab._rules.symbolic.state import Outcome, StuckError, now, spend, throw
from lifelab._rules.symbolic.tabulation import (
    MOST_CASES,
    base_of,
    cases_of,
    nearest_small,
    span,
    tabulate,
)
from lifelab._rules.symbolic.values import Either, Stream, Symbolic, is_plain

_MOST_PATHS = 6000
_SAMPLE = 400  # Paths, after which their number is estimated.
_LAZY = any, all, next, iter  # They stop early, and ask a stand-in only for its truth.
_DEEPEST = 200  # Forks on one path.
_CONVERSIONS = int, float, bool
SWAPPED = "__swapped__"  # A global of code whose libraries are swapped.


class NoForks:
    """Stands for `now.forks` where nothing can be run again."""

    def __getattr__(self, name: str) -> NoReturn:
        raise StuckError("a library looks at a cell's value")


class _Call(NamedTuple):
    choices: int  # How many had been made.
    outcome: Outcome
    reusable: bool


class Forks:
    """The choices of one run. It repeats those given, and then takes the first of each."""

    def __init__(self, choices: list[bool], calls: list[_Call]) -> None:
        self.choices, self._made = choices, 0
        self.calls, self._called = [each for each in calls if each.choices < len(choices)], 0
        self.stuck: BaseException | None = None  # Kept, in case the function catches it.
        self._possible: dict[Node, int] = {}  # For a small integer, a bit for each value left.

    def decide(self, condition: Node) -> bool:
        condition = now.path.settled(condition)
        if condition is TRUE or condition is FALSE:
            return condition is TRUE
        base, holds = _values_where(condition)
        possible = self._possible.get(base, (1 << span(base)) - 1)
        if not possible & holds or not possible & ~holds:
            return bool(possible & holds)
        if self._made == _DEEPEST:
            raise StuckError("it has no source text, and a loop whose length depends on the cell")
        if self._made == len(self.choices):
            self.choices.append(True)
        choice, self._made = self.choices[self._made], self._made + 1
        self._possible[base] = possible & (holds if choice else ~holds)
        now.path = now.path.given(condition if choice else not_(condition))
        return choice

    def once(self, code: Callable[[], tuple[Any, bool]]) -> Any:
        """Return what some code gave at this point of an earlier run, if it said that it could."""
        place, self._called = self._called, self._called + 1
        if place < len(self.calls) and self.calls[place].reusable:
            now.path, now.store, value = self.calls[place].outcome
            return value
        value, reusable = code()
        if place == len(self.calls):
            self.calls.append(_Call(self._made, Outcome(now.path, now.store, value), reusable))
        return value

    def real(self, value: Any) -> Any:
        """Return the real value of a stand-in, in this run."""
        return Crossing(self._value).real(value)

    def items(self, value: Any) -> list[Any]:
        slots = _within_evaluator(partial(slots_of, value))
        return [self.stand_in(item) for guard, item in slots if self.decide(guard)]

    def stand_in(self, value: Any) -> Any:
        """Return a value as real code may hold it."""
        if type(value) is Either:
            *firsts, (_, last) = value.options
            return self.stand_in(next((v for guard, v in firsts if self.decide(guard)), last))
        if isinstance(value, tuple) and not is_plain(value):
            kind = Row if type(value) is tuple else type(value)
            return tuple.__new__(kind, map(self.stand_in, value))
        return value

    def _value(self, node: Node) -> Any:
        if node.kind is bool or node.op is Op.CONSTANT:
            return self.decide(node) if node.kind is bool else node.data
        if span(node) <= MOST_CASES:
            low, high = node.low, node.high
            while low < high:
                half = (low + high) // 2
                low, high = (
                    (low, half) if self.decide(build.at_most(node, half)) else (half + 1, high)
                )
            return low
        bases = nearest_small([node])
        if cases_of(bases) > MOST_CASES:
            raise StuckError(
                "it has no source text, and needs a real number", parameters_in([node])
            )
        return values([node], lambda *_: 0, {base: self._value(base) for base in bases})[0]


def _values_where(condition: Node) -> tuple[Node, int]:
    """Return the small integer that settles a condition, and a bit for each value that meets it."""
    if condition not in now.memory:
        base = base_of(condition)
        column = tabulate([condition], [base])[1][condition]
        now.memory[condition] = base, sum(holds << place for place, holds in enumerate(column))
    return now.memory[condition]  # type: ignore[no-any-return]


class Row(tuple[Any, ...]):
    """A tuple of stand-ins, which is searched with a sum and not one item at a time."""

    __slots__ = ()

    def count(self, value: Any) -> Any:
        return now.call(tuple.count, self, value)

    def __contains__(self, value: Any) -> bool:
        return bool(now.call(operator.contains, self, value))

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int:
            return tuple.__getitem__(self, key)
        return now.call(operator.getitem, self, key)

    def __add__(self, other: Any) -> Any:
        return now.call(operator.add, self, other)

    def __radd__(self, other: Any) -> Any:
        return now.call(operator.add, other, self)

    def __eq__(self, other: object) -> Any:
        return now.call(operator.eq, self, other)

    __hash__ = tuple.__hash__


def _within_evaluator(code: Callable[[], Any]) -> Any:
    forks, now.forks = now.forks, NoForks()
    try:
        return code()
    except StuckError as error:
        forks.stuck = error
        raise
    finally:
        now.forks = forks


def entered(call: Callable[..., Any], function: Any, /, *arguments: Any, **options: Any) -> Any:
    """Make a call in the evaluator, on behalf of real code."""
    if type(now.forks) is NoForks:
        return call(function, *arguments, **options)
    frame = sys._getframe(1)  # noqa: SLF001
    while frame.f_back and is_library(frame.f_code.co_filename):
        frame = frame.f_back
    now.line = frame.f_code.co_filename, frame.f_lineno
    crossing = Crossing(strict=False)

    def adopted(value: Any) -> Any:
        if type(value) is _Swapped:
            return value.original
        if hasattr(type(value), "__next__"):  # A real generator must run in real code.
            return crossing.adopted(_read_out(value))
        return crossing.adopted(value)

    is_lazy = any(function is each for each in _LAZY)
    if is_lazy and any(hasattr(type(each), "__next__") for each in arguments):
        return function(*arguments, **options)
    given, named = [*map(adopted, arguments)], {name: adopted(v) for name, v in options.items()}

    def evaluated() -> tuple[Any, bool]:
        result = _within_evaluator(lambda: call(function, *given, **named))
        has_code = any(type(each) is FunctionType for each in (*given, *named.values()))
        return result, not has_code and not crossing.changed_boxes()

    result = now.forks.once(evaluated)
    for real, box in crossing.changed_boxes():
        if type(real) is not list:
            raise StuckError("it has no source text, and hands over a container to be changed")
        real[:] = now.forks.items(box)
    result = now.forks.stand_in(result)
    if function is sorted or type(result) is Stream:
        return (list if function is sorted else iter)(now.forks.items(result))
    return result


def _read_out(iterator: Any) -> tuple[Any, ...]:
    items = []
    for item in iterator:
        spend()
        items.append(item)
    return tuple(items)


class _Swapped:
    """A library's function, class or module, as a function without text sees it."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return now.call(self.original, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return _swapped(getattr(self.original, name))

    def __or__(self, other: Any) -> Any:
        return self.original | getattr(other, "original", other)

    def __instancecheck__(self, value: Any) -> bool:
        return bool(now.call(isinstance, value, self.original))


def _swapped(value: Any) -> Any:
    if isinstance(value, type):
        swaps = value in _CONVERSIONS or value.__module__.startswith(("numpy", "collections"))
        return _Swapped(value) if swaps and not issubclass(value, BaseException) else value
    if isinstance(value, Symbolic) or getattr(value, "__module__", "") == "itertools":
        return value
    return _Swapped(value) if isinstance(value, ModuleType) or callable(value) else value


def _twin(function: FunctionType) -> FunctionType:
    """Return a function with the same code, whose calls go through the evaluator."""
    code, originals = function.__code__, function.__closure__ or ()
    found = scan(code, vars(builtins) | function.__globals__, {})
    if found.sees_types:
        raise StuckError("it has no source text, and looks at a value's type or identity")
    everything = vars(builtins) | function.__globals__
    names = {name: _swapped(everything[name]) for name in found.globals if name != "super"}
    cells = []
    for cell in originals:
        swaps = (
            cell != CellType() and (new := _swapped(cell.cell_contents)) is not cell.cell_contents
        )
        cells.append(CellType(new) if swaps else cell)
    twin = FunctionType(
        code,
        names | {"__builtins__": builtins, SWAPPED: True},
        None,
        function.__defaults__,
        (*cells,),
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def forked(function: Any, arguments: Any, options: Any) -> Any:
    """Call a function on stand-ins along each of its paths, and join them."""
    if type(function) is FunctionType and SWAPPED not in function.__globals__:
        if (key := (forked, function)) not in now.memory:
            now.memory[key] = _twin(function)
        function = now.memory[key]
    path, store, exits = now.path, now.store, len(now.exits)

    def run() -> Any:
        given = map(now.forks.stand_in, arguments)
        named = {name: now.forks.stand_in(value) for name, value in options.items()}
        try:
            result = function(*given, **named)
            result = _read_out(result) if hasattr(type(result), "__next__") else result
        except Exception as error:
            throw(type(error))
        return Crossing().adopted(result)

    outcomes, choices, calls = [], list[bool](), list[_Call]()
    now.doubted = True  # Any `except` in it, or round it, is left to plain calls.
    explored = 0.0  # The share of the paths, if every fork were even.
    for count in range(1, _MOST_PATHS):
        now.path, now.store, forks = path, store, Forks(choices, calls)
        with now.using(forks=forks, handlers=(), stands_in=True):
            spend(16)
            outcomes += outcome_of(run)
        if forks.stuck:
            raise forks.stuck
        explored += 0.5 ** len(choices)
        if count >= _SAMPLE and explored * _MOST_PATHS * 100 < count:
            break
        while choices and not choices[-1]:
            choices.pop()
        if not choices:
            return joined(outcomes, path if len(now.exits) == exits else None)
        choices[-1], calls = False, forks.calls
    raise StuckError("it has no source text, and thousands of paths")
