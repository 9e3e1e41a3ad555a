"""HashLife against the reference, against itself, and against populations known in closed form."""

import tracemalloc
from itertools import count

import numpy as np
import pytest
from reference import SAMPLE_RULES, assert_evolved, random_states, reference_evolve

import lifelab
from lifelab import Pattern, Simulation
from lifelab._cells import tree_of
from lifelab._compiler.circuit import has_circuits
from lifelab._compiler.leaf import LeafShape, leaf_kernel, write_circuit_kernel, write_tree_kernel
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._engines.hashlife import HashLife, engine, hash_table, store, workers
from lifelab._engines.hashlife.streamlife import StreamLife
from lifelab._engines.protocol import Resources
from lifelab._errors import TooLargeError
from lifelab._pattern import cells_of
from lifelab._rules import Rule, automaton_of


def soup(shape, rule="B3/S23", seed=0):
    return Pattern.from_numpy(random_states(shape, rule, seed), rule=rule)


def hashlife(pattern, memory=None, threads=1, kind=HashLife):
    return kind(cells_of(pattern), pattern.rule, pattern.generation, Resources(threads, memory))


def scrambled(state, neighbours):
    """A rule of 23 states with no short circuit, in which no two neighbours count alike."""
    return (state * state + sum(i * n * n for i, n in enumerate(neighbours, start=1)) ** 3) % 23


def cell_by_cell(function, offsets, states, steps):
    """Return an array with a margin of `steps`, after that many generations of a function."""
    states = np.pad(states.astype(int), steps)
    for _ in range(steps):
        states = function(states, [np.roll(states, (-dy, -dx), (0, 1)) for dx, dy in offsets])
    return states


def run(life, target):
    while life.generation < target:
        life.work(target)
    return life


def assert_holds(life, pattern):
    assert life.generation == pattern.generation
    assert life.population() == pattern.population
    cells, box = life.cells(), pattern.bounding_box
    assert cells.bounding_box == life.bounding_box() == box
    np.testing.assert_array_equal(cells.bitmap(box).to_states(), pattern.to_numpy(box=box))


@pytest.fixture
def collections(monkeypatch):
    """A list that gains an item at each collection."""
    calls, collect = [], store.collect
    monkeypatch.setattr(store, "collect", lambda *args: calls.append(1) or collect(*args))
    return calls


@pytest.fixture
def short_slices(monkeypatch):
    """Make each call of `work` do the least that it can."""
    monkeypatch.setattr(engine, "SLICE", -1)
    monkeypatch.setattr(workers, "_EFFORT", 600)


@pytest.fixture
def eager_threads(monkeypatch):
    """Wake the threads for any job, and send them back often."""
    monkeypatch.setattr(workers, "_SOLO_EFFORT", -1)
    monkeypatch.setattr(workers, "_SOLO_STEP", -1)
    monkeypatch.setattr(workers, "_TEAM_EFFORT", 20_000)


