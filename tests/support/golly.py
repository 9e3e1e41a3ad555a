"""Run bgolly as an oracle."""

import re
import shutil
import subprocess

import pytest

RULES = "/usr/share/golly/Rules/"

needs_bgolly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not on PATH")


def bgolly(source, output, rule, generation, *options):
    """Have bgolly read `source`, run it to `generation` and write `output`."""
    if re.match("JvN29|Nobili32|Hutton32", str(rule)):
        algorithm = "JvN"
    elif rule.states > 2 and "/" not in str(rule) and not str(rule).startswith("MAP"):
        algorithm = "RuleLoader"
    elif rule.states > 2:
        algorithm = "Generations"
    else:
        algorithm = "HashLife" if ".mc" in source.suffixes + output.suffixes else "QuickLife"
    output.unlink(missing_ok=True)
    command = ["bgolly", "-a", algorithm, "-s", RULES, "-m", generation, "-o", output, *options]
    done = subprocess.run([*map(str, command), source], capture_output=True, text=True, check=False)
    assert output.exists(), done.stdout
