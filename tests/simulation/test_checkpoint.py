"""A run that is killed, stopped or starved of disk resumes to the result of an unbroken one."""

import math
import os
import random
import shutil
import signal
import subprocess
import time
import zipfile
from functools import partial
from pathlib import Path

import pytest
from folders import FIXTURES
from shell import LIFELAB, assert_refused, lifelab

from lifelab import LifelabError, Rule, Simulation, load, named, soup
from lifelab._cli.run import command
from lifelab._errors import LifelabWarning
from lifelab._simulation import checkpoint

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

START = soup(256, 256, rule="B34/S34:T", seed=1)
ENDLESS = [
    "run",
    "soup:256x256",
    "--rule",
    "B34/S34:T",
    "--seed",
    "1",
    "--steps",
    "1e12",
    "--checkpoint",
    "kept.rle",
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kept_generation():
    return load("kept.rle").generation if Path("kept.rle").exists() else 0


def wait_for_progress(process):
    before = kept_generation()
    while kept_generation() == before and process.poll() is None:
        time.sleep(0.005)


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing():
    chance, steps = random.Random(0), 1_000_000
    job = [*ENDLESS, "--steps", str(steps), "--checkpoint-seconds", "0", "--output", "end.rle"]
    generations = []
    for _ in range(3):
        with subprocess.Popen([*LIFELAB, *job], stdout=subprocess.DEVNULL) as process:
            wait_for_progress(process)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
        generations.append(kept_generation())
    assert generations == sorted(generations)
    assert 0 < generations[0] < steps
    assert lifelab(*job).returncode == 0
    assert (load("end.rle"), load("end.rle").generation) == (START.evolve(steps), steps)
    assert load("end.rle").comments == START.comments


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_ends_the_run_quietly(number):
    command = [*LIFELAB, *ENDLESS, "--checkpoint-seconds", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_for_progress(process)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert load("kept.rle") == START.evolve(kept_generation())


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_saves_the_run(number, raised, monkeypatch):
    def slices(simulation, steps):
        simulation.advance(7)
        signal.raise_signal(number)
        yield 7 / steps

    monkeypatch.setattr(checkpoint, "slices", slices)
    keeper = checkpoint.Checkpoint(Path("kept.rle"), START, 100, 1, "a soup")
    with pytest.raises(raised):
        keeper.run(Simulation(START), interval=math.inf)
    assert (load("kept.rle"), kept_generation()) == (START.evolve(7), 7)


@posix
def test_a_full_disk_fails_only_the_last_save_and_leaves_the_last_good_file(tmp_path):
    import resource

    job = [*ENDLESS, "--checkpoint-seconds", "0"]
    with subprocess.Popen([*LIFELAB, *job]) as process:
        wait_for_progress(process)
        process.terminate()
    good = Path("kept.rle").read_bytes()
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (999, 999))
    with subprocess.Popen([*LIFELAB, *job], preexec_fn=full, stderr=subprocess.PIPE) as process:
        assert b"the job goes on" in process.stderr.readline()
        process.terminate()
        assert b"lifelab: cannot write kept.rle" in process.stderr.readlines()[-1]
    assert process.returncode == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [good]


@pytest.mark.parametrize(
    "other", ["acorn --steps 8", "glider --steps 9", "glider --steps 8 --rule B36/S23"]
)
def test_another_job_is_refused(other):
    lifelab("run", "glider", "--steps", 8, "--checkpoint", "kept.mc")
    before = Path("kept.mc").read_bytes()
    assert_refused(lifelab("run", *other.split(), "--checkpoint", "kept.mc"), "not a checkpoint")
    assert Path("kept.mc").read_bytes() == before


def test_a_changed_file_is_another_job():
    job = "run", "start.rle", "--steps", 8, "--checkpoint", "kept.mc"
    named("glider").save("start.rle")
    assert lifelab(*job).returncode == lifelab(*job).returncode == 0
    named("glider").flip().save("start.rle")
    assert_refused(lifelab(*job), "not a checkpoint")


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("soup:9x9 --checkpoint a.mc", "--seed"),
        ("glider --checkpoint a.cells", ".mc"),
        ("glider --checkpoint-seconds 60", "only for --checkpoint"),
        ("glider --checkpoint a.mc --checkpoint-seconds nan", "must be a number"),
    ],
)
def test_what_cannot_be_resumed_is_refused(job, message):
    assert_refused(lifelab("run", *job.split(), "--steps", 1), message)


def test_a_stored_checkpoint_resumes():
    shutil.copy(FIXTURES / "checkpoint-1.rle", "kept.rle")
    assert 0 < kept_generation() < 400
    assert lifelab("run", "glider", "--steps", 400, "--checkpoint", "kept.rle").returncode == 0
    assert load("kept.rle") == named("glider").translate(100, 100)


MODEL = """
def noisy(state, neighbours, random, *, noise=0.01):
    return (sum(neighbours) + state > 4) != (random.random() < noise)
"""


