"""Rules of two states and radius 1 as tables, which one kernel reads as data.

Compiling a rule takes far longer than running it on a small board.
"""

from itertools import groupby

import numpy as np

from lifelab._cells.states import States
from lifelab._compiler.table_steps import Form
from lifelab._engines.batch.grouping import Grouping
from lifelab._engines.batch.job import Job
from lifelab._rules import Rule, automaton_of
from lifelab._rules.lookup import next_states
from lifelab._rules.tables import CENTRE

# Time, in gates on a vector.
_GATES_PER_COMPILE, _GATES_PER_RUN, _GATES_OF_LIFE = 1 << 27, 1 << 18, 11

# Each 3 x 3 neighbourhood's entry in Form.COUNT, and the first neighbourhood with each entry.
_ENTRIES = np.array([cells.bit_count() + 8 * bool(cells & CENTRE) for cells in range(512)])
_EXAMPLES = np.unique(_ENTRIES, return_index=True)[1]


def has_table(rule: Rule) -> bool:
    automaton = automaton_of(rule)
    if rule.grid or automaton.table is not None:
        return not rule.grid
    small = automaton.states == 2 and automaton.radius == 1 and automaton.dimensions < 3
    return small and automaton.uniform and len(automaton.diagrams) == 1


def tables_if_faster(job: Job, steps: int) -> States | None:
    """Return [board, entry] in the shortest form, unless each rule's own kernel is done sooner."""
    automata, grouping = [automaton_of(rule) for rule in job.rules], Grouping.best(job)
    known = {automaton: next_states(automaton).ravel() for automaton in set(automata)}
    tables = np.array([known[automaton] for automaton in automata])
    if tables.shape[1] == Form.SQUARE.value:
        by_count = tables.take(_EXAMPLES, axis=1)
        tables = by_count if np.array_equal(by_count.take(_ENTRIES, axis=1), tables) else tables
    starting = len(known) * _GATES_PER_COMPILE + len([*groupby(automata)]) * _GATES_PER_RUN
    extra = Form(tables.shape[1]).gates - _GATES_OF_LIFE
    pays = grouping.fits and grouping.groups * grouping.vectors * steps * extra <= starting
    return tables if pays else None
