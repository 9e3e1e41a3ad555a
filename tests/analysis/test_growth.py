"""Guns and puffers: the proof that they grow, their codes, and their census."""

from collections import Counter

import pytest

from lifelab import LifelabError, census, identify, named
from lifelab._analysis.growth import Growth, prove_growth
from lifelab._analysis.packed import packed
from lifelab._pattern import cells_of
from lifelab._sources.catalogue import COMMON_NAMES

BLOCK_LAYING = "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"
GLIDER_PRODUCING = "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326"
GUN = named("gosper-gun")
GLIDER, BLOCK = named("glider"), named("block")


def down_the_stream(distance):
    """Return a block that far along the path of the gun's gliders."""
    x, y = max(GUN.evolve(400).cells(), key=sum)
    return BLOCK.translate(x + distance, y + distance)


@pytest.mark.parametrize(
    ("key", "kind", "period", "speed"),
    [
        ("gosper-gun", "gun", 30, None),
        ("simkin-gun", "gun", 120, None),
        ("blinker-puffer", "puffer", 8, "c/2 orthogonal"),
        ("ten-cell-growth", "puffer", 288, "c/12 diagonal"),
        ("puffer-train", "puffer", 140, "c/2 orthogonal"),
    ],
)
def test_growth(key, kind, period, speed):
    found = identify(named(key))
    assert (found.kind, found.period, found.speed) == (kind, period, speed)


def test_a_puffer_is_not_mistaken_for_the_slower_oscillator_at_its_tail():
    found = identify(named("blinker-puffer") | named("pentadecathlon").translate(0, 50))
    assert (found.kind, found.period) == ("puffer", 8)


def test_a_gun_aimed_at_something_far_away_is_not_said_to_grow():
    def proof(pattern):
        return prove_growth(packed(cells_of(pattern.evolve(600))), 600, 60, 10, GUN.rule, list)

    assert isinstance(proof(GUN), Growth)
    assert not isinstance(proof(GUN | down_the_stream(10**5)), Growth)


@pytest.mark.parametrize("pattern", [GUN | down_the_stream(1000), GUN.evolve(10**5).rotate(180)])
@pytest.mark.slow
def test_a_gun_is_known_whatever_its_past(pattern):
    assert identify(pattern) == identify(GUN)


@pytest.mark.parametrize(
    ("key", "code"),
    [("ten-cell-growth", BLOCK_LAYING), ("glider-producing-switch-engine", GLIDER_PRODUCING)],
)
def test_the_switch_engines_have_catagolue_s_codes(key, code):
    found = identify(named(key))
    assert (found.apgcode, found.name) == (code, COMMON_NAMES[code])


def test_a_census_counts_engines_and_other_objects_but_no_trail():
    others = named("beacon").translate(-50, 0) | GLIDER.rotate(180).translate(-50, -50)
    gun = identify(GUN).apgcode
    assert gun.startswith("yl30_1_5_")
    found = census(GUN | GUN.flip().translate(-200, 100) | others)
    assert found.objects == {gun: 2, "xp2_318c": 1, "xq4_153": 1}
    assert str(found).startswith("grows for ever")
    puffer = census(named("blinker-puffer") | named("blinker").translate(0, 60)).objects
    assert puffer == Counter(census(named("blinker-puffer")).objects) + Counter(xp2_7=1)
    assert puffer["xp2_7"] < 4


def test_a_census_says_that_it_leaves_out_what_lies_close_to_a_trail():
    found = census(GUN)
    assert len(found.caveats) == 1
    assert "the trail is not counted, nor is any object" in str(found).splitlines()[0]
    assert census(named("b-heptomino")).caveats == ()


@pytest.mark.parametrize(
    ("key", "gap", "merged"),
    [
        ("blinker-puffer", 20, True),
        ("blinker-puffer", 22, False),
        pytest.param("puffer-train", 200, True, marks=pytest.mark.slow),
    ],
)
def test_a_census_names_engines_that_it_counts_as_one(key, gap, merged):
    found = census(named(key) | named(key).translate(0, gap))
    (code,) = (code for code in found.objects if code.startswith("yl"))
    assert found.objects[code] == 2 - merged
    assert (f"{code} is two or more engines" in str(found)) == merged


def test_a_gun_too_large_to_take_apart_is_still_a_gun(monkeypatch):
    monkeypatch.setattr("lifelab._analysis.workspace.Workspace.survey", lambda *_: None)
    found = identify(GUN)
    assert (found.kind, found.period, found.apgcode) == ("gun", 30, None)
    assert str(found) == "grows: a gun of period 30"
    with pytest.raises(LifelabError, match="too large to take apart"):
        census(GUN)
