"""Where Python or NumPy does something unusual, a whole run still gives what plain calls do."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pytest
from cell_by_cell import offsets
from numpy.testing import assert_allclose, assert_array_equal

import lifelab
from lifelab._errors import LifelabWarning
from lifelab._rules import automaton_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BYTES = np.array([200, 100, 250, 3, 90, 7, 130], np.uint8)
NO_DATA = np.array([0.5, math.nan, -0.5])
SHAPE = 6, 8


class Site(NamedTuple):
    label: int
    depth: np.float32


def step(function, cells):
    """Return the next cells of a torus, given as rows of Python values."""
    height, width = SHAPE
    around = offsets("von-neumann")
    return [
        [
            function(cell, tuple(cells[(y + dy) % height][(x + dx) % width] for dy, dx in around))
            for x, cell in enumerate(row)
        ]
        for y, row in enumerate(cells)
    ]


def compiled(function, states):
    rule = lifelab.rule(states=states, neighbourhood="von-neumann")(function)
    assert not automaton_of(rule).model.obstacle
    return rule


def wraps_round(s, n):
    """Its graph leaves the cell alone, since only NumPy's wrapping takes the second branch."""
    return s if BYTES[s] - BYTES[n[0]] <= 250 else 6


@pytest.mark.parametrize("repeated", [False, True])
def test_a_plain_call_may_change_what_the_graph_takes_for_a_map(repeated):
    board = np.random.default_rng(1).integers(7, size=SHAPE)
    rule, wanted, kept = compiled(wraps_round, int), board.tolist(), board.copy()
    for _ in range(50 if repeated else 3):
        wanted = step(wraps_round, wanted)
    assert wanted != board.tolist()
    found = lifelab.evolve(board, 3, rule=rule.until_stable() if repeated else rule)
    assert_array_equal(found, wanted)
    assert_array_equal(board, kept)


def test_a_function_whose_every_cell_needs_a_plain_call_says_so():
    with pytest.warns(LifelabWarning, match="runs as plain Python"):
        lifelab.rule(states=int)(lambda s, n: np.digitize(s, [3, 1, -1]))


@pytest.mark.parametrize(
    "function",
    [
        lambda v, n: math.isnan(np.max([x if x > 0 else np.nan for x in n])),
        lambda v, n: np.argmin([x if x > 0 else np.nan for x in n]),
        lambda v, n: np.sort([x if x > 0 else np.nan for x in (*n, 0.5)])[0],
        lambda v, n: math.isnan(np.minimum(v, NO_DATA[int(n[0] * 2) % 3])),
        lambda v, n: np.fmax(np.nan if n[0] > 0 else 0.3, v),
        lambda v, n: 0 * (math.inf if v > 0 else 1) != 0,
        lambda v, n: math.isclose(v, math.inf) + 2 * np.isclose(v, np.inf),
        lambda v, n: min(1, v * 1e30 * 1e30 * 1e-61) + (v + 1e8 - 1e8),
        lambda v, n: v * 1e30 / (n[0] * 1e20 * 1e20) * 1e10,
    ],
)
def test_infinities_nans_and_extreme_constants(function):
    board = np.random.default_rng(2).uniform(-1, 1, SHAPE).astype(np.float32)
    found = lifelab.evolve(board, 1, rule=compiled(function, np.float32))
    assert_allclose(found, np.array(step(function, board.tolist()), float), rtol=1e-5, atol=1e-6)


def test_a_large_integer_stays_exact_beside_a_float():
    def function(cell, neighbours):
        return Site((cell.label if cell.depth > 0.5 else 0.0) + 1, cell.depth)

    depths = np.random.default_rng(3).random(SHAPE)
    found = lifelab.evolve(Site(2**60 + 2, depths), 1, rule=compiled(function, Site))
    assert_array_equal(found.label, np.where(depths > 0.5, 2**60 + 3, 1))


def test_an_error_that_a_lazy_generator_never_reaches_is_not_caught():
    def function(s, n):
        try:
            return sum(a for a, _ in zip((1, 2), (10 // x for x in n), strict=False))
        except ZeroDivisionError:
            return -1

    board = np.random.default_rng(4).integers(4, size=SHAPE)
    with warnings.catch_warnings(action="ignore"):
        rule = lifelab.rule(states=int, neighbourhood="von-neumann")(function)
        assert_array_equal(lifelab.evolve(board, 1, rule=rule), step(function, board.tolist()))


def test_a_rule_that_spells_out_its_neighbours_has_a_diagram():
    def spelt(state, neighbours):
        text = "".join(map(str, neighbours))
        return text.count("1") == 3 or (state and text.replace("0", "") == "11")

    assert lifelab.Rule(spelt) == lifelab.Rule("B3/S23")


def test_random_lacks_a_method_as_soon_as_the_rule_is_made():
    with pytest.raises(lifelab.LifelabError, match=r"expovariate.* and not triangular"):
        lifelab.rule(states=float)(lambda v, n, random: random.triangular(0, 1, v))
