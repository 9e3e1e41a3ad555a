"""The part of the tile engine that runs in Python: strides, time slices, memory and threads.

Invariant: the generation and its cells change together, inside one kernel call, so neither an
error nor Ctrl-C can part them.
"""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Cells
from lifelab._cells.bitmap import Leaves, Words, occupied
from lifelab._cells.tally import by_state
from lifelab._compiler.targets import Kernel, host_target
from lifelab._compiler.tile import HALO, tile_kernel
from lifelab._engines.protocol import SLICE, Resources, Samples, record_by_stopping
from lifelab._engines.tiles.convert import cells_in, corner_for, least_tiles, leaves_of
from lifelab._engines.tiles.pool import (
    SIDE,
    add_leaves,
    bytes_per_tile,
    new_pool,
    resized,
    sweep,
)
from lifelab._engines.tiles.rounds import Curve, run_rounds
from lifelab._engines.tiles.workers import LEAST_SHARE, assist, dismiss, new_tickets
from lifelab._errors import TooLargeError
from lifelab._host.loading import off_the_clock
from lifelab._host.memory import ALWAYS_FITS, size_text
from lifelab._host.threads import in_parallel
from lifelab._rules import Rule, automaton_of

_WIDEST = 2**62  # Cells. Places are int64, and the rest of the range is more than a run can cross.
_MOST_TILES = 2**30  # Tiles are numbered in 32 bits.
_SPARE_TILES = 256  # Room beyond what is in use, so that a small pattern is seldom swept.
_OVERHEAD = 16_000  # Bytes of Python objects.
_LEAST_SHARED_VISITS = 2000  # Less work than this is over before another thread has started.
_FEW_ROUNDS = 16
_VISITS_PER_SWEEP = 1000  # For each tile. Sweeps are that rare unless the pool fills.
_COUNTING_BATCH = 1024  # Tiles.
_RARE_SAMPLES = 512  # Generations. So far apart, they are cheaper stopped for than counted.
_CURVE_ENTRIES = 1 << 13  # For one call of the kernel.


