"""Repeat a stencil's kernel on the blocks of a board that may still change, and on no others.

In a *round*, each block that is due goes from the front board to the back, and the two then swap.
Wherever they differ, every block within a halo of the difference is due in the next round.

Invariant: a block that is not due is the same on both boards, and another round would leave it so.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.draws import any_set
from lifelab._compiler.geometry import Layout, Region, Variant
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.rows import ceil_divide
from lifelab._compiler.targets import Kernel, Target

T = TypeVar("T", int, Value)

DUE, ROUNDS = 0, 1  # Places in the agenda. A list of blocks for each parity of round follows.
AGENDA_HEAD, AGENDA_PER_BLOCK = 2, 3  # After those comes the last round that each was due in.

_FAR = 1 << 60


class Rounds(NamedTuple, Generic[T]):
    """How a board is settled. The kernel is given the address of these numbers."""

    kernel: T  # the address of the stencil's
    depth: T  # generations in a round
    planes: T
    blocks: T
    most_due: T  # With more, a round is better taken whole.
    halo_x: T
    halo_y: T
    halo_z: T
    wrap_x: T
    wrap_y: T
    wrap_z: T


@cache
def settling_kernel(target: Target) -> Kernel:
    """Return kernel(front, back, scratch, layout, rounds, agenda, generation, whole, visits).

    It takes rounds until it has made so many visits to blocks, and returns their number. With
    `whole`, the caller has already written the first round of every block to the back board.
    """
    code = Code("settle", target, 9)
    one, other, scratch, numbers, given, address, generation, whole, most_visits = code.arguments
    layout, agenda = Layout.at(numbers.pointer()), address.pointer()
    plan = Rounds(*(given.pointer()[field] for field in range(len(Rounds._fields))))
    signature = ir.FunctionType(WORD, [WORD] * 8)
    stencil = code.builder.inttoptr(plan.kernel.ir, signature.as_pointer())
    taken, visits = Variable(code.constant(0)), Variable(code.constant(0))

    def goes_on() -> Value:
        wanted = (agenda[DUE] - 1).below(plan.most_due) & (visits.value < most_visits)
        return taken.value.equals(0) | wanted

    with code.repeat_while(goes_on):
        swapped, done = (taken.value & 1).equals(1), taken.value < whole
        front, back = swapped.choose(other, one), swapped.choose(one, other)
        due, listed = done.choose(plan.blocks, agenda[DUE]), _list(agenda, plan)
        agenda[DUE], agenda[ROUNDS] = 0, agenda[ROUNDS] + 1
        with code.loop(due) as index:
            block = done.choose(index, listed[index])
            with code.when(~done):
                job = front, back, scratch, numbers, block, plan.depth, generation, index.like(1)
                code.builder.call(stencil, [each.ir for each in job])
            region = Region(layout, Variant(), block)
            _mark_round(region, plan, agenda, front.pointer(), back.pointer())
        taken.value += 1
        visits.value += due
    return code.compile(taken.value)


def _list(agenda: Pointer, plan: Rounds[Value]) -> Pointer:
    return agenda + (agenda[ROUNDS] & 1) * plan.blocks + AGENDA_HEAD


def _mark_round(
    region: Region, plan: Rounds[Value], agenda: Pointer, old: Pointer, new: Pointer
) -> None:
    """Make due every block that is within a halo of a change in this one."""
    code, spans = region.code, _changes(region, plan.planes, old, new)
    with (
        code.when(spans[0][0] <= spans[0][1]),
        _blocks_near(region, plan, 2, *spans[2]) as z,
        _blocks_near(region, plan, 1, *spans[1]) as y,
        _blocks_near(region, plan, 0, *spans[0]) as x,
    ):
        block = (z * region.counts[1] + y) * region.counts[0] + x
        last_due = agenda + plan.blocks * 2 + AGENDA_HEAD + block
        with code.when(last_due[0].differs(agenda[ROUNDS])):
            last_due[0] = agenda[ROUNDS]
            _list(agenda, plan)[agenda[DUE]] = block
            agenda[DUE] += 1


def _changes(region: Region, planes: Value, old: Pointer, new: Pointer) -> list[list[Value]]:
    """Return the first and the last x, y and z, from the corner, at which two boards differ."""
    code, (width, height, layers), lanes = region.code, region.size, region.code.target.lanes
    spans = [[Variable(code.constant(end)) for end in (_FAR, -1)] for _ in range(3)]

    def note(axis: int, first: Value, last: Value) -> None:
        least, most = spans[axis]
        least.value, most.value = least.value.at_most(first), most.value.at_least(last)

    with code.loop(ceil_divide(width, 64), step=lanes) as word, code.loop(layers) as z:
        wanted, column = region.own_lanes(word)[0], Variable(code.constant(0, code.vector))
        with code.loop(planes) as plane:
            boards = [region.own_words(each, plane, word.like(0), z) + word for each in (old, new)]
            with code.loop(height) as y:
                before, after = ((b + y * region.rows.stride).load_where(wanted) for b in boards)
                column.value |= before ^ after
                differs = any_set(before ^ after)
                note(1, differs.choose(y, _FAR), differs.choose(y, -1))
        with code.when(any_set(column.value)):
            changed = column.value.differs(0).bits_as(ir.IntType(lanes)).resized(WORD)
            first, last = _lowest_bit(changed), _highest_bit(changed)
            left, right = (
                _lowest_bit(column.value.lane(first)),
                _highest_bit(column.value.lane(last)),
            )
            note(0, (word + first) * 64 + left, (word + last) * 64 + right)
            note(2, z, z)
    return [[end.value for end in span] for span in spans]


def _lowest_bit(word: Value) -> Value:
    return word.code.call("llvm.cttz.i64", WORD, word.ir, ir.Constant(ir.IntType(1), 1))


def _highest_bit(word: Value) -> Value:
    return 63 - word.code.call("llvm.ctlz.i64", WORD, word.ir, ir.Constant(ir.IntType(1), 1))


@contextmanager
def _blocks_near(
    region: Region, plan: Rounds[Value], axis: int, first: Value, last: Value
) -> Iterator[Value]:
    """Loop over the blocks along an axis that lie within a halo of some of this one's cells."""
    halo = (plan.halo_x, plan.halo_y, plan.halo_z)[axis]
    wraps = (plan.wrap_x, plan.wrap_y, plan.wrap_z)[axis].equals(1)
    side, step, corner = region.sides[axis], region.steps[axis], region.corner[axis]
    first, stop = corner + first - halo, corner + last + halo + 1
    first = wraps.choose(first, first.at_least(0))
    left = Variable((wraps.choose(stop, stop.at_most(side)) - first).at_most(side))
    place = Variable(first)
    with region.code.when(first < 0):
        place.value = first.modulo(side)
    with region.code.repeat_while(lambda: left.value > 0):
        block = place.value // step
        yield block
        end = (block * step + step).at_most(side)
        left.value -= end - place.value
        place.value = (end < side).choose(end, 0)
