"""All that a stage needs to know beside its phases: the boards' shape, edges, chance and arrays."""

import ctypes
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifelab._compiler.lanes.script import AXES, EDGES, Job
from lifelab._compiler.targets import Target
from lifelab._host.alignment import aligned_zeros
from lifelab._rules.chance import PHASE_SHIFT, REPEAT_SHIFT, Chance, sweep_key
from lifelab._rules.layout import Layout
from lifelab._rules.program import Program

Array: TypeAlias = NDArray[Any]
Work: TypeAlias = Iterator[float]  # Each item takes a short while, and is the share that is done.


class Shape(NamedTuple):
    """A stack of boards. Each tuple has an item for each of `AXES`."""

    dimensions: int
    sides: tuple[int, ...]
    edges: tuple[str, ...]

    @classmethod
    def of(cls, array: Array, edges: Sequence[str]) -> "Shape":
        dimensions = array.ndim - 1
        edges = (*edges[:dimensions], *["dead"] * (AXES - dimensions))
        return cls(dimensions, (*array.shape[::-1], 1, 1)[:AXES], edges)

    @property
    def boards(self) -> int:
        return self.sides[self.dimensions]

    @property
    def cells(self) -> int:
        """Those of one board."""
        return math.prod(self.sides[: self.dimensions])

    @property
    def pitches(self) -> list[int]:
        return [math.prod(self.sides[:axis]) for axis in range(AXES)]

    def on_board(self, axis: int, places: Any) -> Array:
        """Return where some places take their cells from. Those past a dead edge stay there."""
        side, edge = self.sides[axis], self.edges[axis]
        if edge == "reflect":
            return np.asarray(np.minimum(places % (2 * side), (-1 - places) % (2 * side)))
        return np.asarray(places % side if edge == "wrap" else places)


class Arrays:
    """The fields of the last whole generation, and of the one that is being made from it."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.whole, self.now = list(arrays), list(arrays)
        self._spare: list[list[Array]] = [[] for _ in arrays]

    def fresh(self, field: int) -> Array:
        """Return an array for a field, which holds anything."""
        return self._spare[field].pop() if self._spare[field] else np.empty_like(self.now[field])

    def release(self, field: int, array: Array) -> None:
        if array is not self.whole[field] and array is not self.now[field]:
            self._spare[field].append(array)

    def replace(self, field: int, array: Array) -> None:
        old, self.now[field] = self.now[field], array
        self.release(field, old)

    def copy(self, field: int) -> Array:
        np.copyto(copy := self.fresh(field), self.now[field])
        return copy

    def writable(self, field: int) -> Array:
        """Return a field, to be changed in place."""
        if self.now[field] is self.whole[field]:
            self.now[field] = self.copy(field)
        return self.now[field]

    def finish(self) -> None:
        """Take what has been made as a whole generation."""
        before, self.whole = self.whole, list(self.now)
        for field, array in enumerate(before):
            self.release(field, array)

    def abandon(self) -> None:
        for field, array in enumerate(self.whole):
            self.replace(field, array)


class Horizon(NamedTuple):
    """Which cells of a pieced board its false seams have yet to spoil. Only their faults count."""

    program: Program
    start: int  # The generation of the margins.
    margins: tuple[Array, ...]  # as in `Chance`

    def true_after(self, axis: int, generation: int, number: int, colour: int) -> Array:
        """Tell, for each place on an axis, whether one sweep of a phase gives its true value."""
        *earlier, phase = self.program.phases[: number + 1]
        spoilt = (generation - self.start) * self.program.reach[axis]
        spoilt += sum(each.reach[axis] for each in earlier)
        spoilt += (colour + 1) * max(abs(offset[axis]) for offset in phase.cells)
        return self.margins[axis] >= spoilt


class World:
    """One run. Its `layout` may have more fields than the rule's, which hold partial results."""

    def __init__(
        self,
        layout: Layout,
        shape: Shape,
        parameters: Sequence[Mapping[str, float]],
        chance: Chance,
        target: Target,
        threads: int,
        corner: tuple[int, int] | None = None,
        horizon: Horizon | None = None,
    ) -> None:
        self.layout, self.shape, self.target, self.threads = layout, shape, target, threads
        self.parameters, self.names = parameters, tuple(sorted(parameters[0]))
        self.values = np.array([[each[name] for name in self.names] for each in parameters], float)
        self.key, self.horizon = chance.key(), horizon
        self.firsts = [*map(signed, corner or (0, 0)), 0, 0]
        self.firsts[AXES - 1 if corner else shape.dimensions] = chance.board
        self.tables = [np.ascontiguousarray(each, np.int64) for each in chance.places or ()]

    def coordinates(self, axis: int, places: Any) -> Array:
        """Return what `position` is for some places on an axis."""
        places = self.shape.on_board(axis, places)
        if axis >= len(self.tables):
            return np.asarray(places + self.firsts[axis])
        nearest = np.clip(places, 0, self.shape.sides[axis] - 1)
        return np.asarray(self.tables[axis][nearest] + (places - nearest))

    def sweep_key(self, board_place: int, moment: "Moment", phase: int) -> Array:
        """Return the key that a phase draws with, on the board with that place in its key."""
        key = np.append(self.key[:2], np.uint64(board_place % 2**64))
        return sweep_key(key, moment.generation, moment.stream(phase))

    def is_pieced(self, axis: int) -> bool:
        """Tell whether the board is only a part of a larger one along an axis."""
        return axis < len(self.tables)

    def parameters_of(self, board: int) -> Mapping[str, float]:
        return self.parameters[board % len(self.parameters)]

    def naming(self, board: int) -> str:
        """Return how a message says which board it means."""
        number = board + self.firsts[self.shape.dimensions]
        return f" of board {number}" if self.shape.boards > 1 or number else ""


