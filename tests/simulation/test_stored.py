"""Simulations and checkpoints that release 1.2 wrote. Each was stopped at generation 4."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from folders import FIXTURES
from numpy.testing import assert_array_equal

from lifelab import Rule, Simulation, evolve, load, named, soup
from lifelab._cli.run import command

pytestmark = pytest.mark.filterwarnings("error")

MODEL = """
import lifelab

@lifelab.rule(states=3)
def fire(state, neighbours, random, *, growth=0.1):
    if state == 1:
        return 2 if random.random() < (0.5 if 2 in neighbours else 0.05) else 1
    return 0 if state else int(random.random() < growth)
"""
EAST = "@RULE East\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
EAST += "0,0,0,0,2,2\n2,0,0,0,0,0\n"
BOARD = (np.arange(6 * 9).reshape(6, 9) ** 3 // 7 % 3).astype(np.uint8)


@pytest.fixture
def fire(tmp_path, monkeypatch):
    """Give the rule, to a later release than wrote the files."""
    monkeypatch.setattr("lifelab.__version__", "99")
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(MODEL)
    return runpy.run_path("model.py")["fire"]


def resumed(name, **options):
    simulation = Simulation.load(FIXTURES / f"simulation-1-{name}.npz", **options)
    assert simulation.generation == 4
    simulation.advance(4)
    return simulation


def test_a_pattern_keeps_its_place():
    assert resumed("pattern").pattern == named("glider").translate(10**20 + 2, 2)


def test_a_table_needs_no_other_file():
    board = np.zeros((3, 9), np.uint8)
    board[1, 8] = 2
    assert_array_equal(resumed("table").board, board)


def test_a_stack_keeps_a_rule_for_each_board():
    rules, stack = [Rule("345/2/4"), Rule("WireWorld")], np.stack([BOARD, BOARD])
    expected = evolve(stack, 8, rule=rules, boundary=("dead", "wrap"))
    assert_array_equal(resumed("stack").board, expected)


def test_chance_goes_on_with_the_same_draws_and_parameters(fire):
    expected = evolve(BOARD, 8, rule=fire.with_parameters(growth=0.3), seed=5)
    assert_array_equal(resumed("chance", rule=fire).board, expected)


@pytest.mark.parametrize("name", ["checkpoint-2-chance.rle", "checkpoint-1-simulation.npz"])
def test_a_checkpoint_with_chance_ends_as_if_it_had_never_stopped(name, fire):
    shutil.copy(FIXTURES / name, name)
    job = "soup:16x16 --rule model.py:T16,16 --set growth=0.3 --seed 5 --steps 30 --output end.rle"
    command.main([*job.split(), "--checkpoint", name], standalone_mode=False)
    rule = fire.with_parameters(growth=0.3).with_grid("T16,16")
    assert load("end.rle", rule=fire) == soup(16, 16, rule=rule, seed=5).evolve(30, seed=5)
