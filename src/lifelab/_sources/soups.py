"""Random boards, made 64 cells at a time.

A cell is alive if a uniform random number is below the density. Its binary digits are drawn one at
a time, a word of cells at once, and each digit settles half the cells that are still tied. So the
density is exact, for about nine random words to a word of cells.

Invariant: a seed gives the same soup for ever. NumPy promises that of a bit generator's raw stream,
and the constants here fix the order in which it is used.
"""

from collections.abc import Callable
from numbers import Real

import numpy as np

from lifelab._cells.bitmap import Bitmap, Words, clear_spare_bits
from lifelab._errors import InputError, quoted, whole_number
from lifelab._formats import Document
from lifelab._host.memory import memory_errors
from lifelab._pattern import Pattern, board_box, flat_rule, pattern_of
from lifelab._rules import RuleLike, automaton_of, fitted

_BATCH_WORDS = 1 << 15
_DIGITS_PER_ROUND = 8  # After a round, the words with no tie left drop out.


@memory_errors()
def soup(
    width: int,
    height: int,
    *,
    density: float = 0.3,
    seed: int | None = None,
    rule: RuleLike = "B3/S23",
) -> Pattern:
    """Return a board whose cells are each alive with probability `density`.

    It starts at (0, 0), or is centred on the rule's grid. A bare ":T" or ":P" after the rule
    gives a grid of the soup's size.
    """
    width, height = whole_number(width, "width", least=1), whole_number(height, "height", least=1)
    if isinstance(density, bool) or not isinstance(density, Real) or not 0 <= density <= 1:
        raise InputError(f"density must be a number from 0 to 1, not {quoted(density)}")
    generator = np.random.SFC64(None if seed is None else whole_number(seed, "seed"))
    rule = fitted(flat_rule(rule), width, height)
    cells = Bitmap.blank(board_box(width, height, rule.grid), automaton_of(rule).planes)
    words = cells.words[0].reshape(-1)
    for start in range(0, len(words), _BATCH_WORDS):
        batch = words[start : start + _BATCH_WORDS]
        batch[:] = ~batch if density == 1 else _below(float(density), ~batch, generator.random_raw)
    clear_spare_bits(cells.words[0], width)
    return pattern_of(Document(cells, rule))


def _below(threshold: float, tied: Words, draw: Callable[[int], Words]) -> Words:
    """Return the `tied` bits whose random numbers are below `threshold`; `tied` is used up."""
    below = np.zeros_like(tied)
    for _ in range(_DIGITS_PER_ROUND):
        if threshold == 0:
            return below
        digit, threshold = divmod(2 * threshold, 1)
        differing = draw(len(tied))
        differing &= tied
        tied ^= differing
        if digit:
            below |= differing
    if len(left := np.flatnonzero(tied != 0)):
        below[left] |= _below(threshold, tied[left], draw)
    return below
