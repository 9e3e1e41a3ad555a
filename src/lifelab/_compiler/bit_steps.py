"""Step a flat block with gates on its bit planes, a vector of words at a time."""

from collections.abc import Hashable
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from lifelab._compiler.draws import Comparison, Digits, any_set
from lifelab._compiler.language import Pointer, Value, Variable
from lifelab._compiler.logic import NO, YES, Below, Bit, Logic, Shared
from lifelab._compiler.rows import ceil_divide
from lifelab._compiler.stencil import Block
from lifelab._rules.diagram import HERE, Draw, Offset, Parity
from lifelab._rules.stages import Colour

CHEAP = 16  # A step that costs no more is bound by its loop and by the cache.
_UNROLLED = 4
_WORTH_SKIPPING = 150  # A dearer step leaves out a block's first and last rows while empty.
_DRAW_COST = 300


class BitSteps(NamedTuple):
    """Writes the loop of one sweep."""

    turns: tuple[Logic, ...]  # for each generation of the period
    keeps_empty: bool
    colour: Colour | None = None  # If it shares its draws with the other half of a checkerboard.

    @property
    def gates(self) -> int:
        return self.turns[0].size

    @property
    def arrays(self) -> int:
        """The scratch space that it needs, in flat arrays."""
        return max(len(logic.shared) for logic in self.turns)

    @property
    def cost(self) -> float:
        """About how many instructions it takes for 512 cells."""
        return max(
            logic.size + 2 * logic.inputs + _DRAW_COST * len({below.draw for below in logic.needs})
            for logic in self.turns
        )

    def write(self, block: Block, turn: int, generation: Value, words: Value) -> None:
        """Write the code that steps the first `words` of a block, in one turn of the period."""
        code, logic = block.code, self.turns[turn]
        sources = logic.sources
        read = {(0, 0), *(source.offset[1:] for source in sources if isinstance(source, Bit))}
        read.update(source.row for source in sources if isinstance(source, Shared))
        lanes, start, span = code.target.lanes, code.constant(0), block.row_of(HERE) * 2
        skips = self.keeps_empty and self.cost > _WORTH_SKIPPING and not self.colour
        if skips and block.mask is None:
            read_ahead = span + ceil_divide(2 * block.reach[0], 64)
            first, last = _occupied_words(block, words + read_ahead)
            start, words = (first - read_ahead).at_least(0) & -lanes, words.at_most(last)
        draws = dict.fromkeys(below.draw for below in logic.needs)
        digits = {draw: Digits(block, draw, generation) for draw in draws}
        if logic.shared:
            with code.loop(words + span + lanes, start=start, step=lanes) as word:
                vector = _Vector(block, self, logic, {(0, 0): code.constant(0)}, word, digits)
                for number, digit in enumerate(vector.values(logic.shared)):
                    (vector.shared(number) + word).of(code.vector)[0] = digit
        rows = {row: block.row_of((0, *row)) for row in sorted(read)}
        unrolled = range(0, lanes * (_UNROLLED if self.cost <= CHEAP else 1), lanes)
        with code.loop(words, start=start, step=unrolled.stop) as first:
            vectors = [_Vector(block, self, logic, rows, first + more, digits) for more in unrolled]
            # Every load comes before any store, since loads are slower behind stores.
            for vector, stores in [(vector, vector.results()) for vector in vectors]:
                for array, value in stores:
                    (array + vector.word).of(code.vector)[0] = value


class _Vector:
    """Writes the code for the signals of one vector of cells, each once."""

    def __init__(
        self,
        block: Block,
        steps: BitSteps,
        logic: Logic,
        rows: dict[tuple[int, int], Value],
        word: Value,
        digits: dict[Draw, Digits],
    ) -> None:
        self.block, self.code, self.steps, self.logic = block, block.code, steps, logic
        self.rows, self.word, self.digits = rows, word, digits
        self.zero = self.code.constant(0, self.code.vector)
        self.known = {NO: self.zero, YES: ~self.zero}
        self.compared: dict[Below, Value] = {}
        self.load = cache(self._load)

    def values(self, signals: list[int]) -> list[Value]:
        return self.logic.evaluate(signals, self.code.gate, self._read, self.known)

    def results(self) -> list[tuple[Pointer, Value]]:
        """Return each array of the block with its new bits."""
        results = list(zip(self.block.planes, self.values(self.logic.outputs), strict=True))
        if self.block.mask is None:
            return results
        mask = self.cells(self.block.mask, HERE)
        return [*((array, bits & mask) for array, bits in results), (self.block.mask, mask)]

    def cells(self, array: Pointer, offset: Offset) -> Value:
        """Return the bits of an array that belong to each cell's neighbour at an offset."""
        words, bits = divmod(offset[0] + self.block.reach[0], 64)
        low = self.load(array, offset[1:], words)
        return low.funnel(self.load(array, offset[1:], words + 1), bits) if bits else low

    def shared(self, number: int) -> Pointer:
        return self.block.spare + self.block.layout.array_words * number

    def _load(self, array: Pointer, row: tuple[int, int], words: int) -> Value:
        return (array + self.rows[row] + self.word + words).of(self.code.vector)[0]

    def _read(self, source: Hashable) -> Value:
        if isinstance(source, Bit):
            return self.cells(self.block.planes[source.plane], source.offset)
        if isinstance(source, Shared):
            return self._load(self.shared(source.number), source.row, 0)
        if isinstance(source, Below):
            if source not in self.compared:
                self._compare(source.draw)
            return self.compared[source]
        assert isinstance(source, Parity)
        return self.block.places.parity(source, self.word)

    def _compare(self, draw: Draw) -> None:
        """Compare a draw with all its bounds, for the cells that need to know."""
        wanted = [below for below in self.logic.needs if below.draw == draw]
        needs = self.values([self.logic.needs[each] for each in wanted])
        comparison = Comparison(self.block, self.word, self.digits[draw], wanted, needs)
        colour = self.steps.colour
        belows = comparison.shared(colour) if colour else comparison.belows()
        self.compared.update(zip(wanted, belows, strict=True))


def _occupied_words(block: Block, words: Value) -> tuple[Value, Value]:
    """Return a start and a stop, outside which the first `words` of the block are empty."""
    code, lanes = block.code, block.code.target.lanes

    def empty(word: Value) -> Value:
        return ~any_set(reduce(or_, ((plane + word).of(code.vector)[0] for plane in block.planes)))

    start, stop = Variable(code.constant(0)), Variable(words + (lanes - 1) & -lanes)
    with code.repeat_while(lambda: (start.value < stop.value) & empty(start.value)):
        start.value += lanes
    with code.repeat_while(
        lambda: (start.value < stop.value) & empty((stop.value - lanes).at_least(0))
    ):
        stop.value -= lanes
    return start.value, stop.value
