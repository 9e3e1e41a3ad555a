"""Threads that load or outlive each other never hang, and a save never throws work away."""

import os
import signal
import subprocess
import sys
import time
import weakref
from concurrent.futures import Executor, Future
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import lifelab
from lifelab._host import files
from lifelab._host.threads import Threads

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def python(program, **options):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


IMPORT_EVERYTHING = """
import contextlib, importlib, pkgutil
import lifelab

class Watched(contextlib.nullcontext):
    def __enter__(self):
        print(module.name, "takes the lock")

lifelab._loading = lifelab._host.loading.loading = Watched()
for module in pkgutil.walk_packages(lifelab.__path__, "lifelab."):
    if module.name.startswith(("lifelab.__main__", "lifelab._models.")):
        continue  # These are programs that use lifelab, as a user's would.
    with contextlib.suppress(ModuleNotFoundError):  # It needs an extra.
        importlib.import_module(module.name)
print("imported")
"""


def test_no_module_waits_for_the_loading_lock_as_it_is_imported():
    done = python(IMPORT_EVERYTHING)
    assert done.stdout == "imported\n", done.stderr


def test_code_that_is_loading_may_load_more():
    program = "from lifelab._host.loading import *\nwith off_the_clock(): preload('colorsys')"
    assert python(program).returncode == 0


OUTLIVING = """
import threading

def work():
    threading.main_thread().join()
    import lifelab
    soup = lifelab.soup(1024, 1024, seed=1, rule="B3/S23:T1024,1024")
    print(soup.evolve(64, threads=2) == soup.evolve(64, threads=1))
    print(lifelab.identify(lifelab.named("glider")).name)
    print(lifelab.search(20, seed="a", threads=2).soups)

threading.Thread(target=work).start()
"""


def test_a_thread_works_on_after_the_main_thread_has_ended():
    done = python(OUTLIVING)
    assert done.stdout.split() == ["True", "Glider", "20"], done.stderr


def test_threads_hand_back_errors_and_keep_nothing_alive():
    with Threads(2, "test") as threads:
        assert list(threads.map(abs, range(-9, 0))) == list(range(9, 0, -1))
        with pytest.raises(ZeroDivisionError):
            threads.submit(divmod, 1, 0).result()
        board = np.zeros(3)
        held = weakref.ref(board)
        threads.submit(len, board).result()
        del board
    assert held() is None


def test_a_search_finds_the_workers_that_join_later(monkeypatch):
    search = import_module("lifelab._analysis.search")
    clock, queue, longest = [0.0], [], {}

    class Simulated(Future):
        def done(self):
            return True

        def result(self):
            workers = 1 if clock[0] < 5 else 300
            longest[workers] = max(longest.get(workers, 0), len(queue))
            clock[0] += 0.2 / min(workers, len(queue))
            return SimpleNamespace(settled=range(queue.pop(0))), 0.2

    class Cluster(Executor):
        def submit(self, function, plan, first, count, stop):
            queue.append(count)
            return Simulated()

    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    batches = search._batches(None, 0, 5000, Cluster(), 1, None)
    assert sum(len(batch.settled) for batch in batches) == 5000
    assert longest[1] <= 8
    assert 300 <= longest[300] <= 1500


def refuse_renames(monkeypatch, refused):
    replace = Path.replace

    def refusing(draft, target):
        if refused(target):
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)


@pytest.mark.parametrize("every_rename", [False, True])
def test_a_result_that_cannot_take_its_place_is_kept(every_rename, tmp_path, monkeypatch):
    target, glider = tmp_path / "run.rle", lifelab.named("glider")
    target.write_text("open elsewhere")
    refuse_renames(monkeypatch, lambda path: every_rename or path == target)
    with pytest.raises(lifelab.LifelabError, match="Access is denied; the result is kept") as error:
        glider.save(target)
    monkeypatch.undo()
    kept = Path(str(error.value).rpartition("kept as ")[2])
    monkeypatch.setattr(files, "_has_ended", lambda process: True)
    files._remove_abandoned.__wrapped__(tmp_path)
    assert lifelab.loads(kept.read_text()) == glider
    assert target.read_text() == "open elsewhere"


def test_saves_that_keep_failing_leave_only_the_latest(tmp_path, monkeypatch):
    refuse_renames(monkeypatch, lambda path: path.name == "run.rle")
    for steps in range(3):
        with pytest.raises(lifelab.LifelabError):
            lifelab.named("glider").evolve(steps).save(tmp_path / "run.rle")
    assert [lifelab.load(path).generation for path in tmp_path.iterdir()] == [2]


@posix
def test_a_later_save_clears_only_the_drafts_that_are_abandoned(tmp_path):
    start = "import signal; from lifelab._host.files import write_whole\nwith write_whole('a'): "
    assert python(start + "signal.raise_signal(9)", cwd=tmp_path).returncode == -signal.SIGKILL
    (killed,) = tmp_path.iterdir()
    recent, ancient = tmp_path / ".lifelab-elsewhere.tmp", tmp_path / ".lifelab-0123456789ab.tmp"
    recent.touch()
    ancient.touch()
    os.utime(ancient, (time.time() - 1e6,) * 2)
    with files.write_whole(tmp_path / "b") as file:
        file.write(b"in hand")
        assert not killed.exists()
        assert python(start + "pass", cwd=tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [recent.name, "a", "b"]


ULIMIT = """
import resource
resource.setrlimit(resource.{0}, (1500 * 10**6, resource.getrlimit(resource.{0})[1]))
import lifelab
try:
    lifelab.named("glider").to_numpy((0, 0, 35_000, 35_000))
except lifelab.LifelabError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_ulimit_is_a_limit_on_memory(limit):
    done = python(ULIMIT.format(limit), env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    assert "needs 1.53 GB of memory, and the limit is" in done.stdout, done.stderr
    assert " MB; ask for a part" in done.stdout
