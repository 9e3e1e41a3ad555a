"""A table runs even if no one tree can hold it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tables import KINDS, RandomTable

from lifelab import LifelabError, Pattern, Rule, evolve, load, loads, soup
from lifelab._rules import automaton_of
from lifelab._rules.rule_files import matching, merging


@pytest.fixture
def rule_of(tmp_path):
    def rule_of(text):
        (tmp_path / "Large.rule").write_text(text)
        return Rule(tmp_path / "Large.rule")

    return rule_of


def test_twenty_lines_whose_tree_explodes(rule_of):
    table = RandomTable("Moore", "rotate4reflect")
    table.variables = dict.fromkeys("abcdef", range(31))
    table.lines = [[0, i, i + 1, *"abcdef", i] for i in range(1, 21)]
    rule = rule_of(table.text(states=31))
    assert loads("AB!", rule=rule).evolve() == loads("A$AB$A!", rule=rule).translate(0, -1)
    board = np.pad(np.random.default_rng(0).integers(-9, 12, (30, 30)).clip(0), 2)
    expected = table.step(table.step(board))
    assert_array_equal(evolve(board, 2, rule=rule), expected)
    later = Pattern.from_numpy(board, rule=rule).evolve(2, engine="hashlife")
    assert_array_equal(later.to_numpy((0, 0, 34, 34)), expected)


@pytest.mark.parametrize(("shape", "symmetry"), KINDS[1::7])
def test_chained_groups_keep_the_first_match(shape, symmetry, rule_of, monkeypatch):
    merged = merging.Levels.merged

    def at_most_six(levels, trees, *budget):
        if len(trees) > 6:
            raise merging.too_large()
        return merged(levels, trees, *budget)

    monkeypatch.setattr(merging.Levels, "merged", at_most_six)
    monkeypatch.setattr(merging, "_MOST_GROUPS", 200)
    table = RandomTable(shape, symmetry)
    rule = rule_of(table.text("Chained"))
    assert automaton_of(rule).tree.offsets.count((0, 0)) > 2
    board = np.random.default_rng(1).integers(4, size=(24, 24))
    assert_array_equal(evolve(board, 1, rule=rule), table.step(board))


@pytest.mark.parametrize(("shape", "symmetry"), KINDS[1::2])
def test_masks_keep_the_first_match(shape, symmetry, rule_of, monkeypatch):
    monkeypatch.setattr(matching, "_MOST_WORK", 0)
    table = RandomTable(shape, symmetry)
    rule = rule_of(table.text("Masked"))
    assert automaton_of(rule).tree is None
    board = np.random.default_rng(1).integers(4, size=(24, 24))
    assert_array_equal(evolve(board, 1, rule=rule), table.step(board))


def test_a_masked_table_is_a_rule_like_any_other(rule_of, monkeypatch, tmp_path):
    monkeypatch.setattr(matching, "_MOST_WORK", 0)
    table = RandomTable("Moore", "rotate4")
    start = soup(9, 9, seed=1, rule=rule_of(table.text("Plain")))
    expected = table.step(table.step(start.to_numpy((-3, -3, 15, 15))))
    assert_array_equal(start.evolve(2).to_numpy((-3, -3, 15, 15)), expected)
    start.save(tmp_path / "saved.rle")
    assert load(tmp_path / "saved.rle") == start == pickle.loads(pickle.dumps(start))
    assert start.rule.table is None
    table.lines[0][-1] = 1
    assert str(soup(9, 9, rule=rule_of(table.text("Filling"))).rule.grid) == "T9,9"


def test_a_table_past_every_route_is_refused(rule_of, monkeypatch):
    monkeypatch.setattr(matching, "_MOST_WORK", 0)
    table = RandomTable("Moore", "none")
    table.variables, table.lines = dict.fromkeys("abcd", range(256)), [[0, *"abcdabcd", 1]]
    with pytest.raises(LifelabError, match="more than 2,097,152 transitions"):
        rule_of(table.text(states=256))
