"""Text pictures, `lifelab show` in a pseudo-terminal, and watching a series of boards."""

import os
import re
import runpy
import select
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from folders import EXAMPLES

from lifelab import Pattern, named, soup
from lifelab._cells import Box
from lifelab._view import watch as watching
from lifelab._view.text import TextView, as_text

SHOW = [sys.executable, "-m", "lifelab", "show"]
LEAVE = "\x1b[?25h\x1b[?1049l"
BOARDS = [np.array([[1, 1, 0], [0, 0, 0]], np.uint8), np.array([[0, 0, 0], [0, 0, 1]], np.uint8)]


def test_small_patterns_are_half_blocks_and_larger_ones_braille():
    assert as_text(named("glider"), 80, 24) == " ▀▄\n▀▀▀"
    assert as_text(named("glider"), 2, 1) == "⠬⠆"
    assert as_text(named("glider") - named("glider"), 80, 24) == ""


@pytest.mark.parametrize("side", [79, 161, 1000])
def test_a_picture_keeps_to_its_size(side):
    lines = as_text(soup(side, side, seed=1).translate(-7, 10**30 + 3), 80, 24).split("\n")
    assert 12 <= len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_dying_states_are_coloured_and_the_grid_is_marked():
    pattern = Pattern.from_numpy([[1, 2], [2, 0]], rule="345/2/4:T")
    view = TextView(-2, -1, 4, 1, 0)
    assert view.lines(pattern) == ["░█▀░"]
    (line,) = view.lines(pattern, colour=True)
    assert re.fullmatch(r".\[0;2m░.\[0;48;5;(\d+)m▀.\[0;38;5;\1m▀.\[0;2m░.\[0m", line)


def test_a_pipe_gets_one_plain_frame():
    result = subprocess.run([*SHOW, "glider"], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout == " ▀▄\n▀▀▀\n5 cells in 3 x 3 at (0, 0), B3/S23, generation 0\n"


class Session:
    """`lifelab show` on a pseudo-terminal of 90 x 20."""

    def __init__(self, *arguments, stdin=None):
        self.termios = pytest.importorskip("termios")
        self.master, self.slave = os.openpty()
        self.termios.tcsetwinsize(self.slave, (20, 90))
        self.settings = self.termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            [*SHOW, *arguments],
            stdin=stdin or self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "", "LINES": "", "PYTHONUTF8": "1"},
        )

    def expect(self, text, after=""):
        """Type `after`, and return what is printed up to `text`."""
        os.write(self.master, after.encode())
        output, deadline = b"", time.monotonic() + 60
        while text.encode() not in output:
            assert time.monotonic() < deadline, output.decode(errors="replace")[-2000:]
            if select.select([self.master], [], [], 0.1)[0]:
                output += os.read(self.master, 1 << 16)
        return output.decode(errors="replace")

    @property
    def is_restored(self):
        return self.termios.tcgetattr(self.slave) == self.settings

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


@pytest.fixture
def show():
    sessions = []

    def start(*arguments, **options):
        sessions.append(Session(*arguments, **options))
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()


def test_keys_step_pan_zoom_play_and_quit(show):
    session = show("glider", "--paused")
    assert "▄▄█" in session.expect("generation 0  population 5  paused  at (1, 1)")
    assert not session.is_restored
    session.expect("generation 2 ", after="nn")
    session.expect("generation 1 ", after="b")
    session.expect("at (12, -3)", after="\x1b[C\x1b[A")
    session.expect("1:2", after="--")
    session.expect("generation 0  population 5  paused  at (1, 1)", after="r")
    session.expect("██████", after="+")
    session.expect("generation 9  population 5  32/s  following", after="]f ")
    session.expect(LEAVE, after="q")
    assert session.process.wait() == 0
    assert session.is_restored


def test_a_rule_with_chance_is_replayed_from_its_seed(show):
    model = EXAMPLES / "forest_fire.py"
    start = soup(40, 30, seed=3, rule=runpy.run_path(str(model))["forest"])
    session = show("soup:40x30", "--rule", str(model), "--seed", "3", "--paused")
    session.expect("generation 0 ")
    for generation, keys in [(9, "n" * 9), (8, "b")]:
        population = start.evolve(generation, seed=3).population
        session.expect(f"generation {generation}  population {population} ", after=keys)


