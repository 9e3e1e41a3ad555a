"""A file keeps a Python rule's parameters as data, and those that the caller has set win."""

import json
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from folders import FIXTURES
from shell import lifelab

from lifelab import LifelabError, Pattern, Rule, load, loads, rule, soup
from lifelab._formats import encode
from lifelab._formats.parameters import parameter_data, with_saved_parameters
from lifelab._pattern import document_of

pytestmark = pytest.mark.filterwarnings("error")


@rule
def grass(state, neighbours, random, *, growth=0.01, loss=0.5):
    return random.random() > loss if state else random.random() < growth


@rule(states=3)
def flu(state, neighbours, *, threshold=2):
    return int(neighbours.count(1) >= threshold) if state == 0 else 2


@rule
def counting(state, neighbours, *, born=3):
    return sum(neighbours) == born


def saved(pattern, suffix=".rle"):
    return encode(document_of(pattern), suffix)


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".cells", ".lif"])
def test_the_function_gets_the_files_parameters(suffix):
    start = soup(8, 8, seed=1, rule=grass.with_parameters(growth=0.13, loss=0.2))
    data = saved(start.with_metadata(comments=["Sown"]), suffix)
    back = loads(data, rule=grass)
    assert (back, back.comments) == (start, ("Sown",))
    assert back.rule.parameters == {"growth": 0.13, "loss": 0.2}
    chosen = loads(data, rule=grass.with_parameters(loss=0.9))
    assert chosen.rule.parameters == {"growth": 0.13, "loss": 0.9}


@pytest.mark.parametrize(("model", "name"), [(flu, "threshold"), (counting, "born")])
def test_so_does_one_that_is_saved_as_a_table_or_a_notation(model, name):
    start = soup(8, 8, seed=1, rule=model.with_parameters(**{name: 4}).with_grid("T8,8"))
    alone = loads(saved(start))
    assert alone == start
    for data in saved(start), saved(alone):
        back = loads(data, rule=model)
        assert (back, back.rule.parameters) == (start, {name: 4})
    changed = saved(alone.with_rule(model.with_parameters(**{name: 5}).with_grid("T8,8")))
    assert loads(changed, rule=model).rule.parameters == {name: 5}


def test_another_function_keeps_its_own():
    def weeds(state, neighbours, random, *, growth=0.3):
        return random.random() < growth

    with pytest.warns(UserWarning, match="<text>: the file's parameters are those of grass"):
        assert loads(saved(soup(4, 4, rule=grass)), rule=weeds).rule.parameters == {"growth": 0.3}


def test_a_stored_file_keeps_its_parameters():
    stored = load(FIXTURES / "parameters.rle", rule=grass)
    assert stored.rule == grass.with_parameters(growth=0.13).with_grid("T8,8")
    as_table = load(FIXTURES / "parameters-table.mc", rule=flu)
    assert (as_table.rule.parameters, as_table.population) == ({"threshold": 4}, 13)
    assert as_table == load(FIXTURES / "parameters-table.mc")


class Wind(Enum):
    CALM = "calm"
    WEST = "west"


class Pair(NamedTuple):
    a: int
    b: int


@rule
def idle(state, neighbours, *, value=None, wind=Wind.CALM, pair=Pair(1, 2), tool=abs):  # noqa: B008
    return state


VALUES = [
    *[True, 1, 1.0, 1e-300, float("inf"), 10**40, 2j, Fraction(1, 3), range(2, 9, 3)],
    *[" two\nlines [/code] @RULE é ", [1, (2, [])], {(1, 2): {3}, "tuple": frozenset()}],
    *[np.float32(0.1), np.eye(2, dtype=bool), list(range(2000))],
]


def test_values_come_back_as_they_were():
    model = idle.with_parameters(value=VALUES, wind=Wind.WEST, pair=Pair(3, 4))
    data = saved(loads("o!", rule=model))
    assert max(map(len, data.splitlines())) < 1100
    assert repr(loads(data, rule=idle).rule.parameters) == repr(model.parameters)


def test_what_is_no_data_is_asked_for():
    data = saved(loads("o!", rule=idle.with_parameters(tool=min)))
    with pytest.raises(LifelabError, match=r"set it again, with with_parameters\(tool="):
        loads(data, rule=idle)
    assert loads(data, rule=idle.with_parameters(tool=max)).rule.parameters["tool"] is max


@pytest.mark.parametrize(
    "text",
    ["[1,", '{"eval":"1"}', '{"array":["object",[],[1]]}', '{"fraction":[1,0]}', "[" * 9999],
    ids=range(5),
)
def test_damaged_values_are_refused(text):
    with pytest.raises(LifelabError, match="damaged"):
        loads(f"#C lifelab parameter idle.value = {text}\nx = 1, y = 1\no!", rule=idle)


def test_a_parameter_that_has_gone_is_named():
    data = json.loads(json.dumps(parameter_data(grass)))
    with pytest.warns(UserWarning, match="run.npz: the rule has no parameter '(growth|loss)'"):
        assert with_saved_parameters(Rule(), data, "run.npz") == Rule()


def test_a_value_that_is_set_to_its_default_still_wins():
    data = saved(soup(4, 4, rule=grass.with_parameters(growth=0.13)))
    assert loads(data, rule=grass.with_parameters(growth=0.01)).rule.parameters["growth"] == 0.01


@rule
def dormant(state, neighbours, random, *, growth=0):
    return state or random.random() < growth


@rule
def spreading(state, neighbours, random, *, chance=1.0):
    return state or (1 in neighbours and random.random() < chance)


@pytest.mark.parametrize(
    ("model", "name", "grid"),
    [(grass, "growth", "T6,4"), (dormant, "growth", "T6,4"), (spreading, "chance", "None")],
)
def test_a_parameters_value_does_not_choose_the_grid(model, name, grid):
    for each in model, *(model.with_parameters(**{name: value}) for value in (0, 0.0, 0.3, 1)):
        made = [soup(6, 4, rule=each), Pattern.from_numpy(np.ones((4, 6)), rule=each)]
        made += [loads(text, rule=each) for text in ("OOOOOO\n" * 4, "1,1,1,1,1,1\n" * 4)]
        assert [str(pattern.rule.grid) for pattern in made] == [grid] * 4


def test_a_value_that_alone_fills_the_plane_asks_for_a_grid():
    with pytest.raises(LifelabError, match="needs a finite grid"):
        soup(6, 4, rule=flu.with_parameters(threshold=0)).evolve()


def test_the_shell_takes_them_too(tmp_path):
    model, first, second = tmp_path / "model.py", tmp_path / "a.rle", tmp_path / "b.rle"
    model.write_text("def grass(s, n, random, *, growth=0.01, loss=0.5):\n    return s")
    first.write_bytes(saved(soup(4, 4, rule=grass.with_parameters(growth=0.13, loss=0.2))))
    lifelab("run", first, "--rule", model, "--set", "loss=0.9", "--steps", 1, "--output", second)
    assert load(second, rule=grass).rule.parameters == {"growth": 0.13, "loss": 0.9}


def test_a_rule_of_endless_reach_gets_a_torus():
    wearing = rule(lambda state, neighbours: state and sum(neighbours) > 0).until_stable()
    assert str(soup(6, 4, seed=1, rule=wearing).evolve().rule.grid) == "T6,4"
