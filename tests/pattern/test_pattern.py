"""Pattern as a value, and the sources of patterns."""

import copy
import hashlib
import pickle
from itertools import islice

import numpy as np
import pytest
import sample_models
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Pattern, load, loads, named, soup
from lifelab._cells import state_counts, tree_of
from lifelab._pattern import cells_of, nameless

FOREST = lifelab.rule(states=3)(sample_models.forest)
WIRES = lifelab.rule(states=4)(sample_models.wires)
SOLID = lifelab.rule(dimensions=3)(sample_models.solid)
FAR = 10**40


def as_tree(pattern):
    return nameless(pattern, tree_of(cells_of(pattern)))


def test_an_array_round_trips_and_is_left_alone():
    board = np.random.default_rng(0).integers(4, size=(9, 70), dtype=np.uint8)
    pattern = Pattern.from_numpy(board, rule="345/2/4:T", generation=5)
    expected = board.copy()
    board[:] = 0
    pattern.to_numpy()[:] = 0
    assert_array_equal(pattern, expected)
    assert np.asarray(pattern, dtype=float).dtype == float
    assert (str(pattern.rule), pattern.generation) == ("345/2/4:T70,9", 5)
    assert pattern.bounding_box == (-35, -4, 70, 9)


def test_to_numpy_shows_the_grid_or_else_the_bounding_box():
    board = [[0, 0, 0], [0, 1, 1]]
    assert Pattern.from_numpy(board).to_numpy().tolist() == [[1, 1]]
    assert Pattern.from_numpy(board).to_numpy(box=(2, 0, 2, 2)).tolist() == [[0, 0], [1, 0]]
    assert Pattern.from_numpy(board, rule="B3/S23:P").to_numpy().tolist() == board
    assert Pattern.from_numpy(board, rule="B3/S23:T5,0").to_numpy().tolist() == [[0, 0, 1, 1, 0]]
    assert Pattern.from_numpy([[0]]).to_numpy().shape == (0, 0)


def test_an_array_too_large_is_refused_and_points_to_a_box():
    pair = named("glider") | named("glider").translate(FAR, FAR)
    with pytest.raises(LifelabError, match=r"1.000e40 x 1.000e40 .*box="):
        pair.to_numpy()
    assert_array_equal(pair.to_numpy(box=(FAR, FAR, 3, 3)), named("glider"))


@pytest.mark.parametrize("rule", ["345/2/4", "345/2/4:T"])
@pytest.mark.parametrize("side", [10, 67])
def test_turning_a_pattern_turns_its_array(rule, side):
    board = np.random.default_rng(side).integers(4, size=(side, side))
    board[:3] = 0
    pattern = Pattern.from_numpy(board, rule=rule)
    array = pattern.to_numpy()
    for turns in range(-1, 5):
        assert_array_equal(pattern.rotate(90 * turns), np.rot90(array, -turns))
    assert_array_equal(pattern.flip(), np.fliplr(array))
    assert_array_equal(pattern.flip("vertical"), np.flipud(array))
    assert_array_equal(pattern.flip("diagonal"), array.T)
    assert pattern.rotate().rotate(270) == pattern


@pytest.mark.parametrize("grid", ["T21,20", "T20,21", "P13,30", "K20*,23", "T20,0", "T0,21", "T21"])
@pytest.mark.parametrize("name", ["glider", "lwss"])
def test_a_turn_on_a_grid_can_be_undone(grid, name):
    start = named(name, rule=f"Life:{grid}").translate(-2, 1)
    for degrees in (90, 180, 270):
        assert start.rotate(degrees).rotate(-degrees) == start
        assert start.rotate(degrees).rotate(degrees).rotate(degrees).rotate(degrees) == start
    for direction in ("horizontal", "vertical", "diagonal"):
        assert start.flip(direction).flip(direction) == start
    assert_array_equal(start.rotate(180), np.rot90(start, 2))


@pytest.mark.parametrize("shape", [(2100, 70), (1, 5000), (67, 4200)])
def test_large_and_thin_boards_turn(shape):
    board = np.random.default_rng(0).integers(1, 4, size=shape)
    pattern = Pattern.from_numpy(board, rule="/2/4")
    for turns in (1, 2, 3):
        assert_array_equal(pattern.rotate(90 * turns), np.rot90(board, -turns))


