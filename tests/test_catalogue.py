"""Every built-in pattern does what its entry says."""

import json

import pytest
from click.testing import CliRunner

from lifelab import LifelabError, Simulation, named
from lifelab._cli import application
from lifelab._sources.catalogue import CATALOGUE

FINAL_POPULATIONS = {
    "r-pentomino": 116,
    "b-heptomino": 28,
    "pi-heptomino": 55,
    "thunderbird": 46,
    "diehard": 0,
    "acorn": 633,
    "rabbits": 1744,
}


def of_kind(*kinds):
    names = [name for name, entry in CATALOGUE.items() if entry.kind in kinds]
    return pytest.mark.parametrize("name", names)


def one_period(name):
    """Return the start moved on by its displacement, and each generation of the first period."""
    entry, start = CATALOGUE[name], named(name)
    return start.translate(*entry.displacement), list(Simulation(start).frames(entry.period))[1:]


@of_kind("still life", "oscillator", "spaceship")
def test_periodic_patterns_return_after_exactly_their_period(name):
    entry = CATALOGUE[name]
    moved, frames = one_period(name)
    assert [frame.generation for frame in frames if frame == moved] == [entry.period]
    assert (entry.kind == "spaceship") == any(entry.displacement)
    assert (entry.kind == "still life") == (entry.period == 1)


@of_kind("gun")
def test_guns_fire_a_glider_each_period(name):
    period = CATALOGUE[name].period
    gun, frames = one_period(name)
    assert [frame.generation for frame in frames if not gun - frame] == [period]
    assert named(name).evolve(10 * period).population == named(name).population + 50


@of_kind("puffer")
def test_puffers_keep_their_front_and_leave_a_trail(name):
    entry = CATALOGUE[name]
    earlier = named(name).evolve(20 * entry.period)
    later = earlier.evolve(entry.period)
    x, y, width, height = earlier.bounding_box
    front = (x + width - 30 if entry.displacement[0] > 0 else x, y, 30, height)
    assert later.translate(-entry.displacement[0], 0).crop(front) == earlier.crop(front)
    assert later.population > earlier.population > 2 * named(name).population


@of_kind("methuselah")
def test_methuselahs_settle_at_their_lifespan(name):
    simulation = Simulation(named(name))
    simulation.advance(CATALOGUE[name].lifespan - 1)
    frames = list(simulation.frames(12))
    assert {frame.population for frame in frames[1:]} == {FINAL_POPULATIONS[name]}
    # Once it has settled, only gliders differ from two generations before, and always as much.
    before, *after = ((a ^ b).population for a, b in zip(frames, frames[2:], strict=False))
    assert after[2:] == after[:-2]
    assert before > after[1]


@of_kind("endless growth")
def test_growth_is_that_of_a_block_laying_switch_engine(name):
    frames = list(Simulation(named(name).evolve(2000)).frames(3 * 288, every=288))
    assert [frame.population - frames[0].population for frame in frames] == [0, 32, 64, 96]


@of_kind("replicator")
def test_the_replicator_makes_two_copies(name):
    start = named(name)
    assert start.evolve(CATALOGUE[name].period) == start.translate(2, 2) | start.translate(-2, -2)


@pytest.mark.parametrize("name", ["Gosper gun", "GOSPER_GUN", "gosperGliderGun"])
def test_names_are_forgiving(name):
    assert named(name).name == "Gosper glider gun"


@pytest.mark.parametrize(("slip", "meant"), [("glidr", "glider"), ("gosper", "gosper-gun")])
def test_an_unknown_name_suggests_the_nearest(slip, meant):
    with pytest.raises(LifelabError, match=f"did you mean '{meant}'"):
        named(slip)


def test_a_pattern_is_centred_on_a_grid_only_if_it_would_reach_outside():
    assert named("gosper-gun", rule="Life:T80,80").bounding_box == (0, 0, 36, 9)
    assert named("gosper-gun", rule="Life:T40,40").bounding_box == (-18, -4, 36, 9)
    with pytest.raises(LifelabError, match="does not fit"):
        named("gosper-gun", rule="Life:T35,40")


def test_the_command_lists_and_filters():
    lines = CliRunner().invoke(application, ["patterns"]).output.splitlines()
    assert [line.split()[0] for line in lines] == ["name", *CATALOGUE]
    guns = json.loads(CliRunner().invoke(application, ["patterns", "Gun", "--json"]).output)
    assert list(guns) == ["gosper-gun", "simkin-gun"]
    assert guns["gosper-gun"]["population"] == 36
