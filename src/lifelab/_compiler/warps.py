"""The GPU's kernels: advance, pack, unpack and count a stack of boards.

A stack is 32-bit words [board, plane, y, word], each board laid out as a Bitmap.

To advance it, each board is cut into bands of rows, and a thread walks down one word of a band.
It is a pipeline with a stage for each generation: a stage keeps its last two rows in registers,
takes a row from the stage before, and hands on the row above that, one generation later. So
memory is read and written once for many generations.

The words to the west and east are in the next threads of the warp. Where they are not, rubbish
creeps in at a cell a generation, so the threads at each end of a band and of a warp are a halo:
they compute, and store nothing. Bands lie end to end in the warps, so that narrow boards fill them.

Invariant: the spare bits at the end of each row are 0.
"""

from functools import cache, lru_cache
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Value, Variable
from lifelab._compiler.ptx import BYTE, REGISTER, WARP, Program, Threads
from lifelab._host.counts import ceil_div
from lifelab._rules import Automaton

T = TypeVar("T", int, Value)

BITS = 32  # Cells in a word. A halo is one word wide, so this also bounds a launch's generations.
_USEFUL_THREADS = WARP - 2
_DEPTHS = (16, 8, 4, 2, 1)
_GATES_IN_REGISTERS = 256  # The stages' rows fit in registers while their gates are no more.
_UNROLL = 2  # Rows in one turn of the loop.


class StackSize(NamedTuple, Generic[T]):
    """A stack's size: the first arguments of every kernel."""

    boards: T
    height: T
    width: T

    @property
    def words(self) -> T:
        """The words in a row."""
        return (self.width + 63) // 64 * 2


def depths(automaton: Automaton) -> list[int]:
    """Return the numbers of generations that one launch may take, greatest first."""
    gates = max(circuit.size() for circuit in circuits(automaton, ternary=True))
    return [depth for depth in _DEPTHS if depth == 1 or depth * gates <= _GATES_IN_REGISTERS]


def advance_threads(stack: StackSize[int], band: int) -> int:
    """Return the threads that `advance_program` needs, with bands of this many rows."""
    places = stack.boards * ceil_div(stack.height, band) * (stack.words + 2)
    return ceil_div(places, _USEFUL_THREADS) * WARP


@lru_cache(maxsize=256)
def advance_program(
    automaton: Automaton, depth: int, parity: int, wraps: tuple[bool, bool]
) -> Program:
    """Return advance(*stack, band, source, result), which takes `depth` generations.

    `parity` is that of the first, or 0 for a rule of one circuit, and `wraps` is for (x, y).
    """
    code, stack, (band, source, result) = _begin("advance", 3)
    turns = circuits(automaton, ternary=True)
    stages = [
        _Generation(code, turns[(parity + age) % len(turns)], automaton) for age in range(depth)
    ]
    walk = _Walk(code, stack, band, automaton.planes, depth, wraps)
    with code.loop(band + 2 * depth, step=_UNROLL) as first:
        for turn in (first + offset for offset in range(_UNROLL)):
            cells = walk.load(source, turn)
            for age, stage in enumerate(stages, 1):
                cells = walk.clip(stage.take(cells), age)
            walk.store(result, turn, cells)
    return code.program()


class _Generation:
    """Writes one generation of the pipeline."""

    def __init__(self, code: Threads, circuit: Circuit, automaton: Automaton) -> None:
        self.code, self.circuit = code, circuit
        cells = [code.constant(0, REGISTER)] * automaton.planes
        indicators = cells[:1] * len(circuit.indicator_gates.outputs)
        row = circuit.row(lambda table, a, b, c: a, indicators, indicators, indicators)
        self.kept = [[Variable(value) for value in part] for part in (row, row, cells)]

    def take(self, cells: list[Value]) -> list[Value]:
        """Take the planes of a row, and return the next generation of the row above it."""
        gate, indicators = self.code.gate, self.circuit.indicators(self.code.gate, cells)
        west, east = [], []
        for indicator in indicators:
            before, after = self.code.beside(indicator)
            west.append(before.funnel(indicator, BITS - 1))
            east.append(indicator.funnel(after, 1))
        below = self.circuit.row(gate, west, indicators, east)
        above, middle, old = ([variable.value for variable in part] for part in self.kept)
        for variables, values in zip(self.kept, (middle, below, cells), strict=True):
            for variable, value in zip(variables, values, strict=True):
                variable.value = value
        return self.circuit.step(gate, (above, middle, below), old)


