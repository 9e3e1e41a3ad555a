"""The draws of `_rules.chance`, as a number in each lane.

Lanes that lie in order along a row draw at once, if they all want the same draw and it is not by
digit. Otherwise a draw is made for a *group* of 64 cells, and the last few groups are kept while
the sweep passes over their cells.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from lifelab._compiler.generator import Generator
from lifelab._compiler.lanes.numbers import LONG, Element, Number, called
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.chance import BLOCKS, DRAW_SHIFT
from lifelab._rules.graph.nodes import DRAW_BITS

DRAW = Element(DRAW_BITS, "u")
_PER_BLOCK = 4  # Draws.
_UNSIGNED = Element(64, "u")

_SLOTS = 16
_TAG_WORDS = 8  # A slot has a tag that says whose draws it holds, and then those.
_SLOT_WORDS = _TAG_WORDS + 32
_MARGIN = 32  # Words on each side of the slots, which a vector that starts in one may reach.
KEPT_WORDS = 2 * _MARGIN + _SLOTS * _SLOT_WORDS  # They start as zeros.


def draws_along(generator: Generator, x: Value, row: Value, index: Value, count: int) -> Number:
    """Return one draw of some cells in a row, not by digit. `x` and `count` are whole blocks."""
    first = (Number.of(x) >> 2).value + (index << DRAW_SHIFT)
    blocks = generator.run(first, row, count // _PER_BLOCK)
    return Number(x.code, blocks.ir, _UNSIGNED).bits_as(DRAW)


class Run:
    """Writes where the cells in some lanes are, given a DRAW's x, y and z.

    They are `astray` unless they lie in order from `first`, at the start of a block.
    """

    def __init__(self, place: Sequence[Number], lanes: int) -> None:
        x, y, z = (each.to(LONG) for each in place)
        self.x, self.row = x.spread(lanes), (y + (z << 32)).value
        self.first = Number.of(self.x.value.lane(0)) & -_PER_BLOCK
        misses = self.x ^ (Number.counting(x.code, LONG, lanes) + self.first)
        merged = x.code.call(f"llvm.vector.reduce.or.v{lanes}i64", WORD, misses.ir)
        self.astray = merged.differs(0)


class Source(NamedTuple):
    """Where the draws of a sweep come from, for one board."""

    kept: Pointer  # to KEPT_WORDS
    generator: Generator
    by_digit: bool

    def drawn(self, index: Number, wanted: Number, run: Run) -> Number:
        """Write a DRAW."""
        code, lanes = self.kept.code, wanted.lanes
        x, row = run.x, run.row
        empty = Number.constant(code, 0, DRAW, lanes)
        if self.by_digit or index.lanes > 1 or lanes < _PER_BLOCK:
            return self._from_groups(index, wanted, x, row)
        result = Variable(empty.value)
        with code.when(wanted.any()), code.builder.if_else(run.astray.ir, likely=False) as ways:
            out_of_order, in_order = ways
            with out_of_order:
                result.value = self._from_groups(index, wanted, x, row).value
            with in_order:
                first, count = run.first.value, index.to(LONG).value
                result.value = draws_along(self.generator, first, row, count, lanes).value
        return empty.with_ir(result.value.ir)

    def _from_groups(self, index: Number, wanted: Number, x: Number, row: Value) -> Number:
        """Each turn serves the waiting lanes that lie in order in one group."""
        code, lanes = self.kept.code, wanted.lanes
        numbers = Number.counting(code, DRAW, lanes)
        xs, counts = x.in_memory(), index.spread(lanes).in_memory()
        waiting, empty = Variable(wanted.mask()), Number.constant(code, 0, DRAW, lanes)
        result = Variable(empty.value)
        with code.repeat_while(lambda: waiting.value.differs(0)):
            lane = Number.of((waiting.value - 1) & ~waiting.value).intrinsic("ctpop")
            first = Number.load(xs + lane.value, LONG)
            count = Number.load(counts + lane.value, index.element)
            group = self._group((first >> 6).value, row, count.to(LONG).value)
            start = (first & 63) - lane
            steps = numbers + start.to(DRAW)
            served = (x.to(DRAW) - (first & -64).to(DRAW)).equals(steps) & (steps < 64)
            served &= index.equals(count)
            found = Number.load(group + start.value, DRAW, lanes)
            result.value = served.choose(found, empty.with_ir(result.value.ir)).value
            waiting.value &= ~served.mask()
        return empty.with_ir(result.value.ir)

    def _group(self, column: Value, row: Value, index: Value) -> Pointer:
        """Return the draws of 64 cells, which are made unless they have been kept."""
        code, key = column.code, self.generator.key
        tag = key.lane(0), key.lane(1), column, row, index
        slot = self.kept + _MARGIN + (index & _SLOTS - 1) * _SLOT_WORDS
        stale = slot[len(tag)].equals(0)
        for place, word in enumerate(tag):
            stale |= slot[place].differs(word)
        with code.when(stale):
            for place, word in enumerate([*tag, code.constant(1)]):
                slot[place] = word
            address = code.builder.ptrtoint(slot.ir, WORD)
            called(code, _filler(code.target, self.by_digit).address, WORD, address)
        return (slot + _TAG_WORDS).of(DRAW.type())


@cache
def _filler(target: Target, by_digit: bool) -> Kernel:
    """Return kernel(slot), which gives a slot the draws that its tag names."""
    code = Code("fill_draws", target, 1)
    slot = code.arguments[0].pointer()
    first = slot[2] * BLOCKS + (slot[4] << DRAW_SHIFT)
    blocks = Generator(code.pack([slot[0], slot[1]])).run(first, slot[3], BLOCKS)
    words = Number(code, blocks.ir, _UNSIGNED)
    (_transposed(words) if by_digit else words).store(slot + _TAG_WORDS)
    return code.compile()


def _transposed(rows: Number) -> Number:
    """Return 64 draws, given a word for each of their digits."""
    # Each half of a word is a row of a matrix of 32 x 32 bits, and holds this bit of the draws.
    bits = range(DRAW_BITS)[::-1]

    def each_lane(numbers: Sequence[int]) -> Number:
        return rows.with_ir(rows.ir.type(numbers))

    for step in (1, 2, 4, 8, 16):
        low = sum(1 << place for place in range(64) if not place & step)
        partner = rows.shuffle(bits.index(bit ^ step) for bit in bits)
        turned = partner.intrinsic(
            "fshl", partner, each_lane([64 - step if bit & step else step for bit in bits])
        )
        kept = each_lane([low << step if bit & step else low for bit in bits])
        rows = (rows & kept) | (turned & ~kept)
    return rows.bits_as(DRAW).shuffle(2 * bits.index(cell % 32) + cell // 32 for cell in range(64))
