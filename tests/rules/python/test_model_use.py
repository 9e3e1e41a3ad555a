"""A Python rule in use: its parameters, its copies, its engines and the shell."""

import copy
import csv
import json
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from folders import EXAMPLES
from sample_models import contact, forest, life, vote
from shell import lifelab as lifelab_command

import lifelab
from lifelab import LifelabError, Pattern, Rule
from lifelab._rules import automaton_of

pytestmark = pytest.mark.filterwarnings("error")


def test_parameters():
    rule = lifelab.rule(states=3)(forest).with_grid("T9,8")
    wet = rule.with_parameters(lightning=0)
    assert (dict(rule.parameters), wet.grid) == ({"growth": 0.1, "lightning": 0.02}, rule.grid)
    assert repr(wet) == "<Rule forest:T9,8: 3 states, growth=0.1, lightning=0>"
    with pytest.raises(LifelabError, match="no parameter 'rain'; it has growth, lightning"):
        rule.with_parameters(rain=1)
    with pytest.raises(LifelabError, match="no parameters"):
        Rule().with_parameters(rain=1)


def test_a_rule_may_call_another():
    inner = Rule(life)
    assert Rule(lambda state, neighbours: inner(state, neighbours)) == Rule("Life")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_keeps_its_function_names_and_chance(clone):
    make = lifelab.rule(names=["off", "on"], colours=["black", (1, 2, 3)])
    rule = make(lambda state, neighbours, random, *, p=0.5: random.random() < p)
    assert clone(rule).with_parameters(p=0.25) == rule.with_parameters(p=0.25)
    assert automaton_of(clone(rule)).about.colours == ((0, 0, 0), (1, 2, 3))
    simulation = lifelab.Simulation(lifelab.soup(9, 9, rule=rule))
    twin = clone(simulation)
    assert [*simulation.frames(3)] == [*twin.frames(3)]


def test_a_lambda_under_python_c_goes_to_a_worker_process():
    program = """
import functools, multiprocessing, sys, lifelab, numpy as np
rule = lifelab.rule(radius=2)(lambda state, cells, random: sum(cells) > 20 * random.random())
job = functools.partial(lifelab.evolve, steps=2, rule=rule, seed=1)
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(np.array_equal(pool.apply(job, [np.eye(9)]), job(np.eye(9))), "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"


def test_a_generator_gives_fresh_draws_at_each_call():
    def run(seed):
        return lifelab.evolve(np.ones((20, 20)), 3, rule=contact, seed=seed).tobytes()

    first, second = np.random.default_rng(1), np.random.default_rng(1)
    assert run(first) == run(second) != run(first)
    assert run(None) != run(None)
    with pytest.raises(LifelabError, match="seed"):
        run("one")


@pytest.mark.parametrize(
    ("rule", "engine", "reason"),
    [
        (Rule(contact), "hashlife", "uses chance"),
        (Rule(contact), "tiles", "uses chance"),
        (lifelab.rule(radius=2)(vote), "tiles", "radius 2"),
        (lifelab.rule(radius=2)(vote).with_grid("T9,9"), "cuda", "small circuits"),
        (lifelab.rule(radius=2)(vote).with_grid("S9"), "auto", "past its corners"),
        (lifelab.rule(states=3)(forest), "auto", "needs a finite grid"),
    ],
)
def test_what_cannot_work_says_why(rule, engine, reason):
    with pytest.raises(LifelabError, match=reason):
        lifelab.named("glider").with_rule(rule).evolve(1, engine=engine)


def test_the_populations_of_a_pattern_are_those_on_its_own_grid():
    assert lifelab.populations(lifelab.named("glider"), 40).tolist() == [5] * 41
    brain = Pattern.from_numpy([[1, 1, 2]], rule="/2/3:T9,9")
    assert lifelab.populations(brain, 1, by_state=True).tolist() == [[78, 2, 1], [75, 4, 2]]


def test_the_shell_runs_a_file_with_its_parameters_and_seed(tmp_path):
    model, table = EXAMPLES / "forest_fire.py", tmp_path / "counts.csv"
    job = f"run soup:40x30 --rule {model}:forest --set growth=0.2 --seed 4 --steps 9 --json"
    done = lifelab_command(*job.split(), "--history", table, "--plot", tmp_path / "counts.png")
    rule = runpy.run_path(str(model))["forest"].with_parameters(growth=0.2)
    counts = lifelab.populations(lifelab.soup(40, 30, seed=4, rule=rule), 9, seed=4, by_state=True)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header[6:] == ["empty", "tree", "fire"]
    assert [[*map(int, row[6:])] for row in rows] == counts.tolist()
    assert json.loads(done.stdout)["rule"] == "forest:T40,30"
    explained = " ".join(lifelab_command("rule", model).stdout.split())
    assert all(words in explained for words in ("2 fire", "uses chance", "growth=0.01", "gates"))


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("def a(s, n): return s\ndef b(s, n): return s", "m.py", "pick one, as in m.py:a"),
        ("def a(s, n): return s", "m.py:b", "no rule or function called 'b'"),
        ("x = 1", "m.py", "has no rule"),
        ("\ndef a(s, n) return", "m.py", "m.py:2: SyntaxError"),
        ("def a(s, n, *, p=1): return s", "m.py --set p=0,5", "takes a value like 1"),
        ("def a(s, n, *, p=1): return s", "m.py --set q=1", "no parameter 'q'"),
        ("", "other.py", "cannot read other.py"),
    ],
)
def test_the_shell_names_what_is_wrong_with_a_file(text, arguments, message, tmp_path, monkeypatch):
    from click.testing import CliRunner

    from lifelab._cli import application

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("m.py").write_text(text)
    with pytest.raises(LifelabError, match=message):
        CliRunner().invoke(application, f"rule {arguments}", catch_exceptions=False)


def test_the_shell_passes_over_the_phases_of_a_files_rule(tmp_path):
    text = "a = lifelab.Rule(lambda s, n: max(n))\nb = a.until_stable()\nwhole = a.then(b)"
    (tmp_path / "m.py").write_text(f"import lifelab\n{text}")
    assert "lambda_lambda_until_stable" in lifelab_command("rule", tmp_path / "m.py").stdout


def test_a_states_name_stays_text_in_a_spreadsheet(tmp_path):
    from lifelab._view.history import History

    record = History(csv=tmp_path / "counts.csv")
    record.record(lifelab.named("glider", rule=lifelab.rule(names=["=1+1", 'a,"b'])(life)))
    record.save()
    header, row = csv.reader((tmp_path / "counts.csv").read_text().splitlines())
    assert (header[6:], row[6:]) == (["'=1+1", 'a,"b'], ["", "5"])
