"""Run every kind of kernel and the shell on Windows's Python, under Wine, and compare with Linux.

    apt-get install wine wine64
    python scripts/check_windows.py FOLDER [JOB ...]

The first run puts conda-forge's Python for Windows in FOLDER, with micromamba, and then lifelab's
dependencies. Wine is not Windows: this tries neither its console and keys, nor its speed.
"""

import os
import shutil
import subprocess
import sys
from functools import partial

from same_results import JOBS, ROOT, arguments, compare, install_needs, run_python

PYTHON = "3.12"
PATIENCE = 300  # Seconds, after which a command counts as endless.
TESTS = ("test_checkpoint.py", "test_host.py")


def windows_python(folder):
    """Return a function that runs Python for Windows, installing that if need be."""
    home, packages = folder / "python", folder / "python/Lib/site-packages"
    if not home.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "--prefix"]
        command = [*create, home, "--platform=win-64", f"python={PYTHON}"]
        subprocess.run(command, env={**os.environ, "CONDA_OVERRIDE_WIN": "10"}, check=True)
    shutil.rmtree(home / "lib", ignore_errors=True)  # To Wine, it has the same name as Lib.
    if not (packages / "numba").exists():
        more = ["colorama", "hypothesis", "pytest"]
        install_needs(packages, PYTHON, ["win_amd64"], more=more, sys_platform="win32")
    settings = {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        # Wine's WMI aborts when `platform` asks it. And take Microsoft's own C library.
        "WINEDLLOVERRIDES": "mscoree,mshtml,wbemprox=;ucrtbase=n,b",
        "WINEPATH": f"Z:{home / 'Library/bin'}",
        "PYTHONPATH": f"Z:{ROOT / 'src'}",
    }
    kept = {name: text for name, text in os.environ.items() if not name.startswith("PYTHON")}
    return partial(run_python, ["wine", home / "python.exe"], env=kept | settings)


def shell(run):
    """Try the shell's output and Python's waits. Files and pipes must be made on Windows's side."""
    for program in TO_A_FILE, TO_NOWHERE, CLOSED_PIPE, INTERRUPTED:
        run("-c", program, timeout=PATIENCE)


TO_A_FILE = """
import subprocess, sys, tempfile
with tempfile.TemporaryFile() as file:
    subprocess.run([sys.executable, "-m", "lifelab", "show", "glider"], stdout=file, check=True)
    file.seek(0)
    frame = file.read().decode()
assert "?" not in frame and not frame.isascii(), ascii(frame)
"""
TO_NOWHERE = """
import subprocess, sys
with open("NUL", "w") as nowhere:
    command = [sys.executable, "-m", "lifelab", "show", "glider"]
    subprocess.run(command, stdout=nowhere, check=True, timeout=120)
"""
INTERRUPTED = """
import concurrent.futures, signal, sys, threading, lifelab
alarm = threading.Timer(1, signal.raise_signal, [signal.SIGINT])
class Stalled(concurrent.futures.Executor):
    def submit(self, *job):
        if alarm.ident is None:
            alarm.start()
        return concurrent.futures.Future()
try:
    lifelab.search(100, executor=Stalled())
except KeyboardInterrupt:
    sys.exit()
sys.exit("the search ended by itself")
"""
CLOSED_PIPE = """
import os, subprocess, sys
for words in "patterns", "--help", "run glider --steps 1", "convert glider -", "show glider":
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "lifelab", *words.split()]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b""), done
"""


def tests(run):
    """Run the tests of what differs most between systems."""
    files = [
        str(file.relative_to(ROOT)) for name in TESTS for file in ROOT.glob(f"tests/**/{name}")
    ]
    assert len(files) == len(TESTS), files
    run("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, cwd=ROOT)


def main():
    own = {"shell": shell, "tests": tests}
    folder, jobs = arguments(__doc__, JOBS | own)
    run = windows_python(folder)
    failed = compare(run, "Windows AMD64", [job for job in jobs if job not in own])
    for job in filter(own.get, jobs):
        own[job](run)
        print(f"ok: {job}", flush=True)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
