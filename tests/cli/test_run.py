"""`lifelab run`, and what all commands share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from shell import LIFELAB, assert_refused, lifelab

from lifelab import LifelabError, __version__, load, named, soup
from lifelab._cli import COMMANDS, application
from lifelab._host.counts import parse_count, parse_size


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text", ["1000000", "1_000_000", "1,000,000", "1e6", "1E+6", "0.1e7", "10^6", "10**6", " 1e6 "]
)
def test_spellings_of_a_count(text):
    assert parse_count(text) == 1_000_000


def test_counts_are_exact():
    assert parse_count("1.000000000000000000000000000000001e40") == 10**40 + 10**7
    assert parse_count("2^200") == 2**200


@pytest.mark.parametrize("text", ["", "-1", "1.5", "1e-1", "1,5", "inf", "9^999999999", "1e99999"])
def test_what_is_no_count(text):
    with pytest.raises(LifelabError):
        parse_count(text)


def test_a_point_that_may_mark_thousands_is_not_guessed():
    with pytest.raises(LifelabError, match="write 10 or 10000"):
        parse_count("10.000")
    assert parse_count("10.0") == 10


def test_sizes():
    assert [*map(parse_size, ["2GB", "1.5 GiB", "500m", "1e3"])] == [2e9, 3 << 29, 5e8, 1000]


def test_the_summary_draws_a_small_result():
    lines = lifelab("run", "-", "--steps", 4, input="bo$2bo$3o!").stdout.splitlines()
    assert lines[:3] == ["generation    4", "population    5", "bounding box  3 x 3 at (1, 1)"]
    assert lines[-3:] == [".O.", "..O", "OOO"]


def test_json_and_output():
    job = "run soup:70x30 --rule B36/S23:T --seed 5 --density 0.4 --steps 2^5"
    done = lifelab(*job.split(), "--json", "--output", "out.rle")
    expected = soup(70, 30, rule="B36/S23:T", seed=5, density=0.4).evolve(32)
    report = json.loads(done.stdout)
    assert report.pop("seconds") >= 0
    assert report == {
        "generation": 32,
        "population": expected.population,
        "bounding_box": expected.bounding_box._asdict(),
        "rule": "B36/S23:T70,30",
        "engine": "dense",
    }
    assert load("out.rle") == expected
    assert done.stderr == ""


def test_a_file_comes_before_a_name(tmp_path):
    (tmp_path / "glider").write_text("3o!")
    assert json.loads(lifelab("run", "glider", "--steps", 1, "--json").stdout)["population"] == 3


def test_history_and_plot(tmp_path):
    lifelab("run", "glider", "--steps", 8, "--every", 4, "--history", "h.csv", "--plot", "p.png")
    rows = (tmp_path / "h.csv").read_text().splitlines()
    assert rows[1:] == ["0,5,0,0,3,3", "4,5,1,1,3,3", "8,5,2,2,3,3"]
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("glider", "--steps"),
        ("glider --steps -1", "whole number"),
        ("glider --steps 1 --memory lots", "size"),
        ("glider --steps 1 --rule B9", "B9"),
        ("glider --steps 1 --seed 1", "only for a soup"),
        ("glidr --steps 1", "glider"),
        ("absent.rle --steps 1", "absent.rle"),
        ("model.py --steps 1", "--rule model.py"),
        ("forest-fire --steps 1", "only show, view and render"),
        ("soup:5 --steps 1", "WIDTHxHEIGHT"),
        ("soup:1e7x1e7 --steps 1", "memory"),
        ("soup:999x999 --rule B34/S34:T --steps 1e15 --output absent/out.rle", "cannot write"),
        ("glider --steps 1 --output same.rle --history same.rle", "own file"),
        ("glider --steps 1 --history precious.rle", "history with .csv"),
        ("glider --steps 1 --history --json", "history with .csv"),
        ("\x1b[2J.rle --steps 1", r"\x1b[2J"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path):
    assert_refused(lifelab("run", *arguments.split(), timeout=60), message)
    assert not list(tmp_path.iterdir())


def test_a_refusal_leaves_the_old_output(tmp_path):
    named("block").save("out.rle")
    assert_refused(lifelab("run", "-", "--steps", 1, "--output", "out.rle", input="2?o!"), "?")
    assert load("out.rle") == named("block")


def test_a_small_run_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *LIFELAB[1:], "run", "acorn", "--steps", "99"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "rich", "PIL"}


@pytest.mark.parametrize("arguments", ["run glider --steps 1", "patterns", "--help"])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*LIFELAB, *arguments.split()]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_output_to_a_full_disk_gets_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*LIFELAB, "patterns"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


def test_output_survives_an_encoding_that_lacks_a_character():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = lifelab("search", "--soups", 0, "--seed", "世", env=narrow)
    assert r"'\u4e16'" in done.stdout
    assert_refused(lifelab("run", "世.rle", "--steps", 1, env=narrow), r"\u4e16.rle")


def test_a_mistyped_command_gets_the_nearest():
    assert_refused(lifelab("cenus"), "'census'")


def test_version():
    assert lifelab("--version").stdout == f"lifelab {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples(name, capsys):
    application([name, "--help"], standalone_mode=False)
    assert f"  lifelab {name}" in capsys.readouterr().out.partition("Example")[2]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ru", ["plain,run", "plain,rule"]),
        ("run glider --st", ["plain,--steps"]),
        ("run gun.r", ["file,gun.r"]),
    ],
)
def test_shell_completion(typed, offered):
    asking = {
        "_LIFELAB_COMPLETE": "bash_complete",
        "COMP_WORDS": f"lifelab {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert lifelab(env=os.environ | asking).stdout.split() == offered


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "powershell"])
def test_each_shell_has_a_completion_script(shell):
    assert f"{shell}_complete" in lifelab("--show-completion", shell).stdout


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_is_quiet():
    pty = pytest.importorskip("pty", reason="this system has no pseudo-terminals")
    ours, theirs = pty.openpty()
    job = "run soup:512x512 --rule B34/S34:T --steps 1e12"
    with subprocess.Popen(
        [*LIFELAB, *job.split()], stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while b"%" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(2)
        assert process.wait(60) == 130
    os.close(ours)
    assert b"Evolving" in shown
