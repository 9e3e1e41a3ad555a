"""Reflecting edges, counting inside the kernels, and probabilities as data."""

import numpy as np
import pytest
from cell_by_cell import soup
from numpy.testing import assert_array_equal
from sample_models import CROSS, contact, forest, rule_110, solid, vote

import lifelab
from lifelab._compiler.stencil import stencil_kernel
from lifelab._engines.dense import block_plan, plan, stencil_plan

PADS = {"wrap": "wrap", "dead": "constant", "reflect": "symmetric"}
RULES = {
    "life": lambda: lifelab.Rule("B3/S23"),
    "lopsided": lambda: lifelab.Rule("B2/S34H"),
    "brain": lambda: lifelab.Rule("B2/S/C3"),
    "wide": lambda: lifelab.rule(radius=2)(vote),
    "row": lambda: lifelab.rule(dimensions=1)(rule_110),
    "long": lambda: lifelab.rule(dimensions=1, radius=70)(vote),
    "solid": lambda: lifelab.rule(dimensions=3)(solid),
}
SHAPES = {1: [(5,), (2100,)], 2: [(3, 2), (64, 64), (70, 601)], 3: [(5, 6, 70)]}


@pytest.fixture(params=["whole", "cut"])
def blocks(request, monkeypatch):
    if request.param == "cut":
        monkeypatch.setattr(block_plan, "_BLOCK_BITS", 1 << 13)
        monkeypatch.setattr(block_plan, "_BLOCK_WIDTH", 128)
        monkeypatch.setattr(block_plan, "_CELLS_PER_THREAD", 1)
        for name in ("_CACHE_WORDS", "_NEAR_CACHE_WORDS", "_WORK_PER_THREAD"):
            monkeypatch.setattr(stencil_plan, name, 25 if "NEAR" in name else 900)
        monkeypatch.setattr("lifelab._engines.protocol._SMALL_BOARD", 0)
    plan.plans_for.cache_clear()
    yield
    plan.plans_for.cache_clear()


def padded_steps(board, steps, rule, edges):
    """Take each step on a wrapped board with a margin that np.pad fills."""
    for _ in range(steps):
        for axis, edge in enumerate(edges):
            margins = [(rule.radius * (axis == each),) * 2 for each in range(board.ndim)]
            board = np.pad(board, margins, PADS[edge])
        board = lifelab.evolve(board, 1, rule=rule)[
            *[slice(rule.radius, -rule.radius)] * len(edges)
        ]
    return board


@pytest.mark.parametrize("name", RULES)
def test_a_reflecting_edge_is_a_mirror(name, blocks):
    rule = RULES[name]()
    mixed = ("dead", "reflect", "wrap")[: rule.dimensions]
    for shape in SHAPES[rule.dimensions]:
        board = soup(shape, rule.states)
        for edges in {("reflect",) * rule.dimensions, mixed}:
            later = lifelab.evolve(board, 13, rule=rule, boundary=edges, threads=2)
            assert_array_equal(later, padded_steps(board, 13, rule, edges))


@pytest.mark.parametrize("name", ["life", "brain", "row", "wide", "solid"])
def test_counts_are_those_of_the_boards(name, blocks):
    rule = RULES[name]()
    for shape, boundary in zip(
        SHAPES[rule.dimensions][::-1], ["dead", "wrap", "wrap"], strict=False
    ):
        for stack, every in ((), 1), ((3,), 4):
            job = {"rule": rule, "boundary": boundary, "every": every, "threads": 2}
            board = soup(stack + shape, rule.states)
            cells = lifelab.spacetime(board, 41, **job).reshape(*stack, -1, np.prod(shape))
            counts = (cells[..., None] == np.arange(rule.states)).sum(axis=-2)
            assert_array_equal(lifelab.populations(board, 41, **job), counts[..., 1:].sum(axis=-1))
            assert_array_equal(lifelab.populations(board, 41, by_state=True, **job), counts)


def test_chance_between_mirrors_draws_as_between_other_edges():
    rule, board = lifelab.rule(dimensions=1)(contact), np.pad(soup((100,)), 10)
    runs = [lifelab.evolve(board, 9, rule=rule, boundary=edge, seed=1) for edge in PADS]
    assert_array_equal(runs, runs[:1] * 3)


def test_a_new_probability_compiles_nothing():
    rule, board = lifelab.rule(states=3, **CROSS)(forest), np.zeros((200, 200), np.uint8)
    lifelab.evolve(board, 1, rule=rule)
    compiled = stencil_kernel.cache_info().misses
    growths = [0.001, 0.05, 0.5, 0.75]
    rules = [rule.with_parameters(growth=each) for each in growths]
    trees = lifelab.evolve(board, 1, rule=rules, seed=1).mean(axis=(1, 2))
    assert np.allclose(trees, growths, atol=0.01)
    assert stencil_kernel.cache_info().misses == compiled
