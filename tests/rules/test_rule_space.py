"""Rules as data: made from counts or tables, and run many at once."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Rule
from lifelab._compiler.targets import runnable_targets
from lifelab._engines.batch import planning
from lifelab._rules.explain import explain

COIN = lifelab.rule(lambda state, neighbours, random: random.random() < 0.5)


def life_like(count, seed=0):
    bits = np.random.default_rng(seed).integers(2, size=(count, 2, 9))
    return [Rule(births=np.flatnonzero(b), survivals=np.flatnonzero(s)) for b, s in bits]


def from_tables(count, cells):
    return [Rule(table=t) for t in np.random.default_rng(0).integers(2, size=(count, 2**cells))]


def by_table(board, steps, rule, boundary="wrap"):
    """Generations 0 to `steps`."""
    boards, table = [board], rule.table
    for _ in range(steps):
        padded = np.pad(boards[-1], 1, mode="wrap" if boundary == "wrap" else "constant")
        places = np.ndindex((3,) * board.ndim)
        cells = (padded[*map(slice, at, np.add(at, board.shape))] for at in places)
        boards.append(table[*cells])
    return np.array(boards, np.uint8)


def test_births_and_survivals_go_both_ways():
    rule = Rule(births=[3, 6], survivals=range(2, 4))
    assert (rule, rule.births, rule.survivals) == (Rule("HighLife"), {3, 6}, {2, 3})
    assert str(Rule(births=[2])) == "B2/S"
    assert str(Rule(births=[], survivals=[])) == "B/S"
    for rule in life_like(50):
        text = "B{}/S{}".format(
            *("".join(map(str, sorted(c))) for c in (rule.births, rule.survivals))
        )
        assert rule == Rule(text)
    for other in "B2-a/S12", "B2/S013V", "345/2/4", "Rule 30", COIN:
        assert Rule(other).births is Rule(other).survivals is None


def test_a_table_has_an_axis_for_each_cell():
    assert Rule("Rule 30").table.ravel().tolist() == [0, 1, 1, 1, 1, 0, 0, 0]
    cells = np.indices((2,) * 9)
    count = cells.sum(axis=0) - cells[4]
    assert_array_equal(Rule("B3/S23").table, (count == 3) | (count == 2) & (cells[4] == 1))
    north_east = lifelab.rule(neighbourhood=[(1, -1)])(lambda state, neighbours: 1 - neighbours[0])
    assert_array_equal(north_east.table, 1 - cells[2])
    for other in COIN, [1, 2, 2], [1, [2, 1], [1, 1, 1]], "345/2/7":
        assert Rule(other).table is None


@pytest.mark.parametrize("text", ["Rule 110", "B03/S23", "B2-a/S12", "{1234567,3,1}"])
def test_a_rule_comes_back_from_its_table(text):
    assert str(Rule(table=Rule(text).table)) == text


@pytest.mark.parametrize(("states", "cells"), [(3, 3), (20, 3), (3, 9)])
def test_a_table_of_more_states_runs(states, cells):
    generator = np.random.default_rng(states)
    table = generator.integers(states, size=(states,) * cells)
    rule, board = (
        Rule(table=table),
        generator.integers(states, size=(70,) if cells == 3 else (5, 9)),
    )
    assert_array_equal(rule.table, table)
    assert pickle.loads(pickle.dumps(rule)) == rule
    assert_array_equal(lifelab.spacetime(board, 3, rule=rule), by_table(board, 3, rule))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"births": [9]}, "0 to 8"),
        ({"births": [-1]}, "at least 0"),
        ({"survivals": "23"}, "whole number"),
        ({"births": [False, False, False, True]}, "whole number"),
        ({"rule": "B3/S2", "births": [3]}, "or its births"),
        ({"table": [0, 1, 1]}, "3 axes in 1-D"),
        ({"table": [[0], [1, 1]]}, "equal length"),
        ({"table": [0, 1, 2, 0, 0, 0, 0, 0]}, "from 0 to 1"),
        ({"table": [0.5] * 8}, "from 0 to 1"),
    ],
)
def test_bad_data_is_named(options, cause):
    with pytest.raises(LifelabError, match=cause):
        Rule(**options)


@pytest.mark.parametrize(
    ("rules", "shape"),
    [
        (partial(life_like, 70), (9, 70)),
        (partial(life_like, 5), (1, 64)),
        (partial(from_tables, 37, 9), (5, 13)),
        (partial(from_tables, 37, 3), (130,)),
    ],
)
@pytest.mark.parametrize("boundary", ["wrap", "dead"])
def test_each_board_follows_its_own_table(rules, shape, boundary, monkeypatch):
    monkeypatch.setattr(planning, "_TABLES_AT_ONCE", 32)
    monkeypatch.delattr(planning, "_compiled")  # No rule gets a kernel of its own.
    rules = rules()
    boards = np.random.default_rng(0).integers(2, size=(len(rules), *shape))
    expected = np.array([by_table(b, 5, r, boundary) for b, r in zip(boards, rules, strict=True)])
    counts = expected.reshape(len(rules), 6, -1).sum(axis=2, dtype=int)
    options = {"rule": rules, "boundary": boundary}
    assert_array_equal(lifelab.spacetime(boards, 5, **options), expected, strict=True)
    for steps in 4, 5:
        assert_array_equal(lifelab.evolve(boards, steps, **options), expected[:, steps])
    assert_array_equal(lifelab.populations(boards, 5, **options), counts, strict=True)
    by_state = lifelab.populations(boards, 5, by_state=True, **options)
    assert_array_equal(by_state, np.stack([boards[0].size - counts, counts], axis=2))


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
def test_one_board_under_every_rule_on_every_instruction_set(target, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    board, rules = np.random.default_rng(0).integers(2, size=(6, 32)), life_like(40)
    expected = [by_table(board, 3, rule)[-1] for rule in rules]
    assert_array_equal(lifelab.evolve(board, 3, rule=map(str, rules)), expected)


MIXED = ["B3/S23", "345/2/4", "345/2/4", COIN, "B03/S23", "B3/S23:K9*,6", [9, [2, 1], [2, 2]], COIN]


def test_any_rules_may_be_mixed():
    boards = np.random.default_rng(0).integers(2, size=(len(MIXED), 6, 9))
    final = lifelab.evolve(boards, 3, rule=MIXED, seed=1)
    for index, rule in enumerate(MIXED):
        assert_array_equal(final[index], lifelab.evolve(boards, 3, rule=rule, seed=1)[index])
    counts = lifelab.populations(boards, 3, rule=MIXED, seed=1, by_state=True)
    assert_array_equal(counts[:, -1], [np.bincount(board.ravel(), minlength=4) for board in final])


def test_a_dask_stack_gives_the_same():
    da = pytest.importorskip("dask.array", reason="needs the cluster extra")
    boards = np.random.default_rng(0).integers(2, size=(len(MIXED), 6, 9))
    for given in boards, boards[0]:
        lazy = lifelab.evolve(da.from_array(given, chunks=3), 3, rule=MIXED, seed=1)
        assert_array_equal(lazy.compute(), lifelab.evolve(given, 3, rule=MIXED, seed=1))


def test_a_long_run_of_few_rules_compiles_them(monkeypatch):
    monkeypatch.delattr(planning, "_by_tables")
    blinker = np.pad([[1, 1, 1]], [(2, 2), (1, 1)])
    final = lifelab.evolve(blinker, 10**12 + 1, rule=["B3/S23", "B/S"])
    assert_array_equal(final, [blinker.T, 0 * blinker])


def test_a_wolfram_list_is_still_one_rule():
    life = [224, [2, [[2, 2, 2], [2, 1, 2], [2, 2, 2]]], [1, 1]]
    boards = np.random.default_rng(0).integers(2, size=(3, 8, 8))
    for rule in life, tuple(life), [life] * 3:
        assert_array_equal(lifelab.evolve(boards, 2, rule=rule), lifelab.evolve(boards, 2))


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([], "at least one"),
        (range(256), "'Rule 0' to"),
        ({"B3/S23", "B2/S"}, "not set"),
        ([["B3/S23", "B2/S"]], "only evolve"),
        (["B3/S23", "Rule 30"], "same dimensions"),
        (["B3/S23"] * 3, "3 rules and 2 boards"),
        (["345/2/4", "B3/S23"], "board 1 has state 2"),
        (["345/2/4", "345/2/4:T5,5"], "does not match"),
        (["345/2/4", None], "not NoneType"),
    ],
)
def test_a_bad_sequence_is_named(rules, cause):
    with pytest.raises(LifelabError, match=cause):
        lifelab.evolve(np.full((2, 4, 4), 2), rule=rules)


def test_a_rule_of_numbers_is_not_taken_for_one_of_no_states():
    rule = lifelab.rule(states=float, dimensions=1)(lambda value, neighbours: sum(neighbours) / 2)
    assert rule.table is None
    assert explain(rule, "")["description"] == ["A 1-D rule of radius 1 whose cells hold float64."]
    with pytest.raises(LifelabError, match="rule of states"):
        lifelab.coarse_grain(rule, 2)
