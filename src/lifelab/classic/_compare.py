"""Race the classic programs, lifelab's engine and Golly on one torus, and check that they agree."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np

from lifelab._arrays import evolve
from lifelab._cells.states import States
from lifelab._errors import LifelabError, whole_number
from lifelab._host.files import StrPath, write_whole
from lifelab._host.memory import require_memory
from lifelab._pattern import Pattern
from lifelab._sources import load
from lifelab.classic import _programs
from lifelab.classic._boards import random_board

T = TypeVar("T")

ENGINE = "lifelab"
PROGRAMS: dict[str, tuple[str, Callable[[States, int], States]]] = {
    # Naming the engine keeps it from skipping the generations of a board that has settled.
    ENGINE: ("compiled bit-parallel kernel", partial(evolve, engine="dense", threads=1)),
    "life_game": ("eight rotations, update rules", _programs.life_game),
    "bowl_of_cherries": ("pairs rewritten by rules", _programs.bowl_of_cherries),
    "obla_de_obla_da": ("512-entry table", _programs.obla_de_obla_da),
    "wl_life": ("weighted rule 224", _programs.wl_life),
    "morph_life": ("three morph calls", _programs.morph_life),
}

_BYTES_PER_CELL = 64  # morph_life holds several boards of floats.
_REPEATS, _ENOUGH_SECONDS = 5, 0.5


class Timing(NamedTuple):
    """One program's part in the race."""

    name: str
    method: str
    seconds: float
    population: int
    agrees: bool  # with lifelab's engine, cell for cell


def race(size: int, steps: int, seed: int) -> Iterator[Timing]:
    """Return the timings, the engine's first, each as it finishes. All run on one thread."""
    size, steps = whole_number(size, "size", least=1), whole_number(steps, "steps", least=1)
    require_memory(size * size * _BYTES_PER_CELL, "the comparison", "use a smaller size")
    board = random_board(size, size, 0.5, seed)
    expected = evolve(board, steps)  # This also compiles the kernel, outside the timing.
    for name, (method, program) in PROGRAMS.items():
        result, seconds = _timed(partial(program, board, steps))
        yield Timing(name, method, seconds, int(result.sum()), np.array_equal(result, expected))
    if bgolly := shutil.which("bgolly"):
        yield _golly_timing(bgolly, board, steps, expected)


def _golly_timing(bgolly: str, board: States, steps: int, expected: States) -> Timing:
    with TemporaryDirectory() as folder:
        start, end = Path(folder, "start.rle"), Path(folder, "end.rle")
        Pattern.from_numpy(board, rule="B3/S23:T").save(start)

        def run(generations: int) -> str:
            options = ["-a", "QuickLife", "-q", "-q", "-m", str(generations), "-o", end.name]
            return _output([bgolly, *options, start.name], folder)

        _, overhead = _timed(partial(run, 0))
        banner, seconds = _timed(partial(run, steps))
        result = load(end, rule="B3/S23")
    version = re.search(r"bgolly (\d[\d.]*)", banner)
    method = f"Golly {version[1]} QuickLife" if version else "Golly QuickLife"
    if seconds > 2 * overhead:
        seconds -= overhead
    else:  # The difference would be mostly noise.
        method += ", with start-up"
    # bgolly's output has no position, so the two are compared within their bounding boxes.
    agrees = np.array_equal(result.to_numpy(), Pattern.from_numpy(expected).to_numpy())
    return Timing("bgolly", method, seconds, result.population, agrees)


def _output(command: list[str], folder: str) -> str:
    """Return all that a program prints, or raise an error that quotes its last line."""
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise LifelabError(f"cannot run {command[0]}: {error.strerror}") from error
    text = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        last_line = text.strip().rpartition("\n")[2]
        raise LifelabError(f"{command[0]} failed with status {done.returncode}: {last_line}")
    return text


def _timed(job: Callable[[], T]) -> tuple[T, float]:
    """Return a job's result and its best time; a short job is run several times."""
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _ENOUGH_SECONDS:
        start = perf_counter()
        result = job()
        times.append(perf_counter() - start)
    return result, min(times)


def plot(timings: list[Timing], title: str, path: StrPath) -> None:
    """Write a chart of the times as a PNG file."""
    from matplotlib.figure import Figure

    figure = Figure((7, 3.5), layout="constrained")
    axes = figure.subplots()
    seconds = [timing.seconds for timing in timings]
    bars = axes.barh([timing.name for timing in timings], seconds, log=True)
    axes.bar_label(bars, [f"{time:.3g} s" for time in seconds], padding=3)
    axes.set(title=title, xlabel="seconds (logarithmic scale; shorter is faster)")
    axes.set_xlim(min(seconds) / 3, max(seconds) * 5)
    axes.invert_yaxis()
    with write_whole(path) as file:
        figure.savefig(file, format="png", dpi=150)
