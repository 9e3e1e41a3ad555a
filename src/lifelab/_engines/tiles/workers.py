"""Share each round's queue among threads, with no return to Python between rounds.

Each thread has a share of the queue, much the same from round to round, so its tiles stay in its
cache. It claims a chunk at a time from that share, then from the others. The leader waits only for
chunks that have been claimed, so a thread that starts late, or never, holds up nothing.

The tickets are an array with a cache line common to all, and then one for each share. A ticket
is the end of the share, shifted up 32 bits, plus its first unclaimed place: one addition claims.
"""

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.tiles.pool import Pool
from lifelab._host import atomics
from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import call, call_void, helper, kernel
from lifelab._host.pointers import Pointer, pointer
from lifelab._host.yielding import GIVE_WAY

Tickets = NDArray[np.int64]

LEAST_SHARE = 48  # Fewer tiles than this are quicker done than handed over.

_LINE = 16  # Words. Processors fetch cache lines in pairs.
_UNFINISHED, _DISMISSED, _YIELDER = 0, _LINE // 2, _LINE - 1  # Places in the common line.
_LOOKS_PER_YIELD = 1 << 12
_PATIENCE = 1 << 23  # Looks at an idle queue, some milliseconds' worth, before a thread gives up.


def new_tickets(workers: int) -> Tickets:
    """Return tickets with nothing to claim yet."""
    tickets = aligned_zeros(((workers + 1) * _LINE,), np.int64)
    tickets[_YIELDER] = GIVE_WAY
    return tickets


def dismiss(tickets: Tickets) -> None:
    """Tell the assistants that there are no more rounds."""
    tickets[_DISMISSED] = 1


@helper
def _ticket_of(tickets: Tickets, share: int) -> Pointer:
    return pointer(tickets) + (share + 1) * _LINE


@helper
def _wait(tickets: Tickets, looks: int) -> int:
    """Count one more look, and now and then offer the core: the awaited thread may need it."""
    if (looks + 1) % _LOOKS_PER_YIELD == 0:
        call_void(tickets[_YIELDER])
    return looks + 1


@helper
def _advance_tiles(pool: Pool, code: int, parity: int, first: int, last: int) -> int:
    """Call the rule's kernel, at address `code`, on part of this round's queue."""
    status, links, dirty = pool.status[0], pool.links, pool.dirty
    buffer, stride, odd = status.buffer, status.stride, (parity + status.age) & 1
    source, result, queue = pool.buffers[buffer], pool.buffers[1 - buffer], pool.queues[buffer]
    sums = pool.sums[1 - buffer]
    return call(code, source, result, links, queue, dirty, first, last, buffer, stride, odd, sums)


@helper
def _take_chunks(pool: Pool, code: int, parity: int, tickets: Tickets, worker: int) -> None:
    """Advance chunks until none is left to claim."""
    shares = len(tickets) // _LINE - 1
    done, share = 0, worker
    for _ in range(shares):
        while True:
            ticket = atomics.load(_ticket_of(tickets, share))
            left = (ticket >> 32) - (ticket & 0xFFFFFFFF)
            if left <= 0:
                break
            chunk = max(left // 4, 6)
            ticket = atomics.add(_ticket_of(tickets, share), chunk)
            first = ticket & 0xFFFFFFFF
            last = min(first + chunk, ticket >> 32)
            if first < last:
                _advance_tiles(pool, code, parity, first, last)
                done += last - first
        share = share + 1 if share + 1 < shares else 0
    if done:
        atomics.add(pointer(tickets) + _UNFINISHED, -done)


@helper
def lead_round(pool: Pool, code: int, parity: int, tickets: Tickets, due: int) -> None:
    """Advance the `due` tiles of the queue, with whatever help there is."""
    shares = min(len(tickets) // _LINE - 1, due // LEAST_SHARE)
    if shares < 2:
        _advance_tiles(pool, code, parity, 0, due)
        return
    atomics.store(pointer(tickets) + _UNFINISHED, due)
    for share in range(shares):
        first, last = due * share // shares, due * (share + 1) // shares
        atomics.store(_ticket_of(tickets, share), last << 32 | first)
    _take_chunks(pool, code, parity, tickets, 0)
    looks = 0
    while atomics.load(pointer(tickets) + _UNFINISHED):
        looks = _wait(tickets, looks)


@kernel
def assist(pool: Pool, code: int, parity: int, tickets: Tickets, worker: int) -> None:
    """Help with every round until dismissed, or left idle for long."""
    idle = 0
    while idle < _PATIENCE and not atomics.load(pointer(tickets) + _DISMISSED):
        ticket = atomics.load(_ticket_of(tickets, worker))
        idle = _wait(tickets, idle)
        if ticket >> 32 > ticket & 0xFFFFFFFF:
            _take_chunks(pool, code, parity, tickets, worker)
            idle = 0
