"""A tiling, and beside it the small ships that are far from everything, which need no tiles.

Escaping gliders would be a third of a soup's work. So a ship that has a tile to itself is taken
off the tiles and moved by arithmetic. It is put back as soon as anything comes near.

Invariant: as a leap begins, every carried ship is too far from all other cells for even light to
bring them within reach before it ends. So the evolution is exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.lists import ROW, Integers, Records, coordinates, int64, records
from lifelab._analysis.compiled.tiling import (
    ANYWHERE,
    LIVE_PLANE,
    SMALL_SIDE,
    STRIDE,
    TileRows,
    Tiling,
    advance,
    corner_of,
    list_cells,
    load,
    new_tiling,
    rows_meeting,
    toggle,
)
from lifelab._engines.tiles.pool import VOID, find_tile
from lifelab._host.jit import call, helper, trailing_zeros
from lifelab._host.structs import struct

LEAP = 4  # The most rounds between two checks of the carried ships.

_LOOK = 4 * LEAP  # Rounds between two looks for more.
_LONGEST = 8  # Of a carried ship's sides, so that its picture is one word.
_MOST_SHIPS = 32
# A leap's last generation comes from one in which light has gone LEAP * STRIDE - 1 cells, and
# the ship may have strayed STRIDE - 1 from its box. They must still be over two cells apart.
_CLEARANCE = (LEAP + 1) * STRIDE
_PAUSE = 1 << 20  # Work between returns to Python: some tens of milliseconds.

_SHIP = (
    *("left", "top", "width", "height"),
    "picture",  # bit 8y + x is the cell at (left + x, top + y)
    *("population", "dx", "dy"),  # after each round
)


@struct
class Universe(NamedTuple):
    """A whole pattern as it runs."""

    tiling: Tiling
    ships: Records  # The first `carried` of them. The next two are scratch.
    totals: Records  # one record
    bench: NDArray[np.uint32]  # the arguments of the rule's kernel, for a pool of one tile


def new_universe(capacity: int, kernel_address: int) -> Universe:
    ships = records(_MOST_SHIPS + 2, *_SHIP)
    totals = records(1, "rounds", "population", "carried")
    bench = np.zeros((4, SMALL_SIDE), np.uint32)
    return Universe(new_tiling(capacity, kernel_address), ships, totals, bench)


@helper
def start(universe: Universe, cells: Integers, stride: int) -> None:
    """Start again from these distinct cells, to run `stride` generations at a round."""
    load(universe.tiling, cells, stride)
    totals = universe.totals[0]
    totals.rounds, totals.population, totals.carried = 0, len(cells), 0


@helper
def leap(universe: Universe, populations: Integers) -> None:
    """Run a round for each of `populations`, LEAP at most, and fill it in."""
    tiling, ships, totals = universe.tiling, universe.ships, universe.totals[0]
    for index in range(totals.carried - 1, -1, -1):
        ship = ships[index]
        if not _is_clear(universe, index, VOID):
            _toggle_ship(tiling, ship)
            totals.carried -= 1
            ships[index] = ships[totals.carried]
    if totals.rounds % _LOOK == LEAP:
        _take_off_ships(universe)
    advance(tiling, populations)
    for ship in ships[: totals.carried]:
        ship.left += ship.dx * len(populations)
        ship.top += ship.dy * len(populations)
        for index in range(len(populations)):
            populations[index] += ship.population
    totals.rounds += len(populations)
    totals.population = populations[-1]


@helper
def run(universe: Universe, populations: Integers) -> int:
    """Run a round for each of `populations`, and fill it in. Return how many, after a pause."""
    status, done = universe.tiling.pool.status[0], 0
    pause = status.visits + _PAUSE
    while done < len(populations) and status.visits < pause and not universe.tiling.totals[0].full:
        leap(universe, populations[done : done + LEAP])
        done = min(done + LEAP, len(populations))
    return done


@helper
def list_all(universe: Universe, cells: Integers) -> None:
    """Write out the live cells, in no particular order. There must be room for them all."""
    count = list_cells(universe.tiling, LIVE_PLANE, cells)
    for ship in universe.ships[: universe.totals[0].carried]:
        picture = ship.picture
        while picture:
            cells[count] = _first_cell(ship, picture)
            count += 1
            picture &= picture - 1


@helper
def _first_cell(ship: Any, picture: int) -> int:
    bit = trailing_zeros(picture)
    return int((ship.top + (bit >> 3)) * ROW + ship.left + (bit & 7))


@helper
def _toggle_ship(tiling: Tiling, ship: Any) -> None:
    """Put a ship on the tiles, or take it off, and count its cells."""
    picture, ship.population = ship.picture, 0
    while picture:
        toggle(tiling, _first_cell(ship, picture))
        ship.population += 1
        picture &= picture - 1


@helper
def _take_off_ships(universe: Universe) -> None:
    """Carry each ship that is alone in a tile that has just run, and is clear of the rest."""
    pool, totals = universe.tiling.pool, universe.totals[0]
    status = pool.status[0]
    for place in range(status.visited):
        tile, ship = pool.queues[1 - status.buffer, place], universe.ships[totals.carried]
        corner = corner_of(pool.places, tile, status.buffer)
        if (
            _photograph(pool.buffers[status.buffer, tile], corner, ship)
            and pool.dirty[place]
            and totals.carried < _MOST_SHIPS
            and _flies(universe, ship, universe.ships[totals.carried + 1])
            and _is_clear(universe, totals.carried, tile)
        ):
            _toggle_ship(universe.tiling, ship)
            totals.carried += 1


@helper
def _photograph(rows: TileRows, corner: int, ship: Any) -> bool:
    """Fill in a ship's box and picture from all the cells of a tile, if they are few enough."""
    occupied = rows_meeting(rows, 0, ANYWHERE)
    if occupied >= (occupied & -occupied) << _LONGEST:
        return False
    top = min(trailing_zeros(occupied), SMALL_SIDE - _LONGEST)
    columns = picture = 0
    for y in range(_LONGEST):
        columns |= rows[np.uint64(top + y)]
    x, y = trailing_zeros(columns), trailing_zeros(occupied)
    if columns >> x >= 1 << _LONGEST:
        return False
    for row in range(_LONGEST):
        picture |= int64(rows[np.uint64(top + row)]) >> x << 8 * row
    ship.left, ship.top = coordinates(corner + y * ROW + x)
    ship.width, ship.height = _bit_length(columns >> x), _bit_length(occupied >> y)
    ship.picture = np.uint64(picture) >> np.uint64(8 * (y - top))
    return True


