"""The small tiles that exist, their places on the plane, and those that the next round will run.

A tile has two buffers of cells, and a round reads one and writes the other. Buffer 1 lies STRIDE
cells right of and below buffer 0, so all that can reach a tile in a round lies in four tiles: from
buffer 0 itself and those to the east and south, and from buffer 1, to the west and north.

A missing tile is exactly like one that is empty in both buffers and is not due. So tiles are made
when they are woken, and the empty ones are swept up together when the pool is full.

Invariant: every tile below `count` is free, or else in its bucket and linked to each neighbour that
exists. The buffers of the others are empty.
"""

from typing import TYPE_CHECKING

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lifelab._analysis.compiled.lists import new_buckets, record_type
from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import helper, trailing_zeros
from lifelab._host.pointers import Pointer, Shared, copy

SIDE = 24
STRIDE = 4  # The most generations in a round.
ANYWHERE = (1 << SIDE) - 1  # All the columns of a row, or all the rows of a tile.
VOID = 0  # The tile that stands for every missing one. Its record is all zeros.

# With an envelope, a tile takes the two records after its own as well, for their rows: the cells
# that were alive at the start, and those that have ever been.
LIVE_PLANE, START_PLANE, ENVELOPE_PLANE = range(3)

TILE = record_type(
    rows=("u4", (2, SIDE)),  # of each buffer
    links=("u4", (2, 4)),  # itself, E, S, SE; itself, W, N, NW
    woken="i8",  # the clock when it was last queued
    populations=("u4", 2),
    column="i4",
    row="i4",
    next="i8",  # in its bucket, or among the free
)
# One place in the queue of each buffer. Bit k of `dirty` tells that the last round's visit changed
# cells that link k reads, and bit 4 + k that this link is missing too.
VISIT = record_type(tiles=("u4", 2), dirty="u4")


class Pool(Shared):
    """Tiles, and the kernel that advances them."""

    kernel: int  # Its address.
    planes: int
    capacity: int  # These three count records, and a tile has one for each plane.
    count: int
    free: int
    tiles: Pointer
    buckets: Pointer
    last_bucket: int
    left: int  # No tile's place is beyond these four.
    top: int
    right: int
    bottom: int
    full: int  # Once a tile could not be made, the cells are void.

    stride: int  # Generations in a round.
    buffer: int  # The one that holds the present generation.
    population: int  # Of that buffer, and of the other.
    overwritten: int
    queues: Pointer
    clock: int  # Counts the queues that have been begun.
    due: int  # The tiles in the present buffer's queue, and in the last round's.
    visited: int
    lacking: int  # Whether the last round woke a tile that is missing.
    visits: int  # Over all rounds.


def new_pool(capacity: int, kernel_address: int, *, envelope: bool = False) -> Pool:
    """Return a pool that holds only the void, which counts towards its capacity."""
    planes, buckets = 3 if envelope else 1, new_buckets(capacity)
    return Pool(
        kernel=kernel_address,
        planes=planes,
        capacity=planes * capacity,
        count=planes,
        tiles=aligned_zeros((planes * capacity,), TILE),
        buckets=buckets,
        last_bucket=len(buckets) - 1,
        queues=np.zeros(capacity + 4, VISIT),
    )


if TYPE_CHECKING:

    def rows_meeting(rows: Pointer, columns: int) -> int: ...

else:

    @intrinsic
    def rows_meeting(typing, rows, columns):
        """Return bit y set if `rows[y] & columns`, for a whole buffer in one vector."""

        def emit(context, builder, signature, values):
            tile = ir.VectorType(ir.IntType(32), SIDE)
            cells = builder.load(builder.bitcast(values[0], tile.as_pointer()), align=4)
            mask = builder.insert_element(tile(None), values[1], ir.IntType(32)(0))
            mask = builder.shuffle_vector(mask, mask, tile(None))
            found = builder.icmp_unsigned("!=", builder.and_(cells, mask), tile(None))
            return builder.zext(builder.bitcast(found, ir.IntType(SIDE)), ir.IntType(64))

        return types.int64(rows, types.int32), emit


