"""Every notation gives the right table, one canonical text, and Golly's own results."""

import json
import pickle
from contextlib import suppress

import numpy as np
import pytest
from golly import bgolly, needs_bgolly
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reference import (
    SAMPLE_GRIDS,
    SAMPLE_RULES,
    life_step,
    random_states,
    reference_pattern,
    reference_step,
)
from shell import assert_refused, lifelab

from lifelab import LifelabError, Pattern, Rule, load
from lifelab._rules import automaton_of, fitted, rule_from_table
from lifelab._rules.explain import explain
from lifelab._rules.factoring import factored
from lifelab._rules.grid import glued_cells
from lifelab._rules.names import NAMES

WOLFRAM_LIFE = "{224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}"
MAP_LIFE = (
    "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
)
JOINED_GRIDS = [g for g in SAMPLE_GRIDS if g[0] != "P" and Rule(f"Life:{g}").grid.finite]
SPELLINGS = {
    "B3/S23": ["b3s23", "23/3", "S32/B3", " B 3 / S 2 3 ", "B3/23", "life", "23/3/2", "B3/S23:"],
    "B3/S23:T": [f"{MAP_LIFE}==:t", f"{WOLFRAM_LIFE}:T0,0", "Conway's Life:T"],
    "B2/S": ["B2", "/2", "Seeds"],
    "B3678/S34678": ["Day & Night", "day-and-night"],
    "B2-a/S12": ["B2cekin/S12", "12/2-a", "B2-A_S12"],
    "B4aceikny/S": ["B4-qjrtwz/S"],
    "B23/S": ["B2-3/S", "B2aceikn3"],
    "B13/S012V": ["012/13v"],
    "B13/S024V": ["{614,{2,{{0,2,0},{2,1,2},{0,2,0}}},{1,1}}"],
    "B3/S2": ["{8,{2,1},{1,1}}"],
    "345/2/4": ["B2/S345/4", "B2/S345/C4", "g4b2s345", "b2s345/4", "Star Wars"],
    "/2/3": ["Brian's Brain", "BriansBrain"],
    "W30": ["w030"],
    "LifeHistory": ["lifehistory"],
    "B3/S23:T23,23": ["Life:t23"],
    "B3/S23:T20-3,9": ["Life:T20+37,9"],
    "B3/S23:K22,18*": ["Life:K22,18"],
    "B3/S23:K22*+1,9": ["Life:K22*+3,9"],
    "B3/S23:K21*,9": ["Life:K21*+1,9"],
}


