"""Keep each compiled Numba kernel on disk, so that an installation compiles it once.

Numba's own cache watches only the file that defines a function, shares one index among racing
writers, and fails where nothing is writable. Here each compiled kernel is one file, written whole
and named for everything that it depends on, so a file that exists is always right.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import AppDirs

from lifelab._host.files import write_whole
from lifelab._host.progress import notice


class DiskCache(NullCache):  # type: ignore[misc]
    """Where one kernel's machine code is kept. Trouble with the disk only costs a compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._name = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                parts = pickle.loads((folder / self._file(signature, context)).read_bytes())
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *parts)
        _announce_compile()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        for folder in self._folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with write_whole(folder / self._file(signature, compiled.target_context)) as file:
                    file.write(dumps(compiled._reduce()))
                for other in folder.glob(f"{self._name}-*.kernel"):
                    if self._edition() not in other.name:
                        other.unlink(missing_ok=True)
                return

    def _folders(self) -> list[Path]:
        """Return the places for this kernel's files, the best first."""
        source = Path(self._function.__code__.co_filename).parent
        private = _digest(source)  # Keeps apart installations that share a cache.
        if numba.config.CACHE_DIR:
            return [Path(numba.config.CACHE_DIR, private)]
        user = Path(AppDirs("lifelab", appauthor=False).user_cache_dir, private)
        return [source / "__pycache__", *([user] if user.is_absolute() else [])]

    def _edition(self) -> str:
        return _source_digest(self._function.__module__)

    def _file(self, signature: Any, context: Any) -> str:
        tools = sys.version, numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
        variant = _digest(signature, context.codegen().magic_tuple(), tools)
        return f"{self._name}-{self._edition()}-{variant}.kernel"


@cache
def _source_digest(module: str) -> str:
    """Return a digest of all the source that the kernels of a module can be built from."""
    modules = [module]
    for name in modules:
        values = vars(sys.modules[name]).values()
        callees = {value.py_func.__module__ for value in values if isinstance(value, Dispatcher)}
        modules += callees.difference(modules)
    folders = {Path(vars(sys.modules[name])["__file__"]).parent for name in modules}
    files = sorted(file for folder in folders for file in folder.glob("*.py"))
    files.append(Path(__file__).with_name("jit.py"))
    return _digest([file.read_bytes() for file in files])


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


@cache
def _announce_compile() -> None:
    notice("Compiling lifelab's engines for this computer. This takes a few seconds, once.")
