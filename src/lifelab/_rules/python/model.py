"""Turn a Python function into an automaton: trace and check it, or else call it plainly."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lifelab._errors import InputError, LifelabWarning, quoted
from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton
from lifelab._rules.diagram import Diagram
from lifelab._rules.python.calls import Calls
from lifelab._rules.python.capture import ByValue, Capture
from lifelab._rules.python.changing import refusing
from lifelab._rules.python.options import Options
from lifelab._rules.python.tracing import MOST_WORK, Obstacle, Tracer
from lifelab._rules.python.trials import Trials
from lifelab._rules.recognition import recognised

# Why a function had no diagram, and a spelling that has one.
_COUNT = "sum((0 < n) & (n < 9) for n in neighbours)"
_ADVICE = {
    "truth": "it decides on the neighbours one at a time (if, and, or, a < n < b); add them up "
    f"instead, as in neighbours.count(1) or {_COUNT}",
    "order": "it compares or sorts the neighbours; count them instead, as in "
    "next(s for s in range(states) if sum(n <= s for n in neighbours) > half)",
    "look-up": "it looks the neighbours up one at a time; count each state instead, as in "
    "sum(weight * neighbours.count(s) for s, weight in enumerate(weights))",
    "number": "it needs too many cells or sums as plain numbers; add whole numbers and divide "
    "last, with no int() inside the sum, as in (8 * state + sum(neighbours)) // 16",
    "arithmetic": "it combines cells other than by adding whole numbers; add them and then "
    "divide, as in sum(3 * n for n in neighbours) / 10, or sum(neighbours) % 2 for parity",
    "choice": "its random choice has too many outcomes to follow; decide by a probability "
    "first, as in random.random() < 1e-6",
    "draw": "it computes with a random number; compare that with a probability, as in "
    "random.random() < math.exp(-energy)",
    "draws": "it draws too many random numbers; draw once, as in "
    "random.random() < 1 - (1 - p) ** neighbours.count(1)",
    "differs": f"it needs real ints (is, case True, type or a library); use == and sums, "
    f"as in {_COUNT}",
}


@dataclass(frozen=True)
class Model:
    """A private copy of a user's function, with the values of its parameters."""

    name: str
    function: Callable[..., object]
    options: Options
    draws: bool
    parameters: Mapping[str, Any]
    obstacle: str = ""  # Why it runs as plain Python, if it does.

    @classmethod
    def of(cls, function: Callable[..., object], options: Options) -> "Model":
        """Return the model of a function, whose globals are read now."""
        name = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__)) or "rule"
        draws, parameters = _signature(function, name)
        copied, parameters = Capture().copy((function, parameters))
        return cls(name, copied, options, draws, parameters)

    def call(self, *arguments: Any, **changes: Any) -> Any:
        """Call the function with its parameters."""
        with refusing(self.name):
            return self.function(*arguments, **{**self.parameters, **changes})

    def with_parameters(self, changes: Mapping[str, Any]) -> "Model":
        for name in changes.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise InputError(
                f"the rule {self.name} has no parameter {quoted(name)}; it has {known}"
            )
        return replace(self, parameters={**self.parameters, **Capture().copy(dict(changes))})

    def automaton(self, most_work: int = MOST_WORK) -> Automaton:
        """Return the automaton. Warn if it cannot be compiled, unless that is already known."""
        capture, options = Capture(), self.options
        function = capture.copy(partial(self.function, **self.parameters))
        calls = Calls(
            capture.digest, options.states, options.offsets, self.name, self.draws, function
        )
        check_unchanged = capture.guard()
        with refusing(self.name):
            try:
                found = _compiled(calls, most_work, capture.sees_types)
            finally:
                check_unchanged()
        automaton = Automaton(
            self.name,
            found if isinstance(found, Diagram) else calls,
            options.states,
            options.dimensions,
            options.radius,
            built_in=False,
            about=About(options.names, options.colours),
            model=replace(self, obstacle=""),
        )
        if isinstance(found, Diagram):
            return recognised(automaton)
        code = getattr(self.function, "__code__", None)
        file = found.file or (code.co_filename if code else self.name)
        line = found.line or (code.co_firstlineno if code else 0)
        obstacle = f"on line {line}, {_ADVICE.get(found.why, _ADVICE['truth'])}"
        if obstacle != self.obstacle:
            message = f"the rule {self.name} runs as plain Python, far more slowly: {obstacle}"
            warnings.warn_explicit(message, LifelabWarning, file, line)
        return replace(automaton, calls=calls, model=replace(self, obstacle=obstacle))

    def __reduce__(self) -> tuple[object, ...]:
        function, parameters = ByValue(self.function), ByValue(self.parameters)
        return Model, (self.name, function, self.options, self.draws, parameters, self.obstacle)


def _compiled(calls: Calls, most_work: int, sees_types: bool) -> Diagram | Obstacle:
    """Return a diagram that agrees with plain calls. Raise if those show a mistake."""
    found = Obstacle("differs", "", 0) if sees_types else Tracer(calls, most_work).diagram()
    trials = Trials(calls, found if isinstance(found, Diagram) else None)
    if isinstance(found, Diagram) and not trials.agree_with(found):
        found = Obstacle("differs", "", 0)
    if isinstance(found, Obstacle):
        trials.check_steady()
        # The function may see through stand-ins, and yet have few enough neighbourhoods to list.
        if calls.states ** (1 + len(calls.offsets)) * len(calls.offsets) < most_work:
            listed = Tracer(calls, 2 * most_work, plainly=True).diagram()
            if isinstance(listed, Diagram) and trials.agree_with(listed):
                return listed
    return found


def _signature(function: Callable[..., object], name: str) -> tuple[bool, dict[str, Any]]:
    """Return whether a function takes `random`, and its parameters with their defaults."""
    usage = "def rule(state, neighbours), then random if it needs chance, then *, parameter=value"
    try:
        signature = inspect.signature(function)
        draws = "random" in signature.parameters
        given = {"random": None} if draws else {}
        parameters = {
            each.name: each.default
            for each in [*signature.parameters.values()][2:]
            if each.kind is not each.POSITIONAL_ONLY and each.default is not each.empty
            if each.name != "random"
        }
        signature.bind(0, (), **given, **parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"the rule {name} cannot be called ({error}); write {usage}") from None
    return draws, parameters