class Tiles:
    """The unbounded plane as a sparse set of tiles. Only those that change are computed."""

    name = "tiles"

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        box = cells.bounding_box
        if box and max(box.width, box.height) > _WIDEST:
            raise TooLargeError(
                "this pattern is over 2^62 cells across, too spread out for the tiles engine; "
                "use the hashlife engine"
            )
        self._planes, self._resources = automaton_of(rule).planes, resources
        self._origin = corner_for(cells)
        self._start = generation  # Also takes in the generations that are jumped.
        self._pool = new_pool(self._capacity_for(least_tiles(cells) + 1, held=0), self._planes)
        for leaves in leaves_of(cells):
            self._add(leaves)
        self._automaton = automaton_of(rule)
        self._kernel: Kernel | None = None
        self._curve: Curve = np.zeros((0, 0), np.int64)
        self._visits_per_slice = 10_000
        self._swept_at = 0
        self._set_stride(HALO)

    @property
    def generation(self) -> int:
        return self._start + self._status("age")

    @property
    def tile_count(self) -> int:
        """The tiles held, of 48 x 48 cells each. Some may have emptied since the last sweep."""
        return self._status("count") - 1

    def _status(self, name: str) -> int:
        return int(self._pool.status[name][0])

    def work(self, target: int) -> float:
        """Work towards the later generation `target`, in slices that double up to about SLICE."""
        self._keep_sums(0)
        enough = self._status("visits") + self._visits_per_slice // 2
        while (distance := target - self.generation) > 0:
            stride = self._status("stride")
            if not self._status("visited") and not self._status("restless"):
                self._start += distance - distance % (2 * stride)  # All asleep.
                if not (distance := distance % (2 * stride)):
                    break
            if (best := _stride_for(distance, stride)) != stride:
                self._set_stride(best)
            self._run(min(distance // best, 2**40))
            if self._status("visits") > enough:
                break
        return 0.0

    def record(self, target: int, samples: Samples) -> float:
        """Do as `work`, in rounds that end on every sample, while the kernel keeps count."""
        every = samples.every
        stride = next(each for each in range(HALO, 0, -1) if every % each == 0)
        if every >= _RARE_SAMPLES:
            return record_by_stopping(self, target, samples)
        if (target - self.generation) % stride:
            sample = samples.generation(samples.after(self.generation))
            return record_by_stopping(self, sample, samples)
        self._keep_sums(len(samples.tables))
        if stride != self._status("stride"):
            self._set_stride(stride)
        before, first = self.generation, samples.after(self.generation)
        self._run(min((target - before) // stride, len(self._curve)))
        rounds = self._curve[: (self.generation - before) // stride]
        sampled = rounds[(samples.generation(first) - before) // stride - 1 :: every // stride]
        for table, counts in zip(samples.tables, sampled.T, strict=True):
            table[0, first : first + len(counts)] = counts
        return 0.0

    def _keep_sums(self, columns: int) -> None:
        """Take up the kernel that keeps so many of the pool's sums, which then start out right."""
        if self._kernel is None or columns != self._curve.shape[1]:
            with off_the_clock():
                self._kernel = tile_kernel(self._automaton, host_target(), columns=columns)
            self._curve = np.zeros((columns and _CURVE_ENTRIES // columns, columns), np.int64)
            for buffer in range(2 if columns else 0):
                self._pool.sums[buffer] = self._counts(buffer)

    def _set_stride(self, stride: int) -> None:
        self._pool.status["restless"] = 2
        self._pool.status["stride"] = stride

    def _run(self, rounds: int) -> None:
        """Run at least one of `rounds`, and as many more as fit in a slice."""
        age = self._status("age")
        swept = False
        while self._run_until_full(rounds) and self._status("age") == age:
            self._make_room(grow=swept)
            swept = True
        if self._status("visits") - self._swept_at > _VISITS_PER_SWEEP * len(self._pool.places):
            self._make_room(grow=False)

    def _run_until_full(self, rounds: int) -> bool:
        """Make one call of the kernel on each thread that pays; return whether the pool filled."""
        due = self._status("count" if self._status("restless") else "visited")
        workers = min(self._resources.threads, due // LEAST_SHARE)
        if workers < 2 or due * rounds < _LEAST_SHARED_VISITS:
            workers = 1
        tickets = new_tickets(workers)
        assert self._kernel
        job = self._pool, self._kernel.address, self._start & 1, tickets
        full = False

        def task(worker: int) -> None:
            nonlocal full
            if worker:
                assist(*job, worker)
                return
            try:
                full = run_rounds(*job, self._curve, rounds, self._visits_per_slice)
            finally:
                dismiss(tickets)

        before, began = self._status("visits"), perf_counter()
        in_parallel(task, workers)
        visits = self._status("visits") - before
        if visits >= self._visits_per_slice:
            self._visits_per_slice = 1 + int(visits * min(SLICE / (perf_counter() - began), 2))
        return full

    def _add(self, leaves: Leaves) -> None:
        while (done := add_leaves(self._pool, *leaves)) < len(leaves.words):
            leaves = Leaves(leaves.columns[done:], leaves.rows[done:], leaves.words[done:])
            self._make_room(grow=True)

    def _make_room(self, *, grow: bool) -> None:
        """Free the empty tiles, and move to another pool if this one fits poorly or must grow."""
        sweep(self._pool)
        self._swept_at = self._status("visits")
        count, held = self._status("count"), len(self._pool.places)
        if grow:
            self._pool = resized(self._pool, self._capacity_for(held + 1, held))
        elif 3 * count > 2 * held and (capacity := self._affordable(count, held)) > held:
            self._pool = resized(self._pool, capacity)
        elif held > 8 * (count + _SPARE_TILES) and self._affordable(count, held) > 2 * count:
            self._pool = resized(self._pool, self._affordable(count, held))

    def _affordable(self, count: int, held: int) -> int:
        """Return the capacity for `count` tiles, beside the old pool's capacity `held`."""
        wanted = 2 * count + _SPARE_TILES
        size = bytes_per_tile(self._planes)
        if self._resources.memory is None and (wanted + held) * size < ALWAYS_FITS:
            return wanted
        limit = min((self._resources.budget - _OVERHEAD) // size, _MOST_TILES)
        # A pool of over a third of the limit leaves no room to double, so take all that is left.
        return wanted if 3 * wanted < limit - held else limit - held

    def _capacity_for(self, count: int, held: int) -> int:
        """Return what is affordable, or refuse if that is under `count`."""
        capacity = self._affordable(count, held)
        if capacity < count:
            raise TooLargeError(
                f"this pattern needs more than {size_text(self._resources.budget)} of memory in "
                "the tiles engine; allow more memory, or use the hashlife engine"
            )
        return capacity

    def _tiles(self, buffer: int) -> Words:
        """Return one buffer of every tile."""
        return self._pool.buffers[buffer, : self._status("count")]

    def _batches(self, buffer: int) -> Iterator[Words]:
        """Yield that a few tiles at a time, with the planes along axis 0."""
        tiles = self._tiles(buffer).reshape(-1, self._planes, SIDE)
        for first in range(0, len(tiles), _COUNTING_BATCH):
            yield tiles[first : first + _COUNTING_BATCH].swapaxes(0, 1)

    def _counts(self, buffer: int) -> NDArray[np.int64]:
        """Return a buffer's cells that are not in state 0, and then those in each other state."""
        counts = np.zeros(1 << self._planes, np.int64)
        for planes in self._batches(buffer):
            for state, bits in by_state(planes):
                counts[[0, state]] += int(np.bitwise_count(bits).sum())
        return counts

    def population(self) -> int:
        """Return the number of cells that are not in state 0."""
        batches = self._batches(self._status("buffer"))
        return sum(int(np.bitwise_count(occupied(planes)).sum()) for planes in batches)

    def cells(self) -> Cells:
        """Return the present generation: a bitmap if it is compact, else a quadtree."""
        x, y = (start + HALO * self._status("buffer") for start in self._origin)
        return cells_in(self._tiles(self._status("buffer")), self._pool.places, x, y)


def _stride_for(distance: int, stride: int) -> int:
    """Return the generations for the next rounds. A change of `stride` wakes every tile.

    So a short distance, which a caller is likely to ask for again, is cut into equal rounds.
    """
    for candidate in (stride, *range(HALO, 0, -1)):
        if distance % candidate == 0 and distance <= _FEW_ROUNDS * candidate:
            return candidate
    return HALO
