"""The Wolfram Language's rule lists, such as {224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}.

Every such rule is a weighted sum: the cell's next state is the bit of the rule's number that the
total of weight times state over the neighbourhood selects.
"""

import json
from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._rules.tables import tabulate

GENERAL = tuple(256 >> place for place in range(9))

# The weightings that have names, simplest first.
WEIGHTINGS = {
    "totalistic": (1, 1, 1, 1, 1, 1, 1, 1, 1),
    "outer totalistic": (2, 2, 2, 2, 1, 2, 2, 2, 2),
    "5-neighbour totalistic": (0, 1, 0, 1, 1, 1, 0, 1, 0),
    "5-neighbour outer totalistic": (0, 2, 0, 2, 1, 2, 0, 2, 0),
    "hexagonal outer totalistic": (2, 2, 0, 2, 1, 2, 0, 2, 2),
    "general": GENERAL,
}


class WeightedRule(NamedTuple):
    """A two-colour rule of the 3x3 neighbourhood, as Wolfram gives it."""

    number: int
    weights: tuple[int, ...]  # nine, in reading order

    def cells(self) -> list[int]:
        """Return the cells of the neighbourhood that have any weight."""
        return [cell for weight, cell in zip(self.weights, GENERAL, strict=True) if weight]

    def total(self, cells: int) -> int:
        """Return the weighted total of a neighbourhood."""
        return sum(
            weight for weight, cell in zip(self.weights, GENERAL, strict=True) if cells & cell
        )

    def table(self) -> int:
        """Return the rule's table."""
        return tabulate(lambda cells: self.number >> self.total(cells) & 1)

    def __str__(self) -> str:
        rows = [self.weights[start : start + 3] for start in (0, 3, 6)]
        kind = 2 if self.weights == GENERAL else [2, 1 if set(self.weights) == {1} else rows]
        text = json.dumps([self.number, kind, [1, 1]], separators=(",", ":"))
        return text.replace("[", "{").replace("]", "}")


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


def parse_weighted(text: str) -> WeightedRule:
    """Return the rule that a list gives."""
    match parse_list(text):
        case [int(number), int(colours), [int(down), int(across)]]:
            given: object = None
        case [int(number), [int(colours), given], [int(down), int(across)]] if given is not None:
            pass
        case [int(), _] | [int(), _, int()]:
            raise InputError("one-dimensional lists run through lifelab.cellular_automaton")
        case _:
            raise InputError("a Wolfram list looks like {224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}")
    if colours != 2 or not {down, across} <= {0, 1}:
        raise InputError(
            "lists with other than two colours or a 3x3 neighbourhood "
            "run through lifelab.cellular_automaton"
        )
    places = [3 * y + x for y in range(1 - down, 2 + down) for x in range(1 - across, 2 + across)]
    weights = dict(zip(places, _weights(given, 2 * down + 1, 2 * across + 1), strict=True))
    bits = sum(weights.values()) + 1
    if number < 0 or number.bit_length() > bits:
        raise InputError(f"with these weights, the rule's number runs from 0 to 2^{bits} - 1")
    return WeightedRule(number, tuple(weights.get(place, 0) for place in range(9)))


def _weights(given: object, height: int, width: int) -> list[int]:
    """Return the weights, in reading order, of a general (None), totalistic (1) or matrix form."""
    if given is None:
        return list(GENERAL[-height * width :])
    if given == 1:
        return [1] * (height * width)
    rows = given if isinstance(given, list) else []
    if len(rows) == height and all(isinstance(row, list) and len(row) == width for row in rows):
        weights = [weight for row in rows for weight in row]
        if all(isinstance(weight, int) and weight >= 0 for weight in weights):
            return weights
    raise InputError(f"the weights must be {height} rows of {width} whole numbers, none negative")
