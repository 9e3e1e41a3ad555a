"""The dense engine's kernel: advance one block of a packed board by many generations, in cache.

`block_layout` tells how the block lies in the scratch space. A generation is computed there in
place: the new state of the cell at (x + 1, y + 1) is written at (x, y), which no later cell reads.
The picture drifts one cell up and left each generation, and after the last the halo has drifted out
and the result starts at the scratch space's corner.

The scratch space is itself a torus. Rubbish creeps in from its seams, on the right and at the
bottom, two cells a generation, and never reaches the result. Along an axis where it holds whole
turns of a wrapped board, the seam is a true one and no halo is needed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain

from llvmlite import ir

from lifelab._compiler.adders import sliding_gates
from lifelab._compiler.block_layout import WAVE, Arrangement, Block
from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.gates import Apply
from lifelab._compiler.geometry import Counter, Layout, Variant, each_pass
from lifelab._compiler.interleave import extended, next_strand
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

Row = list[list[Value]]  # For each word of a group: its planes, then the signals of `Circuit.row`.


@lru_cache(maxsize=256)
def block_kernel(
    automaton: Automaton, target: Target, arrangement: Arrangement, variant: Variant
) -> Kernel:
    """Return the kernel, which is called as `geometry.each_pass` says."""
    return Kernel(write_block_kernel(automaton, target, arrangement, variant), target)


def write_block_kernel(
    automaton: Automaton, target: Target, arrangement: Arrangement, variant: Variant
) -> ir.Function:
    """Return the IR of `block_kernel`."""
    code = Code("advance_block", target, 8)
    _, _, scratch, numbers, number, generations, first, _ = code.arguments
    turns = circuits(automaton, ternary=target.ternary)
    block = Block(arrangement, Layout.at(numbers.pointer()), number, generations, scratch, variant)
    with each_pass(code) as (source, result, before):
        block.load(source)
        with _waves(block, generations) as (age, group, east):
            counter = Counter(block)
            for circuit in code.each_parity(turns, first + before + age):
                _step(block, circuit, group, east, age + 1, counter)
            counter.write(before + age)
        block.store(result)
    return code.finish()


@contextmanager
def _waves(block: Block, generations: Value) -> Iterator[tuple[Value, Value, Value]]:
    """Loop over every group in every generation: give the age, the group, and that to its east.

    A group needs only the next to be as old as itself. So WAVE generations cross the block
    together, each a group behind the last, and find their columns in the cache.
    """
    code = block.code
    with code.loop(generations, step=WAVE) as first:
        count = (generations - first).at_most(WAVE)
        with code.loop(block.groups + count - 1) as front:
            least = (front + 1 - block.groups).at_least(0)
            with code.loop(count.at_most(front + 1), start=least) as lag:
                group, seam = front - lag, block.groups + lag
                with code.when(group.equals(0)):
                    _write_seam(block, seam)
                east = (group + 1 < block.groups).choose(group + 1, seam)
                _extend_bands(block, block.columns(east))
                yield first + lag, group, east


def _write_seam(block: Block, seam: Value) -> None:
    """Copy the first group to lie east of the last, before it is stepped."""
    first = block.columns(block.code.constant(0))
    _extend_bands(block, first)
    with block.code.loop(block.band * block.planes) as index:
        for source, copy in zip(first[:2], block.columns(seam), strict=False):
            copy[index] = next_strand(source[index], block.strands)


def _extend_bands(block: Block, columns: list[Pointer]) -> None:
    """Put under each band the first two rows of the next."""
    next_lane = [(lane + 1) % block.lanes for lane in range(block.lanes)]
    for column in columns:
        for index in range(2 * block.planes):
            column[block.band * block.planes + index] = column[index].shuffle(next_lane)


def _step(
    block: Block, circuit: Circuit, group: Value, following: Value, age: Value, counter: Counter
) -> None:
    """Walk down a group's columns two rows at a time, carrying the last two in registers.

    An odd band gets a row too many, in the place that `_extend_bands` fills again.
    """
    code, columns, east = block.code, block.columns(group), block.columns(following)
    on_board = block.across(block.left + age + group * 64, block.rows.on_board)
    own = block.own_cells(group, age) if block.variant.tallies else None

    def read(gate: Apply[Value], row: Value | int) -> Row:
        return _read(block, gate, circuit, columns, east, row)

    def write(gate: Apply[Value], row: Value, window: list[Row]) -> None:
        counted = []
        for column, mask, *words in zip(columns, on_board, *window, strict=True):
            rows, cells = [word[block.planes :] for word in words], words[1][: block.planes]
            planes = circuit.step(gate, rows, cells)
            if block.variant.masked:
                planes = [new & mask & block.rows_on_board[row + age] for new in planes]
            for plane, new in enumerate(planes):
                column[row * block.planes + plane] = new
            counted.append(planes)
        if own:
            masks, first, count = own
            counter.add(counted, masks, (first.like(row) - first).below(count))

    carried = [[list(map(Variable, word)) for word in read(code.gate, row)] for row in (0, 1)]
    with code.loop(block.band, step=2) as row:
        gate = sliding_gates(code)
        window = [[[v.value for v in word] for word in words] for words in carried]
        window += read(gate, row + 2), read(gate, row + 3)  # Loads are slower behind stores.
        write(gate, row, window[:3])
        write(gate, row + 1, window[1:])
        lowest = chain(*window[2], *window[3])
        for variable, value in zip(chain(*chain(*carried)), lowest, strict=True):
            variable.value = value


def _read(
    block: Block,
    gate: Apply[Value],
    circuit: Circuit,
    columns: list[Pointer],
    following: list[Pointer],
    row: Value | int,
) -> Row:
    """For each word of a group, return the planes and then the row, one cell to its east."""
    first = row * block.planes
    here, east = (
        [[column[first + plane] for plane in range(block.planes)] for column in group]
        for group in (columns, following)
    )
    cells = _extended_each(here, east)
    shown = ([circuit.indicators(gate, word) for word in words] for words in (here, east))
    indicators = _extended_each(*shown)
    return [
        [*cells[word + 1], *circuit.row(gate, *indicators[word : word + 3])]
        for word in range(block.strands)
    ]


def _extended_each(
    group: list[list[Value]], following: list[list[Value]]
) -> list[tuple[Value, ...]]:
    """Extend a group whose words each have several planes, or several indicators."""
    planes = map(extended, zip(*group, strict=True), zip(*following, strict=True))
    return list(zip(*planes, strict=True))