def test_keys_are_answered_during_an_endless_step(show):
    session = show("soup:2000x2000", "--rule", "B2/S:T", "--speed", "1e30")
    session.expect("generation 0")
    session.expect("at (", after="l")
    session.expect("paused", after=" ")
    session.expect(LEAVE, after="q")
    assert session.process.wait() == 0


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_restores_the_terminal(show, name):
    session = show("blinker", "--paused")
    session.expect("generation 0")
    session.process.send_signal(getattr(signal, name))
    assert "Traceback" not in session.expect(LEAVE)
    assert session.process.wait() == 128 + getattr(signal, name)
    assert session.is_restored


def test_suspending_gives_the_terminal_back_and_keys_work_beside_a_piped_pattern(show, tmp_path):
    named("blinker").save(tmp_path / "blinker.rle")
    with (tmp_path / "blinker.rle").open() as file:
        session = show("-", "--paused", stdin=file)
    session.expect("generation 0")
    session.process.send_signal(signal.SIGTSTP)
    session.expect(LEAVE)
    os.waitpid(session.process.pid, os.WUNTRACED)
    assert session.is_restored
    session.process.send_signal(signal.SIGCONT)
    session.expect("generation 0")
    session.expect("generation 1", after="n")


def test_watching_in_a_terminal_shows_every_board_upright(monkeypatch, capsys):
    waits = []
    monkeypatch.setattr(watching, "_has_windows", lambda: False)
    monkeypatch.setattr(watching.time, "sleep", waits.append)
    monkeypatch.setattr(watching.time, "monotonic", lambda: 0)
    watching.watch(iter(BOARDS), tick=1000)
    assert capsys.readouterr().out.splitlines() == [
        *["┌───┐", "│▀▀ │", "└───┘", "generation 0, population 2"],
        *["┌───┐", "│  ▄│", "└───┘", "generation 1, population 1"],
    ]
    assert waits == [0, 1000]


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_watching_in_a_figure_shows_every_board_upright(monkeypatch):
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    assert not watching._has_windows()
    monkeypatch.setattr(watching, "_has_windows", lambda: True)
    seen = []

    def boards():
        for board in BOARDS:
            yield board
            axes = pyplot.gca()
            assert axes.yaxis_inverted()
            seen.append((axes.images[0].get_array()[8::16, 8::16, 0] < 128).tolist())

    watching.watch(boards(), tick=0.01)
    pyplot.close()
    assert seen == [board.tolist() for board in BOARDS]


def test_watching_in_a_notebook_updates_one_output(monkeypatch):
    display = pytest.importorskip("IPython.display")
    shown = []

    class Output:
        def __init__(self, bundle, **_):
            shown.append((self, bundle["text/html"]))

        update = __init__

    monkeypatch.setattr(display, "display", Output)
    monkeypatch.setattr(watching, "in_notebook", lambda: True)
    watching.watch(BOARDS, tick=0)
    (first, _), (second, html) = shown
    assert first is second
    assert "generation 1, population 1" in html


def test_an_array_is_drawn_in_the_means_of_its_cells():
    shares = np.kron([[0, 0.25, 0.5, 0.75, 1]], np.ones((4, 2)))
    view = TextView.in_blocks(Box(0, 0, 10, 4), 6, 9)
    assert view.shaded(shares) == [" ░▒▓█"]
    red_over_blue = np.array([[[255, 0, 0]] * 2, [[0, 0, 255]] * 2], np.uint8)
    assert TextView(0, 0, 3, 1, 0).coloured(red_over_blue) == [
        "\x1b[38;5;196;48;5;21m▀▀\x1b[38;5;16;48;5;16m▀\x1b[0m"
    ]


def test_an_array_plays_with_its_own_edges(show, tmp_path):
    np.save(tmp_path / "row.npy", np.arange(20) == 0)
    session = show(str(tmp_path / "row.npy"), "--rule", "Rule 90", "--boundary", "dead", "--paused")
    session.expect("generation 0  population 1")
    session.expect("generation 1  population 1", after="n")
    session.expect("generation 2  population 2", after="vn")
