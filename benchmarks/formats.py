"""Reading and writing files, beside bgolly.

bgolly cannot only write, so its writing is a run that reads and writes, less one that reads.
"""

import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import median_seconds, print_machine, print_table, seconds

import lifelab

SIDES = (4096, 12953)  # The second has ten times the cells.


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run_bgolly(*arguments: object) -> None:
    subprocess.run(["bgolly", "-m", "0", *map(str, arguments)], capture_output=True, check=True)


def bgolly_seconds(path: Path, soup: lifelab.Pattern, repeats: int) -> tuple[float, float]:
    """Return bgolly's times to read and to write, once it is seen to give our cells back."""
    copy = path.with_name("copy.rle")
    reading, both = [], []
    for _ in range(repeats):
        copy.unlink(missing_ok=True)
        reading.append(seconds(lambda: run_bgolly(path)))
        both.append(seconds(lambda: run_bgolly("-o", copy, path)))
    assert lifelab.load(copy).translate(*soup.bounding_box[:2]) == soup
    read = sorted(reading)[repeats // 2]
    return read, sorted(both)[repeats // 2] - read


def soup_rows(side: int, folder: Path) -> Iterator[list[object]]:
    soup, path = lifelab.soup(side, side, seed=1), folder / "soup.rle"
    repeats = 3 if side < 5000 else 1
    jobs = {"write": lambda: soup.save(path), "read": lambda: lifelab.load(path)}
    ours = {name: median_seconds(job, repeats) for name, job in jobs.items()}
    assert lifelab.load(path) == soup
    theirs = {}
    if shutil.which("bgolly"):
        theirs["read"], theirs["write"] = bgolly_seconds(path, soup, repeats)
    for name, job in jobs.items():
        peer = [f"{theirs[name]:.2f}", f"{ours[name] / theirs[name]:.2f}"] if theirs else ["", ""]
        sizes = [f"{size / 1e6:.0f}" for size in (path.stat().st_size, peak_bytes(job))]
        yield [f"{name} {side} x {side}", f"{ours[name]:.2f}", *peer, *sizes]


def small_rows() -> Iterator[list[object]]:
    texts = {
        "a glider": "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
        "two gliders 10^15 cells apart": f"bo$2bo$3o{10**15}${10**15}bo${10**15 + 1}bo$3o!",
    }
    for name, text in texts.items():
        yield [name, f"{1000 * median_seconds(lambda text=text: lifelab.loads(text)):.2f}"]


def main() -> None:
    print_machine()
    sides = [int(side) for side in sys.argv[1:]] or SIDES
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["A 30% soup as RLE", "Seconds", "bgolly", "Ours / bgolly", "File, MB", "Peak, MB"],
            (row for side in sides for row in soup_rows(side, Path(folder))),
        )
    print_table(["Loading", "Milliseconds"], small_rows())


if __name__ == "__main__":
    main()
