"""A Pattern's populations as an array. They count the cells that it holds, as `population` does."""

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.batch import Kind
from lifelab._engines.batch.home import Home
from lifelab._engines.protocol import Resources, Samples, advance, record, take_sample
from lifelab._engines.registry import open_engine
from lifelab._host.counts import ceil_div
from lifelab._host.progress import Report
from lifelab._pattern import Pattern, cells_of


def pattern_record(
    pattern: Pattern,
    steps: int,
    every: int,
    kind: Kind,
    name: str,
    resources: Resources,
    report: Report,
) -> NDArray[np.int64]:
    """Return [sample], or [sample, state]. State 0 counts as 0 on an unbounded grid."""
    rule, start, by_state = pattern.rule, pattern.generation, kind is Kind.COUNTS
    shape = rule.states if by_state else 1, 1, ceil_div(steps, every) + 1
    tables: NDArray[np.int64] = Home().empty(shape, np.int64, kind.value, resources.memory)
    samples = Samples(start, every, list(tables), by_state and rule.states > 2)
    engine = open_engine(name, cells_of(pattern), rule, start, resources)
    take_sample(engine, samples, 0)
    while engine.generation < (last := start + steps - steps % every):
        record(engine, last, samples)
        report((engine.generation - start) / steps)
    if steps % every:
        advance(engine, start + steps, report)
        take_sample(engine, samples, -1)
    table = tables[:, 0]
    if not by_state:
        return table.reshape(-1)
    if rule.states == 2:
        table[1] = table[0]
    table[0] = (
        rule.grid.width * rule.grid.height - table[0] if rule.grid and rule.grid.finite else 0
    )
    return table.T.copy()
