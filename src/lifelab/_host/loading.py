"""Load code late, without harm from a fork or from Ctrl-C at the wrong moment."""

import logging  # noqa: F401 (see below)
import os
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

# Held while a module is imported late or LLVM is at work. A fork waits for it, because the child
# would otherwise inherit their locks, held by a thread that it does not have.
loading = threading.RLock()

# A fork takes locks in the reverse of the order in which they were registered. Imports need the
# logging module's lock, so that is registered first, and taken only once they are over.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=loading.acquire, after_in_parent=loading.release, after_in_child=loading.release
    )


@cache
def preload(module: str) -> None:
    """Import a module on another thread, so that Ctrl-C ends only the wait.

    A package whose import is cut short stays broken for the life of the process. Any error is left
    for the caller's own import statement to raise. The caller must not hold `loading`.
    """

    def load() -> None:
        with loading, suppress(Exception):
            import_module(module)

    thread = threading.Thread(target=load, name="lifelab-import")
    thread.start()
    thread.join()
