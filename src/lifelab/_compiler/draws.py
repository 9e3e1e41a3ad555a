"""Compare the draws of a vector of cells with some bounds, on bit planes.

A draw is compared one binary digit at a time, the highest first. Each digit settles half the cells
that are still tied, so a vector needs about twelve of the 32, and none at all where no cell reaches
a draw. The bounds are data, so a new probability compiles nothing.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifelab._compiler.gates import A, B, C
from lifelab._compiler.language import Pointer, Value, Variable
from lifelab._compiler.logic import Below
from lifelab._compiler.stencil import Block
from lifelab._rules.diagram import DRAW_BITS, Draw
from lifelab._rules.stages import DRAWS_PER_PHASE, Colour

FEW_BOUNDS = 8  # With more, comparing takes longer than drawing.
ANSWERS_PER_BOUND = 2  # Flat arrays.

_NIBBLES = DRAW_BITS // 4  # Digits are compared four at a time.
_AHEAD = 3  # Nibbles. A vector that is full of ties needs about so many.
_CHANGES, _MORE, _ANY, _ENTRY = 4, 8, 9, 10  # Words of the table, for one nibble of one bound.


def digits_of(bounds: Sequence[int]) -> NDArray[np.int64]:
    """Return the table of some bounds that a kernel reads, as [bound, nibble, word].

    A nibble has four digits as whole words; then whether each differs from the next; whether any
    later digit is set; and whether any of its own is.
    """
    numbers = np.array(bounds, np.int64).reshape(-1, 1, 1)
    later = DRAW_BITS - 4 - 4 * np.arange(_NIBBLES)[:, None]
    places = later + np.array([3, 2, 1, 0])
    digits, changes = (each >> places & 1 for each in (numbers, numbers ^ numbers << 1))
    flags = [numbers % (1 << later) > 0, digits.any(axis=2, keepdims=True)]
    return -np.concatenate([digits, changes, *flags], axis=2, dtype=np.int64)


class Digits:
    """Writes the code for the digits of one draw, throughout a sweep."""

    def __init__(self, block: Block, draw: Draw, generation: Value) -> None:
        phase, self._index = divmod(draw.index, DRAWS_PER_PHASE)
        self._places, self._generation, self._code = block.places, generation, block.code
        self._generator = block.places.generator(phase, generation)
        self._ahead = block.code.space(block.code.vector, 4 * _AHEAD)
        self._ahead_at = Variable(block.code.constant(-1))  # The word whose digits those are.

    def nibble(self, counters: list[Value], number: Value) -> list[Value]:
        return self._places.nibble(self._generator, counters, self._generation, self._index, number)

    def first_nibbles(self, word: Value) -> Iterator[Pointer]:
        """Yield a vector's first nibbles. Once each is used, the next vector's takes its place.

        The generator is a long chain, so nothing is left waiting for it.
        """
        code = self._code

        def make(counters: list[Value], number: Value) -> None:
            for place, digit in enumerate(self.nibble(counters, number)):
                self._ahead[4 * number + place] = digit

        with code.when(self._ahead_at.value.differs(word)), code.loop(_AHEAD) as number:
            make(self._places.counters(word), number)
        self._ahead_at.value = following = word + code.target.lanes
        counters = self._places.counters(following)
        for each in range(_AHEAD):
            yield self._ahead + 4 * each
            make(counters, code.constant(each))


class Comparison:
    """Writes the code that compares one draw with some bounds, each for the cells that need it.

    A cell is below a bound if that has a 1 where they first differ. So while a cell is tied, its
    answer is kept equal to the bound's next digit.
    """

    def __init__(
        self, block: Block, word: Value, digits: Digits, wanted: list[Below], needs: list[Value]
    ) -> None:
        self._places, self._large = block.places, block.variant.large
        self._word, self._digits, self._wanted = word, digits, wanted
        self._code = code = word.code
        self._zero = code.constant(0, code.vector)
        self._ties = [Variable(need) for need in needs]
        self._belows = [Variable(self._zero) for _ in needs]

    def belows(self, *, ahead: bool = True) -> list[Value]:
        """Return the cells whose draws are below each bound."""
        code = self._code
        for each, tied, below in zip(self._wanted, self._ties, self._belows, strict=True):
            below.value |= tied.value & self._entry(each, 0)[0]
        taken = Variable(code.constant(0))
        if ahead and self._large and len(self._wanted) <= FEW_BOUNDS:
            long = reduce(or_, (self._entry(each, 1)[_MORE] for each in self._wanted))
            with code.when(~_any_lane((self._tied() & long).equals(0))):
                for number, digits in enumerate(self._digits.first_nibbles(self._word)):
                    self._compare(
                        number,
                        [digits[place] for place in range(4)],
                        skipping=not code.target.ternary,
                    )
                taken.value = code.constant(_AHEAD)
        with code.repeat_while(lambda: any_set(self._tied())):
            counters = self._places.counters(self._word)
            self._compare(taken.value, self._digits.nibble(counters, taken.value))
            taken.value += 1
        return [below.value for below in self._belows]

    def shared(self, colour: Colour) -> list[Value]:
        """Do the same for one colour of a checkerboard.

        The digits of the second colour come with those of the first. So a vector that draws for
        the first compares for both, and leaves its answers.
        """
        arrays = [ANSWERS_PER_BOUND * each.bound for each in self._wanted]
        answered, *answers = (self._places.answers(i, self._word) for i in (arrays[0] + 1, *arrays))
        if colour.second:
            for tied, below, answer in zip(self._ties, self._belows, answers, strict=True):
                tied.value, below.value = tied.value & ~answered[0], answer[0]
            return self.belows(ahead=False)
        others = self._places.parity(colour.odd, self._word)
        answered[0] = others = any_set(self._tied()).choose(others, 0)
        for tied in self._ties:
            tied.value |= others
        belows = self.belows()
        for answer, cells in zip(answers, belows, strict=True):
            answer[0] = cells
        return belows

    def _tied(self) -> Value:
        return reduce(or_, (tied.value for tied in self._ties))

    def _entry(self, below: Below, nibble: Value | int) -> Pointer:
        return self._places.tables.bounds.pointer() + (nibble + _NIBBLES * below.bound) * _ENTRY

    def _compare(self, nibble: Value | int, digits: list[Value], *, skipping: bool = False) -> None:
        """Compare one nibble. `skipping` makes short work of the zeros of a rare event's bound."""
        code, spread = self._code, self._zero.like
        for each, tied, below in zip(self._wanted, self._ties, self._belows, strict=True):
            entry = self._entry(each, nibble)
            full = entry[_ANY].differs(0) if skipping else code.constant(1).equals(1)
            with code.builder.if_else(full.ir) as (some, zeros):
                with some:
                    for place, digit in enumerate(digits):
                        tied.value = code.gate(
                            255 & A & ~(B ^ C), tied.value, digit, spread(entry[place])
                        )
                        change = spread(entry[_CHANGES + place])
                        below.value = code.gate(A ^ B & C, below.value, tied.value, change)
                with zeros:
                    tied.value &= ~reduce(or_, digits)
                    below.value ^= tied.value & entry[_CHANGES + 3]
            tied.value &= entry[_MORE]


def any_set(vector: Value) -> Value:
    return _any_lane(vector.differs(0))


def _any_lane(truths: Value) -> Value:
    return truths.bits_as(ir.IntType(truths.type.count)).differs(0)
