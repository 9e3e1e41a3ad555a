"""Pass tasks from workers that have plenty to those that have none.

Each worker has a mailbox. An idle worker sets its own to HUNGRY, and waits. After each batch, a
busy worker looks at one other mailbox. If it can claim that, it posts half of its tasks there. So
a worker whose thread starts late, or never, is given nothing.

Invariant: when a worker has left, its mailbox is empty.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.tasks import ASKING, DONE, FREE, QUEUES, Tasks, Worker, push
from lifelab._host import atomics
from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import call_void, helper, inlined, least
from lifelab._host.pointers import Pointer, pointer, prefetch
from lifelab._host.yielding import GIVE_WAY

_BUSY, _HUNGRY, _CLAIMED = 0, -1, -2  # Any other state is the number of tasks posted.
_LEAST_GIFT, _LARGEST_GIFT = 3, 63  # Fewer tasks are quicker done than handed over.
_LOOKS_PER_YIELD = 1 << 13
_PATIENCE = 1 << 22  # Looks at an empty mailbox, some milliseconds' worth.

_MAILBOX = np.dtype([("state", np.int32, (1,)), ("tasks", np.int32, (_LARGEST_GIFT,))])


class Team(NamedTuple):
    """What the workers share for one slice of work."""

    mailboxes: NDArray[np.void]
    stopping: NDArray[np.int64]  # one flag
    give_way: int  # the address of the system's call that yields a core


def new_team(workers: int) -> Team:
    """Return a team whose mailboxes are empty."""
    return Team(aligned_zeros((workers,), _MAILBOX), aligned_zeros((1,), np.int64), GIVE_WAY)


@helper
def stop(team: Team) -> None:
    """Ask all the workers to leave."""
    atomics.store(pointer(team.stopping), 1)


@inlined
def cooperate(team: Team, tasks: Tasks, worker: Worker) -> bool:
    """Offer tasks after a batch, or wait for some if there was none. Return whether to go on."""
    mailboxes, stopping, count = (
        pointer(team.mailboxes),
        pointer(team.stopping),
        len(team.mailboxes),
    )
    if worker.size:
        other = worker.number + 1 + worker.batches % (count - 1)
        mailbox = mailboxes[other if other < count else other - count]
        if atomics.load(mailbox.state) == _HUNGRY:
            _offer(mailbox, tasks, worker)
    elif worker.lengths[DONE] or (worker.lengths[ASKING] and not worker.lengths[FREE]):
        stop(team)
    elif not _receive(mailboxes[worker.number], stopping, team.give_way, tasks, worker):
        return False
    return not atomics.load(stopping)


@helper
def _offer(mailbox: Pointer, tasks: Tasks, worker: Worker) -> None:
    held = 0
    for queue in range(ASKING, QUEUES):
        held += worker.lengths[queue]
    if held < 2 * _LEAST_GIFT:
        return
    if atomics.compare_and_swap(mailbox.state, _HUNGRY, _CLAIMED) != _HUNGRY:
        return
    seen = posted = 0
    for queue in range(ASKING, QUEUES):
        seen += worker.lengths[queue]
        while (posted + 1) * held <= seen * least(held >> 1, _LARGEST_GIFT):
            mailbox.tasks[posted] = number = worker.heads[queue]
            worker.heads[queue] = tasks[number].next
            worker.lengths[queue] -= 1
            posted += 1
    atomics.store(mailbox.state, posted)


@helper
def _receive(
    mailbox: Pointer, stopping: Pointer, give_way: int, tasks: Tasks, worker: Worker
) -> bool:
    """Wait for tasks and queue them. Return False if none came."""
    atomics.store(mailbox.state, _HUNGRY)
    looks, posted = 0, _HUNGRY
    while posted < 0:
        looks, posted = looks + 1, atomics.load(mailbox.state)
        if looks % _LOOKS_PER_YIELD == 0:
            call_void(give_way)  # The awaited thread may need this core.
        if looks > _PATIENCE or atomics.load(stopping):
            atomics.compare_and_swap(mailbox.state, _HUNGRY, _BUSY)
    for place in range(posted):
        prefetch(tasks[mailbox.tasks[place]])
    for place in range(posted - 1, -1, -1):
        number = mailbox.tasks[place]
        push(tasks, worker, tasks[number].queue, number)
    return bool(posted)
