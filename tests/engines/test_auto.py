"""All the plane's engines agree, and auto changes between them without losing a cell.

Its choices are tested on stand-ins for the engines, which run a clock of their own.
"""

import gc
import random
import tracemalloc
import weakref
from itertools import cycle

import numpy as np
import pytest
from reference import SAMPLE_RULES, assert_evolved, random_states

import lifelab
from lifelab import LifelabError, Pattern, Rule, Simulation, named, soup
from lifelab._cells import tree_of
from lifelab._engines import auto, estimates
from lifelab._engines.protocol import SLICE, Resources
from lifelab._engines.registry import open_engine
from lifelab._errors import TooLargeError
from lifelab._pattern import cells_of
from lifelab._rules import automaton_of

FAR = 10**30
EVERY_ENGINE = ["dense", "tiles", "hashlife", "streamlife"]


@pytest.fixture
def never_small(monkeypatch):
    monkeypatch.setattr(estimates, "starting_seconds", lambda: 0)


@pytest.fixture
def fickle(monkeypatch, never_small):
    """Make auto try to change its engine before each slice of work."""
    turns = cycle(range(6))

    def review(self, *_):
        others = [name for name in self._choices if name != self.name]
        self._switch(others[next(turns) % len(others)])

    monkeypatch.setattr(auto, "_FIRST_REVIEW", -1)
    monkeypatch.setattr(auto.Auto, "_review", review)


def random_split(steps, seed):
    cuts = sorted(random.Random(seed).sample(range(1, steps), k=7))
    return [end - start for start, end in zip([0, *cuts], [*cuts, steps], strict=True)]


class World:
    """Stand-in engines. `rates[name](generation)` is generations a second, or None for no room."""

    def __init__(self, monkeypatch, rates, *, crowded=False, squares=1000, passing=lambda _: 0):
        self.seconds, self.history = 0.0, []
        self.rates, self.squares, self.passing = rates, squares, passing
        monkeypatch.setattr(auto, "working_clock", lambda: self.seconds)
        monkeypatch.setattr(estimates, "starting_seconds", lambda: 0)
        monkeypatch.setattr(estimates, "loading_seconds", lambda _: 0)
        monkeypatch.setattr(estimates, "is_soup", lambda _: crowded)
        life, names = automaton_of(Rule("Life")), list({"dense", *rates})
        names.sort(key=EVERY_ENGINE.index)
        cells = cells_of(named("glider"))
        self.auto = auto.Auto(cells, life, 0, Resources(1, 10**9), lambda: names, self.open)

    def open(self, name, cells, generation):
        self.history.append(name)
        if self.rates[name](generation) is None:
            raise TooLargeError
        return StandIn(self, name, cells, generation)

    def run(self, target):
        while self.auto.generation < target:
            self.auto.work(target)
        return self


class StandIn:
    def __init__(self, world, name, cells, generation):
        self.world, self.name, self.held, self.generation = world, name, cells, generation

    def work(self, target):
        rate = self.world.rates[self.name](self.generation)
        if rate is None:
            raise TooLargeError
        self.generation = min(target, self.generation + round(rate * SLICE))
        self.world.seconds += SLICE
        return 0

    def cells(self):
        return self.held

    def population(self):
        return 5

    def copy_bytes(self):
        return 100

    def bounding_box(self):
        return self.held.bounding_box

    def squares(self, level):
        return self.world.squares

    def share_in_passing(self):
        return self.world.passing(self.generation)

    def still_passing(self):
        return self.share_in_passing() > 0


def steady(rate):
    return lambda _: rate


def test_a_soup_moves_to_hashlife_once_it_settles(monkeypatch):
    rates = {"tiles": steady(10**4), "hashlife": lambda at: 1000 if at < 10**5 else 10**9}
    world = World(monkeypatch, rates, crowded=True).run(10**10)
    assert (world.history[0], world.auto.name) == ("tiles", "hashlife")
    assert world.seconds < 45  # It could take 20, and tiles would take a million.


@pytest.mark.parametrize(
    ("crowded", "steps", "history"),
    [
        (False, 2**10, ["tiles"]),
        (False, 2**20, ["hashlife"]),
        (True, 2**14, ["tiles"]),
        (True, 2**20, ["tiles", "hashlife"]),
    ],
)
def test_hashlife_is_for_runs_that_are_long_enough(monkeypatch, crowded, steps, history):
    rates = {"tiles": steady(10**5), "hashlife": steady(10**8)}
    assert World(monkeypatch, rates, crowded=crowded).run(steps).history == history


def test_a_young_soup_is_left_on_tiles(monkeypatch):
    rates = {"tiles": steady(1000), "hashlife": lambda at: 300 if at < 4000 else 10**7}
    world = World(monkeypatch, rates, crowded=True).run(2**20)
    assert world.history == ["tiles", "hashlife"]
    assert world.seconds < 6


def test_short_advances_on_tiles_do_not_hold_up_a_long_one(monkeypatch):
    world = World(monkeypatch, {"tiles": steady(10**5), "hashlife": steady(10**9)})
    assert world.run(10).run(10**9).history == ["tiles", "hashlife"]
    assert world.seconds < 1.2


def test_trials_that_fail_take_a_small_share_of_the_time(monkeypatch):
    rates = {"tiles": steady(10**4), "hashlife": steady(100), "streamlife": steady(100)}
    world = World(monkeypatch, rates, crowded=True).run(10**6)
    assert set(world.history) == {"tiles", "hashlife"}
    assert world.seconds < 125


@pytest.mark.parametrize("predictable", ["tiles", "dense"])
def test_an_explosion_leaves_hashlife(monkeypatch, predictable):
    rates = {predictable: steady(10**5), "hashlife": steady(100)}
    world = World(monkeypatch, rates, squares=150).run(10**5)
    assert world.history[:2] == ["hashlife", predictable]
    assert world.seconds < 1.4


