"""The cores of the operators, of `math`, and of NumPy's functions of single numbers."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import is_bounded
from lifelab._rules.graph.build import TRUE, and_, at_most, equal, less, not_, or_, select
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.graph.values import FUNCTIONS
from lifelab._rules.symbolic.calling import call, implements
from lifelab._rules.symbolic.library.numbers import FROM_C, Raises, core_of
from lifelab._rules.symbolic.state import doubt, fail, now
from lifelab._rules.symbolic.tabulation import cases_of, fewest_cases
from lifelab._rules.symbolic.values import (
    EXACT,
    Number,
    not_a_number,
    number,
    too_large,
)

_LARGEST_EXPONENT = 709.0  # exp() of a little more is too large for a float.


def _simple(make: Callable[..., Node], *functions: Any) -> None:
    core_of(*functions)(lambda _, *nodes: make(*nodes))


def _without_nan(make: Callable[..., Node], *functions: Any) -> None:
    """Register a core that only compares, and so would lose a NaN."""

    @core_of(*functions)
    def core(_: Raises, *nodes: Node) -> Node:
        doubt(not_a_number(*nodes))
        return make(*nodes)


def _is(node: Node, value: float) -> bool:
    return node.op is Op.CONSTANT and bool(node.data == value)


def _add(a: Node, b: Node) -> Node:
    if now.rounds and (_is(a, 0) or _is(b, 0)) and float in (a.kind, b.kind):
        return build.as_float(b if _is(a, 0) else a)
    return build.add(a, b)


def _multiply(a: Node, b: Node) -> Node:
    if now.rounds and (_is(a, 0) or _is(b, 0)) and float in (a.kind, b.kind):
        doubt(not_a_number(build.multiply(a, b)))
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


_ORDERS: dict[Callable[[Node, Node], Node], Any] = {
    less: (operator.lt, np.less),
    at_most: (operator.le, np.less_equal),
    equal: (operator.eq, np.equal),
    lambda a, b: less(b, a): (operator.gt, np.greater),
    lambda a, b: at_most(b, a): (operator.ge, np.greater_equal),
    lambda a, b: not_(equal(a, b)): (operator.ne, np.not_equal),
}
for _make, _functions in _ORDERS.items():
    _simple(partial(_compared, _make), *_functions)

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
_without_nan(build.minimum, np.minimum, np.fmin)
_without_nan(build.maximum, np.maximum, np.fmax)
_simple(build.truth, bool, operator.truth, np.bool_)
_simple(not_, operator.not_, np.logical_not)
_simple(lambda a, b: and_(build.truth(a), build.truth(b)), np.logical_and)
_simple(lambda a, b: or_(build.truth(a), build.truth(b)), np.logical_or)
_simple(lambda a, b: build.xor(build.truth(a), build.truth(b)), np.logical_xor)
_without_nan(lambda a: build.subtract(less(0, a), less(a, 0)), np.sign)
_without_nan(lambda a, b: select(equal(a, 0), b, less(0, a)), np.heaviside)
_simple(lambda a: build.bit_count(build.absolute(a)), int.bit_count, np.bitwise_count)
_simple(lambda a: build.multiply(a, math.pi / 180), math.radians, np.radians, np.deg2rad)
_simple(lambda a: build.multiply(a, 180 / math.pi), math.degrees, np.degrees, np.rad2deg)
_simple(lambda a: not_(equal(a, a)), math.isnan, np.isnan)
_simple(lambda a: equal(build.absolute(a), math.inf), math.isinf, np.isinf)


def _is_finite(a: Node) -> Node:
    return TRUE if a.kind is not float or is_bounded(a) else less(build.absolute(a), math.inf)


_simple(_is_finite, math.isfinite, np.isfinite)


@core_of(operator.invert, np.invert)
def _invert(raises: Raises, a: Node) -> Node:
    return not_(a) if a.kind is bool and raises is not fail else build.subtract(-1, a)


@core_of(operator.truediv, np.divide)
def _divide(raises: Raises, a: Node, b: Node) -> Node:
    raises(equal(b, 0), ZeroDivisionError)
    if a.kind is b.kind:
        _exactly(a, b)
    return build.divide(a, b)


def _whole_division(make: Callable[..., Node], raises: Raises, a: Node, b: Node) -> Node:
    raises(equal(b, 0), ZeroDivisionError)
    return make(a, b)


core_of(operator.floordiv, np.floor_divide)(partial(_whole_division, build.floor_divide))
core_of(operator.mod, np.remainder)(partial(_whole_division, build.modulo))


def _shift(make: Callable[..., Node], raises: Raises, a: Node, b: Node) -> Node:
    raises(less(b, 0), ValueError)
    if raises is not fail:
        doubt(less(62, b))
    return make(a, b)


core_of(operator.lshift, np.left_shift)(partial(_shift, build.shift_left))
core_of(operator.rshift, np.right_shift)(partial(_shift, build.shift_right))


@core_of(operator.pow, np.power)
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
    return bool(max(sizes) < _LARGEST_EXPONENT)


def _by_squaring(a: Node, exponent: int) -> Node:
    if exponent < 2:
        return a if exponent else build.constant(1.0)
    half = _by_squaring(a, exponent // 2)
    return build.multiply(build.multiply(half, half), a if exponent % 2 else 1)


core_of(math.pow, np.float_power)(lambda raises, a, b: _power(_unsure, build.as_float(a), b))
core_of(np.reciprocal)(lambda raises, a: _divide(raises, build.constant(1.0), a))
implements(pow)(lambda base, exponent: call(operator.pow, base, exponent))


def _unsure(condition: Node, _: type[Exception]) -> None:
    doubt(condition)


def _whole(name: str | None, raises: Raises, a: Node) -> Node:
    if a.kind is not float:
        return a
    doubt(not_(_is_finite(a)))
    return build.as_int(build.function(name, a) if name else a)


_INTEGERS = np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64
core_of(int, math.trunc, *_INTEGERS)(partial(_whole, None))
core_of(math.floor)(partial(_whole, "floor"))
core_of(math.ceil)(partial(_whole, "ceil"))


@implements(round)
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


core_of(_round)(partial(_whole, "rint"))
for _name in "floor", "ceil", "rint":
    _simple(lambda a, n=_name: build.function(n, a) if a.kind is float else a, getattr(np, _name))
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


for _name in FUNCTIONS.keys() - {"floor", "ceil", "rint", "single"}:
    core_of(getattr(math, _name))(partial(_mathematical, _name))
    if _ufunc := getattr(np, _name, None) if _name != "fmod" else None:
        core_of(_ufunc)(partial(_mathematical, _name))
        FROM_C.add(_ufunc)
