"""One moment of a run, as a viewer holds it: a Pattern, or a Snapshot of arrays in memory."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, state_counts
from lifelab._pattern import Pattern, cells_of
from lifelab._rules import Rule, automaton_of
from lifelab._rules.layout import Field
from lifelab._simulation import Snapshot

Still: TypeAlias = Pattern | Snapshot
Tally: TypeAlias = dict[int, int] | float  # A field's cells in each state but 0, or its mean.

_DIAGRAM_BYTES = 32 << 20


def fields_of(still: Still) -> tuple[Field, ...]:
    return automaton_of(still.rule).layout.fields


def states_in(field: Field) -> int:
    """Return how many states a field has, or 0 if it holds numbers."""
    return 2 if field.kind is bool else field.states


def arrays_of(snapshot: Snapshot) -> tuple[NDArray[Any], ...]:
    """Return an array for each field."""
    return snapshot.board if isinstance(snapshot.board, tuple) else (snapshot.board,)


def with_arrays(snapshot: Snapshot, arrays: list[NDArray[Any]]) -> Snapshot:
    return snapshot._replace(board=automaton_of(snapshot.rule).layout.joined(arrays))


def with_rule(still: Still, rule: Rule) -> Still:
    return still.with_rule(rule) if isinstance(still, Pattern) else still._replace(rule=rule)


def bitmap_of(states: NDArray[Any], field: Field) -> Bitmap:
    """Return a field of states as rows of cells."""
    rows = states.view(np.uint8).reshape(-1, states.shape[-1])
    return Bitmap.from_states(rows, (states_in(field) - 1).bit_length())


def tallies(still: Still) -> list[Tally]:
    if isinstance(still, Pattern):
        return [state_counts(cells_of(still))]
    return [
        state_counts(bitmap_of(array, field)) if states_in(field) else _mean(array)
        for field, array in zip(fields_of(still), arrays_of(still), strict=True)
    ]


def diagram_rows(still: Still) -> int:
    """Return how many generations a space-time diagram shows: 0, unless the rule is 1-D."""
    if isinstance(still, Pattern) or still.rule.dimensions > 1:
        return 0
    rows = min(max(arrays_of(still)[0].shape[-1] * 2 // 3, 32), 1024)
    return max(min(rows, _DIAGRAM_BYTES // bytes_in(still)), 1)


def storage_of(still: Still) -> object:
    """Return what holds the cells. Stills that differ only in their rule share it."""
    return cells_of(still) if isinstance(still, Pattern) else still.board


def bytes_in(still: Still) -> int:
    """Return the size of the cells as they are held."""
    if isinstance(still, Snapshot):
        return sum(array.nbytes for array in arrays_of(still))
    cells = cells_of(still)
    if isinstance(cells, Bitmap):
        return cells.words.nbytes
    return cells.leaves.nbytes + sum(nodes.nbytes for nodes in cells.levels)


def _mean(array: NDArray[Any]) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(array.mean())
    # The sum of a field that is blowing up overflows before its cells do.
    return mean if np.isfinite(mean) else float((array / array.size).sum(dtype=float))
