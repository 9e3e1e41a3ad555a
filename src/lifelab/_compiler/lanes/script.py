"""Run a *script* on each of some blocks: a list of routines in machine code, with their arguments.

Python writes the script once for each shape of block. So loading a block, mending its edges and
sweeping it many times take one call, and no kernel knows anything of a board's geometry.

A routine is called with the addresses of its arguments and of the `Job`, and returns flags.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.lanes.numbers import called
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target

T = TypeVar("T", int, Value)

AXES = 4  # x, y, z and one more. A stack lies along the first that the rule lacks.
EDGES = "wrap", "dead", "reflect"
FAULTED, DREW = 1, 2  # Flags: a plain call must settle some cell; some cell used chance.

_FLUSH_TINY_FLOATS = 0x8040  # In x86's control register. They are a hundred times slower.


class Job(IntEnum):
    """The places of the words that all routines share. Each thread has its own."""

    SCRATCH = 0  # address. It starts with the words that `draws` keeps.
    GENERATION = 1
    REPEAT = 2  # the pass of until_stable
    DEPTH = 3  # generations in a pass
    TOTALS = 4  # address of a tally's results, for the first block and pass
    TOTALS_PER_BLOCK = 5  # words
    TOTALS_PER_PASS = 6
    PARAMETERS = 7  # address of those of the first board
    PARAMETER_STEP = 8  # floats from one board's to the next's
    ARRAYS = 9  # how many
    KEY = 10  # two words
    SIDES = 12  # These four have a word for each axis.
    EDGES = 16
    FIRSTS = 20  # the coordinate of the first cell
    TABLES = 24  # or else the address of each cell's
    BLOCK = 28  # the present block's `Block`
    FIRST_ARRAY = 36  # The address of each array that is read, then of each that is written.


class Block(NamedTuple, Generic[T]):
    """One row of the table of blocks."""

    script: T  # address
    second_script: T  # to be run if the first faults, or 0
    number: T
    start: T  # items from the board's first to the block's
    x: T
    y: T
    z: T
    w: T


def of_block(job: Pointer) -> Block[Value]:
    return Block(*(job[Job.BLOCK + place] for place in range(len(Block._fields))))


def command(routine: Kernel, *arguments: int) -> list[int]:
    """Return one line of a script, which ends with a line of 0."""
    return [routine.address, len(arguments) + 2, *arguments]


@cache
def runner(target: Target, flushes: bool) -> Kernel:
    """Return kernel(job, table, numbers, count, passes, flags), which gives the passes that it did.

    A pass runs the blocks with these numbers, and then the arrays read and written change places.
    It stops at the first fault. With `flushes`, tiny floats count as 0.
    """
    code = Code("run_scripts", target, 6)
    job, table, numbers, count, passes, flags = code.arguments
    words, done, faulted = job.pointer(), Variable(code.constant(0)), Variable(code.constant(0))
    with (
        flushing(code, flushes),
        code.repeat_while(lambda: (done.value < passes) & faulted.value.equals(0)),
    ):
        place = Variable(code.constant(0))
        with code.repeat_while(lambda: (place.value < count) & faulted.value.equals(0)):
            number = numbers.pointer()[place.value]
            for each in range(len(Block._fields)):
                words[Job.BLOCK + each] = table.pointer()[number * len(Block._fields) + each]
            block = of_block(words)
            raised = Variable(_run(block.script, job))
            with code.when((raised.value & FAULTED).differs(0) & block.second_script.differs(0)):
                raised.value = _run(block.second_script, job)
            flags.pointer()[number], faulted.value = raised.value, raised.value & FAULTED
            place.value += 1
        with code.when(faulted.value.equals(0)):
            done.value += 1
            with code.when(passes > 1):
                _next_pass(words)
    return code.compile(done.value)


def _run(script: Value, job: Value) -> Value:
    code = job.code
    line, raised = Variable(script), Variable(code.constant(0))
    with code.repeat_while(
        lambda: line.value.pointer()[0].differs(0) & (raised.value & FAULTED).equals(0)
    ):
        routine, length = (line.value.pointer()[place] for place in (0, 1))
        raised.value |= Value(code, called(code, routine, WORD, (line.value + 16).ir, job.ir))
        line.value += length * 8
    return raised.value


def _next_pass(job: Pointer) -> None:
    job[Job.GENERATION] += job[Job.DEPTH]
    job[Job.TOTALS] += job[Job.TOTALS_PER_PASS] * 8
    read = job + Job.FIRST_ARRAY
    with job.code.loop(job[Job.ARRAYS]) as array:
        written = read + job[Job.ARRAYS]
        read[array], written[array] = written[array], read[array]


@contextmanager
def flushing(code: Code, flushes: bool) -> Iterator[None]:
    """Let tiny floats count as 0 in this part of a kernel, if the processor is slow on them."""
    if not flushes or code.target.architecture != "x86_64":
        yield
        return
    before, during = (code.space(ir.IntType(32), 1) for _ in range(2))
    code.call("llvm.x86.sse.stmxcsr", ir.VoidType(), before.ir)
    during[0] = before[0] | _FLUSH_TINY_FLOATS
    code.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), during.ir)
    yield
    code.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), before.ir)


def on_board(job: Pointer, axis: Value | int, place: Value) -> Value:
    """Return where a place on an axis takes its cell from. Past a dead edge, it stays as it is."""
    side, edge, result = job[axis + Job.SIDES], job[axis + Job.EDGES], Variable(place)
    with place.code.when(~place.below(side) & edge.differs(EDGES.index("dead"))):
        turned = place.modulo(side * 2)
        mirrored = turned.at_most(side * 2 - 1 - turned)
        result.value = edge.equals(EDGES.index("wrap")).choose(place.modulo(side), mirrored)
    return result.value


def coordinate(job: Pointer, axis: Value | int, place: Value) -> Value:
    """Return what `position` is for a place on an axis."""
    place, table = on_board(job, axis, place), job[axis + Job.TABLES]
    result = Variable(place + job[axis + Job.FIRSTS])
    with place.code.when(table.differs(0)):
        nearest = place.at_least(0).at_most(job[axis + Job.SIDES] - 1)
        result.value = table.pointer()[nearest] + (place - nearest)
    return result.value


@cache
def placer(target: Target) -> Kernel:
    """Return the routine that lists the coordinates along one axis of a block.

    Its arguments are the list's place in the scratch space, its length, the axis, and the steps
    from the block's first cell to the list's.
    """
    code = Code("list_coordinates", target, 2)
    given, job = (each.pointer() for each in code.arguments)
    place, count, axis, start = (given[each] for each in range(4))
    start += job[axis + Job.BLOCK + Block._fields.index("x")]
    with code.loop(count) as item:
        (job[Job.SCRATCH] + place).pointer()[item] = coordinate(job, axis, start + item)
    return code.compile()
