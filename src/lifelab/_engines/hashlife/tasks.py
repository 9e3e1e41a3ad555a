"""Keep track of the results that are being computed, and of who is waiting for each.

A *task* computes the result of one row. It goes through *stages*, and between two of them it asks
for the results of up to nine other rows, its *parts*. Tasks that wait for nothing lie in a queue
for each stage, whatever their level, and a worker takes a *batch* of them at a time. So the batches
are as wide as the pattern allows, and any worker can take on any task.

The tasks that wait for a row form a chain. The row's result is a link to one task's part, that
part is a link to the next, and the last is UNKNOWN. Whoever finds the result hands it down the
chain, and queues the tasks that it completes. No result is computed twice, and nobody blocks.

Invariant: every reference that is still needed is the row or a part of a task that is not free.
"""

import numpy as np

from lifelab._engines.hashlife.hash_table import NODE, TOP_PRIORITY, UNKNOWN, Handle
from lifelab._engines.hashlife.hints import choose
from lifelab._host import atomics
from lifelab._host.jit import inlined, least, trailing_zeros
from lifelab._host.pointers import Pointer, view

BATCH = 48  # The most tasks in one.
# The task that asks for the result of the whole universe. A dummy for each worker follows it.
ROOT = 0

# The queues. WAITING is none, and stands for the tasks that others will wake. READY and all later
# ones hold tasks that can go on. Several stages may share one: stage % QUEUES is the stage's queue.
WAITING, FREE, DONE, ASKING, READY = range(5)
QUEUES = 16
# This many from READY on are taken together, in order, since their look-ups are in one table.
TOGETHER = 3
_LANES = 8  # Any other queue feeds a vector kernel, which takes as long for one task as for these.

TASK = np.dtype(
    [
        ("parts", np.int32, (9,)),  # each a row, then a link, then the row's result
        ("waiting", np.int32, (1,)),  # how many of those results are still to come
        ("row", np.int32),
        ("depth", np.int32),  # 0 for a node of four leaves, and 1 more for each level above
        ("next", np.int32),  # in its queue
        ("unasked", np.int16),  # a bit for each part that has no result, and is in no chain yet
        ("queue", np.int8),
        ("question", np.uint8),  # what is wanted of the row: the stage at which its task starts
        # What it last asked for:
        ("size", np.int8),  # how many parts
        ("missed", np.int8),  # how many of those had no result
        ("part_question", np.uint8),
        ("descent", np.int8),  # how many levels lower the parts are
        ("stage", np.uint8),  # what it does when it has the results
        ("after_tag", np.uint8),  # that stage, while it first finds the rows to ask
        ("padding", np.int8, (2,)),  # to a cache line
    ]
)

WORKER = np.dtype(
    [
        ("heads", np.int32, (QUEUES,)),  # A queue is last in, first out, so work goes deep first.
        ("lengths", np.int32, (QUEUES,)),
        ("number", np.int64),
        ("lookahead", np.int64),  # It starts new tasks while fewer than this are ready.
        ("credits", np.int64),  # Whether it notes which results are used, for the collector.
        ("effort", np.int64),  # How much more it may do before it returns to Python.
        ("size", np.int64),  # of the batch
        ("batches", np.int64),  # How many it has taken in all.
        ("passings", np.int64),  # How many pairs of streams it has kept apart.
        ("widths", np.int64, (BATCH + 1,)),  # How many of its batches had each size.
        ("batch", np.int32, (BATCH,)),
        # Scratch space, with room for StreamLife's two layers.
        ("ninths", np.int32, (9,)),
        ("numbers", np.int32, (10 * BATCH,)),
        ("keys", np.int32, (10 * BATCH, 4)),
        ("padding", np.int32, (39,)),  # so that no two workers share a pair of cache lines
    ]
)

Tasks = Pointer  # To the first TASK.
Task = Pointer  # To one.
Worker = Pointer  # To a WORKER.
Nodes = Pointer  # To the first NODE.

_LINK = UNKNOWN - 1  # Less 16 times a task's number, and less the place of its part.


def stages(queue: int, count: int) -> range:
    """Return numbers for some stages that share a queue."""
    return range(queue, queue + count * QUEUES, QUEUES)


@inlined
def push(tasks: Tasks, worker: Worker, queue: int, number: int) -> None:
    """Put a task in one of the worker's queues."""
    task, place = tasks[number], queue & QUEUES - 1
    task.queue, task.next, worker.heads[place] = place, worker.heads[place], number
    worker.lengths[place] += 1


@inlined
def _push_if(wanted: bool, tasks: Tasks, worker: Worker, queue: int, number: int) -> None:
    """Push a task, or else the worker's dummy. A branch here would be mispredicted too often."""
    dummy = ROOT + 1 + worker.number
    push(tasks, worker, choose(wanted, queue, WAITING), choose(wanted, number, dummy))


