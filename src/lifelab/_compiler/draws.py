"""Compare the draws of a vector of cells with some bounds, on bit planes.

A draw is compared one binary digit at a time, the highest first. Each digit settles half the cells
that are still tied, so a vector needs about twelve of the 32, and none at all where no cell reaches
a draw. The bounds are data, so a new probability compiles nothing.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifelab._compiler.gates import A, B, C
from lifelab._compiler.language import Pointer, Value, Variable
from lifelab._compiler.logic import Below
from lifelab._compiler.stencil import Block
from lifelab._rules.chance import BLOCKS
from lifelab._rules.diagram import DRAW_BITS
from lifelab._rules.stages import Colour

FEW_BOUNDS = 8  # With more, comparing takes longer than drawing.
ANSWERS_PER_BOUND = 2  # Flat arrays.

_ABREAST = 3  # Blocks of digits. A vector that is full of ties needs about so many.
_ENTRY = 5  # Words of the table, for one block of one bound.


def digits_of(bounds: Sequence[int]) -> NDArray[np.int64]:
    """Return the table of some bounds that a kernel reads, as [bound, block, word].

    A block has four digits as whole words, and then all ones if any later digit is set.
    """
    numbers = np.array(bounds, np.int64).reshape(-1, 1, 1)
    later = DRAW_BITS - 4 - 4 * np.arange(BLOCKS)[:, None]
    digits = numbers >> later + np.array([3, 2, 1, 0]) & 1
    return -np.concatenate([digits, numbers % (1 << later) > 0], axis=2, dtype=np.int64)


class Comparison:
    """Writes the code that compares one draw with some bounds, each for the cells that need it."""

    def __init__(
        self,
        block: Block,
        word: Value,
        generation: Value,
        wanted: list[Below],
        needs: list[Value],
    ) -> None:
        self._places, self._large = block.places, block.variant.large
        self._word, self._generation, self._wanted = word, generation, wanted
        self._code = code = word.code
        self._zero = code.constant(0, code.vector)
        self._ties = [Variable(need) for need in needs]
        self._belows = [Variable(self._zero) for _ in needs]
        self._taken = Variable(code.constant(0))  # Blocks of digits.

    def belows(self) -> list[Value]:
        """Return the cells whose draws are below each bound."""
        if self._large and len(self._wanted) <= FEW_BOUNDS:
            long = reduce(or_, (self._entry(each, 1)[_ENTRY - 1] for each in self._wanted))
            with self._code.when(~_any_lane((self._tied() & long).equals(0))):
                self._take(_ABREAST)
        with self._code.repeat_while(lambda: any_set(self._tied())):
            self._take(1)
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
            with self._code.repeat_while(lambda: any_set(self._tied())):
                self._take(1)
            return [below.value for below in self._belows]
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

    def _entry(self, below: Below, block: Value | int) -> Pointer:
        return self._places.tables.bounds.pointer() + (block + BLOCKS * below.bound) * _ENTRY

    def _take(self, count: int) -> None:
        """Compare the next blocks of digits."""
        gate, first = self._code.gate, self._taken.value + BLOCKS * self._wanted[0].draw.index
        for digits in self._places.random_words(self._word, self._generation, first, count):
            for each, tied, below in zip(self._wanted, self._ties, self._belows, strict=True):
                entry = self._entry(each, self._taken.value)
                *bound, equal = (self._zero.like(entry[place]) for place in range(_ENTRY))
                less = self._zero
                for digit, limit in zip(digits[::-1], bound[::-1], strict=True):
                    less = gate(255 & (~B & C | A & ~(B ^ C)), less, digit, limit)
                    equal = gate(255 & A & ~(B ^ C), equal, digit, limit)
                below.value = gate(A | B & C, below.value, tied.value, less)
                tied.value &= equal
            self._taken.value += 1


def any_set(vector: Value) -> Value:
    return _any_lane(vector.differs(0))


def _any_lane(truths: Value) -> Value:
    return truths.bits_as(ir.IntType(truths.type.count)).differs(0)
