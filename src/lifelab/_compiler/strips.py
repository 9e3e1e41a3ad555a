"""The one kernel that a rule needs on the plane: advance strips of cells, a strip in each lane.

A strip is 64 cells wide, so a row is one word, and no lane ever needs another's cells. The planes
of each row lie together. A generation is computed in place: the new state of the cell at
(x + 1, y + 1) is written at (x, y), which no later cell reads.

Tiles and HashLife both fill such rows, in kernels that serve every rule. So a new rule costs only
this short loop to compile.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from operator import or_

from llvmlite import ir

from lifelab._compiler.adders import sliding_gates
from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton


@lru_cache(maxsize=256)
def strip_kernel(automaton: Automaton, target: Target) -> Kernel:
    """Return advance(rows, height, steps, parity, growing), for a rule that has circuits.

    The first generation, from one of that `parity`, writes an even `height` of rows, and each later
    one writes two fewer. But if `growing` is 1, the strips lie amid empty rows, and each later
    generation writes those that their cells can reach, which may start two rows higher.
    """
    return Kernel(write_strip_kernel(automaton, target), target)


def write_strip_kernel(automaton: Automaton, target: Target) -> ir.Function:
    """Return the IR of `strip_kernel`."""
    code = Code("advance_strips", target, 5)
    address, height, steps, parity, growing = code.arguments
    rows, planes = address.pointer(code.vector), automaton.planes
    top, bottom = Variable(code.constant(0)), Variable(height)

    def can_drop(row: Value) -> Value:
        cells = reduce(or_, (rows[row * planes + plane] for plane in range(planes)))
        empty = cells.differs(0).bits_as(ir.IntType(target.lanes)).equals(0)
        return empty & (top.value < bottom.value)

    with code.loop(steps) as age:
        step_rows(automaton, rows + top.value * planes, bottom.value - top.value, parity + age)
        with code.when(growing.equals(0)):
            bottom.value -= 2
        with code.when(growing.equals(1)):
            with code.repeat_while(lambda: can_drop(top.value)):
                top.value += 1
            with code.repeat_while(lambda: can_drop(bottom.value - 1)):
                bottom.value -= 1
            top.value -= 2
    return code.finish()


def with_strips(
    write: Callable[..., ir.Function], automaton: Automaton, target: Target, *options: int
) -> Kernel:
    """Return the kernel of `write(planes, target, *options)`, with its last argument filled in.

    That is the address of the rule's `strip_kernel`. The rest is compiled once for all rules.
    """
    shared, arguments = _compiled(write, automaton.planes, target, *options)
    code, strips = Code("with_strips", target, arguments - 1), strip_kernel(automaton, target)
    result = code.run(shared.address, *code.arguments, strips.address)
    return Kernel(code.finish(result), target, (shared, strips))


@lru_cache
def _compiled(
    write: Callable[..., ir.Function], planes: int, target: Target, *options: int
) -> tuple[Kernel, int]:
    function = write(planes, target, *options)
    return Kernel(function, target), len(function.args)


def step_rows(automaton: Automaton, rows: Pointer, height: Value, generation: Value) -> None:
    """Replace rows, two at a time, by the next generation of the rows one below them."""
    code = rows.code
    for circuit in code.each_parity(circuits(automaton, ternary=code.target.ternary), generation):
        _step(code, circuit, rows, height, automaton.planes)


def _step(code: Code, circuit: Circuit, rows: Pointer, height: Value, planes: int) -> None:
    gate = sliding_gates(code)

    def read(row: Pointer) -> tuple[list[Value], list[Value]]:
        """Return a circuit's row, and the planes, of the cells one place to the right."""
        cells = [row[plane] for plane in range(planes)]
        west = circuit.indicators(code.gate, cells)
        centre, east = ([bits >> by for bits in west] for by in (1, 2))
        return circuit.row(gate, west, centre, east), [plane >> 1 for plane in cells]

    above, _ = read(rows)
    middle, cells = read(rows + planes)
    carried = [[Variable(value) for value in part] for part in (above, middle, cells)]
    with code.loop(height * planes, step=2 * planes) as first:
        above, middle, cells = ([variable.value for variable in part] for part in carried)
        for row in (rows + first, rows + first + planes):
            below, next_cells = read(row + 2 * planes)
            for plane, new in enumerate(circuit.step(gate, (above, middle, below), cells)):
                row[plane] = new
            above, middle, cells = middle, below, next_cells
        for variables, values in zip(carried, (above, middle, cells), strict=True):
            for variable, value in zip(variables, values, strict=True):
                variable.value = value
