"""Components, find and canonical, against sets of cells."""

import json
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner

import lifelab
from lifelab import LifelabError, Pattern, named, soup
from lifelab._cells import tree_of
from lifelab._cli.find import command
from lifelab._pattern import cells_of, nameless

FAR = 10**40
GRIDS = ["", ":P", ":T", ":T24+5,19", ":T24,19-9", ":T24,0"]


def scatter(seed, grid, density=0.12, states=2):
    rng = np.random.default_rng(seed)
    board = rng.integers(1, states, (19, 24)) * (rng.random((19, 24)) < density)
    return Pattern.from_numpy(board, rule=("Life" if states == 2 else f"/2/{states}") + grid)


def model(pattern):
    left, top, _, _ = box = pattern.bounding_box or (0, 0, 0, 0)
    board = pattern.to_numpy(box)
    return {(x, y): int(board[y - top, x - left]) for x, y in pattern.cells()}


def wrap(x, y, grid):
    """Return the cell of a torus that (x, y) stands for."""
    if grid and grid.kind == "T":
        for _ in range(2):
            laps = (x - grid.left) // grid.width
            x, y = x - laps * grid.width, y + laps * grid.shift_y
            laps = (y - grid.top) // grid.height if grid.height else 0
            x, y = x + laps * grid.shift_x, y - laps * grid.height
    return x, y


def around(x, y, reach):
    return product(range(x - reach, x + reach + 1), range(y - reach, y + reach + 1))


def orientations_of(pattern):
    return [side.rotate(90 * turns) for side in (pattern, pattern.flip()) for turns in range(4)]


def repeated(pattern, doublings):
    """Return a square of 4^doublings copies, 64 cells apart."""
    for power in range(6, 6 + doublings):
        pattern |= pattern.translate(1 << power, 0)
        pattern |= pattern.translate(0, 1 << power)
    return pattern


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("seed", range(4))
def test_components_are_the_cells_within_two_of_each_other(grid, seed):
    pattern = scatter(seed, grid, density=0.05 * (1 + seed), states=2 + seed)
    unseen, expected = model(pattern), []
    while unseen:
        group, stack = {}, [next(iter(unseen))]
        while stack:
            if (cell := stack.pop()) in unseen:
                group[cell] = unseen.pop(cell)
                stack += [wrap(*near, pattern.rule.grid) for near in around(*cell, 2)]
        expected.append(group)
    assert [model(part) for part in pattern.components()] == expected


def test_components_may_be_any_distance_apart():
    parts = [named("glider"), named("gosper-gun").crop((0, 0, 3, 9)).translate(-FAR, FAR)]
    assert (parts[0] | parts[1]).components() == parts
    assert Pattern.from_cells([]).components() == []


def places_of(part, pattern):
    cells, shape, grid = model(pattern), model(part), pattern.rule.grid
    halo = {near for cell in shape for near in around(*cell, 1)}
    left, top = next(iter(shape))
    found = []
    for x, y in cells:
        there = {(i, j): wrap(x + i - left, y + j - top, grid) for i, j in halo}
        if all(cells.get(there[cell]) == shape.get(cell) for cell in halo):
            found.append(sorted((there[cell], state) for cell, state in shape.items()))
    return found


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("states", [2, 3])
def test_find_gives_every_place_with_a_dead_border(grid, states):
    pattern, total = scatter(states, grid), 0
    shapes = [[(0, 0)], [(0, 0), (1, 0)], [(1, 0), (0, 1)], [(0, 0), (9, 2)], [(0, 9), (17, 0)]]
    for cells in [*shapes, [(0, 0), (8, 0), (0, 8)]]:
        part = Pattern.from_cells(cells, rule=pattern.rule.with_grid(None))
        expected = [
            place for way in set(orientations_of(part)) for place in places_of(way, pattern)
        ]
        found = pattern.find(part, orientations=True)
        assert sorted(sorted(model(place).items()) for place in found) == sorted(expected)
        assert len(pattern.find(part)) == len(places_of(part, pattern))
        total += len(found)
    assert total > 20


def test_the_gliders_of_a_gun_are_found_in_any_phase():
    gun = named("gosper-gun").evolve(3000)
    gliders = gun.find(named("glider").flip(), orientations=True, phases=True)
    assert gliders == [part for part in gun.components() if part.population == 5]
    assert len(gliders) == 100
    assert {(glider.name, glider.generation) for glider in gliders} == {("Glider", 3000)}
    assert gun.find(named("glider").flip(), phases=True) == []
    assert gun.find(named("gosper-gun")) == [named("gosper-gun")]


