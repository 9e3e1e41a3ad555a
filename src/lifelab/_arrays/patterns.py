"""A Pattern's populations as an array. They count the cells that it holds, as `population` does."""

from typing import Any

import numpy as np

from lifelab._engines.batch import Kind
from lifelab._engines.batch.home import HOST
from lifelab._engines.batch.running import by_states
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
) -> Any:
    """Return [sample], or [sample, state]. State 0 counts as 0 on an unbounded grid."""
    rule, start, by_state = pattern.rule, pattern.generation, kind is Kind.COUNTS
    rows, length = rule.states if by_state and rule.states > 2 else 1, ceil_div(steps, every) + 1
    HOST.require(8 * rows * length, kind.value, resources.memory)
    tables = list(np.empty((rows, 1, length), np.int64))
    samples = Samples(start, every, tables, rows > 1)
    engine = open_engine(name, cells_of(pattern), rule, start, resources)
    take_sample(engine, samples, 0)
    while engine.generation < (last := start + steps - steps % every):
        record(engine, last, samples)
        report((engine.generation - start) / steps)
    if steps % every:
        advance(engine, start + steps, report)
        take_sample(engine, samples, -1)
    if not by_state:
        return tables[0][0]
    area = rule.grid.width * rule.grid.height if rule.grid else 0
    counts = by_states(tables, area)[0]
    counts[:, 0] *= area > 0
    return counts
