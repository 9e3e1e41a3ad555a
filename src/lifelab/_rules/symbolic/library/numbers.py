"""Arithmetic, comparison, `math`, and NumPy's functions of single numbers.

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
from lifelab._rules.graph.bounds import is_bounded
from lifelab._rules.graph.build import FALSE, TRUE, and_, at_most, equal, less, not_, or_, select
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.graph.values import FUNCTIONS
from lifelab._rules.symbolic.branching import branch, cases
from lifelab._rules.symbolic.calling import call, means
from lifelab._rules.symbolic.state import all_of, doubt, fail, now
from lifelab._rules.symbolic.tables import cases_of, fewest_cases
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
_LARGEST_EXPONENT = 709.0  # exp() of a little more is too large for a float.


def _core(*functions: Any) -> Callable[[Core], Core]:
    def register(core: Core) -> Core:
        for function in functions:
            CORES[function] = core
            means(function)(partial(_operate, function))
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
    inexact = numpy and function in _BY_NAME and not now.rounds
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
    if node.kind is float and not now.rounds and max(-node.low, node.high) > EXACT:
        doubt(and_(not_(kinds.get(float, FALSE)), too_large(node)))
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
    if function in _COMPARISONS and common is not np.float32:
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


def _simple(make: Callable[..., Node], *functions: Any) -> None:
    _core(*functions)(lambda _, *nodes: make(*nodes))


def _is(node: Node, value: float) -> bool:
    return node.op is Op.CONSTANT and bool(node.data == value)


def _add(a: Node, b: Node) -> Node:
    if now.rounds and (_is(a, 0) or _is(b, 0)) and float in (a.kind, b.kind):
        return build.as_float(b if _is(a, 0) else a)
    return build.add(a, b)


def _multiply(a: Node, b: Node) -> Node:
    if now.rounds and (_is(a, 0) or _is(b, 0)) and float in (a.kind, b.kind):
        return build.constant(0.0)
    return build.multiply(a, b)


def _exactly(*nodes: Node) -> None:
    """Python compares and divides integers exactly, which floats do only up to a size."""
    for node in nodes:
        if node.kind is int and not now.rounds and max(-node.low, node.high) > EXACT:
            doubt(too_large(node))


def _compared(compare: Callable[[Node, Node], Node], a: Node, b: Node) -> Node:
    if float in (a.kind, b.kind):
        _exactly(a, b)
        for limit, other in (a, b), (b, a):
            if (_is(limit, math.inf) or _is(limit, -math.inf)) and is_bounded(other):
                return compare(*(each if each is limit else build.constant(0.0) for each in (a, b)))
    return compare(a, b)


_COMPARISONS: dict[Any, Callable[[Node, Node], Node]] = {}
for _make, _functions in {
    less: (operator.lt, np.less),
    at_most: (operator.le, np.less_equal),
    equal: (operator.eq, np.equal),
    lambda a, b: less(b, a): (operator.gt, np.greater),
    lambda a, b: at_most(b, a): (operator.ge, np.greater_equal),
    lambda a, b: not_(equal(a, b)): (operator.ne, np.not_equal),
}.items():
    _simple(partial(_compared, _make), *_functions)
    _COMPARISONS.update(dict.fromkeys(_functions, _make))

_simple(_add, operator.add, np.add)
_simple(build.subtract, operator.sub, np.subtract)
_simple(_multiply, operator.mul, np.multiply)
_simple(lambda a: build.multiply(a, a), np.square)
_simple(build.negative, operator.neg, np.negative)
_simple(lambda a: a, operator.pos, operator.index, np.positive, float, np.float64, np.float32)
_simple(build.absolute, abs, operator.abs, np.absolute, np.fabs, math.fabs)
_simple(and_, operator.and_, np.bitwise_and)
_simple(or_, operator.or_, np.bitwise_or)
_simple(build.xor, operator.xor, np.bitwise_xor)
_simple(build.minimum, np.minimum, np.fmin)
_simple(build.maximum, np.maximum, np.fmax)
_simple(build.truth, bool, operator.truth, np.bool_)
_simple(not_, operator.not_, np.logical_not)
_simple(lambda a, b: and_(build.truth(a), build.truth(b)), np.logical_and)
_simple(lambda a, b: or_(build.truth(a), build.truth(b)), np.logical_or)
_simple(lambda a, b: build.xor(build.truth(a), build.truth(b)), np.logical_xor)
_simple(lambda a: build.subtract(less(0, a), less(a, 0)), np.sign)
_simple(lambda a, b: select(equal(a, 0), b, less(0, a)), np.heaviside)
_simple(lambda a: build.bit_count(build.absolute(a)), int.bit_count, np.bitwise_count)
_simple(lambda a: build.multiply(a, math.pi / 180), math.radians, np.radians, np.deg2rad)
_simple(lambda a: build.multiply(a, 180 / math.pi), math.degrees, np.degrees, np.rad2deg)
_simple(lambda a: not_(equal(a, a)), math.isnan, np.isnan)
_simple(lambda a: equal(build.absolute(a), math.inf), math.isinf, np.isinf)


def _is_finite(a: Node) -> Node:
    return TRUE if a.kind is not float or is_bounded(a) else less(build.absolute(a), math.inf)


_simple(_is_finite, math.isfinite, np.isfinite)


@_core(operator.invert, np.invert)
def _invert(raises: Raises, a: Node) -> Node:
    return not_(a) if a.kind is bool and raises is not fail else build.subtract(-1, a)


@_core(operator.truediv, np.divide)
def _divide(raises: Raises, a: Node, b: Node) -> Node:
    raises(equal(b, 0), ZeroDivisionError)
    if a.kind is b.kind:
        _exactly(a, b)
    return build.divide(a, b)


def _whole_division(make: Callable[..., Node], raises: Raises, a: Node, b: Node) -> Node:
    raises(equal(b, 0), ZeroDivisionError)
    return make(a, b)


_core(operator.floordiv, np.floor_divide)(partial(_whole_division, build.floor_divide))
_core(operator.mod, np.remainder)(partial(_whole_division, build.modulo))


def _shift(make: Callable[..., Node], raises: Raises, a: Node, b: Node) -> Node:
    raises(less(b, 0), ValueError)
    if raises is not fail:
        doubt(less(62, b))
    return make(a, b)


_core(operator.lshift, np.left_shift)(partial(_shift, build.shift_left))
_core(operator.rshift, np.right_shift)(partial(_shift, build.shift_right))


@_core(operator.pow, np.power)
def _power(raises: Raises, a: Node, b: Node) -> Node:
    if float not in (a.kind, b.kind):
        raises(less(b, 0), ValueError)
        return build.multiply(a, a) if _is(b, 2) else build.power(a, b)
    raises(and_(equal(a, 0), less(b, 0)), ZeroDivisionError)
    if b.kind is float:  # The result would be complex.
        doubt(and_(less(a, 0), not_(equal(build.function("floor", b), b))))
    a = build.as_float(a)
    if now.rounds and b.op is Op.CONSTANT and b.data in range(-8, 17):
        result = _by_squaring(a, abs(int(b.data)))
        return result if b.data >= 0 else build.divide(1, result)
    if now.rounds and _is(b, 0.5):
        return build.function("sqrt", a)
    result = build.power(a, b)
    if not now.rounds and not (is_bounded(a) and is_bounded(b) and _is_small_power(a, b)):
        size = build.multiply(b, build.function("log", build.maximum(build.absolute(a), 5e-324)))
        doubt(less(_LARGEST_EXPONENT, size))
    return result


def _is_small_power(a: Node, b: Node) -> bool:
    least = a.low if a.low > 0 else 5e-324
    sizes = (
        e * math.log(base) for e in (b.low, b.high) for base in (least, max(-a.low, a.high, least))
    )
    return max(sizes) < _LARGEST_EXPONENT


def _by_squaring(a: Node, exponent: int) -> Node:
    if exponent < 2:
        return a if exponent else build.constant(1.0)
    half = _by_squaring(a, exponent // 2)
    return build.multiply(build.multiply(half, half), a if exponent % 2 else 1)


_core(math.pow, np.float_power)(lambda raises, a, b: _power(_unsure, build.as_float(a), b))
_core(np.reciprocal)(lambda raises, a: _divide(raises, build.constant(1.0), a))
means(pow)(lambda base, exponent: call(operator.pow, base, exponent))


def _unsure(condition: Node, _: type[Exception]) -> None:
    doubt(condition)


def _whole(name: str | None, raises: Raises, a: Node) -> Node:
    if a.kind is not float:
        return a
    doubt(not_(_is_finite(a)))
    return build.as_int(build.function(name, a) if name else a)


_INTEGERS = np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64
_core(int, math.trunc, *_INTEGERS)(partial(_whole, None))
_core(math.floor)(partial(_whole, "floor"))
_core(math.ceil)(partial(_whole, "ceil"))


@means(round)
def _rounded(value: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return call(_round, value)
    known = type(value) is Number and value.types.keys() <= {float, np.float64}
    if not known or type(ndigits) is not int or not 0 <= ndigits < 10:
        return NotImplemented
    if not now.rounds and cases_of(fewest_cases([value.node])) <= 1024:
        return NotImplemented
    scaled = build.multiply(value.node, 10**ndigits)
    whole = build.function("rint", scaled)
    if not now.rounds:  # Python rounds the exact product, which may be on the other side of a half.
        near_half = less(0.4999, build.absolute(build.subtract(scaled, whole)))
        doubt(or_(near_half, less(1e11, build.absolute(scaled))))
    return number(build.divide(whole, 10**ndigits), value.types)


def _round(value: float) -> int:
    return round(value)


_core(_round)(partial(_whole, "rint"))
for _name, _functions in {"floor": [np.floor], "ceil": [np.ceil], "rint": [np.rint]}.items():
    _simple(lambda a, n=_name: build.function(n, a) if a.kind is float else a, *_functions)
_simple(
    lambda a: build.function("copysign", build.function("floor", build.absolute(a)), a), np.trunc
)

# Where each function of `math` raises a ValueError.
_OUTSIDE: dict[str, Callable[..., Node]] = {
    "sqrt": lambda a: less(a, 0),
    **dict.fromkeys(["log", "log2", "log10"], lambda a: at_most(a, 0)),
    "log1p": lambda a: at_most(a, -1),
    **dict.fromkeys(["asin", "acos"], lambda a: less(1, build.absolute(a))),
    "acosh": lambda a: less(a, 1),
    "atanh": lambda a: at_most(1, build.absolute(a)),
    "fmod": lambda a, b: equal(b, 0),
}
_OVERFLOWS = {"exp": 709.782712893384, "expm1": 709.782712893384, "exp2": 1023.9999999999999}


def _mathematical(name: str, raises: Raises, *nodes: Node) -> Node:
    if name == "log" and len(nodes) == 2:
        return _divide(raises, *(_mathematical(name, raises, each) for each in nodes))
    if name == "hypot" and len(nodes) != 2:
        squares = (build.multiply(each, each) for each in map(build.as_float, nodes))
        total = build.constant(0.0)
        for square in squares:
            total = build.add(total, square)
        return build.function("sqrt", total)
    if name in _OUTSIDE:
        raises(_OUTSIDE[name](*nodes), ValueError)
    if name in _OVERFLOWS:
        raises(less(_OVERFLOWS[name], nodes[0]), OverflowError)
    if name in ("sinh", "cosh"):
        doubt(less(_LARGEST_EXPONENT, build.absolute(nodes[0])))
    return build.function(name, *nodes)


_BY_NAME: dict[Any, str] = {}  # NumPy's functions that C has too.
for _name in FUNCTIONS.keys() - {"floor", "ceil", "rint", "single"}:
    _core(getattr(math, _name))(partial(_mathematical, _name))
    if _ufunc := getattr(np, _name, None) if _name != "fmod" else None:
        _core(_ufunc)(partial(_mathematical, _name))
        _BY_NAME[_ufunc] = _name
