"""identify, against known objects and plain evolution, under every kind of rule that it takes."""

import numpy as np
import pytest

import lifelab
from lifelab import LifelabError, Pattern, census, identify, loads, named
from lifelab._analysis import names
from lifelab._analysis.identify import Identity
from lifelab._sources.catalogue import CATALOGUE

GUN = named("gosper-gun")
GLIDER, BLOCK = named("glider"), named("block")


def entries(*kinds):
    return [key for key, entry in CATALOGUE.items() if entry.kind in kinds]


def life(state, neighbours):
    return sum(neighbours) == 3 or (state and sum(neighbours) == 2)


@pytest.mark.parametrize("key", entries("still life", "oscillator", "spaceship"))
def test_objects_are_known_in_any_phase_and_orientation(key):
    entry, found = CATALOGUE[key], identify(named(key))
    assert (found.kind, found.name) == (entry.kind, entry.title)
    assert (found.period, found.displacement) == (entry.period, entry.displacement)
    assert identify(named(key).evolve(3).rotate().translate(10**30, -7)).apgcode == found.apgcode
    assert identify(loads(found.apgcode)).name == entry.title


def test_an_object_has_its_name_in_any_rule_in_which_it_acts_as_in_life():
    found = census(GLIDER | BLOCK.translate(-20, 0))
    assert census((GLIDER | BLOCK.translate(-20, 0)).with_rule("HighLife")).names == found.names
    assert found.names == {"xq4_153": "Glider", "xs4_33": "Block"}
    assert names.names_of(["xp2_7", "xs4_33"], lifelab.Rule("B3/S3")) == {"xs4_33": "Block"}


@pytest.mark.parametrize(
    ("text", "rule", "code"),
    [
        ("bo$2bo$3o!", "B3/S23", "xq4_153"),
        ("2o40b2o$2o40b2o!", "B3/S23", "xs8_33yz033"),
        ("2o$2o300$300b2o$300b2o!", "B3/S23", "ov_s8"),
        ("bo$o$o$bo!", "B2/S", "xq1_69"),
        ("b3o$ob2o$3o$2o!", "B368/S245", "xq7_137"),
    ],
)
def test_apgcodes(text, rule, code):
    assert identify(loads(text, rule=rule)).apgcode == code


def test_a_code_keeps_to_the_orientations_in_which_the_rule_is_the_same():
    pair = loads("o$bo!", rule="B/S1H")
    assert not pair.flip().evolve().population
    assert identify(loads(identify(pair).apgcode, rule="B/S1H")).kind == "still life"


@pytest.mark.parametrize(
    ("period", "moved", "speed"),
    [
        (4, (1, -1), "c/4 diagonal"),
        (4, (-2, 0), "c/2 orthogonal"),
        (7, (0, 2), "2c/7 orthogonal"),
        (1, (1, 0), "c orthogonal"),
        (6, (-1, 2), "(2,1)c/6 oblique"),
        (2, (0, 0), None),
    ],
)
def test_speeds(period, moved, speed):
    assert Identity(kind="spaceship", period=period, displacement=moved).speed == speed


@pytest.mark.parametrize("key", entries("methuselah"))
def test_lifespans(key):
    found = identify(named(key).evolve(5))
    assert found.generation == CATALOGUE[key].lifespan
    assert found.kind == ("dies" if key == "diehard" else "settles")


def test_a_distant_collision_is_foreseen():
    pattern = GLIDER | BLOCK.translate(3000, 3000)
    found = identify(pattern)
    assert 11_900 < found.generation < 12_300
    assert census(pattern).objects == census(pattern.evolve(20_000)).objects == {}
    assert identify(pattern, steps=10_000).kind == "undecided"


def test_a_distant_miss_is_no_collision():
    pattern = GLIDER | BLOCK.translate(10**6, 10**6 + 40)
    assert identify(pattern) == Identity(kind="settles", generation=0, period=4)


def test_looking_ahead_from_many_ships_misses_no_collision():
    ships = Pattern.from_numpy(np.tile(np.pad(GLIDER.to_numpy(), (0, 9)), (60, 60)))
    x, y, width, height = ships.bounding_box
    assert census(ships).objects == {"xq4_153": 3600}
    blocked = ships | BLOCK.translate(x + width + 5000, y + height + 5000)
    assert identify(blocked, steps=200).kind == "undecided"


def test_a_fast_ship_that_will_hit_a_slow_one_is_foreseen():
    pattern = named("loafer") | named("lwss").translate(2000, 2)
    assert identify(pattern).generation > 5000


@pytest.mark.slow
def test_periods_too_many_for_the_population_to_repeat():
    keys = ["octagon", "tumbler", "twin-bees-shuttle", "pulsar", "galaxy", "pentadecathlon"]
    pattern = loads("xp144_33y18kk8yb33zy8equzy9757wggzccyb1221y1cc").translate(0, 100)
    for index, key in enumerate(keys):
        pattern |= named(key).translate(60 * index, 0)
    assert identify(pattern).period == 144 * 5 * 7 * 23
    assert sum(census(pattern).objects.values()) == 7


def test_life_as_a_function_has_life_s_objects():
    assert census(named("b-heptomino").with_rule(life)) == census(named("b-heptomino"))
    assert identify(GUN.with_rule(life)) == identify(GUN)


@pytest.mark.parametrize("rule", ["LifeHistory", "LifeSuper", "LifeInvestigator"])
def test_the_live_cells_of_an_overlay_are_analysed(rule):
    plain = named("r-pentomino")
    assert census(plain.with_rule(rule).evolve(50)) == census(plain)
    assert identify(GLIDER.with_rule(rule).evolve(50)).name == "Glider"


def test_a_state_that_interferes_is_not_ignored():
    walled = loads("x = 4, y = 2, rule = LifeHistory\n2AF$2A!")
    assert identify(walled).kind != "still life"
    with pytest.raises(LifelabError, match="cells in state 6"):
        census(walled)


def test_a_rule_of_a_larger_radius_is_identified_by_recurrence():
    def drift(state, neighbours):
        return neighbours[0]

    found = identify(GLIDER.with_rule(lifelab.rule(neighbourhood=[(-2, 0)], radius=2)(drift)))
    assert (found.kind, found.period, found.displacement) == ("spaceship", 1, (2, 0))


@pytest.mark.parametrize(
    ("pattern", "kind", "period"),
    [
        (loads("x = 2, y = 2, rule = /2/3\n2A$2B!"), "spaceship", 1),
        (GLIDER.with_rule("B3/S23:T8,8"), "oscillator", 32),
        (GLIDER.with_rule("B3/S23:P8,8"), "settles", 1),
        (loads("o!", rule="/2/3"), "dies", None),
        (loads("o!", rule="B0/S"), "oscillator", 2),
        (loads("o!").evolve(), "empty", 1),
    ],
)
def test_other_rules_and_grids(pattern, kind, period):
    found = identify(pattern)
    assert (found.kind, found.period) == (kind, period)


@pytest.mark.parametrize("rule", ["B2/S", "B2/S/C3"])
def test_chaos_is_undecided(rule):
    found = identify(lifelab.soup(20, 20, seed=1, rule=rule), steps=200)
    assert (found.kind, found.generation) == ("undecided", 200)
    assert "200 steps" in str(found)


def test_a_pattern_too_wide_is_undecided_at_once():
    assert "across" in identify(BLOCK | BLOCK.translate(10**20, 0)).reason
