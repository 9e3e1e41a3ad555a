"""Check a Python rule against plain calls of its function."""

from cell_by_cell import history, soup
from numpy.testing import assert_array_equal

import lifelab


def agrees(function, **options):
    rule = lifelab.rule(**options)(function)
    board = soup((11, 13), rule.states)
    expected = history(function, options, board, 2, seed=1)[-1]
    assert_array_equal(lifelab.evolve(board, 2, rule=rule, seed=1), expected)
    return rule
