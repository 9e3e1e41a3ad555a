"""Run the lifelab command as a user would, in a process of its own."""

import subprocess
import sys

LIFELAB = [sys.executable, "-m", "lifelab"]


def lifelab(*arguments, **options):
    command = [*LIFELAB, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def assert_refused(done, message):
    """Check for exit status 2 and one line, which holds `message`."""
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert message in line
