"""cellular_automaton against the definition of a weighted rule, in Python integers."""

import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Rule, cellular_automaton
from lifelab.classic import _evolution

LIFE = "{224, {2, {{2, 2, 2}, {2, 1, 2}, {2, 2, 2}}}, {1, 1}}"
GLIDER = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
BINARY = 2 ** np.arange(9)[::-1].reshape(3, 3)

# What follows the number in a rule, and the colours and weights that it stands for.
KINDS = [
    ([2], 2, [4, 2, 1]),
    ([3], 3, [9, 3, 1]),
    ([2, 2], 2, [16, 8, 4, 2, 1]),
    ([5, 0], 5, [1]),
    ([[4, 1]], 4, [1, 1, 1]),
    ([[300, 1], 2], 300, [1] * 5),
    ([[3, [3, 0, 2]], 1], 3, [3, 0, 2]),
    ([2, [1, 1]], 2, BINARY),
    ([2, [0, 1]], 2, [[4, 2, 1]]),
    ([[2, 1], [1, 1]], 2, np.ones((3, 3), int)),
    ([[3, 1], [1, 2]], 3, np.ones((3, 5), int)),
    ([[2, [[3, 1, 0], [0, 2, 4], [0, 1, 0]]], [1, 1]], 2, [[3, 1, 0], [0, 2, 4], [0, 1, 0]]),
    ([[2, 1], [1, 0, 1]], 2, np.ones((3, 1, 3), int)),
    ([[2, 1], [0, 1, 0, 0]], 2, np.ones((1, 3, 1, 1), int)),
]


@pytest.fixture(params=["engines", "look-ups"])
def either_way(request, monkeypatch):
    """Take one way or the other wherever it serves, and renew a background's margin often."""
    for cost in "_COMPILING", "_SHARED_KERNEL":
        monkeypatch.setattr(_evolution, cost, -(10**15) if request.param == "engines" else 10**99)
    monkeypatch.setattr(_evolution, "_LEAST_MARGINS", {1: 3, 2: 2})


