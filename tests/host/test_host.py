"""What lifelab keeps on disk and asks of the machine holds under damage, upgrades and limits."""

import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest

from lifelab import LifelabError
from lifelab._host import jit, kernel_cache, loading, memory, pipelines, threads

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


def test_an_untried_numba_compiles_helpers_in_its_own_way(imported, monkeypatch):
    monkeypatch.setattr(pipelines, "_NEWEST_TRIED", (0, 1))
    assert not pipelines.pipeline_options(helper=True)
    assert outcome(imported()) == (42, "compiled")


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


def test_a_schedulers_limits_are_honoured(monkeypatch):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=10**8))
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: 0.5)
    monkeypatch.setattr(threads, "_cpu_quota", threads._cpu_quota.__wrapped__)
    assert (memory.machine_memory.__wrapped__(), threads.core_count()) == (10**8, 1)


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
