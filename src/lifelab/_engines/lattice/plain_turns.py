"""Take turns of asynchronous update by calling the function, on the board itself.

They pick the same cells, and have the same draws, as in `_compiler.lanes.turns`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lifelab._compiler.lanes.tiles import Piece
from lifelab._compiler.lanes.turns import GROUP
from lifelab._engines.lattice.tiling import BOARD, NAME, PIECES
from lifelab._engines.lattice.world import Array, Moment, World
from lifelab._host.counts import ceil_div
from lifelab._rules.chance import draws
from lifelab._rules.graph.nodes import DRAW_BITS
from lifelab._rules.program import Phase

_AT_ONCE = 1 << 12  # Turns.


class _Turn(NamedTuple):
    """Where a turn is, and the flat index of each of the phase's cells, or -1."""

    position: tuple[int, ...]
    reads: list[int]
    writes: list[int]


class PlainTurns:
    """One sweep of a phase, on an array for each field of its rule."""

    def __init__(
        self, world: World, phase: Phase, number: int, arrays: Sequence[Array], moment: Moment
    ) -> None:
        self._world, self._phase, self._number = world, phase, number
        self._arrays, self._moment = arrays, moment

    def take(self, tile: Array, turns: range) -> Iterator[None]:
        """Take some turns of a tile. Yield now and then."""
        world, calls, board = self._world, self._phase.calls, int(tile[BOARD])
        assert calls is not None
        generation = self._moment.generation
        call = calls.caller(generation, world.parameters_of(board), world.naming(board))
        flats = [memoryview(array[board].reshape(-1)) for array in self._arrays]
        empty = tuple(field.kind(0) for field in world.layout.fields[: len(flats)])
        board_place = int(world.coordinates(world.shape.dimensions, board))
        key = world.sweep_key(board_place, self._moment, self._number)
        for start in range(0, len(turns), _AT_ONCE):
            numbers = cache(partial(_numbers, key, int(tile[NAME]), turns[start:][:_AT_ONCE]))
            for turn, (position, reads, writes) in enumerate(self._picked(tile, numbers(0))):
                cells = [tuple([flat[at] for flat in flats]) if at >= 0 else empty for at in reads]
                for whose, values in call(cells, position, partial(_draw, numbers, turn)):
                    if writes[whose] >= 0:
                        for flat, value in zip(flats, values, strict=True):
                            flat[writes[whose]] = value
            yield

    def _picked(self, tile: Array, numbers: list[int]) -> Iterator[_Turn]:
        """Return the turns that some numbers pick."""
        world, shape, shares = self._world, self._world.shape, np.array(numbers)
        positions, flat = [], np.zeros((len(numbers), len(self._phase.cells)), np.int64)
        unread, unwritten = np.zeros((2, *flat.shape), bool)
        for axis, (start, size, *_) in enumerate(tile[PIECES:].reshape(-1, len(Piece._fields))):
            steps, shares = np.divmod(shares * size, 1 << DRAW_BITS)
            positions.append(world.coordinates(axis, start + steps).tolist())
            around = (start + steps)[:, None] + [offset[axis] for offset in self._phase.cells]
            flat += shape.on_board(axis, around) * shape.pitches[axis]
            outside = (around < 0) | (around >= shape.sides[axis])
            unread |= outside & (shape.edges[axis] == "dead")
            unwritten |= outside & (shape.edges[axis] != "wrap")
        reads, writes = (np.where(each, -1, flat).tolist() for each in (unread, unwritten))
        return map(_Turn, zip(*positions, strict=True), reads, writes)


def _numbers(key: Array, name: int, turns: range, slot: int) -> list[int]:
    """Return one slot's number for some turns of a tile."""
    groups = np.arange(turns.start // GROUP, ceil_div(turns.stop, GROUP), dtype=np.uint64)
    (numbers,) = draws(key, groups, np.array([name], np.uint64), slot, by_digit=False)
    return numbers[turns.start % GROUP :][: len(turns)].tolist()  # type: ignore[no-any-return]


def _draw(numbers: Callable[[int], list[int]], turn: int, index: int) -> int:
    return numbers(index + 1)[turn]
