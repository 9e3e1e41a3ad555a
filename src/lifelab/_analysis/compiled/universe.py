"""A pool of tiles, and beside it the small ships that are far from everything, which need none.

Escaping gliders would be a third of a soup's work. So a ship that has a tile to itself is taken
off the tiles and moved by arithmetic. It is put back as soon as anything comes near.

Invariant: as a leap begins, every carried ship is too far from all other cells for even light to
bring them within reach before it ends. So the evolution is exact.
"""

import numpy as np

from lifelab._analysis.compiled.lists import ROW, record_type, x_of, y_of
from lifelab._analysis.compiled.pool import (
    ANYWHERE,
    LIVE_PLANE,
    SIDE,
    STRIDE,
    VOID,
    Pool,
    find_tile,
    new_pool,
    rows_meeting,
)
from lifelab._analysis.compiled.tiling import advance, corner_of, list_cells, load, toggle
from lifelab._host.jit import call, helper, trailing_zeros
from lifelab._host.pointers import Pointer, Shared, copy

LEAP = 4  # The most rounds between two checks of the carried ships.

_LOOK = 4 * LEAP  # Rounds between two looks for more.
_LONGEST = 8  # Of a carried ship's sides, so that its picture is one word.
_MOST_SHIPS = 32
# A leap's last generation comes from one in which light has gone LEAP * STRIDE - 1 cells, and
# the ship may have strayed STRIDE - 1 from its box. They must still be over two cells apart.
_CLEARANCE = (LEAP + 1) * STRIDE
_PAUSE = 1 << 20  # Work between returns to Python: some tens of milliseconds.

_SHIP = record_type(
    *("left", "top", "width", "height"),
    "picture",  # bit 8y + x is the cell at (left + x, top + y)
    *("population", "dx", "dy"),  # after each round
)


class Universe(Shared):
    """A whole pattern as it runs."""

    pool: Pool
    rounds: int
    population: int
    ships: Pointer  # The first `carried` of them. The next two are scratch.
    carried: int
    bench: Pool  # One tile with no neighbours, on which a ship is tried.
    scratch: Pointer  # For the cells of one ship.


def new_universe(capacity: int, kernel_address: int) -> Universe:
    return Universe(
        pool=new_pool(capacity, kernel_address),
        ships=np.zeros(_MOST_SHIPS + 2, _SHIP),
        bench=new_pool(2, kernel_address),
        scratch=np.zeros(_LONGEST**2, np.int64),
    )


@helper
def start(universe: Universe, cells: Pointer, count: int, stride: int) -> None:
    """Start again from these distinct cells, to run `stride` generations at a round."""
    load(universe.pool, cells, count, stride)
    universe.rounds, universe.population, universe.carried = 0, count, 0


@helper
def leap(universe: Universe, populations: Pointer, rounds: int) -> None:
    """Run LEAP rounds at most, and write out the population after each."""
    ships = universe.ships
    for index in range(universe.carried - 1, -1, -1):
        if not _is_clear(universe, ships[index], VOID):
            _toggle_ship(universe, ships[index], 1)
            universe.carried -= 1
            copy(ships[index], ships[universe.carried])
    if universe.rounds % _LOOK == LEAP:
        _take_off_ships(universe)
    advance(universe.pool, populations, rounds)
    aloft = 0
    for index in range(universe.carried):
        ship = ships[index]
        ship.left += ship.dx * rounds
        ship.top += ship.dy * rounds
        aloft += ship.population
    for index in range(rounds):
        populations[index] += aloft
    universe.rounds += rounds
    universe.population = universe.pool.population + aloft


@helper
def run(universe: Universe, populations: Pointer, rounds: int) -> int:
    """Run some rounds and write out their populations. Return how many, after a pause."""
    pool, done = universe.pool, 0
    pause = pool.visits + _PAUSE
    while done < rounds and pool.visits < pause and not pool.full:
        length = min(LEAP, rounds - done)
        leap(universe, populations + done, length)
        done += length
    return done


@helper
def list_all(universe: Universe, cells: Pointer) -> None:
    """Write out the live cells, in no particular order. There must be room for them all."""
    count = list_cells(universe.pool, LIVE_PLANE, cells, universe.population)
    for index in range(universe.carried):
        count += _list_ship(universe.ships[index], cells + count)


@helper
def _list_ship(ship: Pointer, cells: Pointer) -> int:
    picture, count = ship.picture, 0
    while picture:
        bit = trailing_zeros(picture)
        cells[count] = (ship.top + (bit >> 3)) * ROW + ship.left + (bit & 7)
        count += 1
        picture &= picture - 1
    return count


