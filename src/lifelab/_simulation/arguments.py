"""The rules and seeds that users give, and the mistakes that they make with them."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import wraps
from numbers import Integral, Number
from typing import Any, ParamSpec, TypeAlias, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from lifelab._engines.protocol import Resources
from lifelab._errors import InputError, quoted, warn
from lifelab._host.memory import memory_errors
from lifelab._rules import Rule, RuleLike, automaton_of
from lifelab._rules.chance import Seed

Boundary: TypeAlias = str | tuple[str, ...] | None
Rules: TypeAlias = RuleLike | Iterable[RuleLike]
P = ParamSpec("P")
T = TypeVar("T")

_ONE_RULE = str, bytes, Rule, Mapping, Set
_FEW = 3  # A Wolfram list whose number is below 256 says little with more colours, or more range.

# The arrays that `evolve` has returned, by their id and the integer seed that they were run with.
_returned = WeakValueDictionary[tuple[int, int], Any]()


def checked_rules(rule: Rules) -> Rule | list[Rule]:
    """Return one rule, or a list of them for a sequence. A Wolfram list starts with a number."""
    if isinstance(rule, _ONE_RULE) or not np.iterable(rule):
        return Rule(rule)  # type: ignore[arg-type]
    listed: list[Any] = list(rule)
    if not (listed and isinstance(listed[0], Number)):
        rules = [Rule(each) for each in listed]
        if len({each.dimensions for each in rules}) != 1:
            raise InputError("a sequence needs at least one rule, and all of the same dimensions")
        return rules
    if len(listed) > 3:
        raise InputError("in a sequence, write the elementary rules as 'Rule 0' to 'Rule 255'")
    elementary = all(isinstance(each, Integral) and 0 <= int(each) < 256 for each in listed)
    if elementary and (len(listed) == 1 or listed[1] < 2 or max(listed[1:]) > _FEW):
        names = [f"Rule {number}" for number in listed]
        raise InputError(
            f"rule={[*map(int, listed)]} is ambiguous; write {names} for elementary rules, or "
            f"'{{{','.join(map(str, listed))}}}' for one rule in Wolfram's form"
        )
    return Rule(listed)


def each_rule(rules: Rule | list[Rule]) -> list[Rule]:
    return rules if isinstance(rules, list) else [rules]


def seeded(resources: Resources, seed: Seed, rules: Sequence[Rule]) -> Resources:
    """Return the resources with a user's seed, which some of the rules may need."""
    for rule in rules:
        if not automaton_of(rule).deterministic:
            break
    return resources.seeded(seed, rule)


def remember_seed(result: Any, seed: Seed, rules: Sequence[Rule]) -> None:
    """Note a board that `evolve` returns, for `warn_if_draws_repeat`."""
    with suppress(TypeError):  # Not every kind of array can be weakly referred to.
        _returned.update(_seeded_arrays(result, seed, rules))


def warn_if_draws_repeat(board: Any, seed: Seed, rules: Sequence[Rule]) -> None:
    """Warn if a board that `evolve` returned is to go on with the seed that it came by."""
    if seed is not None and any(key in _returned for key in _seeded_arrays(board, seed, rules)):
        warn(
            "this board came from evolve with the same seed, so its random numbers will "
            "repeat; step a lifelab.Simulation, or give one NumPy Generator as every seed"
        )


def _seeded_arrays(board: Any, seed: Seed, rules: Sequence[Rule]) -> dict[tuple[int, int], Any]:
    if not isinstance(seed, Integral) or all(automaton_of(rule).deterministic for rule in rules):
        return {}
    return {
        (id(each), int(seed)): each for each in (board if isinstance(board, tuple) else [board])
    }


def entry_point(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function explain a lack of memory, and say where a parameter of its `rule` belongs."""

    @wraps(function)
    def explaining(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except MemoryError:
            with memory_errors():
                raise
        except TypeError:
            unknown = options.keys() - inspect.signature(function).parameters.keys()
            if unknown and options.get("rule") is not None:
                rule = each_rule(checked_rules(options["rule"]))[0]  # type: ignore[arg-type]
                for name in sorted(unknown & rule.parameters.keys()):
                    raise InputError(
                        f"{name} is a parameter of the rule; write "
                        f"rule={rule}.with_parameters({name}={quoted(options[name])})"
                    ) from None
            raise

    return explaining
