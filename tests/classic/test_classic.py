"""game_of_life, the five programs and `lifelab compare`."""

import json
import logging
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image
from reference import life_step, random_states, reference_evolve

from lifelab import LifelabError, classic, game_of_life, gosper_glider_gun
from lifelab._cli import application
from lifelab.classic import _compare

PROGRAMS = [
    classic.life_game,
    classic.bowl_of_cherries,
    classic.obla_de_obla_da,
    classic.wl_life,
    classic.morph_life,
]


def rows(text):
    return np.array([[int(cell) for cell in row] for row in text.split("/")])


def mmand_frames(board, steps, stop=True):
    """Every board that mmand shows, by a look at each generation."""
    state, frames = np.pad(board, 2), [board]
    for _ in range(steps):
        state = life_step(state, boundary="dead")
        if stop and np.array_equal(state[2:-2, 2:-2], frames[-1]):
            break
        frames.append(state[2:-2, 2:-2])
    return frames


@pytest.mark.parametrize("shape", [(1, 9), (2, 4), (3, 3), (5, 6), (9, 8), (14, 61), (30, 30)])
def test_the_run_stops_where_mmand_does(shape, caplog):
    caplog.set_level(logging.INFO, "lifelab.classic")
    for seed in range(25):
        board, steps = random_states(shape, seed=seed), 7 * seed
        frames = mmand_frames(board, steps)
        caplog.clear()
        assert_array_equal(game_of_life(board, steps=steps), frames[-1])
        stopped = len(frames) <= steps
        assert caplog.messages == [f"State is stable after {len(frames) - 1} steps"] * stopped


@pytest.mark.parametrize("depth", range(12))
def test_a_leap_does_not_pass_a_stop_that_hidden_cells_would_undo(depth):
    """This corner stands still for a step while hidden cells move, and then changes again."""
    board = np.zeros((24, 24), np.uint8)
    board[:2, depth : depth + 4] = rows("1001/1111")
    board[-2:, depth : depth + 3] = rows("010/111")
    for steps in range(0, 40, 3):
        assert_array_equal(game_of_life(board, steps=steps), mmand_frames(board, steps)[-1])


@pytest.mark.parametrize(
    ("start", "steps", "stopped", "full"),
    [("1001/1111", 2, "1001/1111", "1001/1001"), ("010/111", 11, "000/000", "000/101")],
)
def test_the_stop_can_differ_from_running_every_step(start, steps, stopped, full):
    assert_array_equal(game_of_life(rows(start), steps=steps), rows(stopped))
    assert_array_equal(game_of_life(rows(start), steps=steps, stop_when_stable=False), rows(full))


def test_the_wall_beyond_the_hidden_cells_shows():
    assert_array_equal(game_of_life(rows("000/010/111"), steps=11), rows("000/000/101"))


def test_the_gun_sits_at_the_top_left_and_fires():
    gun = gosper_glider_gun()
    assert (gun.shape, gun.sum(), gun[1, 25], gun[5, 1]) == ((11, 38), 36, 1, 1)
    later = game_of_life(gun, size=(40.9, 40), steps=30.5)
    assert (later.shape, later.sum()) == ((40, 40), 41)
    assert_array_equal(later[:9, :38], gun[:9])


def test_a_random_board_has_its_density_and_seed():
    first, again, other = (game_of_life(size=(90, 200), steps=0, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (90, 200)
    assert first.mean() == pytest.approx(0.3, abs=0.02)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert game_of_life(size=(3, 3), density=7, steps=0).all()


@pytest.mark.parametrize("stop", [True, False])
def test_viz_shows_each_generation_but_not_the_repeated_one(stop, monkeypatch):
    shown = []
    monkeypatch.setattr("lifelab._view.watch.watch", lambda boards, tick: shown.extend(boards))
    board = rows("010/111")
    result = game_of_life(board, steps=14, viz=True, stop_when_stable=stop)
    assert_array_equal(shown, mmand_frames(board, 14, stop))
    assert_array_equal(result, shown[-1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "init, size or both"),
        ({"init": [1, 1]}, "rows and columns"),
        ({"init": [[]]}, "rows and columns"),
        ({"init": [[0, 2]]}, "is 2"),
        ({"init": [[np.nan]]}, "is nan"),
        ({"init": [[1, 1]], "size": (5, 1)}, "too small"),
        ({"size": 40}, "two numbers"),
        ({"size": (0.5, 4)}, "at least 1"),
        ({"size": (10**30, 4)}, "memory"),
        ({"size": (4, 4), "steps": -1}, "at least 0"),
        ({"size": (4, 4), "steps": np.inf}, "finite"),
        ({"size": (4, 4), "density": np.nan}, "finite"),
        ({"size": (4, 4), "viz": True, "tick": -1}, "tick"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(LifelabError, match=cause):
        game_of_life(**arguments)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2, 2), (2, 5), (13, 17)])
def test_each_program_is_life_on_a_torus(program, shape):
    board = random_states(shape, seed=3, density=0.5)
    for steps in 0, 1, 6:
        result = program(board, steps)
        assert_array_equal(result, reference_evolve(board, steps), strict=True)
        assert not np.shares_memory(result, board)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_number_gives_a_fair_random_board(program):
    board = program(60, 0, seed=5)
    assert board.shape == (60, 60)
    assert board.mean() == pytest.approx(0.5, abs=0.04)
    assert_array_equal(program(60, 2, seed=5), reference_evolve(board, 2))
    for bad in (0, 1), (4, -1), ([[2]], 1), ("4", 1):
        with pytest.raises(LifelabError):
            program(*bad)


def compare(*options, **environment):
    command = [sys.executable, "-m", "lifelab", "compare", "--size", "21", "--steps", "9"]
    environment = os.environ | environment
    return subprocess.run([*command, *options], capture_output=True, text=True, env=environment)


@pytest.mark.skipif(not shutil.which("bgolly"), reason="needs bgolly")
def test_compare_agrees_with_golly():
    report = json.loads(compare("--json").stdout)
    entries = {entry["name"]: entry for entry in report["programs"]}
    assert report["agree"]
    assert set(entries) == {"lifelab", "bgolly", *(program.__name__ for program in PROGRAMS)}
    assert entries["lifelab"]["ratio"] == 1
    assert {entry["population"] for entry in entries.values()} == {
        classic.life_game(21, 9, seed=0).sum()
    }


@pytest.mark.slow
def test_compare_draws_a_chart_and_does_without_golly(tmp_path):
    done = compare("--plot", tmp_path / "times.png", PATH=str(tmp_path))
    assert "All 6 agree" in done.stdout
    assert "bgolly is not on PATH" in done.stdout
    with Image.open(tmp_path / "times.png") as chart:
        assert chart.format == "PNG"


def test_compare_reports_a_program_that_disagrees(monkeypatch):
    monkeypatch.setitem(_compare.PROGRAMS, "wl_life", ("no rule", lambda board, steps: board))
    done = CliRunner().invoke(application, "compare --size 16 --steps 3")
    assert done.exit_code == 1
    assert "disagree with lifelab: wl_life." in done.stdout


@pytest.mark.parametrize("options", [("--size", "0"), ("--size", "1e9"), ("--plot", "times.txt")])
def test_compare_refuses_bad_options_in_one_line(options):
    done = compare(*options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
