"""The value of a graph, by Python's own arithmetic: what every other reading of it must match."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lifelab._rules.graph.nodes import HERE, LoopParts, Node, Offset, Op, ordered


def _single(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))


_FROM_C = (
    "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh erf erfc exp exp2 expm1 fmod "
    "hypot log log10 log1p log2 sin sinh sqrt tan tanh"
)
FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in _FROM_C.split()},
    "floor": lambda number: float(np.floor(number)),
    "ceil": lambda number: float(np.ceil(number)),
    "rint": lambda number: float(np.rint(number)),  # Halves go to the even side, as in `round`.
    "single": _single,  # The nearest float32.
}

FAILURES = ArithmeticError, ValueError, IndexError

_MOST_BITS = 1 << 12  # Of a power or a shift. An untaken branch may ask for any.


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, float):
        return math.pow(base, exponent)
    if exponent < 0 or (abs(base) > 1 and exponent > _MOST_BITS):
        raise OverflowError
    return base**exponent


_OPERATORS: dict[Op, Callable[..., Any]] = {
    Op.SELECT: lambda condition, if_true, if_false: if_true if condition else if_false,
    Op.NOT: operator.not_,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.LESS: operator.lt,
    Op.AT_MOST: operator.le,
    Op.EQUAL: operator.eq,
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.FLOOR_DIVIDE: operator.floordiv,
    Op.MODULO: operator.mod,
    Op.POWER: _power,
    Op.ABS: abs,
    Op.MIN: min,
    Op.MAX: max,
    Op.SHIFT_LEFT: lambda number, by: number and number * _power(2, by),
    Op.SHIFT_RIGHT: operator.rshift,
    Op.BIT_COUNT: int.bit_count,
    Op.DIVIDE: operator.truediv,
    Op.AS_INT: int,
    Op.AS_FLOAT: float,
}


def is_arithmetic(op: Op) -> bool:
    """Tell whether an operation's value follows from its arguments' values alone."""
    return op in _OPERATORS or op is Op.MATH or op is Op.LOOK_UP


def operation(op: Op, data: Any) -> Callable[..., Any]:
    """Return the function that an arithmetic operation is. It may raise one of FAILURES."""
    if op is Op.LOOK_UP:
        return data.items.item  # type: ignore[no-any-return]
    return FUNCTIONS[data] if op is Op.MATH else _OPERATORS[op]


def applied(op: Op, data: Any, kind: type, numbers: Sequence[Any]) -> Any:
    """Return the value of an arithmetic operation. Where Python would raise, it is 0."""
    try:
        return operation(op, data)(*numbers)
    except FAILURES:
        return kind(0)


Given = Callable[[Node, Offset, Sequence[Any]], Any]


def values(roots: Sequence[Node], given: Given, known: dict[Node, Any] | None = None) -> list[Any]:
    """Return the values of some nodes, taking those in `known` as they are there.

    `given(node, shift, arguments)` has the value of a parameter, a read, a position, the generation
    or a draw. Inside a window, `shift` is the offset of the cell that stands for HERE.
    """
    return _values(roots, given, HERE, dict(known or {}))


def _values(
    roots: Sequence[Node], given: Given, shift: Offset, known: dict[Node, Any]
) -> list[Any]:
    def inputs(node: Node) -> Sequence[Node]:
        if node in known or node.op is Op.WINDOW:
            return ()
        return LoopParts.of(node).first if node.op is Op.LOOP else node.args

    for node in ordered(roots, inputs):
        if node in known:
            continue
        numbers = [known[each] for each in inputs(node)]
        if node.op is Op.CONSTANT:
            known[node] = node.data
        elif node.op is Op.WINDOW:
            taps = zip(*(each.items.tolist() for each in node.data), strict=True)
            known[node] = sum(w * _values(node.args, given, tuple(at), {})[0] for at, w in taps)
        elif node.op is Op.LOOP:
            known[node] = _looped(node, numbers, given, known)
        elif node.op is Op.FINAL:
            known[node] = numbers[0][node.data]
        elif is_arithmetic(node.op):
            known[node] = applied(node.op, node.data, node.kind, numbers)
        else:
            known[node] = given(node, shift, numbers)
    return [known[root] for root in roots]


def _looped(loop: Node, numbers: list[Any], given: Given, known: dict[Node, Any]) -> list[Any]:
    parts = LoopParts.of(loop)
    while True:
        turn = known | dict(zip(parts.variables, numbers, strict=True))
        if not _values([parts.goes_on], given, HERE, turn)[0]:
            return numbers
        numbers = _values(parts.following, given, HERE, turn)
