"""Bitmaps and quadtrees against a dict from (x, y) to state."""

import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lifelab._cells import (
    Bitmap,
    Box,
    Quadtree,
    algebra,
    cells_from_runs,
    checked_states,
    runs_of,
    symmetry,
    tally,
    tree_of,
)
from lifelab._cells import bitmap as bitmap_module
from lifelab._cells.window import window
from lifelab._errors import InputError, TooLargeError

FAR = 10**30


@pytest.fixture(autouse=True)
def small_bands(monkeypatch):
    """Make small boards span several bands."""
    monkeypatch.setattr(bitmap_module, "BAND_WORDS", 64)


def scatter(seed, planes=1, origin=0):
    """Return a random patch as a Bitmap and as a dict."""
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 7, 8, 9, 40, 63, 64, 65, 130], 2)
    states = rng.integers(1, 1 << planes, (height, width), dtype=np.uint8)
    states *= rng.random((height, width)) < rng.choice([0.005, 0.1, 0.9])
    x, y = (origin + int(value) for value in rng.integers(-70, 70, 2))
    model = {(x + i, y + j): int(states[j, i]) for j, i in np.argwhere(states).tolist()}
    return Bitmap.from_states(states, planes, x, y), model


def model_of(cells):
    box = cells.bounding_box
    return {
        (box.x + x + step, box.y + y): state
        for batch in runs_of(cells)
        for x, y, length, state in zip(*(field.tolist() for field in batch), strict=True)
        for step in range(length)
    }


def box_of(model):
    if not model:
        return None
    xs, ys = zip(*model, strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)


def inside(model, box):
    return {
        (x, y): state
        for (x, y), state in model.items()
        if box.x <= x < box.right and box.y <= y < box.bottom
    }


def array_of(model, box):
    states = np.zeros((box.height, box.width), np.uint8)
    for (x, y), state in inside(model, box).items():
        states[y - box.y, x - box.x] = state
    return states


def from_model(model, planes=1):
    xs, ys = (np.array(values, object) for values in zip(*model, strict=True))
    ones = np.ones(len(model), np.int64)
    return cells_from_runs(xs, ys, ones, np.array(list(model.values())), planes)


def holds(cells, model):
    assert cells.population == len(model)
    assert cells.bounding_box == box_of(model)
    assert model_of(cells) == model
    if isinstance(cells, Quadtree):
        for nodes in (cells.leaves, *cells.levels):
            assert not nodes[0].any()
            assert len(np.unique(nodes, axis=0)) == len(nodes)


def sierpinski(depth):
    """Return a tree of 3^depth cells."""
    leaves = np.array([[0], [1]], np.uint64)
    return Quadtree(leaves, [np.array([[0, 0, 0, 0], [1, 1, 1, 0]], np.int32)] * depth, -5, 3)


@pytest.fixture(params=range(12))
def sample(request):
    """Cells of each kind, with one to three planes, near the origin and far from it."""
    seed = request.param
    origin = [0, -FAR, 0, 2**63 - 40][seed // 3]
    bitmap, model = scatter(seed, 1 + seed % 3, origin)
    cells = tree_of(bitmap.translate(-3, -5)).translate(3, 5) if seed % 2 else bitmap
    return cells, model, origin, np.random.default_rng(seed)


def random_box(rng, origin):
    x, y, width, height = rng.integers([-90, -90, 0, 0], [60, 60, 200, 200]).tolist()
    return Box(origin + x, origin + y, width, height)


def test_cells_hold_what_was_put_in(sample):
    cells, model, _, _ = sample
    holds(cells, model)
    holds(tree_of(cells), model)
    holds(pickle.loads(pickle.dumps(cells)), model)
    holds(cells.with_planes(5), model)
    holds(cells.with_planes(1), {place: 1 for place, state in model.items() if state & 1})
    assert tally.highest_state(cells) == max(model.values(), default=0)


def test_any_box_is_clipped_or_padded(sample):
    cells, model, origin, rng = sample
    for _ in range(4):
        box = random_box(rng, origin)
        assert_array_equal(cells.bitmap(box).to_states(), array_of(model, box))
        holds(cells.bitmap(box), inside(model, box))
        holds(algebra.cropped(cells, box), inside(model, box))


def test_a_frame_may_lie_anywhere(sample):
    cells, model, origin, rng = sample
    for level in (3, 4, 6, 9, 70):
        x, y, _, _ = random_box(rng, origin)
        framed = tree_of(cells).framed(x, y, level)
        assert (framed.x, framed.y, framed.level) == (x, y, level)
        holds(framed, inside(model, Box(x, y, 1 << level, 1 << level)))


def test_leaves_round_trip(sample):
    cells, model, _, _ = sample
    tree = tree_of(cells)
    bands = [(np.zeros(0, int), np.zeros(0, int), tree.leaves[:0]), *tree.leaf_bands()]
    leaves = map(np.concatenate, zip(*bands, strict=True))
    holds(Quadtree.from_leaves(*leaves, tree.x, tree.y), model)


def test_interning_drops_duplicates_and_unreachable_nodes():
    leaves = np.array([[0], [5], [5], [9], [0]], np.uint64)
    nodes = np.array([[0, 0, 0, 0], [3, 3, 3, 3], [1, 2, 4, 0]], np.int32)
    tree = Quadtree.interned(leaves, [nodes], 0, 0)
    assert tree.leaves.tolist() == [[0], [5]]
    assert tree.levels[0].tolist() == [[0, 0, 0, 0], [1, 1, 0, 0]]


def test_operators_act_like_sets(sample):
    first, a, origin, rng = sample
    for distance in (0, FAR):
        second, b = scatter(rng.integers(1000), first.planes, origin + distance)
        only_a = {place: a[place] for place in a.keys() - b.keys()}
        only_b = {place: b[place] for place in b.keys() - a.keys()}
        both = {place: a[place] for place in a.keys() & b.keys()}
        holds(algebra.combined(first, second, algebra.union), b | a)
        holds(algebra.combined(first, second, algebra.intersection), both)
        holds(algebra.combined(first, second, algebra.difference), only_a)
        holds(algebra.combined(first, second, algebra.symmetric_difference), only_a | only_b)
        assert algebra.equal(first, second) == (a == b)
    assert algebra.equal(first, tree_of(first))


def test_symmetries(sample):
    cells, model, _, _ = sample
    for transpose, mirror_x, mirror_y in [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)]:
        moved = {}
        for (x, y), state in model.items():
            x, y = (y, x) if transpose else (x, y)
            moved[-x if mirror_x else x, -y if mirror_y else y] = state
        holds(symmetry.turned(cells, symmetry.Symmetry(transpose, mirror_x, mirror_y)), moved)


