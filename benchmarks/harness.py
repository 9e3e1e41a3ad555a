"""What the benchmarks share: timing, the peers, and Markdown tables."""

import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

GOLLY_PATTERNS = Path(os.environ.get("GOLLY_PATTERNS", "/usr/share/golly/Patterns"))
LIFELAB = [sys.executable, "-m", "lifelab"]


def seconds(job: Callable[[], object]) -> float:
    """Return the time that one call takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time of several calls."""
    return statistics.median(seconds(job) for _ in range(repeats))


def seconds_in_turn(jobs: Sequence[Callable[[], object]], rounds: int) -> list[tuple[float, ...]]:
    """Return each job's times. They take turns, so that all meet the same noise."""
    return list(zip(*([seconds(job) for job in jobs] for _ in range(rounds)), strict=True))


def best_seconds(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Return each job's least time."""
    return list(map(min, seconds_in_turn(jobs, rounds)))


def measured_process(command: Sequence[object]) -> tuple[str, float, int]:
    """Run a program to its end. Return its output, its seconds and its peak memory in bytes."""
    # A child starts with its parent's peak, so a small parent stands between us and the program.
    parent = [sys.executable, "-S", "-c", _MEASURING_PARENT, *map(str, command)]
    printed = subprocess.run(parent, stdout=subprocess.PIPE, text=True, check=True).stdout
    output, elapsed, peak = printed.rsplit(" ", 2)
    return output, float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024)


_MEASURING_PARENT = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, end="")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def bgolly(path: Path, steps: int, algorithm: str = "QuickLife") -> tuple[int, float, int]:
    """Return bgolly's population, its seconds less those of loading, and its peak bytes."""
    command = ["bgolly", "-a", algorithm, "-M", 4000, path]
    _, loading, _ = measured_process([*command[:-1], "-m", 0, path])
    output, elapsed, peak = measured_process([*command[:-1], "-m", steps, "-i", steps, path])
    return int(output.split()[-1].replace(",", "")), elapsed - loading, peak


def roll_step(board: np.ndarray) -> np.ndarray:
    """Return one generation of Life on a torus, by the usual NumPy snippet, in bytes."""
    shifts = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    count = sum(np.roll(board, shift, (0, 1)) for shift in shifts)
    return ((count == 3) | (board == 1) & (count == 2)).view(np.uint8)


def random_board(*shape: int, seed: int = 0) -> np.ndarray:
    """Return a 30% soup."""
    return (np.random.default_rng(seed).integers(10, size=shape, dtype=np.uint8) < 3).view(np.uint8)


def print_machine(golly: str = "bgolly") -> None:
    """Print the hardware and the versions that the figures depend on."""
    from llvmlite import binding

    from lifelab._compiler.targets import host_target
    from lifelab._host.threads import core_count

    parts = [f"Python {platform.python_version()}"]
    parts += [f"{name} {version(name)}" for name in ("numpy", "llvmlite", "numba")]
    if shutil.which(golly):
        banner = subprocess.run([golly], capture_output=True, text=True, check=False)
        parts += re.findall(r"bgolly [\d.]+", banner.stdout + banner.stderr)[:1]
    processor = f"{core_count()} cores of {binding.get_host_cpu_name()} ({host_target().name})"
    print(f"{processor}; {', '.join(parts)}\n")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("|", " | ".join(headings), "|")
    print("|" + "---|" * len(headings), flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
