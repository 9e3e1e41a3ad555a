"""What each use of Numba's private parts gains: processor seconds with all, and without each.

    python benchmarks/numba_internals.py [WITHOUT ...]

Each row compiles HashLife and the tiles from nothing, starts again from the cache, and runs them.
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

# How to take each away.
WITHOUT = {
    "nothing": "",
    "stop-at-ir": "internals._stop_at_ir = lambda *_: None",
    "optimise-once": "internals._optimise_once = lambda _: None",
    "remembered-typing": "internals._RememberedTyping = lambda context: context",
    "fewer-passes": "internals._NEEDLESS = ()",
    "widening": "internals._widened = lambda kind: kind",
    "no-counts": "internals._OPTIONS['_nrt'] = True",
    "no-c-wrapper": "internals._OPTIONS['no_cfunc_wrapper'] = False",
    "everything": "internals.is_tried = lambda: False",
}
JOB = """
from time import process_time
import lifelab
from lifelab._host import numba_internals as internals
{}
def seconds(pattern, steps):
    start = process_time()
    for engine in "hashlife", "tiles":
        pattern.evolve(steps, engine=engine, threads=1)
    return process_time() - start
print(seconds(lifelab.named("acorn"), 5000), seconds(lifelab.soup(256, 256, seed=1), 5000))
"""


def main():
    print("| Without | First start | Later start | Run |\n|---|---|---|---|")
    for name in sys.argv[1:] or WITHOUT:
        with TemporaryDirectory() as cache:
            command = [sys.executable, "-c", JOB.format(WITHOUT[name])]
            settings = {**os.environ, "NUMBA_CACHE_DIR": cache}
            first, later = (subprocess.check_output(command, env=settings).split() for _ in "12")
        figures = (f"{float(each):.2f}" for each in (first[0], *later))
        print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
