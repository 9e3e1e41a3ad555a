"""Decide which tiles each round must compute, and run the rounds.

A round writes over the buffer of two rounds ago. If a tile's window is the same as it was then, so
is its result, and that is already in place. So a tile sleeps until the kernel reports a change in
its window, and anything whose period divides two rounds costs nothing.

That holds only while rounds are of one length. After the stride changes, two rounds are restless:
they compute every tile that holds cells or can see some.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.tiles.pool import SIDE, VOID, Pool, tile_at
from lifelab._engines.tiles.workers import Tickets, lead_round
from lifelab._host.jit import helper, inlined, kernel, trailing_zeros

Curve = NDArray[np.int64]

FULL = -1


@helper
def _rouse(pool: Pool) -> None:
    """Set the dirty bits as if every cell had just changed."""
    status, buffers = pool.status[0], pool.buffers
    buffer = status.buffer
    border = SIDE // 3  # The cells along an edge that a neighbour's window takes in.
    edge = buffer * (SIDE - border)  # Where the border starts, in rows and in columns.
    columns = np.uint64((1 << border) - 1 << edge)
    for tile in range(1, status.count):
        anywhere = rows = before = np.uint64(0)
        for word in range(buffers.shape[2]):
            anywhere |= buffers[buffer, tile, word]
            before |= buffers[1 - buffer, tile, word]
        for plane in range(0, buffers.shape[2], SIDE):
            for row in range(border):
                rows |= buffers[buffer, tile, np.uint64(plane + edge + row)]
        pool.queues[1 - buffer, tile - 1] = tile
        pool.dirty[tile - 1] = (
            bool(anywhere | before)
            + 2 * bool(anywhere & columns)
            + 4 * bool(rows)
            + 8 * bool(rows & columns)
        )
    status.visited = status.count - 1


@inlined
def begin_round(pool: Pool) -> int:
    """Queue the tiles that the last round made dirty, and return their number, or FULL."""
    status, woken = pool.status[0], pool.woken
    if status.restless:
        _rouse(pool)
    last_buffer = 1 - status.buffer
    visited, queue = pool.queues[last_buffer], pool.queues[status.buffer]
    status.clock += 1
    clock = woken[VOID] = status.clock
    due = np.uint64(0)
    for place in range(status.visited):
        tile, dirty = visited[place], pool.dirty[place]
        links = pool.links[tile, last_buffer]
        missing = 2 * (links[1] == VOID) + 4 * (links[2] == VOID) + 8 * (links[3] == VOID)
        if dirty & missing and not _make_links(pool, tile, dirty & missing):
            return FULL
        # Which links are dirty is unpredictable, so the others wake the void and do not branch.
        # All four are read before any is written, since a read may wait for earlier writes.
        own, across = _if(dirty & 1, tile), _if(dirty & 2, links[1])
        along, oblique = _if(dirty & 4, links[2]), _if(dirty & 8, links[3])
        last_woken = woken[own], woken[across], woken[along], woken[oblique]
        for link, other in enumerate((own, across, along, oblique)):
            queue[due], woken[other] = other, clock
            due += np.uint64(last_woken[link] != clock)
    return np.int64(due)  # type: ignore[return-value]


@helper
def _if(wanted: int, tile: int) -> np.uint64:
    """Return a tile if it is wanted, and else the void."""
    return np.uint64(tile * (wanted != 0))


@helper
def _make_links(pool: Pool, tile: int, links: int) -> bool:
    """Make the tiles at some links of the last round's buffer. Tell whether there was room."""
    way = 2 * pool.status[0].buffer - 1
    while links:
        link = trailing_zeros(links)
        links &= links - 1
        column, row = pool.places[tile, 0], pool.places[tile, 1]
        if tile_at(pool, column + way * (link & 1), row + way * (link >> 1)) == VOID:
            return False
    return True


@helper
def end_round(status: Any, due: int) -> None:
    """Record that the queue's `due` tiles have been computed."""
    status.buffer = 1 - status.buffer
    status.visited = due
    status.age += status.stride
    status.visits += due
    status.restless = max(status.restless - 1, 0)


@kernel
def run_rounds(
    pool: Pool, code: int, parity: int, tickets: Tickets, curve: Curve, rounds: int, visits: int
) -> bool:
    """Run `rounds`, but stop once `visits` tiles are done or all sleep. Return if the pool is full.

    `code` is the address of the rule's kernel, and `parity` that of the generation at age 0.
    Each round's sums go in a row of `curve`. If that has any columns, sleep does not end the run.
    """
    status = pool.status[0]
    enough = status.visits + visits
    for done in range(rounds):
        due = begin_round(pool)
        if due == FULL:
            return True
        lead_round(pool, code, parity, tickets, due)
        end_round(status, due)
        for column in range(curve.shape[1]):
            curve[done, column] = pool.sums[status.buffer, column]
        if not (due or curve.shape[1]) or status.visits >= enough:
            break
    return False
