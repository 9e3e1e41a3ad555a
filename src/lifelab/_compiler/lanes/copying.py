"""The routine that copies a box of items, between a board and a block or within either."""

from collections.abc import Sequence
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.lanes.numbers import Element, Number
from lifelab._compiler.lanes.script import AXES, FAULTED, command, of_block
from lifelab._compiler.language import Code, Value, Variable
from lifelab._compiler.targets import Kernel, Target

T = TypeVar("T", int, Value)

NARROW_STATES = 128  # What an integer must be below, to be copied into a byte.

_ROWS_AHEAD = 2
_SHORT_ROW = 8  # Items. It is a poor inner loop.


class Box(NamedTuple, Generic[T]):
    """One end of a copy."""

    size: T  # the bytes of an item
    word: T  # of the job, that has the array's address
    offset: T  # bytes to add to that
    moves: T  # 1 if the box lies at the block's start in the array, or else 0
    steps: Sequence[T]  # in bytes, along each axis


def copy(to: Box[int], source: Box[int], counts: Sequence[int], target: Target) -> list[int]:
    """Return the line of a script that copies a box. Items of two sizes are natural numbers."""
    axes = list(range(AXES))
    if counts[0] < _SHORT_ROW:
        axes.sort(key=lambda axis: -counts[axis])
    words = [counts[axis] for axis in axes]
    for box in to, source:
        words += box.word, box.offset, box.moves, *(box.steps[axis] for axis in axes)
    return command(_copier(to.size, source.size, target), *words)


@cache
def _copier(to_size: int, source_size: int, target: Target) -> Kernel:
    """Return the routine. If it narrows, it faults at a number that is not a narrow state."""
    code = Code("copy_box", target, 2)
    given, job = (each.pointer() for each in code.arguments)
    words = (given[place] for place in range(AXES + 2 * (3 + AXES)))
    counts = [next(words) for _ in range(AXES)]
    starts, steps = [], []
    for size in to_size, source_size:
        word, offset, moves = next(words), next(words), next(words)
        starts.append(job[word] + offset + moves * of_block(job).start * size)
        steps.append([next(words) for _ in range(AXES)])
    narrow, wide = Element(8 * to_size, "u"), Element(8 * source_size, "u")
    lanes = 64 // to_size if to_size == source_size else 16
    in_vectors = steps[0][0].equals(to_size) & steps[1][0].equals(source_size)
    in_vectors &= counts[0] >= lanes
    seen = {each: Variable(Number.constant(code, 0, wide, each).value) for each in (1, lanes)}

    def move(row: Sequence[Value], x: Value, count: int) -> None:
        to, source = (start + step[0] * x for start, step in zip(row, steps, strict=True))
        items = Number.load(source.pointer(), wide, count)
        seen[count].value |= items.value
        items.to(narrow).store(to.pointer())

    with code.loop(counts[3]) as w, code.loop(counts[2]) as z, code.loop(counts[1]) as y:
        row = [a + b[3] * w + b[2] * z + b[1] * y for a, b in zip(starts, steps, strict=True)]
        with code.when(in_vectors):
            with code.loop(counts[0] - lanes, step=lanes) as x:
                move(row, x, lanes)
                for start, step in zip(
                    row, steps, strict=True
                ):  # Rows are too short to be foreseen.
                    (start + step[1] * _ROWS_AHEAD + step[0] * x).pointer().prefetch()
            move(row, counts[0] - lanes, lanes)
        with code.when(~in_vectors), code.loop(counts[0]) as x:
            move(row, x, 1)
    if to_size >= source_size:
        return code.compile()
    one, many = (Number(code, each.value.ir, wide) for each in seen.values())
    return code.compile(((one | many) >= NARROW_STATES).any().choose(FAULTED, 0))
