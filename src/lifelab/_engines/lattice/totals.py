"""What a tally adds up to give each field's total, and the totals from its results."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lifelab._engines.lattice.world import Array, Shape
from lifelab._errors import TooLargeError
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node
from lifelab._rules.layout import Layout

_HALF = 32  # Bits. A wider integer is added as two halves, so that nothing overflows unseen.


@lru_cache(maxsize=64)
def terms_of(layout: Layout, states: int, by_state: bool) -> tuple[tuple[Node, ...], ...]:
    """Return each total's terms: a field's sum, or with `states` the cells not in state 0."""
    reads = [build.read(layout, field) for field in range(len(layout.fields))]
    if states:
        each_state = [(build.equal(reads[0], state),) for state in range(1, states * by_state)]
        return (build.truth(reads[0]),), *each_state
    return tuple(
        (build.shift_right(read, _HALF), build.and_(read, (1 << _HALF) - 1))
        if read.kind is int and read.high >> _HALF
        else (read,)
        for read in reads
    )


def totals_from(tallies: Array, terms: Sequence[Sequence[Node]], shape: Shape) -> list[Array]:
    """Return each total as [board, sample], given [pass, block, tally, board, term]."""
    passes, _, each, together, count = tallies.shape
    groups = -(-shape.boards // together)
    parts = tallies.reshape(passes, groups, -1, each, together, count).transpose(5, 1, 4, 0, 3, 2)
    columns = iter(parts.reshape(count, groups * together, passes * each, -1)[:, : shape.boards])
    totals = []
    for first, *second in terms:
        total = (
            np.ascontiguousarray(next(columns))
            .view(np.float64 if first.kind is float else np.int64)
            .sum(axis=-1)
        )
        if second:
            low = next(columns).sum(axis=-1)
            total += low >> _HALF
            if np.any(total != total.astype(np.int32)) or (first.low >= 0 and np.any(total < 0)):
                raise TooLargeError(
                    "the sum of a field is too large for int64; use Simulation.frames"
                )
            total = total << _HALF | low & (1 << _HALF) - 1
        totals.append(total)
    return totals
