"""A Simulation of arrays: steered, recorded, saved and resumed."""

import io
import json
import pickle
import threading
import zipfile
from _thread import interrupt_main
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import random_states, reference_evolve
from shell import assert_refused
from shell import lifelab as shell

import lifelab
from lifelab import LifelabError, Rule, Simulation, evolve, populations, spacetime
from lifelab._errors import LifelabWarning


def voters(state, neighbours, random, *, doubt=0.01):
    return 1 - state if random.random() < doubt else random.choice(neighbours)


VOTERS = Rule(voters)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("shape", "dimensions"), [((70,), 1), ((3, 70), 1), ((3, 5, 70), 2), ((2, 3, 4, 9), 3)]
)
def test_any_split_of_the_steps_gives_one_run(shape, dimensions):
    board, rule = random_states(shape), lifelab.rule(voters, dimensions=dimensions)
    options = {"rule": rule, "boundary": "dead", "seed": 4}
    simulation, axis = Simulation(board, **options), len(shape) - dimensions
    film = np.stack(list(simulation.frames(7, every=3)), axis)
    assert_array_equal(film, spacetime(board, 7, **options).take([0, 3, 6, 7], axis), strict=True)
    assert_array_equal(film, spacetime(board, 7, every=3, **options))
    counts = film.sum(axis=tuple(range(-dimensions, 0)))
    assert_array_equal(populations(board, 7, every=3, **options), counts)
    assert_array_equal(simulation.population, counts[..., -1])
    simulation.board, simulation.rule = simulation.board, simulation.rule
    copy = pickle.loads(pickle.dumps(simulation))
    for each in simulation, copy:
        each.advance(4)
        assert_array_equal(each.board, evolve(board, 11, **options))


def test_a_simulation_shares_no_array_with_its_user():
    board = random_states((9, 13))
    start, simulation = board.copy(), Simulation(board)
    board[:] = simulation.board[:] = 0
    assert_array_equal(simulation.board, start)


def test_a_board_or_rule_that_is_refused_changes_nothing():
    board = random_states((9, 13), "345/2/4")
    simulation = Simulation(board, rule="345/2/4")
    for name, value in ("rule", "B3/S23"), ("board", board + 9), ("board", lifelab.named("block")):
        with pytest.raises(LifelabError):
            setattr(simulation, name, value)
    simulation.advance(2)
    assert_array_equal(simulation.board, reference_evolve(board, 2, "345/2/4"))


def test_a_pattern_is_steered_too():
    simulation = Simulation(lifelab.named("acorn"), rule="HighLife")
    simulation.advance(3)
    simulation.board, simulation.rule = lifelab.named("glider"), "B3/S23"
    simulation.advance(4)
    assert (simulation.board, simulation.generation) == (lifelab.named("glider").translate(1, 1), 7)


def test_chance_that_comes_later_gets_the_seed_or_a_fresh_one():
    def later(seed):
        simulation = Simulation(random_states((20, 20)), seed=seed)
        simulation.rule = VOTERS
        simulation.advance()
        return simulation.board

    assert_array_equal(later(3), evolve(random_states((20, 20)), rule=VOTERS, seed=3))
    assert (later(None) != later(None)).any()


def test_ctrl_c_leaves_every_board_of_a_stack_at_one_generation():
    boards, rules = random_states((4, 300, 300)), ["B34/S34", "345/2/4"] * 2
    simulation = Simulation(boards, rule=rules)
    timer = threading.Timer(0.05, interrupt_main)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        simulation.advance(10**15)
    assert_array_equal(simulation.board, evolve(boards, simulation.generation, rule=rules))


@pytest.mark.parametrize("rule", ["B017/S1", "B0123478/S01234678", "R2,C2,S3-9,B0-4,NM", "Rule 1"])
def test_a_dead_edge_is_state_0_under_b0(rule):
    board = random_states((9, 13))
    inner = (slice(2, -2),) * 2 if Rule(rule).dimensions == 2 else (..., slice(2, -2))
    expected = board
    for _ in range(3):
        framed = np.pad(expected, [(0, 0) if axis is ... else (2, 2) for axis in inner])
        expected = evolve(framed, rule=rule)[inner]
    assert_array_equal(evolve(board, 3, rule=rule, boundary="dead"), expected)


