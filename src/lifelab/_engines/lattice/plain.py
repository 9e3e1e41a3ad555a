"""Apply a phase by calling its function: to every cell, or to those that a kernel left open."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from lifelab._compiler.lanes.script import AXES
from lifelab._engines.lattice.world import Array, Arrays, Moment, Work, World
from lifelab._errors import LifelabWarning
from lifelab._rules.chance import draws
from lifelab._rules.program import Cases, Phase, Update

_READS_AT_ONCE = 1 << 16
_MANY_FAULTS = 1000  # Cells in one sweep.


def warn_of_faults(cells: int) -> None:
    """Say why a rule is slow, if plain calls had to settle many cells and found nothing wrong."""
    if cells >= _MANY_FAULTS:
        message = (
            "many cells of this rule run as plain Python, far more slowly: on the way to their "
            "results, a number needs over 64 bits, an error is caught, or a loop runs very long"
        )
        warnings.warn(message, LifelabWarning, stacklevel=1)


class UnforeseenError(Exception):
    """A plain call has changed a field that its phase's graph leaves alone."""


class Plain:
    """One sweep of a phase in Python. A checkerboard has one for each `colour`."""

    def __init__(
        self, world: World, phase: Phase, number: int, fields: int, colour: int = 0
    ) -> None:
        self._world, self._phase, self._number, self._colour = world, phase, number, colour
        self._axes = range(world.shape.dimensions)
        self._at_once = max(1, _READS_AT_ONCE // (len(phase.cells) + 8))
        self.written = range(fields)

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        shape, results = self._world.shape, {field: arrays.copy(field) for field in self.written}
        for board in range(shape.boards):
            for start in range(0, shape.cells, self._at_once):
                cells = np.arange(start, min(start + self._at_once, shape.cells))
                self._settle(arrays.now, results, board, cells, moment, each_block_once=True)
                yield (board + start / shape.cells) / shape.boards
        for field, array in results.items():
            arrays.replace(field, array)

    def settle(
        self, sources: Sequence[Array], results: dict[int, Array], marks: Array, moment: Moment
    ) -> Work:
        """Put the marked cells' true values into some results. Spoilt ones rest, unmarked."""
        if self._world.horizon:
            for field, array in results.items():
                np.copyto(array, sources[field], where=marks != 0)
            for axis in self._axes:
                np.moveaxis(marks, -1 - axis, 0)[~self._true(axis, moment.generation)] = 0
        for board in np.flatnonzero(marks.reshape(len(marks), -1).any(axis=1)).tolist():
            cells = np.flatnonzero(marks[board])
            for start in range(0, len(cells), self._at_once):
                self._settle(sources, results, board, cells[start : start + self._at_once], moment)
                yield board / len(marks)

    def _settle(
        self,
        sources: Sequence[Array],
        results: dict[int, Array],
        board: int,
        cells: Array,
        moment: Moment,
        *,
        each_block_once: bool = False,
    ) -> None:
        """Call the function for some cells of one board, and store what it gives."""
        world, calls = self._world, self._phase.calls
        assert calls is not None
        places = self._callers(cells, moment.generation, each_block_once)
        if not len(places[0]):
            return
        flat, inside = self._around(places)
        seen = [sources[field][board].reshape(-1)[flat] for field in self.written]
        for values in seen:
            values[~inside] = 0
        positions = self._positions(places)
        cases = Cases(
            cells=seen,
            positions=np.stack(positions, axis=1),
            generation=moment.generation,
            draw=self._drawing(positions, board, moment),
            parameters=world.parameters_of(board),
            where=world.naming(board),
        )
        for field, values in enumerate(calls.results(cases)):
            written = np.s_[:, : values.shape[1]]  # The first of a call's cells.
            kept = inside[written]
            if field in results:
                results[field][board].reshape(-1)[flat[written][kept]] = values[kept]
            elif (values != seen[field][written])[kept].any():
                raise UnforeseenError

    def _around(self, places: list[Array]) -> tuple[Array, Array]:
        """Return, as [call, cell], the flat index of each cell and whether it is on the board."""
        shape, offsets = self._world.shape, np.array(self._phase.cells)
        flat: Array = np.zeros((len(places[0]), len(offsets)), np.int64)
        inside: Array = np.ones(flat.shape, bool)
        for axis in self._axes:
            at = shape.on_board(axis, places[axis][:, None] + offsets[:, axis])
            inside &= (at >= 0) & (at < shape.sides[axis])
            flat += at * shape.pitches[axis]
        return flat * inside, inside

    def _positions(self, places: list[Array]) -> list[Array]:
        return [self._world.coordinates(axis, places[axis]) for axis in self._axes]

    def _callers(self, cells: Array, generation: int, each_block_once: bool) -> list[Array]:
        """Return the places of the calls for some cells: those with a turn, or their blocks'."""
        world, shape, update = self._world, self._world.shape, self._phase.update
        places = [cells // shape.pitches[axis] % shape.sides[axis] for axis in self._axes]
        taken: Any = np.ones(len(cells), bool)
        if update is Update.CHECKERBOARD:
            taken = sum(self._positions(places)) % 2 == self._colour
        for axis in self._axes if update is Update.BLOCKS else ():
            second = (world.coordinates(axis, places[axis]) + generation % 2) % 2
            places[axis] = first = places[axis] - second
            if shape.edges[axis] == "reflect":
                taken &= (first >= 0) & (first + 1 < shape.sides[axis])
            if each_block_once:
                taken &= (second == 0) | ((first < 0) & (shape.edges[axis] == "dead"))
        for axis in self._axes if world.horizon else ():
            written = places[axis][:, None] + np.arange(1 + (update is Update.BLOCKS))
            true = self._true(axis, generation).take(shape.on_board(axis, written), mode="clip")
            taken &= true.any(axis=1)
        return [each[taken] for each in places]

    def _true(self, axis: int, generation: int) -> Array:
        assert self._world.horizon
        return self._world.horizon.true_after(axis, generation, self._number, self._colour)

    def _drawing(
        self, positions: list[Array], board: int, moment: Moment
    ) -> Callable[[int, int], int]:
        """Return `Cases.draw`. Each index is drawn for all the cases when one first asks for it."""
        world, dimensions = self._world, len(self._axes)

        @cache
        def drawn(index: int) -> Any:
            in_stack = [board, *[0] * AXES]  # The board is the place on the first further axis.
            further = map(world.coordinates, range(dimensions, AXES), in_stack)
            x, y, z, last = np.broadcast_arrays(*positions, *further)
            columns, across = np.unique(x >> 6, return_inverse=True)
            rows, down = np.unique(y + (z << 32), return_inverse=True)
            key = world.sweep_key(int(last[0]), moment, self._number)
            counters = columns.view(np.uint64), rows.view(np.uint64)
            numbers = draws(key, *counters, index, by_digit=world.layout.states > 0)
            return numbers[down, 64 * across + (x & 63)].tolist()

        return lambda case, index: drawn(index)[case]