@helper
def _bit_length(byte: int) -> int:
    length = 0
    for bit in range(8):
        length += byte >> bit > 0
    return length


@helper
def _flies(universe: Universe, ship: Any, later: Any) -> bool:
    """Tell whether one round moves a candidate, unchanged, when it is alone. Fill in how far."""
    bench = universe.bench
    before, after, zeros, dirty = bench[0], bench[1], bench[2], bench[3]
    middle = (SMALL_SIDE + 2 * STRIDE - _LONGEST) // 2  # Of the window.
    for y in range(_LONGEST):
        before[middle + y] = (ship.picture >> 8 * y & 255) << middle
    code, stride = universe.tiling.totals[0].kernel, universe.tiling.pool.status[0].stride
    call(code, before, after, zeros, zeros, dirty, 0, 1, 0, stride, 0)
    if not _photograph(after, (STRIDE - middle) * (ROW + 1), later):
        return False
    ship.dx, ship.dy = later.left, later.top
    return bool(later.picture == ship.picture and (ship.dx or ship.dy))


@helper
def _is_clear(universe: Universe, index: int, own_tile: int) -> bool:
    """Tell whether nothing lies within _CLEARANCE of a ship's next leap, but in its own tile."""
    pool, ship = universe.tiling.pool, universe.ships[index]
    dx, dy = ship.dx * (LEAP - 1), ship.dy * (LEAP - 1)
    left, top = ship.left + min(dx, 0) - _CLEARANCE, ship.top + min(dy, 0) - _CLEARANCE
    right = ship.left + ship.width + max(dx, 0) + _CLEARANCE
    bottom = ship.top + ship.height + max(dy, 0) + _CLEARANCE
    near = 0
    for other in universe.ships[: universe.totals[0].carried]:
        across = (left < other.left + other.width) & (other.left < right)
        near += across & (top < other.top + other.height) & (other.top < bottom)
    if near > (own_tile == VOID):  # A carried ship is near itself.
        return False

    status = pool.status[0]
    buffer, offset = pool.buffers[status.buffer], status.buffer * STRIDE
    left, top, right, bottom = left - offset, top - offset, right - offset, bottom - offset
    first, last = max(left // SMALL_SIDE, status.left), min((right - 1) // SMALL_SIDE, status.right)
    first_row = max(top // SMALL_SIDE, status.top)
    for row in range(first_row, min((bottom - 1) // SMALL_SIDE, status.bottom) + 1):
        rows = _stretch(top - row * SMALL_SIDE, bottom - row * SMALL_SIDE)
        for column in range(first, last + 1):
            columns = _stretch(left - column * SMALL_SIDE, right - column * SMALL_SIDE)
            tile = find_tile(pool.by_place, pool.places, column, row)
            if tile != own_tile and rows_meeting(buffer[tile], 0, columns) & rows:
                return False
    return True


@helper
def _stretch(start: int, stop: int) -> int:
    """Return the bits of a tile's side from `start` up to `stop`."""
    return (1 << min(stop, SMALL_SIDE)) - (1 << max(start, 0))
