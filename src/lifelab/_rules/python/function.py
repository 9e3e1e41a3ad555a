"""One function of a model, and the phase that it makes with each set of parameters."""

import inspect
import re
import warnings
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lifelab._errors import InputError, LifelabWarning, warn
from lifelab._rules.program import Phase, Update
from lifelab._rules.python.calls import Calls
from lifelab._rules.python.capture import Capture, Global, is_edited
from lifelab._rules.python.changing import refusing
from lifelab._rules.python.options import Options
from lifelab._rules.python.trials import agrees
from lifelab._rules.symbolic.evaluation import Request, evaluate
from lifelab._rules.symbolic.source import SENT, tree_of
from lifelab._rules.symbolic.state import MistakeError, StuckError

_EXTRAS = "random", "position", "generation"
_MOST_KEPT = 64  # Phases of one function.
_SPELLINGS = {
    **dict.fromkeys(["x", "y", "z", "i", "j", "row", "col", "column", "pos", "xy"], "position"),
    **dict.fromkeys(["t", "time", "step", "gen", "tick"], "generation"),
    **dict.fromkeys(["rng", "rand", "rnd", "generator"], "random"),
}
_DESCRIPTIONS = {
    "position": "the cell's (x, y)",
    "generation": "the number of steps so far",
    "random": "chance",
}


class Made(NamedTuple):
    """A function's phase."""

    phase: Phase
    floats: tuple[str, ...]  # The parameters that it leaves open.
    obstacle: str  # Why it runs as plain Python, if it does.


@dataclass(eq=False)
class Function:
    """A private copy of a user's function, with its options."""

    name: str
    function: Callable[..., object]
    options: Options
    extras: tuple[str, ...]
    defaults: Mapping[str, Any]  # Of its parameters.
    globals: list[Global] = field(default_factory=list)  # Those that it read, as they were.
    warned: set[str] = field(default_factory=set)
    _made: dict[Hashable, Made] = field(default_factory=dict)
    _needed: dict[Hashable, frozenset[str]] = field(default_factory=dict)  # Floats, by value.

    @classmethod
    def of(cls, function: Callable[..., object], options: Options) -> "Function":
        """Copy a function, whose globals are read now."""
        name = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__)) or "rule"
        extras, defaults = _signature(function, name, options.update)
        capture = Capture()
        copied, defaults = capture.copy((function, defaults))
        return cls(name, copied, options, extras, defaults, capture.globals)

    def made(self, parameters: Mapping[str, Any]) -> Made:
        """Return the phase. It is evaluated again only for new values that it needs as such."""
        own = {name: parameters[name] for name in self.defaults}
        floats = frozenset(name for name, value in own.items() if self._is_float(name, value))
        kind = tuple(None if name in floats else value_key(value) for name, value in own.items())
        while True:
            needed = self._needed.get(kind, frozenset())
            key = kind, tuple(value_key(own[name]) for name in own if name in needed)
            if made := self._made.get(key):
                return made
            found = self._make(own, tuple(name for name in own if name in floats - needed))
            if len(self._made) >= _MOST_KEPT:
                self._made.clear()
            if isinstance(found, Made):
                return self._made.setdefault(key, found)
            self._needed[kind] = needed | found

    def _is_float(self, name: str, value: Any) -> bool:
        whole = (
            isinstance(value, int | np.integer)
            and type(value) is not bool
            and abs(int(value)) < 2**53
        )
        return isinstance(value, float) or (whole and isinstance(self.defaults[name], float))

    def _make(self, own: dict[str, Any], floats: tuple[str, ...]) -> Made | frozenset[str]:
        """Return the phase, or else some floats whose values it needs."""
        capture, options = Capture(), self.options
        fixed = {name: value for name, value in own.items() if name not in floats}
        function, fixed, *_ = capture.copy(
            (self.function, fixed, options.layout.record, options.types)
        )
        ready = partial(function, **fixed) if fixed else function
        calls = Calls(self.name, ready, options, self.extras, floats, capture.guard())
        code = getattr(function, "__code__", None)
        start = (code.co_filename, code.co_firstlineno) if code else (self.name, 0)
        request = Request(function, options, self.extras, fixed, floats, capture.outside, start)
        graph, doubted, stuck = None, True, ("", start)
        values = {name: float(own[name]) for name in floats}
        with refusing(self.name):
            try:
                graph, doubted = evaluate(request)
            except StuckError as error:
                if error.parameters:
                    return error.parameters
                stuck = error.why, error.line
            except MistakeError as error:
                raise InputError(
                    f"the rule {self.name}, on line {error.line[1]}: {error.why}"
                ) from None
            finally:
                calls.check_unchanged()
            with np.errstate(all="ignore"):
                if not agrees(calls, graph, values):
                    graph, stuck = None, ("it does something that lifelab cannot follow", start)
            calls.check_unchanged()
        digest = capture.digest if doubted or graph is None else ""
        phase = Phase(options.cells, graph, options.update, calls, digest)
        return Made(phase, floats, "" if graph else self._warn(*stuck))

    def _warn(self, why: str, line: tuple[str, int]) -> str:
        obstacle = f"on line {line[1]}, {why}"
        if obstacle not in self.warned:
            message = f"the rule {self.name} runs as plain Python, far more slowly: {obstacle}"
            warnings.warn_explicit(message, LifelabWarning, *line)
            self.warned.add(obstacle)
        return obstacle

    def warn_if_stale(self) -> None:
        """Warn, once, if a global that the function read has been replaced or edited since."""
        for place, (names, name, then, twin) in enumerate(self.globals):
            if (present := names.get(name, then)) is then:
                is_stale = is_edited(present, twin, set())
            else:
                self.globals[place] = Global(names, name, present, twin)
                new, old = (getattr(each, "__wrapped__", each) for each in (present, then))
                is_stale = value_key(new) != value_key(old)
            if is_stale:
                self.globals = []
                warn(
                    f"the rule {self.name} keeps the value that {name} had when the rule was "
                    f"made; make the rule again, or make {name} a parameter"
                )
                return

    def __reduce__(self) -> tuple[object, ...]:
        parts = self.name, self.function, self.options, self.extras, self.defaults
        capture = Capture()
        capture.copy((self.function, self.defaults))
        trees = [(each.__code__, tree) for each in capture.functions if (tree := tree_of(each))]
        return _unpickled, ((*parts, [], self.warned, self._made, self._needed), trees)


