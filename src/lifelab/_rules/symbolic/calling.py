"""Find what a call means. Operators, indexing and attributes are all calls too."""

import inspect
import operator
from collections.abc import Callable, Hashable
from enum import Enum
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any, TypeVar

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE
from lifelab._rules.graph.nodes import Node
from lifelab._rules.python.changing import Forbidden, fault_of, is_own, is_standard, is_users
from lifelab._rules.symbolic.branching import for_each_option
from lifelab._rules.symbolic.forking import forked
from lifelab._rules.symbolic.native import MAPPINGS, SEQUENCES, opened, really, tabulated
from lifelab._rules.symbolic.state import StuckError, now, spend, throw
from lifelab._rules.symbolic.values import (
    Box,
    Either,
    Number,
    Routine,
    Slots,
    Symbolic,
    is_plain,
    node_of,
    number,
)

F = TypeVar("F", bound=Callable[..., Any])

# For a library's function, some ways to evaluate it. Each may return NotImplemented.
IMPLEMENTATIONS: dict[Any, list[Callable[..., Any]]] = {}

_MOVERS = *SEQUENCES, *MAPPINGS, tuple
_OF_RECORDS = "_replace", "_make", "_asdict"
_GETTERS = operator.itemgetter, operator.attrgetter, operator.methodcaller


def implements(*functions: Any) -> Callable[[F], F]:
    """Register an implementation of some functions."""

    def register(implementation: F) -> F:
        for function in functions:
            IMPLEMENTATIONS.setdefault(function, []).append(implementation)
        return implementation

    return register


def written_as(*functions: Any) -> Callable[[F], F]:
    """Register an implementation in ordinary Python, which is evaluated as a user's function is."""

    def register(function: F) -> F:
        def implementation(*arguments: Any, **options: Any) -> Any:
            routine = now.interpreter(function)
            if routine is None or not _takes(function, len(arguments), tuple(options)):
                return NotImplemented
            return routine.run(*arguments, **options)

        implements(*functions)(implementation)
        return function

    return register


def _takes(function: Any, count: int, names: tuple[str, ...]) -> bool:
    if (key := (function, count, names)) not in now.memory:
        try:
            now.memory[key] = bool(
                inspect.signature(function).bind(*range(count), **dict.fromkeys(names))
            )
        except TypeError:
            now.memory[key] = False
    return now.memory[key]  # type: ignore[no-any-return]


def call(function: Any, /, *arguments: Any, **options: Any) -> Any:
    """Return the value of a call."""
    spend()
    kind = type(function)
    if kind is Routine:
        return function.run(*arguments, **options)
    if kind is Either and _is_tabled(function, *arguments, *options.values()):
        return tabulated(operator.call, (function, *arguments), options)
    if kind is Either:
        return for_each_option(function, lambda each: call(each, *arguments, **options))
    if kind is Box:
        return call(call(getattr, function, "__call__"), *arguments, **options)
    if isinstance(function, Symbolic):
        throw(TypeError)
    plain = all(map(is_plain, arguments)) and all(map(is_plain, options.values()))
    implementations = IMPLEMENTATIONS.get(function) if isinstance(function, Hashable) else None
    if plain and (
        implementations or (is_plain(getattr(function, "__self__", None)) and not now.stands_in)
    ):
        if not implementations and (fault := fault_of(function)):
            Forbidden(fault)()
        return really(function, arguments, options, strict=function is not getattr)
    if implementations:
        return _by_implementation(function, implementations, arguments, options)
    return _without_implementation(function, arguments, options)


def _is_tabled(*values: Any) -> bool:
    """Tell whether just one of some values depends on the cell, and is an item of a table."""
    first, *others = (each for each in values if not is_plain(each))
    return not others and type(first) is Either and len(first.table) > 2


def _by_implementation(function: Any, implementations: Any, arguments: Any, options: Any) -> Any:
    place = next((place for place, each in enumerate(arguments) if type(each) is Either), None)
    if place is not None and _is_tabled(*arguments, *options.values()):
        return tabulated(function, arguments, options)
    if place is not None:
        before, after = arguments[:place], arguments[place + 1 :]
        return for_each_option(
            arguments[place], lambda one: call(function, *before, one, *after, **options)
        )
    restore = None if type(arguments and arguments[0]) is Number else now.save()
    stuck = None
    for implementation in implementations:
        try:
            result = implementation(*arguments, **options)
        except StuckError as error:
            if error.parameters or not restore:
                raise
            stuck, result = stuck or error, NotImplemented
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            continue  # It does not take such arguments.
        if result is not NotImplemented:
            return result
        if restore:
            restore()
    try:
        return _of_library(function, arguments, options)
    except StuckError as error:
        raise (error if error.parameters else stuck or error) from None


