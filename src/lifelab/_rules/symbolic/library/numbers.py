"""How the types of numbers combine. Each operation has a *core*, which makes its node.

The type of a result is never written down here: the real function is asked, on sample numbers.
"""

import math
import operator
from collections.abc import Callable, Sequence
from enum import Enum, Flag
from functools import cache, partial
from itertools import product
from types import FunctionType
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, and_, less, or_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.branching import branch, cases
from lifelab._rules.symbolic.calling import call, implements
from lifelab._rules.symbolic.state import all_of, doubt, fail, now
from lifelab._rules.symbolic.tabulation import cases_of, fewest_cases
from lifelab._rules.symbolic.values import (
    EXACT,
    Number,
    is_number,
    kind_of,
    node_of,
    number,
    too_large,
    types_of,
)

Raises = Callable[[Node, type[Exception]], None]
Core = Callable[..., Node]  # From how to raise, and the operands' nodes, to the result's.

CORES: dict[Any, Core] = {}

_WIDE = bool, int, float, np.float64, np.int64
FROM_C: set[Any] = set()  # Those of NumPy's functions that C has too.


def core_of(*functions: Any) -> Callable[[Core], Core]:
    def register(core: Core) -> Core:
        for function in functions:
            CORES[function] = core
            implements(function)(partial(_operate, function))
        return core

    return register


def _operate(function: Any, *operands: Any) -> Any:
    if not all(map(is_number, operands)):
        return NotImplemented
    types = [types_of(each) for each in operands]
    results = {mix: _result_type(function, mix) for mix in product(*types)}
    if len(results) > 1 and not _can_mix(function, results, operands):
        place = next(place for place, each in enumerate(types) if len(each) > 1)
        before, after = operands[:place], operands[place + 1 :]
        return by_type(operands[place], lambda one: call(function, *before, one, *after))
    if None in results.values():
        return NotImplemented
    mix, result = next(iter(results.items()))
    numpy = isinstance(function, np.ufunc) or issubclass(result, np.generic)  # type: ignore[arg-type]
    nodes = [node_of(each) for each in operands]
    inexact = numpy and function in FROM_C and not now.rounds
    if inexact and cases_of(fewest_cases(nodes)) <= 1024:
        return NotImplemented  # NumPy's last digit may not be C's.
    if function is operator.pow and not numpy and all(n.kind is not float for n in nodes):
        base, exponent = operands
        return branch(
            less(nodes[1], 0),
            lambda: call(operator.pow, call(float, base), exponent),
            partial(_finish, function, nodes, types, results, numpy),
        )
    if numpy and len(results) == 1:
        nodes = _as_numpy_takes(function, nodes, mix)
    return _finish(function, nodes, types, results, numpy)


def _finish(function: Any, nodes: list[Node], types: Any, results: Any, numpy: bool) -> Any:
    # Where Python raises, NumPy warns and goes on with a value of its own.
    node = CORES[function]((lambda condition, _: doubt(condition)) if numpy else fail, *nodes)
    kinds = dict.fromkeys(results.values(), FALSE)
    if len(kinds) == 1:
        return number(_fitted(node, kind := next(iter(kinds))), kind)
    for mix, kind in results.items():
        guard = all_of(each[one] for each, one in zip(types, mix, strict=True))
        kinds[kind] = or_(kinds[kind], guard)
    if node.kind is float and max(-node.low, node.high) > EXACT:
        whole = build.any_of(guard for kind, guard in kinds.items() if kind_of(kind) is not float)
        doubt(and_(whole, too_large(node)))
    return number(node, kinds)


def by_type(value: Number, code: Callable[[Any], Any]) -> Any:
    """Run some code on a number, for each type that it may have."""
    options = [(guard, number(value.node, kind)) for kind, guard in value.types.items()]
    with now.using(mixed=True):
        return cases(options, code)


@cache
def _result_type(function: Any, types: tuple[type, ...]) -> type | None:
    """Return the type of a result, if that is a number and the operands are just numbers."""
    for kind in types:
        own = (
            vars(base).values()
            for base in kind.__mro__
            if base.__module__ not in ("enum", "builtins")
        )
        special = (
            m for each in own for m in each if type(m) is FunctionType and m.__name__[:2] == "__"
        )
        if issubclass(kind, Enum) and any(
            m.__module__ != "enum" and m.__name__ not in _TEXT for m in special
        ):
            return None
        if issubclass(kind, Flag) and function is operator.invert:
            return None
    try:
        with np.errstate(all="ignore"):
            result = type(function(*(_sample(kind, function) for kind in types)))
    except Exception:
        return None
    return result if kind_of(result) else None


_TEXT = "__str__", "__repr__", "__format__", "__new__", "__init__"


def _sample(kind: Any, function: Any = None) -> Any:
    if issubclass(kind, Enum):
        return max(kind)
    return kind({math.atanh: 0, math.log: 2}.get(function, 1))


def _can_mix(function: Any, results: dict[Any, Any], operands: Sequence[Any]) -> bool:
    """Tell whether one node can serve for every type that the operands may have."""
    kinds = {kind for mix in results for kind in mix} | {*results.values()}
    wide = (*_WIDE, np.float32) if now.rounds else _WIDE
    if not all(kind and (kind in wide or issubclass(kind, Enum)) for kind in kinds - {np.bool_}):
        return False
    if any(np.bool_ in mix for mix in results) or isinstance(function, np.ufunc):
        return False
    numpy = {issubclass(kind, np.generic) for kind in results.values()}
    if (
        function in (operator.pow, operator.truediv, operator.floordiv, operator.mod)
        and len(numpy) > 1
    ):
        return False
    return function is not operator.pow or (type(operands[1]) is not Number and operands[1] >= 0)


def _as_numpy_takes(function: Any, nodes: list[Node], types: tuple[type, ...]) -> list[Node]:
    """NumPy first brings the operands to one type, in which a Python number has no say."""
    if len(nodes) == 1 or all(kind in _WIDE for kind in types):
        return nodes
    common = np.result_type(
        *(1 if issubclass(kind, Enum) else _sample(kind) for kind in types)
    ).type
    if _result_type(function, types) is np.bool_ and common is not np.float32:
        return nodes
    return [_fitted(node, common) if kind_of(common) is not bool else node for node in nodes]


def _fitted(node: Node, kind: type) -> Node:
    """Return a value as one of NumPy's narrow types holds it. A plain call does any wrapping."""
    if kind is np.float32 and not now.rounds:
        return build.function("single", node)
    if issubclass(kind, np.integer) and kind is not np.int64:
        limits = np.iinfo(kind)
        doubt(or_(less(node, int(limits.min)), less(int(min(limits.max, EXACT)), node)))
    return node
