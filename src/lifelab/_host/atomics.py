"""Read and write the integers that threads share. Each takes a `Pointer` to one.

A store releases and a load acquires: a thread that sees a value also sees all that its writer
wrote before it. On x86 that is free, and on Arm it is what makes a row whole before it is found.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numba.extending import intrinsic

from lifelab._host.pointers import Pointer, as_read, typed

if TYPE_CHECKING:

    def load(address: Pointer) -> int: ...
    def store(address: Pointer, value: int) -> None: ...
    def add(address: Pointer, amount: int) -> int: ...
    def swap(address: Pointer, value: int) -> int: ...
    def compare_and_swap(address: Pointer, expected: int, value: int) -> int: ...

else:

    @intrinsic
    def load(typing, address):
        """Return the item."""
        size = address.item.bitwidth // 8
        return _on_item(address, 0, lambda ir, at: ir.load_atomic(at, "acquire", size))

    @intrinsic
    def store(typing, address, value):
        """Set the item."""

        def release(ir, at, new):
            ir.store_atomic(new, at, "release", address.item.bitwidth // 8)
            return new

        return _on_item(address, 1, release)

    @intrinsic
    def add(typing, address, amount):
        """Add to the item, and return what it was."""
        return _on_item(address, 1, lambda ir, at, more: ir.atomic_rmw("add", at, more, "acq_rel"))

    @intrinsic
    def swap(typing, address, value):
        """Set the item, and return what it was."""
        return _on_item(address, 1, lambda ir, at, new: ir.atomic_rmw("xchg", at, new, "acq_rel"))

    @intrinsic
    def compare_and_swap(typing, address, expected, value):
        """Set the item if it is as expected, and return what it was."""

        def exchange(ir, at, old, new):
            return ir.extract_value(ir.cmpxchg(at, old, new, "acq_rel", "acquire"), 0)

        return _on_item(address, 2, exchange)


def _on_item(address: Any, operands: int, operation: Callable[..., Any]) -> Any:
    """Return the signature and the code generator of `operation(builder, address, *operands)`."""
    item = address.item

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        returned = operation(builder, typed(builder, values[0], item), *values[1:])
        return context.cast(builder, returned, item, signature.return_type)

    return as_read(item)(address, *[item] * operands), emit
