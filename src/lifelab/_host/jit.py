"""The one Numba set-up: kernels that release the GIL and are compiled once per installation.

Here too are the few machine operations that kernels need and Numba lacks.

Invariant: a kernel uses constants and helpers only from its own folder, from the folders of the
kernels and helpers that its module imports by name, and from the tools that
`kernel_cache` lists.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lifelab._host import numba_internals
from lifelab._host.interrupts import interrupts_allowed
from lifelab._host.kernel_cache import edition
from lifelab._host.loading import off_the_clock

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_settings: list[int] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may not allocate."""
    sources = edition(function.__module__)  # Taken now, while the files are those that Python read.
    with _jit_enabled():
        if numba_internals.is_tried():
            return cast(Function, numba_internals.kernel(function, _compiling, **_OPTIONS))
        if sources:
            # Numba's own cache watches one file. But it goes by this name, which covers them all.
            function.__qualname__ += f"_{sources}"
            with suppress(RuntimeError):  # Nothing is writable.
                return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
        return cast(Function, numba.njit(function, **_OPTIONS))


def helper(function: Function, **options: Any) -> Function:
    """Compile a function that only kernels may call. It has no closures, and returns no array.

    It must give the same result if a narrower integer comes to it as an int64.
    """
    edition(function.__module__)
    compiled = numba_internals.helper if numba_internals.is_tried() else numba.njit
    with _jit_enabled():
        return cast(Function, compiled(function, **_OPTIONS, **options))


def inlined(function: Function) -> Function:
    """Compile a helper into each of its callers, where a call would cost too much."""
    return helper(function, forceinline=True)


@contextmanager
def _compiling() -> Iterator[None]:
    """A first compile takes seconds, and comes before the kernel has touched anything."""
    with interrupts_allowed(), off_the_clock(), _jit_enabled():
        yield


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Exempt kernels from NUMBA_DISABLE_JIT: they call machine code, so cannot run as Python."""
    # Threads may overlap here, and no lock may be taken during an import. Whichever leaves last
    # takes the first setting off the stack, which is the user's.
    _settings.append(numba.config.DISABLE_JIT)
    numba.config.DISABLE_JIT = 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = _settings.pop()


if TYPE_CHECKING:

    def call(address: int, *arguments: Any) -> int: ...
    def call_void(address: int, *arguments: Any) -> None: ...
    def least(one: Any, other: Any) -> Any: ...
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
    def least(typing, one, other):
        """Return the lesser of two natural numbers. Numba compiles `min` for each pair of types."""
        kind = types.uint64 if one == types.uint64 else types.int64

        def emit(context, builder, signature, values):
            return builder.select(builder.icmp_unsigned("<", *values), *values)

        return kind(kind, kind), emit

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
