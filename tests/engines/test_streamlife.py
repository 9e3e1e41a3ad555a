"""StreamLife is exact, above all where ships only just meet or only just miss."""

import numpy as np
import pytest
from reference import B0_RULES, TWO_STATE_RULES, assert_evolved, random_states

import lifelab
from lifelab import Pattern, Simulation
from lifelab._compiler.motion import WAYS, motion_kernels, write_split, write_survey
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._engines.hashlife import HashLife
from lifelab._engines.hashlife.streamlife import StreamLife
from lifelab._engines.protocol import Resources
from lifelab._pattern import cells_of
from lifelab._rules import Rule, automaton_of

LIFE = automaton_of(Rule("B3/S23"))
GLIDER, LWSS, HWSS = "bo$2bo$3o!", "bo2bo$o$o3bo$4o!", "3b2o$bo4bo$o$o5bo$6o!"


def ship(text, way, phase=0):
    """Return a ship at the origin that moves by `way` in four generations."""
    cells = lifelab.loads(text).evolve(phase, engine="dense").to_numpy()
    for turns in range(4):
        turned = Pattern.from_numpy(np.rot90(cells, turns))
        if turned.evolve(4, engine="dense") == turned.translate(*way):
            return turned
    raise AssertionError(way)


def approaching(one, way, other, other_way, offset, periods=70):
    """Return two ships that will be `offset` apart after some periods."""
    first = one.translate(-periods * way[0], -periods * way[1])
    return first | other.translate(
        *(at - periods * step for at, step in zip(offset, other_way, strict=True))
    )


def stream(way, count, gap):
    glider = ship(GLIDER, way).to_numpy()
    ys, xs = glider.nonzero()
    places = gap * np.arange(count) + np.random.default_rng(gap).integers(gap // 2, size=count)
    return Pattern.from_cells(
        [(x + at, y + at) for at in places for x, y in zip(xs, ys, strict=True)]
    )


def opened(kind, pattern, steps):
    engine = kind(cells_of(pattern), pattern.rule, 0, Resources(1, None))
    while engine.generation < steps:
        engine.work(steps)
    return engine


@pytest.mark.parametrize("way", WAYS)
def test_ships_head_on_at_every_lane_offset(way):
    back, diagonal, outcomes = (-way[0], -way[1]), all(way), set()
    for phase in range(4):
        one = ship(GLIDER if diagonal else LWSS, way)
        other = ship(GLIDER if diagonal else (LWSS, HWSS)[phase // 2], back, phase)
        for lane in range(-13, 14):
            offset = (0, lane) if way[1] == 0 else (lane, phase % 2)
            start = approaching(one, way, other, back, offset).translate(7 * lane, 11 * phase)
            result = start.evolve(600, engine="streamlife")
            assert result == start.evolve(600, engine="dense"), (phase, lane)
            outcomes.add(result.population == start.population)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("text", "way"), [(GLIDER, (1, -1)), (GLIDER, (-1, 1)), (LWSS, (2, 0)), (HWSS, (0, -2))]
)
def test_ships_crossing_at_every_offset(text, way):
    glider, other = ship(GLIDER, (1, 1)), ship(text, way)
    for offset in range(-14, 15):
        start = approaching(glider, (1, 1), other, way, (offset, offset % 2))
        assert start.evolve(520, engine="streamlife") == start.evolve(520, engine="dense"), offset


@pytest.mark.parametrize("lane", [*range(-9, 10, 2), 64, 224, 229, 448])
def test_long_streams_that_pass_or_meet(lane):
    start = stream((1, 1), 40, 60) | stream((-1, -1), 40, 50).translate(2700 + lane, 2700)
    simulation = Simulation(start, engine="streamlife")
    for steps in (1000, 3, 5000):
        simulation.advance(steps)
    expected = start.evolve(6003, engine="hashlife")
    assert (simulation.pattern, simulation.population) == (expected, expected.population)
    assert simulation._run.engine.bounding_box() == expected.bounding_box


def test_passing_streams_take_far_fewer_rows_and_are_noticed():
    start = stream((1, 1), 600, 60) | stream((-1, -1), 600, 50).translate(100, 0)
    plain, streams = (opened(kind, start, 1 << 15) for kind in (HashLife, StreamLife))
    assert streams.population() == plain.population() == start.population
    assert 2 * streams._store.used()[0] < plain._store.used()[0]
    assert plain.share_in_passing() > 0.7
    assert streams.still_passing()

    chaos = lifelab.soup(100, 100, seed=1)
    assert opened(HashLife, chaos, 500).share_in_passing() < 0.1
    assert not opened(StreamLife, chaos, 100).still_passing()


@pytest.mark.parametrize("rule", TWO_STATE_RULES[::3] + B0_RULES[:2])
def test_soups_over_random_splits(rule):
    start = Pattern.from_numpy(random_states((30, 45), rule), rule=rule)
    simulation = Simulation(start, engine="streamlife")
    for steps in (1, 40, 3, 37):
        before = simulation.pattern
        simulation.advance(steps)
        assert_evolved(simulation.pattern, before, steps)
        assert simulation.population == simulation.pattern.population


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
def test_the_base_cases_on_each_instruction_set(target):
    def square(pattern):
        cells = pattern.to_numpy(box=(0, 0, 64, 64)).reshape(2, 32, 2, 32).swapaxes(1, 2)
        return np.packbits(cells, axis=-1, bitorder="little").copy()

    south_east, north_west = ship(GLIDER, (1, 1)), ship(GLIDER, (-1, -1))
    first, second = north_west.translate(40, 24), south_east.translate(28, 30)
    leaves = np.stack([square(first | second), square(second)])
    squares, results = np.arange(8, dtype=np.int32), np.zeros((4, 32), np.uint32)
    survey, split = motion_kernels(LIFE, target)

    survey(leaves.ctypes.data, squares.ctypes.data, 2, results.ctypes.data)
    assert results[:2, 7::8].tolist() == [[3, 3, 3, 3], [2, 3, 3, 3]]
    phases = [second.evolve(age).to_numpy(box=(0, 0, 64, 64)).nonzero() for age in range(4)]
    lanes = {int(lane) + by for ys, xs in phases for lane in xs - ys + 63 for by in range(5)}
    assert int.from_bytes(results[1, :7].tobytes(), "little") == sum(1 << lane for lane in lanes)

    split(leaves.ctypes.data, squares.ctypes.data, 1, results.ctypes.data)
    for layer, glider in zip(results, (first, second), strict=False):
        cells = np.unpackbits(layer.view(np.uint8), bitorder="little").reshape(32, 32)
        np.testing.assert_array_equal(cells, glider.evolve(16).to_numpy(box=(16, 16, 32, 32)))


def test_the_base_cases_compile_for_arm():
    neon = next(target for target in TARGETS if target.name == "neon")
    assert all(".16b" in assembly(write(LIFE, neon), neon) for write in (write_survey, write_split))


def test_other_rules_are_refused():
    with pytest.raises(lifelab.LifelabError, match="two states"):
        Simulation(lifelab.soup(8, 8, rule="345/2/4", seed=1), engine="streamlife")
