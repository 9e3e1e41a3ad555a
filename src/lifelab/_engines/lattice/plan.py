"""Some sweeps on some blocks, with the scripts for each errand. Runs of one shape share a plan."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from lifelab._compiler.lanes.script import AXES
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._compiler.lanes.tally import tally_of
from lifelab._compiler.targets import Target
from lifelab._engines.lattice.blocks import Blocks, reach_of
from lifelab._engines.lattice.room import Room
from lifelab._engines.lattice.scripts import Script, Span
from lifelab._engines.lattice.world import Array, Shape, address
from lifelab._host.counts import ceil_div
from lifelab._rules.chance import PHASE_SHIFT
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node
from lifelab._rules.layout import Layout


class Way(NamedTuple):
    """Some sweeps, compiled for cells that are held in this layout."""

    sweeps: tuple[Sweep, ...]
    phases: tuple[int, ...]  # the number of each one's
    layout: Layout


class Errand(NamedTuple):
    """What a pass does to each block."""

    depth: int = 1  # generations, or passes of until_stable
    terms: tuple[Node, ...] = ()  # to be tallied
    every: int = 1  # generations from one tally to the next
    # The generation stands still, and the last pass's changes are tallied: all of them, and then
    # those that can reach the next block, before and after along each axis.
    settling: bool = False
    marking: bool = False
    keeping: bool = False  # The block is copied as it is.

    @property
    def tallies(self) -> tuple[int, int]:
        """How many tallies each block takes, and of how many terms."""
        return (
            (1 + 2 * (AXES - 1), 1)
            if self.settling
            else (max(self.depth // self.every, 1), len(self.terms))
        )


class Plan:
    """A block takes the first of one or two `ways` that does not fault. The last is the board's."""

    def __init__(self, ways: Sequence[Way], shape: Shape, blocks: Blocks, target: Target) -> None:
        self._shape, self._target, self._layout = shape, target, ways[-1].layout
        self._rooms = {way: Room(way.sweeps, way.layout, shape, blocks) for way in ways}
        self.blocks, self.reach = blocks, reach_of(ways[-1].sweeps)
        self.scratch_size = max(room.size for room in self._rooms.values())
        self.written = sorted({field for sweep in ways[-1].sweeps for field in sweep.written})
        self.counts = list(map(ceil_div, shape.sides, blocks.sizes))
        self.total = math.prod(self.counts)
        self._tables: dict[Errand, tuple[Array, list[Array]]] = {}

    def table(self, errand: Errand) -> int:
        """Return the address of the table of blocks, each with its scripts for an errand."""
        if errand not in self._tables:
            self._tables.setdefault(errand, self._table(errand))
        return address(self._tables[errand][0])

    def _table(self, errand: Errand) -> tuple[Array, list[Array]]:
        """Return the table, and the scripts that it points to."""
        kinds, kind_of = zip(
            *(self._spans(axis, errand.depth) for axis in reversed(range(AXES))), strict=True
        )
        kept, columns = [], []
        for way in self._rooms:
            scripts = [self._script(way, spans[::-1], errand) for spans in product(*kinds)]
            addresses = np.reshape([*map(address, scripts)], [*map(len, kinds)])
            columns.append(addresses[np.ix_(*kind_of)].ravel())
            kept += scripts
        columns += [np.zeros(self.total, np.int64)] * (2 - len(columns))
        corners = np.indices(self.counts[::-1]).reshape(AXES, -1)[::-1].T * self.blocks.sizes
        columns += np.arange(self.total), corners @ self._shape.pitches, corners
        return np.ascontiguousarray(np.column_stack(columns), np.int64), kept

    def _spans(self, axis: int, depth: int) -> tuple[list[Span], list[int]]:
        """Return the different spans along an axis, and which of them each block has."""
        size, side, edge = self.blocks.sizes[axis], self._shape.sides[axis], self._shape.edges[axis]
        spans = (
            Span.of(at, size, depth * self.reach[axis], side, edge) for at in range(0, side, size)
        )
        kinds: dict[Span, int] = {}
        kind_of = [kinds.setdefault(span, len(kinds)) for span in spans]
        return list(kinds), kind_of

    def _script(self, way: Way, spans: Sequence[Span], errand: Errand) -> Array:
        script = Script(self._rooms[way], self._layout, self._shape, spans, self._target)
        if errand.keeping:
            script.keep(self.written)
        else:
            self._write_passes(script, way, errand)
        return np.array([*script.words, 0], np.int64)

    def _write_passes(self, script: Script, way: Way, errand: Errand) -> None:
        fields, dimensions = len(way.layout.fields), self._shape.dimensions
        terms = (_changed(way.layout, self.written),) if errand.settling else errand.terms

        def tally(number: int, axis: int = 0, rim: int = 0) -> None:
            routine = tally_of(terms, 2 * fields, dimensions, self._rooms[way].lanes, self._target)
            script.tally(routine, number * self.blocks.sizes[dimensions] * len(terms), axis, rim)

        read = {field for sweep in way.sweeps for field in sweep.reaches}
        script.load(
            range(fields) if errand.terms else sorted(read.union(self.written * errand.settling))
        )
        for turn in range(errand.depth):
            if errand.settling and turn == errand.depth - 1:
                script.remember(self.written)
            age, repeat = (0, turn) if errand.settling else (turn, 0)
            for sweep, phase in zip(way.sweeps, way.phases, strict=True):
                script.sweep(sweep, phase << PHASE_SHIFT, age, repeat, errand.marking)
            if errand.terms and (turn + 1) % errand.every == 0:
                tally(turn // errand.every)
        if errand.settling or not errand.depth:
            tally(0)
        for side in range(2 * dimensions * errand.settling):
            axis, halo = side // 2, self.reach[side // 2] * self.blocks.depth
            if halo and self.counts[axis] > 1:
                tally(1 + side, axis, -halo if side % 2 else halo)
        script.store(self.written if errand.depth else ())


plan_for = lru_cache(maxsize=32)(Plan)


def _changed(layout: Layout, fields: Sequence[int]) -> Node:
    """Return whether a cell differs from the one that the script remembers."""
    twice, count = Layout(layout.fields * 2), len(layout.fields)
    same = (
        build.equal(build.read(twice, each), build.read(twice, each + count)) for each in fields
    )
    return build.any_of(map(build.not_, same))
