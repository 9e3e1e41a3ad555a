"""Coarse-graining, against a list of all projections and against plain runs."""

import io
import json
from itertools import islice, product

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

import lifelab
from lifelab import LifelabError, Rule, coarse_grain
from lifelab._cli.coarse_grain import command
from lifelab._coarse import line, plane, search


def block_table(table, size):
    """[left, middle, right]: the middle block, `size` generations on, stepped cell by cell."""
    states = len(table)
    rows = np.array(list(product(range(states), repeat=3 * size))).T
    for _ in range(size):
        rows = table[rows[:-2], rows[1:-1], rows[2:]]
    return np.ravel_multi_index(tuple(rows), [states] * size).reshape([states**size] * 3)


def by_listing(table, size, projections):
    """Each projection that works, with its coarse table."""
    blocks, found = block_table(table, size), set()
    for projection in map(np.array, projections):
        coarse, places = np.zeros([projection.max() + 1] * 3, int), np.ix_(*[projection] * 3)
        coarse[places] = projection[blocks]
        if np.array_equal(coarse[places], projection[blocks]):
            found.add((tuple(projection.tolist()), tuple(coarse.flat)))
    return found


def partitions(count):
    """Every way to number so many blocks' classes in order of their first appearance."""
    ways = [(0,)]
    for _ in range(count - 1):
        ways = [(*way, new) for way in ways for new in range(max(way) + 2)]
    return ways


def searched(*arguments, **options):
    found = coarse_grain(*arguments, **options)
    return sorted((each.projection, tuple(each.rule.table.flat)) for each in found)


def elementary_table(number):
    return (number >> np.arange(8) & 1).reshape(2, 2, 2)


@pytest.mark.parametrize(("size", "numbers"), [(1, [30]), (2, range(256)), (3, range(0, 256, 7))])
def test_every_two_state_result_and_no_other(size, numbers):
    projections = list(product((0, 1), repeat=2**size))[1:-1]
    for number in numbers:
        expected = by_listing(elementary_table(number), size, projections)
        assert searched(f"Rule {number}", size) == sorted(expected)
        distinct = searched(f"Rule {number}", size, distinct=True)
        assert set(distinct) <= expected
        assert sorted(table for _, table in distinct) == sorted({table for _, table in expected})


@pytest.mark.parametrize(("number", "size"), [(184, 2), (4, 2), (90, 3), (128, 3), (146, 3)])
def test_every_result_with_more_states(number, size):
    ways = [way for way in partitions(2**size) if 2 <= max(way) < 2**size - 1]
    expected, rule = by_listing(elementary_table(number), size, ways), f"Rule {number}"
    assert searched(rule, size, states=None) == sorted([*expected, *searched(rule, size)])
    three = sorted(each for each in expected if max(each[0]) == 2)
    assert searched(rule, size, states=3) == three
    distinct = searched(rule, size, states=3, distinct=True)
    assert sorted(table for _, table in distinct) == sorted({table for _, table in three})


def test_a_rule_of_three_states_however_it_is_written():
    def highest(state, neighbours):
        return max(state, *neighbours)

    table = np.indices((3, 3, 3)).max(axis=0)
    expected = sorted(by_listing(table, 2, list(product((0, 1), repeat=9))[1:-1]))
    number = sum(int(entry) * 3**total for total, entry in enumerate(table.flat))
    assert expected
    for rule in lifelab.rule(highest, states=3, dimensions=1), Rule(table=table), [number, 3]:
        assert searched(rule, 2) == expected


@pytest.mark.parametrize(
    ("fine", "coarse", "size", "ones"),
    [(105, 150, 2, {0b00, 0b11}), (146, 128, 3, {0b111}), (110, 0, 5, {0b01010})],
)
def test_israeli_and_goldenfelds_examples(fine, coarse, size, ones):
    projection = tuple(int(block in ones) for block in range(2**size))
    results = (each for each in coarse_grain(f"Rule {fine}", size) if each.projection == projection)
    assert str(next(results).rule) == f"Rule {coarse}"


@pytest.mark.parametrize(("number", "size", "states"), [(184, 2, 3), (146, 6, 62), (105, 4, 2)])
def test_the_coarse_rule_predicts_a_run(number, size, states):
    result = next(coarse_grain(f"Rule {number}", size, states=states))
    rows = np.random.default_rng(0).integers(2, size=(3, 240))
    fine = lifelab.spacetime(rows, 10 * size, rule=result.fine)
    coarse = lifelab.spacetime(result.project(rows), 10, rule=result.rule)
    assert result.rule.states == states
    assert_array_equal(result.project(fine[:, ::size]), coarse, strict=True)


def test_traffic_is_predicted_by_the_number_of_cars():
    assert [each.projection for each in coarse_grain("Rule 184", 2, states=3)] == [(0, 1, 1, 2)]


def test_202_rules_have_two_state_results_up_to_size_4():
    rules = [f"Rule {number}" for number in range(256)]
    assert sum(any(any(coarse_grain(r, size)) for size in (2, 3, 4)) for r in rules) == 202


