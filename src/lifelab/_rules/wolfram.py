"""The Wolfram Language's rule lists, such as {224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}.

Every such rule is a weighted sum: with k colours, the total of weight times state over the
neighbourhood selects a digit of the rule's number in base k. A *general* rule's weights are the
powers of k, and a *totalistic* one's are all 1.
"""

import json
import math
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, whole_number
from lifelab._host.memory import require_memory
from lifelab._rules.automaton import Automaton
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.lookup import Lookup
from lifelab._rules.recognition import automaton_with, recognised
from lifelab._rules.tables import CELLS, tabulate

# The weightings of 3 x 3 cells that have names, simplest first.
WEIGHTINGS = {
    "totalistic": (1, 1, 1, 1, 1, 1, 1, 1, 1),
    "outer totalistic": (2, 2, 2, 2, 1, 2, 2, 2, 2),
    "5-neighbour totalistic": (0, 1, 0, 1, 1, 1, 0, 1, 0),
    "5-neighbour outer totalistic": (0, 2, 0, 2, 1, 2, 0, 2, 0),
    "hexagonal outer totalistic": (2, 2, 0, 2, 1, 2, 0, 2, 2),
    "general": CELLS,
}

LONGEST_LIST = 900  # Characters. A rule that would take more is given a name.
_MOST_COLOURS = 1 << 32
_MOST_STATES, _LONGEST_RANGE, _MOST_CELLS = 256, 500, 1 << 20  # In a Rule.
_BYTES_PER_WEIGHT = 64  # While they are Python numbers.
_FORMS = "n, {n, k}, {n, k, r}, {n, {k, 1}, r} or {n, {k, weights}, r}, with r = {r1, r2} in 2-D"


