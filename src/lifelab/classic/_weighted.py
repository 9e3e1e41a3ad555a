"""A Wolfram Language rule of any number of colours, range and axes, as a weighted sum.

With k colours, the weighted total s of a neighbourhood selects the new cell, digit s of the rule's
number in base k. A general rule is the case whose weights are the powers of k.
"""

import math
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, whole_number
from lifelab._host.memory import require_memory

Colours: TypeAlias = NDArray[np.unsignedinteger[Any]]

_MOST_COLOURS = 1 << 32
_BYTES_PER_WEIGHT = 64  # While they are Python numbers.
_FORMS = "n, [n, k], [n, k, r], [n, [k, 1], r] or [n, [k, weights], r], with r = [r1, r2] in 2-D"


class Automaton(NamedTuple):
    """A rule, ready to run."""

    colours: int
    weights: NDArray[np.int64]  # over the neighbourhood, unmirrored
    digits: Colours  # the new cell for each total; the last, a 0, serves all higher totals too

    @property
    def ranges(self) -> tuple[int, ...]:
        """How far a cell sees along each axis."""
        return tuple(width // 2 for width in self.weights.shape)

    def step(self, padded: Colours) -> Colours:
        """Return the next state of the cells whose whole neighbourhood is in `padded`."""
        shape = np.subtract(padded.shape, self.weights.shape) + 1
        largest = max(1, int(self.weights.sum())) * (self.colours - 1)
        totals = np.zeros(shape, np.min_scalar_type(largest))
        for place in np.argwhere(self.weights):
            shifted = padded[tuple(map(slice, place, place + shape))]
            totals += shifted * totals.dtype.type(self.weights[*place])
        return self.digits.take(totals.astype(np.intp), mode="clip")

    def next_background(self, colour: int) -> int:
        """Return what an endless field of one colour becomes."""
        return int(self.digits[min(colour * int(self.weights.sum()), len(self.digits) - 1)])


def parse_automaton(rule: object) -> Automaton:
    """Return the automaton of a rule number, or of a rule list with Python's brackets."""
    match rule if isinstance(rule, list | tuple) else [rule, 2]:
        case [number, kind]:
            reach = 1
        case [number, kind, reach]:
            pass
        case _:
            raise InputError(f"a rule is {_FORMS}")
    match kind:
        case [colours, given] if given is not None:
            pass
        case colours:
            given = None
    number = whole_number(number, "the rule's number")
    colours = whole_number(colours, "the number of colours", least=2)
    if colours > _MOST_COLOURS:
        raise InputError(f"a rule has at most {_MOST_COLOURS:,} colours")
    reaches = reach if isinstance(reach, list | tuple) and reach else [reach]
    shape = tuple(2 * whole_number(side, "the rule's range") + 1 for side in reaches)
    size = math.prod(shape)
    require_memory(size * _BYTES_PER_WEIGHT, "this neighbourhood", "use a shorter range")

    digits = _digits(number, colours)
    # Any weight past the last digit selects a 0, so it can be lowered to one that fits a word.
    cap = len(digits)
    if given is None:
        powers = accumulate(range(size - 1), lambda power, _: min(power * colours, cap), initial=1)
        weights = list(powers)[::-1]
    else:
        weights = _listed_weights(given, shape)
    weights = [min(weight, cap) for weight in weights]
    totals = sum(weights) * (colours - 1) + 1
    if len(digits) > totals:
        raise InputError(f"this kind of rule has numbers from 0 to {colours}^{totals} - 1")
    table = np.append(digits, 0).astype(np.min_scalar_type(colours - 1))
    return Automaton(colours, np.array(weights, np.int64).reshape(shape), table)


def _listed_weights(given: object, shape: tuple[int, ...]) -> list[int]:
    """Return the weights, in reading order, of a totalistic rule (1) or of an array of them."""
    weights = np.array(given, dtype=object)
    if weights.ndim == 0 and given == 1:
        return [1] * math.prod(shape)
    if weights.shape != shape:
        raise InputError(f"with this range, the weights are 1 or an array of the shape {shape}")
    return [whole_number(weight, "a weight") for weight in weights.flat]


def _digits(number: int, base: int) -> NDArray[Any]:
    """Return the digits of a number, the least significant first, with no zeros after the last."""
    if base == 2:
        octets = np.frombuffer(number.to_bytes(number.bit_length() // 8 + 1, "little"), np.uint8)
        return np.unpackbits(octets, count=number.bit_length(), bitorder="little")
    powers = [base]
    while powers[-1] <= number:
        powers.append(powers[-1] ** 2)
    parts = [number]
    for power in reversed(powers[:-1]):  # Halving is far quicker than a digit at a time.
        parts = [half for part in parts for half in divmod(part, power)[::-1]]
    return np.trim_zeros(np.array(parts), "b")
