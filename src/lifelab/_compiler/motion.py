"""StreamLife's base cases, which see how the cells in squares of 64 x 64 are moving.

They look for the speeds of Life's small ships, a cell diagonally or two straight in four
generations. Each of the four *axes* can be travelled two *ways*, and a cell's *lane* is the line
along that axis that it lies on.

A square's *survey* is the size of a leaf. For each axis it has eight 32-bit words: a bit for each
lane that its cells use, modulo 224, and then a bit for each way in which it does NOT move as a
whole. If it moves in neither, it has no lanes. So the survey of empty space is all zeros.
"""

from functools import lru_cache, reduce
from operator import or_

from llvmlite import ir

from lifelab._compiler.language import Code, Pointer, Value, Variable, transposed
from lifelab._compiler.leaf import LEAF_WORDS, each_group, new_rows, store_leaves
from lifelab._compiler.strips import step_rows
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

# One way along each axis, as (dx, dy). Lanes are numbered by x - y, x + y, y and x.
WAYS = ((1, 1), (-1, 1), (-2, 0), (0, 2))
PERIOD = 4
_SIDE = 64
_REACH = 4  # Cells that have a neighbour in common are at most this many lanes apart.
_CLEARANCE = 2  # A ship is told from its surroundings by the cells this near to it.


@lru_cache(maxsize=256)
def motion_kernels(automaton: Automaton, target: Target) -> tuple[Kernel, Kernel]:
    """Return survey(leaves, squares, count, surveys) and split(leaves, squares, count, middles).

    The arguments are those of a `LeafKernel`. `split` takes a whole step, and writes `count`
    leaves without the ships that head south or due west, then `count` with only those.
    """
    survey, split = write_survey(automaton, target), write_split(automaton, target)
    return Kernel(survey, target), Kernel(split, target)


def write_survey(automaton: Automaton, target: Target) -> ir.Function:
    """Return the IR of `survey`. It judges by every cell whose future the square settles."""
    code = Code("survey_squares", target, 4)
    leaves, squares, count, surveys = code.arguments
    rows, start, trail = (new_rows(code) for _ in range(3))
    with each_group(leaves, squares, count, rows) as group:
        with code.loop(_SIDE) as y:
            start[y] = trail[y] = rows[y]
        with code.loop(PERIOD + 1, start=1) as age:
            height = _SIDE - 2 * age
            step_rows(automaton, rows, height, age - 1)
            with code.loop(height) as y:
                rows[y] = rows[y] << 2 * age >> 2 * age
                trail[y + age] = trail[y + age] | rows[y] << age

        words = []
        for (dx, dy), lanes in zip(WAYS, _lanes(trail), strict=True):
            ways = _changed(start, rows, dx, dy), _changed(start, rows, -dx, -dy)
            zero = lanes[0].like(0)
            words += [(ways[0] & ways[1]).choose(zero, word) for word in _widened(lanes)]
            words.append(ways[0].choose(1 << 32, zero) | ways[1].choose(2 << 32, zero))
        for first in range(0, LEAF_WORDS, target.lanes):
            vectors = transposed(words[first : first + target.lanes])
            for square, vector in zip(group, vectors, strict=True):
                (surveys.pointer() + (square * LEAF_WORDS + first)).of(code.vector)[0] = vector
    return code.finish()


def _changed(before: Pointer, after: Pointer, dx: int, dy: int) -> Value:
    """Tell whether a square after a period is anything but the square before, moved."""
    code = before.code
    difference = Variable(code.constant(0, code.vector))
    with code.loop(_SIDE - 2 * PERIOD) as y:
        difference.value |= _difference(before, after, y, dx, dy)
    return (difference.value << 2 * PERIOD).differs(0)


def _difference(before: Pointer, after: Pointer, y: Value, dx: int, dy: int) -> Value:
    return after[y] ^ before[y + (PERIOD - dy)] >> PERIOD - dx


def _lanes(rows: Pointer) -> list[list[Value]]:
    """Return the lanes that have cells, for each axis, as a low word and a high one."""
    code = rows.code
    zero = code.constant(0, code.vector)
    lanes = [[Variable(zero), Variable(zero)] for _ in WAYS]
    falling, rising, across, down = lanes
    with code.loop(_SIDE) as y:
        row = rows[y]
        for (low, high), shift in ((falling, _SIDE - 1 - y), (rising, y)):
            low.value |= row << shift
            high.value |= row >> 1 >> _SIDE - 1 - shift
        across[0].value |= row.differs(0).choose(zero.like(1) << y, zero)
        down[0].value |= row
    return [[word.value for word in axis] for axis in lanes]


def _widened(lanes: list[Value]) -> list[Value]:
    """Give each lane the next few as well, so that two sets overlap if they are within reach."""
    zero = lanes[0].like(0)
    return [
        reduce(or_, (below.funnel(word, _SIDE - by) for by in range(1, _REACH + 1)), word)
        for below, word in zip([zero, *lanes], [*lanes, zero], strict=True)
    ]


def write_split(automaton: Automaton, target: Target) -> ir.Function:
    """Return the IR of `split`. Any split would be right; a consistent one is fast."""
    code = Code("split_squares", target, 4)
    leaves, squares, count, middles = code.arguments
    rows, earlier, later, unsteady, ships = (new_rows(code) for _ in range(5))
    steps, side = _SIDE // 4, _SIDE // 2
    with each_group(leaves, squares, count, rows) as group:
        with code.loop(steps + 1, start=1) as age:
            step_rows(automaton, rows, _SIDE - 2 * age, age - 1)
            for copy, periods in ((earlier, 2), (later, 1)):
                with code.when(age.equals(steps - periods * PERIOD)), code.loop(_SIDE) as y:
                    copy[y] = rows[y]

        # A cell is a ship's if the place that it came from was already moving, with all around it.
        with code.loop(side) as y:
            ships[y] = 0
        around = range(-_CLEARANCE, _CLEARANCE + 1)
        for dx, dy in WAYS:
            with code.loop(side + 2 * PERIOD) as y:
                difference = _difference(earlier, later, y, dx, dy)
                unsteady[y] = reduce(or_, (difference >> PERIOD - dx + by for by in around))
            with code.loop(side) as y:
                source = y + (PERIOD - dy)
                near = reduce(or_, (unsteady[source + by] for by in around))
                ships[y] |= rows[y] & later[source] >> PERIOD - dx & ~near
        with code.loop(side) as y:
            rows[y] ^= ships[y]
        for layer, cells in enumerate((rows, ships)):
            results = [middles.pointer() + (layer * count + each) * LEAF_WORDS for each in group]
            store_leaves(cells, 0, results)
    return code.finish()
