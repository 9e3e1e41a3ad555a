"""Stacks of boards, held equal to the reference on both of their routes."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import SAMPLE_RULES, random_states, reference_evolve, reference_step

import lifelab
from lifelab._compiler.targets import runnable_targets
from lifelab._engines import batch
from lifelab._engines.protocol import Resources, advance
from lifelab._errors import TooLargeError
from lifelab._rules import Rule
from lifelab._rules.layout import Layout

LIFE = Rule("B3/S23")
TORUS = (True, True)
EDGES = [(True, True), (True, False), (False, True), (False, False)]
TWO_THREADS = Resources(2, None)


def job_of(states, rule, wraps, resources):
    edges = tuple("wrap" if wrap else "dead" for wrap in wraps)
    layout = Layout.counted(rule.states)
    return batch.Job([states], layout, [rule], edges, 0, "dense", resources)


def evolve_stack(states, steps, rule, wraps, resources, report):
    return batch.final_arrays(job_of(states, rule, wraps, resources), steps, report)[0]


def stack_populations(states, steps, rule, wraps, resources, report):
    job = job_of(states, rule, wraps, resources)
    return batch.recorded(job, steps, 1, batch.Kind.TOTALS, report)[0]


def ignore(fraction):
    pass


@pytest.fixture
def lanes(monkeypatch):
    monkeypatch.setattr(batch.grouping.Grouping, "beats_dense", lambda *_: True)


@pytest.fixture(params=["lanes", "dense"])
def either_route(request, monkeypatch):
    monkeypatch.setattr(batch.grouping.Grouping, "beats_dense", lambda *_: request.param == "lanes")


def check(shape, steps, rule=LIFE, wraps=TORUS):
    """Compare the final boards, and the populations on the way, with the reference's."""
    start = random_states(shape, rule, seed=sum(shape))
    boundary = tuple("wrap" if wrap else "dead" for wrap in wraps[::-1])
    history = [start]
    for _ in range(steps):
        history.append(np.array([reference_step(board, rule, boundary) for board in history[-1]]))
    arguments = start.copy(), steps, rule, wraps, TWO_THREADS, ignore
    assert_array_equal(evolve_stack(*arguments), history[-1], strict=True)
    assert_array_equal(stack_populations(*arguments), np.count_nonzero(history, (2, 3)).T)
    assert_array_equal(arguments[0], start)
    every = np.swapaxes(history, 0, 1)
    counts = (every[..., None] == np.arange(rule.states)).sum(axis=(2, 3))
    job, totals = job_of(start, rule, wraps, TWO_THREADS), np.count_nonzero(every, (2, 3))
    for kind, expected in zip(batch.Kind, (every, totals, counts), strict=True):
        for stride in 1, 2, 3:
            (table,), kept = (
                batch.recorded(job, steps, stride, kind, ignore),
                range(0, steps, stride),
            )
            assert_array_equal(table, expected[:, [*kept, steps]], strict=True)
    stack = batch.OpenStack(job)
    for generation in steps // 2, steps:
        advance(stack, generation)
        assert_array_equal(stack.taken(batch.Kind.BOARDS)[0], history[generation], strict=True)


@pytest.mark.parametrize("rule", SAMPLE_RULES)
def test_every_kind_of_rule(rule, lanes):
    for wraps in EDGES:
        check((3, 9, 70), 5, Rule(rule), wraps)


