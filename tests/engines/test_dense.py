"""The dense engine equals the reference at every size, rule, edge and thread count."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import (
    SAMPLE_GRIDS,
    SAMPLE_RULES,
    assert_evolved,
    life_step,
    random_states,
    reference_evolve,
)

from lifelab import LifelabError, Pattern, Simulation, evolve, loads, named, soup
from lifelab._compiler.targets import runnable_targets
from lifelab._engines import dense
from lifelab._engines.cycles import CycleSkipper
from lifelab._engines.dense import block_plan, plan
from lifelab._engines.dense import board as board_module
from lifelab._simulation import slices

BOUNDARIES = ["wrap", "dead", ("wrap", "dead"), ("dead", "wrap")]
SIDES = [1, 2, 3, 7, 31, 63, 64, 65, 127, 129, 200, 255, 256, 257, 513]


@pytest.fixture(params=[target.name for target in runnable_targets()])
def isa(request, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", request.param)


@pytest.fixture(params=[0, -1], ids=["plain", "woven"])
def arrangement(request, monkeypatch):
    """Use one layout of the scratch space, whatever the board's size."""
    choices = block_plan.Arrangement.choices
    monkeypatch.setattr(
        block_plan.Arrangement, "choices", lambda *job: [choices(*job)[request.param]]
    )
    plan.plans_for.cache_clear()
    yield
    plan.plans_for.cache_clear()


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small boards take many blocks, threads and slices."""
    monkeypatch.setattr(block_plan, "_BLOCK_BITS", 1 << 13)
    monkeypatch.setattr(block_plan, "_BLOCK_WIDTH", 128)
    monkeypatch.setattr(block_plan, "_CELLS_PER_THREAD", 1)
    monkeypatch.setattr(board_module, "SLICE", 0)
    plan.plans_for.cache_clear()
    yield
    plan.plans_for.cache_clear()


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_life_at_any_size(isa, arrangement, boundary):
    rng = np.random.default_rng(BOUNDARIES.index(boundary))
    for width in [*SIDES, 4, 512, 1100]:
        expected = board = random_states((rng.choice([*SIDES[:8], 4, 8]), width), seed=width)
        steps = int(rng.choice([1, 2, 9, 33, 70]))
        for _ in range(steps):
            expected = life_step(expected, boundary=boundary)
        assert_array_equal(evolve(board, steps, boundary=boundary), expected)


@pytest.mark.parametrize("rule", SAMPLE_RULES)
def test_every_family_of_rule(isa, rule):
    number = SAMPLE_RULES.index(rule)
    board, boundary = random_states((37, 70), rule, number), BOUNDARIES[number % 4]
    for steps in (3, 67):
        expected = reference_evolve(board, steps, rule, boundary)
        assert_array_equal(evolve(board, steps, rule=rule, boundary=boundary), expected)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("rule", ["B3/S23", "B03/S23", "345/2/4"])
def test_blocks_and_threads_leave_no_seams(small_blocks, arrangement, rule, boundary):
    board = random_states((131, 333), rule)
    expected = reference_evolve(board, 75, rule, boundary)
    for threads in (1, 2, 3, 7):
        actual = evolve(board, 75, rule=rule, boundary=boundary, threads=threads)
        assert_array_equal(actual, expected)


@pytest.mark.parametrize("size", [(1500, 1501), (260, 19_000), (2048, 4096)])
@pytest.mark.slow
def test_a_board_of_full_size_blocks(size):
    expected = board = random_states(size)
    for _ in range(3):
        expected = life_step(expected)
    assert_array_equal(evolve(board, 3, threads=2), expected)
    assert_array_equal(evolve(board, 200, threads=2), evolve(expected, 197, threads=1))


def test_a_half_done_pass_may_be_dropped(small_blocks):
    start = soup(300, 200, rule="B3/S23:T", seed=1)
    simulation = Simulation(start, threads=1)
    next(slices(simulation, 1000))
    assert simulation.generation == 0
    simulation.advance(3)
    assert_evolved(simulation.pattern, start, 3)


@pytest.mark.parametrize("grid", [*SAMPLE_GRIDS, "K70*,9", "S65", None])
@pytest.mark.parametrize("rule", ["B3/S23", "B03/S23", "345/2/4"])
def test_every_grid(rule, grid):
    board = random_states((9, 11), rule, seed=3)
    start = Pattern.from_numpy(board, rule=f"{rule}:{grid}" if grid else rule, generation=1)
    simulation = Simulation(start, engine="dense")
    for steps in (1, 4, 70):
        simulation.advance(steps)
        assert_evolved(simulation.pattern, start, simulation.generation - 1)


def test_a_margin_holds_at_the_speed_of_light():
    start = loads("x = 2, y = 2, rule = B1/S\n2o$o!")
    assert_evolved(start.evolve(150, engine="dense"), start, 150)


@pytest.mark.parametrize("grid", ["T{0},{0}", "P{0},{0}", "K{0}*,{0}", "S{0}", "T{0},0", "P0,{0}"])
def test_a_huge_grid_costs_only_the_part_in_use(grid):
    rule = "B3/S23:" + grid.format(2 * 10**9)
    later = named("acorn").with_rule(rule).evolve(1000, memory=10**6)
    assert later == named("acorn").evolve(1000, engine="dense").with_rule(rule)


@pytest.mark.parametrize("grid", ["T400,300", "P400,300", "T400+7,300", "K400,300*", "S300"])
@pytest.mark.parametrize("rule", ["B3/S23", "B0123478/S01234678", "B2/S", "B03/S23"])
def test_a_board_that_follows_the_cells_meets_the_edges(monkeypatch, rule, grid):
    start = named("glider").translate(60, 20).with_rule(f"{rule}:{grid}")
    expected = [start.evolve(steps) for steps in (100, 550, 1300)]
    monkeypatch.setattr(dense, "_SMALL_GRID", 0)
    simulation = Simulation(start, engine="dense")
    assert isinstance(simulation._run.engine, dense.Growing)
    for pattern in expected:
        simulation.advance(pattern.generation - simulation.generation)
        assert simulation.pattern == pattern


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_pack_and_unpack_every_row(monkeypatch, threads):
    monkeypatch.setattr("lifelab._cells.bitmap.BAND_WORDS", 8)
    board = random_states((101, 70), seed=3) * np.uint8(3)
    assert_array_equal(evolve(board, 0, rule="345/2/4", threads=threads), board)


def test_a_blinker_lies_across_the_seam():
    after = loads("x = 7, y = 5, rule = B3/S23:T7,5\n2o4bo!").evolve(1)
    assert np.argwhere(after.to_numpy()).tolist() == [[0, 0], [1, 0], [4, 0]]


# On T8,7 the glider is seen in the same columns but other rows, so checksums match falsely.
@pytest.mark.parametrize("grid", ["T23,23", "T20,0", "K12*,9", "T8,7"])
def test_a_cycle_is_skipped_exactly(grid):
    start = named("pulsar" if grid == "T20,0" else "glider").translate(-3, -3)
    start = start.with_rule(f"B3/S23:{grid}")
    period = next(n for n in range(1, 400) if start.evolve(n, engine="dense") == start)
    for steps in (10**18, 10**30 + 1):
        later = start.evolve(steps)
        assert later == start.evolve(steps % period, engine="dense")
        assert later.generation == steps


def test_watching_for_a_cycle_copies_no_board_that_never_repeats(monkeypatch):
    monkeypatch.setattr(board_module.Board, "cells", lambda _: pytest.fail("copied"))
    board = random_states((64, 64), seed=1)
    expected = evolve(board, 20_000, rule="B2/S", engine="dense")
    assert_array_equal(evolve(board, 20_000, rule="B2/S"), expected)


def test_a_pass_of_many_slices_is_looked_at_once(small_blocks, monkeypatch):
    looks = []
    monkeypatch.setattr(CycleSkipper, "_look", lambda skipper: looks.append(skipper.generation))
    evolve(random_states((100, 200)), 10_000, threads=1)
    assert looks == [960, 1920]


def test_a_flashing_cycle_is_skipped_exactly():
    board = random_states((8, 8), seed=2)
    for steps in (10**18, 10**18 + 1):
        expected = evolve(board, 20_160 + steps % 20_160, rule="B03/S23", engine="dense")
        assert_array_equal(evolve(board, steps, rule="B03/S23"), expected)


def test_callers_may_share_the_engine(small_blocks):
    boards = [random_states((90, 150), seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda board: evolve(board, 20, threads=3), boards))
    for board, result in zip(boards, results, strict=True):
        assert_array_equal(result, reference_evolve(board, 20))


def evolve_on_two_threads(board):
    return evolve(board, 9, threads=2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_working_threads():
    board = random_states((1500, 1500))
    expected = evolve_on_two_threads(board)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(evolve_on_two_threads, [board]).get(60), expected)


@pytest.mark.parametrize("convert", [np.asfortranarray, np.float32, np.bool_, np.ndarray.tolist])
def test_any_kind_of_array_is_taken_and_left_alone(convert):
    board = random_states((9, 64))
    given = convert(board)
    result = evolve(given, 5)
    assert result.dtype == np.uint8
    assert_array_equal(result, reference_evolve(board, 5))
    assert_array_equal(given, board)


def test_no_steps_gives_a_copy():
    board = random_states((4, 4))
    assert_array_equal(evolve(board, 0), board)
    assert not np.shares_memory(evolve(board, 0), board)


def test_a_grid_in_the_rule_sets_the_edges():
    board = random_states((9, 13))
    for grid in SAMPLE_GRIDS[:6]:
        rule = f"B3/S23:{grid}"
        assert_array_equal(evolve(board, 6, rule=rule), reference_evolve(board, 6, rule))
    assert_array_equal(evolve(board, 6, rule="B3/S23:P"), evolve(board, 6, boundary="dead"))


@pytest.mark.parametrize(
    ("board", "options", "message"),
    [
        ([0, 1], {}, "shape"),
        (np.zeros((0, 3)), {}, "shape"),
        ([[0, 2]], {}, r"\[0, 1\] is 2"),
        ([[0.5]], {}, "0.5"),
        (np.ma.array([[1]], mask=True), {}, "masked"),
        ([[0]], {"steps": -1}, "at least 0"),
        ([[0]], {"steps": 1.5}, "whole number"),
        ([[0]], {"steps": float("inf")}, "whole number"),
        ([[0]], {"rule": "B9/S"}, "B9/S"),
        ([[0]], {"rule": "B3/S23:T2,2"}, "does not match"),
        ([[0]], {"rule": "B3/S23:T", "boundary": "dead"}, "conflicts"),
        ([[0]], {"boundary": "mirror"}, "boundary"),
        ([[0]], {"boundary": ""}, "boundary"),
        ([[0]], {"engine": "hashlife"}, "unbounded"),
        ([[0]], {"engine": "quick"}, "no engine"),
        ([[0]], {"threads": 0}, "threads"),
        (np.zeros((99, 99)), {"memory": 1000}, "memory"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6)), {}, "memory"),
    ],
)
def test_bad_input_is_refused(board, options, message):
    with pytest.raises(LifelabError, match=message) as caught:
        evolve(board, **options)
    assert isinstance(caught.value, ValueError)
