"""Draw cells on a pool's tiles, run them, and read them back."""

from lifelab._analysis.compiled.lists import ROW, x_of, y_of
from lifelab._analysis.compiled.pool import (
    ANYWHERE,
    SIDE,
    STRIDE,
    VOID,
    Pool,
    clear,
    rows_meeting,
    wake_readers,
    woken_tile,
)
from lifelab._host.jit import call, helper, trailing_zeros
from lifelab._host.pointers import Pointer


@helper
def load(pool: Pool, cells: Pointer, count: int, stride: int) -> None:
    """Start again from these distinct cells, in every plane, to run `stride` at a round."""
    clear(pool)
    pool.stride = stride
    toggle(pool, cells, count, 1)


@helper
def toggle(pool: Pool, cells: Pointer, count: int, gain: int) -> None:
    """Bring dead cells to life if `gain` is 1, or kill live ones if it is -1, between rounds."""
    buffer, done = pool.buffer, 0
    pool.population += gain * count
    while done < count:
        cell = cells[done] - buffer * STRIDE * (ROW + 1)
        tile = woken_tile(pool, x_of(cell) // SIDE, y_of(cell) // SIDE)
        if tile == VOID:
            return
        own, corner, readers = pool.tiles[tile], corner_of(pool, tile), 0
        while done < count:
            x, y = x_of(cells[done] - corner), y_of(cells[done] - corner)
            if x | y | SIDE - 1 - x | SIDE - 1 - y < 0:
                break
            own.rows[buffer][y] ^= 1 << x
            own.populations[buffer] += gain
            # Neighbours read the first two strides of buffer 0, and the last two of buffer 1.
            across, along = x >> 3 == 2 * buffer, y >> 3 == 2 * buffer
            readers |= 2 * across + 4 * along + 8 * (across & along)
            done += 1
        for plane in range(1, pool.planes):
            for y in range(SIDE):
                own[plane].rows[buffer][y] = own.rows[buffer][y]
        wake_readers(pool, tile, readers)
        # It must run in the round after too, or this buffer would keep the edit. So the buffer that
        # is about to be overwritten gets a bit that no result has, and the kernel sees a change.
        own.rows[1 - buffer][SIDE // 2] |= 1 << SIDE


@helper
def advance(pool: Pool, populations: Pointer, rounds: int) -> None:
    """Run some rounds and write out the population after each, unless the pool proves full."""
    done = 0
    while done < rounds and not pool.full:
        done += call(pool.kernel, pool, populations + done, rounds - done)
        for place in range(pool.visited * pool.lacking):
            visit = pool.queues[place]
            wake_readers(pool, visit.tiles[1 - pool.buffer], visit.dirty >> 4)


@helper
def corner_of(pool: Pool, tile: int) -> int:
    """Return the top left cell of a tile's present buffer."""
    place: int = pool.tiles[tile].row * ROW + pool.tiles[tile].column
    return place * SIDE + pool.buffer * STRIDE * (ROW + 1)


@helper
def list_cells(pool: Pool, plane: int, cells: Pointer, room: int) -> int:
    """Write out as many of a plane's cells as fit, in no special order. Return all that it has."""
    count = 0
    for tile in range(pool.planes, pool.count, pool.planes):
        rows, corner = pool.tiles[tile + plane].rows[pool.buffer], corner_of(pool, tile)
        occupied = rows_meeting(rows, ANYWHERE)
        while occupied:
            y = trailing_zeros(occupied)
            occupied &= occupied - 1
            row = rows[y]
            while row:
                if count < room:
                    cells[count] = corner + y * ROW + trailing_zeros(row)
                count += 1
                row &= row - 1
    return count
