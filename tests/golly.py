"""Run bgolly as an oracle."""

import shutil
import subprocess

import pytest

RULES = "/usr/share/golly/Rules/"

needs_bgolly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not on PATH")


def bgolly(source, output, rule, generation, *options):
    """Have bgolly read `source`, run it to `generation` and write `output`."""
    if str(rule).startswith("LifeHistory"):
        algorithm = "RuleLoader"
    elif rule.states > 2:
        algorithm = "Generations"
    else:
        algorithm = "HashLife" if ".mc" in source.suffixes + output.suffixes else "QuickLife"
    output.unlink(missing_ok=True)
    command = ["bgolly", "-a", algorithm, "-s", RULES, "-m", generation, "-o", output, *options]
    done = subprocess.run([*map(str, command), source], capture_output=True, text=True, check=False)
    assert output.exists(), done.stdout
