"""A curve of populations on the plane, beside `bgolly -i 1`, which prints the same numbers.

Run `python benchmarks/curves.py`. The first column of times leaves out start-up and reading the
file, as Golly's does; the second is a whole new process, which has to load Numba.
"""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import measured_process, median_seconds, print_machine, print_table

import lifelab

CASES = [
    ("Gosper gun", lifelab.named("gosper-gun"), 10_000, "QuickLife"),
    ("acorn", lifelab.named("acorn"), 10_000, "QuickLife"),
    ("soup 1024", lifelab.soup(1024, 1024, seed=1), 5000, "QuickLife"),
    ("Brian's Brain soup 100", lifelab.soup(100, 100, seed=1, rule="/2/3"), 500, "Generations"),
]


def bgolly_curve(path: Path, steps: int, algorithm: str) -> tuple[list[int], float]:
    """Return the populations, and the median seconds less those of loading."""
    command = ["bgolly", "-a", algorithm, "-M", 4000, "-i", 1, "-m"]
    runs = [measured_process([*command, steps, path]) for _ in range(3)]
    loading = min(measured_process([*command, 0, path])[1] for _ in range(3))
    rows = (line.replace(",", "").partition(": ") for line in runs[0][0].splitlines())
    curve = [int(population) for generation, _, population in rows if generation.isdigit()]
    return curve, statistics.median(seconds for _, seconds, _ in runs) - loading


def rows(path: Path) -> Iterator[list[str]]:
    for name, pattern, steps, algorithm in CASES:
        pattern.save(path)
        expected, golly = bgolly_curve(path, steps, algorithm)
        job = partial(lifelab.populations, pattern, steps, by_state=pattern.rule.states > 2)
        curve = job()
        assert (curve if curve.ndim == 1 else curve.sum(axis=1)).tolist() == expected
        warm = median_seconds(job)
        program = f"import lifelab; lifelab.populations(lifelab.load({str(path)!r}), {steps})"
        cold = measured_process([sys.executable, "-c", program])[1]
        times = (f"{seconds:.3f}" for seconds in (warm, cold, golly))
        yield [name, f"{steps:,}", *times, f"{golly / warm:.1f}"]


if __name__ == "__main__":
    print_machine()
    headings = ["pattern", "steps", "lifelab s", "new process s", "bgolly s", "bgolly / lifelab"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(headings, rows(Path(folder, "start.rle")))