@pytest.mark.parametrize("number", [30, 45, 106, 154])
def test_rules_that_nothing_reduces(number):
    assert not any(any(coarse_grain(f"Rule {number}", size, states=None)) for size in range(1, 7))


def test_the_largest_blocks():
    result = next(coarse_grain("Rule 164", 8))
    rows = np.random.default_rng(0).integers(2, size=8 * 4096)
    coarse = lifelab.evolve(result.project(rows), rule=result.rule)
    assert_array_equal(result.project(lifelab.evolve(rows, 8, rule="Rule 164")), coarse)
    assert set(result.project(rows).tolist()) == {0, 1}


def test_life_has_none():
    assert not list(coarse_grain("B3/S23", 2))


def test_a_survivor_in_two_dimensions_predicts_a_run():
    result = next(coarse_grain("B1357/S1357", 2))
    board = np.random.default_rng(0).integers(2, size=(20, 30))
    coarse = lifelab.evolve(result.project(board), 3, rule=result.rule)
    assert_array_equal(result.project(lifelab.evolve(board, 6, rule=result.fine)), coarse)
    assert coarse.any()


def test_the_proof_refutes_what_a_poor_sample_lets_through(monkeypatch):
    monkeypatch.setattr(plane, "_SAMPLES", 1)
    refuted, refute = [], plane.PlaneBlocks._counter_example
    monkeypatch.setattr(
        plane.PlaneBlocks, "_counter_example", lambda *given: refuted.append(1) or refute(*given)
    )
    assert not list(coarse_grain("B3/S23", 2))
    assert 0 < len(refuted) < 30


def test_the_blocks_of_a_plane_step_as_cells_do():
    generator = np.random.default_rng(0)
    table = generator.integers(2, size=(2,) * 9, dtype=np.uint8)
    boards = generator.integers(2, size=(50, 6, 6))
    table.flat[0] = 0
    later = lifelab.evolve(boards, 2, rule=Rule(table=table))[:, 2:4, 2:4]
    blocks = boards.reshape(50, 3, 2, 3, 2).swapaxes(2, 3).reshape(50, 9, 4) @ [8, 4, 2, 1]
    assert_array_equal(
        plane.PlaneBlocks(table)._outcome(*blocks.T), later.reshape(50, 4) @ [8, 4, 2, 1]
    )


def test_endless_results_come_at_once_and_progress_rises_to_one():
    assert len(list(islice(coarse_grain("Rule 0", 6), 50))) == 50
    seen = []
    list(search.Search(line.LineBlocks(elementary_table(110), 4), 2, True).results(seen.append))
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("rule", "size", "options", "cause"),
    [
        ("Rule 30", 9, {}, "at most 8"),
        ("Rule 30", 10**30, {}, "at most 8"),
        ([7, 3], 6, {}, "at most 5"),
        ("Rule 30", 0, {}, "at least 1"),
        ("Rule 30", 2, {"states": 1}, "at least 2"),
        ([7, 2, 2], 2, {}, "radius 2"),
        ("B3/S23", 3, {}, "size must be 2"),
        ("345/2/4", 2, {}, "two fine"),
        (lambda state, neighbours, random: random.choice(neighbours), 2, {}, "chance"),
    ],
)
def test_what_cannot_be_searched_is_refused_at_the_call(rule, size, options, cause):
    with pytest.raises(LifelabError, match=cause):
        coarse_grain(rule, size, **options)


def test_a_board_must_be_whole_blocks():
    with pytest.raises(LifelabError, match="whole blocks of 2"):
        next(coarse_grain("Rule 105", 2)).project([0, 1, 1])


def test_the_picture_has_both_diagrams():
    result, file = next(coarse_grain("Rule 204", 2, distinct=True)), io.BytesIO()
    assert result.projection == (0, 1, 0, 0)
    result.render([0, 1, 1, 1] * 50, file, steps=99)
    pixels = np.asarray(Image.open(file).convert("L")) < 100
    fine, coarse = (half.sum() for half in np.array_split(pixels[:150], 2, axis=1))
    assert fine / coarse == pytest.approx(3 / 2)


def test_the_command(tmp_path):
    def printed(*words):
        return CliRunner().invoke(command, words, catch_exceptions=False).stdout

    assert "Rule 150  1001\n" in printed("105", "--output", str(tmp_path / "both.svg"))
    assert ">Rule 105<" in (tmp_path / "both.svg").read_text()
    assert printed("Rule 30", "--size", "3", "--states", "any").startswith("no such")
    assert printed("0", "--size", "6", "--most", "3").splitlines()[3].startswith("3 so far")
    facts = json.loads(printed("184", "--states", "3", "--json"))
    assert (facts["complete"], facts["results"][0]["projection"]) == (True, [0, 1, 1, 2])


def test_a_one_dimensional_table_is_a_line(tmp_path):
    head = "@RULE Ninety\n@TABLE\nn_states:2\nneighborhood:oneDimensional\nsymmetries:reflect\n"
    (file := tmp_path / "Ninety.rule").write_text(head + "0,1,0,1\n1,0,0,0\n1,1,1,0\n")
    table, number = (
        [it.projection for it in lifelab.coarse_grain(rule, 2)] for rule in (file, "Rule 90")
    )
    assert table == number != []
