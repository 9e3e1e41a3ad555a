"""Every engine runs every family of rule that it says it supports, and refuses the others.

The reference walks the rule's diagram on a padded array. Each family's own tests hold that diagram
equal to an oracle that shares nothing with lifelab.
"""

import sys

import numpy as np
import pytest
from cell_by_cell import soup
from emulated_gpu import EmulatedCupy
from numpy.testing import assert_array_equal
from sample_models import cyclic, fills, scramble, vote

import lifelab
from lifelab import LifelabError, Pattern, Rule
from lifelab._engines.registry import ENGINES, engines_for
from lifelab._rules import automaton_of

SIDE, STEPS = 14, 6
TABLE = """@RULE Ripple
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
var a={0,1,2}
var b={0,1,2}
0,1,a,b,0,1
1,a,b,a,b,2
2,a,0,b,0,0
"""
FAMILIES = {
    "life-like": "B36/S23",
    "hensel": "B2-a/S12",
    "b0": "B03/S23",
    "generations": "345/2/4",
    "history": "LifeHistory",
    "super": "LifeSuper",
    "wireworld": "WireWorld",
    "jvn": "JvN29",
    "table": lambda: lifelab.loads(f"x = 0, y = 0, rule = Ripple\n!\n{TABLE}").rule,
    "larger": "R3,C3,S6-15,B8-12,NC",
    "larger-b0": "R2,C2,S3-6,B0-5",
    "python-gates": lambda: lifelab.rule(states=14, neighbourhood="von-neumann")(cyclic),
    "python-bytes": lambda: lifelab.rule(states=41, neighbourhood="von-neumann")(scramble),
    "python-wide": lambda: lifelab.rule(radius=2)(vote),
    "python-filling": lambda: lifelab.rule(states=3)(fills),
}


def walked(cells, automaton):
    """The cells that differ from the background, STEPS generations later on a torus."""
    for generation in range(STEPS):

        def value(test, cases, cells=cells):
            return test.total(lambda at: np.roll(cells, (-at[1], -at[0]), (0, 1)).ravel()[cases])

        diagram = automaton.diagrams[generation % automaton.period]
        cells = diagram.decide(cells.size, value).reshape(cells.shape)
    return cells


@pytest.mark.parametrize("grid", [None, f"T{SIDE},{SIDE}"], ids=["plane", "torus"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_engine(family, grid, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", EmulatedCupy())
    monkeypatch.setattr("lifelab._engines.cuda.boards._check_against_cpu", lambda *_: None)
    given = FAMILIES[family]
    rule = (given() if callable(given) else Rule(given)).with_grid(grid)
    automaton, board = automaton_of(rule), soup((SIDE, SIDE), rule.states)
    start = Pattern.from_numpy(board, rule=rule).with_rule(rule)
    margin = 0 if grid else STEPS * rule.radius
    expected = walked(np.pad(board, margin), automaton)
    box = None if grid else (-margin, -margin, *expected.shape)
    able = ["auto", *engines_for(rule)] if grid or automaton.keeps_empty else []
    for engine in ENGINES:
        if engine in able:
            later = start.evolve(STEPS, engine=engine)
            assert_array_equal(later.to_numpy(box), expected, err_msg=engine)
            assert later.population == np.count_nonzero(expected)
        else:
            with pytest.raises(LifelabError):
                start.evolve(STEPS, engine=engine)
