"""Run small boards side by side, one in each lane of a vector, on the `stacks` kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import pack, unpack
from lifelab._cells.states import States
from lifelab._compiler.stacks import Stack, Variant, stack_kernel
from lifelab._compiler.table_steps import Form
from lifelab._compiler.targets import host_target
from lifelab._engines.batch.grouping import Grouping, gates_of
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part, count_packed
from lifelab._engines.protocol import Samples
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div

Groups = NDArray[np.unsignedinteger]  # [group, column, row, plane, lane]

_GATES_PER_CALL = 1 << 24  # A few milliseconds.
_LONGEST_COUNTED = 32  # Between samples that are further apart, stopping costs less than counting.


class LanesPart(Part):
    """Some groups of boards, under one rule or under a table each."""

    def __init__(self, grouping: Grouping, tables: States | None, job: Job) -> None:
        _, _, self._width, self._height = job.box
        self._boards, self._generation = job.boards, job.generation
        self._wraps = job.edges[0] == "wrap", job.edges[-1] == "wrap"
        self._rule = job.automaton if tables is None else Form(tables.shape[-1])
        planes = 1 if isinstance(self._rule, Form) else self._rule.planes
        states = job.arrays[0].reshape(job.boards, self._height, self._width)
        self._front = front = _packed(states, planes, grouping)
        self._back, self._blank = (aligned_zeros(a.shape, a.dtype) for a in (front, front[0, 0]))
        self._tables = self._blank if tables is None else _in_lanes(tables, grouping)
        self._variant = Variant(grouping.bits, self._width % grouping.bits != 0, counting=False)
        gates = int(gates_of(self._rule)) * len(front) * (grouping.vectors + grouping.lanes)
        self._steps_per_call = _GATES_PER_CALL // gates + 1

    @property
    def generation(self) -> int:
        return self._generation

    def work(self, target: int) -> float:
        self._run(min(self._steps_per_call, target - self._generation), None)
        return 0

    def take(self, kind: Kind, outs: list[Any]) -> None:
        if kind is Kind.BOARDS:
            (out,) = outs
            out[...] = _unpacked(self._front)[: self._boards, :, : self._width].reshape(out.shape)
        else:
            count_packed(np.moveaxis(self._front, 3, 0), (1, 2), outs)

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        if kind is not Kind.TOTALS or samples.every > _LONGEST_COUNTED:
            super().record(kind, target, samples)
            return
        first, steps = samples.after(self._generation), target - self._generation
        table, steps = samples.tables[0][:, first:], min(steps, self._steps_per_call)
        if samples.every == 1:
            self._run(steps, table)
            return
        skipped = samples.generation(first) - self._generation - 1
        populations = np.empty((self._boards, steps), np.int64)
        self._run(steps, populations)
        wanted = populations[:, skipped :: samples.every]
        table[:, : wanted.shape[1]] = wanted

    def _run(self, steps: int, populations: NDArray[np.int64] | None) -> None:
        """Take some steps, and write any populations as [board, step]."""
        variant = self._variant._replace(counting=populations is not None)
        stack = Stack(
            front=self._front.ctypes.data,
            back=self._back.ctypes.data,
            blank=self._blank.ctypes.data,
            boards=self._boards,
            width=self._width,
            height=self._height,
            wrap_x=int(self._wraps[0]),
            wrap_y=int(self._wraps[1]),
            parity=self._generation % 2,
            steps=steps,
            populations=0 if populations is None else populations.ctypes.data,
            populations_stride=0 if populations is None else populations.strides[0] // 8,
            tables=self._tables.ctypes.data,
        )
        stack_kernel(self._rule, host_target(), variant)(*stack)
        if steps % 2:
            self._front, self._back = self._back, self._front
        self._generation += steps


def _in_lanes(tables: States, grouping: Grouping) -> Groups:
    """Return each board's entries as its lane of [group, entry, lane]: 0 or all ones."""
    groups = np.pad(tables, [(0, -len(tables) % grouping.lanes), (0, 0)])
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