class Jobs:
    """A stage's `Job` for each thread, with its scratch space. They are made as they are needed."""

    def __init__(self, world: World, scratch_size: int, arrays: int) -> None:
        self._scratch_size, self._jobs, self._scratch = scratch_size, list[Array](), list[Array]()
        self._steady = words = np.zeros(Job.FIRST_ARRAY + 2 * arrays, np.int64)
        step = len(world.names) * (len(world.parameters) > 1)
        words[Job.PARAMETERS : Job.KEY] = world.values.ctypes.data, step, arrays
        words[Job.KEY : Job.SIDES] = world.key[:2].view(np.int64)
        words[Job.SIDES : Job.FIRSTS] = *world.shape.sides, *map(EDGES.index, world.shape.edges)
        words[Job.FIRSTS : Job.TABLES] = world.firsts
        for axis, table in enumerate(world.tables):
            words[Job.TABLES + axis] = table.ctypes.data

    def first(self, count: int) -> list[Array]:
        while len(self._jobs) < count:
            self._scratch.append(aligned_zeros((self._scratch_size,), np.uint8))
            self._jobs.append(self._steady.copy())
            self._jobs[-1][Job.SCRATCH] = address(self._scratch[-1])
        return self._jobs[:count]


class Moment(NamedTuple):
    """When a stage runs."""

    generation: int
    repeat: int = 0  # the times that it has already run in this generation

    def stream(self, phase: int) -> int:
        """Return the stream of `_rules.chance` for a phase's number."""
        return (phase << PHASE_SHIFT) + (self.repeat << REPEAT_SHIFT)


class Stage(Protocol):
    """A part of a step."""

    @property
    def written(self) -> Sequence[int]:
        """The fields that it may change."""

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        """Take `arrays.now` on. The work may be dropped at any item."""


def address(array: Array) -> int:
    """Return `array.ctypes.data` in a third of the time, for a writable, contiguous array."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]


def signed(number: int) -> int:
    """Return the lowest 64 bits of a number, as int64 holds them."""
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)
