"""Run every kind of kernel on Linux Arm, under qemu-user, and compare with this machine's results.

    apt-get install qemu-user mmdebstrap
    python scripts/check_arm.py FOLDER [JOB ...]

The first run puts Debian's arm64 Python and lifelab's dependencies in FOLDER. Compiling under
emulation takes several minutes. Nothing here says anything about speed.
"""

import subprocess
import sys
from functools import partial

from same_results import JOBS, arguments, compare, install_needs, run_python

SUITE, PYTHON = "bookworm", "3.11"
WHEELS = ("manylinux_2_28_aarch64", "manylinux2014_aarch64")


def arm_python(folder):
    """Return a function that runs Python for Arm, installing that if need be."""
    system, packages = folder / "system", folder / "system/usr/lib/python3/dist-packages"
    if not system.exists():
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--variant=extract", "--arch=arm64", "--include=python3,libstdc++6"]
        subprocess.run(["mmdebstrap", *options, SUITE, system], check=True)
    if not (packages / "numba").exists():
        install_needs(packages, PYTHON, WHEELS, platform_machine="aarch64")
    return partial(run_python, ["qemu-aarch64", "-L", system, system / f"usr/bin/python{PYTHON}"])


if __name__ == "__main__":
    folder, jobs = arguments(__doc__, JOBS)
    sys.exit(bool(compare(arm_python(folder), "Linux aarch64", jobs)))
