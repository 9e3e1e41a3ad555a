"""Cutting a board into chunks changes nothing, and every rule can have reflecting edges."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Simulation, evolve, populations

da = pytest.importorskip("dask.array")

BBM = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]
CRITTERS = [15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0]


def in_chunks(board, steps, chunks, **options):
    return evolve(da.from_array(board, chunks), steps, **options).compute(scheduler="sync")


class Mark(NamedTuple):
    x: np.int16
    count: np.int32


# Each of these fails if it sees a cell that does not belong beside it.


def beside(cell, neighbours):
    left, right = neighbours
    assert (right.x - cell.x) % 1500 == (cell.x - left.x) % 1500 == 1
    return cell._replace(count=(left.count + 2 * right.count + 1) % 1001)


def pair(block):
    left, right = block
    assert (right.x - left.x) % 1500 == 1
    return left._replace(count=right.count), right._replace(count=(left.count + 1) % 1001)


def uncompiled(cell, neighbours):
    return beside(cell, neighbours)._replace(count=int(str(cell.count)[::-1]) % 7)


@pytest.mark.filterwarnings("ignore:.*runs as plain Python, far")
@pytest.mark.parametrize("kind", ["synchronous", "checkerboard", "blocks", "phases", "plain"])
def test_a_rule_does_not_fail_at_a_seam_between_chunks(kind):
    def made(function, **options):
        return lifelab.rule(function, states=Mark, dimensions=1, **options)

    blocks, colours = made(pair, neighbourhood="margolus"), made(beside, update="checkerboard")
    rule = {
        "synchronous": made(beside),
        "checkerboard": colours,
        "blocks": blocks,
        "phases": blocks.then(colours).then(made(beside)),
        "plain": blocks.then(made(uncompiled)),
    }[kind]
    board = Mark(np.arange(1500), np.random.default_rng(0).integers(1000, size=1500))
    lazy = evolve(board._replace(x=da.from_array(board.x, 389)), 66, rule=rule)
    assert_array_equal(lazy.count.compute(scheduler="sync"), evolve(board, 66, rule=rule).count)


@lifelab.rule(states=int, dimensions=1)
def fuse(state, neighbours):
    return 100 // (neighbours[0] - 7) * 0 + (neighbours[0] and neighbours[0] - 1)


def test_a_fault_in_a_halo_that_is_still_true_counts():
    board = np.zeros(1500, int)
    board[490] = 12  # The chunk from 500 on depends on the cell that fails.
    lazy = evolve(da.from_array(board, 500), 20, rule=fuse)
    with pytest.raises(LifelabError, match=r"generation 5, at x=496.*ZeroDivisionError"):
        lazy[500:1000].compute(scheduler="sync")


def test_a_dead_edge_of_a_chunk_is_no_edge_of_the_board():
    @lifelab.rule(states=float, neighbourhood="von-neumann")
    def harmonic(state, neighbours, position):
        if min(position) == 0 or position[0] == 699 or position[1] == 19:
            return state
        return 4 / sum(1 / n for n in neighbours)

    board, options = 1 + np.random.default_rng(1).random((20, 700)), {"boundary": "dead"}
    expected = evolve(board, 70, rule=harmonic, **options)
    assert_array_equal(in_chunks(board, 70, (20, 233), rule=harmonic, **options), expected)


def blocks_by_hand(board, tables, steps, wraps_x):
    board, (height, width) = board.copy(), board.shape
    for step in range(steps):
        for y in range(step % 2, height - 1, 2):
            for x in range(step % 2, width - (not wraps_x), 2):
                block = np.ix_([y, y + 1], [x, (x + 1) % width])
                new = tables[step % len(tables)][board[block].ravel() @ [1, 2, 4, 8]]
                board[block] = [[new & 1, new >> 1 & 1], [new >> 2 & 1, new >> 3]]
    return board


@pytest.mark.parametrize("tables", [[BBM], [CRITTERS], [BBM, [0, *range(15, 0, -1)]]])
@pytest.mark.parametrize(("shape", "across"), [((9, 67), "reflect"), ((8, 12), "wrap")])
def test_a_margolus_block_rests_at_a_reflecting_edge(tables, shape, across):
    rule = "|".join("M" + ",".join(map(str, table)) for table in tables)
    boards = np.random.default_rng(2).integers(2, size=(3, *shape))
    options = {"rule": rule, "boundary": ("reflect", across)}
    expected = np.array([blocks_by_hand(board, tables, 11, across == "wrap") for board in boards])
    assert_array_equal(evolve(boards, 11, **options), expected)
    assert_array_equal(populations(boards, 11, **options)[:, -1], expected.sum(axis=(1, 2)))
    simulation = Simulation(boards[0], **options)
    simulation.advance(3)
    simulation.board = simulation.board
    simulation.advance(8)
    assert_array_equal(simulation.board, expected[0])


@pytest.mark.parametrize("rule", ["B456/S34L", "B2/S013LE", "13/2/4LI", "B01/S2LE"])
def test_a_triangle_sees_the_mirror_image(rule):
    board = expected = np.random.default_rng(3).integers(2, size=(9, 67))
    for _ in range(5):
        wide = np.pad(expected, 4, "symmetric")
        expected = evolve(wide, rule=rule, boundary="dead")[4:-4, 4:-4]
    assert_array_equal(evolve(board, 5, rule=rule, boundary="reflect"), expected)


def test_chunks_do_not_hide_an_odd_side():
    rule = lifelab.rule(pair, states=Mark, dimensions=1, neighbourhood="margolus")
    with pytest.raises(LifelabError, match="even sides"):
        evolve(Mark(da.arange(1501, chunks=500), 0), rule=rule)
