"""Phases, checkerboards, blocks and until_stable on bit planes give the general engine's run."""

import math

import numpy as np
import pytest
from cell_by_cell import soup
from numpy.testing import assert_array_equal
from scipy import ndimage

import lifelab
from lifelab import LifelabError, Pattern
from lifelab._cells import Bitmap
from lifelab._compiler.targets import runnable_targets
from lifelab._engines.dense import board as board_module
from lifelab._engines.dense import plan, stencil_plan
from lifelab._engines.dense.board import Board
from lifelab._engines.dense.extent import Extent
from lifelab._engines.protocol import Resources
from lifelab._rules import automaton_of

EMPTY, TREE, FIRE = range(3)
SHAPES = {1: (3, 1300), 2: (2, 38, 134), 3: (4, 6, 66)}  # The first two are stacks.


def metropolis(up, neighbours, random, *, temperature=2.5):
    cost = 2 * (2 * up - 1) * (2 * sum(neighbours) - len(neighbours))
    return 1 - up if random.random() < math.exp(-cost / temperature) else up


def q2r(spin, neighbours):
    return 1 - spin if 2 * sum(neighbours) == len(neighbours) else spin


def billiards(block):
    return block[::-1] if sum(block) == 1 else block


def slide(block):
    return (block[1], block[0], *block[2:]) if block[0] > block[1] else block


def stir(block, random):
    return block[1:] + block[:1] if random.random() < 0.3 else block[::-1]


def grow(state, neighbours, random):
    if state == EMPTY:
        return random.random() < 0.3
    return FIRE if random.random() < 0.003 else TREE


def spread(state, neighbours):
    return FIRE if state == TREE and FIRE in neighbours else state


def creep(state, neighbours, random):
    return state or (sum(neighbours) == len(neighbours) - 1 and random.random() < 0.1)


def clear(state, neighbours):
    return EMPTY if state == FIRE else state


def rules(dimensions):
    def made(function, **options):
        options = {"neighbourhood": "von-neumann", "dimensions": dimensions, **options}
        return lifelab.rule(**options)(function)

    def fire(**options):
        burn = made(spread, states=3, **options).until_stable()
        return made(grow, states=3).then(burn).then(made(clear, states=3))

    colours, blocks = {"update": "checkerboard"}, {"neighbourhood": "margolus"}
    return {
        "ising": lambda: made(metropolis, **colours),
        "q2r": lambda: made(q2r, **colours),
        "billiards": lambda: made(billiards, **blocks),
        "stir": lambda: made(stir, **blocks),
        "fire": fire,
        "mixed": lambda: made(slide, **blocks).then(made(q2r)).then(made(metropolis, **colours)),
        "creep": lambda: made(q2r).then(made(creep, **colours).until_stable()),
        "settled blocks": lambda: made(slide, **blocks).until_stable(),
    }


@pytest.fixture
def small_blocks(monkeypatch):
    for name, value in ("_CACHE_WORDS", 150), ("_NEAR_CACHE_WORDS", 9), ("_WORK_PER_THREAD", 1):
        monkeypatch.setattr(stencil_plan, name, value)
    monkeypatch.setattr("lifelab._engines.protocol._SMALL_BOARD", 0)
    monkeypatch.setattr(board_module, "SLICE", 0)
    plan.plans_for.cache_clear()
    yield
    plan.plans_for.cache_clear()


def check(rule, boundary, monkeypatch):
    shape = [side + (boundary != "wrap") for side in SHAPES[rule.dimensions]]
    assert plan.takes(automaton_of(rule), Extent(2, 2, 2, (boundary,) * 3))
    board, job = soup(shape, rule.states), {"rule": rule, "boundary": boundary, "seed": 3}
    later = lifelab.evolve(board, 7, threads=2, **job)
    with monkeypatch.context() as patch:
        patch.setattr("lifelab._engines.batch.planning.has_bit_planes", lambda job: False)
        assert_array_equal(later, lifelab.evolve(board, 7, **job))


@pytest.mark.parametrize("boundary", ["wrap", "dead", "reflect"])
@pytest.mark.parametrize("name", rules(2))
def test_in_two_dimensions(name, boundary, small_blocks, monkeypatch):
    check(rules(2)[name](), boundary, monkeypatch)