def test_find_does_not_expand_the_pattern():
    odd = named("beehive").translate(1000, 1_000_020)
    field = repeated(named("block"), 20) | odd
    assert field.find(named("beehive").rotate(), orientations=True) == [odd]
    assert field.find(named("block") | named("block").translate(65, 0)) == []
    for job in (field.components, lambda: field.find(named("block"))):
        with pytest.raises(LifelabError, match="crop"):
            job()


def test_a_part_may_be_of_any_size():
    pair = named("glider") | named("block").translate(FAR, 5)
    field = pair.translate(3, 4) | named("glider").translate(0, 50)
    assert field.find(pair) == [pair.translate(3, 4)]
    board = soup(200, 200, seed=1)
    assert board.find(board.translate(5, 5)) == [board]
    assert board.find(board ^ Pattern.from_cells([(150, 150)])) == []


@pytest.mark.parametrize("form", ["small", "large", "tree"])
def test_canonical_is_the_widest_orientation_that_reads_highest(form):
    for seed in range(3):
        pattern = scatter(seed, "", states=2 + seed).crop((0, 0, 19 + seed, 19))
        if form != "small":
            pattern |= pattern.flip().translate(600, 600 + seed)
        if form == "tree":
            pattern = nameless(pattern, tree_of(cells_of(pattern)))
        ways = orientations_of(pattern)
        first = max((way.to_numpy() for way in ways), key=lambda a: (-len(a), a.tobytes()))
        expected = Pattern.from_numpy(first, rule=pattern.rule)
        assert all(way.translate(-FAR, seed).canonical() == expected for way in ways[::3])


def test_canonical_does_not_expand_the_pattern():
    field = repeated(named("glider"), 12) | named("block").translate(FAR, 0)
    assert field.rotate().canonical() == field.canonical()
    assert field.canonical().population == field.population
    assert not Pattern.from_cells([]).canonical()


@pytest.mark.parametrize("grid", ["T8,9", "T12+3,9"])
def test_a_glider_stays_whole_on_its_way_round_a_torus(grid):
    glider = named("glider", rule=f"Life:{grid}")
    for later in (glider.evolve(4 * steps) for steps in range(12)):
        assert later.canonical() == glider.canonical()
        assert later.components() == later.find(glider) == later.find(later) == [later]


def test_the_command_lists_places_or_components():
    def run(*arguments):
        return CliRunner().invoke(command, ["b-heptomino", *arguments, "--steps", "148"]).output

    ash = named("b-heptomino").evolve(148)
    rows = [f"{x},{y},2,2,4" for x, y, _, _ in (b.bounding_box for b in ash.find(named("block")))]
    assert run("xs4_33").splitlines() == ["x,y,width,height,population", *rows]
    assert len(run("glider", "--orientations", "--phases").splitlines()) == 1 + 2
    places = json.loads(run("--json"))["places"]
    assert sorted(place["population"] for place in places) == [4, 4, 4, 5, 5, 6]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: named("acorn").find("glider"), "named"),
        (lambda: named("acorn").find(Pattern.from_cells([])), "no cells"),
        (lambda: named("acorn").find(named("diehard"), phases=True), "does not come back"),
        (lambda: soup(8, 8, seed=1, rule="Life:K8*,8").components(), "twisted"),
        (lambda: soup(8, 8, seed=1, rule="Life:S8").find(named("block")), "twisted"),
    ],
)
def test_bad_input_is_refused(job, message):
    with pytest.raises(LifelabError, match=message):
        job()


def test_two_places_that_wrap_into_one_are_one():
    pair = Pattern.from_cells([(-2, 0), (0, 2)], rule="B3/S23:T4,8")
    assert pair.find(pair, orientations=True) == [pair]


def test_a_part_that_rests_for_a_step_under_rules_that_alternate_has_all_its_phases():
    row = Pattern.from_numpy([[1, 1, 1]], rule="B/S012345678|B3/S23")
    for generation in range(4):
        whole = row.evolve(generation)
        assert [model(each) for each in whole.find(row, phases=True)] == [model(whole)]


def test_a_part_of_blocks_has_come_back_only_where_the_blocks_fall_alike():
    rule = lifelab.rule(neighbourhood="margolus")(
        lambda block: block[::-1] if any(block) else block
    )
    ball = Pattern.from_numpy([[1]], rule=rule)
    for generation in range(3):
        assert len(ball.evolve(generation).find(ball, phases=True)) == 1
