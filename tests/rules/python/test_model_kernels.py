"""Every way of running a Python rule gives what calling it cell by cell does, chance included."""

import warnings

import numpy as np
import pytest
from cell_by_cell import history, soup
from numpy.testing import assert_array_equal
from sample_models import MODELS, contact, forest, generated, voter

import lifelab
from lifelab import Pattern
from lifelab._compiler import logic, steppers
from lifelab._compiler.geometry import Variant
from lifelab._compiler.lanes.running_sums import cheapest_taps
from lifelab._compiler.stencil import write_stencil_kernel
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._engines.batch.dense import DensePart
from lifelab._engines.batch.lattice import LatticePart
from lifelab._engines.dense import plan, stencil_plan
from lifelab._rules import automaton_of
from lifelab._rules.diagram import Sum
from lifelab._rules.stages import Seams

SHAPES = {1: (333,), 2: (9, 70), 3: (3, 4, 67)}
every_model = pytest.mark.parametrize(
    ("function", "options"), MODELS, ids=[f"{i}-{f.__name__}" for i, (f, _) in enumerate(MODELS)]
)


@pytest.fixture
def use(monkeypatch):
    """Give a function that forces a back end, or blocks so small that a test board has many."""

    def forbid(part):
        monkeypatch.setattr(part, "__init__", lambda *_: pytest.fail(f"ran as a {part.__name__}"))

    def force(*ways):
        if "bits" in ways:
            monkeypatch.setattr(logic, "_MOST_GATES", logic._MOST_ATTEMPTS)
            forbid(LatticePart)
        if "lanes" in ways:
            monkeypatch.setattr(steppers, "logic_of", lambda diagram: None)
            forbid(DensePart)
        if "blocks" in ways:
            for name in ("_CACHE_WORDS", "_NEAR_CACHE_WORDS", "_WIDEST_BLOCK", "_WORK_PER_THREAD"):
                monkeypatch.setattr(stencil_plan, name, 1)
            monkeypatch.setattr("lifelab._engines.protocol._SMALL_BOARD", 0)
        for module in "dense.plan", "batch.dense", "batch.planning":
            monkeypatch.setattr(f"lifelab._engines.{module}.has_circuits", lambda automaton: False)
        clear()

    def clear():
        for remembered in logic.logic_of, steppers.stencils_for, plan.plans_for:
            remembered.cache_clear()

    yield force
    clear()


def check(function, options, steps=3, shape=None, boundaries=("wrap", "dead"), **settings):
    rule = lifelab.rule(**options)(function)
    board = soup(shape or SHAPES[rule.dimensions], rule.states)
    for boundary in boundaries:
        expected = history(function, options, board, steps, boundary, seed=5)[-1]
        actual = lifelab.evolve(board, steps, rule=rule, boundary=boundary, seed=5, **settings)
        assert_array_equal(actual, expected, strict=True)


@every_model
def test_the_chosen_kernel(function, options):
    check(function, options)


@every_model
@pytest.mark.parametrize("way", ["bits", "lanes"])
def test_each_back_end_in_small_blocks(function, options, way, use):
    use(way, "blocks")
    mixed = ("dead", "wrap", "dead")[: options.get("dimensions", 2)]
    check(function, options, 2, boundaries=["wrap", mixed], threads=3)


@pytest.mark.parametrize("seed", range(36))
def test_generated_functions(seed):
    function, options, text = generated(seed)
    print(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check(function, options, 2, boundaries=["dead" if seed % 2 else "wrap"])


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 64), (3, 128), (5, 513)])
@pytest.mark.parametrize("way", ["bits", "lanes"])
def test_boards_narrower_than_the_neighbourhood_or_at_the_edge_of_a_word(shape, way, use):
    use(way)
    check(lambda state, neighbours: sum(neighbours[::2]) % 2, {"radius": 3}, 5, shape)


@pytest.mark.parametrize("index", [4, 11, 13])
def test_many_generations_on_one_load(index):
    check(*MODELS[index], 37, {4: (12, 30), 11: (700,), 13: (3, 4, 20)}[index])


