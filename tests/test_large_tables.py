"""A table runs even if no one tree can hold it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tables import KINDS, RandomTable

from lifelab import Pattern, Rule, evolve, loads
from lifelab._rules import automaton_of
from lifelab._rules.rule_files import merging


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


@pytest.mark.parametrize(("shape", "symmetry"), KINDS[1::3])
def test_chained_groups_keep_the_first_match(shape, symmetry, rule_of, monkeypatch):
    merged = merging.Levels.merged

    def at_most_six(levels, trees, *budget):
        if len(trees) > 6:
            raise merging.too_large()
        return merged(levels, trees, *budget)

    monkeypatch.setattr(merging.Levels, "merged", at_most_six)
    table = RandomTable(shape, symmetry)
    rule = rule_of(table.text("Chained"))
    assert automaton_of(rule).tree.offsets.count((0, 0)) > 2
    board = np.random.default_rng(1).integers(4, size=(24, 24))
    assert_array_equal(evolve(board, 1, rule=rule), table.step(board))