def test_a_rule_with_chance_resumes_only_as_the_same_job():
    Path("model.py").write_text(MODEL)
    soup(64, 64, rule="Life:T", seed=1).save("start.rle")
    job = ["run", "start.rle", "--rule", "model.py:T64,64", "--steps", "9", "--checkpoint", "a.mc"]
    assert_refused(lifelab(*job), "give it a --seed")
    assert lifelab(*job, "--seed", 5).returncode == 0

    # Wind the file back to generation 4, as if the run had stopped there.
    exec(MODEL, names := {})
    rule = Rule(names["noisy"]).with_grid("T64,64")
    start, end = load("start.rle", rule=rule), load("a.mc", rule=rule)
    assert end == start.evolve(9, seed=5)
    start.evolve(4, seed=5).with_metadata(comments=end.comments).save("a.mc")
    assert_refused(lifelab(*job, "--seed", 6), "not a checkpoint")
    assert_refused(lifelab(*job, "--seed", 5, "--set", "noise=0.02"), "not a checkpoint")
    assert lifelab(*job, "--seed", 5).returncode == 0
    assert load("a.mc", rule=rule) == end
    Path("model.py").write_text(MODEL.replace("> 4", "> 5"))
    assert_refused(lifelab(*job, "--seed", 5), "not a checkpoint")


def test_a_changed_table_is_another_job():
    table = "@RULE Foo\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,"
    job = "run", "a.zip/a.rle", "--steps", 8, "--checkpoint", "kept.rle"
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.rle", "x = 1, y = 1, rule = Foo\nA!")
    Path("Foo.rule").write_text(table + "2")
    assert lifelab(*job).returncode == lifelab(*job).returncode == 0
    Path("Foo.rule").write_text(table + "0")
    assert_refused(lifelab(*job), "not a checkpoint")
    assert load("kept.rle").to_numpy().tolist() == [[2]]


OLD_MODELS = """
import lifelab

@lifelab.rule(states=3)
def table(state, neighbours):
    return (max(neighbours[:2]) + neighbours[5] * state + neighbours.count(1)) % 3

@lifelab.rule(states=4, radius=2)
def wide(state, neighbours):
    return sorted(neighbours)[9] if sum(neighbours) % 3 else max(neighbours[:3])

@lifelab.rule(states=3, radius=2)
def forest(state, neighbours, random, *, growth=0.1):
    if state == 1:
        return 2 if sorted(neighbours)[-1] == 2 or random.random() < 0.01 else 1
    return 0 if state else int(random.random() < growth)
"""


def stored(name):
    """Copy a job of 30 steps that was stopped at generation 4: by release 1.1, for version 1."""
    Path("model.py").write_text(OLD_MODELS)
    return shutil.copy(FIXTURES / name, name)


def resume(path, function, seed=5):
    job = (
        f"soup:16x16 --rule model.py:{function}:T16,16 --seed {seed} --steps 30 --checkpoint {path}"
    )
    command.main(job.split(), standalone_mode=False)


def assert_not_resumed(path, function, seed=5):
    before = Path(path).read_bytes()
    with pytest.raises(LifelabError, match="not a checkpoint"):
        resume(path, function, seed)
    assert Path(path).read_bytes() == before


def test_a_stored_checkpoint_of_a_python_rule_is_known():
    Path("model.py").write_text(MODEL)
    shutil.copy(FIXTURES / "checkpoint-1-python.rle", "kept.rle")
    job = "run", "soup:16x16", "--rule", "model.py:T16,16", "--seed", 5, "--steps", 9
    assert lifelab(*job, "--checkpoint", "kept.rle").returncode == 0


@pytest.mark.parametrize(
    ("name", "function"), [("1-table.rle", "table"), ("1-wide.mc.gz", "wide"), ("2.mc.gz", "wide")]
)
def test_a_stored_checkpoint_resumes_however_its_rule_now_compiles(name, function):
    path = stored(f"checkpoint-{name}")
    assert_not_resumed(path, function, seed=6)
    assert_not_resumed(path, "forest")
    resume(path, function)
    exec(OLD_MODELS, names := {})
    rule = names[function].with_grid("T16,16")
    assert load(path, rule=rule) == soup(16, 16, rule=rule, seed=5).evolve(30)


def test_a_stored_checkpoint_that_cannot_be_checked_is_copied():
    before = Path(path := stored("checkpoint-1-forest.rle")).read_bytes()
    with pytest.warns(LifelabWarning, match="another release"):
        resume(path, "forest")
    assert Path(f"generation-4-{path}").read_bytes() == before
    assert "Gen=30" in Path(path).read_text()


def test_only_another_compiler_may_give_a_rule_another_digest(monkeypatch):
    resume(path := stored("checkpoint-1-wide.mc.gz"), "wide")
    monkeypatch.setattr(checkpoint.archive, "digest", lambda automaton: "another")
    assert_not_resumed(path, "wide")
    monkeypatch.setattr(checkpoint.archive, "compiler", lambda: "another")
    resume(path, "wide")
    Path("model.py").write_text(OLD_MODELS.replace("[9]", "[20]"))
    assert_not_resumed(path, "wide")
