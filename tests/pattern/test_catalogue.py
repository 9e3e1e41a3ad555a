"""Every built-in pattern does what its entry says."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from lifelab import LifelabError, Simulation, identify, named
from lifelab._cli import application
from lifelab._sources.catalogue import CATALOGUE, COMMON_NAMES, find

FINAL_POPULATIONS = {
    "r-pentomino": 116,
    "b-heptomino": 28,
    "pi-heptomino": 55,
    "herschel": 24,
    "switch-engine": 842,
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


def is_periodic(entry):
    return entry.period and entry.kind in ("still life", "oscillator", "spaceship", "other rule")


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if is_periodic(entry)])
def test_periodic_patterns_return_after_exactly_their_period(name):
    entry = CATALOGUE[name]
    moved, frames = one_period(name)
    assert [frame.generation for frame in frames if frame == moved] == [entry.period]
    if entry.kind != "other rule":
        assert (entry.kind == "spaceship") == any(entry.displacement)
        assert (entry.kind == "still life") == (entry.period == 1)
        assert identify(named(name)).apgcode == entry.apgcode


def test_every_common_name_is_a_pattern_of_its_own():
    assert len(COMMON_NAMES) == sum(bool(entry.apgcode) for entry in CATALOGUE.values())
    for code, name in COMMON_NAMES.items():
        assert find(name).apgcode == code
    assert [named(name).population for name in ("Mango", "Barge")] == [8, 6]


@of_kind("gun")
@pytest.mark.slow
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


@pytest.mark.parametrize("name", ["ten-cell-growth", "block-laying-switch-engine"])
def test_a_block_laying_switch_engine_lays_eight_blocks_a_period(name):
    frames = list(Simulation(named(name).evolve(4000)).frames(3 * 288, every=288))
    assert np.diff([frame.population for frame in frames]).tolist() == [32] * 3
    assert np.diff([len(frame.find(named("block"))) for frame in frames]).tolist() == [8] * 3


@pytest.mark.parametrize("name", ["block-laying-switch-engine", "glider-producing-switch-engine"])
def test_a_switch_engine_moves_as_stated(name):
    entry, (dx, dy) = CATALOGUE[name], CATALOGUE[name].displacement
    earlier = named(name).evolve(4000)
    front = (-400, -400, 120, 120)  # At c/12, it has come about 333 cells.
    assert earlier.crop(front).population > 20
    assert earlier.evolve(entry.period).translate(-dx, -dy).crop(front) == earlier.crop(front)


def test_a_glider_producing_switch_engine_makes_a_glider_a_period():
    frames = Simulation(named("glider-producing-switch-engine").evolve(4000)).frames(768, every=384)
    counts = [len(frame.find(named("glider"), orientations=True, phases=True)) for frame in frames]
    assert np.diff(counts).tolist() == [1, 1]


def test_the_herschel_comes_of_the_b_heptomino():
    assert len(named("b-heptomino").evolve(20).find(named("herschel"), orientations=True)) == 1


def test_the_breeder_grows_fourfold_in_twice_the_time():
    early = named("breeder").evolve(2**15)
    assert early.evolve(2**15).population / early.population == pytest.approx(4, abs=0.1)


def test_the_snark_turns_its_glider_and_recovers():
    def heading(glider):
        return np.subtract(glider.evolve(4).bounding_box, glider.bounding_box)[:2].tolist()

    start, end = named("snark"), named("snark").evolve(100)
    assert (start & end).evolve() == start & end
    assert (heading(start - end), heading(end - start)) == ([1, -1], [1, 1])


def test_the_parity_rule_copies_a_shape():
    start = named("parity-glider")
    copies = [start.translate(*move) for move in [(0, -8), (-8, 0), (8, 0), (0, 8)]]
    assert start.evolve(8).components() == copies


def test_rule_30_has_its_middle_column():
    column = named("rule-30").evolve(15).to_numpy((0, 0, 1, 16)).ravel()
    assert "".join(map(str, column)) == "1101110011000101"


def test_only_one_diode_lets_the_clocks_electrons_through():
    frames = list(Simulation(named("diodes")).frames(12))[1:]
    ends = np.array([frame.to_numpy()[[1, 5], -1] for frame in frames])
    assert (ends == 1).sum(axis=0).tolist() == [2, 0]


def test_the_ant_builds_its_highway():
    earlier, tip = named("langtons-ant").evolve(12_000), (-100, -100, 60, 200)
    assert earlier.crop(tip).population > 50
    assert earlier.evolve(104).translate(2, -2).crop(tip) == earlier.crop(tip)


def test_the_wire_grows_by_a_cell_every_six_steps():
    frames = Simulation(named("growing-wire")).frames(60, every=6)
    assert [frame.bounding_box for frame in frames] == [(0, 0, 3 + n, 2) for n in range(11)]


def test_the_envelope_is_every_cell_that_lived():
    lived = {cell for frame in Simulation(named("herschel")).frames(128) for cell in frame.cells()}
    assert set(named("envelope").evolve(128).cells()) == lived


def test_each_glider_leaves_a_trail_of_its_own_colour():
    later = named("trails").evolve(40)
    assert len(later.live_cells().find(named("glider"), orientations=True, phases=True)) == 2
    assert [set(part.to_numpy().flat) for part in later.components()] == [{0, 9, 10}, {0, 11, 12}]


def test_three_cells_fire_a_glider_every_twenty_steps():
    frames = Simulation(named("three-cell-gun").evolve(200)).frames(60, every=20)
    gliders = [frame.find(named("glider"), orientations=True, phases=True) for frame in frames]
    assert named("three-cell-gun").population == 3
    assert np.diff(list(map(len, gliders))).tolist() == [1, 1, 1]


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
    assert list(guns) == ["gosper-gun", "simkin-gun", "three-cell-gun"]
    assert guns["gosper-gun"]["population"] == 36
