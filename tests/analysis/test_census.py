"""census: which objects a pattern leaves, how touching ones are split, and where they are."""

from collections import Counter

import numpy as np
import pytest

import lifelab
from lifelab import LifelabError, Pattern, census, identify, loads, named
from lifelab._analysis import names, objects
from lifelab._analysis.packed import placed
from lifelab._pattern import cells_of
from lifelab._rules import table_of

GLIDER = named("glider")


@pytest.mark.parametrize("grid", ["T40,30", "T40+3,30", "T40,0"])
def test_a_census_on_a_torus_keeps_objects_on_the_seam_whole(grid):
    board = np.zeros((30, 40), np.uint8)
    board[:2, :2], board[12:15, :4] = 1, named("beehive").to_numpy()
    board[10:13, 15:25] = named("pentadecathlon").to_numpy()
    across = np.roll(board, (-1 if grid == "T40,30" else 0, -1), (0, 1))
    found = census(Pattern.from_numpy(across, rule=f"B3/S23:{grid}"))
    assert sorted(found.names.values()) == ["Beehive", "Block", "Pentadecathlon"]
    assert found.places["xs6_696"][0].x == 19
    assert set(found.objects.values()) == {1}


def test_a_glider_on_a_torus_is_one_object_and_a_ring_is_none():
    assert census(GLIDER.with_rule("B3/S23:T8,8")).objects == {"xq4_153": 1}
    with pytest.raises(LifelabError, match="right round"):
        census(Pattern.from_numpy([[1] * 8, [0] * 8] * 4, rule="B3/S23:T"))


@pytest.mark.parametrize("key", ["acorn", "ten-cell-growth"])
def test_a_census_says_where_each_object_is(key):
    pattern = named(key).translate(10**30, -7)
    found = census(pattern)
    later = pattern.evolve(found.generation)
    assert {code: len(boxes) for code, boxes in found.places.items()} == found.objects
    for code, boxes in found.places.items():
        for box in boxes[:5] if code.startswith("x") else ():
            assert later.crop(box).bounding_box == box
            assert identify(later.crop(box)).apgcode == code


def test_a_long_row_of_touching_objects_falls_apart_in_few_divisions(monkeypatch):
    sizes, divided = [], objects._divided
    monkeypatch.setattr(objects, "_divided", lambda *a: sizes.append(len(a[0])) or divided(*a))
    row = np.tile(np.pad(loads("xs12_raar").to_numpy(), ((0, 0), (0, 1))), (1, 300))
    assert census(Pattern.from_numpy(row)).objects == {"xs12_raar": 300}
    assert sum(sizes) <= 4 * 600


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("2ob2o$2ob2o!", {"xs4_33": 2}),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}),
        ("2b2o$2b2o2$4o$o2bo!", {"xs10_32qr": 1}),
        ("2o$o$2bo$b2o!", {"xs6_39c": 1}),
        (
            "6b2o$2bobo2bo$bob2obo$bo4b2o$2ob2o$3b2ob2o$2o4bo$bob2obo$o2bobo$2o!",
            {"xs4_33": 1, "xs6_bd": 2, "xs8_32qk": 2},
        ),
        (
            "8b2o$3b2obo2bo$3bob2obo$8b2o$3bob2o3bo$b3ob2ob2o$o7bo$b3ob2obo$3bobobo!",
            {"xs15_321e8gzxbd": 1, "xs4_33": 1, "xs6_bd": 1, "xs9_4aar": 1},
        ),
        ("6bo$2o$bo3b3o!", {}),
    ],
)
def test_pseudo_objects_are_split_and_true_ones_are_not(text, objects):
    assert census(loads(text)).objects == objects


def test_an_oscillator_that_a_neighbour_restrains_is_one_object_with_it():
    # Each part is periodic alone, but one of them then has a birth that it does not have here.
    pattern = loads("xp2_1chh", rule="B2c3air/S01ce2kin3kiyj")
    for phase in range(2):
        assert census(pattern.evolve(phase)).objects == {"xp2_1chh": 1}


def test_touching_clusters_and_whole_clusters_give_the_same_objects():
    # In this rule small oscillators are common, and often lie close together.
    rule, joined = lifelab.Rule("B2-a/S12"), 0
    for seed in range(150):
        pattern = lifelab.soup(7, 7, seed=seed, rule=rule).evolve(200)
        found = identify(pattern, steps=200)
        if found.kind in ("still life", "oscillator"):
            frames = lifelab.Simulation(pattern).frames(found.period - 1)
            cycle = objects.Cycle(tuple(tuple(placed(cells_of(f)).tolist()) for f in frames), 0)
            whole = names.objects_in(cycle, table_of(rule))
            assert census(pattern).objects == Counter(code for code, _ in whole)
            joined += 1
    assert joined > 50


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S125", "B3678/S34678", "B2-a/S12"])
def test_the_objects_counted_are_the_cells_left_long_afterwards(rule):
    for seed in range(8):
        pattern = lifelab.soup(40, 40, seed=seed, rule=rule)
        found = census(pattern)
        later = pattern.evolve(found.generation + 3001)
        assert census(later).generation == later.generation
        assert census(later).objects == found.objects
        least = most = 0
        for code, count in found.objects.items():
            alone = lifelab.Simulation(loads(code, rule=rule))
            period = 1 if code[1] == "s" else int(code[2:].partition("_")[0])
            populations = [frame.population for frame in alone.frames(period)]
            least, most = least + count * min(populations), most + count * max(populations)
        assert least <= later.population <= most


def test_a_census_of_many_scattered_objects():
    random = np.random.default_rng(0)
    codes = ["xs6_39c", "xs8_32qk", "xs10_32qr", "xs12_raar", "xs14_g88b96z123", "xp2_31ago"]
    board, expected = np.zeros((600, 600), np.uint8), Counter()
    for y, x in np.ndindex(30, 30):
        code = random.choice(codes)
        cells = np.rot90(loads(code).to_numpy(), random.integers(4))
        board[20 * y :, 20 * x :][: len(cells), : len(cells.T)] = cells
        expected[code] += 1
    assert census(Pattern.from_numpy(board)).objects == expected
