"""How much memory this process may count on, so that a job too large is refused up front."""

from contextlib import ContextDecorator

from lifelab._errors import TooLargeError
from lifelab._host.limits import machine_memory

ALWAYS_FITS = 64 << 20  # Any machine has this many bytes, so a small job need not ask.

_UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB")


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


class memory_errors(ContextDecorator):  # noqa: N801 (as contextlib names its own)
    """Turn a failed allocation into a LifelabError. Use it on a block, or as a decorator."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        if isinstance(error, MemoryError) and not isinstance(error, TooLargeError):
            cure = "try a smaller job, or a lower limit on its memory"
            raise TooLargeError(f"the machine ran out of memory; {cure}") from error


def size_text(size: int) -> str:
    """Return a number of bytes as people write it: '1.5 GB'."""
    for power, unit in enumerate(_UNITS):
        if size < 999.5 * 1000**power:
            return f"{size / 1000**power:.3g} {unit}"
    return f"more than 1000 {_UNITS[-1]}"
