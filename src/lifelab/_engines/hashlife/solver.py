"""Find the futures of nodes: HashLife's recursion, written as the stages of a task.

The *result* of a node of side 4n is its middle, of side 2n, after n generations:

1. Cut the node into 3 x 3 overlapping *ninths* of half its side, and ask for their results. Those
   are the inner 3n x 3n, after n/2 generations.
2. Make four overlapping *quarters* of that, and ask for their results.
3. Join those four into a node.

A node of four leaves goes to the rule's kernel instead.

A SHORT step goes the same way. Its first half is WHOLE or is STILL, no time at all, as one binary
digit of the step says, and the second half is what remains. So any number of generations takes one
pass. Only a whole step's result is kept in the node's row. Any other has a row of its own, keyed
by the node and the step's *tag*, so no change of step ever makes a result wrong.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.hash_table import NO_REFERENCE, Handle, intern
from lifelab._engines.hashlife.tasks import (
    BATCH,
    QUEUES,
    READY,
    TOGETHER,
    Nodes,
    Task,
    Tasks,
    Worker,
    finish,
    push,
    stages,
)
from lifelab._host.jit import call, inlined
from lifelab._host.pointers import Pointer, prefetch

# The stages. The first three are the questions that can be asked of a node, and they cut it. At TAG
# a task finds the rows that hold its parts' answers to a question other than WHOLE.
WHOLE, SHORT, STILL, TAG = stages(READY, 4)
QUARTER, JOIN = READY + 1, READY + 2
# Nodes of four leaves are set aside, in a queue for each question.
WHOLE_BASE, SHORT_BASE, STILL_BASE = range(READY + TOGETHER, READY + TOGETHER + 3)

ROWS_PER_BATCH = 9 * BATCH, BATCH  # The most nodes and leaves that one adds.
_TAG_BITS = 29

# What a short step is at one depth.
LEVEL = np.dtype(
    [
        ("tag", np.int64),  # 0 if it is no time at all
        ("first_half", np.int64),  # WHOLE or STILL
    ]
)


class Step(NamedTuple):
    """A number of generations, as each level of the tree sees it, and the rule that it follows."""

    kernel: int  # its address
    whole_steps: int  # at depth 0
    short_steps: int  # likewise
    parity: int
    levels: NDArray[np.void]  # a LEVEL for each depth


def plan_step(
    kernel: int, whole_steps: int, depth: int, steps: int, parity: int, tag: Callable[[int], int]
) -> Step:
    """Divide `steps`, which is short for a node at `depth`, among the levels.

    `tag` gives a positive number for a number of generations, and never the same for two.
    """
    levels, taken = np.empty(depth + 1, LEVEL), steps % whole_steps
    tags, first_halves = levels["tag"], levels["first_half"]
    tags[:], first_halves[:] = tag(taken) if taken else 0, STILL
    while left := steps - taken:
        digit = left & -left
        taken += digit
        lowest = (digit // whole_steps).bit_length()
        tags[lowest:], first_halves[lowest] = tag(taken), WHOLE
    return Step(kernel, whole_steps, steps % whole_steps, parity, levels)


def tagged_key(one: int, other: int, tag: int) -> tuple[int, int, int, int]:
    """Return the key that `set_tagged_key` writes."""
    return one, other, NO_REFERENCE - tag % (1 << _TAG_BITS), NO_REFERENCE - (tag >> _TAG_BITS)


@inlined
def fetch_children(rows: Nodes, tasks: Tasks, worker: Worker) -> int:
    """Make a new task's children its parts. Set aside those with leaves, and count the others."""
    size = 0
    for job in range(worker.size):
        number = worker.batch[job]
        task = tasks[number]
        if task.queue == READY and task.stage != TAG:
            node = task.row if task.stage == WHOLE else rows[task.row].children[0]
            for quadrant in range(4):
                task.parts[quadrant] = rows[node].children[quadrant]
            if not task.depth:
                push(tasks, worker, WHOLE_BASE + task.stage // QUEUES, number)
                continue
            for quadrant in range(4):
                child = rows[task.parts[quadrant]]
                prefetch(child)
                prefetch(child.result)  # The row may run into the next cache line.
        worker.batch[size] = number
        size += 1
    return size


@inlined
def write_keys(
    rows: Nodes, task: Task, parts: Pointer, worker: Worker, key: int, levels: Pointer
) -> int:
    """Write the keys of the rows that a task's stage makes of some parts. Return how many."""
    if task.stage == JOIN:
        _set_key(worker, key, parts[0], parts[1], parts[2], parts[3])
        return 1
    if task.stage == QUARTER:
        _key_quarters(worker, key, parts)
        return 4
    if task.stage == TAG:
        question = task.part_question
        tag = levels[task.depth - task.descent].tag if question == SHORT else question
        for part in range(task.size):
            set_tagged_key(worker, key + part, parts[part], 0, tag)
        return task.size
    _key_ninths(rows, worker, key, parts)
    return 1 if task.stage == STILL else 5  # No time at all leaves only the middle.


@inlined
def take_parts(task: Task, worker: Worker, key: int, count: int) -> int:
    """Make the rows that were found for some keys a task's parts. Return how many."""
    for part in range(count):
        task.parts[part] = worker.numbers[key + part]
    return count


@inlined
def take_ninths(task: Task, worker: Worker, key: int) -> int:
    """Put the rows that `_key_ninths` named between a task's four children, in reading order."""
    parts = task.parts
    parts[2], parts[6], parts[8] = parts[1], parts[2], parts[3]
    parts[4] = worker.numbers[key]
    for side in range(4):
        parts[1 + 2 * side] = worker.numbers[key + 1 + side]
    return 5


@inlined
def half_step(task: Task, levels: Pointer) -> int:
    """Return the question for the ninths, or the quarters, that a task's stage is making."""
    if task.question < SHORT:
        return WHOLE
    if task.stage != QUARTER:
        return levels[task.depth].first_half
    return SHORT if levels[task.depth - 1].tag else STILL


@inlined
def advance_leaves(
    rows: Nodes,
    leaves: Handle,
    tasks: Tasks,
    worker: Worker,
    middles: Pointer,
    step: Step,
    queue: int,
) -> None:
    """Have the rule's kernel find the results of a batch of nodes that are four leaves each."""
    size = worker.size
    for job in range(size):
        for quadrant in range(4):
            worker.keys[job][quadrant] = -tasks[worker.batch[job]].parts[quadrant]
    steps = step.whole_steps if queue == WHOLE_BASE else step.short_steps * (queue == SHORT_BASE)
    call(step.kernel, leaves.rows, worker.keys, size, middles, steps, step.parity)
    worker.effort -= size * leaves.columns >> 2
    intern(leaves, middles, size, worker.numbers)
    for job in range(size):
        finish(rows, tasks, worker, worker.batch[job], -worker.numbers[job])


@inlined
def _key_ninths(rows: Nodes, worker: Worker, key: int, parts: Pointer) -> None:
    """Write the keys of the ninths between four parts: the middle, north, west, east, south."""
    nw, ne = rows[parts[0]].children, rows[parts[1]].children
    sw, se = rows[parts[2]].children, rows[parts[3]].children
    _set_key(worker, key, nw[3], ne[2], sw[1], se[0])
    _set_key(worker, key + 1, nw[1], ne[0], nw[3], ne[2])
    _set_key(worker, key + 2, nw[2], nw[3], sw[0], sw[1])
    _set_key(worker, key + 3, ne[2], ne[3], se[0], se[1])
    _set_key(worker, key + 4, sw[1], se[0], sw[3], se[2])


@inlined
def _key_quarters(worker: Worker, key: int, ninths: Pointer) -> None:
    """Write the keys of the four 2 x 2 blocks among 3 x 3 squares."""
    _set_key(worker, key, ninths[0], ninths[1], ninths[3], ninths[4])
    _set_key(worker, key + 1, ninths[1], ninths[2], ninths[4], ninths[5])
    _set_key(worker, key + 2, ninths[3], ninths[4], ninths[6], ninths[7])
    _set_key(worker, key + 3, ninths[4], ninths[5], ninths[7], ninths[8])


@inlined
def set_tagged_key(worker: Worker, key: int, one: int, other: int, tag: int) -> None:
    """Write the key for a question about one or two squares. Empty space keeps row 0."""
    low, high = NO_REFERENCE - (tag & (1 << _TAG_BITS) - 1), NO_REFERENCE - (tag >> _TAG_BITS)
    used = (one | other) != 0
    _set_key(worker, key, one, other, low * used, high * used)


@inlined
def _set_key(worker: Worker, key: int, nw: int, ne: int, sw: int, se: int) -> None:
    row = worker.keys[key]
    row[0], row[1], row[2], row[3] = nw, ne, sw, se
