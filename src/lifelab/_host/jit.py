"""The one Numba set-up: kernels that release the GIL and are compiled once per installation.

Numba's own disk cache watches only the file that defines a function, shares one index among
racing writers, and fails where nothing is writable. Here each compiled kernel is one file, written
whole and named for everything that it depends on, so a file that exists is always right.

Invariant: a kernel uses constants and helpers only from its own folder, from the folders of the
kernels and helpers that its module imports by name, and from this file.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import intrinsic
from numba.misc.appdirs import AppDirs

from lifelab._host.files import write_whole
from lifelab._host.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It counts no references, so it cannot allocate."""
    return _cached(numba.njit(function, _nrt=False, **_OPTIONS))  # type: ignore[no-any-return]


def allocating_kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that makes arrays."""
    return _cached(numba.njit(function, **_OPTIONS))  # type: ignore[no-any-return]


def helper(function: Function) -> Function:
    """Compile a function that only kernels may call, in half the time. It returns no array."""
    return cast(Function, numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS))


if TYPE_CHECKING:

    def call(address: int, *arguments: Any) -> int: ...
    def call_void(address: int, *arguments: Any) -> None: ...
    def prefetch(array: Any, index: int) -> None: ...
    def popcount(word: Any) -> int: ...
    def trailing_zeros(word: Any) -> int: ...

else:

    @intrinsic
    def call(typing, address, *arguments):
        """Call the C function at `address`, and return its int64.

        An array is passed as a pointer to its first item, and any integer as an int64.
        """
        return _call_by_address(types.int64, ir.IntType(64), arguments)

    @intrinsic
    def call_void(typing, address, *arguments):
        """Call a C function that returns nothing, in the same way."""
        return _call_by_address(types.none, ir.VoidType(), arguments)

    @intrinsic
    def prefetch(typing, array, index):
        """Start to load `array[index]`, an item or a row. An index out of bounds does no harm."""

        def emit(context, builder, signature, values):
            view = context.make_array(array)(context, builder, values[0])
            stride = builder.extract_value(view.strides, 0)
            start = builder.bitcast(view.data, cgutils.voidptr_t)
            place = builder.gep(start, [builder.mul(values[1], stride)])
            read, keep, data = map(cgutils.int32_t, (0, 3, 1))
            _call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), place, read, keep, data)

        return types.none(array, types.intp), emit

    @intrinsic
    def popcount(typing, word):
        """Return the number of bits set in a 64-bit word, as an int64."""

        def emit(context, builder, signature, values):
            return builder.ctpop(values[0])

        return types.int64(types.uint64), emit

    @intrinsic
    def trailing_zeros(typing, word):
        """Return the place of the lowest bit set in a 64-bit word, or 64, as an int64."""

        def emit(context, builder, signature, values):
            return builder.cttz(values[0], cgutils.false_bit)

        return types.int64(types.uint64), emit


def _call_by_address(result: Any, llvm_result: Any, arguments: tuple[Any, ...]) -> Any:
    """Return the signature and the code generator of `call` or `call_void`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[1]), strict=True)
        ]
        shape = ir.FunctionType(llvm_result, [value.type for value in passed])
        returned = builder.call(builder.inttoptr(values[0], shape.as_pointer()), passed)
        return context.get_dummy_value() if result is types.none else returned

    return result(types.int64, types.StarArgTuple.from_types(arguments)), emit


def _call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = _DiskCache(dispatcher.py_func)
    return dispatcher


class _DiskCache(NullCache):  # type: ignore[misc]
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
    files = [Path(__file__), *sorted(file for folder in folders for file in folder.glob("*.py"))]
    return _digest([file.read_bytes() for file in files])


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


@cache
def _announce_compile() -> None:
    notice("Compiling lifelab's engines for this computer. This takes a few seconds, once.")
