"""The tiles that exist: their cells, their places on the plane, and their links to each other.

A missing tile is exactly like one that is empty in both buffers and is not dirty. So tiles are
made when they are woken, and the empty ones are swept up together when the pool is full.

Invariant: every tile below `count` is in the hash index, and linked to each neighbour that exists.
The buffers of the others are empty.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import helper, kernel
from lifelab._host.structs import struct

HashIndex = NDArray[np.uint32]  # Probed linearly, and at most half full.

SIDE = 48  # As in `_compiler.tile`, which the cache of these kernels does not watch.
VOID = 0  # The tile that stands for every missing one. It is always empty.

_STATUS = np.dtype(
    [
        ("count", np.int64),  # tiles in use, the void included
        ("buffer", np.int64),  # the one that holds the present generation
        ("visited", np.int64),  # tiles in the last round's queue
        ("age", np.int64),  # generations computed
        ("stride", np.int64),  # generations in a round
        ("restless", np.int64),  # rounds to go before any tile may sleep
        ("clock", np.int64),  # counts attempts to fill a queue
        ("visits", np.int64),  # tiles computed, over all rounds
    ]
)


@struct
class Pool(NamedTuple):
    """A tile is an index into these arrays, but for the last five."""

    buffers: NDArray[np.uint64]  # (2, capacity, planes * SIDE): a word for each row
    places: NDArray[np.int64]  # (capacity, 2): column and row
    links: NDArray[np.uint32]  # (capacity, 2, 4): itself, E, S, SE; itself, W, N, NW
    woken: NDArray[np.int64]  # the clock when it was last queued
    queues: NDArray[np.uint32]  # (2, capacity): the tiles of the last round from each buffer
    dirty: NDArray[np.uint32]  # for each place in the last queue, a bit for each link to wake
    by_place: HashIndex  # the tiles by their places
    sums: NDArray[np.int64]  # (2, 2^planes): each buffer's counts, while a kernel keeps them
    status: NDArray[Any]  # one record


def bytes_per_tile(planes: int) -> int:
    """Return the memory that a pool takes for each tile of its capacity, at most."""
    return 2 * 8 * SIDE * planes + 16 + 32 + 8 + 8 + 4 + 16


def new_pool(capacity: int, planes: int) -> Pool:
    """Return a pool that holds only the void."""
    status = np.zeros(1, _STATUS)
    status["count"] = 1
    return Pool(
        aligned_zeros((2, capacity, planes * SIDE), np.uint64),
        np.zeros((capacity, 2), np.int64),
        np.zeros((capacity, 2, 4), np.uint32),
        np.zeros(capacity, np.int64),
        np.zeros((2, capacity), np.uint32),
        np.zeros(capacity, np.uint32),
        np.zeros(2 << (capacity - 1).bit_length(), np.uint32),
        np.zeros((2, 1 << planes), np.int64),
        status,
    )


def resized(pool: Pool, capacity: int) -> Pool:
    """Return a copy of a pool that has just been swept, with another capacity."""
    count = pool.status["count"][0]
    copy = new_pool(capacity, pool.buffers.shape[2] // SIDE)
    copy.buffers[:, :count] = pool.buffers[:, :count]
    copy.places[:count] = pool.places[:count]
    copy.queues[:, :count] = pool.queues[:, :count]
    copy.dirty[:count] = pool.dirty[:count]
    copy.sums[:], copy.status[:] = pool.sums, pool.status
    sweep(copy)
    return copy


@helper
def _slot(index: HashIndex, places: NDArray[np.int64], column: int, row: int) -> int:
    """Return the index's slot for a place: the one that holds its tile, or else the void."""
    slot = ((column * 0x2545F4914F6CDD1D + row) * 0x5851F42D4C957F2D >> 32) & (len(index) - 1)
    while index[slot] != VOID:
        if places[index[slot], 0] == column and places[index[slot], 1] == row:
            break
        slot = (slot + 1) & (len(index) - 1)
    return slot


@helper
def _find_tile(index: HashIndex, places: NDArray[np.int64], column: int, row: int) -> int:
    """Return the tile at a place, or VOID."""
    return np.int64(index[_slot(index, places, column, row)])  # type: ignore[return-value]


@helper
def _enter(pool: Pool, tile: int, column: int, row: int) -> None:
    """Put a tile at a place, and join it to its neighbours."""
    index, places, links = pool.by_place, pool.places, pool.links
    places[tile, 0], places[tile, 1] = column, row
    index[_slot(index, places, column, row)] = tile
    for buffer in range(2):
        way = 1 - 2 * buffer
        for link in range(4):
            other = _find_tile(index, places, column + way * (link & 1), row + way * (link >> 1))
            links[tile, buffer, link] = other
            links[other, 1 - buffer, link] = tile  # The void's links are never read.


@helper
def tile_at(pool: Pool, column: int, row: int) -> int:
    """Return the tile at a place, made empty if it was missing; or VOID if the pool is full."""
    status = pool.status[0]
    tile = _find_tile(pool.by_place, pool.places, column, row)
    if tile == VOID and status.count < len(pool.places):
        tile = status.count
        status.count += 1
        _enter(pool, tile, column, row)
    return tile


@kernel
def sweep(pool: Pool) -> None:
    """Free the tiles that are empty and not dirty, and move the rest to the front, in order."""
    status, buffers = pool.status[0], pool.buffers
    queue = pool.queues[1 - status.buffer]
    dirty_by_tile = pool.woken  # Free between rounds.
    for tile in range(status.count):
        dirty_by_tile[tile] = 0
    for place in range(status.visited):
        dirty_by_tile[queue[place]] = pool.dirty[place]
    for slot in range(len(pool.by_place)):
        pool.by_place[slot] = VOID

    count, status.count, status.visited = status.count, 1, 0
    for tile in range(1, count):
        dirty, dirty_by_tile[tile] = dirty_by_tile[tile], 0
        bits = np.uint64(dirty)
        for word in range(buffers.shape[2]):
            bits |= buffers[0, tile, word] | buffers[1, tile, word]
        if not bits:
            continue
        kept = tile_at(pool, pool.places[tile, 0], pool.places[tile, 1])
        if kept != tile:
            for buffer in range(2):
                for word in range(buffers.shape[2]):
                    buffers[buffer, kept, word] = buffers[buffer, tile, word]
                    buffers[buffer, tile, word] = 0
        if dirty:
            queue[status.visited], pool.dirty[status.visited] = kept, dirty
            status.visited += 1


@kernel
def add_leaves(
    pool: Pool, columns: NDArray[np.int64], rows: NDArray[np.int64], leaves: NDArray[np.uint64]
) -> int:
    """Draw 8 x 8 leaves on buffer 0, and return how many were drawn before the pool was full."""
    across = SIDE // 8
    for leaf in range(len(leaves)):
        tile = tile_at(pool, columns[leaf] // across, rows[leaf] // across)
        if tile == VOID:
            return leaf
        left, top = columns[leaf] % across * 8, rows[leaf] % across * 8
        for plane in range(leaves.shape[1]):
            for row in range(8):
                octet = np.int64(leaves[leaf, plane]) >> 8 * row & 0xFF
                pool.buffers[0, tile, plane * SIDE + top + row] |= np.uint64(octet << left)
    return len(leaves)
