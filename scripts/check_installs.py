"""Before a release: install the last commit in each way that a user might, and run the main job.

    python scripts/check_installs.py [PYTHON ...]

Name the oldest and the newest Python that lifelab supports. Each gets a wheel, an sdist and a git
URL, in a new environment outside the checkout. Every other installation has the extras, so with
two Pythons each form is tried with and without. The wheel's installation cannot be written to.
These take the newest dependencies; one more, on the first Python, takes the floor of each.
Each takes about a minute.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = "[cluster,notebook,sat,video]"  # The cuda extra needs a card: see benchmarks/gpu.py.
GUN_AFTER_A_TRILLION = 166_666_666_713

MAIN_JOB = """
import lifelab, numpy
from lifelab._view.browser import front_end

glider = numpy.pad(lifelab.named("glider").to_numpy(), 4)
assert (lifelab.evolve(glider, 4) == numpy.roll(glider, (1, 1), (0, 1))).all()
lifelab.render(lifelab.named("gosper-gun"), "gun.gif", steps=30)
assert "index.html" in front_end()

@lifelab.rule(states=3)
def cyclic(state, neighbours):
    return (state + 1) % 3 if (state + 1) % 3 in neighbours else state

board = numpy.random.default_rng(1).integers(3, size=(300, 300))
around = [numpy.roll(board, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)]
expected = (board + (numpy.array(around) == (board + 1) % 3).any(axis=0)) % 3
assert (lifelab.evolve(board, 1, rule=cyclic) == expected).all()
"""
# Under this table, a cell in state 2 moves east for ever.
TABLE = """@RULE East
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:none
0,0,0,0,2,2
2,0,0,0,0,0
"""
EXTRA_JOB = """
import dask.array, lifelab._view.browser.widget

lazy = lifelab.evolve(dask.array.from_array(glider), 4)
assert (lazy.compute() == lifelab.evolve(glider, 4)).all()
"""


def run(*command, status=0):
    """Return what a command prints: its output, or its errors if it is meant to fail."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != status:
        sys.exit(f"{done.stdout}{done.stderr}\nstatus {done.returncode} from {command}")
    return done.stderr if status else done.stdout


def build(folder):
    """Return the address of the last commit in each form, once the archives' contents are right."""
    clone = folder / "clone"
    run("git", "clone", ROOT, clone)
    committed = set(run("git", "-C", clone, "ls-files").splitlines())
    run(sys.executable, "-m", "build", "--outdir", folder, clone)
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")

    with zipfile.ZipFile(wheel) as archive:
        packed = {f"src/{name}" for name in archive.namelist() if ".dist-info/" not in name}
    source = {name for name in committed if name.startswith("src/")}
    assert packed == source, f"the wheel and src/ differ in {packed ^ source}"
    assert "src/lifelab/py.typed" in packed
    with tarfile.open(sdist) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()} - {"PKG-INFO"}
    assert packed <= committed, f"the sdist also holds {packed - committed}"
    # After "lifelab @", the pip that comes with Python 3.11 takes a git URL only with a host.
    git = clone.as_uri().replace("file://", "git+file://localhost")
    return {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": git}


def floors():
    """Return a requirement for the oldest version that each dependency is said to allow."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [re.sub("[>~]=", "==", need) for need in needs]


def check(interpreter, address, extras, *, read_only, pins=()):
    """Install into the present folder, and use the installation."""
    run(interpreter, "-m", "venv", "env")
    programs = Path("env", "Scripts" if os.name == "nt" else "bin").absolute()
    python, lifelab = programs / "python", programs / "lifelab"
    run(python, "-m", "pip", "install", "--no-compile", f"lifelab{extras} @ {address}", *pins)
    [package] = Path("env").glob("[Ll]ib/**/site-packages/lifelab")
    if read_only:  # Permissions do not stop root, but a file in the cache's place does.
        for module in package.rglob("__init__.py"):
            module.with_name("__pycache__").touch()

    # Two first runs at once, which race to fill the cache of compiled kernels.
    gun = [lifelab, "run", "gosper-gun", "--steps", "1e12", "--json"]
    with ThreadPoolExecutor() as pool:
        for printed in pool.map(lambda _: run(*gun), range(2)):
            assert json.loads(printed)["population"] == GUN_AFTER_A_TRILLION, printed
    assert any(package.rglob("*.kernel")) != read_only, "the kernels are kept in the wrong place"

    assert "census" in run(lifelab, "--help")
    run(python, "-W", "error", "-c", MAIN_JOB + (EXTRA_JOB if extras else ""))
    Path("East.rule").write_text(TABLE)
    Path("east.rle").write_text("x = 1, y = 1, rule = East\nB!\n")
    moved = json.loads(run(lifelab, "run", "east.rle", "--steps", "1e9", "--json"))
    assert moved["bounding_box"] == {"x": 10**9, "y": 0, "width": 1, "height": 1}, moved

    run(lifelab, "compare", "--size", "16", "--steps", "2", "--plot", "times.png")
    run(lifelab, "render", "glider", "--generations", "0,4", "--output", "glider.pdf")
    film = [lifelab, "render", "glider", "--output", "glider.mp4"]
    if extras:
        run(*film)
    else:
        assert 'pip install ".[video]"' in run(*film, status=2)
        on_gpu = [*gun, "--rule", "Life:T64,64", "--engine", "cuda"]
        assert 'pip install ".[cuda]"' in run(*on_gpu, status=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", nargs="*", default=[sys.executable], metavar="PYTHON")
    pythons = [
        run(python, "-c", "import sys; print(sys.executable)").strip()
        for python in parser.parse_args().pythons
    ]
    with TemporaryDirectory() as built:
        os.environ.pop("PYTHONPATH", None)  # It might lead back to the checkout.
        os.environ["XDG_CACHE_HOME"] = built  # Where a read-only installation keeps its kernels.
        forms = build(Path(built))
        for (python, form), extras in zip(product(pythons, forms), cycle(["", EXTRAS])):
            with TemporaryDirectory() as folder, chdir(folder):
                check(python, forms[form], extras, read_only=form == "wheel")
            print(f"ok: {run(python, '--version').strip()}, {form}{extras}", flush=True)
        with TemporaryDirectory() as folder, chdir(folder):
            check(pythons[0], forms["wheel"], "", read_only=False, pins=floors())
        print(f"ok: {' '.join(floors())}")


if __name__ == "__main__":
    main()
