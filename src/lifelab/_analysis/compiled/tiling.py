"""The tile engine's pool and rounds, on small tiles that are cheap to empty and to fill with cells.

Invariant: `population` and `overwritten` count the live cells of the present buffer and the other.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from lifelab._analysis.compiled.lists import ROW, Integers, Records, coordinates, int64, records
from lifelab._engines.tiles.pool import VOID, Pool, clear, free_empty_tiles, new_pool, tile_at
from lifelab._engines.tiles.rounds import FULL, begin_round, end_round
from lifelab._engines.tiles.workers import advance_tiles
from lifelab._host.jit import helper, trailing_zeros
from lifelab._host.structs import struct

TileRows = NDArray[np.uint32]  # One buffer of one tile.

SMALL_SIDE = 24  # As in `_compiler.tile`, which the cache of these kernels does not watch.
STRIDE = 4  # The most generations in a round, and how far buffer 1 lies from buffer 0.
ANYWHERE = (1 << SMALL_SIDE) - 1  # All the columns of a row, or all the rows of a tile.
LIVE_PLANE, ENVELOPE_PLANE, START_PLANE = range(3)  # The last two, if the kernel keeps an envelope.


@struct
class Tiling(NamedTuple):
    """A pool of tiles, and the address of the kernel that advances them."""

    pool: Pool
    totals: Records  # one record


def new_tiling(capacity: int, kernel_address: int, *, envelope: bool = False) -> Tiling:
    totals = records(1, "kernel", "population", "overwritten", "full")
    totals["kernel"] = kernel_address
    return Tiling(new_pool(capacity, 3 if envelope else 1, SMALL_SIDE), totals)


@helper
def load(tiling: Tiling, cells: Integers, stride: int) -> None:
    """Start again from these distinct cells, in every bit plane, to run `stride` at a round."""
    pool, totals, status = tiling.pool, tiling.totals[0], tiling.pool.status[0]
    clear(pool)
    status.stride, status.restless = stride, 2
    totals.population, totals.overwritten, totals.full = len(cells), 0, False
    tile = left = top = VOID
    for cell in cells:
        x, y = coordinates(cell)
        if tile == VOID or not (0 <= x - left < SMALL_SIDE and 0 <= y - top < SMALL_SIDE):
            tile = tile_at(pool, x // SMALL_SIDE, y // SMALL_SIDE)
            left, top = x - x % SMALL_SIDE, y - y % SMALL_SIDE
            if tile == VOID:
                totals.full = True
                return
        for row in range(y - top, pool.buffers.shape[2], SMALL_SIDE):
            pool.buffers[0, tile, row] |= 1 << x - left


@helper
def advance(tiling: Tiling, populations: Integers) -> None:
    """Run a round for each of `populations` and fill it in, unless the pool proves to be full."""
    pool, totals, status = tiling.pool, tiling.totals[0], tiling.pool.status[0]
    done, swept = 0, -1
    while done < len(populations) and not totals.full:
        due = begin_round(pool)
        if due == FULL:
            free_empty_tiles(pool)
            # With little freed, most of the time would go on sweeping.
            totals.full = swept == done or 8 * status.count > 7 * len(pool.places)
            swept = done
            continue
        gain = advance_tiles(pool, totals.kernel, 0, 0, due)
        totals.population, totals.overwritten = totals.overwritten + gain, totals.population
        end_round(status, due)
        populations[done] = totals.population
        done += 1


@helper
def toggle(tiling: Tiling, cell: int) -> None:
    """Kill a cell or bring it to life, between rounds."""
    pool, totals, status = tiling.pool, tiling.totals[0], tiling.pool.status[0]
    x, y = coordinates(cell - status.buffer * STRIDE * (ROW + 1))
    tile = tile_at(pool, x // SMALL_SIDE, y // SMALL_SIDE)
    if tile == VOID:
        totals.full = True
        return
    row, bit = y % SMALL_SIDE, 1 << x % SMALL_SIDE
    totals.population += -1 if pool.buffers[status.buffer, tile, row] & bit else 1
    pool.buffers[status.buffer, tile, row] ^= bit

    # Every tile that can see this one must run in the next round.
    queue, place = pool.queues[1 - status.buffer], 0
    while place < status.visited and queue[place] != tile:
        place += 1
    queue[place], pool.dirty[place], status.visited = tile, 15, max(status.visited, place + 1)
    # It must run in the round after too, or this buffer would keep the edit. So the buffer that is
    # about to be overwritten gets a bit that no result has, and the kernel reports a change.
    if not pool.buffers[1 - status.buffer, tile, 0] >> SMALL_SIDE:
        pool.buffers[1 - status.buffer, tile, 0] |= 1 << SMALL_SIDE
        totals.overwritten += 1


@helper
def corner_of(places: Integers, tile: int, buffer: int) -> int:
    """Return the top left cell of one buffer of a tile."""
    return int((places[tile, 1] * ROW + places[tile, 0]) * SMALL_SIDE + buffer * STRIDE * (ROW + 1))


if TYPE_CHECKING:

    def rows_meeting(rows: TileRows, first: int, columns: int) -> int: ...

else:

    @intrinsic
    def rows_meeting(typing, rows, first, columns):
        """Return bit y set if `rows[first + y] & columns`, for a whole tile in one vector."""

        def emit(context, builder, signature, values):
            tile = ir.VectorType(ir.IntType(32), SMALL_SIDE)
            start = builder.gep(
                context.make_array(rows)(context, builder, values[0]).data, values[1:2]
            )
            cells = builder.load(builder.bitcast(start, tile.as_pointer()), align=4)
            mask = builder.insert_element(tile(None), values[2], ir.IntType(32)(0))
            mask = builder.shuffle_vector(mask, mask, tile(None))
            found = builder.icmp_unsigned("!=", builder.and_(cells, mask), tile(None))
            return builder.zext(builder.bitcast(found, ir.IntType(SMALL_SIDE)), ir.IntType(64))

        return types.int64(rows, types.int64, types.int32), emit


@helper
def list_cells(tiling: Tiling, bit_plane: int, cells: Integers) -> int:
    """Write out as many of a bit plane's cells as fit, in no special order. Return all it has."""
    pool, status, count = tiling.pool, tiling.pool.status[0], 0
    for tile in range(1, status.count):
        rows = pool.buffers[status.buffer, tile]
        corner = corner_of(pool.places, tile, status.buffer)
        occupied = rows_meeting(rows, bit_plane * SMALL_SIDE, ANYWHERE)
        while occupied:
            y = trailing_zeros(occupied)
            occupied &= occupied - 1
            row = int64(rows[bit_plane * SMALL_SIDE + y])
            while row:
                if count < len(cells):
                    cells[count] = corner + y * ROW + trailing_zeros(row)
                count += 1
                row &= row - 1
    return count
