"""Pointers for kernels whose time goes on bookkeeping: one word each, where an array is seven.

Numba checks an array's index for counting from the end, passes its shape to every helper, and
builds a whole array for each member of a record that is one. A pointer does none of that, so its
kernels are quicker both to compile and to run. It knows no length, so its user must.

    tasks = pointer(array)     # to the first item of a C-contiguous array, or to a record
    task = tasks[3]            # of records or rows: a pointer to that one, like `tasks + 3`
    task.parts[0] = task.row   # a member that is an array is a pointer to its first item

A `Shared` object gathers numbers, arrays and others of its kind behind one such pointer.

Invariant: every integer is read as an int64, except a uint64. So none is ever promoted to a float.
"""

# mypy: allow-untyped-decorators

import math
import operator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numpy.typing import NDArray

Pointer = Any  # Only Numba knows what one points to.

_TARGET = "points to"  # An empty member beside an address, which gives the type of its items.


class Shared:
    """The members that a subclass annotates, in one `record` that Python and kernels both use.

    Each is an integer, at first 0, or else a C-contiguous array or another Shared, of which a
    kernel sees a pointer. Only Python may replace those.
    """

    record: NDArray[Any]

    def __init__(self, **members: Any) -> None:
        arrays = {name: getattr(value, "record", value) for name, value in members.items()}
        items = [arrays.get(name) for name in type(self).__annotations__]
        kinds = (item.dtype if isinstance(item, np.ndarray) else None for item in items)
        owner: type = type(self)
        vars(self)["record"] = np.zeros(1, _layout(owner, *kinds))
        for name, value in members.items():
            setattr(self, name, value)

    @classmethod
    def place_of(cls, name: str) -> int:
        """Return which word of the record a member is."""
        return list(cls.__annotations__).index(name)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in type(self).__annotations__:
                raise AttributeError(name)
            return self.record[name].item()

        def __setattr__(self, name, value):
            if isinstance(array := getattr(value, "record", value), np.ndarray):
                vars(self)[name] = value
                self.record[name]["address"] = array.ctypes.data
            else:
                self.record[name] = value


@cache
def _layout(kind: type, *items: np.dtype[Any] | None) -> np.dtype[np.void]:
    """Numba knows a dtype by its address, and would work out and keep a type for each new one."""
    words = ("i8" if i is None else [("address", "u8"), (_TARGET, i, (0,))] for i in items)
    return np.dtype(list(zip(kind.__annotations__, words, strict=True)))


class PointerType(types.Type):  # type: ignore[misc]
    """The type of a pointer, whose `item` is a number, a record or a row."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Pointer({item})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Pointer", (self.item,)


extending.register_model(PointerType)(extending.models.OpaqueModel)

if TYPE_CHECKING:

    def pointer(array: Any) -> Pointer: ...
    def view(address: Pointer, dtype: Any) -> Pointer: ...
    def copy(target: Pointer, source: Pointer) -> None: ...
    def prefetch(address: Pointer) -> None: ...

else:

    @extending.intrinsic
    def pointer(typing, array):
        """Return a pointer to the first item of an array, or to a record."""
        if isinstance(array, types.Record):
            return PointerType(array)(array), _same_address

        def emit(context, builder, signature, values):
            data = context.make_array(array)(context, builder, values[0]).data
            return builder.bitcast(data, cgutils.voidptr_t)

        return (PointerType(array.dtype)(array), emit) if array.layout == "C" else None

    @extending.intrinsic
    def view(typing, address, dtype):
        """Return a pointer to the same place, with items of another type."""
        return PointerType(dtype.dtype)(address, dtype), _same_address

    @extending.intrinsic
    def copy(typing, target, source):
        """Copy one whole record to another, or to itself."""

        def emit(context, builder, signature, values):
            cgutils.raw_memcpy(builder, *values, cgutils.intp_t(1), _size(target.item))
            return context.get_dummy_value()

        return types.none(target, target), emit

    @extending.intrinsic
    def prefetch(typing, address):
        """Start to load the cache line at an address. One that is out of bounds does no harm."""

        def emit(context, builder, signature, values):
            arguments = [values[0], *map(cgutils.int32_t, (0, 3, 1))]  # To read, keep, as data.
            shape = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            builder.call(function, arguments)
            return context.get_dummy_value()

        return types.none(address), emit


def _same_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], cgutils.voidptr_t)


def typed(builder: Any, address: Any, number: Any) -> Any:
    """Return an address as LLVM's pointer to a type of number."""
    item = ir.DoubleType() if number == types.float64 else ir.IntType(number.bitwidth)
    return builder.bitcast(address, item.as_pointer())


