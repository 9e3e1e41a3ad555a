"""The stage of asynchronous update: as many turns as cells, each for a cell picked at random.

A small board is one tile, which is random-sequential update exactly. A large one takes a quarter of
a step at a time, cut into tiles from a new random origin. Tiles that do not touch are independent,
so they are coloured like a chessboard with 2, 4 or 8 colours, and threads share out each colour.
The tiles depend on the board's shape and the seed alone, so one seed gives one run.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product

import numpy as np

from lifelab._compiler.lanes.script import Job
from lifelab._compiler.lanes.tiles import Room
from lifelab._compiler.lanes.turns import GROUP, turns_kernel, writes_of
from lifelab._engines.lattice.passes import shared_out
from lifelab._engines.lattice.plain import warn_of_faults
from lifelab._engines.lattice.world import (
    Array,
    Arrays,
    Jobs,
    Moment,
    Work,
    World,
    address,
    signed,
)
from lifelab._host.counts import ceil_div
from lifelab._rules.chance import PHASE_SHIFT, REPEAT_SHIFT, draws, sweep_key
from lifelab._rules.graph.nodes import DRAW_BITS
from lifelab._rules.program import Phase, Program

# These four are part of what a seed means.
_ONE_TILE = 1 << 17  # Cells.
_TILES = {1: (16384,), 2: (256, 64), 3: (32, 32, 32)}
_REACHES_PER_TILE = 16
_PARTS = 4

_TURNS_PER_CALL = 1 << 19
_TURNS_PER_THREAD = 1 << 15
_PLAIN_TURNS = 1 << 12  # At once.


class Turns:
    """The stage."""

    def __init__(self, world: World, program: Program, phase: Phase, number: int) -> None:
        self._world, self._phase, self._number = world, phase, number
        shape, self._fields = world.shape, program.layout.fields
        self._axes = range(shape.dimensions)
        self.written = sorted({field for _, field in writes_of(phase, program)})
        self._kernel = (
            turns_kernel(phase, program, world.names, world.target) if phase.graph else None
        )
        sizes = [
            max(size, _REACHES_PER_TILE * far)
            for size, far in zip(_TILES[shape.dimensions], phase.reach, strict=False)
        ]
        self._counts = [
            max(1, side // (2 * size) * 2 * (shape.cells > _ONE_TILE))
            for side, size in zip(shape.sides, sizes, strict=False)
        ]
        self._whole = self._tiles(0, [0, 0, 0], 1) if max(self._counts) == 1 else None

        cut = zip(shape.sides, self._counts, phase.reach, strict=False)
        lengths = [ceil_div(side, count) + 2 * far for side, count, far in cut]
        cells, places = int(np.prod(np.add(lengths, 2))), [0]
        for field in self._fields:
            places.append(places[-1] + ceil_div(cells * field.dtype.itemsize, 64) * 64)
        self._room = np.array(
            [*Room._make([0, *[*lengths, 0, 0][:3], places[-1], max(lengths)]), *places[:-1]],
            np.int64,
        )
        self._jobs = Jobs(
            world, places[-1] + 16 * shape.dimensions * max(lengths), len(self._fields)
        )

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        for field in self.written:
            arrays.writable(field)
        stream = (self._number << PHASE_SHIFT) + (moment.repeat << REPEAT_SHIFT)
        plainly = partial(self._plainly, arrays.now, moment.generation, stream)
        colours = self._whole or [
            each
            for part in range(_PARTS)
            for each in self._tiles(part, self._origin(moment, part), _PARTS)
        ]
        for done, tiles in enumerate(colours):
            if self._kernel is None:
                work: Work = (0.0 for tile in tiles for _ in plainly(tile, range(tile[2])))
            else:
                work = self._compiled(tiles, arrays.now, moment.generation, stream, plainly)
            yield from ((done + share) / len(colours) for share in work)

    def _origin(self, moment: Moment, part: int) -> list[int]:
        text = " ".join(
            f"{number:x}" for number in (*self._world.key[:2].tolist(), *moment, self._number, part)
        )
        return np.frombuffer(hashlib.sha256(text.encode()).digest(), "<u8", 3).tolist()  # type: ignore[no-any-return]

    def _tiles(self, part: int, origin: Sequence[int], parts: int) -> list[Array]:
        """Return the tiles of each colour, as the kernel takes them, for a part of a step."""
        shape = self._world.shape
        pieces = [self._pieces(axis, origin[axis]) for axis in self._axes]
        colours, named = [], part << 32
        for colour in product(*(range(min(len(each), 2)) for each in pieces)):
            chosen = [each[first::2] for each, first in zip(pieces, colour, strict=True)]
            board, *places = np.indices([shape.boards, *map(len, chosen[::-1])]).reshape(
                len(chosen) + 1, -1
            )
            boxes = [each[place] for each, place in zip(chosen, places[::-1], strict=True)]
            count = len(board) // shape.boards
            turns = (np.prod([box[:, 1] for box in boxes], axis=0) + part) // parts
            colours.append(
                np.ascontiguousarray(
                    np.column_stack([board, named + np.arange(len(board)) % count, turns, *boxes]),
                    np.int64,
                )
            )
            named += count
        return colours

    def _pieces(self, axis: int, origin: int) -> Array:
        """Return the tiles along an axis: the start and size of each, without and with its halo."""
        side, count, far = (
            self._world.shape.sides[axis],
            self._counts[axis],
            self._phase.reach[axis],
        )
        if count == 1:
            return np.array([[0, side, 0, side]])
        cuts = np.arange(count + 1) * side // count + origin % side
        wraps = self._world.shape.edges[axis] == "wrap"
        cuts = cuts if wraps else np.unique([0, side, *cuts % side])
        low, high = cuts[:-1] - far, cuts[1:] + far
        low, high = (low, high) if wraps else (low.clip(0), high.clip(max=side))
        return np.column_stack([cuts[:-1], np.diff(cuts), low, high - low])

    def _compiled(
        self,
        tiles: Array,
        arrays: Sequence[Array],
        generation: int,
        stream: int,
        plainly: Callable[[Array, range], Iterator[None]],
    ) -> Work:
        kernel, each = self._kernel, int(tiles[0, 2]) + 1
        assert kernel is not None
        workers = max(
            1, min(self._world.threads, len(tiles), len(tiles) * each // _TURNS_PER_THREAD)
        )
        for job in (jobs := self._jobs.first(workers)):
            job[Job.GENERATION] = signed(generation)
            job[Job.FIRST_ARRAY : Job.FIRST_ARRAY + len(self._fields)] = [
                *map(address, arrays[: len(self._fields)])
            ]
        self._room[Room._fields.index("stream")] = stream
        size = min(
            _TURNS_PER_CALL // each + 1, ceil_div(len(tiles), 1 if workers == 1 else 4 * workers)
        )
        stopped: list[tuple[int, int, int]] = []  # (tile, turn, the end of its share of tiles)

        def take(worker: int, start: int, end: int = 0, turn: int = 0) -> bool:
            end = end or min(start + size, len(tiles))
            found = kernel(
                address(jobs[worker]),
                address(self._room),
                address(tiles[start]),
                end - start,
                turn,
            )
            if found >= 0:
                stopped.append((start + (found >> 32), found & 0xFFFFFFFF, end))
            return True

        if size == len(tiles):
            take(0, 0)
        else:
            yield from shared_out(take, range(0, len(tiles), size), workers)
        faults = 0
        while stopped:
            stopped.remove(first := min(stopped))
            tile, turn, end = first
            yield from (1.0 for _ in plainly(tiles[tile], range(turn, turn + 1)))
            take(0, tile, end, turn + 1)
            faults += 1
        warn_of_faults(faults)

    def _plainly(
        self, arrays: Sequence[Array], generation: int, stream: int, tile: Array, turns: range
    ) -> Iterator[None]:
        """Take some turns of a tile by plain calls, on the board itself."""
        world, shape, calls = self._world, self._world.shape, self._phase.calls
        assert calls is not None
        board, name = tile[:2].tolist()
        call = calls.caller(generation, world.parameters_of(board), world.naming(board))
        flats = [memoryview(array[board].reshape(-1)) for array in arrays[: len(self._fields)]]
        empty = tuple(field.kind(0) for field in self._fields)
        place = world.coordinates(shape.dimensions, np.array([board])).view(np.uint64)
        key = sweep_key(np.append(world.key[:2], place), generation, stream)
        for start in range(turns.start, turns.stop, _PLAIN_TURNS):
            some = range(start, min(start + _PLAIN_TURNS, turns.stop))
            numbers = cache(partial(_numbers, key, name, some))
            positions, reads, writes = self._picked(tile, np.array(numbers(0)))
            for turn, (position, read, write) in enumerate(
                zip(positions, reads, writes, strict=True)
            ):
                cells = [tuple([flat[at] for flat in flats]) if at >= 0 else empty for at in read]
                for whose, values in call(cells, position, lambda index: numbers(index + 1)[turn]):  # noqa: B023
                    for flat, value in zip(flats, values, strict=True) if write[whose] >= 0 else ():
                        flat[write[whose]] = value
            yield

    def _picked(
        self, tile: Array, shares: Array
    ) -> tuple[Iterator[tuple[int, ...]], list[list[int]], list[list[int]]]:
        """Return for some turns the position, and where each cell is read and written, or -1."""
        world, shape = self._world, self._world.shape
        positions, flat, unread, dropped = [], 0, False, False
        for axis in self._axes:
            start, size = tile[3 + 4 * axis : 5 + 4 * axis]
            place, shares = np.divmod(shares * size, 1 << DRAW_BITS)
            positions.append(world.coordinates(axis, start + place).tolist())
            around = (start + place)[:, None] + [offset[axis] for offset in self._phase.cells]
            past = ((around < 0) | (around >= shape.sides[axis])) & (shape.edges[axis] != "wrap")
            unread, dropped = unread | (past & (shape.edges[axis] == "dead")), dropped | past
            flat = flat + shape.on_board(axis, around) * shape.pitches[axis]
        return (
            zip(*positions, strict=True),
            np.where(unread, -1, flat).tolist(),
            np.where(dropped, -1, flat).tolist(),
        )


def _numbers(key: Array, name: int, turns: range, slot: int) -> list[int]:
    """Return one slot's number for some turns of a tile, as the kernel's module defines them."""
    groups = np.arange(turns.start // GROUP, ceil_div(turns.stop, GROUP), dtype=np.uint64)
    (numbers,) = draws(key, groups, np.array([name], np.uint64), slot, by_digit=False)
    return numbers[turns.start % GROUP :][: len(turns)].tolist()  # type: ignore[no-any-return]
