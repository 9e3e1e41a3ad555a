"""Share each round's queue among threads, with no return to Python between rounds.

Each thread has a share of the queue, much the same from round to round, so its tiles stay in its
cache. It claims a chunk at a time from that share, then from the others. The leader waits only for
chunks that have been claimed, so a thread that starts late, or never, holds up nothing.

The tickets are an array with a cache line for each share, and a last one common to all. A ticket
is the end of the share, shifted up 32 bits, plus its first unclaimed place: one addition claims.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from lifelab._engines.tiles.pool import Pool
from lifelab._host.jit import call, call_void, helper, kernel
from lifelab._host.yielding import GIVE_WAY

Tickets = NDArray[np.int64]

LEAST_SHARE = 48  # Fewer tiles than this are quicker done than handed over.

_LINE = 16  # Words. Processors fetch cache lines in pairs.
_UNFINISHED, _DISMISSED, _YIELDER = -_LINE, -_LINE // 2, -1  # Places in the last line.
_LOOKS_PER_YIELD = 1 << 12
_PATIENCE = 1 << 23  # Looks at an idle queue, some milliseconds' worth, before a thread gives up.


def new_tickets(workers: int) -> Tickets:
    """Return tickets with nothing to claim yet."""
    tickets = np.zeros((workers + 1) * _LINE, np.int64)
    tickets[_YIELDER] = GIVE_WAY
    return tickets


def dismiss(tickets: Tickets) -> None:
    """Tell the assistants that there are no more rounds."""
    tickets[_DISMISSED] = 1


if TYPE_CHECKING:

    def _atomic_read(tickets: Tickets, index: int) -> int: ...
    def _atomic_add(tickets: Tickets, index: int, amount: int) -> int: ...
    def _atomic_swap(tickets: Tickets, index: int, value: int) -> int: ...

else:

    def _word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.gep(array.data, [values[1]])

    @intrinsic
    def _atomic_read(typing, tickets, index):
        def emit(context, builder, signature, values):
            return builder.load_atomic(_word(context, builder, signature, values), "acquire", 8)

        return types.int64(tickets, types.int64), emit

    def _atomic_update(operation):
        @intrinsic
        def update(typing, tickets, index, operand):
            def emit(context, builder, signature, values):
                word = _word(context, builder, signature, values)
                return builder.atomic_rmw(operation, word, values[2], "acq_rel")

            return types.int64(tickets, types.int64, types.int64), emit

        return update

    _atomic_add, _atomic_swap = _atomic_update("add"), _atomic_update("xchg")


@helper
def _wait(tickets: Tickets, looks: int) -> int:
    """Count one more look, and now and then offer the core: the awaited thread may need it."""
    if (looks + 1) % _LOOKS_PER_YIELD == 0:
        call_void(tickets[_YIELDER])
    return looks + 1


@helper
def advance_tiles(pool: Pool, code: int, parity: int, first: int, last: int) -> int:
    """Call the rule's kernel, at address `code`, on part of this round's queue."""
    status, links, dirty = pool.status[0], pool.links, pool.dirty
    buffer, stride, phase = status.buffer, status.stride, (parity + status.age) & 1
    source, result, queue = pool.buffers[buffer], pool.buffers[1 - buffer], pool.queues[buffer]
    return call(code, source, result, links, queue, dirty, first, last, buffer, stride, phase)


@helper
def _take_chunks(pool: Pool, code: int, parity: int, tickets: Tickets, worker: int) -> int:
    """Advance chunks until none is left to claim, and return the number of tiles done."""
    common = len(tickets) - _LINE
    done, share = 0, worker * _LINE
    for _ in range(0, common, _LINE):
        while True:
            ticket = _atomic_read(tickets, share)
            left = (ticket >> 32) - (ticket & 0xFFFFFFFF)
            if left <= 0:
                break
            chunk = max(left // 4, 6)
            ticket = _atomic_add(tickets, share, chunk)
            first = ticket & 0xFFFFFFFF
            last = min(first + chunk, ticket >> 32)
            if first < last:
                advance_tiles(pool, code, parity, first, last)
                done += last - first
        share = share + _LINE if share + _LINE < common else 0
    if done:
        _atomic_add(tickets, len(tickets) + _UNFINISHED, -done)
    return done


@helper
def lead_round(pool: Pool, code: int, parity: int, tickets: Tickets, due: int) -> None:
    """Advance the `due` tiles of the queue, with whatever help there is."""
    shares = min(len(tickets) // _LINE - 1, due // LEAST_SHARE)
    if shares < 2:
        advance_tiles(pool, code, parity, 0, due)
        return
    _atomic_swap(tickets, len(tickets) + _UNFINISHED, due)
    for share in range(shares):
        first, last = due * share // shares, due * (share + 1) // shares
        _atomic_swap(tickets, share * _LINE, last << 32 | first)
    _take_chunks(pool, code, parity, tickets, 0)
    looks = 0
    while _atomic_read(tickets, len(tickets) + _UNFINISHED):
        looks = _wait(tickets, looks)


@kernel
def assist(pool: Pool, code: int, parity: int, tickets: Tickets, worker: int) -> None:
    """Help with every round until dismissed, or left idle for long."""
    idle = 0
    while idle < _PATIENCE and not _atomic_read(tickets, len(tickets) + _DISMISSED):
        ticket = _atomic_read(tickets, worker * _LINE)
        idle = _wait(tickets, idle)
        if ticket >> 32 > ticket & 0xFFFFFFFF:
            _take_chunks(pool, code, parity, tickets, worker)
            idle = 0
