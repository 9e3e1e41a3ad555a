"""Keep each compiled Numba kernel on disk, so that an installation compiles it once.

Numba's own cache watches only the file that defines a function, shares one index among racing
writers, checks nothing, and fails where nothing is writable. Here each compiled kernel is one file,
named for everything that it depends on, and opening with a digest of that name and its content.

Invariant: trouble with the disk costs a compile and nothing else.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time
from typing import Any

import numba
from numba.extending import is_jitted

from lifelab._host.files import write_whole
from lifelab._host.loading import STARTED
from lifelab._host.progress import notice

_SEAL_BYTES = hashlib.sha256().digest_size
# Any kernel may be built with these.
_TOOLS = "atomics.py", "jit.py", "numba_internals.py", "pointers.py", "structs.py"


class KernelFiles:
    """One kernel's machine code: a file for each `variant` of its arguments and the processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = Path(function.__code__.co_filename).parent
        self._name = f"{function.__module__}.{function.__name__}"
        self._edition = edition(function.__module__)

    def read(self, variant: object) -> bytes:
        name = self._file(variant)
        for folder in self._folders():
            with suppress(OSError):
                data = (folder / name).read_bytes()
                if data[:_SEAL_BYTES] == _seal(name, code := data[_SEAL_BYTES:]):
                    return code
        raise FileNotFoundError(name)

    def write(self, variant: object, code: bytes) -> None:
        name = self._file(variant)
        for folder in self._folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with write_whole(folder / name) as file:
                    file.write(_seal(name, code) + code)
                for other in folder.glob(f"{self._name}-*.kernel"):
                    if f"-{self._edition}-" not in other.name:
                        other.unlink(missing_ok=True)
                return

    def _folders(self) -> Iterator[Path]:
        """Yield the places for this kernel's files, the best first."""
        if self._edition is None:
            return
        private = _digest(self._source)  # Keeps apart installations that share a cache.
        if numba.config.CACHE_DIR:
            yield Path(numba.config.CACHE_DIR, private)
            return
        yield self._source / "__pycache__"
        from platformdirs import user_cache_path

        if (user := user_cache_path("lifelab", appauthor=False)).is_absolute():
            yield user / private

    def _file(self, variant: object) -> str:
        tools = sys.version, numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
        return f"{self._name}-{self._edition}-{_digest(variant, tools)}.kernel"


@cache
def edition(module: str) -> str | None:
    """Return a digest of all the source that the kernels of a module can be built from.

    Ask as the module is imported. The answer is None if a file has changed since lifelab began to
    load, as in an upgrade: this process may then hold a mixture of old and new code.
    """
    names = vars(sys.modules[module])
    callees = {value.py_func.__module__ for value in names.values() if is_jitted(value)}
    editions = [edition(callee) for callee in sorted(callees - {module})]
    try:
        files = sorted(Path(names["__file__"]).parent.glob("*.py"))
        files += map(Path(__file__).with_name, _TOOLS)
        sources = [file.read_bytes() for file in files]
        # An installer may set the time of writing back. On Windows, the other is that of creation.
        times = [each for s in map(Path.stat, files) for each in (s.st_ctime, s.st_mtime)]
        changed = any(STARTED < each <= time() for each in times)
    except (KeyError, OSError):  # The source is not in files, or is being replaced.
        return None
    return None if changed or None in editions else _digest(sources, editions)


def _seal(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


@cache
def announce_compile() -> None:
    notice("Compiling lifelab's engines for this computer. This takes a few seconds, once.")
