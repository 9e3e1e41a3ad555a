"""Schedules on the general engine: compiled, each must give the very run that plain calls give."""

import os
import signal
import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab._engines.lattice import Lattice, blocks, settling, tiling
from lifelab._engines.protocol import Resources, advance
from lifelab._rules import automaton_of
from lifelab._rules.chance import Chance
from lifelab._rules.program import UntilStable

EDGES = ["wrap", "dead", "reflect"]
SHAPES = {1: (2, 302), 2: (2, 14, 70), 3: (2, 6, 4, 10)}


class Cell(NamedTuple):
    mass: int
    kind: bool


def plainly(stages):
    return tuple(
        UntilStable(plainly(each.stages))
        if isinstance(each, UntilStable)
        else replace(each, graph=None)
        for each in stages
    )


def run(rule, arrays, edges, steps, *, plain=False, threads=1):
    automaton = automaton_of(rule)
    assert all(phase.graph for phase in automaton.program.phases)
    program = (
        replace(automaton.program, stages=plainly(automaton.program.stages))
        if plain
        else automaton.program
    )
    resources = Resources(threads, None, Chance(5))
    engine = Lattice([*map(np.copy, arrays)], program, [automaton.parameters], edges, 0, resources)
    advance(engine, steps)
    return engine.arrays


def cells(shape, seed=0, most=9):
    generator = np.random.default_rng(seed)
    return [generator.integers(most, size=shape), generator.random(shape) < 0.5]


def share(cell, neighbours, random, position):
    other = random.choice(neighbours)
    return Cell(
        (cell.mass + other.mass + position[0]) % 1000, other.kind != (random.random() < 0.3)
    )


def tumble(block, random, position, generation):
    turned = block[::-1] if random.random() < 0.5 else block[1:] + block[:1]
    return [Cell(each.mass + (sum(position) + generation) % 3, each.kind) for each in turned]


def hop(cell, neighbours, random, position):
    side = random.randrange(len(neighbours))
    other = neighbours[side]
    if cell.kind or random.random() < 0.2:
        neighbours[side] = Cell(cell.mass + position[-1] % 2, not other.kind)
        return other
    return cell


def topple(cell, neighbours):
    limit = len(neighbours) + 1
    return cell._replace(mass=cell.mass % limit + sum(n.mass // limit for n in neighbours))


def drain(cell, neighbours, random):
    slips = cell.mass > min(n.mass for n in neighbours) + 2 and random.random() < 0.4
    return cell._replace(mass=cell.mass - slips)


def fill(cell, neighbours):
    return cell._replace(mass=cell.mass + 3 * cell.kind)


def schedule(name, dimensions):
    def rule(function, neighbourhood="von-neumann", **options):
        return lifelab.rule(
            function, states=Cell, dimensions=dimensions, neighbourhood=neighbourhood, **options
        )

    return {
        "checkerboard": lambda: rule(share, update="checkerboard"),
        "blocks": lambda: rule(tumble, "margolus"),
        "asynchronous": lambda: rule(hop, update="asynchronous"),
        "avalanche": lambda: rule(fill).then(rule(topple).until_stable()),
        "avalanche by chance": lambda: (
            rule(fill).then(rule(drain).until_stable()).then(rule(share))
        ),
        "nested": lambda: rule(topple).until_stable().then(rule(drain)).until_stable(),
    }[name]()


@pytest.fixture
def small_tiles(monkeypatch):
    tiles = {1: ((40,), 6), 2: ((24, 12), 3), 3: ((8, 6, 6), 1)}
    monkeypatch.setattr(
        blocks, "_TILES", {axes: [(tile, 1), (tile, halo)] for axes, (tile, halo) in tiles.items()}
    )
    monkeypatch.setattr(settling, "_LONG_WORK", 3)
    monkeypatch.setattr(tiling, "_ONE_TILE", 0)
    monkeypatch.setattr(tiling, "_REACHES_PER_TILE", 2)
    monkeypatch.setattr(tiling, "_TILES", {1: (30,), 2: (8, 3), 3: (2, 2, 2)})


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("dimensions", [2, 1, 3])
@pytest.mark.parametrize(
    "name", ["checkerboard", "blocks", "asynchronous", "avalanche", "avalanche by chance", "nested"]
)
def test_a_schedule_gives_what_plain_calls_give(name, dimensions):
    rule = schedule(name, dimensions)
    for turn in range(3):
        edges, arrays = (EDGES * 2)[turn:], cells(SHAPES[dimensions], turn)
        arrays[0].flat[[3, -5]] = 300 if name == "avalanche" else 8, -2  # No byte holds these.
        got = run(rule, arrays, edges, 2, threads=1 + turn)
        for ours, theirs in zip(got, run(rule, arrays, edges, 2, plain=True), strict=True):
            assert_array_equal(ours, theirs)


def test_turns_on_one_tile_are_those_of_plain_calls():
    rule = schedule("asynchronous", 2)
    for edge in EDGES:
        arrays = cells((1, 5, 9))
        assert_array_equal(
            run(rule, arrays, [edge] * 2, 9), run(rule, arrays, [edge] * 2, 9, plain=True)
        )


def test_threads_do_not_change_the_turns_of_a_large_board():
    rule, arrays = schedule("asynchronous", 2), cells((1, 530, 1030))
    assert_array_equal(*(run(rule, arrays, EDGES, 2, threads=count) for count in (1, 3)))


@pytest.mark.parametrize("update", ["synchronous", "checkerboard", "asynchronous"])
def test_a_number_past_64_bits_on_the_way_is_exact(update):
    def scramble(value, neighbours):
        return (value**3 + neighbours[0]) % 10**7 if value % 5 else value * 3 + 1

    rule = lifelab.rule(scramble, states=int, neighbourhood="von-neumann", update=update)
    arrays = [np.random.default_rng(0).integers(10**7, size=(2, 6, 20))]
    assert_array_equal(run(rule, arrays, EDGES, 5), run(rule, arrays, EDGES, 5, plain=True))


def test_a_fault_leaves_the_last_whole_generation_and_names_its_place():
    rule = lifelab.rule(lambda value, neighbours: value - 1 + 0 // value, states=int)
    board = np.full((300, 700), 100)
    board[250, 600] = 37
    simulation = lifelab.Simulation(board, rule=rule)
    with pytest.raises(lifelab.LifelabError, match=r"generation 37.*600.*250.*Zero"):
        simulation.advance(90)
    assert simulation.generation == 37
    assert_array_equal(simulation.board, board - 37)


def test_a_cycle_is_never_stable():
    rule = lifelab.rule(
        lambda value, neighbours: (value + 1) % 24 if value < 24 else value, states=int
    )
    board = np.full((200, 300), 30)
    board[7, 250] = 0
    with pytest.raises(lifelab.LifelabError, match="cycle"):
        lifelab.evolve(board, rule=rule.until_stable())


@pytest.mark.skipif(os.name == "nt", reason="a process cannot send itself Ctrl-C on Windows")
def test_ctrl_c_lands_inside_an_avalanche():
    rule = lifelab.rule(lambda value, neighbours: max(value - 1, 0), states=int).until_stable()
    simulation = lifelab.Simulation(np.full((8, 8), 5), rule=rule)
    simulation.advance()
    simulation.board = board = np.full((8, 8), 10**15)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.advance()
    assert simulation.generation == 1
    assert_array_equal(simulation.board, board)
