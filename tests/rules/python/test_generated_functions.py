"""Functions written at random compile, and give what plain calls do."""

import functools
import inspect

import numpy as np
import pytest
from cell_by_cell import history
from generated_functions import generated
from numpy.testing import assert_array_equal
from plain_calls import check_graphs

import lifelab

pytestmark = pytest.mark.filterwarnings("error")

CROSS = {"neighbourhood": "von-neumann"}


def signed(source, field):
    return source.randrange(-4, 9)


@pytest.mark.parametrize("seed", range(60))
def test_the_graph_is_the_function(seed):
    function, text = generated(seed)
    print(text)
    check_graphs(lifelab.rule(states=[np.int32, int][seed % 2], **CROSS)(function), 30, signed)


@pytest.mark.parametrize("seed", range(30))
def test_a_function_without_source_compiles_too(seed):
    function, text = generated(seed, with_source=False)
    print(text)
    check_graphs(lifelab.rule(states=3, **CROSS)(_wrapped(function, 3)), 30)


def _wrapped(function, states):
    """Return a function whose results are states, and which is 0 where the other fails."""
    draws = "random" in inspect.signature(function).parameters

    def rule(state, neighbours, random):
        try:
            return function(state, neighbours, *[random] * draws) % states
        except IndexError:
            return 0

    return functools.partial(rule)


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_kernel_is_the_function(seed):
    function, text = generated(seed)
    print(text)
    function, options = _wrapped(function, 11), {"states": 11, **CROSS}
    board = np.random.default_rng(seed).integers(11, size=(9, 37), dtype=np.uint8)
    later = lifelab.evolve(board, 2, rule=lifelab.rule(**options)(function), seed=1)
    assert_array_equal(later, history(function, options, board, 2, seed=1)[-1])