@pytest.mark.parametrize(
    ("dimensions", "name", "boundary"),
    [
        (1, "ising", "reflect"),
        (1, "stir", "wrap"),
        (1, "fire", "wrap"),
        (1, "creep", "dead"),
        (3, "q2r", "dead"),
        (3, "stir", "wrap"),
        (3, "billiards", "reflect"),
        (3, "fire", "dead"),
    ],
)
def test_in_other_dimensions(dimensions, name, boundary, monkeypatch):
    check(rules(dimensions)[name](), boundary, monkeypatch)


@pytest.mark.parametrize("target", runnable_targets()[1:2], ids=lambda target: target.name)
def test_narrower_vectors(target, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    for name in "ising", "fire":
        check(rules(2)[name](), "wrap", monkeypatch)


def test_blocks_that_rest_at_a_wall_are_counted():
    board, job = soup((9, 70)), {"rule": rules(2)["billiards"](), "boundary": "reflect"}
    assert set(lifelab.populations(board, 9, **job)) == {board.sum()}


@pytest.mark.parametrize("name", ["ising", "stir", "fire"])
def test_the_kernels_for_large_boards(name, monkeypatch):
    monkeypatch.setattr(stencil_plan, "_LARGE", 0)
    monkeypatch.setitem(SHAPES, 2, (20, 1100))
    check(rules(2)[name](), "wrap", monkeypatch)


def burn():
    return lifelab.rule(states=3, neighbourhood="von-neumann")(spread).until_stable()


@pytest.mark.parametrize("boundary", ["wrap", "dead"])
def test_a_fire_takes_just_its_own_cluster(boundary):
    trees = np.random.default_rng(0).random((700, 1000)) < 0.6
    trees[0] = trees[:, 0] = False
    labels, _ = ndimage.label(trees)
    cluster = labels == np.bincount(labels[trees]).argmax()
    board = trees.astype(np.uint8)
    board[*np.argwhere(cluster)[0]] = FIRE
    by = (333, 501) if boundary == "wrap" else (0, 0)
    later = lifelab.evolve(np.roll(board, by, (0, 1)), rule=burn(), boundary=boundary)
    assert_array_equal(later, np.roll(trees * 1 + cluster, by, (0, 1)))


def test_a_board_shows_its_last_whole_generation_while_it_settles(small_blocks):
    start = np.full((64, 4000), TREE, np.uint8)
    start[0, 0] = FIRE
    board, slices = (
        Board(Bitmap.from_states(start, 2), ["dead"] * 2, burn(), 0, Resources(1, None)),
        0,
    )
    while board.generation == 0:
        assert_array_equal(board.view().to_states(), start)
        board.work(1)
        slices += 1
    assert slices > 1
    assert (board.view().to_states() == FIRE).all()


@pytest.mark.parametrize("cells", ["3o!", "bo$2bo$3o!"], ids=["blinker", "glider"])
def test_a_cycle_is_an_error(cells):
    start = lifelab.loads(cells).to_numpy((-5, -5, 330, 330))
    with pytest.raises(LifelabError, match=r"generation 0.*stable"):
        lifelab.evolve(start, rule=lifelab.Rule("B3/S23").until_stable())


@pytest.mark.parametrize("engine", ["dense", "hashlife"])
def test_blocks_and_phases_on_the_plane(engine):
    blocks = rules(2)["billiards"]()
    for rule in blocks, blocks.then(rules(2)["q2r"]()):
        start = soup((12, 14))
        later = Pattern.from_numpy(start, rule=rule).translate(-4, 6).evolve(70, engine=engine)
        expected = lifelab.evolve(np.pad(start, 220), 70, rule=rule, boundary="dead")
        assert_array_equal(later.to_numpy((-224, -214, *expected.shape[::-1])), expected)


@pytest.mark.parametrize(
    ("name", "grid", "words"),
    [("q2r", "T9,8", "even"), ("billiards", "T0,9", "even"), ("q2r", "K8*,8", "one synchronous")],
)
def test_a_grid_that_does_not_suit_is_refused(name, grid, words):
    with pytest.raises(LifelabError, match=words):
        Pattern.from_numpy([[1]], rule=rules(2)[name]().with_grid(grid)).evolve(1)


def test_a_step_of_any_reach_is_not_run_on_the_plane():
    with pytest.raises(LifelabError, match="finite grid"):
        lifelab.loads("BA!", rule=burn().with_grid("T0,8")).evolve(1)
