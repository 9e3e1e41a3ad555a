"""HashLife's base case for rules that are wide, have phases, or tell odd places from even ones.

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
from lifelab._rules.stages import Seams, Sweep, stages_of

_LEVEL = 5
_ROWS, _MARGIN = 2 << _LEVEL, 1 << _LEVEL - 1  # Of a square, and round its middle.
_ODD_COLUMNS = -0x5555_5555_5555_5556  # Every second bit, from bit 1.


def wide_logic(automaton: Automaton) -> list[Logic]:
    """Return the gates of all a deterministic rule's diagrams, or none if this cannot run it."""
    if automaton.dimensions != 2 or 2 * automaton.radius > _MARGIN or automaton.period > 2:
        return []
    sweeps = _sweeps(automaton)
    steps = [step for sweep in sweeps for step in sweep.diagrams]
    gates = [logic for step in steps if (logic := logic_of(step, sharing=False))]
    return gates if len(gates) == len(steps) and 2 * _reach(sweeps) <= _MARGIN else []


@lru_cache(maxsize=256)
def _sweeps(automaton: Automaton) -> list[Sweep]:
    """Return the sweeps of a generation, if they are diagrams and their number is fixed."""
    stages = stages_of(automaton, Seams()) or ()
    repeats = any(stage.until_stable for stage in stages)
    return [] if repeats else [sweep for stage in stages for sweep in stage.sweeps]


def _reach(sweeps: list[Sweep]) -> int:
    return sum(max(1, *(max(step.reach) for step in sweep.diagrams)) for sweep in sweeps)


@lru_cache(maxsize=256)
def wide_kernel(automaton: Automaton, target: Target, corner: tuple[int, int]) -> LeafKernel:
    """Return the base case for squares whose top left cells have the parities of `corner`."""
    whole_steps = _MARGIN >> (_reach(_sweeps(automaton)) - 1).bit_length()
    kernel = Kernel(write_wide_kernel(automaton, target, corner), target)
    return LeafKernel(kernel, LeafShape(_LEVEL, automaton.planes), whole_steps)


def write_wide_kernel(automaton: Automaton, target: Target, corner: tuple[int, int]) -> ir.Function:
    """Return the IR of the base case. Each sweep goes from one of two squares to the other."""
    code = Code("advance_wide_squares", target, 6)
    leaves, squares, count, middles, steps, parity = code.arguments
    planes, sweeps = automaton.planes, _sweeps(automaton)
    space = Pointer(code, code.prologue.alloca(code.vector, 2 * _ROWS * planes), code.vector)
    nothing = code.constant(0, code.vector)

    def square(sweeps_done: Value) -> Pointer:
        return space + (sweeps_done & 1) * (_ROWS * planes)

    def read(rows: Pointer, y: Value, generation: Value, source: Hashable) -> Value:
        if isinstance(source, Parity):
            across, down, _ = source.axes
            first = (y + corner[1]) * down + generation * int(source.timed) + corner[0] * across
            return nothing ^ (0 - (first & 1) ^ across * _ODD_COLUMNS)
        assert isinstance(source, Bit)
        (dx, dy, _), plane = source
        word = rows[(y + dy) * planes + plane]
        return word >> dx if dx >= 0 else word << -dx

    def run(logic: Logic, done: Value, unused: Value, generation: Value) -> None:
        with code.loop(_ROWS - unused, start=unused) as y:
            inputs, known = partial(read, square(done), y, generation), {NO: nothing, YES: ~nothing}
            for plane, word in enumerate(logic.evaluate(logic.outputs, code.gate, inputs, known)):
                square(done + 1)[y * planes + plane] = word

    with each_group(leaves, squares, count, space, planes) as group:
        with code.loop(steps) as age:
            for index, sweep in enumerate(sweeps):
                # The rows at top and bottom that the middle does not depend on.
                unused = _MARGIN - (steps - age) * _reach(sweeps) + _reach(sweeps[: index + 1])
                for step in code.each_parity(sweep.diagrams, parity + age):
                    logic = logic_of(step, sharing=False)
                    assert logic
                    run(logic, age * len(sweeps) + index, unused, parity + age)
        results = [middles.pointer() + index * (LEAF_WORDS * planes) for index in group]
        store_leaves(square(steps * len(sweeps)) + _MARGIN * planes, _MARGIN, results, planes)
    return code.finish()