def test_a_turned_pattern_keeps_its_top_left():
    assert named("acorn").translate(FAR, -7).rotate().bounding_box == (FAR, -7, 3, 7)


def test_patterns_combine_like_sets():
    first, second = soup(20, 20, seed=1), soup(20, 20, seed=2).translate(-5, 3)
    a, b = set(first.cells()), set(second.cells())
    assert set((first | second).cells()) == a | b
    assert set((first & second).cells()) == a & b
    assert set((first ^ second).cells()) == a ^ b
    assert set((first - second).cells()) == a - b
    assert set(first.crop((2, 3, 4, 50)).cells()) == {(x, y) for x, y in a if 2 <= x < 6 and y >= 3}
    assert first
    assert not first - first


def test_cells_come_in_reading_order():
    cells = named("glider").translate(-1, FAR).cells()
    assert [(x, y - FAR) for x, y in cells] == [(0, 0), (1, 1), (-1, 2), (0, 2), (1, 2)]


def test_equality_covers_cells_position_and_rule_but_not_generation():
    glider = named("glider")
    same = [as_tree(glider), Pattern.from_numpy(glider, generation=9), copy.deepcopy(glider)]
    assert {glider, *same} == {glider}
    for other in (glider.translate(0, 1), glider.flip(), glider.with_rule("B36/S23"), "glider"):
        assert glider != other
    assert glider - glider == loads("x = 0, y = 0\n!")


def test_pickling_keeps_everything():
    pattern = named("gosper-gun").translate(FAR, 0)
    assert pickle.loads(pickle.dumps(as_tree(pattern))) == pattern
    clone = pickle.loads(pickle.dumps(pattern))
    assert (clone, clone.name, clone.author) == (pattern, "Gosper glider gun", "Bill Gosper, 1970")


def test_repr_is_one_short_line():
    expected = "<Pattern 'Glider': 5 cells in 3 x 3 at (1.000e5000, 0), B3/S23, generation 0>"
    assert repr(named("glider").translate(10**5000, 0)) == expected


def test_a_box_of_any_size_has_a_repr():
    assert repr(lifelab.Box(-1, 10**5000, 3, 4)) == f"Box(x=-1, y=1{'0' * 5000}, width=3, height=4)"


def test_a_broadcast_view_is_a_board_like_any_other():
    view = np.broadcast_to([0.0, 1.0, 1.0], (4, 3))
    assert Pattern.from_numpy(view) == Pattern.from_numpy(view.copy())


def test_a_b0_pattern_knows_its_background():
    even, odd = (Pattern.from_numpy([[1]], rule="B03/S23", generation=g) for g in (0, 1))
    assert (even.background, odd.background, odd.population) == (0, 1, 1)
    assert even != odd
    assert {even, Pattern.from_numpy([[1]], rule="B03/S23", generation=2)} == {even}
    with pytest.raises(LifelabError, match="backgrounds"):
        even | odd


def test_a_pattern_cannot_be_changed():
    with pytest.raises(AttributeError):
        named("glider").generation = 3


def test_saving_and_loading(tmp_path):
    pattern = named("acorn").translate(-3, 8)
    pattern.save(tmp_path / "acorn.rle")
    assert load(tmp_path / "acorn.rle") == pattern
    assert load(str(tmp_path / "acorn.rle"), rule="B36/S23") == pattern.with_rule("HighLife")


@pytest.mark.parametrize("rule", ["B3/S23", "345/2/4", "345/2/14:T", "B3/S23:P"])
def test_text_round_trips(rule):
    states = lifelab.Rule(rule).states
    board = np.random.default_rng(states).integers(states, size=(9, 12))
    pattern = Pattern.from_numpy(board, rule=rule).with_metadata(name="Ünï\n!", comments="a\nb")
    copied = loads(pattern.to_rle())
    assert (copied, copied.name, copied.comments) == (pattern, "Ünï !", ("a", "b"))
    assert_array_equal(loads(pattern.to_text(), rule=pattern.rule), board)


def test_to_text_is_only_the_picture():
    assert named("glider").to_text() == ".O.\n..O\nOOO"
    assert Pattern.from_numpy([[11, 0], [0, 2]], rule="/2/12").to_text() == "11  0\n 0  2"
    assert Pattern.from_cells([]).to_text() == ""


