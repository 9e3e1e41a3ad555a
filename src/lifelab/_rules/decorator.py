"""`lifelab.rule`: the way from a Python function to a Rule."""

from collections.abc import Callable, Sequence
from typing import Any

from lifelab._errors import InputError, quoted
from lifelab._rules.python.model import Model
from lifelab._rules.python.options import checked_options
from lifelab._rules.rule import Rule, rule_of


def rule(
    function: Callable[..., object] | None = None,
    /,
    *,
    states: int = 2,
    neighbourhood: str | Sequence[Any] = "moore",
    radius: int = 1,
    dimensions: int = 2,
    names: Sequence[str] | None = None,
    colours: Sequence[Any] | None = None,
) -> Any:
    """Turn `function(state, neighbours)` into a Rule. Calling it cell by cell is the meaning.

    `neighbours` is a tuple of states, in reading order without the cell itself. `neighbourhood` is
    "moore", "von-neumann" or "hexagonal" within `radius`, or a list of offsets (dx, dy). An
    argument named `random` gives random(), randrange(n) and choice(sequence). Keyword-only
    arguments are the rule's parameters. Globals are read when the rule is made.

    >>> @rule(states=3)
    ... def cyclic(state, neighbours):
    ...     successor = (state + 1) % 3
    ...     return successor if successor in neighbours else state
    >>> cyclic.states
    3
    """
    options = checked_options(states, neighbourhood, radius, dimensions, names, colours)

    def make(function: Callable[..., object]) -> Rule:
        if isinstance(function, Rule) or not callable(function):
            raise InputError(
                f"lifelab.rule takes a function, not {quoted(function)}; for text, use lifelab.Rule"
            )
        return rule_of(Model.of(function, options).automaton())

    return make if function is None else make(function)