class _Walk:
    """Writes one thread's way down its band, from `depth` rows above it to as many below."""

    def __init__(
        self,
        code: Threads,
        stack: StackSize[Value],
        band: Value,
        planes: int,
        depth: int,
        wraps: tuple[bool, bool],
    ) -> None:
        self.code, self.stack, self.depth = code, stack, depth
        self.wrap_x, self.wrap_y = wraps
        lane, bands = code.thread % WARP, (stack.height + band - 1) // band
        place = (code.thread // WARP * _USEFUL_THREADS + lane - 1).at_least(0)
        number, self.word = place // (stack.words + 2), place % (stack.words + 2) - 1
        board, self.top = number // bands, number % bands * band

        in_halo = (lane < 1) | (lane > _USEFUL_THREADS) | (self.word < 0)
        idle = in_halo | (self.word >= stack.words) | (board >= stack.boards)
        self.rows_to_store = idle.choose(0, (stack.height - self.top).at_most(band))
        first_plane = board.at_most(stack.boards - 1) * planes
        self.starts = [(first_plane + p) * stack.height * stack.words for p in range(planes)]

        x = self.word * BITS
        self.on_board = _low_bits((x < 0).choose(0, stack.width - x))
        self.x = x.modulo(stack.width)
        self.y = Variable((self.top - depth).modulo(stack.height))
        # Bit i is set if the row loaded i turns ago is on the board.
        self.recent_rows = Variable(code.constant(0, REGISTER))
        # A bit is set wherever a wrapped row starts again within this word.
        self.restarts = Variable(code.constant(0, REGISTER))
        if self.wrap_x:
            with code.loop(BITS, start=stack.width - self.x, step=stack.width) as bit:
                self.restarts.value |= (code.constant(1) << bit).resized(REGISTER)

    def load(self, source: Value, turn: Value) -> list[Value]:
        """Return the planes of this thread's word in the next row."""
        stack, y = self.stack, self.y.value
        self.y.value = (y + 1 < stack.height).choose(y + 1, 0)
        unwrapped = self.top - self.depth + turn
        inside = (unwrapped >= 0) & (unwrapped < stack.height)
        self.recent_rows.value = self.recent_rows.value << 1 | inside.resized(REGISTER)
        index, planes = self.x // BITS, []
        for start in self.starts:
            row = self.code.array(source) + start + y * stack.words
            cells = row[index]
            if self.wrap_x:
                following = row[(index + 1).at_most(stack.words - 1)]
                cells = cells.funnel(following, self.x.resized(REGISTER))
                # The product lays a copy of the row at each restart. They never overlap.
                cells = cells & _low_bits(stack.width - self.x) | row[0] * self.restarts.value
            planes.append(cells)
        return self.clip(planes, 0)

    def clip(self, planes: list[Value], age: int) -> list[Value]:
        """Clear what lies past a dead edge, in the row that was loaded `age` turns ago."""
        if not self.wrap_x:
            planes = [cells & self.on_board for cells in planes]
        if not self.wrap_y:
            inside = (self.recent_rows.value & 1 << age).differs(0)
            planes = [inside.choose(cells, 0) for cells in planes]
        return planes

    def store(self, result: Value, turn: Value, planes: list[Value]) -> None:
        """Store what leaves the pipeline, if it is this thread's to store."""
        row = turn - 2 * self.depth
        with self.code.when((row >= 0) & (row < self.rows_to_store)):
            words = self.code.array(result) + (self.top + row) * self.stack.words + self.word
            for start, cells in zip(self.starts, planes, strict=True):
                words[start] = cells & self.on_board


@cache
def pack_program(planes: int) -> Program:
    """Return pack(*stack, states, words): a thread for each word of one plane."""
    code, stack, (states, words) = _begin("pack", 2)
    row, word = code.thread // stack.words, code.thread % stack.words
    with code.when(row < stack.boards * stack.height):
        cells = code.array(states, BYTE) + row * stack.width + word * BITS
        packed = [Variable(code.constant(0)) for _ in range(planes)]
        with code.loop((stack.width - word * BITS).at_most(BITS)) as bit:
            state = cells[bit].resized(WORD)
            for plane, bits in enumerate(packed):
                bits.value |= (state >> plane & 1) << bit
        for plane, bits in enumerate(packed):
            start = _row_start(stack, planes, row, plane)
            code.array(words)[start + word] = bits.value.resized(REGISTER)
    return code.program()


@cache
def unpack_program(planes: int) -> Program:
    """Return unpack(*stack, words, states): a thread for each cell."""
    code, stack, (words, states) = _begin("unpack", 2)
    row, x = code.thread // stack.width, code.thread % stack.width
    with code.when(row < stack.boards * stack.height):
        state = code.constant(0)
        for plane in range(planes):
            bits = code.array(words)[_row_start(stack, planes, row, plane) + x // BITS]
            state |= (bits.resized(WORD) >> x % BITS & 1) << plane
        code.array(states, BYTE)[code.thread] = state.resized(BYTE)
    return code.program()


@cache
def count_program(planes: int) -> Program:
    """Return count(*stack, counters, words, totals).

    With `counters` threads a board, it adds each board's population to totals[board].
    """
    code, stack, (counters, words, totals) = _begin("count", 3)
    board, size = code.thread // counters, stack.height * stack.words
    with code.when(board < stack.boards):
        first, population = code.array(words) + board * planes * size, Variable(code.constant(0))
        with code.loop(size, start=code.thread % counters, step=counters) as index:
            occupied = first[index]
            for plane in range(1, planes):
                occupied |= first[index + plane * size]
            population.value += code.intrinsic("llvm.ctpop", occupied).resized(WORD)
        code.array(totals, WORD).add_atomically(board, population.value)
    return code.program()


def _begin(name: str, others: int) -> tuple[Threads, StackSize[Value], list[Value]]:
    """Start a kernel that takes a stack's size and so many other arguments."""
    code = Threads(name, 3 + others)
    return code, StackSize(*code.arguments[:3]), code.arguments[3:]


def _row_start(stack: StackSize[Value], planes: int, row: Value, plane: int) -> Value:
    """Return where one plane of a row starts. Rows are numbered through the whole stack."""
    board, y = row // stack.height, row % stack.height
    return ((board * planes + plane) * stack.height + y) * stack.words


def _low_bits(count: Value) -> Value:
    """Return a word with its lowest `count` bits set, for any count."""
    return ((count.like(1) << count.at_least(0).at_most(BITS)) - 1).resized(REGISTER)