@pytest.mark.parametrize("target", runnable_targets()[1:], ids=lambda target: target.name)
@pytest.mark.parametrize("way", ["bits", "lanes"])
def test_narrower_vectors(target, way, use, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    use(way)
    for index in (5, 14):
        check(*MODELS[index], 2, boundaries=["dead"])


@pytest.mark.parametrize("index", [4, 14])
def test_the_kernels_compile_for_arm(index):
    function, options = MODELS[index]
    automaton, neon = automaton_of(lifelab.rule(**options)(function)), TARGETS[-1]
    (stage,) = steppers.stencils_for(automaton, Seams())
    code = write_stencil_kernel(stage.stencil, neon, Variant(False, (True, True, False), 1))
    assert ".16b" in assembly(code.finish(), neon)


@pytest.mark.parametrize(("shape", "most"), [("box", 4), ("diamond", 12), ("disc", 90)])
def test_a_wide_sum_takes_few_taps(shape, most):
    y, x = np.abs(np.mgrid[-20:21, -20:21])
    inside = {"box": x >= 0, "diamond": x + y <= 20, "disc": x * x + y * y <= 420}[shape]
    offsets, weights, _ = Sum.weighted(inside, [0, 1]).terms[0]
    assert len(cheapest_taps(offsets, weights).weights) <= most


def test_many_weights_are_read_from_a_list(use):
    use("lanes")
    weights = np.random.default_rng(0).integers(-3, 4, 120).tolist()

    def weighed(state, neighbours):
        return sum(w * n for w, n in zip(weights, neighbours, strict=True)) > state

    check(weighed, {"radius": 5}, 2)


def test_a_rule_with_hundreds_of_sums_runs_by_its_tree():
    def chase(state, neighbours):
        return (state + (neighbours.count((state + 1) % 60) > 0)) % 60

    check(chase, {"states": 60, "neighbourhood": "von-neumann"}, 2)


@every_model
def test_stacks_and_their_records(function, options):
    rule = lifelab.rule(**options)(function)
    shape = [min(side, 20) for side in SHAPES[rule.dimensions]]
    stack = soup((2, *shape), rule.states)
    expected = np.array(
        [history(function, options, board, 2, seed=1, index=i) for i, board in enumerate(stack)]
    )
    job = {"rule": rule, "seed": 1}
    flat = expected.reshape(2, 3, -1)
    counts = (flat[..., None] == np.arange(rule.states)).sum(axis=2)
    assert_array_equal(lifelab.spacetime(stack, 2, **job), expected, strict=True)
    assert_array_equal(lifelab.evolve(stack, 2, **job), expected[:, 2])
    assert_array_equal(lifelab.populations(stack, 2, **job), np.count_nonzero(flat, axis=2))
    assert_array_equal(lifelab.populations(stack, 2, by_state=True, **job), counts, strict=True)


@pytest.mark.parametrize("index", [1, 2, 4, 6])
def test_the_plane(index):
    function, options = MODELS[index]
    rule = lifelab.rule(**options)(function)
    start, margin = soup((12, 14), rule.states), 4 * rule.radius
    expected = history(function, options, np.pad(start, margin), 4, "dead")[-1]
    later = Pattern.from_numpy(start, rule=rule).evolve(4)
    assert_array_equal(later.to_numpy((-margin, -margin, *expected.shape[::-1])), expected)


def test_a_board_on_the_plane_keeps_ahead_of_the_fastest_signal():
    rule = lifelab.rule(neighbourhood=[(-9, 5)])(lambda state, neighbours: neighbours[0])
    assert list(Pattern.from_numpy([[1]], rule=rule).evolve(100).cells()) == [(900, -500)]


def test_chance_on_the_plane_goes_by_position():
    start = soup((6, 6))
    expected = history(contact, {}, np.pad(start, 3), 3, "dead", seed=2, corner=-73)[-1]
    later = Pattern.from_numpy(start, rule=contact).translate(-70, -70).evolve(3, seed=2)
    assert_array_equal(later.to_numpy((-73, -73, 12, 12)), expected)


@pytest.mark.parametrize("grid", ["T90,70", "P90,70", "K90*,70", "T5000,5000", "T90,0", None])
def test_a_run_with_chance_may_be_split_anywhere(grid):
    start = Pattern.from_numpy(soup((70, 90)), rule=lifelab.Rule(voter).with_grid(grid))
    simulation = lifelab.Simulation(start, seed=3)
    for steps in (1, 70, 29):
        simulation.advance(steps)
    assert (
        simulation.pattern
        == start.evolve(100, seed=3)
        == start.evolve(9, seed=3).evolve(91, seed=3)
    )
    assert simulation.pattern != start.evolve(100, seed=4)


def test_a_pattern_and_its_array_draw_alike():
    rule, board = lifelab.rule(states=3)(forest), soup((33, 101), 3)
    pattern = Pattern.from_numpy(board, rule=rule)
    assert str(pattern.rule) == "forest:T101,33"  # It fills empty space, so the plane will not do.
    assert_array_equal(pattern.evolve(9, seed=1), lifelab.evolve(board, 9, rule=rule, seed=1))


@pytest.mark.parametrize(
    ("grid", "dx", "dy"), [("K9*,7", 0, 1), ("K9,7*", -1, 0), ("T9+2,7", 1, 1)]
)
def test_a_wide_rule_on_glued_edges_moves_a_cell_as_single_steps_do(grid, dx, dy):
    near, far = (
        lifelab.rule(neighbourhood=[(by * dx, by * dy)])(lambda _, cells: cells[0]).with_grid(grid)
        for by in (1, 2)
    )
    board = soup((7, 9))
    assert_array_equal(lifelab.evolve(board, 3, rule=far), lifelab.evolve(board, 6, rule=near))


@pytest.mark.parametrize(
    ("index", "shape", "chunks"),
    [
        (4, (150, 210), (50, 70)),
        (11, (3, 1001), (2, 300)),
        (13, (30, 28, 40), (9, 10, 14)),
        (14, (100, 901), (30, 250)),
        (14, (5, 20, 30), (2, 20, 30)),
        (16, (30, 9, 700), (10, 9, 200)),
    ],
)
@pytest.mark.parametrize("boundary", ["wrap", "dead"])
def test_chunks_do_not_change_a_result(index, shape, chunks, boundary, monkeypatch):
    array = pytest.importorskip("dask.array", reason="needs the cluster extra")
    monkeypatch.setattr("lifelab._arrays.lazy._SHALLOWEST", 4)
    function, options = MODELS[index]
    job = {"rule": lifelab.rule(**options)(function), "boundary": boundary, "seed": 8}
    board = soup(shape, job["rule"].states)
    lazy = lifelab.evolve(array.from_array(board, chunks), 21, **job)
    assert_array_equal(lazy.compute(), lifelab.evolve(board, 21, **job))