def test_streamlife_is_used_while_streams_pass(monkeypatch):
    def passing(generation):
        return 0.95 if 10**6 < generation < 10**7 else 0

    rates = {
        "tiles": steady(10),
        "hashlife": lambda at: 10**5 if passing(at) else 2 * 10**6,
        "streamlife": steady(8 * 10**5),
    }
    world = World(monkeypatch, rates, squares=10**6, passing=passing).run(10**8)
    assert world.history == ["hashlife", "streamlife", "hashlife"]
    assert world.seconds < 1.15 * (91 / 2 + 9 / 0.8)


def test_streamlife_gives_way_if_it_is_slower_after_all(monkeypatch):
    rates = {"tiles": steady(10), "hashlife": steady(10**5), "streamlife": steady(10**4)}
    world = World(monkeypatch, rates, squares=10**6, passing=steady(0.9)).run(10**7)
    assert 1 < world.history.count("streamlife") < 8
    assert world.seconds < 130


def test_trials_that_have_no_room_grow_rare(monkeypatch):
    world = World(monkeypatch, {"tiles": steady(1000), "hashlife": steady(None)}, crowded=True)
    assert 1 < world.run(10**5).history.count("hashlife") < 10


def test_an_engine_that_runs_out_of_memory_hands_over(monkeypatch):
    rates = {"tiles": steady(1000), "hashlife": lambda at: 10**6 if at < 10**5 else None}
    assert World(monkeypatch, rates).run(125_000).history[:2] == ["hashlife", "tiles"]


@pytest.mark.parametrize("rule", SAMPLE_RULES[::3])
def test_changing_engine_keeps_cells_and_position(fickle, rule):
    start = Pattern.from_numpy(random_states((15, 17), rule), rule=rule).translate(FAR, -FAR)
    simulation, used = Simulation(start), set()
    for steps in random_split(45, rule):
        simulation.advance(steps)
        used.add(simulation.engine)
    assert {"tiles", "hashlife"} <= used
    assert_evolved(simulation.pattern, start, 45)


def test_a_rule_that_tiles_cannot_run_may_go_to_the_dense_engine(fickle):
    @lifelab.rule(states=23, neighbourhood="von-neumann")
    def cubes(state, neighbours):
        return (state * state + sum(n * n for n in neighbours) ** 3) % 23

    start = Pattern.from_numpy(np.random.default_rng(0).integers(23, size=(20, 20)), rule=cubes)
    simulation, used = Simulation(start), set()
    for steps in random_split(45, 0):
        simulation.advance(steps)
        used.add(simulation.engine)
    assert used == {"dense", "hashlife"}
    assert simulation.pattern == start.evolve(45, engine="dense")


@pytest.mark.parametrize("memory", [None, 1_500_000])
@pytest.mark.parametrize("seed", range(2))
def test_engines_agree_over_any_split(seed, memory):
    start = soup(60, 50, seed=seed).translate(-33, 7)
    expected = start.evolve(1500, engine="dense")
    for engine in ("auto", *EVERY_ENGINE[1:]):
        simulation = Simulation(start, engine=engine, memory=memory)
        for steps in random_split(1500, f"{engine}{seed}"):
            simulation.advance(steps)
        assert (simulation.pattern, simulation.generation) == (expected, 1500)


def test_a_soup_is_known_however_it_is_held():
    chaos = soup(512, 512, seed=1)
    assert all(
        map(estimates.is_soup, (cells_of(chaos), tree_of(cells_of(chaos)), cells_of(chaos.flip())))
    )
    agar = Pattern.from_numpy(np.tile(np.pad(np.ones((2, 2), int), 1), (200, 200)))
    assert not estimates.is_soup(tree_of(cells_of(agar)))
    assert not estimates.is_soup(cells_of(named("gosper-gun")))


def test_the_gun_runs_for_a_trillion_generations():
    gun = named("gosper-gun")
    periods, rest = divmod(10**12 - 300, 30)
    assert gun.evolve(10**12).population == gun.evolve(300 + rest).population + 5 * periods


@pytest.mark.slow
def test_handovers_stay_within_half_as_much_again_as_the_budget(fickle):
    start, memory = soup(32, 32, rule="B1/S1", seed=1), 8_000_000
    for engine in EVERY_ENGINE:  # Loads the kernels.
        start.evolve(1000, engine=engine, threads=1)
    simulation = Simulation(start, memory=memory, threads=1)
    tracemalloc.start()
    try:
        with pytest.raises(LifelabError, match=r"more than 8 MB of memory; allow more"):
            simulation.advance(10**9)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * memory
    assert simulation.generation > 0
    assert simulation.pattern == start.evolve(simulation.generation, engine="dense")


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY_ENGINE)
def test_an_engine_is_freed_at_once_wherever_its_work_stopped(name, monkeypatch):
    monkeypatch.setattr("lifelab._engines.hashlife.engine.SLICE", -1)  # Stops in each collection.
    start, resources = soup(32, 32, rule="B1/S1", seed=1), Resources(1, 8_000_000)
    start.evolve(100, engine=name, threads=1)  # The compiler leaves garbage of its own.
    gc.disable()
    try:
        for slices in range(1, 60, 1 if name.endswith("life") else 20):
            engine = open_engine(name, cells_of(start), start.rule, 0, resources)
            for _ in range(slices):
                engine.work(500)
            alive = weakref.ref(engine)
            del engine
            assert alive() is None
    finally:
        gc.enable()


def test_a_job_too_large_for_any_engine_to_start_is_refused():
    with pytest.raises(LifelabError, match="100 bytes of memory; allow more memory"):
        named("glider").evolve(3, memory=100)
