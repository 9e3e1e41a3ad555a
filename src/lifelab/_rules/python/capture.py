"""Take a private copy of a function and of all that it reads.

A rule is made once and then stands for ever, so later changes to a global must not reach it. The
user's functions, classes, modules and data are copied, and libraries are shared. Whatever changes
by itself is replaced by a `Forbidden`, so that it is an error to use and harmless to have about.
"""

import builtins
import copy
import hashlib
import os
import pickle
import sys
from abc import ABC, ABCMeta
from collections import defaultdict, deque
from collections.abc import Callable
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from operator import is_
from threading import RLock
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Generic, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from lifelab._rules.python.bytecode import codes, scan
from lifelab._rules.python.changing import (
    Forbidden,
    attributes,
    fault_of,
    is_standard,
    is_users,
    unchanged_check,
)

_FIXED = Number, str, bytes, range, np.generic, Enum, type(None)
_CONTAINERS = list, deque, dict, set, frozenset, bytearray, np.ndarray
_MADE_FOR_IT = "__new__", "__annotate__", "__annotate_func__", "_generate_next_value_"
_ARRAYS: WeakValueDictionary[int, Any] = WeakValueDictionary()  # The copies, by id.
_BY_VALUE = RLock()
_NAMED = ModuleType, FunctionType, np.ufunc
_MADE_BY_TYPE = "__dict__", "__weakref__", "__slots__", "__slotnames__", "_abc_impl"


class Global(NamedTuple):
    """A name in a module, with the value that it had and the copy of that."""

    names: dict[str, Any]
    name: str
    value: Any
    twin: Any


