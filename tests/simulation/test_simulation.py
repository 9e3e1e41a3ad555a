"""A Simulation stays whole and usable, whatever stops it."""

import os
import signal
import subprocess
import sys
import threading
from _thread import interrupt_main

import pytest
from reference import assert_evolved

from lifelab import LifelabError, Rule, Simulation, named, soup
from lifelab._host.interrupts import interrupts_allowed, interrupts_held


def test_advance_mutates_and_earlier_patterns_stay():
    start = soup(40, 30, rule="B3/S23:T", seed=1)
    simulation = Simulation(start)
    assert simulation.advance(5) is None
    fifth = simulation.pattern
    simulation.advance(6)
    assert_evolved(fifth, start, 5)
    assert_evolved(simulation.pattern, start, 11)
    assert simulation.population == simulation.pattern.population
    assert start == soup(40, 30, rule="B3/S23:T", seed=1)


def test_frames_include_both_ends():
    glider = named("glider")
    frames = list(Simulation(glider).frames(10, every=4))
    assert [frame.generation for frame in frames] == [0, 4, 8, 10]
    assert frames[2] == glider.translate(2, 2)
    assert frames[-1].name == glider.name


def test_steps_may_be_a_float_that_is_exact():
    assert named("block").evolve(1e18).generation == 10**18
    with pytest.raises(LifelabError, match="write it as an int"):
        named("block").evolve(1e23)


@pytest.mark.parametrize("steps", [-1, 0.5, "3", None, True, pytest.param(-(10**5000), id="huge")])
def test_bad_steps_are_refused_at_the_call(steps):
    simulation = Simulation(named("glider"))
    for method in (simulation.advance, simulation.frames):
        with pytest.raises(LifelabError, match="steps"):
            method(steps)
    assert simulation.generation == 0


@pytest.mark.parametrize("grid", ["T1000000000,1000000000", "K2000000000,3"])
def test_a_grid_too_large_for_memory_is_refused(grid):
    grid = Rule(f"B3/S23:{grid}").grid
    block = named("block").translate(grid.left, grid.top)
    corners = block | block.translate(grid.width - 2, grid.height - 2)
    with pytest.raises(LifelabError, match="memory"):
        Simulation(corners.with_rule(f"B3/S23:{grid}"), memory=10**10)


@pytest.mark.parametrize(
    ("rule", "engine"),
    [("B34/S34:T", "auto"), *(("B34/S34", name) for name in ("auto", "tiles", "hashlife"))],
)
def test_ctrl_c_leaves_a_whole_generation(rule, engine):
    start = soup(1500 if ":" in rule else 100, 1500 if ":" in rule else 100, rule=rule, seed=1)
    simulation = Simulation(start, engine=engine)
    for delay in (0.011, 0.07, 0.1):
        timer = threading.Timer(delay, interrupt_main)
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            simulation.advance(10**15)
        simulation.advance(1)
    assert simulation.pattern == start.evolve(simulation.generation, engine="dense")


def test_a_held_interrupt_comes_after_the_block():
    done, handler = [], signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), interrupts_held():  # noqa: PT012
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is handler


def test_an_interrupt_never_cuts_llvmlite_short():
    done = []
    names = {"__name__": "llvmlite.binding.module", "signal": signal, "done": done}
    with pytest.raises(KeyboardInterrupt), interrupts_held(), interrupts_allowed():
        exec("signal.raise_signal(signal.SIGINT); done.append(True)", names)
    assert done


def test_a_held_interrupt_does_not_wait_for_a_part_that_allows_it():
    done = []
    with pytest.raises(KeyboardInterrupt), interrupts_held():  # noqa: PT012
        signal.raise_signal(signal.SIGINT)
        with interrupts_allowed():
            done.append(True)
    with interrupts_allowed():  # Nothing is left over.
        assert not done


FORK_WHILE_LOADING = """
import os, signal, sys, threading, time
import lifelab

def run():
    return [lifelab.named("acorn").evolve(99, engine=name) for name in ("hashlife", "dense")]

threading.Thread(target=run).start()
while "numba" not in sys.modules:
    time.sleep(0.001)
if not (child := os.fork()):
    signal.alarm(120)
    os._exit(len(set(run())) - 1)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""

CTRL_C_WHILE_LOADING = """
import signal, sys, threading
import lifelab

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "numba.core.decorators" and not sent:
        sent.append(True)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

acorn, sent = lifelab.named("acorn"), []
simulation = lifelab.Simulation(acorn)
sys.addaudithook(interrupt)
try:
    simulation.advance(10**9)
except KeyboardInterrupt:
    simulation.advance(10**9)
import numba
assert sent and numba.core.config
assert simulation.generation == 10**9 and simulation.population == 633
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this needs fork and signals to threads")
@pytest.mark.parametrize(
    "script", [FORK_WHILE_LOADING, CTRL_C_WHILE_LOADING], ids=["fork", "ctrl-c"]
)
def test_nothing_is_left_half_loaded(script):
    subprocess.run([sys.executable, "-c", script], check=True)
