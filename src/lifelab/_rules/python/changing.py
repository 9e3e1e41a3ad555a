"""Tell what changes by itself, such as a generator or the clock, and catch a rule that uses it.

A graph would keep whatever happened to come out while it was being made. So a known source is
replaced by a `Forbidden`, and everything else is compared before and after the function has run.
"""

import hashlib
import os
import pickle
import random
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CellType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NoReturn

import numpy as np

from lifelab._errors import InputError

_OWN = __file__.rpartition("_rules")[0]
_RANDOM_MODULES = ("random", "_random", "numpy.random", "secrets", "uuid")
_CLOCK_MODULES = ("time", "datetime", "_datetime")

# Each fault, and its cure.
Fault = tuple[str, str]
_RANDOM = (
    "uses random numbers from outside",
    "add an argument named random, and call its random(), randrange(n) or choice(items)",
)
_CLOCK = "reads the clock", "make what changes a parameter"
_ITERATOR = "reads from an iterator", "its result may depend only on its arguments"
_CHANGES = "changes a value outside itself", _ITERATOR[1]


class _TrippedError(BaseException):
    """A fault was met. It is no Exception, so that the rule's function cannot catch it."""


class Forbidden:
    """Stands for something that a rule may not use."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise _TrippedError(*self.fault)

    __next__ = __iter__ = __call__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self()


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn a fault inside the block into an error about the rule of this name."""
    try:
        yield
    except _TrippedError as error:
        fault, cure = error.args
        raise InputError(f"the rule {name} {fault}, so no run could be repeated; {cure}") from None


def fault_of(value: Any) -> Fault | None:
    """Return why a rule may not use a value, if it is a known source of change."""
    if type(value) is Forbidden:  # A copy is being copied.
        return value.fault
    if value is os.urandom:
        return _RANDOM
    if issubclass(type(value), Iterator):
        return _ITERATOR
    if type(value) is ModuleType:
        return module_fault(value.__name__)
    named = issubclass(type(value), type | FunctionType | BuiltinFunctionType)
    modules = [kind.__module__ for kind in type(value).__mro__]
    return next(
        filter(None, map(module_fault, [*modules, value.__module__] if named else modules)), None
    )


def module_fault(module: object) -> Fault | None:
    """Return why a rule may not use the module of this name, if so."""
    if any(f"{module}.".startswith(f"{name}.") for name in _RANDOM_MODULES):
        return _RANDOM
    return _CLOCK if module in _CLOCK_MODULES else None


def is_users(value: FunctionType | ModuleType | type) -> bool:
    """Tell whether a function, module or class is the user's own, and not a library's."""
    if isinstance(value, FunctionType):
        return not is_library(value.__code__.co_filename)
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return not is_library(getattr(module, "__file__", None) or "<frozen")


def is_standard(function: FunctionType) -> bool:
    """Tell whether a function is part of Python, NumPy or SciPy."""
    package = str(function.__module__).partition(".")[0]
    known = package in sys.stdlib_module_names or package in ("numpy", "scipy")
    return known and is_library(function.__code__.co_filename)


def is_own(file: str) -> bool:
    """Tell whether a file is part of lifelab. Its models count as a user's."""
    return file.startswith(_OWN) and not file.startswith(f"{_OWN}_models")


@cache
def is_library(file: str) -> bool:
    """Tell whether a file belongs to Python, to an installed package or to lifelab."""
    if file.startswith(_OWN):
        return is_own(file)
    if file.startswith("<frozen") or "site-packages" in file or "dist-packages" in file:
        return True
    folders = sysconfig.get_paths()
    if file.startswith((folders["stdlib"], folders["purelib"], folders["platlib"])):
        return True
    path, searched = Path(file), set(map(Path, sys.path))
    tops = (each for each in (path, *path.parents) if each.parent in searched)
    return any(top.name in _installed_in(top.parent) for top in tops)


@cache
def _installed_in(folder: Path) -> set[str]:
    """Return the packages that an installer has put in a folder, as `pip --target` does."""
    records = (each.read_text("utf-8") for each in folder.glob("*.dist-info/RECORD"))
    return {name for text in records for name in re.findall("^[^/,]+", text, re.MULTILINE)}


def unchanged_check(values: list[Any]) -> Callable[[], None]:
    """Return a check, for use in `refusing`, that these values and the generators are as now."""
    generators, contents = _generator_states(), [*map(_contents, values)]

    def check() -> None:
        if any(now != then for then, now in zip(generators, _generator_states(), strict=False)):
            raise _TrippedError(*_RANDOM)
        for value, before in zip(values, contents, strict=True):
            after = _contents(value)
            if len(after) != len(before) or not all(map(_same, before, after)):
                raise _TrippedError(*_CHANGES)

    return check


def attributes(value: object) -> dict[str, Any]:
    """Return what an object holds in its dictionary and its slots."""
    state: Any = object.__getstate__(value)
    parts: Any = state if isinstance(state, tuple) else [state]
    return {name: member for part in parts if part for name, member in part.items()}


def _contents(value: Any) -> list[Any]:
    """Return what a changeable value holds now."""
    if isinstance(value, CellType):
        return [] if value == CellType() else [value.cell_contents]
    if isinstance(value, list | deque | set | frozenset):
        return list(value)
    if isinstance(value, bytearray):
        return [bytes(value)]
    if not isinstance(value, dict | MappingProxyType):
        return [hashlib.sha256(pickle.dumps(value)).digest()]
    ignored = "__warningregistry__", "__slotnames__"
    return [part for key, item in value.items() if key not in ignored for part in (key, item)]


def _same(before: object, after: object) -> bool:
    return before is after or (type(before) is type(after) is bytes and before == after)


def _generator_states() -> list[object]:
    """Return the states of the global generators, which a library may draw from."""
    if "numpy.random" not in sys.modules:
        return [random.getstate()]
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return [random.getstate(), np.asarray(key).tobytes(), rest]
