"""The draws of `_rules.chance`, as a number in each lane.

The generator gives a draw for 64 cells of a row at once, a binary digit in each word. Those words
are transposed into 64 numbers, which are kept while the sweep passes over their cells.
"""

from collections.abc import Sequence
from functools import cache

from lifelab._compiler.lanes.numbers import LONG, Element, Number, called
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


def drawn(
    kept: Pointer,
    key: Pointer,
    board: Value,
    generation: Value,
    stream: Value,
    arguments: Sequence[Number],
    lanes: int,
) -> Number:
    """Write a DRAW. Each turn serves the waiting lanes that lie in order in one group of 64."""
    code, (index, wanted, x, y, z) = kept.code, arguments
    index, x = index.spread(lanes), x.to(LONG).spread(lanes)
    row, numbers = (y.to(LONG) + (z.to(LONG) << 32)).value, Number.counting(code, LONG, lanes)
    waiting = Variable(wanted.spread(lanes).mask())
    result = Variable(Number.constant(code, 0, DRAW, lanes).value)
    with code.repeat_while(lambda: waiting.value.differs(0)):
        lane = Number.of(waiting.value)
        lane = ((lane - 1) & ~lane).intrinsic("ctpop")
        first, count = (
            Number.load(each.in_memory() + lane.value, each.element) for each in (x, index)
        )
        tag = (first >> 6).value, row, generation, stream + count.to(LONG).value * BLOCKS, board
        slot = kept + _MARGIN + (count.to(LONG).value & _SLOTS - 1) * _SLOT_WORDS
        stale = slot[len(tag)].equals(0)
        for place, word in enumerate(tag):
            stale |= slot[place].differs(word)
        with code.when(stale):
            for place, word in enumerate([*tag, code.constant(1)]):
                slot[place] = word
            addresses = (code.builder.ptrtoint(each.ir, WORD) for each in (slot, key))
            called(code, _filler(code.target).address, WORD, *addresses)
        start = (first & 63) - lane
        served = (x - (first & -64)).equals(numbers + start) & index.equals(count)
        served &= (numbers + start).to(_UNSIGNED) < 64
        found = Number.load((slot + _TAG_WORDS).of(DRAW.type()) + start.value, DRAW, lanes)
        result.value = served.choose(found, found.with_ir(result.value.ir)).value
        waiting.value &= ~served.mask()
    return Number(code, result.value.ir, DRAW)


@cache
def _filler(target: Target) -> Kernel:
    """Return kernel(slot, key), which gives a slot the draws that its tag names."""
    code = Code("fill_draws", target, 2)
    slot, key = (each.pointer() for each in code.arguments)
    counter = slot[0], slot[1], slot[2], Number.counting(code, LONG, BLOCKS) + Number.of(slot[3])
    a, b, c, d = random_words([key[0], key[1], key[2], slot[4]], counter, BLOCKS)
    rows = a.shuffle(range(16), b).shuffle(range(32), c.shuffle(range(16), d)).to(_UNSIGNED)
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
    draws = rows.bits_as(DRAW).shuffle(2 * bits.index(cell % 32) + cell // 32 for cell in range(64))
    draws.store(slot + _TAG_WORDS)
    return code.compile()