def test_from_cells_takes_pairs_triples_dicts_and_arrays():
    glider = named("glider").translate(-7, 3)
    pairs = list(glider.cells())
    forms = [pairs * 2, set(pairs), glider.cells(), dict.fromkeys(pairs, True), np.array(pairs)]
    forms += [np.array(pairs, float), [(x, y, 1) for x, y in pairs] + [(50, 50, 0)]]
    assert [Pattern.from_cells(form) for form in forms] == [glider] * len(forms)
    wide = glider | glider.translate(FAR, -FAR)
    assert Pattern.from_cells(wide.cells()) == wide
    assert Pattern.from_cells({(0, 0): 2, (1, 0): 1}, rule="/2/3").to_numpy().tolist() == [[2, 1]]
    assert not Pattern.from_cells([])


def test_metadata_is_replaced_piece_by_piece():
    pattern = named("glider").with_metadata(name="Mine", comments=["one\ntwo", ""])
    assert (pattern.name, pattern.comments) == ("Mine", ("one", "two", ""))
    assert pattern.author == named("glider").author
    assert pattern.with_metadata(name="", comments="").comments == ()


def test_a_part_or_a_combination_has_no_name():
    gun = named("gosper-gun").with_metadata(comments="Period 30.")
    for other in (gun.crop((0, 0, 4, 9)), gun | named("block"), gun - named("block")):
        assert (other.name, other.author, other.comments) == ("", "", ())
    assert gun.crop((-1, -1, 99, 99)).name == gun.rotate().name == "Gosper glider gun"


@pytest.mark.parametrize("form", [lambda pattern: pattern, as_tree])
def test_states_are_counted(form):
    board = np.random.default_rng(0).choice([0, 1, 6, 77, 255], size=(30, 70))
    counts = state_counts(cells_of(form(Pattern.from_numpy(board, rule="/2/256"))))
    assert list(counts.items()) == [(state, (board == state).sum()) for state in (1, 6, 77, 255)]


@pytest.mark.parametrize("form", [lambda pattern: pattern, as_tree])
@pytest.mark.parametrize(
    ("rule", "base", "live"), [("LifeHistory", "Life", [1, 3, 5]), ("345/2/7", "B2/S345", [1])]
)
def test_the_live_cells_are_a_pattern_of_the_base_rule(form, rule, base, live):
    board = np.random.default_rng(0).integers(7, size=(30, 70))
    pattern = form(Pattern.from_numpy(board, rule=f"{rule}:T", generation=3))
    plain = pattern.live_cells()
    assert plain == plain.live_cells() == Pattern.from_numpy(np.isin(board, live), rule=f"{base}:T")
    assert plain.generation == 3
    with pytest.raises(LifelabError, match="live_cells"):
        pattern.with_rule(base)


def test_a_seed_settles_a_run_with_chance():
    start = soup(20, 20, seed=1, rule=FOREST)
    assert start.evolve(9, seed=2) == start.evolve(9, seed=2) != start.evolve(9, seed=3)


