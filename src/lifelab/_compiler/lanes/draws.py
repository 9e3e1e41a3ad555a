"""The draws of `_rules.chance`, as a number in each lane.

The generator gives a draw for 64 cells of a row at once. The last few of those groups are kept,
while the sweep passes over their cells.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from lifelab._compiler.lanes.numbers import LONG, TRUTH, Element, Number, called
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.chance import BLOCKS, threefry
from lifelab._rules.graph.nodes import DRAW_BITS

DRAW = Element(DRAW_BITS, "u")
_UNSIGNED = Element(64, "u")

_SLOTS = 16
_TAG_WORDS = 8  # A slot has a tag that says whose draws it holds, and then those.
_SLOT_WORDS = _TAG_WORDS + 32
_MARGIN = 32  # Words on each side of the slots, which a vector that starts in one may reach.
KEPT_WORDS = 2 * _MARGIN + _SLOTS * _SLOT_WORDS  # They start as zeros.


def random_words(
    key: Sequence[Value], counter: Sequence[Value | Number], lanes: int
) -> list[Number]:
    """Return the generator's four words, for a counter that may differ from lane to lane."""

    def spread(word: Value | Number) -> Number:
        return (word if isinstance(word, Number) else Number.of(word)).spread(lanes)

    words, keys = [*map(spread, counter)], [*map(spread, key)]
    return threefry(keys, words, lambda word, by: word.intrinsic("fshl", word, by))


class Source(NamedTuple):
    """Where the draws of a sweep come from, for one board."""

    kept: Pointer  # to KEPT_WORDS
    key: Pointer
    board: Value
    generation: Value
    stream: Value  # The counter's last word, for the first draw.
    by_digit: bool

    def drawn(self, index: Number, wanted: Number, place: Sequence[Number]) -> Number:
        """Write a DRAW. Each turn serves the waiting lanes that lie in order in one group."""
        code, lanes = self.kept.code, wanted.lanes
        x, y, z = (each.to(LONG) for each in place)
        x, row, numbers = x.spread(lanes), (y + (z << 32)).value, Number.counting(code, DRAW, lanes)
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
        code, tag = (
            column.code,
            (column, row, self.generation, self.stream + index * BLOCKS, self.board),
        )
        slot = self.kept + _MARGIN + (index & _SLOTS - 1) * _SLOT_WORDS
        stale = slot[len(tag)].equals(0)
        for place, word in enumerate(tag):
            stale |= slot[place].differs(word)
        with code.when(stale):
            for place, word in enumerate([*tag, code.constant(1)]):
                slot[place] = word
            addresses = (code.builder.ptrtoint(each.ir, WORD) for each in (slot, self.key))
            called(code, _filler(code.target, self.by_digit).address, WORD, *addresses)
        return (slot + _TAG_WORDS).of(DRAW.type())


class FirstDraws:
    """The first draws of the cells in some lanes. Each is fetched once, when one wants it."""

    MOST = _SLOTS

    def __init__(self, code: Code, lanes: int) -> None:
        self._draws = code.space(DRAW.type(lanes), self.MOST)
        self._lanes, self._count = lanes, Variable(code.constant(0))

    def drawn(
        self, source: Source, index: Number, most: int, wanted: Number, place: Sequence[Number]
    ) -> Number:
        """Write a DRAW whose index is at `most` that."""
        code, count, lanes = index.code, self._count, self._lanes

        def lacking() -> Value:
            fetched = Number.of(count.value).to(index.element)
            return (wanted & (index >= fetched)).any() & (count.value <= most)

        with code.repeat_while(lacking):
            every = Number.constant(code, 1, TRUTH, lanes)
            source.drawn(Number.of(count.value), every, place).store(self._draws + count.value)
            count.value += 1
        found = Number.load(self._draws + most, DRAW, lanes)
        for number in reversed(range(most)):
            found = (index <= number).choose(Number.load(self._draws + number, DRAW, lanes), found)
        return found.frozen()


@cache
def _filler(target: Target, by_digit: bool) -> Kernel:
    """Return kernel(slot, key), which gives a slot the draws that its tag names."""
    code = Code("fill_draws", target, 2)
    slot, key = (each.pointer() for each in code.arguments)
    counter = slot[0], slot[1], slot[2], Number.counting(code, LONG, BLOCKS) + Number.of(slot[3])
    a, b, c, d = random_words([key[0], key[1], key[2], slot[4]], counter, BLOCKS)
    words = a.shuffle(range(16), b).shuffle(range(32), c.shuffle(range(16), d)).to(_UNSIGNED)
    (_transposed(words) if by_digit else words).store(slot + _TAG_WORDS)
    return code.compile()


def _transposed(rows: Number) -> Number:
    """Return 64 draws, given a word for each of their digits."""
    # Each half of a word is a row of a matrix of 32 x 32 bits, and holds this bit of the draws.
    bits = [DRAW_BITS - 1 - (4 * (lane % BLOCKS) + lane // BLOCKS) for lane in range(32)]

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
