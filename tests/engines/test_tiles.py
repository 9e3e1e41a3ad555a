"""The tile engine against the reference: every rule, sleeping and waking, threads and memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import SAMPLE_RULES, background, random_states, reference_step

import lifelab
from lifelab._cells import Bitmap, Box, Quadtree, tree_of
from lifelab._compiler import tile as tile
from lifelab._compiler.strips import write_strip_kernel
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._engines.protocol import Resources
from lifelab._engines.tiles import Tiles, pool
from lifelab._errors import InputError, TooLargeError
from lifelab._rules import Rule, automaton_of

GLIDER = np.uint8([[0, 1, 0], [0, 0, 1], [1, 1, 1]])  # Moves (1, 1) in 4 generations.
BLINKER = np.uint8([[1, 1, 1]])
BLOCK = np.ones((2, 2), np.uint8)
PULSAR = np.zeros((13, 13), np.uint8)
PULSAR[np.ix_([0, 5, 7, 12], [2, 3, 4, 8, 9, 10])] = 1
PULSAR |= PULSAR.T.copy()


def start(states, rule="B3/S23", *, generation=0, threads=1, memory=None, x=0, y=0, tree=False):
    rule = Rule(rule)
    cells = Bitmap.from_states(states, automaton_of(rule).planes, x, y)
    return Tiles(tree_of(cells) if tree else cells, rule, generation, Resources(threads, memory))


def advance(engine, steps):
    target = engine.generation + steps
    while engine.generation < target:
        engine.work(target)
    assert engine.generation == target
    return engine


def scene(size, *objects):
    states = np.zeros((size, size), np.uint8)
    for cells, x, y in objects:
        states[y : y + cells.shape[0], x : x + cells.shape[1]] = cells
    return states


def assert_holds(engine, states, x=0, y=0):
    cells = engine.cells()
    assert_array_equal(cells.bitmap(Box(x, y, *states.shape[::-1])).to_states(), states)
    assert cells.population == engine.population() == np.count_nonzero(states)


def check_run(states, splits, rule="B3/S23", *, margin=None, generation=0, **options):
    """Compare with the reference after each of `splits`, on a board wide enough to be the plane."""
    margin = sum(splits) if margin is None else margin
    engine = start(states, rule, generation=generation, x=margin, y=margin, **options)
    rule = Rule(rule)
    board = np.pad(states, margin) ^ np.uint8(background(rule, generation))
    for steps in splits:
        for _ in range(steps):
            board = reference_step(board, rule, "dead", generation, outside=True)
            generation += 1
        assert_holds(advance(engine, steps), board ^ np.uint8(background(rule, generation)))


@pytest.mark.parametrize("rule", SAMPLE_RULES)
def test_every_rule_over_random_splits(rule):
    for seed in range(2):
        rng = np.random.default_rng([seed, *rule.encode()])
        states = random_states(rng.integers(1, 110, 2), rule, seed)
        splits = rng.permutation([1, 24, *rng.integers(1, 20, 3)]).tolist()
        check_run(states, splits, rule, generation=seed, tree=bool(seed))


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize("rule", ["B3/S23", "B2-a/S12", "B03/S23", "345/2/4"])
def test_every_instruction_set(monkeypatch, target, rule):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    check_run(random_states((70, 90), rule), [24, 3, 8], rule)


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize("rule", ["B3/S23", "B1/S1", "B03/S23", "/2/3"])
def test_windows_of_every_height_share_the_lanes(monkeypatch, target, rule):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    rng = np.random.default_rng(0)
    for steps in range(1, 9):
        states = np.zeros((150, 400), np.uint8)
        for x in range(0, 400, 70):
            y, height = rng.integers(90), rng.choice([1, 3, 8, 9, 24, 39, 40, 41, 60])
            states[y : y + height, x : x + 6] = random_states((height, 6), rule, x)
        check_run(states, [steps, steps], rule)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_the_kernel_is_vector_code_for_every_target(target):
    register = {"avx512": "%zmm", "avx2": "%ymm", "sse2": "%xmm", "neon": ".16b"}[target.name]
    assert register in assembly(tile.write_tile_kernel(1, target), target)
    assert register in assembly(write_strip_kernel(automaton_of(Rule()), target), target)


def test_the_kernel_and_the_pool_agree_on_a_tile():
    assert tile.SIDE == pool.SIDE


@pytest.mark.parametrize("stride", [1, 3, 8])
@pytest.mark.parametrize("turns", range(4))
def test_a_glider_wakes_settled_ash(stride, turns):
    ash = [(BLOCK, 47, 46), (BLINKER, 54, 47), (BLINKER, 44, 55), (BLOCK, 56, 56)]
    states = np.rot90(scene(96, (GLIDER, 22, 22), *ash), turns)
    check_run(states, [12 * stride] * (16 // stride), margin=40)


@pytest.mark.parametrize("splits", [[3, 3, 3, 1], [6, 6, 6, 6, 1], [12, 12, 12, 2, 2, 2], [200, 1]])
def test_a_pulsar_asleep_at_one_stride_wakes_at_another(splits):
    check_run(scene(70, (PULSAR, 42, 41), (BLINKER, 0, 0)), splits, margin=4)


@pytest.mark.parametrize("offset", range(28, 60, 3))
def test_growth_at_the_speed_of_light_crosses_every_border(offset):
    check_run(scene(64, (BLOCK, offset, 87 - offset)), [40], "B2/S")


@pytest.mark.parametrize("rule", ["B3/S23", "B03/S23", "B3/S23/3", "LifeHistory"])
def test_a_soup_settles_and_keeps_step(rule):
    check_run(random_states((30, 60), rule, 5), [131, 5, 5, 5, 1, 1, 1, 2, 37], rule, margin=110)


@pytest.mark.parametrize("steps", [10**30, 10**30 + 1, 2**64 + 7])
def test_a_sleeping_universe_jumps(steps):
    states = scene(100, (BLINKER, 46, 48), (BLOCK, 95, 3))
    engine = advance(start(states), steps)
    assert_holds(engine, reference_step(states) if steps % 2 else states)


@pytest.mark.parametrize("states", [np.zeros((5, 5), np.uint8), np.eye(2, dtype=np.uint8)])
@pytest.mark.parametrize("tree", [False, True])
def test_an_empty_universe_jumps(states, tree):
    engine = advance(start(states, tree=tree), 10**40 + 3)
    assert engine.population() == 0
    assert engine.cells().bounding_box is None


def test_only_what_changes_is_computed():
    states = np.tile(scene(10, (BLINKER, 1, 1), (BLOCK, 6, 6)), (100, 100))
    engine = advance(start(np.pad(states, (0, 20)) | scene(1020, (GLIDER, 1010, 1010))), 80)
    before = engine._status("visits")
    advance(engine, 8000)
    assert engine._status("visits") - before <= 4 * 1000


def test_empty_space_is_freed():
    engine = advance(start(GLIDER, memory=50_000), 400_000)
    assert_holds(engine, GLIDER, 100_000, 100_000)
    assert engine.tile_count < 40


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_threads_change_nothing(threads):
    states = random_states((700, 900))
    alone, together = start(states), start(states, threads=threads)
    for steps in (400, 1, 203):
        box = advance(alone, steps).cells().bounding_box
        assert_holds(advance(together, steps), alone.cells().bitmap(box).to_states(), box.x, box.y)


def test_threads_match_the_reference():
    check_run(random_states((600, 600), "345/2/4"), [96], "345/2/4", margin=96, threads=2)


@pytest.mark.parametrize("tree", [False, True])
def test_coordinates_and_generations_of_any_size(tree):
    x, y = 10**30 + 3, -(10**25) - 5
    engine = advance(start(GLIDER, generation=2**70 + 1, x=x, y=y, tree=tree), 404)
    assert_holds(engine, GLIDER, x + 101, y + 101)


def gliders_apart(distance):
    leaf = tree_of(Bitmap.from_states(GLIDER, 1)).leaves[-1]
    places = np.array([0, distance // 8], object)
    return Quadtree.from_leaves(places, places, np.stack([leaf, leaf]), -3, 5)


def test_a_sparse_pattern_comes_back_as_a_quadtree():
    deep = gliders_apart(2**60).framed(-(2**80) - 3, -(2**75) + 5, 90)
    cells = advance(Tiles(deep, Rule(), 0, Resources(1, None)), 44).cells()
    assert isinstance(cells, Quadtree)
    assert cells.population == 10
    for corner in (11, 2**60 + 11):
        assert_array_equal(cells.bitmap(Box(corner - 3, corner + 5, 3, 3)).to_states(), GLIDER)


def test_cells_are_a_bitmap_that_later_work_leaves_alone():
    states = random_states((100, 100))
    engine = start(states)
    cells = engine.cells()
    advance(engine, 50)
    assert isinstance(cells, Bitmap)
    assert_array_equal(cells.bitmap(Box(0, 0, 100, 100)).to_states(), states)


def test_a_pattern_too_spread_out_or_too_large_is_refused_unexpanded():
    with pytest.raises(TooLargeError, match=r"spread out.*hashlife"):
        Tiles(gliders_apart(2**70), Rule(), 0, Resources(1, None))
    everywhere = Quadtree(np.uint64([[0], [0x303]]), [np.int32([[0] * 4, [1] * 4])] * 40, 0, 0)
    with pytest.raises(TooLargeError, match=r"more memory.*hashlife"):
        Tiles(everywhere, Rule(), 0, Resources(1, None))
    with pytest.raises(TooLargeError, match="more memory"):
        start(GLIDER, memory=100)


def test_a_bounded_grid_is_refused():
    with pytest.raises(InputError, match="unbounded plane"):
        lifelab.Simulation(lifelab.named("glider").with_rule("B3/S23:T20,20"), engine="tiles")


def test_running_out_of_memory_keeps_a_whole_generation_within_the_budget():
    budget = 2_000_000
    advance(start(BLOCK, "B2/S"), 600)  # Compiling is not the engine's memory.
    tracemalloc.start()
    engine = start(BLOCK, "B2/S", memory=budget)
    with pytest.raises(TooLargeError, match="2 MB"):
        advance(engine, 10**6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert budget // 2 < peak <= budget

    stopped = engine.generation
    with pytest.raises(TooLargeError):
        engine.work(10**6)
    assert engine.generation == stopped > 500
    expected = advance(start(BLOCK, "B2/S"), stopped).cells()
    box = expected.bounding_box
    assert_holds(engine, expected.bitmap(box).to_states(), box.x, box.y)


def test_the_r_pentomino_settles_as_published():
    simulation = lifelab.Simulation(lifelab.named("r-pentomino"), engine="tiles")
    simulation.advance(1103)
    assert simulation.population == 116
