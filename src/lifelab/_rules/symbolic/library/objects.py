"""Attributes, types, identity and truth, and the operators that a user's class defines."""

import inspect
import operator
from enum import Enum
from functools import cached_property, partial
from types import FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from lifelab._errors import quoted
from lifelab._rules.graph import build
from lifelab._rules.graph.build import and_
from lifelab._rules.graph.nodes import Op
from lifelab._rules.python.changing import is_standard
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import IMPLEMENTATIONS, call, implements, is_array
from lifelab._rules.symbolic.library.comparing import check_comparable
from lifelab._rules.symbolic.library.complexes import Complex
from lifelab._rules.symbolic.library.mappings import found_in, with_pair
from lifelab._rules.symbolic.library.numbers import by_type
from lifelab._rules.symbolic.native import MAPPINGS, SEQUENCES
from lifelab._rules.symbolic.state import AliasError, MistakeError, StuckError, now, throw
from lifelab._rules.symbolic.values import (
    Box,
    Number,
    Routine,
    Stream,
    is_number,
    kind_of,
    node_of,
    number,
    type_of,
    types_of,
)

_CONTAINERS = *SEQUENCES, *MAPPINGS, tuple, frozenset, np.ndarray
_METHODS = FunctionType, MethodDescriptorType, WrapperDescriptorType
_SHARED = range(-5, 257)  # CPython keeps one object for each of these.
_MISSING = object()


def _class_of(value: Any) -> Any:
    return next(iter(value.types)) if type(value) is Number else type_of(value)


def _is_object(value: Any) -> bool:
    return type(value) is Box and value.kind not in _CONTAINERS


@implements(getattr)
def _attribute(owner: Any, name: Any, *default: Any) -> Any:
    if type(name) is not str or type(owner) in (Stream, Routine):
        return NotImplemented
    if type(owner) is Number and len(owner.types) > 1:
        return by_type(owner, lambda one: call(getattr, one, name, *default))
    of_class = partial(_class_attribute, owner, name, *default)
    if _is_object(owner):
        present, value = found_in(owner.place.get(), name)
        return branch(present, lambda: value, of_class)
    if (
        type(owner) is Number
        and name in ("value", "_value_")
        and issubclass(_class_of(owner), Enum)
    ):
        return number(owner.node)
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    return of_class()


def _class_attribute(owner: Any, name: str, *default: Any) -> Any:
    kind = _class_of(owner)
    member = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), _MISSING)
    if name == "__class__":
        return kind
    if type(member) in _METHODS:
        return Routine(partial(call, member, owner))
    if isinstance(member, property | cached_property):
        return call(member.fget if isinstance(member, property) else member.func, owner)
    if isinstance(member, staticmethod | classmethod):
        return getattr(kind, name)
    if type(owner) is Number and name == "real":
        return owner
    if member is _MISSING and not issubclass(kind, Enum):
        if hasattr(kind, "__getattr__"):
            return call(kind.__getattr__, owner, name)
        return default[0] if default else throw(AttributeError)
    if _is_object(owner) and inspect.ismemberdescriptor(member):
        throw(AttributeError)
    return NotImplemented if inspect.isdatadescriptor(member) or member is _MISSING else member


@implements(hasattr)
def _has_attribute(owner: Any, name: Any) -> Any:
    return number(
        build.not_(node_of(call(operator.is_, call(getattr, owner, name, _MISSING), _MISSING)))
    )


@implements(setattr)
def _set_attribute(owner: Any, name: Any, value: Any) -> Any:
    if isinstance(owner, tuple) or type(owner) is Number:
        raise MistakeError(
            f"it sets {name} in place; return a new cell, as in cell._replace({name}=...)"
        )
    if not _is_object(owner) or owner.kind.__setattr__ is not object.__setattr__:
        raise StuckError(f"it sets {name} of an object")
    if isinstance(member := getattr(owner.kind, name, None), property):
        return call(member.fset, owner, value) if member.fset else throw(AttributeError)
    return owner.change(with_pair(owner.place.get(), name, value))


