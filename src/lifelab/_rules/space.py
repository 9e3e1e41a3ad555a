"""Rules as data, for programs that make or study many: births and survivals, or a whole table."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifelab._errors import InputError, whole_number
from lifelab._rules.automaton import Automaton
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.elementary import elementary
from lifelab._rules.lookup import Lookup, next_states
from lifelab._rules.recognition import automaton_with
from lifelab._rules.tables import CENTRE, by_count, from_bits

_LARGEST_TABLE = 1 << 24  # In a table: 256 states in one dimension, or 6 in two.
_FLAT_SHAPES: dict[tuple[int, ...], tuple[int, ...]] = {(8,): (2,) * 3, (512,): (2,) * 9}


def life_like(births: Iterable[int] | None, survivals: Iterable[int] | None) -> Automaton:
    """Return the two-state rule with these numbers of live cells among the eight neighbours."""
    table = _counted(births, "births") | _counted(survivals, "survivals") << CENTRE
    return automaton_with(Behaviour(table))


def counts_of(automaton: Automaton, state: int) -> frozenset[int] | None:
    """Return the numbers of live neighbours that bring a state to 1, if the rule is Life-like."""
    if (table := automaton.table) is None:
        return None
    counts = [
        frozenset(count for count, rings in enumerate(by_count("")) if half & rings)
        for half in (table, table >> CENTRE)
    ]
    whole = _counted(counts[0], "births") | _counted(counts[1], "survivals") << CENTRE
    return counts[state] if whole == table else None


def table_if_any(automaton: Automaton) -> NDArray[np.uint8] | None:
    """Return a rule's `next_states`, unless chance, place, time or size rules that out."""
    small = (
        automaton.radius == 1 and 0 < automaton.states**3**automaton.dimensions <= _LARGEST_TABLE
    )
    steady = small and automaton.uniform and not automaton.alternates
    return next_states(automaton) if steady and (automaton.model or automaton.diagrams) else None


def tabulated(values: ArrayLike) -> Automaton:
    """Return the rule whose `next_states` are these."""
    table = _checked_table(values)
    states = len(table)
    if states == 2:
        number = from_bits(table)
        return elementary(number) if table.ndim == 3 else automaton_with(Behaviour(number))
    from lifelab._rules.wolfram import LONGEST_LIST, WolframList, automaton_for

    shape = (3,) if table.ndim == 3 else (3, 3)
    weights = (states ** np.arange(table.ndim))[::-1].reshape(shape)
    lookup, spelling = Lookup(states, weights, table.ravel()), None
    if (len(lookup.entries) - 2) * math.log10(states) < LONGEST_LIST:
        number = sum(entry * states**total for total, entry in enumerate(lookup.entries.tolist()))
        spelling = WolframList(number, states, shape, None)
    return automaton_for(lookup, spelling)


def _checked_table(values: ArrayLike) -> NDArray[np.uint8]:
    try:
        table = np.asarray(values)
    except ValueError:
        raise InputError("a rule's table must be an array, or rows of equal length") from None
    table = table.reshape(_FLAT_SHAPES.get(table.shape, table.shape))
    if table.ndim not in (3, 9) or len(set(table.shape)) > 1 or len(table) < 2:
        raise InputError(
            "a rule's table has 3 axes in 1-D or 9 in 2-D, each as long as there are states; "
            f"this has shape {table.shape}"
        )
    if table.size > _LARGEST_TABLE:
        raise InputError(f"a rule's table has at most {_LARGEST_TABLE:,} entries")
    if table.dtype.kind not in "biuf" or not np.isin(table, range(len(table))).all():
        raise InputError(f"each entry of this table must be a state from 0 to {len(table) - 1}")
    return table.astype(np.uint8)


def _counted(counts: Iterable[int] | None, name: str) -> int:
    """Return the neighbourhoods, round a dead cell, that have any of these counts."""
    rings, chosen = by_count(""), 0
    for count in counts if isinstance(counts, Iterable) else [] if counts is None else [counts]:
        if type(count) is not int or count < 0:  # The full check is slow for a sweep.
            count = whole_number(count, f"each of the {name}")
        if count >= len(rings):
            raise InputError(f"{name} are counts from 0 to 8, as in [2, 3]; this has {count}")
        chosen |= rings[count]
    return chosen
