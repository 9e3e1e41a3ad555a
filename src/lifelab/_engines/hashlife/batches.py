"""A worker's loop: take a batch of tasks, put it through its stage, and share out what is left."""

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.hash_table import (
    FREE_ROWS,
    NODE,
    Handle,
    HashTable,
    handle,
    intern_nodes,
)
from lifelab._engines.hashlife.solver import (
    JOIN,
    QUARTER,
    STILL,
    TAG,
    WHOLE,
    Step,
    advance_leaves,
    fetch_children,
    half_step,
    take_ninths,
    take_parts,
    write_keys,
)
from lifelab._engines.hashlife.streams import (
    PAIRS,
    Motion,
    finish_streams,
    layer_of,
    pair_up,
    route_pairs,
    stay_paired,
)
from lifelab._engines.hashlife.tasks import READY, Tasks, Worker, ask, finish, push, take_batch
from lifelab._engines.hashlife.team import Team, cooperate, stop
from lifelab._host import atomics
from lifelab._host.jit import inlined, kernel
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
            _advance_squares(nodes, None, tasks, worker, step)
        elif READY < queue < PAIRS:
            advance_leaves(rows, leaves, tasks, worker, scratch, step, queue)
        elif motion is not None:
            if queue == PAIRS:
                _advance_squares(nodes, leaves, tasks, worker, step)
            else:
                finish_streams(nodes, leaves, tasks, worker, scratch, step, queue, motion)
        if team is not None:
            if not cooperate(team, tasks, worker):
                return
        elif not queue:
            return
    if team is not None:
        stop(team)


@inlined
def _advance_squares(
    nodes: Handle, surveys: Handle | None, tasks: Tasks, worker: Worker, step: Step
) -> None:
    """Take each task of the batch through a stage: name some squares, find them all, and go on.

    Given the table that holds StreamLife's `surveys`, the tasks are pairs. Their squares are named
    in both layers, and paired once they are found.
    """
    rows, levels = view(nodes.rows, NODE), pointer(step.levels)
    if surveys is None:
        size = fetch_children(rows, tasks, worker)
    else:
        size = route_pairs(nodes, surveys, tasks, worker, step.parity)
    key = 0
    for job in range(size):
        task = tasks[worker.batch[job]]
        if surveys is None:
            key += write_keys(rows, task, task.parts, worker, key, levels)
        else:
            for layer in range(2):
                squares = layer_of(rows, task, worker, layer)
                key += write_keys(rows, task, squares, worker, key, levels)

    intern_nodes(nodes, worker, key)
    if surveys is not None:
        pair_up(nodes, tasks, worker, size, levels)

    key = 0
    for job in range(size):
        number = worker.batch[job]
        task = tasks[number]
        if task.stage == JOIN or task.stage == STILL:
            finish(rows, tasks, worker, number, worker.numbers[key])
            key += 1
            continue
        if task.stage == TAG:
            key += take_parts(task, worker, key, task.size)
            task.stage = task.after_tag
        else:
            task.part_question, task.descent = half_step(task, levels), 1
            if task.stage == QUARTER:
                task.size, task.stage = 4, JOIN
                key += take_parts(task, worker, key, 4)
            else:
                if surveys is not None:  # The corners have been paired too.
                    key += take_parts(task, worker, key, 4)
                task.size, task.stage = 9, QUARTER
                key += take_ninths(task, worker, key)
            if surveys is not None:
                stay_paired(task)
            elif task.part_question != WHOLE:
                task.after_tag, task.stage = task.stage, TAG
                push(tasks, worker, TAG, number)
                continue
        ask(nodes, tasks, worker, number)
