"""How long a user waits: for the one compile, for a later start, and for Ctrl-C to answer."""

import os
import shutil
import signal
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from harness import GOLLY_PATTERNS, LIFELAB, measured_process, print_machine, print_table

import lifelab

COMMANDS = [
    "run gosper-gun --steps 1e12",
    "run soup:512x512 --seed 1 --rule B36/S23 --steps 1e9",
    "census acorn",
]
Row = tuple[object, ...]


def starts(command: str) -> Row:
    """Time a command in a copy of the package that has no compiled kernels, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        package, caches = Path(lifelab.__file__).parent, shutil.ignore_patterns("*.kernel")
        shutil.copytree(package, Path(folder, "lifelab"), ignore=caches)
        with mock.patch.dict(os.environ, PYTHONPATH=folder, XDG_CACHE_HOME=folder):
            first, *later = (measured_process([*LIFELAB, *command.split()])[1] for _ in range(6))
    return f"`lifelab {command}`", f"{first:.1f}", f"{statistics.median(later):.2f}"


def interrupted(simulation: lifelab.Simulation, after: float) -> float:
    """Return the seconds from a Ctrl-C to the KeyboardInterrupt."""
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    due = time.perf_counter() + after
    timer.start()
    try:
        simulation.advance(2**60)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise AssertionError("the run ended by itself")


def answers() -> Iterator[Row]:
    novelty = next(GOLLY_PATTERNS.rglob("unlimited-novelty*"))
    for engine, label, pattern in [
        ("dense", "32768 x 32768 soup", lifelab.soup(32768, 32768, rule="B3/S23:T", seed=0)),
        ("tiles", "8192 x 8192 soup", lifelab.soup(8192, 8192, seed=0)),
        ("hashlife", "unlimited-novelty", lifelab.load(novelty)),
    ]:
        simulation = lifelab.Simulation(pattern, engine=engine)
        simulation.advance(1)
        delays = [interrupted(simulation, 0.3 + 0.013 * turn) for turn in range(20)]
        yield engine, label, f"{statistics.median(delays):.3f}", f"{max(delays):.3f}"


if __name__ == "__main__":
    print_machine()
    print_table(["Command", "First time, s", "Later, s"], map(starts, COMMANDS))
    print_table(["Ctrl-C in", "Pattern", "Median, s", "Longest of 20, s"], answers())
