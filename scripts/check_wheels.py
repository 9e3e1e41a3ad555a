"""Before a release: see that on every platform an installer would have nothing to build.

    pip install uv
    python scripts/check_wheels.py

An installer takes the newest version that it may, and builds that if it has no wheel. So resolving
must give the same versions whether or not it is held to wheels. Where it does not, the dependency
needs a marker in pyproject.toml.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = "cluster", "notebook", "sat", "video"
PYTHONS = "3.11", "3.12", "3.13", "3.14"
INTEL_MAC = "x86_64-apple-darwin"
INTEL_MAC_PYTHONS = PYTHONS[:3]  # Those of the last Numba that has wheels there.
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    INTEL_MAC,
)
MACOS = "14.0"


def resolved(platform, python, *options):
    """Return the version of each dependency as a requirement, or the reason why there are none."""
    command = ["uv", "pip", "compile", "--quiet", "--no-annotate", "--no-header", "pyproject.toml"]
    command += [f"--python-platform={platform}", f"--python-version={python}", *options]
    command += [f"--extra={extra}" for extra in EXTRAS]
    settings = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": MACOS}
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True)
    return {done.stderr} if done.returncode else set(done.stdout.split())


def main():
    failed = False
    for platform, python in product(PLATFORMS, PYTHONS):
        if platform == INTEL_MAC and python not in INTEL_MAC_PYTHONS:
            continue
        wheels = resolved(platform, python, "--only-binary=:all:")
        newest = resolved(platform, python)
        if wheels == newest and len(wheels) > 1:
            print(f"ok: {platform}, Python {python}", flush=True)
        else:
            failed = True
            print(f"FAILED: {platform}, Python {python}", *sorted(wheels ^ newest or wheels))
    sys.exit(failed)


if __name__ == "__main__":
    main()