def test_past_a_plane_grid_lies_the_background_at_any_generation():
    board, rule = random_states((9, 13)), "B017/S1:P13,9"
    simulation = Simulation(board, rule=rule)
    for generation in range(1, 4):
        simulation.advance()
        simulation.board = simulation.board
        assert_array_equal(simulation.board, reference_evolve(board, generation, rule))
    film = np.array([reference_evolve(board, steps, rule) for steps in (0, 3, 6, 7)])
    counts = populations(board, 7, every=3, rule=rule, by_state=True)
    assert_array_equal(counts, [np.bincount(each.ravel(), minlength=2) for each in film])


@pytest.mark.parametrize("name", ["gosper-gun", "clock"])
@pytest.mark.parametrize("rule", ["B3/S23", "23/3/4:T64,64"])
def test_a_pattern_is_counted_at_any_stride(name, rule):
    pattern = lifelab.named(name).translate(-20, 0).with_rule(rule)
    frames = [pattern.evolve(steps) for steps in (0, 7, 14, 16)]
    assert populations(pattern, 16, every=7).tolist() == [each.population for each in frames]
    counts = [np.bincount(each.to_numpy().ravel(), minlength=each.rule.states) for each in frames]
    first = 0 if pattern.rule.grid else 1
    table = populations(pattern, 16, every=7, by_state=True)
    assert_array_equal(table[:, first:], np.array(counts)[:, first:])


def test_every_board_runs_under_every_rule():
    boards, rules = random_states((3, 6, 9)), [VOTERS.with_parameters(doubt=p) for p in (0.1, 0.7)]
    flat = evolve(np.concatenate([boards] * 2), 4, rule=np.repeat(rules, 3), seed=1)
    for given in boards[None], np.stack([boards] * 2):
        assert_array_equal(evolve(given, 4, rule=rules, seed=1), flat.reshape(2, 3, 6, 9))
    assert populations(boards[None], 4, rule=rules).shape == (2, 3, 5)
    with pytest.raises(LifelabError, match=r"boards\[None\]"):
        evolve(boards, rule=rules)


@pytest.mark.parametrize("rule", [[30, 90], (30, 90, 110), np.array([110, 54]), [30, 0], [30]])
def test_numbers_that_could_be_elementary_rules_are_refused(rule):
    with pytest.raises(LifelabError, match=rf"\['Rule {rule[0]}'.* or '\{{{rule[0]}"):
        evolve([0, 1, 0], rule=rule)


def test_numbers_that_are_plainly_a_wolfram_list_run():
    row = random_states((20,))
    for rule in [30, 2], [30, 2, 1], [2000, 90]:
        assert_array_equal(evolve(row, rule=rule), evolve(row, rule=Rule(rule)))


def test_a_board_that_comes_back_with_its_seed_gets_a_warning(recwarn):
    board = evolve(random_states((9, 13)), rule=VOTERS, seed=1)
    evolve(board, rule=VOTERS, seed=2)
    evolve(board, seed=1)
    generator = np.random.default_rng(1)
    evolve(evolve(board, rule=VOTERS, seed=generator), rule=VOTERS, seed=generator)
    assert not recwarn
    with pytest.warns(LifelabWarning, match="same seed"):
        later = evolve(board, rule=VOTERS, seed=1)
    assert_array_equal(later, evolve(board.copy(), rule=VOTERS, seed=1))


@pytest.mark.parametrize("call", [evolve, populations, spacetime, Simulation])
def test_a_parameter_is_pointed_to_its_place(call):
    with pytest.raises(LifelabError, match=r"voters.with_parameters\(doubt=0.5\)"):
        call([[1]], rule=VOTERS, doubt=0.5)
    with pytest.raises(TypeError, match="colour"):
        call([[1]], rule=VOTERS, colour=1)


