"""The kernels beneath identify, census and search, against plain evolution and plain loops."""

import numpy as np
import pytest
from reference import reference_pattern

import lifelab
from lifelab import Rule, named
from lifelab._analysis import batch
from lifelab._analysis.compiled import entry, settling
from lifelab._analysis.compiled.rounds import write_rounds_kernel
from lifelab._analysis.packed import as_pattern, packed, placed
from lifelab._analysis.workspace import ROOMS, Room, Workspace
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._pattern import cells_of
from lifelab._rules import automaton_of

GLIDER = named("glider")
# LLVM splits vectors that are too wide for the processor, so any can run the widest layout.
LAYOUTS = [*runnable_targets(), runnable_targets()[-1]._replace(name="wide", lanes=8)]


def run(start, stride, rounds, tiles=1 << 10):
    """Return the pattern after some rounds, the populations on the way, and the universe."""
    workspace = Workspace(start.rule, Room(tiles, 1 << 6))
    workspace.restart(placed(cells_of(start)), stride)
    populations = workspace.run(rounds).tolist()
    return as_pattern(workspace.cells(), start.rule), populations, workspace._universe


@pytest.mark.parametrize("target", LAYOUTS, ids=lambda target: target.name)
@pytest.mark.parametrize(
    ("rule", "stride"), [("B3/S23", 4), ("B2/S", 4), ("B2-a/S12", 3), ("B2/S34H", 1)]
)
def test_the_universe_evolves_as_the_reference_does(monkeypatch, target, rule, stride):
    monkeypatch.setattr("lifelab._analysis.workspace.host_target", lambda: target)
    start = lifelab.soup(101, 50, seed=stride, rule=rule)
    actual, _, _ = run(start, stride, 11)
    box, states = reference_pattern(start, 11 * stride)
    assert actual.population == states.sum()
    assert np.array_equal(actual.to_numpy(box), states)


@pytest.mark.parametrize(("name", "register"), [("avx512", "zmm"), ("neon", ".16b")])
@pytest.mark.parametrize("envelope", [False, True])
def test_the_kernel_compiles_for_other_processors(name, register, envelope):
    [target] = (target for target in TARGETS if target.name == name)
    function = write_rounds_kernel(automaton_of(Rule()), target, envelope=envelope)
    assert register in assembly(function, target)


@pytest.mark.parametrize(
    ("rule", "ships"),
    [("B3/S23", ["xq4_153", "xq4_6frc", "xq4_27deee6"]), ("B2/S", ["xq1_69"])],
)
def test_carried_ships_are_put_back_for_every_collision(rule, ships):
    random, carried = np.random.default_rng(0), 0
    rounds = 150 if rule == "B3/S23" else 24
    for _ in range(40):
        start = lifelab.soup(6, 6, seed=random.integers(99)) if rounds > 99 else GLIDER - GLIDER
        start = start.with_rule(rule)
        for _ in range(6):
            ship = lifelab.loads(random.choice(ships), rule=rule).rotate(90 * random.integers(4))
            start |= ship.translate(*random.integers(-80, 80, 2))
        actual, populations, space = run(start, 4, rounds)
        frames = list(lifelab.Simulation(start).frames(4 * rounds, every=4 * rounds // 6))
        assert actual == frames[-1]
        assert populations[rounds // 6 - 1 :: rounds // 6] == [f.population for f in frames[1:]]
        carried += space.carried
    assert carried > 40


def test_a_carried_ship_costs_no_visits():
    _, _, space = run(GLIDER.translate(8, 8), 4, 10_000)
    assert space.pool.visits < 100


def test_the_wake_of_a_ship_that_is_not_carried_is_swept_up():
    start = named("copperhead")
    assert run(start, 4, 5000, tiles=64)[0] == start.evolve(20_000)


def test_a_pool_that_one_round_would_overfill_is_full():
    corners = np.array([(y << 32) + x for y in range(0, 960, 96) for x in range(0, 384, 96)])
    workspace = Workspace(Rule(), Room(64, 1 << 10))
    workspace.restart(corners, 4)
    assert workspace.run(1) is None


def test_a_contact_is_foreseen_just_when_plain_evolution_finds_one():
    random, outcomes = np.random.default_rng(1), []
    workspace, kinds = Workspace(Rule(), ROOMS[0]), ["glider", "lwss", "block", "blinker"]
    for _ in range(150):
        places = random.choice(64, 5, replace=False)
        parts = [
            named(random.choice(kinds))
            .rotate(90 * random.integers(4))
            .translate(place % 8 * 30 + random.integers(9), place // 8 * 30)
            for place in places
        ]
        whole = parts[0] | parts[1] | parts[2] | parts[3] | parts[4]
        workspace.start(packed(cells_of(whole)))
        outcomes.append(workspace.settle(32, 10**6) == settling.SETTLED)
        if outcomes[-1]:
            a, b, c, d, e = (part.evolve(2000) for part in parts)
            assert whole.evolve(2000) == a | b | c | d | e
    assert 50 < sum(outcomes) < 140


def test_a_memo_that_fills_makes_no_difference():
    cells, ends = batch._soups(batch.Plan("lifelab", Rule(), "C1"), range(3000))

    def tally(room):
        workspace = Workspace(Rule(), room)
        memo, settled = workspace._survey.memo, workspace.start(cells, ends)
        if room == small:
            memo.most = 49
        workspace.settle(1 << 17, 1 << 25)
        return workspace.tally(), settled.tolist(), workspace._survey.memo is memo

    small = Room(1 << 12, 1 << 13)
    assert tally(small) == (*tally(ROOMS[0])[:2], False)


def test_two_surveys_that_overfill_a_new_memo_go_to_a_larger_workspace():
    """The table fails alone, so all the blocks are then one shape, with the shuttle's period."""
    blocks = lifelab.Pattern.from_numpy(np.tile(np.pad(np.ones((2, 2), int), (0, 1)), (50, 50)))
    shuttle = lifelab.loads("9bo$7bobo$6bobo$2o3bo2bo11b2o$2o4bobo11b2o$7bobo$9bo!")
    block_on_table = lifelab.loads("2o$2o2$4o$o2bo!")
    whole = blocks | shuttle.translate(-23, -6) | block_on_table.translate(300, 300)
    codes = [lifelab.identify(each).apgcode for each in (shuttle, block_on_table)]
    assert lifelab.census(whole).objects == {"xs4_33": 2500} | dict.fromkeys(codes, 1)


def test_ctrl_c_stops_a_long_kernel():
    def interrupt():
        raise KeyboardInterrupt

    workspace = Workspace(Rule(), ROOMS[1])
    workspace.watch = interrupt
    workspace.start(packed(cells_of(named("gosper-gun"))))
    with pytest.raises(KeyboardInterrupt):
        workspace.settle(1 << 29, 1 << 60)
    assert workspace.generation < 1 << 29


def test_every_job_shares_one_compile():
    lifelab.identify(named("blinker-puffer"))
    lifelab.census(GLIDER.with_rule("B3/S23:T8,8"))
    lifelab.search(20, seed="s")
    assert len(entry.do_job.signatures) == 1
