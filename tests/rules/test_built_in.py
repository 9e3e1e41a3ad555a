"""The rules that are written in Python agree with Golly, and with their plain definitions."""

import hashlib
import pickle
import subprocess
import sys

import numpy as np
import pytest
from golly import bgolly, needs_bgolly
from numpy.testing import assert_array_equal
from reference import random_states, reference_evolve

from lifelab import Pattern, Rule, evolve, load
from lifelab._rules import automaton_of
from lifelab._rules.explain import explain

# The SHA-256 of what bgolly 5.0 makes of `every_state` in one generation on a torus.
GOLLYS_DIGESTS = {
    "WireWorld": "f9aa381222eea801",
    "Langtons-Ant": "9cdd269efe513b25",
    "JvN29": "45ca4d4aed562e36",
    "Nobili32": "2c6f146bb9a52aa2",
    "Hutton32": "38ac0df0c5b111d7",
    "LifeHistory": "db3f5547869fb238",
    "B0134/S1258History": "ef5d71dcf91af500",
    "B/S01234VHistory": "496995d938997c6c",
    "MAPGEttiaPaeXygkrttUgGxTgHistory": "0e410ea6f6eca932",
    "W30History": "4dafe94ab1037eac",
    "LifeSuper": "8cdd7d7c4a09def3",
    "B24/S134HSuper": "bfacb75dd0e9b5af",
    "LifeInvestigator": "3293208550aef4ba",
    "B24/S134HInvestigator": "fabede32cd51a20e",
    "B0134/S1258Investigator": "642dc4b807d84e75",
}


def every_state(states, side=240):
    """A board of patches that each mix a few states. It is the same with any NumPy."""
    noise = np.frombuffer(hashlib.shake_256(b"board").digest(2 * side * side), np.uint8)
    choices, picks = noise.reshape(2, side, side)
    y, x = np.indices((side, side))
    variety = 2 + (y // 6 + x // 6) % 5
    cells = choices[y // 6 * 6, x // 6 * 6 + picks % variety] % states
    return np.where(picks < 64, 0, cells).astype(np.uint8)


@pytest.mark.parametrize("text", GOLLYS_DIGESTS)
def test_a_step_from_every_state_is_gollys(text):
    rule = Rule(text)
    board, tree = every_state(rule.states), automaton_of(rule).tree
    after = evolve(board, 1, rule=rule)
    assert hashlib.sha256(after.tobytes()).hexdigest()[:16] == GOLLYS_DIGESTS[text]
    nodes = np.full(board.shape, tree.root)
    for dx, dy in tree.offsets:
        nodes = tree.table[nodes + np.roll(board, (-dy, -dx), (0, 1))]
    assert_array_equal(nodes, after)


@pytest.mark.parametrize("text", GOLLYS_DIGESTS)
def test_a_built_in_rule_is_its_text(text):
    rule = Rule(text)
    assert len(pickle.dumps(rule)) < 250
    assert Rule(str(rule)) == pickle.loads(pickle.dumps(rule)) == rule
    assert len(set(automaton_of(rule).about.names)) == rule.states
    assert len(explain(rule, text)["description"]) > 1


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("B3/S23History", "LifeHistory"),
        ("23/3 super:t9", "LifeSuper:T9,9"),
        ("HighLifeInvestigator", "B36/S23Investigator"),
        ("wireworld", "WireWorld"),
        ("Langton's ant", "Langtons-Ant"),
        ("jvn-29", "JvN29"),
    ],
)
def test_spellings(text, canonical):
    assert str(Rule(text)) == canonical


def test_history_takes_any_base_rule():
    soup, text = random_states((30, 30), "LifeHistory"), "B2-a/S12History"
    assert_array_equal(evolve(soup, 5, rule=text), reference_evolve(soup, 5, text))


@pytest.mark.parametrize("family", ["History", "Super", "Investigator"])
def test_the_live_cells_follow_the_base_rule_where_nothing_interferes(family):
    rule = Rule(f"B36/S23{family}")
    overlay, soup = automaton_of(rule).overlay, random_states((30, 30), rule)
    soup[np.isin(soup, list(overlay.interfering))] = 0
    before, after = (np.isin(b, list(overlay.live)) for b in (soup, evolve(soup, 5, rule=rule)))
    assert (overlay.family, overlay.base.text) == (family, "B36/S23")
    assert_array_equal(after, reference_evolve(before, 5, "B36/S23"))


def test_the_ant_walks_as_langtons_does():
    painted, place, heading = set(), 0j, -1j
    for _ in range(500):
        heading *= -1j if place in painted else 1j
        painted ^= {place}
        place += heading
    start = Pattern.from_numpy([[2]], rule="Langtons-Ant")
    cells = start.evolve(500).to_numpy(box=(-20, -20, 40, 40))
    assert {complex(x, y) for y, x in np.argwhere((cells == 1) | (cells > 5)) - 20} == painted
    assert [complex(x, y) for y, x in np.argwhere(cells > 1) - 20] == [place]


@needs_bgolly
@pytest.mark.parametrize("text", ["WireWorld", "Langtons-Ant", "JvN29", "Nobili32", "Hutton32"])
def test_bgolly_opens_a_saved_pattern_and_runs_it_alike(text, tmp_path):
    start = Pattern.from_numpy(every_state(Rule(text).states, 60), rule=text)
    start.save(tmp_path / "in.rle")
    bgolly(tmp_path / "in.rle", tmp_path / "out.rle", start.rule, 12)
    assert_array_equal(load(tmp_path / "out.rle").to_numpy(), start.evolve(12).to_numpy())


def test_naming_a_rule_traces_nothing():
    code = "import sys, lifelab; lifelab.Rule('LifeSuper'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "overlays" in modules
    assert not {"tracing", "von_neumann", "rule_files"} & set(modules.replace(".", " ").split())
