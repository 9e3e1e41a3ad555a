"""Run small boards side by side, one in each lane of a vector, on the `stacks` kernel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import pack, unpack
from lifelab._cells.states import States
from lifelab._compiler.circuit import has_circuits
from lifelab._compiler.stacks import Stack, Variant, stack_kernel
from lifelab._compiler.targets import host_target
from lifelab._engines.batch.run import Record, Run, Task
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div
from lifelab._rules import automaton_of

Groups = NDArray[np.unsignedinteger]  # [group, column, row, plane, lane]

_VECTORS_PER_JOB = 1 << 12  # Or one group, if that is more.
_GATES_PER_CALL = 1 << 24  # A few milliseconds.
_CACHE = 1 << 19  # Bytes of a group that, with its back copy, stays in the second-level cache.
_LARGEST_GROUP = 1 << 23  # Bytes.
_BOARD_CALL_COST = 1 << 15  # A call of the dense engine takes as long as stepping so many vectors.


class Grouping(NamedTuple):
    """One way to lay a stack across vector lanes."""

    bits: int  # in a lane
    lanes: int
    groups: int
    vectors: int  # in a group

    @classmethod
    def if_faster(cls, run: Run, workers: int) -> "Grouping | None":
        """Return the best way, if the kernel serves the run and would beat the dense engine."""
        if run.form:
            return cls.best(run)
        if run.rule.grid or not has_circuits(automaton_of(run.rule)):
            return None
        best = cls.best(run)
        return best if best._beats_dense(run, workers) else None

    @classmethod
    def best(cls, run: Run) -> "Grouping":
        """Return the way that takes the fewest vectors, and among those the widest lanes."""
        boards, (_, _, width, height) = len(run.states), run.box
        ways = []
        for bits in (64, 32, 16):
            lanes = host_target().lanes * 64 // bits
            if height * bits < 1 << bits:  # A lane can hold the population of its column.
                vectors = ceil_div(width, bits) * height * automaton_of(run.rule).planes
                ways.append(cls(bits, lanes, ceil_div(boards, lanes), vectors))
        return min(ways, key=lambda way: way.groups * way.vectors)

    @property
    def fits(self) -> bool:
        """Whether a group is small enough for the kernel to be worth running."""
        return self._size <= _LARGEST_GROUP

    @property
    def _size(self) -> int:
        return self.vectors * self.lanes * self.bits // 8

    def _beats_dense(self, run: Run, workers: int) -> bool:
        """Compare a generation's cost in the two kernels, in steps of a vector."""
        boards, height, width = run.states.shape
        if run.record in (Record.STATES, Record.COUNTS) and boards < self.lanes:
            return False  # Empty lanes would be unpacked or counted at every generation.
        together = (
            ceil_div(self.groups, workers) * self.vectors * (1 if self._size <= _CACHE else 2)
        )
        planes = automaton_of(run.rule).planes
        with_halo = (width + 64) * (height + 64) * planes // (self.lanes * self.bits)
        steps_per_call = max(run.steps, 1) if run.record is Record.FINAL else 1
        alone = with_halo / workers + (8 * with_halo + _BOARD_CALL_COST) / steps_per_call
        return bool(self.fits and together <= boards * alone)

    def parts(self, boards: int, workers: int) -> list[slice]:
        """Return the boards of each job."""
        size = self.lanes * max(1, min(_VECTORS_PER_JOB // self.vectors, self.groups // workers))
        return [slice(start, start + size) for start in range(0, boards, size)]


def across_lanes(run: Run, part: slice, grouping: Grouping, result: NDArray[Any]) -> Task:
    """Run some groups of boards on the batch kernel."""
    boards, (_, _, width, height), automaton = len(result), run.box, automaton_of(run.rule)
    front = _packed(run.states[part].reshape(boards, height, width), automaton.planes, grouping)
    back, blank = (aligned_zeros(array.shape, front.dtype) for array in (front, front[0, 0]))
    tables = blank if run.tables is None else _in_lanes(run.tables[part], grouping)
    counting = run.record is Record.POPULATIONS
    variant = Variant(grouping.bits, width % grouping.bits != 0, counting)
    kernel = stack_kernel(run.form or automaton, host_target(), variant)

    def record(where: NDArray[Any]) -> None:
        if run.record in (Record.FINAL, Record.STATES):
            where[:] = _unpacked(front)[:boards, :, :width].reshape(where.shape)
        else:
            counts = run.counted(np.moveaxis(front, 3, 0), axes=(1, 2))
            where[:] = counts.reshape(-1, *where.shape[1:])[:boards]

    stops_each_step = run.record in (Record.STATES, Record.COUNTS)
    gates_per_step = int(run.gates) * len(front) * (grouping.vectors + grouping.lanes)
    steps_per_call = 1 if stops_each_step else _GATES_PER_CALL // gates_per_step + 1
    if run.record is not Record.FINAL:
        record(result[:, 0])
    for generation in range(0, run.steps, steps_per_call):
        stack = Stack(
            front=front.ctypes.data,
            back=back.ctypes.data,
            blank=blank.ctypes.data,
            boards=boards,
            width=width,
            height=height,
            wrap_x=int(run.wraps[0]),
            wrap_y=int(run.wraps[-1]),
            phase=generation % 2,
            steps=min(steps_per_call, run.steps - generation),
            populations=result[:, generation + 1 :].ctypes.data if counting else 0,
            populations_stride=result.shape[1],
            tables=tables.ctypes.data,
        )
        kernel(*stack)
        if stack.steps % 2:
            front, back = back, front
        if stops_each_step:
            record(result[:, generation + 1])
        yield boards * stack.steps
    if run.record is Record.FINAL:
        record(result)


def _in_lanes(tables: States, grouping: Grouping) -> Groups:
    """Return each board's entries as its lane of [group, parity, entry, lane]: 0 or all ones."""
    groups = np.pad(tables, [(0, -len(tables) % grouping.lanes), (0, 0), (0, 0)])
    entries = np.moveaxis(groups.reshape(-1, grouping.lanes, *tables.shape[1:]), 1, -1)
    result = aligned_zeros(entries.shape, np.dtype(f"u{grouping.bits // 8}"))
    result -= entries
    return result


def _packed(states: States, planes: int, grouping: Grouping) -> Groups:
    """Return the boards as groups, filled up with empty boards and columns."""
    boards, height, width = states.shape
    bits, lanes = grouping.bits, grouping.lanes
    groups, columns = ceil_div(boards, lanes), ceil_div(width, bits)
    whole = states
    if (boards, width) != (groups * lanes, columns * bits):
        whole = np.zeros((groups * lanes, height, columns * bits), np.uint8)
        whole[:boards, :, :width] = states
    result = aligned_zeros((groups, columns, height, planes, lanes), np.dtype(f"u{bits // 8}"))
    rows = pack(whole.reshape(-1), planes).view(result.dtype)
    result[:] = rows.reshape(planes, groups, lanes, height, columns).transpose(1, 4, 3, 0, 2)
    return result


def _unpacked(packed: Groups) -> States:
    """Return the boards of some groups, with what filled them up."""
    groups, _, height, planes, lanes = packed.shape
    octets = packed.transpose(3, 0, 4, 2, 1).copy().view(np.uint8).reshape(planes, -1)
    return unpack(octets).reshape(groups * lanes, height, -1)
