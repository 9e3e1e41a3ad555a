"""Step a flat block with a cell in each lane of a vector, 64 cells at a time.

This is for rules whose gates would be too many. Each term of each sum gets a *field*: an array of
the cells' values, or of their running totals, in lanes just wide enough for the sum. `decisions`
then turns the tests' values into states, which are packed into the planes again.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, or_
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from lifelab._compiler.decisions import BYTE_LANES, Decision, lanes, looked_up
from lifelab._compiler.language import WORD, Pointer, Value, Variable
from lifelab._compiler.running_sums import ALONG_ROW, MOST_DIRECTIONS, Taps, cheapest_taps
from lifelab._compiler.stencil import Block
from lifelab._rules.chance import BLOCKS
from lifelab._rules.diagram import DRAW_BITS, Diagram, Draw, Offset, Sum, Test

_MOST_FIELDS = 32
_UNROLLED_TAPS = 48  # More are read from a list, in a loop.
_MOST_UNROLLED = 600
_DRAW_COST = 250


class _Field(NamedTuple):
    """An array with a number for each cell."""

    values: tuple[int, ...]  # by state
    bits: int
    directions: tuple[Offset, ...]

    @property
    def arrays(self) -> int:
        """Its size in flat arrays of words. Running totals start from zeros as large again."""
        return self.bits * (2 if self.directions else 1)


class ByteSteps:
    """The stepper for wide neighbourhoods and large diagrams."""

    def __init__(self, diagrams: Sequence[Diagram]) -> None:
        self._decisions = [Decision(diagram) for diagram in diagrams]
        self._terms: dict[Sum, list[tuple[_Field, Taps]]] = {}
        for test in (test for diagram in diagrams for test in diagram.sums):
            bits = next(bits for bits in (8, 16, 32, 64) if test.high - test.low < 1 << bits)
            ways = [(tuple(term.values.tolist()), cheapest_taps(term)) for term in test.terms]
            self._terms[test] = [(_Field(v, bits, taps.directions), taps) for v, taps in ways]
        terms = [term for terms in self._terms.values() for term in terms]
        fields = {field for field, _ in terms}
        unrolled = sum(min(len(taps.weights), _UNROLLED_TAPS) for _, taps in terms)
        self.possible = len(fields) <= _MOST_FIELDS and unrolled <= _MOST_UNROLLED
        self.possible &= all(decision.possible for decision in self._decisions)
        self.arrays = sum(field.arrays for field in fields)
        draws = sum(isinstance(test, Draw) for test in diagrams[0].tests)
        adding = sum((taps.cost + 2) * field.bits // 4 for field, taps in terms) / len(diagrams)
        self.cost = 8 * (adding + self._decisions[0].cost + _DRAW_COST * draws)

    def write(self, block: Block, phase: int, generation: Value, words: Value) -> None:
        code, decision = block.code, self._decisions[phase]
        terms = {test: self._terms[test] for test in decision.diagram.sums}
        arrays = _fill(
            block, [*dict.fromkeys(field for each in terms.values() for field, _ in each)]
        )
        adders = {
            test: [_adder(block, arrays[field], taps) for field, taps in each]
            for test, each in terms.items()
        }
        with code.loop(words) as word:

            def value(test: Test) -> Value:
                """Return a test's value for the word's cells, less its lowest."""
                if isinstance(test, Sum):
                    total = reduce(add, (adder(word * BYTE_LANES) for adder in adders[test]))
                    return total - test.low if test.low else total
                if isinstance(test, Draw):
                    return _drawn(block, word, generation, test)
                return _spread(block.places.parity(test, word, word), 1, 8)

            states = decision.states(code, {test: value(test) for test in decision.diagram.tests})
            for digit, plane in enumerate(block.planes):
                plane[word] = (states & 1 << digit).differs(0).bits_as(WORD)


def _fill(block: Block, fields: list[_Field]) -> dict[_Field, Pointer]:
    """Write the code that fills each field from the planes, and return where they are."""
    code, size, words = block.code, block.layout.array_words, block.words_at(0)
    arrays, used = {}, 0
    for field in fields:
        used += field.arrays
        arrays[field] = (block.spare + size * (used - field.bits)).of(ir.IntType(field.bits))
    for field, array in arrays.items():
        along = field.directions.count(ALONG_ROW)
        strides = [_distance(block, direction) for direction in field.directions[along:]]
        if field.directions:
            zeros = reduce(add, strides, code.constant(MOST_DIRECTIONS + BYTE_LANES))
            with code.loop(zeros + BYTE_LANES, start=BYTE_LANES, step=BYTE_LANES) as back:
                _at(array, 0 - back)[0] = 0
        carries = [Variable(code.constant(0, lanes(field.bits))) for _ in range(along)]
        with code.loop(words) as word:
            digits = (_spread(plane[word], 1 << p, 8) for p, plane in enumerate(block.planes))
            if len(block.planes) == 1 and not field.values[0]:
                values = _spread(block.planes[0][word], field.values[1], field.bits)
            else:
                values = looked_up(field.values, reduce(or_, digits), field.bits)
            for carry in carries:
                values = _running(values, carry)
            for stride in strides[:1]:
                values += _at(array, word * BYTE_LANES - stride)[0]
            _at(array, word * BYTE_LANES)[0] = values
        for stride in strides[1:]:
            with code.loop(words * BYTE_LANES, step=BYTE_LANES) as cell:
                _at(array, cell)[0] += _at(array, cell - stride)[0]
    return arrays


def _adder(block: Block, field: Pointer, taps: Taps) -> Callable[[Value], Value]:
    """Return a function that writes the code to add up some taps, from a cell of the block on."""
    code, centre = block.code, field + _distance(block, block.reach)
    zero = code.constant(0, lanes(field.element.width))
    if len(taps.weights) <= _UNROLLED_TAPS:
        offsets, weights = taps.offsets.tolist(), taps.weights.tolist()
        rows = {(y, z): centre + _distance(block, (0, y, z)) for _, y, z in offsets}
        starts = [(rows[y, z] + x, w) for (x, y, z), w in zip(offsets, weights, strict=True)]
        return lambda cell: sum((_at(start, cell)[0] * weight for start, weight in starts), zero)

    def looped(cell: Value) -> Value:
        total, heavy = Variable(zero), np.abs(taps.weights) > 1
        for sign, chosen in (1, taps.weights == 1), (-1, taps.weights == -1), (0, heavy):
            table = code.table(np.column_stack([taps.offsets, taps.weights])[chosen])
            with code.loop(4 * int(chosen.sum()), step=4) as row:
                *offset, weight = (table[row + column] for column in range(4))
                tap = _at(centre, cell + _distance(block, offset))[0]
                total.value += tap * (sign or weight.resized(field.element))
        return total.value

    return looped


def _distance(block: Block, offset: Sequence[Value | int]) -> Value:
    """Return the cells along a flat array that an offset comes to."""
    x, y, z = offset
    return (block.layer_pitch * z + block.pitch * y) * BYTE_LANES + x


def _at(array: Pointer, cell: Value) -> Pointer:
    return (array + cell).of(lanes(array.element.width))


def _spread(word: Value, value: int, bits: int) -> Value:
    """Return a lane for each bit of a word: `value` where that is set, and else 0."""
    return word.bits_as(lanes(1)).choose(word.code.constant(value, lanes(bits)), 0)


def _running(values: Value, carry: Variable) -> Value:
    """Return the running totals along some lanes, going on from those of the vector before."""
    zero = values.like(0)
    for distance in (1, 2, 4, 8, 16, 32):
        values += zero.shuffle(range(BYTE_LANES - distance, 2 * BYTE_LANES - distance), values)
    before = carry.value
    carry.value = before + values.shuffle([BYTE_LANES - 1] * BYTE_LANES)
    return values + before


def _drawn(block: Block, word: Value, generation: Value, draw: Draw) -> Value:
    """Return one draw of each of a word's cells."""
    code = block.code
    numbers = code.pack([code.constant(BLOCKS * draw.index + each) for each in range(BLOCKS)])
    digits = code.space(WORD, DRAW_BITS)
    for place, vector in enumerate(block.places.random_words(word, word, generation, numbers)):
        digits.of(vector.type)[place] = vector
    drawn = Variable(code.constant(0, lanes(DRAW_BITS)))
    with code.loop(DRAW_BITS) as digit:
        bits = digits[(digit & 3) * BLOCKS + (digit >> 2)]
        drawn.value = drawn.value << 1 | _spread(bits, 1, DRAW_BITS)
    return drawn.value
