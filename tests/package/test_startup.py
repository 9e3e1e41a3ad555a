"""A small job, under a rule of any family, starts without Numba, Rich or Pillow."""

import subprocess
import sys

TABLE = """@RULE Drift
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
0,1,0,0,0,2
2,0,0,0,0,1
1,2,2,2,2,0
"""
MODEL = """
def vote(state, neighbours):
    return state + neighbours.count(1) in (3, 4) and state in neighbours[:3]
"""
JOBS = """
import sys
import numpy as np
import lifelab
from lifelab._cli import application
from lifelab._cli.rule_argument import named_rule

for text in sys.argv[1:]:
    rule = named_rule(text)
    board = np.random.default_rng(0).integers(2, size=[16] * rule.dimensions)
    lifelab.evolve(board, 100, rule=rule)
    if rule.dimensions == 2:
        pattern = lifelab.Pattern.from_numpy(board, rule=rule)
        pattern.evolve(100)
        lifelab.Simulation(pattern).advance(100)
        application(["run", "acorn", "--rule", text, "--steps", "100"], standalone_mode=False)
    assert not {"numba", "rich", "PIL"} & set(sys.modules), text
"""
RULES = [
    *["B36/S23", "B2-a/S12", "345/2/4", "B0123478/S34678", "B017/S01", "Bosco", "Drift.rule"],
    *["WireWorld", "LifeHistory", "JvN29", "model.py", "W30", "Rule 30", "{777,{3,1}}"],
    *["{2049,{3,1},{1,1}}", "Critters", "B456/S34L", "Life|Seeds", "4/4/5/M", "R1/T3/C3/NM"],
]


def test_a_small_job_with_any_rule_loads_nothing_heavy(tmp_path):
    (tmp_path / "Drift.rule").write_text(TABLE)
    (tmp_path / "model.py").write_text(MODEL)
    subprocess.run([sys.executable, "-c", JOBS, *RULES], cwd=tmp_path, check=True)


def test_every_command_loads_where_clicks_arguments_take_no_help():
    program = """
import click
made = click.Argument.__init__
def before_8_5(self, names, required=None, **settings):
    assert "help" not in settings, names
    made(self, names, required, **settings)
click.Argument.__init__ = before_8_5
from lifelab._cli import main
main()
"""
    subprocess.run([sys.executable, "-c", program, "--help"], check=True)
