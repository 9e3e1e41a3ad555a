"""Evolve arrays: check them, hand them to the engine that suits them, and unpack the result.

Arrays hold true states. Engines hold the cells that differ from the background, which is the same
thing except under a B0 rule. An array is at generation 0, and past a dead edge lies background.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifelab._cells import Bitmap, Box, checked_states
from lifelab._distributed import evolve_lazily, is_dask_array
from lifelab._engines.batch import evolve_stack, population_table, stack_populations
from lifelab._engines.cycles import CycleSkipper
from lifelab._engines.dense import Dense, open_dense
from lifelab._engines.dense.board import Board, require_board
from lifelab._engines.protocol import Engine, Resources
from lifelab._engines.registry import check_engine
from lifelab._errors import InputError, whole_number
from lifelab._host.progress import progress_bar
from lifelab._rules import Rule, RuleLike

Boundary = str | tuple[str, str] | None
States = NDArray[np.uint8]

_DLPACK_CUDA_DEVICES = (2, 13)  # A card's own memory, and managed memory.


def evolve(
    board: ArrayLike,
    steps: int = 1,
    *,
    rule: RuleLike = "B3/S23",
    boundary: Boundary = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = False,
) -> Any:
    """Return a board [y, x], or a stack [board, y, x], after `steps` generations, as new uint8.

    `boundary` is "wrap" (the default), "dead", or a pair of them for (rows, columns). A grid in
    `rule` serves instead, and must match the board. The other options are those of Simulation.
    A CuPy or PyTorch array on a GPU is evolved there, and gives one of the same kind.
    A Dask array gives a lazy one; `threads` (by default 1) and `memory` are then for each chunk.
    """
    steps, rule = whole_number(steps, "steps"), Rule(rule)
    resources = Resources.checked(threads, memory)
    check_engine(engine, bounded=True)
    if is_dask_array(board):
        job = _Job.checked(np.shape(board), steps, rule, boundary, engine, resources, whole=False)
        evolve_chunk = partial(evolve, engine=engine, threads=threads or 1, memory=memory)
        return evolve_lazily(board, steps, job.rule, job.wraps, evolve_chunk)
    states, engine = _taken(board, rule, engine)
    job = _Job.checked(tuple(states.shape), steps, rule, boundary, engine, resources)
    with progress_bar("Evolving", enabled=progress) as report:
        if engine == "cuda":
            from lifelab._engines.cuda import evolve_on_gpu

            return evolve_on_gpu(states, steps, job.rule, job.wraps, report)
        cells = _against_background(states, rule, 0)
        run = _evolve_board if cells.ndim == 2 else _evolve_stack
        return _against_background(run(cells, job, report), rule, steps)


def populations(
    boards: ArrayLike,
    steps: int,
    *,
    rule: RuleLike = "B3/S23",
    boundary: Boundary = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = False,
) -> Any:
    """Return the number of cells not in state 0 at each generation from 0 to `steps`, as int64.

    A stack [board, y, x] gives [board, generation], and one board gives [generation]. The boards
    are not kept. The options are those of `evolve`.
    """
    steps, rule = whole_number(steps, "steps"), Rule(rule)
    resources = Resources.checked(threads, memory)
    check_engine(engine, bounded=True)
    states, engine = _taken(boards, rule, engine)
    job = _Job.checked(tuple(states.shape), steps, rule, boundary, engine, resources)
    with progress_bar("Evolving", enabled=progress) as report:
        if engine == "cuda":
            from lifelab._engines.cuda import populations_on_gpu

            return populations_on_gpu(states, steps, job.rule, job.wraps, report)
        height, width = states.shape[-2:]
        cells = _against_background(states, rule, 0).reshape(-1, height, width)
        table = _count_stack(cells, job, report)
    for parity in (0, 1):
        if rule.background(parity):
            np.subtract(height * width, table[:, parity::2], out=table[:, parity::2])
    return table if states.ndim == 3 else table[0]


def _taken(board: Any, rule: Rule, engine: str) -> tuple[Any, str]:
    """Return checked states and their engine. An array on a GPU stays there, to be checked."""
    place = getattr(board, "__dlpack_device__", None)
    if place is None or place()[0] not in _DLPACK_CUDA_DEVICES:
        return checked_states(board, rule.states), engine
    if engine not in ("auto", "cuda"):
        raise InputError(f"the {engine} engine cannot read an array on a GPU; copy it to the host")
    return board, "cuda"


class _Job(NamedTuple):
    """What is to be done to boards of one size."""

    steps: int
    rule: Rule  # It has a grid only if `wraps` cannot describe it.
    wraps: tuple[bool, bool]  # for (x, y)
    engine: str
    resources: Resources

    @classmethod
    def checked(
        cls,
        shape: tuple[int, ...],
        steps: int,
        rule: Rule,
        boundary: Boundary,
        engine: str,
        resources: Resources,
        *,
        whole: bool = True,  # whether a board must fit in memory all at once
    ) -> "_Job":
        if len(shape) not in (2, 3) or 0 in shape[-2:]:
            raise InputError(
                "a board is an array [y, x] with at least one cell, or a stack [board, y, x]; "
                f"this has shape {shape}"
            )
        height, width = shape[-2:]
        if whole:
            require_board(Box(0, 0, width, height), rule, resources)
        rule = rule._fitted(width, height)
        grid = rule.grid
        if grid is None:
            return cls(steps, rule, _wraps(boundary or "wrap"), engine, resources)
        if (grid.width, grid.height) != (width, height):
            raise InputError(
                f"the grid of {rule} does not match the board, which is {width} wide "
                f"and {height} high"
            )
        wraps = (grid.kind != "P",) * 2
        if boundary is not None and (not grid.plain or _wraps(boundary) != wraps):
            raise InputError(f"the grid of {rule} conflicts with boundary={boundary!r}")
        return cls(steps, rule._with_grid(None) if grid.plain else rule, wraps, engine, resources)


def _wraps(boundary: Boundary) -> tuple[bool, bool]:
    """Return whether x and y wrap, given a boundary for both or a pair for (rows, columns)."""
    match (boundary, boundary) if isinstance(boundary, str) else boundary:
        case ("wrap" | "dead" as rows, "wrap" | "dead" as columns):
            return columns == "wrap", rows == "wrap"
    raise InputError(
        f"boundary is 'wrap', 'dead', or a pair of them for (rows, columns), not {boundary!r}"
    )


def _against_background(states: States, rule: Rule, generation: int) -> States:
    """Turn true states into those that differ from the background, or back."""
    return states ^ np.uint8(1) if rule.background(generation) else states


def _evolve_board(states: States, job: _Job, report: Callable[[float], None]) -> States:
    dense = _open_board(states, job)
    engine: Engine = CycleSkipper(dense) if job.engine == "auto" else dense
    while engine.generation < job.steps:
        engine.work(job.steps)
        report(engine.generation / job.steps)
    return dense.view().to_states()


def _open_board(states: States, job: _Job) -> Dense:
    grid = job.rule.grid
    if grid is None:
        bitmap = Bitmap.from_states(states, job.rule._planes)
        return Board(bitmap, job.wraps, job.rule, 0, job.resources)
    bitmap = Bitmap.from_states(states, job.rule._planes, grid.left, grid.top)
    return open_dense(bitmap, job.rule, 0, job.resources)


def _evolve_stack(stack: States, job: _Job, report: Callable[[float], None]) -> States:
    """Evolve the boards together, or one by one on a twisted or shifted grid."""
    if job.rule.grid is None:
        return evolve_stack(stack, job.steps, job.rule, job.wraps, job.resources, report)
    final = np.empty(stack.shape, np.uint8)
    for index, states in enumerate(stack):
        final[index] = _evolve_board(states, job, _part_of(report, index, len(stack)))
    return final


def _count_stack(stack: States, job: _Job, report: Callable[[float], None]) -> NDArray[np.int64]:
    """Count the boards together, or one by one on a twisted or shifted grid."""
    if job.rule.grid is None:
        return stack_populations(stack, job.steps, job.rule, job.wraps, job.resources, report)
    table = population_table(len(stack), job.steps, job.resources)
    for index, states in enumerate(stack):
        dense = _open_board(states, job)
        for generation in range(job.steps + 1):
            while dense.generation < generation:
                dense.work(generation)
            table[index, generation] = dense.population()
            report((index + generation / (job.steps + 1)) / len(stack))
    return table


def _part_of(report: Callable[[float], None], part: int, parts: int) -> Callable[[float], None]:
    return lambda fraction: report((part + fraction) / parts)
