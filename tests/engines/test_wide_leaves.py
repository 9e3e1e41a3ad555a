"""HashLife under rules that are wide, or that depend on the parity of the place and generation."""

import numpy as np
import pytest

import lifelab
from lifelab import LifelabError, Pattern, Rule, Simulation, loads
from lifelab._compiler.targets import runnable_targets
from lifelab._compiler.wide_leaf import wide_kernel
from lifelab._engines.registry import engines_for
from lifelab._rules import automaton_of

RULES = ["Critters", "B456/S34L", "13/2/4LI", "R3,C3,S6-15,B8-12,NC", "R2,C2,S3-6,B0-5", "Bosco"]


def soup(shape, rule):
    return np.random.default_rng(3).integers(Rule(rule).states, size=shape, dtype=np.uint8)


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize(("rule", "corner"), [("BBM", (1, 0)), ("B456/S34L", (0, 1))])
def test_the_base_case_on_each_instruction_set(target, rule, corner):
    states, kernel = soup((4, 32, 32), rule), wide_kernel(automaton_of(Rule(rule)), target, corner)
    leaves, squares = np.packbits(states, axis=-1, bitorder="little"), np.arange(4, dtype=np.int32)
    board = np.block([[states[0], states[1]], [states[2], states[3]]])
    start = Pattern.from_numpy(board, rule=rule).translate(*corner)
    for steps in 0, 1, kernel.whole_steps:
        middle = np.zeros((32, 4), np.uint8)
        kernel.advance(leaves.ctypes.data, squares.ctypes.data, 1, middle.ctypes.data, steps, 0)
        expected = start.evolve(steps).to_numpy((corner[0] + 16, corner[1] + 16, 32, 32))
        np.testing.assert_array_equal(np.unpackbits(middle, axis=1, bitorder="little"), expected)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("corner", [(0, 0), (-7, 2), (4, 65)])
def test_hashlife_agrees_with_dense(rule, corner):
    start = Pattern.from_numpy(soup((20, 22), rule), rule=rule).translate(*corner)
    deep, dense = (Simulation(start, engine=engine) for engine in ("hashlife", "dense"))
    for steps in 1, 70, 3, 64:
        deep.advance(steps)
        dense.advance(steps)
        assert deep.pattern == dense.pattern
        assert deep.pattern.bounding_box == dense.pattern.bounding_box


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["hashlife", "auto"])
def test_a_billiard_ball_goes_far(engine):
    steps = 10**15 + 1
    later = loads("x = 1, y = 1, rule = BBM\no!").evolve(steps, engine=engine)
    assert tuple(later.bounding_box) == (steps, steps, 1, 1)


@pytest.mark.slow
def test_light_does_not_outrun_the_universe():
    ray = loads(f"x = 1, y = 1, rule = R8,C2,S,B1,N@8{'0' * 71}\no!")
    assert tuple(ray.evolve(10**9, engine="hashlife").bounding_box) == (8 * 10**9, 8 * 10**9, 1, 1)


def test_a_wider_rule_is_refused():
    with pytest.raises(LifelabError, match="radius up to 8"):
        loads("x = 1, y = 1, rule = R9,C2,S,B1,N+\no!").evolve(1, engine="hashlife")


@pytest.mark.parametrize("rule", ["4/4/5/M", "Rule 30"])
def test_other_dimensions_are_left_to_dense(rule):
    assert engines_for(Rule(rule)) == ["dense"]


@lifelab.rule(neighbourhood="margolus")
def turn(block):
    nw, ne, sw, se = block
    return (sw, nw, se, ne) if sum(block) == 1 else (se, ne, sw, nw)


@lifelab.rule(neighbourhood="von-neumann", update="checkerboard")
def flip(state, neighbours):
    return 1 - state if sum(neighbours) == 2 else state


@lifelab.rule(radius=2)
def crowd(state, neighbours):
    return 6 <= sum(neighbours) + state <= 9


@pytest.mark.slow
@pytest.mark.parametrize("rule", [turn, flip, flip.then(crowd).then(turn)], ids=str)
def test_phases_and_blocks_in_python(rule):
    start = Pattern.from_numpy(soup((20, 22), rule), rule=rule).translate(-7, 2).evolve(1)
    assert start.evolve(75, engine="hashlife") == start.evolve(75, engine="dense")
