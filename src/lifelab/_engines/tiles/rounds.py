"""Decide which tiles each round must compute, and run the rounds.

A round writes over the sheet of two rounds ago. If a tile's window is the same as it was then, so
is its result, and that is already in place. So a tile sleeps until the kernel reports a change in
its window, and anything whose period divides two rounds costs nothing.

That holds only while rounds are of one length. After the stride changes, two rounds are restless:
they compute every tile that holds cells or can see some.
"""

import numpy as np

from lifelab._engines.tiles.crew import Crew, lead_round
from lifelab._engines.tiles.pool import SIDE, VOID, Pool, tile_at
from lifelab._host.jit import helper, kernel

_BORDER = 16  # The cells along an edge that a neighbour's window takes in.
_FULL = -1


@helper
def _rouse(pool: Pool) -> None:
    """Replace the news by what it would be if every cell had just changed."""
    status, sheets = pool.status[0], pool.sheets
    sheet = status.sheet
    edge = sheet * (SIDE - _BORDER)  # Where the border starts, in rows and in columns.
    columns = np.uint64((1 << _BORDER) - 1 << edge)
    for tile in range(1, status.count):
        anywhere = rows = before = np.uint64(0)
        for word in range(sheets.shape[2]):
            anywhere |= sheets[sheet, tile, word]
            before |= sheets[1 - sheet, tile, word]
        for plane in range(0, sheets.shape[2], SIDE):
            for row in range(_BORDER):
                rows |= sheets[sheet, tile, np.uint64(plane + edge + row)]
        pool.queues[1 - sheet, tile - 1] = tile
        pool.news[tile - 1] = (
            bool(anywhere | before)
            + 2 * bool(anywhere & columns)
            + 4 * bool(rows)
            + 8 * bool(rows & columns)
        )
    status.visited = status.count - 1


@helper
def _schedule(pool: Pool) -> int:
    """Queue the tiles that the last round's news wakes, and return their number, or _FULL."""
    status, woken, links = pool.status[0], pool.woken, pool.links
    last_sheet = 1 - status.sheet
    visited, queue = pool.queues[last_sheet], pool.queues[status.sheet]
    way = 1 - 2 * last_sheet
    status.clock += 1
    clock = woken[VOID] = status.clock
    due = 0
    for place in range(status.visited):
        tile, news = visited[place], pool.news[place]
        for link in range(4):
            # Which links have news is unpredictable, so the others wake the void and do not branch.
            wanted = news >> link & 1
            other = np.uint32(links[tile, last_sheet, link] * wanted)
            if other < wanted:
                column, row = pool.places[tile, 0], pool.places[tile, 1]
                other = np.uint32(tile_at(pool, column + way * (link & 1), row + way * (link >> 1)))
                if other == VOID:
                    return _FULL
            queue[np.uint64(due)] = other
            due += woken[other] != clock
            woken[other] = clock
    return due


@kernel
def run_rounds(pool: Pool, code: int, parity: int, crew: Crew, rounds: int, visits: int) -> bool:
    """Run `rounds`, but stop once `visits` tiles are done or all sleep. Return if the pool is full.

    `code` is the address of the rule's kernel, and `parity` that of the generation at age 0.
    """
    status = pool.status[0]
    enough = status.visits + visits
    for _ in range(rounds):
        if status.restless:
            _rouse(pool)
        due = _schedule(pool)
        if due == _FULL:
            return True
        lead_round(pool, code, parity, crew, due)
        status.sheet = 1 - status.sheet
        status.visited = due
        status.age += status.stride
        status.visits += due
        status.restless = max(status.restless - 1, 0)
        if not due or status.visits >= enough:
            break
    return False