@pytest.mark.parametrize("target", runnable_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize("rule", ["B3/S23", "B2-a/S12", "345/2/4"])
def test_the_base_case_on_each_instruction_set(target, rule):
    planes = automaton_of(Rule(rule)).planes
    states = random_states((6, 32, 32), rule)

    def packed(leaves):
        bits = np.stack([leaves >> plane & 1 for plane in range(planes)], axis=1)
        return np.packbits(bits, axis=-1, bitorder="little")

    leaves = packed(states)
    squares = np.random.default_rng(1).integers(6, size=(11, 4), dtype=np.int32)
    for steps in (0, 1, 7, 16):
        middles = np.zeros((12, planes, 32, 4), np.uint8)
        addresses = leaves.ctypes.data, squares.ctypes.data, 11, middles.ctypes.data
        leaf_kernel(automaton_of(Rule(rule)), target).advance(*addresses, steps, 0)
        boards = [np.block([[nw, ne], [sw, se]]) for nw, ne, sw, se in states[squares]]
        expected = np.array([reference_evolve(board, steps, rule) for board in boards])
        np.testing.assert_array_equal(middles[:11], packed(expected[:, 16:48, 16:48]))
        assert not middles[11].any()


def test_the_base_case_compiles_for_arm():
    neon = next(target for target in TARGETS if target.name == "neon")
    life = automaton_of(Rule("B3/S23"))
    assert ".2d" in assembly(write_circuit_kernel(1, neon), neon)
    assert "ldr" in assembly(write_tree_kernel(life.tree, LeafShape(2, 1), neon), neon)


@pytest.mark.parametrize(
    "offsets", [[(0, -1), (-1, 0), (1, 0), (0, 1)], [(1, 1), (-1, 0), (1, -1)]]
)
def test_a_decision_tree_over_random_splits(offsets):
    rule = lifelab.rule(states=23, neighbourhood=offsets)(scrambled)
    assert not has_circuits(automaton_of(rule))
    rng = np.random.default_rng(len(offsets))
    states = rng.integers(23, size=(9, 13))
    life = hashlife(Pattern.from_numpy(states, rule=rule).translate(3, -5))
    for target in (0, 1, 3, 4, 23, 70):
        expected = Pattern.from_numpy(cell_by_cell(scrambled, offsets, states, target), rule=rule)
        expected = expected.translate(3 - target, -5 - target)
        run(life, target)
        assert (life.population(), life.bounding_box()) == (
            expected.population,
            expected.bounding_box,
        )
        box = expected.bounding_box
        np.testing.assert_array_equal(life.cells().bitmap(box).to_states(), expected.to_numpy())


@pytest.mark.parametrize("kind", [HashLife, StreamLife])
@pytest.mark.parametrize(("threads", "memory"), [(2, None), (3, 3_000_000), (6, 4_400_000)])
def test_any_number_of_threads_in_tiny_memory(kind, threads, memory, eager_threads, collections):
    start = soup((500, 500), seed=threads)
    life = hashlife(start, memory, threads, kind)
    for target in (1, 700, 2000):
        run(life, target)
    assert_holds(life, start.evolve(2000, engine="dense"))
    assert life._workers.count >= min(threads, 4)
    assert bool(collections) == bool(memory)


def test_threads_that_start_one_after_another_still_finish(monkeypatch, eager_threads):
    together, calls = workers.in_parallel, count()

    def sometimes_in_turn(task, threads):
        return together(task, threads) if next(calls) % 2 else [task(n) for n in range(threads)]

    monkeypatch.setattr(workers, "in_parallel", sometimes_in_turn)
    start = soup((200, 200))
    assert_holds(run(hashlife(start, threads=3), 2000), start.evolve(2000, engine="dense"))


def test_a_step_that_runs_out_of_tasks_goes_on_with_less_lookahead(monkeypatch, short_slices):
    monkeypatch.setattr(workers, "_LEAST_TASKS", 20)
    monkeypatch.setattr(engine, "_WORKERS_SHARE", 10**12)
    start = soup((300, 300))
    life, lookaheads = hashlife(start), set()
    while life.generation < 200:
        life.work(200)
        lookaheads.add(life._workers._lookahead)
    assert min(lookaheads) < workers._LOOKAHEAD
    assert_holds(life, start.evolve(200, engine="dense"))


def test_measures_take_far_less_memory_than_the_tree():
    start = lifelab.soup(4000, 4000, seed=1)
    life = hashlife(start)
    tracemalloc.start()
    try:
        measures = life.population(), life.bounding_box()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert measures == (start.population, start.bounding_box)
    assert peak < 4000 * 4000 / 8 / 2


@pytest.mark.parametrize("rule", SAMPLE_RULES)
def test_every_rule_over_random_splits(rule):
    rng = np.random.default_rng(SAMPLE_RULES.index(rule))
    start = soup(rng.integers(20, 70, size=2), rule).translate(*rng.integers(-99, 99, 2).tolist())
    simulation = Simulation(start, engine="hashlife")
    for steps in rng.permutation([1, 1, *rng.integers(2, 40, size=3)]).tolist():
        before = simulation.pattern
        simulation.advance(steps)
        assert_evolved(simulation.pattern, before, steps)
        assert simulation.population == simulation.pattern.population
    assert start.evolve(simulation.generation, engine="hashlife") == simulation.pattern


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23", "B03/S23", "345/2/4", "LifeHistory"])
def test_long_runs_in_tiny_memory_match_the_dense_engine(rule, collections):
    rng = np.random.default_rng(len(rule))
    start = soup((200, 230), rule, seed=3)
    steps = 3000 if rule in ("B3/S23", "B36/S23", "LifeHistory") else 401
    life = hashlife(start, memory=250_000 + 250_000 * automaton_of(start.rule).planes)
    for target in sorted({*rng.integers(1, steps, size=5).tolist(), steps}):
        run(life, target)
    assert_holds(life, start.evolve(steps, engine="dense"))
    assert collections


@pytest.mark.parametrize("seed", range(3))
def test_targets_may_change_at_any_moment(seed, short_slices, collections):
    rng = np.random.default_rng(seed)
    start = soup((120, 120), seed=seed)
    life, expected = hashlife(start, memory=350_000), Simulation(start, engine="dense")
    while life.generation < 2000:
        target = life.generation + int(rng.choice([1, 5, 37, 200, 1000]))
        for _ in range(rng.integers(1, 60)):
            assert 0 <= life.work(target) <= 1
            if life.generation == target:
                break
        assert life.generation <= target
        expected.advance(life.generation - expected.generation)
        assert_holds(life, expected.pattern)
    assert collections


def test_an_interrupt_while_making_room_loses_nothing(monkeypatch, short_slices):
    turns, pieces = count(), hash_table.pieces

    def interrupted(array):
        for piece in pieces(array):
            if next(turns) in breaks:
                raise KeyboardInterrupt
            yield piece

    breaks = {n * n for n in range(60)}
    monkeypatch.setattr(store, "pieces", interrupted)
    monkeypatch.setattr("lifelab._engines.hashlife.collector.pieces", interrupted)
    start = soup((200, 200))
    life, interrupts = hashlife(start, memory=1_500_000), 0
    while life.generation < 4000:
        try:
            life.work(4000)
        except KeyboardInterrupt:
            interrupts += 1
            assert life.population() == life.cells().population
    assert interrupts > 20
    assert_holds(life, start.evolve(4000, engine="dense"))


@pytest.mark.parametrize(
    "steps", [10**12, 1_000_000_007, 2**64 + 12_345, pytest.param(10**400 + 1, id="1e400+1")]
)
def test_a_glider_goes_any_distance(steps):
    glider = lifelab.loads("x = 3, y = 3\nbo$2bo$3o!")
    expected = glider.evolve(steps % 4, engine="dense").translate(steps // 4, steps // 4)
    life = run(hashlife(glider), steps)
    box = life.cells().bounding_box
    assert (life.generation, life.population(), box) == (steps, 5, expected.bounding_box)
    assert life.bounding_box() == box
    np.testing.assert_array_equal(life.cells().bitmap(box).to_states(), expected.to_numpy())


def test_populations_pass_64_bits():
    # This rule is linear: 2^k generations make eight copies of a pattern, 2^k cells apart.
    cell = Pattern.from_numpy([[1]], rule="B1357/S1357")
    steps = sum(4**digit for digit in range(30))
    assert run(hashlife(cell), steps).population() == 8**30


def test_an_empty_universe_goes_anywhere_at_once():
    life = hashlife(Pattern.from_numpy([[1, 1]]))
    run(life, 10**5000)
    assert (life.population(), life.cells().bounding_box) == (0, None)


def test_results_outlive_changes_of_step():
    life = hashlife(lifelab.named("pulsar"))

    def rows_after_a_tour():
        for steps in (3, 99, 3 * 10**6, 21):
            run(life, life.generation + steps)
        return np.count_nonzero(life._store.nodes.priorities)

    rows = [rows_after_a_tour() for _ in range(5)]
    assert rows[-1] == rows[-2]


def test_one_step_is_done_in_slices_with_rising_progress(short_slices):
    life = run(hashlife(soup((200, 200))), 1024)
    shares = []
    while life.generation == 1024:
        shares.append(life.work(2048))
    assert len(set(shares)) > 20
    assert shares[:-1] == sorted(shares[:-1])
    assert shares[-2] > 0.8


@pytest.mark.parametrize("memory", [700_000, 2_000_000, 4_000_000])
def test_growth_and_collection_stay_within_the_budget(memory, collections):
    start = soup((400, 400))
    run(hashlife(start, memory=600_000), 500)  # Loads the kernels.
    collections.clear()
    tree = tree_of(cells_of(start))
    tracemalloc.start()
    try:
        run(HashLife(tree, start.rule, 0, Resources(1, memory)), 4096)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert collections
    assert 0.8 * memory < peak <= memory


def test_a_pattern_that_outgrows_memory_keeps_its_last_generation():
    start = soup((30, 30), "B2/S")
    simulation = Simulation(start, engine="hashlife", memory=400_000)
    for _ in range(2):
        with pytest.raises(TooLargeError, match=r"more than 400 kB .* allow more memory"):
            simulation.advance(10**9)
    assert simulation.generation > 100
    assert simulation.pattern == start.evolve(simulation.generation, engine="dense")
    simulation.advance(1)
    assert simulation.pattern == start.evolve(simulation.generation, engine="dense")


@pytest.mark.parametrize("memory", [1, 5000, 100_000])
def test_a_pattern_too_large_to_start_is_refused(memory):
    with pytest.raises(TooLargeError, match="allow more memory"):
        hashlife(soup((1000, 1000)), memory)


def test_a_grid_is_refused():
    with pytest.raises(lifelab.LifelabError, match="unbounded plane"):
        Simulation(lifelab.soup(8, 8, rule="B3/S23:T8,8", seed=1), engine="hashlife")


def test_small_steps_never_wake_the_threads(monkeypatch):
    monkeypatch.setattr(workers, "in_parallel", lambda *_: pytest.fail("they were woken"))
    life = hashlife(lifelab.named("acorn"), threads=4)
    for generation in range(1, 1000):
        run(life, generation)
    assert life._workers._effort_spent > workers._SOLO_EFFORT