def as_read(item: Any) -> Any:
    """Return the type that reading an item gives."""
    if isinstance(item, types.NestedArray):
        row = item.shape[1:]
        return PointerType(types.NestedArray(item.dtype, row) if row else item.dtype)
    if isinstance(item, types.Record):
        return PointerType(item.typeof(_TARGET).dtype if _TARGET in item.fields else item)
    return item if item in (types.uint64, types.float64) else types.int64


def _size(item: Any) -> int:
    if isinstance(item, types.NestedArray):
        return math.prod(item.shape) * _size(item.dtype)
    return int(item.size if isinstance(item, types.Record) else item.bitwidth // 8)


def _read(context: Any, builder: Any, address: Any, item: Any) -> Any:
    if isinstance(item, types.Record) and _TARGET in item.fields:
        return builder.load(builder.bitcast(address, cgutils.voidptr_t.as_pointer()))
    if not isinstance(item, types.Number):
        return address
    value = builder.load(typed(builder, address, item), align=1)
    return context.cast(builder, value, item, as_read(item))


def _write(context: Any, builder: Any, address: Any, item: Any, value: Any) -> None:
    narrowed = context.cast(builder, value, as_read(item), item)
    builder.store(narrowed, typed(builder, address, item), align=1)


# Items.


@extending.type_callable(operator.add)
def _type_add(typing: Any) -> Any:
    return lambda start, index: start(start, types.intp) if _indexes(start, index) else None


@extending.type_callable(operator.getitem)
def _type_get(typing: Any) -> Any:
    return lambda start, index: (
        as_read(start.item)(start, types.intp) if _indexes(start, index) else None
    )


@extending.type_callable(operator.setitem)
def _type_set(typing: Any) -> Any:
    return lambda start, index, value: (
        types.none(start, types.intp, as_read(start.item)) if _indexes(start, index) else None
    )


def _indexes(start: Any, index: Any) -> bool:
    return isinstance(start, PointerType) and isinstance(index, types.Integer)


@extending.lower_builtin(operator.add, PointerType, types.Integer)
def _item_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    size = cgutils.intp_t(_size(signature.args[0].item))
    return builder.gep(values[0], [builder.mul(values[1], size)])


@extending.lower_builtin(operator.getitem, PointerType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _item_address(context, builder, signature, values)
    return _read(context, builder, address, signature.args[0].item)


@extending.lower_builtin(operator.setitem, PointerType, types.Integer, types.Number)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = _item_address(context, builder, signature, values)
    _write(context, builder, address, signature.args[0].item, values[2])


@extending.lower_cast(PointerType, types.Integer)
def _as_integer(context: Any, builder: Any, source: Any, target: Any, address: Any) -> Any:
    return builder.ptrtoint(address, cgutils.intp_t)


# Members.


@extending.infer_getattr
class _Members(AttributeTemplate):  # type: ignore[misc]
    key = PointerType

    def generic_resolve(self, record: PointerType, member: str) -> Any:
        return as_read(record.item.typeof(member))


def _member(builder: Any, record: PointerType, address: Any, member: str) -> tuple[Any, Any]:
    """Return the address and the type of a member."""
    offset = cgutils.intp_t(record.item.offset(member))
    return builder.gep(address, [offset]), record.item.typeof(member)


@extending.lower_getattr_generic(PointerType)
def _get_member(context: Any, builder: Any, record: Any, address: Any, member: str) -> Any:
    return _read(context, builder, *_member(builder, record, address, member))


@extending.lower_setattr_generic(PointerType)
def _set_member(context: Any, builder: Any, signature: Any, values: Any, member: str) -> None:
    _write(context, builder, *_member(builder, signature.args[0], values[0], member), values[1])
