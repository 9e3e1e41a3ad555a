"""What a Simulation would give, for a caller that wants only the end or one table.

Since nothing is to go on afterwards, the boards of a stack need not keep in step.
"""

from typing import Any

from lifelab._engines.batch import Job, Kind, final_arrays, recorded
from lifelab._engines.protocol import Resources
from lifelab._errors import InputError, whole_number
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern
from lifelab._rules.chance import Seed
from lifelab._simulation.arguments import (
    Boundary,
    Rules,
    checked_rules,
    each_rule,
    entry_point,
    remember_seed,
    seeded,
    warn_if_draws_repeat,
)
from lifelab._simulation.boards import Form, is_dask_array
from lifelab._simulation.jobs import checked_job

_LIFE = "B3/S23"


@entry_point
def evolve(
    board: Any,
    steps: int = 1,
    *,
    rule: Rules = _LIFE,
    boundary: Boundary = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = False,
    seed: Seed = None,
) -> Any:
    """Return a board [y, x], or a stack [board, y, x], after `steps` generations, in new arrays.

    A board has as many axes as the rule has dimensions. If cells have fields, it is the rule's
    NamedTuple, with an array or a number in each. `boundary` is "wrap" (the default), "dead",
    "reflect", or one for each axis. A grid in `rule` serves instead, and must match the board.
    `rule` may be a sequence of rules: all for one board, one for each board of a stack, or one for
    each row of [rule, board, y, x]. The other options are those of Simulation.
    A CuPy or PyTorch array on a GPU is evolved there, and gives one of the same kind.
    A Dask array gives a lazy one; `threads` (by default 1) and `memory` are then for each chunk.
    """
    steps, resources = whole_number(steps, "steps"), Resources.checked(threads, memory)
    job, form = _checked(board, rule, boundary, engine, resources, seed, lazy=True)
    if is_dask_array(job.arrays[0]):
        from lifelab._arrays.lazy import lazy_arrays

        result = form.given(lazy_arrays(job, steps, stacked=bool(form.stack)))
    else:
        with progress_bar("Evolving", enabled=progress) as report:
            result = form.given(final_arrays(job, steps, report))
    if steps and seed is not None:
        remember_seed(result, seed, job.rules)
    return result


@entry_point
def populations(
    boards: Any,
    steps: int,
    *,
    every: int = 1,
    rule: Rules = _LIFE,
    boundary: Boundary = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = False,
    seed: Seed = None,
    by_state: bool = False,
) -> Any:
    """Return the cells not in state 0 at the start, every `every`-th generation, and the last.

    A stack gives [board, generation], and one board gives [generation]. With `by_state`, a last
    axis has each state's count. Numbers and fields give their sums, in the board's own form.
    The options are those of `evolve`. A Pattern runs under its own rule, on its grid or the plane.
    """
    steps, every = whole_number(steps, "steps"), whole_number(every, "every", least=1)
    resources, kind = Resources.checked(threads, memory), Kind.COUNTS if by_state else Kind.TOTALS
    with progress_bar("Evolving", enabled=progress) as report:
        if isinstance(boards, Pattern):
            from lifelab._arrays.patterns import pattern_record

            if rule is not _LIFE or boundary is not None:
                raise InputError("a Pattern has its own rule and edges; change them with with_rule")
            resources = resources.seeded(seed, boards.rule)
            return pattern_record(boards, steps, every, kind, engine, resources, report)
        job, form = _checked(boards, rule, boundary, engine, resources, seed)
        if by_state and not job.layout.states:
            raise InputError("by_state is for a rule whose states= is a count or an IntEnum")
        return form.given(recorded(job, steps, every, kind, report))


@entry_point
def spacetime(
    board: Any,
    steps: int,
    *,
    every: int = 1,
    rule: Rules = _LIFE,
    boundary: Boundary = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = False,
    seed: Seed = None,
) -> Any:
    """Return a board's start, every `every`-th generation and the last, along a new first axis.

    A stack gives [board, generation, ...]. The options are those of `evolve`.
    """
    steps, every = whole_number(steps, "steps"), whole_number(every, "every", least=1)
    job, form = _checked(board, rule, boundary, engine, Resources.checked(threads, memory), seed)
    with progress_bar("Evolving", enabled=progress) as report:
        return form.given(recorded(job, steps, every, Kind.BOARDS, report))


def _checked(
    board: Any,
    rule: Rules,
    boundary: Boundary,
    engine: str,
    resources: Resources,
    seed: Seed,
    lazy: bool = False,
) -> tuple[Job, Form]:
    listed = each_rule(rules := checked_rules(rule))
    warn_if_draws_repeat(board, seed, listed)
    resources = seeded(resources, seed, listed)
    return checked_job(board, rules, boundary, engine, resources, lazy=lazy)