@helper
def _toggle_ship(universe: Universe, ship: Pointer, gain: int) -> None:
    """Put a ship on the tiles, or take it off, and count its cells."""
    ship.population = _list_ship(ship, universe.scratch)
    toggle(universe.pool, universe.scratch, ship.population, gain)


@helper
def _take_off_ships(universe: Universe) -> None:
    """Carry each ship that is alone in a tile that has just changed, and is clear of the rest."""
    pool = universe.pool
    for place in range(pool.visited):
        tile, ship = pool.queues[place].tiles[1 - pool.buffer], universe.ships[universe.carried]
        if (
            pool.queues[place].dirty
            and universe.carried < _MOST_SHIPS
            and _photograph(pool.tiles[tile].rows[pool.buffer], corner_of(pool, tile), ship)
            and _flies(universe, ship, ship + 1)
            and _is_clear(universe, ship, tile)
        ):
            _toggle_ship(universe, ship, -1)
            universe.carried += 1


@helper
def _photograph(rows: Pointer, corner: int, ship: Pointer) -> bool:
    """Fill in a ship's box and picture from all the cells of a tile, if they are few enough."""
    occupied = rows_meeting(rows, ANYWHERE)
    if occupied >= (occupied & -occupied) << _LONGEST:
        return False
    y, columns = trailing_zeros(occupied), 0
    ship.height, ship.picture = _bit_length(occupied >> y), 0
    for row in range(ship.height):
        columns |= rows[y + row]
    x = trailing_zeros(columns)
    for row in range(ship.height):
        ship.picture |= rows[y + row] >> x << 8 * row
    width = _bit_length(columns >> x)
    ship.left, ship.top, ship.width = x_of(corner) + x, y_of(corner) + y, width
    return width <= _LONGEST


@helper
def _flies(universe: Universe, ship: Pointer, later: Pointer) -> bool:
    """Tell whether one round moves a candidate, unchanged, when it is alone. Fill in how far."""
    bench, middle = universe.bench, (SIDE + 2 * STRIDE - _LONGEST) // 2  # Of the window.
    tile = bench.tiles[1]
    copy(tile, bench.tiles[VOID])
    for y in range(_LONGEST):
        tile.rows[0][middle + y] = (ship.picture >> 8 * y & 255) << middle
    tile.links[0][0] = bench.queues.tiles[0] = bench.due = 1
    bench.buffer, bench.stride = 0, universe.pool.stride
    call(bench.kernel, bench, universe.scratch, 1)
    if not _photograph(tile.rows[1], (STRIDE - middle) * (ROW + 1), later):
        return False
    ship.dx, ship.dy = later.left, later.top
    moved: bool = (later.picture == ship.picture) & (ship.dx | ship.dy != 0)
    return moved


@helper
def _is_clear(universe: Universe, ship: Pointer, own_tile: int) -> bool:
    """Tell whether nothing lies within _CLEARANCE of a ship's next leap, but in its own tile."""
    dx, dy = ship.dx * (LEAP - 1), ship.dy * (LEAP - 1)
    left, top = ship.left + min(dx, 0) - _CLEARANCE, ship.top + min(dy, 0) - _CLEARANCE
    right = ship.left + ship.width + max(dx, 0) + _CLEARANCE
    bottom = ship.top + ship.height + max(dy, 0) + _CLEARANCE
    near = 0
    for index in range(universe.carried):
        other = universe.ships[index]
        across = (left < other.left + other.width) & (other.left < right)
        near += across & (top < other.top + other.height) & (other.top < bottom)
    if near > (own_tile == VOID):  # A carried ship is near itself.
        return False

    pool = universe.pool
    offset = pool.buffer * STRIDE
    left, top, right, bottom = left - offset, top - offset, right - offset, bottom - offset
    first, last = max(left // SIDE, pool.left), min((right - 1) // SIDE, pool.right)
    for row in range(max(top // SIDE, pool.top), min((bottom - 1) // SIDE, pool.bottom) + 1):
        rows = _stretch(top - row * SIDE, bottom - row * SIDE)
        for column in range(first, last + 1):
            columns = _stretch(left - column * SIDE, right - column * SIDE)
            tile = find_tile(pool, column, row)
            met = rows_meeting(pool.tiles[tile].rows[pool.buffer], columns) & rows
            if met and tile != own_tile:
                return False
    return True


@helper
def _stretch(start: int, stop: int) -> int:
    """Return the bits of a tile's side from `start` up to `stop`."""
    return (1 << min(stop, SIDE)) - (1 << max(start, 0))


@helper
def _bit_length(bits: int) -> int:
    length = 0
    while bits >> length:
        length += 1
    return length
