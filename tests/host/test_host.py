"""What lifelab keeps on disk and asks of the machine holds under damage, upgrades and limits."""

import os
import signal
import subprocess
import sys
from concurrent.futures import Future
from threading import Timer
from types import SimpleNamespace

import numpy as np
import pytest
from shell import lifelab

from lifelab import LifelabError
from lifelab._host import jit, kernel_cache, limits, loading, memory, numba_internals, threads
from lifelab._host.columns import in_columns

KERNELS = """
from lifelab._host.jit import helper, kernel, trailing_zeros

@helper
def place(word):
    return trailing_zeros(word)

@kernel
def answer(word):
    return place(word) + {}
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Give a function that imports a kernel as a new process would, from a file that adds 40."""
    source = tmp_path / "sample.py"
    source.write_text(KERNELS.format(40))
    monkeypatch.setattr(jit.numba.config, "CACHE_DIR", "")

    def load(*, started=float("inf")):
        monkeypatch.setattr(kernel_cache, "STARTED", started)
        monkeypatch.setitem(sys.modules, "sample", module := type(sys)("sample"))
        module.__file__ = str(source)
        kernel_cache.edition.cache_clear()
        exec(compile(source.read_text(), source, "exec"), vars(module))
        return module.answer

    return load


def outcome(kernel):
    return kernel(4), "kept" if kernel.stats.cache_hits else "compiled"


def test_a_damaged_kernel_is_compiled_again(imported, tmp_path):
    assert outcome(imported()) == (42, "compiled")
    [file] = tmp_path.rglob("*.kernel")
    good = file.read_bytes()
    flipped = good[:999] + bytes([good[999] ^ 1]) + good[1000:]
    for damaged in flipped, good[:500] + bytes(4096) + good[4596:], good[:-1], b"":
        file.write_bytes(damaged)
        assert outcome(imported()) == (42, "compiled")
        assert outcome(imported()) == (42, "kept")


def test_an_upgrade_under_a_live_process_leaves_no_old_code_behind(imported, tmp_path):
    old = imported()
    (tmp_path / "sample.py").write_text(KERNELS.format(50))
    assert outcome(old) == (42, "compiled")
    assert outcome(imported()) == (52, "compiled")


def test_nothing_is_kept_if_the_source_changed_while_lifelab_was_loading(imported, tmp_path):
    assert outcome(imported(started=0)) == (42, "compiled")
    assert not any(tmp_path.rglob("*.kernel"))


@pytest.mark.parametrize("private", ["_rebuild", "_reduce"])
def test_a_change_in_numbas_private_calls_costs_only_a_compile(private, imported, monkeypatch):
    monkeypatch.delattr(f"numba.core.compiler.CompileResult.{private}")
    assert outcome(imported()) == outcome(imported()) == (42, "compiled")


@pytest.fixture
def untried(monkeypatch):
    """Pretend that Numba is a later one, with none of the private parts that lifelab knows."""
    monkeypatch.setattr(numba_internals, "_NEWEST_TRIED", (0, 1))
    for name in "kernel", "helper":
        monkeypatch.delattr(numba_internals, name)


def test_an_untried_numba_keeps_kernels_in_its_own_way(imported, untried, tmp_path):
    assert outcome(imported()) == (42, "compiled")
    assert outcome(imported()) == (42, "kept")
    (tmp_path / "helpers.py").write_text("# Numba would not see a change here.")
    assert outcome(imported()) == (42, "compiled")
    assert not any(tmp_path.rglob("*.kernel"))


UNTRIED = """
import sys, lifelab, numpy
from typing import NamedTuple
from lifelab._host import jit, numba_internals, structs
numba_internals._NEWEST_TRIED = 0, 1

@structs.struct
class Holder(NamedTuple):
    numbers: numpy.ndarray

@jit.kernel
def first(holder):
    return holder.numbers[0]

holder = Holder(numpy.arange(7, 9))
before = sys.getrefcount(holder.numbers)
print(first(holder), first(holder), sys.getrefcount(holder.numbers) - before)
for engine in "tiles", "hashlife":
    print(lifelab.named("acorn").evolve(5206, engine=engine).population)
"""


@pytest.mark.slow
def test_the_engines_run_on_numbas_public_api_alone(tmp_path):
    settings = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", UNTRIED], env=settings, text=True)
    assert printed.split() == ["7", "7", "0", "633", "633"]


