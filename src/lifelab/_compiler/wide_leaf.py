"""HashLife's base case for rules that see past 3 x 3 cells, or tell odd places from even ones.

The leaves are those of a circuit, and each lane of a vector again takes a square of its own. A
rule of radius r leaves the middle of a square exact for 16 / r generations, so that, rounded down
to a power of two, is a whole step.

Invariant: all the squares of one universe are an even distance apart, and whole steps are even. So
equal squares have equal futures under any rule that repeats after two cells and two generations.
"""

from collections.abc import Hashable
from functools import lru_cache, partial

from llvmlite import ir

from lifelab._compiler.language import Code, Pointer, Value
from lifelab._compiler.leaf import LEAF_WORDS, LeafKernel, LeafShape, each_group, store_leaves
from lifelab._compiler.logic import NO, YES, Bit, Logic, logic_of
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton
from lifelab._rules.diagram import Parity

_LEVEL = 5
_ROWS, _MARGIN = 2 << _LEVEL, 1 << _LEVEL - 1  # Of a square, and round its middle.
_ODD_COLUMNS = -0x5555_5555_5555_5556  # Every second bit, from bit 1.


def wide_logic(automaton: Automaton) -> list[Logic]:
    """Return the gates of each of a deterministic rule's steps, or none if this cannot run it."""
    if automaton.dimensions != 2 or 2 * automaton.radius > _MARGIN or automaton.period > 2:
        return []
    steps = [logic for step in automaton.diagrams if (logic := logic_of(step, sharing=False))]
    return steps if len(steps) == automaton.period else []


@lru_cache(maxsize=256)
def wide_kernel(automaton: Automaton, target: Target, corner: tuple[int, int]) -> LeafKernel:
    """Return the base case for squares whose top left cells have the parities of `corner`."""
    whole_steps = _MARGIN >> (automaton.radius - 1).bit_length()
    kernel = Kernel(write_wide_kernel(automaton, target, corner), target)
    return LeafKernel(kernel, LeafShape(_LEVEL, automaton.planes), whole_steps)


def write_wide_kernel(automaton: Automaton, target: Target, corner: tuple[int, int]) -> ir.Function:
    """Return the IR of the base case. Each generation goes from one of two squares to the other."""
    code = Code("advance_wide_squares", target, 6)
    leaves, squares, count, middles, steps, phase = code.arguments
    planes, reach = automaton.planes, automaton.reach[1]
    space = Pointer(code, code.prologue.alloca(code.vector, 2 * _ROWS * planes), code.vector)
    nothing = code.constant(0, code.vector)

    def square(age: Value) -> Pointer:
        return space + (age & 1) * (_ROWS * planes)

    def read(rows: Pointer, y: Value, source: Hashable) -> Value:
        if isinstance(source, Parity):
            across, down, _ = source.axes
            flipped = 0 - (y * down + (across * corner[0] + down * corner[1]) & 1)
            return nothing ^ (flipped ^ across * _ODD_COLUMNS)
        assert isinstance(source, Bit)
        (dx, dy, _), plane = source
        word = rows[(y + dy) * planes + plane]
        return word >> dx if dx >= 0 else word << -dx

    with each_group(leaves, squares, count, space, planes) as group:
        with code.loop(steps) as age:
            unused = _MARGIN - (steps - age - 1) * reach  # Rows that the middle does not depend on.
            for logic in code.each_phase(wide_logic(automaton), phase + age):
                with code.loop(_ROWS - unused, start=unused) as y:
                    known = {NO: nothing, YES: ~nothing}
                    new = logic.evaluate(
                        logic.outputs, code.gate, partial(read, square(age), y), known
                    )
                    for plane, word in enumerate(new):
                        square(age + 1)[y * planes + plane] = word
        results = [middles.pointer() + index * (LEAF_WORDS * planes) for index in group]
        store_leaves(square(steps) + _MARGIN * planes, _MARGIN, results, planes)
    return code.finish()
