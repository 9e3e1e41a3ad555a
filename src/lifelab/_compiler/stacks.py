"""The batch kernel: advance many boards of one size, with a board in each lane of a vector.

A *group* is as many boards as a vector has lanes. A *column* is as many cells wide as a lane has
bits, and a group lies in memory as [column, row, plane, lane]. Boards never mix, so no halo is
computed twice and no lane is shuffled, and a small group stays in cache for all its generations.

Invariant: the spare bits of the last column are 0.
"""

from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.table_steps import Form, TableStep
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

T = TypeVar("T", int, Value)
AnyCircuit = Circuit | TableStep

_UNROLL = 2  # Rows in one turn of the inner loop.


class Stack(NamedTuple, Generic[T]):
    """The kernel's arguments."""

    front: T  # address of the groups
    back: T  # as much again; after an odd number of steps, the result is here
    blank: T  # address of a column of zeros, to lie past dead edges
    boards: T
    width: T
    height: T
    wrap_x: T  # 1 to wrap, 0 for a dead edge
    wrap_y: T
    parity: T  # of the generation in `front`
    steps: T
    populations: T  # address for the first board's population after the first step
    populations_stride: T  # entries from one board's to the next one's
    tables: T  # if the rules are data, the address of their entries: [group, entry, lane]


class Variant(NamedTuple):
    """What a kernel is specialised for."""

    bits: int  # in a lane: 16, 32 or 64
    ragged: bool  # the last column has spare bits
    counting: bool  # write the populations; a column's must fit in a lane


@lru_cache(maxsize=256)
def stack_kernel(rule: Automaton | Form, target: Target, variant: Variant) -> Kernel:
    """Return a kernel that takes the fields of a Stack, for one rule or for tables of a form."""
    code = Code("advance_stack", target, len(Stack._fields))
    stack = Stack(*code.arguments)
    writer = _Group(code, stack, variant, 1 if isinstance(rule, Form) else rule.planes)
    with code.loop(stack.boards, step=writer.lanes) as first, code.loop(stack.steps) as age:
        group, swapped = first // writer.lanes, (age & 1).equals(1)
        source = swapped.choose(stack.back, stack.front) + group * writer.size
        result = swapped.choose(stack.front, stack.back) + group * writer.size
        turns: list[AnyCircuit] = []
        if isinstance(rule, Form):
            turns += [TableStep(rule, stack.tables.pointer(writer.vector) + group * rule.value)]
        else:
            turns += circuits(rule, ternary=target.ternary)
        for circuit in code.each_parity(turns, stack.parity + age):
            populations = writer.step(circuit, source, result)
            if variant.counting:
                writer.record(populations, first, age)
    return code.compile()


class _Group:
    """Writes the code that steps one group. Addresses and sizes are in bytes."""

    def __init__(self, code: Code, stack: Stack[Value], variant: Variant, planes: int) -> None:
        self.code, self.stack, self.variant, self.planes = code, stack, variant, planes
        self.lanes = code.target.lanes * 64 // variant.bits
        self.vector = ir.VectorType(ir.IntType(variant.bits), self.lanes)
        self.zero = code.constant(0, self.vector)
        self.columns = (stack.width + variant.bits - 1) // variant.bits
        self.pitch = stack.height * planes * code.target.lanes * 8
        self.size = self.columns * self.pitch
        self.spare = (
            self.columns * variant.bits - stack.width if variant.ragged else code.constant(0)
        )

    def _in_every_lane(self, number: Value) -> Value:
        return self.zero.like(number.resized(self.vector.element))

    def step(self, circuit: AnyCircuit, source: Value, result: Value) -> Value:
        """Advance by one generation, and return the new populations."""
        code, stack = self.code, self.stack
        wraps, last = stack.wrap_x.equals(1), self.columns - 1
        populations = Variable(code.constant(0, ir.VectorType(WORD, self.lanes)))
        with code.loop(self.columns) as index:
            here = source + index * self.pitch
            round_west = wraps.choose(source + last * self.pitch, stack.blank)
            round_east = wraps.choose(source, stack.blank)
            west = (index > 0).choose(here - self.pitch, round_west)
            east = (index < last).choose(here + self.pitch, round_east)
            gaps = [(index > 0).choose(0, self.spare), (index < last).choose(0, self.spare)]
            population = self._step_column(
                circuit,
                [address.pointer(self.vector) for address in (west, here, east)],
                [self._in_every_lane(gap) for gap in gaps],
                (result + index * self.pitch).pointer(self.vector),
            )
            populations.value += population.resized(populations.value.type)
        return populations.value

    def _step_column(
        self, circuit: AnyCircuit, columns: list[Pointer], gaps: list[Value], result: Pointer
    ) -> Value:
        """Step the middle of three columns. `gaps` are the spare bits to its west and east."""
        code, last = self.code, self.stack.height - 1
        population, on_board = Variable(self.zero), ~self.zero >> gaps[1]

        def write(y: Value, below: list[Value]) -> None:
            above, middle = ([variable.value for variable in row] for row in carried)
            cells = [columns[1][y * self.planes + plane] for plane in range(self.planes)]
            occupied = self.zero
            for plane, new in enumerate(circuit.step(code.gate, (above, middle, below), cells)):
                kept = new & on_board if self.variant.ragged else new
                result[y * self.planes + plane] = kept
                occupied |= kept
            if self.variant.counting:
                population.value += code.intrinsic("llvm.ctpop", occupied)
            for variable, value in zip(carried[0] + carried[1], middle + below, strict=True):
                variable.value = value

        def past_edge(row: list[Value]) -> list[Value]:
            return [self.stack.wrap_y.equals(1).choose(signal, 0) for signal in row]

        top, bottom = (self._read(circuit, columns, gaps, y) for y in (code.constant(0), last))
        carried = [[Variable(signal) for signal in row] for row in (past_edge(bottom), top)]
        unrolled = last // _UNROLL * _UNROLL
        with code.loop(unrolled, step=_UNROLL) as first:
            for y in (first + offset for offset in range(_UNROLL)):
                write(y, self._read(circuit, columns, gaps, y + 1))
        with code.loop(last, start=unrolled) as y:
            write(y, self._read(circuit, columns, gaps, y + 1))
        write(last, past_edge(top))
        return population.value

    def _read(
        self, circuit: AnyCircuit, columns: list[Pointer], gaps: list[Value], y: Value
    ) -> list[Value]:
        """Return a circuit's row for row `y` of the middle column."""
        gate, top = self.code.gate, self.variant.bits - 1
        before, centre, after = (
            circuit.indicators(
                gate, [column[y * self.planes + plane] for plane in range(self.planes)]
            )
            for column in columns
        )
        west, east = [], []
        for left, indicator, right in zip(before, centre, after, strict=True):
            if self.variant.ragged:
                west.append((left << gaps[0]).funnel(indicator, top))
                east.append(indicator >> 1 | right << top - gaps[1])
            else:
                west.append(left.funnel(indicator, top))
                east.append(indicator.funnel(right, 1))
        return circuit.row(gate, west, centre, east)

    def record(self, populations: Value, first: Value, age: Value) -> None:
        """Write a generation's populations, for the group that starts at board `first`."""
        stack = self.stack
        table = stack.populations.pointer() + age
        # Lanes past the last board write to its entry, and its own lane then writes over them.
        for lane in reversed(range(self.lanes)):
            board = (first + lane).at_most(stack.boards - 1)
            table[board * stack.populations_stride] = populations.lane(lane)