@pytest.mark.skipif(sys.platform != "linux", reason="sets the cache folder as Linux does")
def test_a_read_only_installation_uses_the_users_cache(imported, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "__pycache__").touch()  # Permissions do not stop root, but this does.
    assert [outcome(imported())[1] for _ in range(2)] == ["compiled", "kept"]
    assert any(tmp_path.glob("cache/lifelab/*/*.kernel"))


def test_kernels_are_compiled_even_where_numba_is_told_not_to(imported, monkeypatch):
    monkeypatch.setattr(jit.numba.config, "DISABLE_JIT", 1)
    assert outcome(imported()) == (42, "compiled")
    assert jit.numba.config.DISABLE_JIT == 1


def test_the_working_clock_leaves_out_compiling(monkeypatch):
    now = SimpleNamespace(perf_counter=lambda: seconds)
    monkeypatch.setattr(loading, "time", now)
    monkeypatch.setattr(loading, "_seconds_loading", 0)
    seconds = 1
    with loading.off_the_clock(), loading.off_the_clock():
        seconds = 11
    seconds = 13
    assert loading.working_clock() == 3


def test_a_failed_allocation_is_a_lifelab_error():
    with pytest.raises(LifelabError, match="ran out of memory"), memory.memory_errors():
        np.zeros(2**60, np.uint8)


@pytest.fixture
def fresh_limits():
    def forget():
        limits.machine_memory.cache_clear()
        limits.cpu_quota.cache_clear()

    forget()
    yield
    forget()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
def test_a_containers_limits_are_read_from_its_files(fresh_limits, tmp_path, monkeypatch, request):
    import proclimits

    files = {
        "cgroup": "0::/job",
        "mountinfo": f"30 20 0:26 / {tmp_path} rw - cgroup2 cgroup2 rw",
        "cgroup.controllers": "cpu memory",
        "job/cgroup.controllers": "cpu memory",
        "job/memory.max": 150_000_000,
        "job/memory.current": 1000,
        "job/memory.stat": "inactive_file 0",
        "job/cpu.max": "50000 100000",
        "job/cpu.stat": "usage_usec 0",
    }
    (tmp_path / "job").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    for name in "cgroup", "mountinfo":
        monkeypatch.setattr(f"proclimits._cgroup._PROC_SELF_{name.upper()}", tmp_path / name)
    proclimits.clear_cache()
    request.addfinalizer(proclimits.clear_cache)
    assert (limits.cpu_quota(), threads.core_count()) == (0.5, 1)
    with pytest.raises(LifelabError, match="needs 101 MB of memory, and the limit is 100 MB"):
        memory.require_memory(101_000_000, "this", "ask for less")


def test_limits_that_cannot_be_read_stop_nothing(fresh_limits, monkeypatch):
    monkeypatch.setitem(sys.modules, "proclimits", None)
    assert limits.cpu_quota() is None
    assert threads.core_count() >= 1
    assert (memory.fits(10**9), memory.fits(10**15)) == (True, False)


def test_a_wait_in_spells_gives_a_late_result_or_the_jobs_own_timeout(monkeypatch):
    monkeypatch.setattr(threads, "_LONGEST_WAIT", 0.001)
    late, failed = Future(), Future()
    Timer(0.02, late.set_result, [5]).start()
    assert threads.result_of(late) == 5
    Timer(0.02, failed.set_exception, [TimeoutError("its own")]).start()
    with pytest.raises(TimeoutError, match="its own"):
        threads.result_of(failed)


def test_columns_keep_text_as_it_is(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    rows = [("1", "", "[bold]:smile:", "x" * 500), ("100", "", "\u65e5\u672c", "y")]
    assert in_columns(rows, right=[0]).split("\n") == [
        "    1  [bold]:smile:  " + "x" * 500,
        "  100  \u65e5\u672c           y",
    ]


def test_a_picture_sent_to_a_file_is_utf_8_in_any_locale():
    settings = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    printed = lifelab("show", "glider", env=settings).stdout
    assert "?" not in printed
    assert not printed.isascii()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_sigterm_during_a_save_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "kept").write_text("precious")
    program = (
        "import signal; from lifelab._host.files import write_whole\n"
        "with write_whole('kept'): signal.raise_signal(signal.SIGTERM)"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGTERM
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