class WolframList(NamedTuple):
    """A rule list of any number of colours, range and axes."""

    number: int
    colours: int
    shape: tuple[int, ...]  # of the neighbourhood
    weights: tuple[int, ...] | None  # in reading order; None for a general rule

    @classmethod
    def of(cls, rule: object) -> "WolframList":
        """Read an elementary rule's number, or a list with Python's brackets."""
        match rule if isinstance(rule, list | tuple) else [rule, 2]:
            case [number, kind]:
                reach = 1
            case [number, kind, reach]:
                pass
            case _:
                raise InputError(f"in Wolfram's form a rule is {_FORMS}")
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
        size = math.prod(shape) * _BYTES_PER_WEIGHT
        require_memory(size, "this neighbourhood", "use a shorter range")
        return cls(number, colours, shape, None if given is None else _weights(given, shape))

    @property
    def is_rule(self) -> bool:
        """Whether a Rule can hold so many colours, axes and cells."""
        near = max(self.shape) // 2 <= _LONGEST_RANGE and math.prod(self.shape) <= _MOST_CELLS
        return near and self.colours <= _MOST_STATES and len(self.shape) <= 3

    @property
    def is_three_by_three(self) -> bool:
        """Whether it has two colours, and sees no more than 3 x 3 cells of a plane."""
        return self.colours == 2 and len(self.shape) == 2 and max(self.shape) <= 3

    def lookup(self) -> Lookup:
        """Return what the list means, if its number is in range."""
        digits = _digits(self.number, self.colours)
        # Any weight past the last digit selects a 0, so it can be lowered to one that fits a word.
        cap, weights = len(digits), self.weights
        if weights is None:
            places = range(math.prod(self.shape) - 1)
            powers = accumulate(places, lambda power, _: min(power * self.colours, cap), initial=1)
            weights = tuple(powers)[::-1]
        capped = [min(weight, cap) for weight in weights]
        totals = sum(capped) * (self.colours - 1) + 1
        if len(digits) > totals:
            raise InputError(f"this kind of rule has numbers from 0 to {self.colours}^{totals} - 1")
        return Lookup(self.colours, np.array(capped, np.int64).reshape(self.shape), digits)

    def automaton(self) -> Automaton:
        """Return the list's automaton: that of a simpler notation, if one says the same."""
        if not self.is_rule:
            raise InputError(
                f"a Rule has at most {_MOST_STATES} colours, 3 dimensions, range {_LONGEST_RANGE} "
                f"and {_MOST_CELLS:,} neighbours; lifelab.cellular_automaton runs lists with more"
            )
        lookup = self.lookup()
        if self.is_three_by_three:
            return automaton_with(Behaviour(self.three_by_three().table()))
        return automaton_for(lookup, self)

    def three_by_three(self) -> "WeightedRule":
        """Return the rule with a weight for each of nine cells, if it `is_three_by_three`."""
        weights = np.zeros((3, 3), object)
        inner = tuple(slice(1 - side // 2, 2 + side // 2) for side in self.shape)
        given = self.weights or CELLS[-math.prod(self.shape) :]
        weights[inner] = np.array(given, object).reshape(self.shape)
        return WeightedRule(self.number, tuple(weights.flat))

    def __str__(self) -> str:
        kind: object = self.colours
        if self.weights is not None:
            nested = np.array(self.weights, object).reshape(self.shape).tolist()
            kind = [self.colours, 1 if set(self.weights) == {1} else nested]
        ranges = [side // 2 for side in self.shape]
        parts = [self.number, kind, ranges if len(ranges) > 1 else ranges[0]]
        return json.dumps(parts, separators=(",", ":")).replace("[", "{").replace("]", "}")


def automaton_for(lookup: Lookup, spelling: WolframList | None) -> Automaton:
    """Return a lookup's automaton. It is called by its list, if it has one that is short enough."""
    dimensions, radius = lookup.weights.ndim, max(1, *lookup.ranges)
    automaton = Automaton("", lookup, lookup.states, dimensions, radius, built_in=False)
    numbers = [spelling.number, *(spelling.weights or ())] if spelling else []
    writable = numbers and max(numbers) < 10**LONGEST_LIST
    if writable and len(text := str(spelling)) <= LONGEST_LIST:
        automaton = replace(automaton, text=text, built_in=True)
    else:
        automaton = replace(automaton, text=f"Table-{automaton.digest[:8]}")
    has_notations = radius == 1 and (dimensions == 2 or lookup.states == 2)
    return recognised(automaton) if has_notations else automaton


class WeightedRule(NamedTuple):
    """A two-colour rule of the 3x3 neighbourhood, as Wolfram gives it."""

    number: int
    weights: tuple[int, ...]  # nine, in reading order

    def cells(self) -> list[int]:
        """Return the cells of the neighbourhood that have any weight."""
        return [cell for weight, cell in zip(self.weights, CELLS, strict=True) if weight]

    def total(self, cells: int) -> int:
        """Return the weighted total of a neighbourhood."""
        return sum(weight for weight, cell in zip(self.weights, CELLS, strict=True) if cells & cell)

    def table(self) -> int:
        """Return the rule's table."""
        return tabulate(lambda cells: self.number >> self.total(cells) & 1)

    def __str__(self) -> str:
        weights = None if self.weights == CELLS else self.weights
        return str(WolframList(self.number, 2, (3, 3), weights))


def simplest_weighted(table: int) -> WeightedRule:
    """Return the rule with this table under the simplest weighting that can express it."""
    for weights in WEIGHTINGS.values():
        total = WeightedRule(0, weights).total
        number = sum({1 << total(cells) for cells in range(512) if table >> cells & 1})
        if (rule := WeightedRule(number, weights)).table() == table:
            break
    return rule


def parse_list(text: str) -> object:
    """Return the numbers nested in braces, brackets or parentheses, or None if they are not."""
    try:
        return json.loads(text.translate(str.maketrans("{}()", "[][]")))
    except (ValueError, RecursionError):
        return None


def parse_wolfram(text: str) -> WolframList:
    """Return the list that some text spells."""
    if not isinstance(parts := parse_list(text), list):
        raise InputError("a Wolfram list looks like {224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}")
    return WolframList.of(parts)


def parse_weighted(text: str) -> WeightedRule:
    """Return the two-colour 3 x 3 rule that some text spells."""
    if not (listed := parse_wolfram(text)).is_three_by_three:
        raise InputError("this takes a list with two colours and a 3 x 3 neighbourhood")
    listed.lookup()
    return listed.three_by_three()


def _weights(given: object, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the weights, in reading order, of a totalistic rule (1) or of an array of them."""
    weights = np.array(given, dtype=object)
    if weights.ndim == 0 and given == 1:
        return (1,) * math.prod(shape)
    if weights.shape != shape:
        sides = " rows of ".join(map(str, shape)) if len(shape) < 3 else shape
        raise InputError(f"with this range, the weights are 1 or an array of the shape {sides}")
    return tuple(whole_number(weight, "a weight") for weight in weights.flat)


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
