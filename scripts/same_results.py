"""Jobs that use every kind of kernel, and a check that another machine's Python gives our results.

Integers and seeded runs must be identical. Floats may differ by rounding.
"""

import argparse
import math
import pickle
import platform
import subprocess
import sys
import tomllib
import warnings
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryDirectory

import numpy as np
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "src"))

import lifelab  # noqa: E402
from lifelab._compiler.lanes.c_library import c_function  # noqa: E402
from lifelab._rules.graph.values import FUNCTIONS  # noqa: E402

LOCAL_RULES = ("B3/S23", "B2-a/S12", "345/2/4", "LifeHistory", "WireWorld", "JvN29")
# Fields, float32, a wide window, checkerboards, blocks, phases until stable, and turns.
MODELS = ("gray_scott", "lenia", "ising", "falling_sand", "sandpile", "wa_tor", "forest_fire")


def boards(rules, shape):
    for rule in map(lifelab.Rule, rules):
        yield rule, np.random.default_rng(1).integers(rule.states, size=shape, dtype=np.uint8)


def arrays():
    """Single boards and stacks."""
    for shape in (70, 130), (9, 30, 20):
        for rule, board in boards([*LOCAL_RULES, "B03/S23", "Bosco", "Critters"], shape):
            yield f"{rule} on {shape}", lifelab.evolve(board, 9, rule=rule)


def models():
    for name in MODELS:
        simulation = import_module(f"lifelab._models.{name}").start(seed=1)
        simulation.advance(6)
        board = simulation.board
        for field in board if isinstance(board, tuple) else [board]:
            yield name, field
        options = {"rule": simulation.rule, "boundary": simulation.boundary, "seed": 2}
        curve = lifelab.populations(board, 3, **options)
        yield f"{name}'s curve", np.array(curve)


def every_function(x, neighbours):
    """For x between 0 and 1."""
    m, y = math, neighbours[0] + 0.5
    return (
        m.acos(x) + m.acosh(x + 1) + m.asin(x) + m.asinh(x) + m.atan(x) + m.atanh(x / 2)
        + m.atan2(x, y) + m.cbrt(x) + m.copysign(x, y - 1) + m.cos(x) + m.cosh(x) + m.erf(x)
        + m.erfc(y) + m.exp(x) + m.exp2(x) + m.expm1(x) + m.fmod(9 * x, y) + m.hypot(x, y)
        + m.log(y) + m.log10(y) + m.log1p(x) + m.log2(y) + m.sin(x) + m.sinh(x) + m.sqrt(x)
        + m.tan(x) + m.tanh(x) + y**x + m.floor(9 * x) + m.ceil(9 * x) + round(9 * x) + 9 * x // y
    )  # fmt: skip


def draws(count, neighbours, random):
    """Floats decide here, so they must be exact."""
    heat = math.exp(-(sum(neighbours) % 17) / 5)
    step = random.randrange(1000) if random.random() < heat else random.choice(neighbours) // 3
    return (count * 31 + step + int(9 * math.sin(count))) % 1_000_003


def noise(x, neighbours, random):
    return sum(neighbours) / 9 + random.gauss(0, 1) * random.uniform(0, 1)


def lanes():
    """The C library's functions and draws, under each way of updating."""
    for name in {*FUNCTIONS, "pow", "memcpy"} - {"single"}:
        assert c_function(name), name
    floats = np.random.default_rng(1).random((34, 70))
    for kind in np.float32, np.float64:
        rule = lifelab.rule(states=kind)(every_function)
        yield f"functions of {kind.__name__}", lifelab.evolve(floats.astype(kind), 1, rule=rule)
    yield "noise", lifelab.evolve(floats, 4, rule=lifelab.rule(states=float)(noise), seed=1)
    yield "tiny floats after a run", repr(float(np.float64(1e-300) * 1e-15))
    counts = (floats * 1000).astype(np.int64)
    for update in "synchronous", "checkerboard", "asynchronous":
        rule = lifelab.rule(states=np.int64, neighbourhood="von-neumann", update=update)(draws)
        yield f"{update} draws", lifelab.evolve(counts, 5, rule=rule, seed=1, boundary="reflect")


def on_engine(engine):
    def job():
        for rule, board in boards(LOCAL_RULES, (40, 70)):
            start = lifelab.Pattern.from_numpy(board, rule=rule)
            yield str(rule), start.evolve(50, engine=engine).to_rle()
        yield "acorn", lifelab.named("acorn").evolve(5206, engine=engine).to_rle()

    return job


def deep():
    for engine in "auto", "streamlife":
        yield engine, str(lifelab.named("gosper-gun").evolve(10**12, engine=engine).bounding_box)


def analysis():
    yield "census", str(lifelab.census(lifelab.named("acorn")))
    yield "search", lifelab.search(50, seed="arm").objects


JOBS = {
    "arrays": arrays,
    "models": models,
    "lanes": lanes,
    **{engine: on_engine(engine) for engine in ("dense", "tiles", "hashlife")},
    "deep": deep,
    "analysis": analysis,
}


def results(job):
    with warnings.catch_warnings(action="error"):  # A rule that ran as plain Python would warn.
        return list(JOBS[job]())


def agree(ours, theirs):
    if not isinstance(ours, np.ndarray):
        return ours == theirs
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    # A curve of float32 cells is a float64, but no more exact than they are.
    slack = 1e-12 if ours.dtype == np.float64 and ours.size > 100 else 1e-5
    return np.allclose(ours, theirs, rtol=slack, atol=slack)


def run_python(command, *arguments, **options):
    """Run another system's Python. It gets pipes, since Wine's cannot write to a file of ours."""
    streams = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT}
    done = subprocess.run([*command, *arguments], check=False, **streams, **options)
    print(done.stdout.decode(errors="replace"), end="", flush=True)
    done.check_returncode()


def compare(run, system, jobs):
    """Run jobs here and with the Python that `run` starts on `system`. Return those that differ."""
    failed = []
    for job in jobs:
        with TemporaryDirectory() as folder:
            try:
                run(__file__, job, cwd=folder)
            except subprocess.CalledProcessError as error:
                differing = [f"status {error.returncode}"]
            else:
                where, theirs = pickle.loads(Path(folder, "results").read_bytes())
                assert where == system, where
                pairs = zip(results(job), theirs, strict=True)
                differing = [name for (name, one), (_, other) in pairs if not agree(one, other)]
        failed += [job] if differing else []
        print(f"FAILED: {job}, {differing}" if differing else f"ok: {job}", flush=True)
    return failed


def install_needs(folder, python, wheels, *, more=(), **markers):
    """Put lifelab's dependencies for another platform in a folder. Pip's markers would be ours."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needs = [
        f"{need.name}{need.specifier}"
        for need in map(Requirement, [*needs, "packaging", *more])
        if not need.marker or need.marker.evaluate(markers)
    ]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--upgrade"]
    options = [f"--python-version={python}", *(f"--platform={tag}" for tag in wheels)]
    subprocess.run([*pip, *options, "--target", folder, *needs], check=True)


def arguments(description, jobs):
    """Return the folder and the jobs that the command line names."""
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs)}")
    given = parser.parse_args()
    return given.folder.resolve(), given.jobs or list(jobs)


if __name__ == "__main__":
    here = f"{platform.system()} {platform.machine()}"
    Path("results").write_bytes(pickle.dumps((here, results(sys.argv[1]))))