@pytest.mark.parametrize("width", [1, 2, 3, 15, 16, 17, 32, 33, 48, 63, 64, 65, 128, 129])
@pytest.mark.parametrize("boards", [1, 35])
def test_any_size_with_any_edges(width, boards, lanes):
    for height, wraps in zip([1, 2, 3, 7], EDGES, strict=True):
        check((boards, height, width), 2, Rule("B13/S012V"), wraps)
    check((boards, 6, width), 3)


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize("width", [13, 32, 64, 121])
def test_every_instruction_set(target, width, lanes, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", target.name)
    check((32, 5, width), 3)


@pytest.mark.parametrize("rule", ["B03/S23", "345/2/4"])
def test_work_cut_into_many_tasks_calls_and_slices(rule, either_route, monkeypatch):
    for name in (
        "grouping._VECTORS_PER_PART",
        "lanes._GATES_PER_CALL",
        "planning._GATES_PER_THREAD",
    ):
        monkeypatch.setattr(f"lifelab._engines.batch.{name}", 1)
    monkeypatch.setattr(batch.running, "SLICE", 0.001)
    check((19, 9, 70), 7, Rule(rule), (False, True))


def test_no_steps_and_no_boards(either_route):
    check((3, 4, 5), 0)
    arguments = np.zeros((0, 4, 5), np.uint8), 3, LIFE, TORUS, TWO_THREADS, ignore
    assert evolve_stack(*arguments).shape == (0, 4, 5)
    assert stack_populations(*arguments).shape == (0, 4)


def test_any_memory_order(lanes):
    boards = random_states((8, 64, 64))
    results = [
        evolve_stack(states, 3, LIFE, TORUS, TWO_THREADS, ignore)
        for states in (boards, np.asfortranarray(boards), boards[:, ::-1].copy()[:, ::-1])
    ]
    assert_array_equal(results[1:], [results[0]] * 2)


def test_a_population_too_large_for_a_narrow_lane(lanes):
    full = np.ones((32, 4096, 16), np.uint8)
    counts = stack_populations(full, 1, Rule("B/S8"), TORUS, TWO_THREADS, ignore)
    assert_array_equal(counts, 4096 * 16)


@pytest.mark.parametrize(
    ("shape", "unused"), [((200, 64, 64), "DensePart"), ((1, 2048, 2048), "LanesPart")]
)
def test_the_route_suits_the_stack(shape, unused, monkeypatch):
    monkeypatch.delattr(batch.planning, unused)
    empty = np.zeros(shape, np.uint8)
    assert not evolve_stack(empty, 100, LIFE, TORUS, TWO_THREADS, ignore).any()


def test_progress_rises_to_one(either_route):
    seen = []
    evolve_stack(random_states((40, 64, 64)), 3000, LIFE, TORUS, TWO_THREADS, seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_an_endless_run_reports_in_little_memory_and_can_be_stopped(either_route):
    def interrupt(fraction):
        raise KeyboardInterrupt

    arguments = random_states((40, 64, 64)), 10**30, LIFE, TORUS, TWO_THREADS, interrupt
    with pytest.raises(KeyboardInterrupt):
        evolve_stack(*arguments)  # This one compiles.
    tracemalloc.start()
    with pytest.raises(KeyboardInterrupt):
        evolve_stack(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


def test_results_that_cannot_fit_are_refused():
    boards = np.zeros((100, 8, 8), np.uint8)
    with pytest.raises(TooLargeError, match="table of populations"):
        stack_populations(boards, 10**30, LIFE, TORUS, TWO_THREADS, ignore)
    with pytest.raises(TooLargeError, match="stack of 100 boards"):
        evolve_stack(boards, 1, LIFE, TORUS, Resources(1, 1000), ignore)


@pytest.mark.parametrize(
    ("rule", "boundary"),
    [
        ("B3/S23", None),
        ("B03/S23", "dead"),
        ("B0123478/S01234678", ("dead", "wrap")),
        ("345/2/4", ("wrap", "dead")),
        ("B3/S23:P13,9", None),
        ("B03/S23:P13,9", None),
        ("B0123478/S01234678:P13,9", None),
        ("B03/S23:K13*,9", None),
    ],
)
def test_the_public_functions_speak_of_true_states(rule, boundary):
    boards = random_states((3, 9, 13), rule)
    history = [[reference_evolve(b, steps, rule, boundary) for steps in range(6)] for b in boards]
    counts, options = np.count_nonzero(history, (2, 3)), {"rule": rule, "boundary": boundary}
    assert_array_equal(lifelab.evolve(boards, 5, **options), np.array(history)[:, 5], strict=True)
    assert_array_equal(lifelab.populations(boards, 5, **options), counts)
    assert_array_equal(lifelab.populations(boards[1].tolist(), 5, **options), counts[1])


@pytest.mark.parametrize(
    ("rule", "shape"),
    [
        ("Rule 110", (70,)),
        ([99, [3, 1], 2], (5,)),
        ([99, [2, 1], [2, 1]], (4, 9)),
        ("chance", (70,)),
    ],
)
@pytest.mark.parametrize("boundary", ["wrap", "dead"])
def test_boards_that_run_as_rows_or_layers_of_one_do_not_meet(rule, shape, boundary, monkeypatch):
    if rule == "chance":
        rule = lifelab.rule(
            lambda state, neighbours, random: random.choice(neighbours), dimensions=1
        )
    boards = np.random.default_rng(0).integers(Rule(rule).states, size=(11, *shape))
    options = {"rule": rule, "boundary": boundary, "seed": 1}

    def records():
        made = lifelab.evolve, lifelab.spacetime, partial(lifelab.populations, by_state=True)
        return [make(boards, 9, **options) for make in made]

    monkeypatch.setattr(batch.dense, "BAND_WORDS", 40)
    monkeypatch.setattr(batch.dense, "_CELLS_PER_PART", 4 * boards[0].size)
    together = records()
    monkeypatch.setattr(batch.dense, "_CELLS_PER_PART", 1)
    for joined, apart in zip(together, records(), strict=True):
        assert_array_equal(joined, apart, strict=True)
    assert_array_equal(together[1][0], lifelab.spacetime(boards[0], 9, **options))


def test_a_wrong_cell_in_a_stack_is_named():
    boards = np.zeros((3, 4, 5))
    boards[2, 1, 0] = 0.5
    with pytest.raises(lifelab.LifelabError, match=r"\[2, 1, 0\] is 0.5"):
        lifelab.populations(boards, 1)
