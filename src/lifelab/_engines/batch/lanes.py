"""Run small boards side by side, one in each lane of a vector, on the `stacks` kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import pack, unpack
from lifelab._cells.states import States
from lifelab._compiler.stacks import Stack, Variant, stack_kernel
from lifelab._compiler.targets import host_target
from lifelab._engines.batch.grouping import Grouping
from lifelab._engines.batch.run import Record, Run, Task
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div
from lifelab._rules import automaton_of

Groups = NDArray[np.unsignedinteger]  # [group, column, row, plane, lane]

_GATES_PER_CALL = 1 << 24  # A few milliseconds.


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