def _unpickled(parts: Any, trees: Any) -> Function:
    SENT.update(trees)
    return Function(*parts)


def value_key(value: Any) -> Hashable:
    """Return what is equal for values that no function can tell apart."""
    if type(value) in (int, bool, str, type(None)):
        return type(value).__name__, value
    capture = Capture()
    capture.copy(value)
    return capture.digest


def _signature(
    function: Callable[..., object], name: str, update: Update
) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the extra arguments that a function takes, and its parameters with their defaults."""
    firsts = ["block"] if update is Update.BLOCKS else ["state", "neighbours"]
    cure = (
        f"write def rule({', '.join(firsts)}), then any of random, position and generation, "
        "then *, parameter=value"
    )
    try:
        signature = inspect.signature(function)
        names, given = list(signature.parameters), [*signature.parameters.values()][len(firsts) :]
        extras = tuple(each.name for each in given if _is_extra(each))
        defaults = {
            each.name: each.default
            for each in given
            if each.kind is not each.POSITIONAL_ONLY and each.default is not each.empty
            if each.name not in extras
        }
        with suppress(StopIteration):
            meant = next(
                _SPELLINGS[n] for n in names[len(firsts) :] if n in _SPELLINGS.keys() - defaults
            )
            cure = f"for {_DESCRIPTIONS[meant]}, take an argument named {meant}"
        signature.bind(*firsts, **dict.fromkeys(extras), **defaults)
        if misplaced := set(names[: len(firsts)]) & set(_EXTRAS):
            raise TypeError(f"{misplaced.pop()} comes after {firsts[-1]}")
        if names[1:2] in (["state"], ["cell"]) and re.fullmatch("neighbou?r(s|hood)", names[0]):
            raise TypeError("the cell comes first")
    except (TypeError, ValueError) as error:
        raise InputError(f"the rule {name} cannot be called ({error}); {cure}") from None
    return extras, defaults


def _is_extra(argument: inspect.Parameter) -> bool:
    """A `generation` or a `position` with a value of its own is a parameter like any other."""
    no_value = argument.default is argument.empty or argument.default is None
    return argument.name == "random" or (argument.name in _EXTRAS and no_value)