def _without_implementation(function: Any, arguments: Any, options: Any) -> Any:
    kind = type(function)
    if kind is MethodType:
        return call(function.__func__, function.__self__, *arguments, **options)
    if kind is partial:
        return call(function.func, *function.args, *arguments, **function.keywords | options)
    if kind in (BuiltinMethodType, MethodWrapperType):
        owner = function.__self__
        if not isinstance(owner, ModuleType | type | None):
            return call(getattr(type(owner), function.__name__), owner, *arguments, **options)
    if kind is Forbidden:
        function()
    if kind is FunctionType:
        return _of_function(function, arguments, options)
    if kind in _GETTERS:
        return forked(function, arguments, options)
    if isinstance(function, type):
        return _instance(function, arguments, options)
    if type(method := inspect.getattr_static(kind, "__call__", None)) is FunctionType:
        if is_own(method.__code__.co_filename) and hasattr(function, "__wrapped__"):  # A Rule.
            return call(function.__wrapped__, *arguments, **options)
        if not is_standard(method):
            return call(method, function, *arguments, **options)
    return _of_library(function, arguments, options)


def _of_library(function: Any, arguments: Any, options: Any) -> Any:
    owner = getattr(function, "__objclass__", getattr(function, "__self__", function))
    moves = any(owner is k for k in _MOVERS) or getattr(owner, "__module__", "") == "itertools"
    if moves and (result := opened(function, *arguments, **options)) is not NotImplemented:
        return result
    return tabulated(function, arguments, options)


def _of_function(function: FunctionType, arguments: Any, options: Any) -> Any:
    """Read a function. If that fails, call it in every case, or along every path."""
    moves = function.__module__ == "collections" and function.__name__ in _OF_RECORDS
    if moves and (result := opened(function, *arguments, **options)) is not NotImplemented:
        return result

    def read(*_: Any) -> Any:
        if (routine := now.interpreter(function)) is None:
            return NotImplemented
        return routine.run(*arguments, **options)

    ways: Any = (tabulated, read) if is_standard(function) else (read, tabulated, forked)
    if not is_standard(function) and now.interpreter(function) is None:
        ways = (forked,) if now.stands_in else (forked, tabulated)
    restore, line, first = now.save(), now.line, None
    for way in ways:
        try:
            if (result := way(function, arguments, options)) is not NotImplemented:
                return result
        except StuckError as error:
            first = first or error
            restore()
            now.line = line
            if first.parameters and not is_standard(function):
                break
    assert first is not None
    raise first


def _instance(kind: Any, arguments: Any, options: Any) -> Any:
    """Call a class."""
    if issubclass(kind, Enum):
        return _member(kind, *arguments, **options)
    if issubclass(kind, tuple) and "_fields" in vars(kind):
        return really(kind, arguments, options)
    if is_users(kind) and kind.__new__ is object.__new__ and type(kind.__init__) is FunctionType:
        box = Box(kind, Slots())
        if hasattr(kind, "__dataclass_fields__") and not now.interpreter(kind.__init__):
            return _data_object(box, arguments, options)
        call(kind.__init__, box, *arguments, **options)
        box.place.first, box.changed = box.place.get(), False
        now.store = {place: value for place, value in now.store.items() if place is not box.place}
        return box
    return _of_library(kind, arguments, options)


def _data_object(box: Box, arguments: Any, options: Any) -> Any:
    kind: Any = box.kind
    try:
        bound = inspect.signature(kind).bind(*arguments, **options)
    except TypeError:
        throw(TypeError)
    values = dict(bound.arguments)
    bound.apply_defaults()
    for name, field in kind.__dataclass_fields__.items():
        if callable(field.default_factory) and name not in values:
            values[name] = call(field.default_factory)
    box.place.first = Slots.of((bound.arguments | values).items())
    if hasattr(kind, "__post_init__"):
        call(kind.__post_init__, box)
    return box


def _member(kind: Any, *arguments: Any, **options: Any) -> Any:
    """Return Cell(state), for an enumeration."""
    value = arguments[0] if len(arguments) == 1 and not options else None
    if type(value) is Number and issubclass(kind, int) and value.node.kind is not float:
        members, node = {int(each) for each in kind}, build.as_int(value.node)
        if node.high - node.low < len(members) and members >= {*range(node.low, node.high + 1)}:
            return number(node, kind)
    return tabulated(kind, arguments, options)


def truth(value: Any) -> Node:
    """Return the condition for a value to count as true."""
    if type(value) is Number:
        return build.truth(value.node)
    if value is True:
        return TRUE
    return node_of(call(bool, value))


def is_array(value: Any) -> bool:
    return type(value) is np.ndarray or (type(value) is Box and value.kind is np.ndarray)