class Capture:
    """Copies of some values, which share what the originals share."""

    def __init__(self) -> None:
        self.globals: list[Global] = []  # Those that the user's functions read.
        self._copies: dict[int, tuple[Any, Any]] = {}  # By id: the original, and its copy.
        self._numbers: dict[int, int] = {}  # By id: the order in which they were met.
        self._changeable: list[Any] = []
        self._digest = hashlib.sha256()

    @property
    def digest(self) -> str:
        """A name for the code and the values that have been copied."""
        return self._digest.hexdigest()

    @property
    def outside(self) -> set[int]:
        """The ids of the copies."""
        return {id(twin) for _, twin in self._copies.values()}

    @property
    def functions(self) -> list[FunctionType]:
        """The user's functions among the copies."""
        twins = (twin for _, twin in self._copies.values())
        return [twin for twin in twins if type(twin) is FunctionType and is_users(twin)]

    def guard(self) -> Callable[[], None]:
        """Return a check that no copy has changed since now, nor any global generator."""
        return unchanged_check(self._changeable)

    def copy(self, value: Any) -> Any:
        """Return a copy of a value that shares nothing changeable with it, libraries apart."""
        if issubclass(type(value), _FIXED):
            self._note(value)
            if isinstance(value, Enum):
                self.copy(type(value))
            return value
        if id(value) in self._copies:
            self._note("as", self._numbers[id(value)])
        else:
            self._numbers[id(value)] = len(self._numbers)
            self._note("(", type(value).__name__)
            self._keep(
                value, Forbidden(fault) if (fault := fault_of(value)) else self._copied(value)
            )
            self._note(")")
        return self._copies[id(value)][1]

    def _copied(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType and is_users(value):
            return self._function(value)
        if kind is MethodType:
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if kind in (BuiltinMethodType, MethodWrapperType):
            self._note(value.__qualname__)
            shared = isinstance(value.__self__, ModuleType | type | None)
            owner = value if shared else self.copy(value.__self__)
            return owner if shared or type(owner) is Forbidden else getattr(owner, value.__name__)
        if kind is partial:
            return partial(
                self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords)
            )
        if kind in (staticmethod, classmethod):
            return kind(self.copy(value.__func__))
        if kind in (property, cached_property):  # A cache would change as the rule runs.
            return property(self.copy(value.fget if kind is property else value.func))
        if issubclass(kind, tuple):
            self.copy(kind)
            return getattr(kind, "_make", tuple)(map(self.copy, value))
        if issubclass(kind, _CONTAINERS):
            return self._container(value)
        if kind is ModuleType and is_users(value):
            names = {name: item for name, item in vars(value).items() if not name.startswith("__")}
            return self._filled(self._keep(value, SimpleNamespace()), names)
        if issubclass(kind, type):
            return self._class(value)
        if kind is SimpleNamespace or (is_users(kind) and self.copy(kind) is not kind):
            twin = SimpleNamespace() if kind is SimpleNamespace else object.__new__(self.copy(kind))
            return self._filled(self._keep(value, twin), attributes(value))
        return self._opaque(value)

    def _container(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, defaultdict):
            result = self._keep(value, Defaulting(self.copy(value.default_factory), value))
        else:
            result = self._keep(value, copy.copy(value))
        self._changeable.append(result)
        if isinstance(value, bytearray):
            self._note(value)
        elif isinstance(value, set | frozenset):
            self._note(sorted(map(repr, value)))
            self.copy(
                tuple(
                    sorted((each for each in value if not isinstance(each, Number | str)), key=repr)
                )
            )
        else:
            for key in value if isinstance(value, dict) else range(len(value)):
                self.copy(key)
                result[key] = self.copy(value[key])
        return result

    def _array(self, array: Any) -> Any:
        """An array's copy cannot be written to, so it need not be watched, nor copied again."""
        is_copy = array.flags.owndata and not array.flags.writeable and id(array) in _ARRAYS
        twin = array if is_copy else array.copy()
        if twin.dtype.hasobject:
            for place in np.ndindex(twin.shape) if not is_copy else ():
                twin[place] = self.copy(twin[place])
            self._note(os.urandom(16))
        else:
            data = np.asarray(twin).reshape(-1).view(np.uint8)
            self._note(twin.shape, twin.dtype, hashlib.sha256(data.data).digest())
            if hasattr(twin, "mask"):
                self.copy(twin.mask)
        twin.flags.writeable, _ARRAYS[id(twin)] = False, twin
        return twin

    def _shared_class(self, kind: type) -> type:
        """Note what is in a class that cannot be copied, such as an enumeration."""
        self._keep(kind, kind)
        for base in filter(is_users, kind.__mro__):
            for name, member in list(vars(base).items()):
                is_code = isinstance(member, FunctionType | property | staticmethod | classmethod)
                if (is_code and name not in _MADE_FOR_IT) or name == "_fields" or name[0] != "_":
                    self._note(name)
                    self.copy(member if is_code or not hasattr(member, "__get__") else None)
        self._note(*getattr(kind, "__members__", {}).items(), getattr(kind, "_field_defaults", ""))
        return kind

    def _class(self, kind: type) -> type:
        """Copy a plain class of the user's. Any other is shared."""
        self._note(kind.__qualname__)
        plain = all(is_users(base) or base in (object, ABC, Generic) for base in kind.__mro__)
        if not (is_users(kind) and plain and type(kind) in (type, ABCMeta)):
            return self._shared_class(kind)
        bases = tuple(self.copy(base) for base in kind.__bases__ if is_users(base))
        twin: type = self._keep(kind, type(kind.__name__, bases, {}))
        self._changeable.append(vars(twin))
        for name, member in list(vars(kind).items()):  # Pickling an instance adds one.
            if name not in _MADE_BY_TYPE and not isinstance(member, MemberDescriptorType):
                self._note(name)
                data = name.startswith("__") and not callable(member)  # Annotations and the like.
                setattr(twin, name, member if data else self.copy(member))
        return twin

    def _filled(self, twin: Any, members: dict[str, Any]) -> Any:
        self._changeable.append(vars(twin))
        for name, member in members.items():
            self._note(name)
            vars(twin)[name] = self.copy(member)
        return twin

    def _opaque(self, value: Any) -> Any:
        """Copy a library's object whole if it can be, and unwrap a function that one wraps."""
        if callable(value) or isinstance(value, ModuleType):
            if hasattr(value, "cache_clear") or hasattr(value, "py_func"):  # A cache, or Numba.
                return self.copy(getattr(value, "py_func", None) or value.__wrapped__)
            inner = getattr(value, "__wrapped__", getattr(value, "pyfunc", None))
            if type(copied := self.copy(inner)) is Forbidden:
                return copied
            if type(value).__module__.startswith("lifelab.") and inner:  # A Rule never changes.
                return value
            if isinstance(value, _NAMED):
                self._note(getattr(value, "__module__", ""), value.__name__)
                if isinstance(value, FunctionType) and not is_standard(value):
                    self._installed(value)
                self.copy(
                    tuple(cell.cell_contents for cell in getattr(value, "__closure__", None) or ())
                )
                return value
        try:
            self._note(hashlib.sha256(pickle.dumps(value)).digest())
            self._changeable.append(twin := copy.deepcopy(value))
        except Exception:
            self._note(os.urandom(16))  # Nothing is known of it, so it is like no other.
            return value
        return twin

    def _installed(self, function: FunctionType) -> None:
        """Note the code of an installed package's function, and what it reads in its own module."""
        self._keep(function, function)
        self._note_code(function.__code__)
        self.copy((function.__defaults__, function.__kwdefaults__))
        for name in scan(function.__code__, function.__globals__, {}).globals:
            value = function.__globals__[name]
            beside = getattr(value, "__globals__", None) is function.__globals__
            if beside or isinstance(value, (*_FIXED, tuple, np.ndarray)):
                self.copy(value)
            elif not callable(value) and not isinstance(value, ModuleType):
                self._note(os.urandom(16))  # It might hold anything, so it is like no other.

    def _note_code(self, code: CodeType) -> None:
        for each in codes(code):
            self._note(each.co_code, each.co_names, each.co_exceptiontable)
            self._note(each.co_varnames[: each.co_argcount + each.co_kwonlyargcount])
            self.copy(tuple(value for value in each.co_consts if not isinstance(value, CodeType)))

    def _function(self, function: FunctionType) -> Any:
        code, originals = function.__code__, function.__closure__ or ()
        pairs = zip(code.co_freevars, originals, strict=True)
        closure = {name: cell.cell_contents for name, cell in pairs if cell != CellType()}
        found = scan(code, function.__globals__, closure)
        if found.fault:
            return Forbidden(found.fault)
        names = {"__builtins__": builtins, "__name__": function.__module__}
        cells = {name: CellType() for name in code.co_freevars}
        twin = FunctionType(code, names, function.__name__, None, tuple(cells.values()))
        self._keep(function, twin)
        self._note_code(code)
        for name, value in closure.items():
            cells[name].cell_contents = self.copy(value)
        for name in found.globals:
            names[name] = self.copy(value := function.__globals__[name])
            self.globals.append(Global(function.__globals__, name, value, names[name]))
        twin.__defaults__ = self.copy(function.__defaults__)
        twin.__kwdefaults__ = self.copy(function.__kwdefaults__)
        self._changeable += names, *cells.values()
        return self._filled(twin, vars(function))

    def _keep(self, original: Any, twin: Any) -> Any:
        self._copies[id(original)] = original, twin
        return twin

    def _note(self, *values: object) -> None:
        for value in values:
            self._digest.update((hex(value) if type(value) is int else repr(value)).encode() + b",")


