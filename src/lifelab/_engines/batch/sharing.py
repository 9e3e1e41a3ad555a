"""Cut a run into tasks, and share them among threads.

Any thread takes any task. A task packs its boards, runs them to the end and unpacks them, so beyond
the input and the result, memory holds one task a thread.
"""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import accumulate
from time import perf_counter
from typing import Any

from numpy.typing import NDArray

from lifelab._engines.batch.dense import dense_parts, on_dense
from lifelab._engines.batch.grouping import Grouping
from lifelab._engines.batch.lanes import across_lanes
from lifelab._engines.batch.run import Record, Run, Task, result_array
from lifelab._engines.dense.board import require_board
from lifelab._engines.protocol import SLICE, Resources
from lifelab._host.progress import Report
from lifelab._host.threads import in_parallel, taken_from

_GATES_PER_THREAD = 1 << 30  # Times cells. With fewer, waking a thread does not pay.
_GATES_PER_PACKING = 500  # Packing and unpacking a cell take as long as so many gates.
_LARGEST_APART = 1 << 23  # Cells. Threads share each board that has more.


def perform(run: Run, resources: Resources, report: Report) -> NDArray[Any]:
    """Return the record of each board. `report` is told the fraction that is done."""
    boards = len(run.states)
    if boards:
        require_board(run.box, run.rule, resources)
    result = result_array(run, resources)
    if boards == 1 and run.record is Record.FINAL and not run.form:  # It may skip a cycle there.
        for done in accumulate(on_dense(run, slice(0, 1), resources, result)):
            report(done / run.steps)
    elif boards:
        _perform_in_parts(run, resources, result, report)
    return result


def _perform_in_parts(run: Run, resources: Resources, result: NDArray[Any], report: Report) -> None:
    boards = len(run.states)
    workers = 1 if boards == 1 else _workers(run, resources)
    if grouping := Grouping.if_faster(run, workers):
        parts = grouping.parts(boards, workers)
        tasks = (across_lanes(run, part, grouping, result[part]) for part in parts)
    else:
        # Threads take a part each while there are plenty, and otherwise share each part.
        apart = 1 < workers <= boards and run.cells <= _LARGEST_APART
        share = resources._replace(most_threads=1) if apart else resources
        workers = workers if apart else 1
        parts = dense_parts(run, workers)
        tasks = (on_dense(run, part, share, result[part]) for part in parts)
    workers = min(workers, len(parts))
    _share_out(tasks, workers, lambda done: report(done / max(boards * run.steps, 1)))


def _workers(run: Run, resources: Resources) -> int:
    """Return the threads that a stack can keep busy. Python's own steps would only queue."""
    packings = run.steps + 1 if run.record is Record.STATES else 1
    work = run.states.size * (run.steps * int(run.gates) + packings * _GATES_PER_PACKING)
    wanted = work // _GATES_PER_THREAD
    return min(wanted, resources.threads) if run.gates and wanted > 1 else 1


def _share_out(tasks: Iterable[Task], workers: int, report: Callable[[int], None]) -> None:
    """Do the tasks on several threads, coming back every SLICE to report and to answer Ctrl-C."""
    waiting = deque(tasks)
    done = [0] * workers

    def take_tasks(worker: int) -> None:
        for task in taken_from(waiting):
            for steps in task:
                done[worker] += steps
                if perf_counter() > deadline:
                    waiting.appendleft(task)
                    return
            if perf_counter() > deadline:
                return

    while waiting:
        deadline = perf_counter() + SLICE
        in_parallel(take_tasks, workers)
        report(sum(done))