@pytest.mark.parametrize("gap", [0, 10**6, 2**62 - 100, 2**63 - 100, FAR])
def test_runs_in_any_order_come_back_joined_in_reading_order(gap):
    runs = [(gap + 5, gap + 9, 200, 2), (-3, 0, 70, 1), (67, 0, 2, 1), (69, 0, 1, 3), (0, 1, 9, 0)]
    xs, ys, lengths, states = (np.array(field, object) for field in zip(*runs, strict=True))
    cells = cells_from_runs(xs, ys, lengths, states, 2, 100, -100)
    assert isinstance(cells, Quadtree if gap else Bitmap)
    assert cells.bounding_box == (97, -100, gap + 208, gap + 10)
    found = [run for batch in runs_of(cells) for run in zip(*batch, strict=True)]
    assert found == [(0, 0, 72, 1), (72, 0, 1, 3), (gap + 8, gap + 9, 200, 2)]


def test_a_tree_a_thousand_levels_deep_is_never_expanded():
    tree = sierpinski(1100)
    side = (8 << 1100) - 7
    assert tree.population == 3**1100
    assert tree.bounding_box == (-5, 3, side, side)
    assert algebra.equal(tree, tree.framed(-6, 2, tree.level))
    assert algebra.cropped(tree, Box(-5, 3, side // 2, side)).population == 2 * 3**1099
    assert window(tree, 0, 0, 4, 4, tree.level - 1).tolist()[0] == [1, 1, 0, 0]
    with pytest.raises(TooLargeError, match="crop"):
        next(tree.leaf_bands())


def expected_window(model, view, zoom):
    counts = Counter((x >> zoom, y >> zoom) for x, y in model)
    shades = {place: -(-255 * count // 4**zoom) for place, count in counts.items()}
    return array_of(shades if zoom else model, view)


@pytest.mark.parametrize("zoom", [0, 1, 2, 3, 4, 6, 8, 9, 40, 2000])
def test_windows_shade_by_density(sample, zoom):
    cells, model, origin, rng = sample
    x, y = (((origin + int(shift)) >> zoom) - 2 for shift in rng.integers(-70, 30, 2))
    pixels = window(cells, x << zoom, y << zoom, 41, 29, zoom)
    assert pixels.dtype == np.uint8
    assert_array_equal(pixels, expected_window(model, Box(x, y, 41, 29), zoom))


def test_a_lone_far_cell_shows_at_any_zoom():
    model = {(-FAR, 7): 1, (FAR, -FAR): 1}
    cells = from_model(model)
    for zoom in (0, 5, 64, 99, 101, 500):
        view = Box((FAR >> zoom) - 4, (-FAR >> zoom) - 1, 6, 4)
        pixels = window(cells, view.x << zoom, view.y << zoom, 6, 4, zoom)
        assert_array_equal(pixels, expected_window(model, view, zoom))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, ">i4", np.float16, complex, object])
def test_any_numeric_type_is_taken(dtype):
    states = checked_states(np.array([[0, 1], [1, 1]], dtype).T[::-1], 2)
    assert states.dtype == np.uint8
    assert states.tolist() == [[1, 1], [0, 1]]


def test_true_is_state_1_whatever_its_byte():
    assert checked_states(np.uint8([[0, 1, 2, 255]]).view(bool), 4).tolist() == [[0, 1, 1, 1]]


@pytest.mark.parametrize("value", [2, -1, 256, 0.5, np.nan, np.inf, 1j, None, "1", 10**40, [1]])
def test_a_value_that_is_no_state_is_refused(value):
    with pytest.raises(InputError):
        checked_states([[0, 1], [value, 0]], 2)


def test_a_refusal_names_the_cell():
    with pytest.raises(InputError, match=r"\[1, 0\] is 7; the rule's states are 0 to 3"):
        checked_states([[0, 1], [7, 0]], 4)


@pytest.mark.parametrize(("dtype", "wrong"), [("i1", -100), (">i2", -1), ("u1", 200), ("i8", 256)])
def test_one_wrong_cell_is_found_by_any_thread(dtype, wrong, monkeypatch):
    monkeypatch.setattr("lifelab._cells.states._PART", 4)
    board = np.full((9, 11), 127, dtype)
    assert_array_equal(checked_states(board, 200, threads=3), 127)
    board[8, 10] = wrong
    with pytest.raises(ValueError, match=rf"\[8, 10\] is {wrong}"):
        checked_states(board, 200, threads=3)