@pytest.mark.parametrize("canonical", SPELLINGS)
def test_spellings_share_one_text(canonical):
    rules = {Rule(text) for text in [canonical, *SPELLINGS[canonical]]}
    assert [str(rule) for rule in rules] == [canonical]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("30", "'Rule 30' on a row of cells, and W30"),
        ("B39/S23", "only 8 neighbours"),
        ("B5/S2V", "only 4 neighbours"),
        ("B3/B23", "two B parts"),
        ("B1a/S23", "1a is not a neighbourhood"),
        ("B2a/S2V", "do not combine"),
        ("W31", "even number"),
        ("W256", "0 to 254"),
        ("MAPabc", "6, 22 or 86"),
        ("23/3/1", "2 to 256 states"),
        ("23/03/4", "B0"),
        ("23/3/4/5", "at most a number of states"),
        ("5,34,45", "Larger than Life is written"),
        ("BoscoSuper", "two-state 3 x 3"),
        ("NoSuchRule", "lifelab looked for NoSuchRule.rule"),
        ("345/2/4History", "two-state 3 x 3"),
        ("B03/S23Super", "B0 only if it has S8"),
        ("{30,300,1}", "cellular_automaton"),
        ("{1024,{2,1},{1,1}}", "2^10 - 1"),
        ("{1,{2,{{1,1},{1,1}}},{1,1}}", "3 rows of 3"),
        ("Life:X20,20", "no grid of kind"),
        ("Life:T20+2,20+2", "one pair of edges"),
        ("Life:T0,20+2", "finite torus"),
        ("Life:T20*,20", "only a Klein bottle"),
        ("Life:K20+1,20*", "twisted edges"),
        ("Life:S20,30", "must be equal"),
        ("Life:C0,20", "finite"),
        ("Life:T3000000000", "at most"),
        ("B3" * 1000, "characters"),
        (30, "not int"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_rule_is_refused_by_its_cause(text, cause):
    with pytest.raises(LifelabError) as refusal:
        Rule(text)
    assert cause in str(refusal.value)


def test_a_rule_is_an_immutable_value():
    rule = Rule("345/2/4:K20*+1,9")
    assert pickle.loads(pickle.dumps(rule)) == rule != Rule("345/2/4")
    assert Rule([224, [2, [[2, 2, 2], [2, 1, 2], [2, 2, 2]]], [1, 1]]) == Rule()
    with pytest.raises(AttributeError):
        rule.states = 3


def test_only_a_bare_grid_takes_the_size_of_the_board():
    texts = [str(fitted(Rule(f"Life{grid}"), 7, 5)) for grid in (":P", ":T9,0", "")]
    assert texts == ["B3/S23:P7,5", "B3/S23:T9,0", "B3/S23"]


@given(st.sets(st.integers(0, 8)), st.sets(st.integers(0, 8)))
@settings(derandomize=True, deadline=None, max_examples=40)
def test_birth_and_survival_counts_mean_what_they_say(born, survives):
    text = f"B{''.join(map(str, born))}/S{''.join(map(str, survives))}"
    soup = random_states((40, 40), density=0.5)
    assert_array_equal(reference_step(soup, text), life_step(soup, list(born), list(survives)))


@given(st.integers(0, 2**512 - 1))
@settings(derandomize=True, deadline=None, max_examples=40)
def test_every_table_has_a_text_and_a_wolfram_number(table):
    assert automaton_of(Rule(str(rule_from_table(table)))).table == table
    assert automaton_of(Rule(f"{{{table},2,{{1,1}}}}")).table == table


@given(st.text("BSbs0123489/-_aceikz:TKP*+,VHWG{}", max_size=16) | st.text(max_size=8))
@settings(derandomize=True, deadline=None, max_examples=400)
def test_any_text_is_a_rule_or_is_refused(text):
    with suppress(LifelabError):
        rule = Rule(text)
        assert Rule(str(rule)) == rule


@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("text", SAMPLE_RULES)
def test_senses_and_transition_spell_the_rule(text, generation):
    rule = Rule(text)
    held = random_states((30, 30), rule)
    verdicts = 0
    predicates, transition = factored(
        automaton_of(rule).diagrams[generation % automaton_of(rule).period]
    )
    for bit, predicate in enumerate(predicates):
        assert not predicate.table & 1
        marks = np.isin(held, list(predicate.states))
        verdicts |= reference_step(marks, rule_from_table(predicate.table)) << bit
    actual = np.array(transition)[held, verdicts] ^ rule.background(generation + 1)
    assert_array_equal(actual, reference_step(held ^ rule.background(generation), rule))


@pytest.mark.parametrize("grid", JOINED_GRIDS)
def test_the_ring_round_a_grid_is_read_from_the_right_cells(grid):
    rule = Rule(f"{SAMPLE_RULES[8]}:{grid}")
    y, x = np.indices((rule.grid.height + 2, rule.grid.width + 2)) - 1
    ring = (x < 0) | (y < 0) | (x == rule.grid.width) | (y == rule.grid.height)
    x[ring], y[ring] = glued_cells(rule.grid, x[ring], y[ring])
    for seed in range(8):
        soup = random_states((rule.grid.height, rule.grid.width), seed=seed)
        actual = reference_step(soup[y, x], rule, "dead")[1:-1, 1:-1]
        assert_array_equal(actual, reference_step(soup, rule))


@needs_bgolly
@pytest.mark.parametrize(
    "text",
    [
        *SAMPLE_RULES,
        *(f"B2-a3/S12c3:{grid}" for grid in SAMPLE_GRIDS),
        *("B/S", "B/S234", "B03/S23:P13,9", "//3", "MAPGEttiQ", "MAPGEttiaPaeXygkrttUgGxTg"),
        *("MAPGEttiQ/5", "MAPGEttiaPaeXygkrttUgGxTg/3"),
    ],
    ids=lambda text: text[:30],
)
def test_bgolly_runs_the_given_and_the_canonical_text_as_the_reference_does(text, tmp_path):
    rule = Rule(text)
    start = Pattern.from_numpy(random_states((9, 11), rule), rule=rule)
    start.save(tmp_path / "in.rle")
    _, expected = reference_pattern(start, 6)
    for options in [], ["-r", text]:
        bgolly(tmp_path / "in.rle", tmp_path / "out.rle", rule, 6, *options)
        actual = load(tmp_path / "out.rle", rule=rule.with_grid(None))
        assert_array_equal(actual.to_numpy(), expected)


@pytest.mark.parametrize("text", [*SAMPLE_RULES, *NAMES], ids=lambda text: text[:30])
def test_every_notation_in_an_explanation_is_the_same_rule(text):
    assert {Rule(other) for other in explain(Rule(text), text)["notations"].values()} == {
        Rule(text)
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bosco", "survives when 33 to 57 of its 120 neighbours"),
        ("R2,C4,S9,B7-9,12,NG", "born when 7 to 9 or 12 is the weighted total"),
        ("B36/S23History", "born when 3 or 6 of its 8"),
        ("WireWorld", "0 empty, 1 head, 2 tail, 3 wire"),
    ],
)
def test_each_family_is_explained(text, words):
    assert words in " ".join(explain(Rule(text), text)["description"])


def test_the_command_explains_wolframs_list():
    printed = lifelab("rule", WOLFRAM_LIFE).stdout
    assert "born when 3 of its 8" in printed
    assert "survives when 2 or 3 of its 8" in printed
    assert "bits set: 5, 6, 7" in printed
    facts = json.loads(lifelab("rule", WOLFRAM_LIFE, "--json").stdout)
    assert (facts["rule"], facts["births"], facts["survivals"]) == ("B3/S23", ["3"], ["2", "3"])
    live = {total["total"]: total["cases"] for total in facts["wolfram"]["totals"] if total["next"]}
    cases = {5: (1, 2), 6: (0, 3), 7: (1, 3)}
    assert live == {total: [{"cell": c, "neighbours": n}] for total, (c, n) in cases.items()}
    assert_refused(lifelab("rule", "B9"), "only 8 neighbours")