def is_edited(value: Any, twin: Any, seen: set[int]) -> bool:
    """Tell whether the data in a value now differ from its copy's. What is no data never does."""
    if value is twin or type(twin) is Forbidden or id(twin) in seen:
        return False
    if isinstance(twin, (*_FIXED, set, bytearray)):
        return type(value) is not type(twin) or bool(value != twin)
    seen.add(id(twin))
    if isinstance(twin, np.ndarray) and not twin.dtype.hasobject:
        return not isinstance(value, np.ndarray) or not (
            np.array_equal(value, twin) or value.tobytes() == twin.tobytes()  # NaN is unequal.
        )
    if isinstance(twin, list | tuple | deque):
        now, then = value if isinstance(value, list | tuple | deque) else [value], twin
    elif isinstance(twin, Defaulting) and isinstance(value, dict):  # Reading it adds keys.
        now, then = [*map(value.get, twin)], [*twin.values()]
    elif isinstance(twin, dict):
        now = [*value, *value.values()] if isinstance(value, dict) else [value]
        then = [*twin, *twin.values()]
    elif isinstance(twin, SimpleNamespace) or is_users(twin if type(twin) is type else type(twin)):
        held, copies = _members(value), _members(twin)
        now, then = [*map(held.get, copies)], [*copies.values()]
    else:
        return False
    if len(now) != len(then):
        return True
    return not all(map(is_, now, then)) and any(map(partial(is_edited, seen=seen), now, then))


def _members(value: object) -> dict[str, Any]:
    members = vars(value) if isinstance(value, type | ModuleType) else attributes(value)
    return {name: member for name, member in members.items() if not name.startswith("__")}


class Defaulting(dict[Any, Any]):
    """A defaultdict that reading does not change."""

    def __init__(self, default_factory: Any = None, items: Any = ()) -> None:
        super().__init__(items)
        self.default_factory = default_factory

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        return self.default_factory()


class ByValue:
    """Pickles as the value inside it, with the user's own code, which a worker may lack."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[object, ...]:
        import cloudpickle

        with _BY_VALUE:
            known = cloudpickle.list_registry_pickle_by_value()
            modules = [module for name, module in _users_modules() if name not in known]
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            try:
                return pickle.loads, (cloudpickle.dumps(self._value),)
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)


def _users_modules() -> list[tuple[str, ModuleType]]:
    """Return the modules that may be only on this machine. A script is sent by value anyway."""
    return [
        (name, module)
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name
        if str(vars(module).get("__file__")).endswith(".py") and is_users(module)
        if name.partition(".")[0] not in ("__main__", "lifelab")
    ]
