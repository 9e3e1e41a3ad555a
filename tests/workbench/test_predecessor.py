"""Predecessors, against a list of every parent on small grids."""

import signal
import sys

import numpy as np
import pytest
import sample_models
from click.testing import CliRunner

import lifelab
from lifelab import LifelabError, Pattern, Rule, loads, named, soup
from lifelab._cli.predecessor import command

solvers = pytest.importorskip("pysat.solvers", reason="needs the sat extra")

FOREST = lifelab.rule(states=3)(sample_models.forest)
FILLS = lifelab.rule(states=3)(sample_models.fills)
WIRES = lifelab.rule(states=4)(sample_models.wires)
VOTE = lifelab.rule(radius=2)(sample_models.vote)


@pytest.mark.parametrize(
    ("rule", "shape"),
    [
        *((f"B3/S23:{grid}", (3, 3)) for grid in ["P3", "T3", "K3*,3", "C3", "S3"]),
        ("B3/S23:T4+1,2", (2, 4)),
        ("B2/S34H:P3", (3, 3)),
        ("W110:T3", (3, 3)),
        ("B03/S23:P3", (3, 3)),
        ("12/2/3:P3,2", (2, 3)),
        (FILLS.with_grid("T2,2"), (2, 2)),
        (WIRES.with_grid("P2,2"), (2, 2)),
    ],
    ids=str,
)
def test_there_is_a_parent_just_when_some_board_is_one(rule, shape):
    rule = Rule(rule)
    boards = np.array(list(np.ndindex((rule.states,) * (shape[0] * shape[1])))).reshape(-1, *shape)
    held = lifelab.evolve(boards ^ rule.background(0), rule=rule) ^ rule.background(1)
    children, rng = {board.tobytes() for board in held}, np.random.default_rng(0)
    for board in [*rng.choice(boards, 5), *rng.choice(held, 3)]:
        child = Pattern.from_numpy(board, rule=rule, generation=1)
        parent = child.predecessor()
        assert (parent is not None) == (child.to_numpy().tobytes() in children)
        assert parent is None or (parent.evolve(), parent.generation) == (child, 0)


@pytest.mark.parametrize(
    "rule", ["B3/S23", "B3/S23:T0,9", "B3/S23:T90,90", "B03/S23", "/2/3", "LifeHistory"]
)
@pytest.mark.parametrize("steps", [1, 2])
def test_the_child_of_a_soup_has_a_parent(rule, steps):
    child = soup(5, 5, density=0.4, seed=2, rule=rule).evolve(steps)
    assert child
    assert child.predecessor().evolve() == child


def test_a_pattern_may_be_anywhere_and_at_generation_0():
    child = named("pulsar").translate(10**30, -(10**30))
    parent = child.predecessor()
    assert (parent.evolve(), parent.generation, parent.name) == (child, 0, "")
    assert Pattern.from_cells([]).predecessor() == Pattern.from_cells([])


def test_the_margin_bounds_the_search():
    assert named("blinker").predecessor(margin=0) is None
    x, y, width, height = named("blinker").predecessor(margin=1).bounding_box
    assert -1 <= x <= x + width <= 4
    assert -1 <= y <= y + height <= 2


def test_a_garden_of_eden_has_no_parent():
    assert named("garden-of-eden").predecessor() is None


def test_the_time_limit_is_no_verdict():
    with pytest.raises(TimeoutError, match="may still be a parent") as caught:
        named("pulsar").predecessor(timeout=1e-9)
    assert isinstance(caught.value, LifelabError)


def test_ctrl_c_ends_a_search_and_works_afterwards(monkeypatch):
    def solve(solver):
        signal.raise_signal(signal.SIGINT)
        return original(solver)

    original, handler = solvers.Cadical195.solve_limited, signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(solvers.Cadical195, "solve_limited", solve)
    with pytest.raises(KeyboardInterrupt):
        soup(30, 30, seed=1, rule="Life:T").evolve().predecessor()
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: soup(5, 5, rule=FOREST).predecessor(), "chance"),
        (lambda: soup(5, 5, rule=VOTE).predecessor(), "radius 2"),
        (lambda: named("glider").predecessor(margin=10**20), "clauses"),
        (lambda: named("glider").predecessor(margin=-1), "margin"),
        (lambda: named("glider").predecessor(timeout=0), "timeout"),
    ],
)
def test_bad_input_is_refused(job, message):
    with pytest.raises(LifelabError, match=message):
        job()


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat.solvers", None)
    with pytest.raises(LifelabError, match="sat extra"):
        named("glider").predecessor()


def test_the_command_prints_saves_or_says_that_there_is_none(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(command, arguments)

    assert loads(run("glider").stdout).evolve() == named("glider")
    assert run("glider", "--output", str(tmp_path / "a.mc")).exit_code == 0
    assert lifelab.load(tmp_path / "a.mc").evolve() == named("glider")
    none = run("blinker", "--margin", "0")
    assert (none.exit_code, none.stdout) == (1, "")
    assert "no parent" in none.stderr


@pytest.mark.parametrize("rule", ["Critters", "B3/S23|B36/S23", "B1/S1LE"])
def test_a_rule_that_varies_with_place_or_time_is_refused_for_that(rule):
    with pytest.raises(LifelabError, match="same in every place and generation"):
        loads("2o$o!", rule=rule).predecessor()