def test_loads_takes_an_apgcode():
    assert loads(" xs4_33\n") == named("block")


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: Pattern.from_numpy([1, 0]), "two dimensions"),
        (lambda: Pattern.from_numpy([[2]]), "is 2"),
        (lambda: Pattern.from_numpy(np.broadcast_to([0, 2], (5, 2))), r"\[0, 1\] is 2"),
        (lambda: Pattern.from_numpy(np.broadcast_to(1, (10**8, 10**8))), "memory"),
        (lambda: Pattern.from_numpy(np.ones((5, 5)), rule="B3/S23:T4,9"), "does not fit"),
        (lambda: Pattern.from_numpy([[3]], rule="345/2/4").with_rule("/2/3"), "no state 3"),
        (lambda: Pattern.from_numpy([[2]], rule="345/2/4").with_rule("Life"), "no state 2"),
        (lambda: named("glider").with_rule("B3/S23:T4,4"), "does not fit"),
        (lambda: named("glider").with_rule("B3/S23:T0,8").translate(99, 2), "does not fit"),
        (lambda: soup(8, 4, density=1, rule="B3/S23:T").rotate(), "does not fit"),
        (lambda: named("glider") | named("replicator"), "with_rule"),
        (lambda: named("glider").translate(0.5, 0), "whole number"),
        (lambda: named("glider").rotate(1), "multiple of 90"),
        (lambda: named("glider").flip("x"), "horizontal"),
        (lambda: named("glider").crop((0, 0, 3)), "a box is"),
        (lambda: named("glider").to_numpy(box=(0, 0, -1, 3)), "width"),
        (lambda: load("x = 1, y = 1\no!"), "use loads"),
        (lambda: Pattern.from_cells([1, 2]), "pairs"),
        (lambda: Pattern.from_cells("bo$2bo$3o!"), "pairs"),
        (lambda: Pattern.from_cells(np.zeros((4, 4), int)), "from_numpy"),
        (lambda: Pattern.from_cells([(0, 0), (1, 1, 1)]), "mixture"),
        (lambda: Pattern.from_cells([(0.5, 0)]), "whole number"),
        (lambda: Pattern.from_cells([(3, 4, 2)]), r"\(3, 4\) is given state 2"),
        (lambda: Pattern.from_cells([(3, 4, 2), (3, 4, 1)], rule="/2/3"), "another state"),
        (lambda: Pattern.from_cells([(9, 0)], rule="B3/S23:T4,4"), "does not fit"),
        (lambda: Pattern.from_cells([(0, 0), (FAR, 0)]).to_text(), "crop"),
        (lambda: named("glider").with_metadata(name=3), "text"),
        (lambda: named("glider").with_metadata(comments=[None]), "text"),
        (lambda: Pattern.from_numpy([0, 1], rule="Rule 30"), "spacetime"),
        (lambda: named("glider").with_rule(SOLID), "has 3; run an array"),
        (lambda: soup(5, 5, rule="Rule 30"), "two dimensions"),
        (lambda: soup(5, 5, rule=WIRES).live_cells(), "two-state"),
        (lambda: loads(None), "text or bytes"),
        (lambda: soup(0, 5), "width"),
        (lambda: soup(5, 5, density=30), "density"),
        (lambda: soup(5, 5, density=np.nan), "density"),
        (lambda: soup(5, 5, seed=-1), "seed"),
        (lambda: soup(10**9, 10**9), "memory"),
    ],
)
def test_bad_input_is_refused(job, message):
    with pytest.raises(LifelabError, match=message) as caught:
        job()
    assert isinstance(caught.value, ValueError)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LifelabError, match=r"cannot read .*absent\.rle"):
        load(tmp_path / "absent.rle")


@pytest.mark.parametrize("density", [0, 1e-4, 0.3, 0.5, 0.999, 1])
def test_a_soup_has_its_density(density):
    cells = 3001 * 2000
    spread = (cells * density * (1 - density)) ** 0.5
    assert abs(soup(3001, 2000, density=density, seed=1).population - cells * density) <= 4 * spread


def test_neighbouring_cells_of_a_soup_are_independent():
    board = soup(1000, 1000, seed=2, rule="B3/S23:T").to_numpy()
    for shift in [(0, 1), (1, 0), (0, 64)]:
        assert (board & np.roll(board, shift, (0, 1))).mean() == pytest.approx(0.09, abs=0.002)


def test_a_seed_gives_the_same_soup_for_ever():
    board = lifelab.soup(2000, 1500, seed=1).to_numpy()
    assert hashlib.sha256(board).hexdigest()[:16] == "d7ee47618204a635"
    assert soup(64, 64) != soup(64, 64)


def test_cells_are_listed_as_they_are_wanted():
    row = named("block")
    for power in range(2, 30):
        row |= row.translate(0, 1 << power)
    assert row.population == 2**30
    assert list(islice(row.cells(), 5)) == [(0, 0), (1, 0), (0, 1), (1, 1), (0, 4)]
    for power in range(30, 40):
        row |= row.translate(0, 1 << power)
    with pytest.raises(LifelabError, match="crop"):
        next(row.cells())


@pytest.mark.parametrize("path", [None, 3, b"a.rle", "", "a\0.rle", "~no-such-user/a.rle"])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(LifelabError):
        named("glider").save(path)
    with pytest.raises(LifelabError):
        load(path)


def test_a_bare_grid_keeps_to_the_longest_side():
    with pytest.raises(LifelabError, match="at most 2,000,000,000"):
        soup(3 * 10**9, 1, rule="B3/S23:T")


def test_a_turn_that_would_pass_the_edge_of_a_tube_is_centred():
    gun = named("gosper-gun").with_rule("B3/S23:T0,50").translate(0, 10)
    assert gun.rotate().bounding_box == (0, -18, 9, 36)
