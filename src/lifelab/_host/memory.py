"""How much memory this process may count on, so that a job too large is refused up front."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from lifelab._errors import TooLargeError
from lifelab._host.loading import preload

ALWAYS_FITS = 64 << 20  # Any machine has this many bytes, so a small job need not ask.

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB")


@cache
def machine_memory() -> int:
    """Return the bytes of memory in this machine, or in its container if that has fewer."""
    preload("psutil")
    import psutil

    limits = [psutil.virtual_memory().total]
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No container, or "max".
            limits.append(int(Path(name).read_text()))
    return min(limits)


def default_budget() -> int:
    """Return the bytes that a job may use when the caller names no `memory`."""
    return machine_memory() * 2 // 3


def fits(size: int, budget: int | None = None) -> bool:
    """Tell whether `size` bytes are within a budget, by default the machine's."""
    if budget is None:
        return size <= ALWAYS_FITS or size <= default_budget()
    return size <= budget


def require_memory(size: int, what: str, advice: str, *, budget: int | None = None) -> None:
    """Refuse `what` if its `size` in bytes is over the budget, by default the machine's."""
    if not fits(size, budget):
        limit = size_text(budget or default_budget())
        raise TooLargeError(
            f"{what} needs {size_text(size)} of memory, and the limit is {limit}; {advice}"
        )


def size_text(size: int) -> str:
    """Return a number of bytes as people write it: '1.5 GB'."""
    for power, unit in enumerate(_UNITS):
        if size < 999.5 * 1000**power:
            return f"{size / 1000**power:.3g} {unit}"
    return f"more than 1000 {_UNITS[-1]}"