def reference_history(number, colours, weights, cells, steps):
    """Steps 0 to `steps` of cells that wrap round."""
    history, axes = [cells], tuple(range(cells.ndim))
    for _ in range(steps):
        totals = sum(
            weight * np.roll(history[-1], np.array(weights.shape) // 2 - place, axes)
            for place, weight in np.ndenumerate(weights)
        )
        digit = {
            total: number // colours**total % colours for total in set(totals.ravel().tolist())
        }
        history.append(np.vectorize(digit.get)(totals))
    return np.array(history)


def trimmed(states):
    """Cut states whose first cell is background to the box of all that differs from it."""
    backgrounds = states[:, *[slice(1)] * (states.ndim - 1)]
    _, *places = np.nonzero(states != backgrounds)
    return states[:, *(slice(at.min(), at.max() + 1) if len(at) else slice(0) for at in places)]


@pytest.mark.parametrize(("kind", "colours", "weights"), KINDS)
def test_every_form_of_rule_cyclic_and_on_any_background(kind, colours, weights, either_way):
    weights = np.array(weights)
    for seed in range(2):
        number = random.Random(seed).randrange(colours ** int(weights.sum() * (colours - 1) + 1))
        rule, rng = [number, *kind], np.random.default_rng(seed)
        cells = rng.integers(colours, size=rng.integers(1, 6, weights.ndim))
        expected = reference_history(number, colours, weights, cells, 4)
        assert_array_equal(cellular_automaton(rule, cells, 4), expected)

        background = seed % colours
        margins = [(2 * side, 2 * side) for side in weights.shape]
        field = np.pad(cells, margins, constant_values=background)
        expected = reference_history(number, colours, weights, field, 4)
        for t, times in (4, slice(5)), ([[1, 4, 2]], slice(1, 5, 2)), ([[4]], slice(4, 5)):
            actual = cellular_automaton(rule, [cells, background], t)
            assert_array_equal(actual, trimmed(expected[times]))


@pytest.mark.parametrize("number", [0b0000001110, 0b0000001101, 0b1000001110, 0b1000001101])
@pytest.mark.parametrize("background", [0, 1])
def test_the_engines_follow_each_way_that_a_background_can_go(number, background, either_way):
    field = np.pad(GLIDER, 8, constant_values=background)
    expected = trimmed(reference_history(number, 2, np.ones((3, 3), int), field, 5))
    rule = [number, [2, 1], [1, 1]]
    assert_array_equal(cellular_automaton(rule, [GLIDER, background], 5), expected)
    assert cellular_automaton(rule, [[[background]], background], 2).shape == (3, 0, 0)


@pytest.mark.parametrize(
    ("t", "times"),
    [
        (5, slice(6)),
        ([5], slice(6)),
        (0, slice(1)),
        ([[5]], slice(5, 6)),
        ([[[5]]], 5),
        ([[2, 5]], slice(2, 6)),
        ([[1, 7, 3]], slice(1, 8, 3)),
        ("{{1, 6, 3}}", slice(1, 7, 3)),
    ],
)
def test_every_form_of_t(t, times, either_way):
    cells = np.array([1, 0, 0, 1, 0, 0, 0])
    expected = reference_history(30, 2, np.array([4, 2, 1]), cells, 7)
    assert_array_equal(cellular_automaton(30, cells, t), expected[times])


def test_rule_110_is_cut_to_the_cells_that_it_reaches():
    expected = [[0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 1], [1, 1, 0, 1]]
    assert_array_equal(cellular_automaton(110, "{{1}, 0}", 3), expected)


def test_a_range_of_times_with_a_stride(either_way):
    cells = np.array([1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0])
    expected = reference_history(30, 2, np.array([4, 2, 1]), cells, 40)
    assert_array_equal(cellular_automaton(30, cells, [[3, 40, 3]]), expected[3::3])


def test_long_runs_are_on_the_engines(monkeypatch):
    assert_array_equal(cellular_automaton(LIFE, [GLIDER, 0], [[[4000]]]), GLIDER)
    monkeypatch.delattr(_evolution, "_looked_up")
    torus = np.pad(GLIDER, 3)
    assert_array_equal(cellular_automaton(LIFE, torus, [[[36 * 10**12]]]), torus)
    assert cellular_automaton(90, [[1], 0], [[[2**14]]]).nonzero()[0].tolist() == [0, 2**15]


def test_short_runs_compile_nothing(monkeypatch):
    monkeypatch.delattr(_evolution.Evolution, "_rule")
    assert cellular_automaton([777, [3, 1]], [[1], 0], 100).shape == (101, 201)


@pytest.mark.parametrize(("kind", "colours", "weights"), KINDS)
def test_a_list_is_a_rule(kind, colours, weights):
    weights = np.array(weights)
    number = random.Random(0).randrange(colours ** int(weights.sum() * (colours - 1) + 1))
    if colours > 256 or weights.ndim > 3:
        with pytest.raises(LifelabError, match="cellular_automaton runs"):
            Rule([number, *kind])
        return
    rule = Rule([number, *kind])
    assert (rule.states, rule.dimensions) == (colours, weights.ndim)
    assert pickle.loads(pickle.dumps(rule)) == Rule(str([number, *kind])) == rule
    cells = np.random.default_rng(0).integers(colours, size=[3, 4, 70][-weights.ndim :])
    expected = reference_history(number, colours, weights, cells, 3)
    assert_array_equal(lifelab.spacetime(cells, 3, rule=rule), expected)


@pytest.mark.parametrize("reach", [501, [60, 60, 60]])
def test_a_rule_has_a_largest_neighbourhood(reach):
    with pytest.raises(LifelabError, match="range 500"):
        Rule([2, [2, 1], reach])


def test_a_list_is_called_by_its_simplest_text():
    assert str(Rule([30, 2, 1])) == "Rule 30"
    assert str(Rule([777, [3, [1, 1, 1]]])) == "{777,{3,1},1}"
    assert str(Rule([8, [2, 1], [1, 1]])) == "B3/S2"
    long = Rule([3**19000, 3, [1, 1]])
    assert str(long).startswith("Table-")
    assert pickle.loads(pickle.dumps(long)) == long


def test_weights_and_neighbourhoods_past_a_machine_word():
    cells = [0] * 99 + [1]
    assert_array_equal(cellular_automaton([2, 2, 40], cells, [[[1]]]), np.roll(cells, -40))
    assert_array_equal(cellular_automaton([2, [2, [10**30, 1, 0]]], [1, 1, 0], [[[1]]]), [1, 0, 0])


@pytest.mark.parametrize(
    ("rule", "init", "t", "cause"),
    [
        (256, [1], 1, r"0 to 2\^8 - 1"),
        (-1, [1], 1, "at least 0"),
        ([1, 2, 1, 1], [1], 1, "a rule is"),
        ([1, 1], [0], 1, "colours"),
        ([1, [2, [1, 1]]], [1], 1, "shape"),
        ([1, [2, [1, -1, 1]]], [1], 1, "a weight"),
        ([1, 2, 10**12], [1], 1, "memory"),
        ("{30, 2", [1], 1, "no number or list"),
        (30, [0, 2], 1, "is 2"),
        (30, [[1], 2], 1, "is 2"),
        ([1, [300, 1]], [300], 1, "0 to 299"),
        (30, [[1, 0], [0, 1]], 1, "1-D"),
        (30, [], 1, "1-D"),
        (30, [1], -1, "at least 0"),
        (30, [1], [[3, 2]], "at least 3"),
        (30, [1], [[0, 2, 0]], "dt"),
        (30, [1], [1, 2], "t is written"),
        (30, [1], 10**30, "memory"),
        (30, [[1], 0], 10**12, "memory"),
    ],
)
def test_bad_arguments_are_named(rule, init, t, cause):
    with pytest.raises(LifelabError, match=cause):
        cellular_automaton(rule, init, t)
