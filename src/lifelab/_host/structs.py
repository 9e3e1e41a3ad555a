"""Let kernels pass a named tuple of arrays to their helpers as one address.

Numba passes a tuple as all its numbers, seven or more for each array. With dozens of arrays, that
makes helpers slow to compile and slow to call.

A struct is copied to the stack as Python calls the kernel. A kernel can only read its members, by
name, and cannot make or return one.
"""

from typing import Any, TypeVar

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

Class = TypeVar("Class", bound=type)


def struct(named_tuple: Class) -> Class:
    """Have kernels take this NamedTuple by address."""

    def type_of(value: Any, context: Any) -> _Struct:
        members = [extending.typeof_impl(member, context) for member in value]
        return _Struct(types.BaseTuple.from_types(members, named_tuple))

    extending.typeof_impl.register(named_tuple, type_of)
    return named_tuple


class _Struct(types.Type):  # type: ignore[misc]
    """Numba's type for the address of a named tuple."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"&{contents}")


class _Address(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Struct) -> None:
        super().__init__(manager, kind, manager.lookup(kind.contents).get_value_type().as_pointer())


class _Members(AttributeTemplate):  # type: ignore[misc]
    key = _Struct

    def generic_resolve(self, kind: _Struct, name: str) -> Any:
        return dict(zip(kind.contents.fields, kind.contents, strict=True)).get(name)


def _copy_to_stack(kind: _Struct, value: Any, caller: Any) -> Any:
    contents = caller.unbox(kind.contents, value)
    address = cgutils.alloca_once_value(caller.builder, contents.value)

    def release() -> None:
        if caller.context.enable_nrt:
            caller.context.nrt.decref(caller.builder, kind.contents, caller.builder.load(address))
        if contents.cleanup:
            contents.cleanup()

    return extending.NativeValue(address, contents.is_error, release)


def _read_member(context: Any, builder: Any, kind: _Struct, address: Any, name: str) -> Any:
    index = kind.contents.fields.index(name)
    member = builder.load(cgutils.gep_inbounds(builder, address, 0, index))
    if context.enable_nrt:  # References are counted only under a Numba that is not yet tried.
        context.nrt.incref(builder, kind.contents[index], member)
    return member


extending.register_model(_Struct)(_Address)
extending.infer_getattr(_Members)
extending.unbox(_Struct)(_copy_to_stack)
extending.lower_getattr_generic(_Struct)(_read_member)
