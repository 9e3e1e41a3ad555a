"""Load code late, without harm from a fork or from Ctrl-C at the wrong moment.

Invariant: no module of lifelab takes `loading` while it is being imported. The thread that holds
`loading` may be waiting for that very module, which a pickle or a plain import has begun to load.
"""

import gc
import logging  # noqa: F401 (see below)
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module

STARTED = time.time()  # When lifelab began to be imported.

# Held while a module is imported late or LLVM is at work. A fork waits for it, because the child
# would otherwise inherit their locks, held by a thread that it does not have.
loading = threading.RLock()
_seconds_loading = 0.0

# A fork takes locks in the reverse of the order in which they were registered. Imports need the
# logging module's lock, so that is registered first, and taken only once they are over.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=loading.acquire, after_in_parent=loading.release, after_in_child=loading.release
    )


def working_clock() -> float:
    """Return the seconds on a clock that leaves out late imports and compiling."""
    return time.perf_counter() - _seconds_loading


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Hold `loading` for an import or a compile, whose time the working clock will not count.

    Python's cyclic collector is paused too, since it would take a tenth of that time for nothing.
    """
    global _seconds_loading
    with loading:
        before, began = _seconds_loading, time.perf_counter()
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()
            _seconds_loading = before + time.perf_counter() - began  # Inner blocks count once.


@cache
def preload(module: str) -> None:
    """Import a module on another thread, so that Ctrl-C ends only the wait.

    A package whose import is cut short stays broken for the life of the process. Any error is left
    for the caller's own import statement to raise.
    """

    def load() -> None:
        with off_the_clock(), suppress(Exception):
            import_module(module)

    if loading._is_owned():  # type: ignore[attr-defined]  # noqa: SLF001
        load()  # Another thread would wait for this one for ever.
        return
    thread = threading.Thread(target=load, name="lifelab-import")
    thread.start()
    thread.join()
