"""`lifelab.rule`: the way from a Python function to a Rule."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from lifelab._errors import InputError, quoted
from lifelab._rules.python.model import Model
from lifelab._rules.python.options import checked_options
from lifelab._rules.rule import Rule, rule_of


def rule(
    function: Callable[..., object] | None = None,
    /,
    *,
    states: int | type | None = None,
    neighbourhood: str | ArrayLike = "moore",
    radius: int = 1,
    dimensions: int = 2,
    update: str = "synchronous",
    names: Sequence[str] | None = None,
    colours: Sequence[Any] | None = None,
    **others: Any,
) -> Any:
    """Turn `function(state, neighbours)` into a Rule. Calling it cell by cell defines the rule.

    `states` is a count (2, or one for each of `names`), an IntEnum, a type of number such as float
    or np.int16, or a NamedTuple with fields of those types.

    `neighbours` is a tuple of cells, in reading order without the cell itself. `neighbourhood` is
    "moore", "von-neumann" or "hexagonal" within `radius`, a list of offsets (dx, dy), or an array
    of 0 and 1. With "margolus" the function takes a block of 2 x 2 cells, and returns it.

    `update` is "synchronous", "checkerboard" or "asynchronous", under which `neighbours` is a list
    that the function may write to.

    The function may also take arguments named `random`, `position` and `generation`. Any others
    have defaults, and are the rule's parameters. Globals are read when the rule is made.

    >>> @rule(states=3)
    ... def cyclic(state, neighbours):
    ...     successor = (state + 1) % 3
    ...     return successor if successor in neighbours else state
    >>> cyclic.states
    3
    """
    if isinstance(neighbourhood, str) and neighbourhood == "moore":
        neighbourhood = others.pop("neighborhood", neighbourhood)
    if colours is None:
        colours = others.pop("colors", None)
    for name in others:
        raise InputError(_no_option(name))
    options = checked_options(states, neighbourhood, radius, dimensions, update, names, colours)

    def make(function: Callable[..., object]) -> Rule:
        if isinstance(function, Rule) or not callable(function):
            raise InputError(
                f"lifelab.rule takes a function, not {quoted(function)}; for text, use lifelab.Rule"
            )
        if isinstance(function, type):
            raise InputError(f"lifelab.rule takes a function; write states={function.__name__}")
        return rule_of(Model.of(function, options).automaton(is_new=True))

    return make if function is None else make(function)


def _no_option(name: str) -> str:
    from difflib import get_close_matches

    if name in ("boundary", "seed", "steps"):
        return f"{name}= goes to evolve or Simulation, and not to lifelab.rule"
    known = list(rule.__kwdefaults__ or ())
    if near := get_close_matches(name, known, 1):
        return f"lifelab.rule has no option {quoted(name)}; did you mean {near[0]}?"
    return (
        f"lifelab.rule has no option {quoted(name)}; a parameter goes in the function's arguments"
    )
