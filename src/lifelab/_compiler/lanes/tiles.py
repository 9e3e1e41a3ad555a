"""A tile of a board in scratch space, where the cells of asynchronous update take their turns.

The tile is copied there with its halo, so that the cache holds it. Most cells have each neighbour a
fixed distance away. For those near an edge of the board, one table for each axis says where a
place is read, and another where it is written: past a dead edge a read finds a line of zeros, and
a write that is dropped goes to a spare line.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.lanes.c_library import c_function
from lifelab._compiler.lanes.numbers import TRUTH, Element, Number, called
from lifelab._compiler.lanes.script import EDGES, Job, on_board
from lifelab._compiler.language import WORD, Pointer, Value
from lifelab._rules.graph.nodes import Offset
from lifelab._rules.program import Program

T = TypeVar("T", int, Value)


class Room(NamedTuple, Generic[T]):
    """How the scratch space is laid out, in bytes from its start. The arrays' places follow."""

    stream: T  # as in `_rules.chance`
    length_x: T  # the most cells of a tile and its halo. The zeros, then the spare line, follow.
    length_y: T
    length_z: T
    tables: T  # for each axis, a table for reading and one for writing
    table_words: T


class Piece(NamedTuple, Generic[T]):
    """A tile along one axis. Its row of words is its board, name and turns, and then these."""

    start: T
    size: T
    held_start: T  # with the halo
    held_size: T


class Tile:
    """Writes the code that loads and stores a tile, and that finds its cells."""

    def __init__(
        self, program: Program, reach: Offset, job: Pointer, room: Pointer, row: Pointer
    ) -> None:
        self._code, self._job, self._axes = job.code, job, range(program.dimensions)
        self.room = Room(*(room[place] for place in range(len(Room._fields))))
        self.board, self.name, self.turns = row[0], row[1], row[2]
        self.pieces = [
            Piece(*(row[3 + 4 * axis + part] for part in range(4))) for axis in self._axes
        ]
        self.elements = [Element.of(field.dtype) for field in program.layout.fields]
        self._arrays = [
            job[Job.SCRATCH] + room[len(Room._fields) + field]
            for field in range(len(self.elements))
        ]
        self._lengths, self._pitches = self.room[1:4], [self._code.constant(1)]
        for length in self._lengths:
            self._pitches.append(self._pitches[-1] * (length + 2))
        self.spare = self._lengths[0] + 1  # A place where anything may be written.
        self._tables = [self._listed(axis, reach[axis]) for axis in self._axes]
        # Along each axis: the halo before the tile, the first inner cell, and how many there are.
        self._halos = [piece.start - piece.held_start for piece in self.pieces]
        self._inner = [
            (reach[axis] - self._halos[axis], (piece.held_size - 2 * reach[axis]).at_least(0))
            for axis, piece in enumerate(self.pieces)
        ]

    def _listed(self, axis: int, reach: int) -> tuple[Pointer, Pointer]:
        """Fill an axis's tables for reading and writing, and return the tile's start in each."""
        job, words, piece = self._job, self.room.table_words, self.pieces[axis]
        reading = (job[Job.SCRATCH] + self.room.tables).pointer() + words * (2 * axis) + reach
        writing, side = reading + words, job[Job.SIDES + axis]
        wraps = job[Job.EDGES + axis].equals(EDGES.index("wrap"))
        zeros, pitch = self._lengths[axis], self._pitches[axis]
        with self._code.loop(piece.size + reach, start=-reach) as step:
            place = piece.start + step
            source = (wraps & (piece.size < side)).choose(place, on_board(job, axis, place))
            held = source - piece.held_start
            reading[step] = (wraps | source.below(side)).choose(held, zeros) * pitch
            writing[step] = (wraps | place.below(side)).choose(held, zeros + 1) * pitch
        return reading, writing

    def array(self, field: int) -> Pointer:
        return self._arrays[field].pointer(self.elements[field].type())

    def is_inner(self, cell: Sequence[Number]) -> Number:
        """Tell for some cells whether all their neighbours lie at their fixed distances."""
        inner = Number.constant(self._code, 1, TRUTH)
        for step, bounds in zip(cell, self._inner, strict=True):
            first, count = (Number.of(each).to(step.element) for each in bounds)
            inner &= (step >= first) & (step < first + count)
        return inner

    def inner_place(self, cell: Sequence[Number]) -> Number:
        place = Number.of(self.distance(self._halos)).to(cell[0].element) + cell[0]
        for step, pitch in zip(cell[1:], self._pitches[1:], strict=False):
            place += step * Number.of(pitch).to(step.element)
        return place

    def distance(self, offset: Sequence[Value | int]) -> Value:
        parts = (pitch * step for pitch, step in zip(self._pitches, offset, strict=False))
        return sum(parts, self._code.constant(0))

    def any_place(self, cell: Sequence[Value], offset: Offset, *, writing: bool = False) -> Value:
        tables = (both[writing] for both in self._tables)
        parts = (table[at + step] for table, at, step in zip(tables, cell, offset, strict=False))
        return sum(parts, self._code.constant(0))

    def copy(self, fields: Sequence[int], *, inwards: bool) -> None:
        """Copy the tile and its halo from the board, or back. A row may wrap round once."""
        code, job, across = self._code, self._job, self.pieces[0]
        width, left = job[Job.SIDES], on_board(job, 0, across.held_start)
        part = across.held_size.at_most(width - left)
        runs = (left, 0, part), (0, part, across.held_size - part)
        row, held = self.board, code.constant(0)
        with ExitStack() as loops:
            for axis in reversed(self._axes[1:]):
                step = loops.enter_context(code.loop(self.pieces[axis].held_size))
                place = on_board(job, axis, self.pieces[axis].held_start + step)
                row, held = row * job[Job.SIDES + axis] + place, held + step * self._pitches[axis]
            for start, skipped, count in runs:
                with code.when(count > 0):
                    for field in fields:
                        size = self.elements[field].bits // 8
                        outer = job[Job.FIRST_ARRAY + field] + (row * width + start) * size
                        inner = self._arrays[field] + (held + skipped) * size
                        to, source = (inner, outer) if inwards else (outer, inner)
                        called(
                            code, c_function("memcpy"), WORD, to.ir, source.ir, (count * size).ir
                        )