@pytest.mark.parametrize(
    ("board", "options", "given"),
    [
        (random_states((9, 13)), {"rule": VOTERS.with_parameters(doubt=0.3)}, VOTERS),
        (random_states((9, 13)), {"rule": [VOTERS, VOTERS.with_parameters(doubt=0.3)]}, VOTERS),
        (random_states((2, 9, 13)), {"rule": "B017/S1:P"}, None),
        (random_states((9, 13)), {"rule": "Life", "boundary": ("dead", "wrap")}, "23/3"),
    ],
)
def test_a_saved_array_goes_on_as_if_unbroken(board, options, given):
    simulation = Simulation(board, **options)
    simulation.advance(5)
    simulation.save("run.npz")
    with np.load("run.npz", allow_pickle=False) as arrays:
        assert_array_equal(arrays["board"], simulation.board)
    other = Simulation.load("run.npz", rule=given)
    for each in simulation, other:
        each.advance(5)
    assert (other.generation, other.boundary) == (10, simulation.boundary)
    assert_array_equal(other.board, simulation.board)


def test_a_saved_pattern_goes_on_as_if_unbroken():
    gun = lifelab.named("gosper-gun").translate(7, -(10**20))
    soup = lifelab.soup(20, 9, rule=VOTERS.with_parameters(doubt=0.3).with_grid("T"), seed=1)
    for start, rule in (gun, None), (soup, VOTERS):
        simulation = Simulation(start)
        simulation.advance(5)
        simulation.save("run.npz")
        other = Simulation.load("run.npz", rule=rule)
        for each in simulation, other:
            each.advance(5)
        assert (other.pattern, other.generation) == (simulation.pattern, 10)


def test_a_saved_simulation_carries_its_table():
    Path("Drift.rule").write_text(
        "@RULE Drift\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n"
        "0,1,0,0,0,2\n2,0,0,0,0,1\n"
    )
    entries = np.random.default_rng(3).integers(3, size=(3,) * 9)
    entries.flat[0] = 0
    rules = [Rule(Path("Drift.rule")), Rule(table=entries)]
    Path("Drift.rule").unlink()
    board = random_states((9, 13), rules[0])
    pattern = lifelab.Pattern.from_numpy(board, rule=rules[0].with_grid("T"))
    for simulation in Simulation(board, rule=rules, boundary="dead"), Simulation(pattern):
        simulation.save("run.npz")
        other = Simulation.load("run.npz")
        for each in simulation, other:
            each.advance(3)
        assert other.rule == simulation.rule
        assert_array_equal(other.board, simulation.board)


def test_only_its_own_rule_resumes_a_file():
    Simulation(random_states((9, 13)), rule=VOTERS.with_parameters(doubt=0.3)).save("run.npz")

    def edited(state, neighbours, random, *, doubt=0.01):
        return state if random.random() < doubt else random.choice(neighbours)

    edited.__name__ = "voters"
    for rule, cause in (None, "no code"), ("Life", "not B3/S23"), (edited, "another version"):
        with pytest.raises(LifelabError, match=cause):
            Simulation.load("run.npz", rule=rule)
    with pytest.raises(LifelabError, match="another version"):
        Simulation.load("run.npz", rule=Rule(edited).with_parameters(doubt=0.5))
    resumed = Simulation.load("run.npz", rule=VOTERS.with_parameters(doubt=0.5))
    assert resumed.rule.parameters == {"doubt": 0.5}


def test_a_parameter_that_no_file_holds_may_be_set_on_resuming():
    @lifelab.rule(states=float)
    def rule(state, neighbours, *, pick=min, cap=1):
        return min(cap, pick(neighbours))

    Simulation([[0, 1]], rule=rule.with_parameters(cap=2)).save("run.npz")
    resumed = Simulation.load("run.npz", rule=rule.with_parameters(pick=max))
    assert resumed.rule.parameters == {"pick": max, "cap": 2}


def test_an_archive_that_is_opened_as_a_pattern_says_what_opens_it():
    Simulation([[0, 1]]).save("run.npz")
    assert_refused(shell("identify", "run.npz"), "run.npz is a saved Simulation")


