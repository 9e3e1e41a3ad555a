"""How much of the machine this process may use, under a container, a scheduler or `ulimit`.

Invariant: a limit that cannot be read is no limit. It never stops a job.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lifelab._host.loading import off_the_clock

_USUAL_MEMORY = 8 << 30  # For a machine that does not tell.


@cache
def machine_memory() -> int:
    """Return the bytes of memory in this machine, or fewer if this process has a limit."""
    allowed = _reading("get_memory_budget")
    whole = allowed.limit if allowed else _reading("get_machine_memory_bytes")
    return min([whole or _USUAL_MEMORY, *_room_under_ulimit()])


@cache
def cpu_quota() -> float | None:
    """Return how many cores' worth of time a container or scheduler allows, if one says."""
    quota: float | None = _reading("get_cpu_limit")
    return quota


def _reading(name: str) -> Any:
    """Return what a function of proclimits says, or None if it fails, as it does under Wine."""
    with off_the_clock(), suppress(Exception):
        import proclimits

        return getattr(proclimits, name)()
    return None


def _room_under_ulimit() -> Iterator[int]:
    """Yield what `ulimit -v` and `-d` leave. They count all that is mapped, used or not."""
    if sys.platform == "linux":
        import resource

        for kind, column in (resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                with suppress(OSError):
                    pages = int(Path("/proc/self/statm").read_text().split()[column])
                    limit -= pages * os.sysconf("SC_PAGE_SIZE")
                yield max(limit, 2)