@helper
def _bucket(pool: Pool, column: int, row: int) -> Pointer:
    digest = column * 0x2545F4914F6CDD1D + row * 0x5851F42D4C957F2D
    return pool.buckets + (digest >> 32 & pool.last_bucket)


@helper
def find_tile(pool: Pool, column: int, row: int) -> int:
    """Return the tile at a place, or VOID."""
    tile: int = _bucket(pool, column, row)[0]
    while tile and (pool.tiles[tile].column ^ column | pool.tiles[tile].row ^ row):
        tile = pool.tiles[tile].next
    return tile


@helper
def _enter(pool: Pool, tile: int, column: int, row: int) -> None:
    """Put a tile at a place, and join it to its neighbours."""
    own, bucket = pool.tiles[tile], _bucket(pool, column, row)
    own.column, own.row, own.next, bucket[0] = column, row, bucket[0], tile
    pool.left, pool.right = min(pool.left, column), max(pool.right, column)
    pool.top, pool.bottom = min(pool.top, row), max(pool.bottom, row)
    for index in range(8):
        buffer, link = index >> 2, index & 3
        way = 1 - 2 * buffer
        other = find_tile(pool, column + way * (link & 1), row + way * (link >> 1))
        own.links[buffer][link] = other
        pool.tiles[other].links[1 - buffer][link] = tile * (other != VOID)


@helper
def woken_tile(pool: Pool, column: int, row: int) -> int:
    """Queue the tile at a place, which is made if it was missing. Return it, or VOID if full."""
    tile = find_tile(pool, column, row)
    if tile == VOID:
        if pool.count == pool.capacity and not pool.free | pool.full:
            _sweep(pool)
        if pool.full:
            return VOID
        if pool.free:
            tile, pool.free = pool.free, pool.tiles[pool.free].next
        else:
            tile, pool.count = pool.count, pool.count + pool.planes
        _enter(pool, tile, column, row)
    pool.queues[pool.due].tiles[pool.buffer] = tile
    pool.due += pool.tiles[tile].woken != pool.clock
    pool.tiles[tile].woken = pool.clock
    return tile


@helper
def wake_readers(pool: Pool, tile: int, links: int) -> None:
    """Queue some of the tiles that read a tile's present buffer, by their links."""
    own, way = pool.tiles[tile], 2 * pool.buffer - 1
    while links:
        link = trailing_zeros(links)
        links &= links - 1
        woken_tile(pool, own.column + way * (link & 1), own.row + way * (link >> 1))


@helper
def clear(pool: Pool) -> None:
    """Free every tile, in a time that does not depend on the pool's capacity."""
    _empty_buckets(pool)
    for record in range(pool.planes, pool.count):
        copy(pool.tiles[record], pool.tiles[VOID])
    pool.count, pool.clock = pool.planes, 1
    pool.free = pool.left = pool.top = pool.right = pool.bottom = pool.full = 0
    pool.buffer = pool.population = pool.overwritten = pool.due = pool.visited = pool.visits = 0


@helper
def _empty_buckets(pool: Pool) -> None:
    for tile in range(0, pool.count, pool.planes):
        _bucket(pool, pool.tiles[tile].column, pool.tiles[tile].row)[0] = VOID


@helper
def _sweep(pool: Pool) -> None:
    """Free the tiles that are empty and not due. If they are few, the pool counts as full."""
    _empty_buckets(pool)
    freed = 0
    for tile in range(pool.planes, pool.count, pool.planes):
        own, rows = pool.tiles[tile], pool.tiles[tile + pool.planes - 1].rows
        if rows_meeting(rows[0], -1) | rows_meeting(rows[1], -1) | (own.woken == pool.clock):
            _enter(pool, tile, own.column, own.row)
        else:
            own.next, pool.free = pool.free, tile
            freed += pool.planes
    pool.full = 8 * freed < pool.count
