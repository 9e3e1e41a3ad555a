"""Evolve arrays where they live: in memory, on a GPU, or in the chunks of a Dask array."""

from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from lifelab._arrays.host import evolve_on_host, populations_on_host
from lifelab._arrays.job import Boundary, Job
from lifelab._arrays.lazy import evolve_lazily, is_dask_array
from lifelab._host.progress import progress_bar
from lifelab._rules import RuleLike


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
    job = Job.checked(board, steps, rule, boundary, engine, threads, memory)
    if is_dask_array(board):
        evolve_chunk = partial(evolve, engine=engine, threads=threads or 1, memory=memory)
        return evolve_lazily(board, job.steps, job.rule, job.wraps, evolve_chunk)
    with progress_bar("Evolving", enabled=progress) as report:
        if job.engine != "cuda":
            return evolve_on_host(job, report)
        from lifelab._engines.cuda import evolve_on_gpu

        return evolve_on_gpu(job.states(), job.steps, job.rule, job.wraps, report)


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
    job = Job.checked(boards, steps, rule, boundary, engine, threads, memory)
    with progress_bar("Evolving", enabled=progress) as report:
        if job.engine != "cuda":
            return populations_on_host(job, report)
        from lifelab._engines.cuda import populations_on_gpu

        return populations_on_gpu(job.states(), job.steps, job.rule, job.wraps, report)
