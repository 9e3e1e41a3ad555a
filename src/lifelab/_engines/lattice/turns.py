"""The stage of asynchronous update: as many turns as cells, each for a cell picked at random.

It takes the colours of a `Tiling` in order, and threads share out the tiles of each. Where the
kernel meets a turn that faults, it stops; a plain call takes that turn, and the kernel goes on.
"""

import math
from itertools import accumulate

import numpy as np

from lifelab._compiler.lanes.script import Job
from lifelab._compiler.lanes.tiles import Room
from lifelab._compiler.lanes.turns import turns_kernel, writes_of
from lifelab._compiler.targets import Kernel
from lifelab._engines.lattice.passes import shared_out
from lifelab._engines.lattice.plain import warn_of_faults
from lifelab._engines.lattice.plain_turns import PlainTurns
from lifelab._engines.lattice.tiling import TURNS, Tiling
from lifelab._engines.lattice.world import Array, Arrays, Jobs, Moment, Work, World, address, signed
from lifelab._host.counts import ceil_div
from lifelab._rules.program import Phase, Program

_TURNS_PER_CALL = 1 << 19
_TURNS_PER_THREAD = 1 << 15
_CALLS_PER_THREAD = 4  # At least, so that none is left working alone for long.


class Turns:
    """The stage."""

    def __init__(self, world: World, program: Program, phase: Phase, number: int) -> None:
        self._world, self._phase, self._number = world, phase, number
        self._tiling, self._fields = Tiling(world.shape, phase.reach), program.layout.fields
        self.written = sorted({field for _, field in writes_of(phase, program)})
        self._kernel = None
        if phase.graph:
            self._kernel = turns_kernel(phase, program, world.names, world.target)

        lengths = self._tiling.lengths
        cells, longest = math.prod(length + 2 for length in lengths), max(lengths)
        sizes = (ceil_div(cells * field.dtype.itemsize, 64) * 64 for field in self._fields)
        *places, tables = accumulate(sizes, initial=0)
        x, y, z, *_ = *lengths, 0, 0
        self._room = np.array([*Room(0, x, y, z, tables, longest), *places], np.int64)
        self._jobs = Jobs(world, tables + 16 * len(lengths) * longest, len(self._fields))

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        for field in self.written:
            arrays.writable(field)
        fields = arrays.now[: len(self._fields)]
        plain = PlainTurns(self._world, self._phase, self._number, fields, moment)
        colours = self._tiling.colours([*self._world.key[:2].tolist(), *moment, self._number])
        for done, tiles in enumerate(colours):
            if self._kernel:
                work = self._compiled(self._kernel, tiles, fields, moment, plain)
            else:
                work = (0.0 for tile in tiles for _ in plain.take(tile, range(tile[TURNS])))
            yield from ((done + share) / len(colours) for share in work)

    def _compiled(
        self, kernel: Kernel, tiles: Array, fields: list[Array], moment: Moment, plain: PlainTurns
    ) -> Work:
        """Take the turns of one colour."""
        count, turns_each = len(tiles), int(tiles[0, TURNS]) + 1
        workers = max(1, min(self._world.threads, count, count * turns_each // _TURNS_PER_THREAD))
        least_calls = 1 if workers == 1 else _CALLS_PER_THREAD * workers
        per_call = min(_TURNS_PER_CALL // turns_each + 1, ceil_div(count, least_calls))
        jobs = self._prepared(workers, fields, moment)
        stopped: list[tuple[int, int, int]] = []  # (tile, turn, the end of its call's tiles)

        def take(worker: int, start: int, end: int = 0, turn: int = 0) -> bool:
            end = end or min(start + per_call, count)
            memory = map(address, (jobs[worker], self._room, tiles[start]))
            if (fault := kernel(*memory, end - start, turn)) >= 0:
                stopped.append((start + (fault >> 32), fault & 0xFFFFFFFF, end))
            return True

        if per_call == count:
            take(0, 0)
        else:
            yield from shared_out(take, range(0, count, per_call), workers)
        faults = 0
        while stopped:
            stopped.remove(first := min(stopped))
            tile, turn, end = first
            yield from (1.0 for _ in plain.take(tiles[tile], range(turn, turn + 1)))
            take(0, tile, end, turn + 1)
            faults += 1
        warn_of_faults(faults)

    def _prepared(self, workers: int, fields: list[Array], moment: Moment) -> list[Array]:
        """Return a job for each worker."""
        self._room[Room._fields.index("stream")] = moment.stream(self._number)
        for job in (jobs := self._jobs.first(workers)):
            job[Job.GENERATION] = signed(moment.generation)
            job[Job.FIRST_ARRAY :][: len(fields)] = [*map(address, fields)]
        return jobs