@inlined
def take_batch(rows: Nodes, tasks: Tasks, worker: Worker) -> int:
    """Start tasks if few are ready, and fill the batch. Return its queue, or WAITING if none."""
    ready = 0
    for queue in range(READY, QUEUES):
        ready += worker.lengths[queue]
    while ready < worker.lookahead and worker.lengths[ASKING] and worker.lengths[FREE]:
        ready += _ask_for_a_part(rows, tasks, worker)

    first, last, room = _choose_queues(worker)
    size = 0
    for queue in range(last - 1, first - 1, -1):
        number, count = worker.heads[queue], least(worker.lengths[queue], room - size)
        for _ in range(count):
            worker.batch[size], number = number, tasks[number].next
            size += 1
        worker.heads[queue] = number
        worker.lengths[queue] -= count
    worker.size = size
    worker.effort -= size + 2
    worker.batches += 1
    worker.widths[size] += 1
    return first if size else WAITING


@inlined
def _choose_queues(worker: Worker) -> tuple[int, int, int]:
    """Return the range of queues that would give the best batch, and the most tasks to take."""
    together = longest = 0
    for queue in range(READY, READY + TOGETHER):
        together += worker.lengths[queue]
    for queue in range(READY + TOGETHER, QUEUES):
        entry = worker.lengths[queue] * QUEUES + queue
        longest = entry if entry > longest else longest
    length, queue = longest // QUEUES, longest & QUEUES - 1
    if length and length >= least(together, _LANES):
        return queue, queue + 1, least(length & -_LANES or length, BATCH)
    return READY, READY + TOGETHER, BATCH


@inlined
def _ask_for_a_part(rows: Nodes, tasks: Tasks, worker: Worker) -> bool:
    """Put one part in its row's chain, and start the row's task if nobody has.

    Return whether that made a task ready.
    """
    number = worker.heads[ASKING]
    task = tasks[number]
    part = trailing_zeros(task.unasked)
    task.unasked &= task.unasked - 1
    last = not task.unasked
    worker.heads[ASKING] = choose(last, task.next, number)
    task.queue = choose(last, WAITING, ASKING)
    worker.lengths[ASKING] -= last
    # Once in the chain, the task may be woken by another worker, and is no longer ours to read.
    row, depth, question = task.parts[part], task.depth - task.descent, task.part_question
    link = _LINK - 16 * number - part
    result = atomics.load(rows[row].result)
    while result <= UNKNOWN:
        task.parts[part] = chain = result
        result = atomics.compare_and_swap(rows[row].result, chain, link)
        if result == chain:
            break
    if result > UNKNOWN:
        return _deliver(tasks, worker, link, result)
    new, number = result == UNKNOWN, worker.heads[FREE]
    task = tasks[number]  # It stays free unless the row is new.
    task.row, task.depth, task.size, task.question, task.stage = row, depth, 0, question, question
    worker.heads[FREE] = choose(new, task.next, number)
    worker.lengths[FREE] -= new
    _push_if(new, tasks, worker, question, number)
    return new


@inlined
def ask(nodes: Handle, tasks: Tasks, worker: Worker, number: int) -> None:
    """Replace a task's parts by their results, now or later, and then send it to its stage."""
    task = tasks[number]
    unasked = missed = 0
    if worker.credits:
        for part in range(task.size):
            row = task.parts[part]
            priority = atomics.load(nodes.priorities + row)
            if priority < TOP_PRIORITY:
                priority = least(priority + task.depth + 1 - task.descent, TOP_PRIORITY)
                atomics.store(nodes.priorities + row, priority)
    # Whether a row has a result cannot be predicted, so this loop does not branch on it.
    for part in range(9):  # A constant bound, so that it unrolls.
        if part == task.size:
            break
        row = task.parts[part]
        result = atomics.load(view(nodes.rows, NODE)[row].result)
        missing = result <= UNKNOWN
        task.parts[part] = choose(missing, row, result)
        unasked |= missing << part
        missed += missing
    task.unasked, task.missed, task.waiting[0] = unasked, missed, missed
    push(tasks, worker, ASKING if missed else task.stage, number)


@inlined
def finish(rows: Nodes, tasks: Tasks, worker: Worker, number: int, result: int) -> None:
    """Record a task's result, hand it to all that wait for it, and free the task."""
    link = atomics.swap(rows[tasks[number].row].result, result)
    while link != UNKNOWN:
        following = tasks[_LINK - link >> 4].parts[_LINK - link & 15]
        _deliver(tasks, worker, link, result)
        link = following
    push(tasks, worker, FREE, number)


@inlined
def _deliver(tasks: Tasks, worker: Worker, link: int, result: int) -> bool:
    """Give a result to the part that `link` names. Return whether its task is now ready."""
    number = _LINK - link >> 4
    task = tasks[number]
    task.parts[_LINK - link & 15], stage = result, task.stage
    ready = atomics.add(task.waiting, -1) == 1
    _push_if(ready, tasks, worker, stage, number)
    return ready