def test_a_damaged_or_newer_archive_is_named():
    Simulation(random_states((9, 13))).save("run.npz")
    good, arrays = Path("run.npz").read_bytes(), dict(np.load("run.npz"))
    facts = json.loads(arrays["_lifelab"].item())

    def archive(save=np.savez, **changes):
        save(file := io.BytesIO(), **{**arrays, **changes})
        return file.getvalue()

    place = good.index(arrays["board"].tobytes())
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr("board.npy", bytes(130 << 20))
    for data, cause in [
        (good[:-40], "damaged"),
        (good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :], "damaged"),
        (archive(board=np.array([print], object)), "damaged"),
        (archive(_lifelab=np.array("[1]")), "damaged"),
        (archive(_lifelab=json.dumps({**facts, "version": 2})), "version 2"),
        (archive(_lifelab=json.dumps({**facts, "generation": -1})), "generation"),
        (bomb.getvalue(), "unpacks to"),
    ]:
        Path("run.npz").write_bytes(data)
        with pytest.raises(LifelabError, match=f"run.npz.*{cause}"):
            Simulation.load("run.npz")


def test_the_shell_runs_an_array_and_goes_on_from_its_archive():
    np.save("row.npy", row := random_states((70,)))
    job = "run", "row.npy", "--rule", "Rule 30", "--boundary", "dead", "--steps", 5
    assert shell(*job, "--checkpoint", "kept.npz").returncode == 0
    done = shell(
        "run", "kept.npz", "--steps", 4, "--output", "end.npy", "--json", "--history", "a.csv"
    )
    expected = evolve(row, 9, rule="Rule 30", boundary="dead")
    assert_array_equal(np.load("end.npy"), expected, strict=True)
    assert json.loads(done.stdout)["population"] == expected.sum()
    assert Path("a.csv").read_text().splitlines()[-1].startswith(f"9,{expected.sum()},")
    assert shell(*job, "--checkpoint", "kept.npz").returncode == 0
    assert_refused(
        shell(*job, "--boundary", "wrap", "--checkpoint", "kept.npz"), "not a checkpoint"
    )
    assert_refused(shell(*job, "--output", "end.rle"), "as .npz")


@pytest.mark.parametrize(
    ("rule", "shape"),
    [
        ("B017/S1", (9, 70)),
        ("345/2/4", (40, 5, 9)),
        ("LifeSuper", (2, 9, 13)),
        ("R3,C2,S5-20,B7-15,NM", (2, 70)),
        ("Rule 30", (3, 70)),
        (["B3/S23", "B2/S"], (9, 13)),
        ([99999, [2, 1], [1, 1, 1]], (3, 4, 9)),
    ],
)
def test_a_reflecting_edge_is_a_mirror(rule, shape):
    first = Rule(rule[0] if isinstance(rule[0], str) and len(rule[0]) > 1 else rule)
    board = np.random.default_rng(0).integers(first.states, size=shape)
    axes, depth = first.dimensions, first.radius
    widths, expected = [(depth, depth)] * axes, evolve(board, 0, rule=rule)
    for _ in range(3):
        framed = np.pad(expected, [(0, 0)] * (expected.ndim - axes) + widths, "symmetric")
        expected = evolve(framed, rule=rule)[..., *[slice(depth, -depth)] * axes]
    assert_array_equal(evolve(board, 3, rule=rule, boundary="reflect"), expected)
    counts = populations(board, 3, rule=rule, boundary="reflect", by_state=True)
    assert_array_equal(counts[..., -1, 1], (expected == 1).sum(axis=tuple(range(-axes, 0))))


@pytest.mark.parametrize("rule", ["B3/S23", "LifeSuper", "R2,C2,S3,B20,NM"])
def test_a_record_with_long_strides_skips_cycles_and_counts_each_board(rule):
    boards = np.zeros((3, 8, 8), np.uint8)
    boards[1:, 1:3, 1:3] = boards[2, 5:7, 5:7] = 1
    given = boards[2] if rule == "B3/S23" else boards  # A stack in lanes skips nothing.
    table = populations(given, 10**15, every=10**14 * 4, rule=rule)
    assert_array_equal(table[..., 1:].T, [populations(given, 960, rule=rule)[..., -1]] * 3)
