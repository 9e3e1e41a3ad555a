"""A worker's loop: take a batch of tasks, put it through its stage, and share out what is left."""

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.solver import Step, advance_leaves, advance_nodes
from lifelab._engines.hashlife.streams import PAIRS, Motion, advance_streams
from lifelab._engines.hashlife.table import FREE_ROWS, NODE, HashTable, handle
from lifelab._engines.hashlife.tasks import READY, take_batch
from lifelab._engines.hashlife.team import Team, cooperate, stop
from lifelab._host import atomics
from lifelab._host.jit import kernel
from lifelab._host.pointers import pointer, view


@kernel
def solve(
    node_table: HashTable,
    leaf_table: HashTable,
    room: tuple[int, int],
    step: Step,
    motion: Motion | None,
    task_array: NDArray[np.void],
    record: np.void,
    scratch_array: NDArray[np.int32],
    team: Team | None,
) -> None:
    """Work until the effort is spent, there is nothing to do, or the tables lack `room`.

    Numba compiles the lines for StreamLife and for a team only when it is given them.
    """
    tasks, worker, scratch = pointer(task_array), pointer(record), pointer(scratch_array)
    nodes, leaves = handle(node_table, worker.number), handle(leaf_table, worker.number)
    rows = view(nodes.rows, NODE)
    while (
        worker.effort > 0
        and atomics.load(nodes.claims + FREE_ROWS) >= room[0]
        and atomics.load(leaves.claims + FREE_ROWS) >= room[1]
    ):
        queue = take_batch(rows, tasks, worker)
        if queue == READY:
            advance_nodes(nodes, tasks, worker, pointer(step.levels))
        elif READY < queue < PAIRS:
            advance_leaves(rows, leaves, tasks, worker, scratch, step, queue)
        elif motion is not None:
            advance_streams(nodes, leaves, tasks, worker, scratch, step, queue, motion)
        if team is not None:
            if not cooperate(team, tasks, worker):
                return
        elif not queue:
            return
    if team is not None:
        stop(team)
