"""A small plane that is cheap to empty and to fill, for running one soup after another.

The plane is cut into the tiles of `_compiler.windows`, made when first needed. A tile whose window
is as it was one stride ago would only repeat itself, so it sleeps. With a stride of 8 generations,
blinkers and toads cost as little as blocks.

A cell is one integer, y * ROW + x, so that moving is adding and sorting gives reading order.

Invariant: between strides, every tile whose window changed in the last one is listed in `due`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import call, helper, kernel, trailing_zeros

Integers = NDArray[np.int64]

ROW = 1 << 32
SIDE = 48
MARGIN = 8
STRIDE = MARGIN
VOID = 0  # The tile that stands for every tile not yet made. It stays empty.
SNAPSHOT, MARKS = 2, 3  # Layers of windows. In layers 0 and 1, each tile's cells take turns.
PAUSE = 1 << 19  # Work between returns to Python: some tens of milliseconds.

_SCATTER = 0x1E3779B97F4A7C15
_TOTALS = ("kernel", "tiles", "due", "population", "work", "marking", "full")
_TILE = ("corner", "slot", "population", "is_due")


def records(count: int, fields: tuple[str, ...]) -> NDArray[Any]:
    """Return zeroed records of named int64 fields."""
    return np.zeros(count, [(field, np.int64) for field in fields])


class Universe(NamedTuple):
    """The tile pool. A tile is an index into `tiles`, `current` and `neighbours`."""

    totals: NDArray[Any]  # one record; `work` counts the strides that single tiles have taken
    tiles: NDArray[Any]
    current: Integers  # the window that holds the tile's cells
    neighbours: Integers  # (capacity, 9), in reading order, with the tile itself in the middle
    windows: Integers  # (4 * capacity, 64), a layer at a time
    slots: Integers  # a hash table from corner to tile
    due: Integers
    outcomes: Integers  # of the stride in progress, one for each due tile


def new_universe(capacity: int, kernel_address: int) -> Universe:
    """Return an empty universe with room for a power of two of tiles."""
    totals = records(1, _TOTALS)
    totals["kernel"], totals["tiles"] = kernel_address, 1
    return Universe(
        totals=totals,
        tiles=records(capacity, _TILE),
        current=np.zeros(capacity, np.int64),
        neighbours=np.zeros((capacity, 9), np.int64),
        windows=aligned_zeros((4 * capacity, 64), np.int64),
        slots=np.zeros(2 * capacity, np.int64),
        due=np.zeros(capacity, np.int64),
        outcomes=np.zeros(capacity, np.int64),
    )


@helper
def word_of(y: int) -> int:
    """Return the word of a window that holds row y of its tile."""
    return (y & 7) * 8 + (y >> 3) + 1


@helper
def coordinates(cell: int) -> tuple[int, int]:
    """Return a cell's x and y."""
    y = (cell + ROW // 2) >> 32
    return cell - y * ROW, y


@helper
def scatter(number: int) -> int:
    """Return a hash of 32 bits."""
    return (number + (number >> 32) * 40503) * _SCATTER >> 30 & 0xFFFFFFFF


@helper
def _slot_of(slots: Integers, tiles: NDArray[Any], corner: int) -> int:
    slot = scatter(corner) & len(slots) - 1
    while slots[slot] != VOID and tiles[slots[slot]].corner != corner:
        slot = slot + 1 & len(slots) - 1
    return slot


@helper
def _step_to(neighbour: int) -> int:
    return ((neighbour // 3 - 1) * ROW + neighbour % 3 - 1) * SIDE


@helper
def _tile_at(universe: Universe, corner: int) -> int:
    """Return the tile with this top left cell, making it if need be. VOID means a full pool."""
    totals, tiles, slots = universe.totals[0], universe.tiles, universe.slots
    slot = _slot_of(slots, tiles, corner)
    if slots[slot] != VOID:
        return int(slots[slot])
    if totals.tiles == len(tiles):
        totals.full = True
        return VOID
    tile: int = totals.tiles
    totals.tiles += 1
    slots[slot] = universe.current[tile] = tile
    new = tiles[tile]
    new.corner, new.slot, new.population, new.is_due = corner, slot, 0, False
    for word in range(64):
        universe.windows[tile, word] = 0
    if totals.marking:
        for word in range(64):
            universe.windows[SNAPSHOT * len(tiles) + tile, word] = 0
            universe.windows[MARKS * len(tiles) + tile, word] = 0
    for side in range(9):
        neighbour = slots[_slot_of(slots, tiles, corner + _step_to(side))]
        universe.neighbours[tile, side] = neighbour
        universe.neighbours[neighbour, 8 - side] = tile
    return tile


@helper
def _wake(universe: Universe, count: int) -> None:
    """Take the first `count` outcomes, each tile << 9 | sides, and make those neighbours due."""
    tiles, due = universe.tiles, 0
    for index in range(count):
        tile, sides = universe.outcomes[index] >> 9, universe.outcomes[index] & 511
        while sides:
            side = trailing_zeros(sides)
            sides &= sides - 1
            neighbour = universe.neighbours[tile, side]
            if neighbour == VOID:
                neighbour = _tile_at(universe, tiles[tile].corner + _step_to(side))
                if neighbour == VOID:
                    break
            universe.due[due] = neighbour
            due += 1 - tiles[neighbour].is_due
            tiles[neighbour].is_due = True
    universe.totals[0].due = due


@kernel
def load(universe: Universe, cells: Integers) -> None:
    """Replace whatever the universe holds by these distinct cells."""
    totals, tiles = universe.totals[0], universe.tiles
    for tile in range(1, totals.tiles):
        universe.slots[tiles[tile].slot] = VOID
    totals.tiles, totals.population, totals.marking, totals.full = 1, len(cells), False, False
    tile = VOID
    for cell in cells:
        x, y = coordinates(cell)
        corner = (y // SIDE * ROW + x // SIDE) * SIDE
        if tile == VOID or tiles[tile].corner != corner:
            tile = _tile_at(universe, corner)
            if tile == VOID:
                break
        universe.windows[tile, word_of(y % SIDE)] |= 1 << x % SIDE + MARGIN
        tiles[tile].population += 1
    for tile in range(1, totals.tiles):
        universe.outcomes[tile - 1] = tile << 9 | 511
    _wake(universe, totals.tiles - 1)


@helper
def advance(universe: Universe, stride: int) -> None:
    """Advance by 1 to 8 generations: by the same number each time, until the next `load`."""
    totals, tiles, current = universe.totals[0], universe.tiles, universe.current
    windows, neighbours, count = universe.windows, universe.neighbours, totals.due
    for index in range(count):
        tile = universe.due[index]
        result = current[tile] ^ len(tiles)
        marks = MARKS * len(tiles) + tile if totals.marking else 0
        outcome = call(totals.kernel, windows, current, neighbours, tile, result, marks, stride)
        totals.population += (outcome >> 9) - tiles[tile].population
        tiles[tile].population, tiles[tile].is_due = outcome >> 9, False
        universe.outcomes[index] = tile << 9 | outcome & 511
    for index in range(count):
        current[universe.due[index]] ^= len(tiles)
    totals.work += count
    _wake(universe, count)


@kernel
def advance_until(universe: Universe, stride: int, strides: int, crowded: int) -> int:
    """Take `strides`, but stop for a pause, a full pool or `crowded` tiles. Return how many."""
    totals, taken = universe.totals[0], 0
    pause = totals.work + PAUSE
    while taken < strides and totals.work < pause and totals.tiles <= crowded and not totals.full:
        advance(universe, stride)
        totals.work += 1
        taken += 1
    return taken


@kernel
def list_cells(universe: Universe, cells: Integers) -> None:
    """Write out the live cells, in no particular order. There must be room for them all."""
    count = 0
    for tile in range(1, universe.totals[0].tiles):
        if universe.tiles[tile].population:
            for y in range(SIDE):
                row = universe.windows[universe.current[tile], word_of(y)] >> MARGIN
                while row:
                    cells[count] = universe.tiles[tile].corner + y * ROW + trailing_zeros(row)
                    count += 1
                    row &= row - 1


@helper
def next_population(universe: Universe) -> int:
    """Return the population that the next generation will have, without advancing."""
    totals, current, population = universe.totals[0], universe.current, 0
    windows, neighbours = universe.windows, universe.neighbours
    for tile in range(1, totals.tiles):
        spare = current[tile] ^ len(current)
        population += call(totals.kernel, windows, current, neighbours, tile, spare, 0, 1) >> 9
    return population


@helper
def begin_marking(universe: Universe) -> None:
    """Keep the cells in SNAPSHOT, and from now on gather in MARKS every cell that lives."""
    totals, tiles, windows = universe.totals[0], universe.tiles, universe.windows
    for tile in range(1, totals.tiles):
        for word in range(64):
            cells = windows[universe.current[tile], word]
            windows[SNAPSHOT * len(tiles) + tile, word] = cells
            windows[MARKS * len(tiles) + tile, word] = cells
        universe.due[tile - 1] = tile  # A tile asleep must show what it does between strides.
        tiles[tile].is_due = True
    totals.due, totals.marking = totals.tiles - 1, True