@implements(type)
def _type(value: Any) -> Any:
    if type(value) in (Stream, Routine):
        return NotImplemented
    if type(value) is Number:
        return by_type(value, _class_of)
    return complex if type_of(value) is Complex else type_of(value)


@implements(isinstance)
def _is_instance(value: Any, kinds: Any) -> Any:
    if type(value) in (Stream, Routine):
        return NotImplemented
    if type(value) is Number:
        return number(build.any_of(g for kind, g in value.types.items() if issubclass(kind, kinds)))
    return issubclass(_type(value), kinds)


implements(callable)(lambda value: type(value) is Routine or "__call__" in dir(_class_of(value)))


@implements(operator.is_)
def _is(a: Any, b: Any) -> Any:
    if is_number(a) and is_number(b):
        return _is_same_number(a, b)
    if a is b or type_of(a) is not type_of(b):
        check_comparable(a, [b] if b is not None and b is not _MISSING else [])
        return a is b
    if type(a) is Box and type(b) is Box and a.kind is not tuple:
        if a.merged or b.merged:
            raise AliasError
        return False
    raise StuckError("it compares with `is`; use ==")


def _is_same_number(a: Any, b: Any) -> Any:
    ours, theirs = types_of(a), types_of(b)
    x, y = node_of(a), node_of(b)
    shared = [kind for kind in ours if kind in theirs]
    if not shared and not now.mixed and Op.READ in (x.op, y.op):
        other = b if x.op is Op.READ else a
        shown = "that" if type(other) is Number else quoted(other)
        raise MistakeError(f"a cell never `is` {shown}, which has another type; compare with ==")
    for kind in shared:
        small = kind is int and any(n.low in _SHARED and n.high in _SHARED for n in (x, y))
        if not (small or kind_of(kind) is bool or issubclass(kind, Enum)):
            raise StuckError("it compares numbers with `is`; use ==")
    return number(and_(build.any_of(and_(ours[k], theirs[k]) for k in shared), build.equal(x, y)))


@implements(bool, operator.truth)
def _truth(value: Any) -> Any:
    kind = _class_of(value)
    if type(value) is Number:
        return NotImplemented
    if is_array(value):
        slots = value.place.get().slots
        return call(bool, slots[0][1]) if len(slots) == 1 and slots.full else NotImplemented
    for name in "__bool__", "__len__":
        if method := _own_method(kind, name):
            return call(bool, call(method, value))
    if isinstance(value, tuple):
        return len(value) > 0
    if type(value) is Box and not _is_object(value):
        return number(build.any_of(guard for guard, _ in value.place.get()))
    return True


def _own_method(kind: type, name: str) -> Any:
    method = getattr(kind, name, None)
    known = type(method) is FunctionType and (method in IMPLEMENTATIONS or not is_standard(method))
    return method if known else None


def _overloaded(name: str, mirrored: str | None, *operands: Any) -> Any:
    """Call the method by which a user's class defines an operator."""
    first, last = operands[0], operands[-1]
    method = _own_method(_class_of(first), name)
    if method and (result := call(method, *operands)) is not NotImplemented:
        return result
    if mirrored and (method := _own_method(_class_of(last), mirrored)):
        return call(method, last, first)
    return NotImplemented


def _in_place(name: str, box: Any, other: Any) -> Any:
    if not _is_object(box):
        return NotImplemented
    if method := _own_method(box.kind, f"__i{name}__"):
        return call(method, box, other)
    return call(getattr(operator, f"__{name}__"), box, other)


def _register_overloads() -> None:
    """A class's own operators come last, since those of tuples leave such classes alone."""
    binary = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905
    mirrors = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
    others = dict.fromkeys(["neg", "pos", "invert", "getitem", "setitem", "contains"])
    for name, mirrored in ({name: f"r{name}" for name in binary} | mirrors | others).items():
        function = getattr(operator, f"__{name}__")
        implements(function)(partial(_overloaded, f"__{name}__", mirrored and f"__{mirrored}__"))
    for name in binary:
        implements(getattr(operator, f"__i{name}__"))(partial(_in_place, name))
    for function in abs, len, int, float:
        implements(function)(partial(_overloaded, f"__{function.__name__}__", None))


_register_overloads()
