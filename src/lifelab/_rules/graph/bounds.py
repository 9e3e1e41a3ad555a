"""The least and the greatest value of a node, from those of its arguments.

They hold wherever Python would not raise. An integer with no known bound has an infinite one.
"""

import math
from itertools import product
from typing import Any

import numpy as np

from lifelab._rules.graph.nodes import DRAW_BITS, LoopParts, Node, Op
from lifelab._rules.graph.values import FUNCTIONS, applied

Bounds = tuple[Any, Any]

UNBOUNDED: Bounds = -math.inf, math.inf
WORD: Bounds = -(1 << 63), (1 << 63) - 1
FARTHEST = 1 << 40  # No array is so long.

_HUGE = 1 << 256  # Larger integers count as unbounded, so that bounds stay cheap.
_RISING = {"asinh", "atan", "cbrt", "ceil", "erf", "exp", "floor", "rint", "single", "sqrt", "tanh"}


def bounds(node: Node) -> Bounds:
    """Return the bounds of a node whose arguments have theirs."""
    if node.op is Op.CONSTANT:
        return (node.data, node.data) if node.data == node.data else UNBOUNDED
    if node.kind is bool:
        return 0, 1
    try:
        low, high = _bounds(node)
    except (ArithmeticError, ValueError):
        return UNBOUNDED
    if node.kind is int:
        return (low if abs(low) < _HUGE else -math.inf), (high if abs(high) < _HUGE else math.inf)
    return (low, high) if -math.inf < low <= high < math.inf else UNBOUNDED


def is_bounded(node: Node) -> bool:
    """Tell whether a node is sure to be a finite number between its bounds."""
    return bool(-math.inf < node.low and node.high < math.inf)


def fits_word(node: Node) -> bool:
    """Tell whether a node is a truth, a float, or an integer that 64 bits are sure to hold."""
    return node.kind is not int or bool(WORD[0] <= node.low and node.high <= WORD[1])


def _bounds(node: Node) -> Bounds:
    match node.op:
        case Op.READ:
            return node.data.field.limits  # type: ignore[no-any-return]
        case Op.POSITION:
            return -FARTHEST, FARTHEST
        case Op.GENERATION:
            return 0, WORD[1]
        case Op.DRAW:
            return 0, (1 << DRAW_BITS) - 1
        case Op.LOOK_UP:
            return node.data.items.min().item(), node.data.items.max().item()
        case Op.SELECT:
            _, a, b = node.args
            return min(a.low, b.low), max(a.high, b.high)
        case Op.FINAL:
            return _own(LoopParts.of(node.args[0]).variables[node.data])
        case Op.PARAMETER | Op.CARRIED | Op.LOOP:
            return UNBOUNDED
    a, b = node.args[0], node.args[-1]
    if node.kind is int and (found := _whatever_the_other(node.op, a, b)):
        return found
    if {node.op, b.op} == {Op.MIN, Op.MAX} and is_bounded(a) and is_bounded(limit := b.args[0]):
        return min(a.low, limit.low), max(a.high, limit.high)  # Python's min(a, NaN) is a.
    return _arithmetic(node, a, b) if is_bounded(a) and is_bounded(b) else UNBOUNDED


def _whatever_the_other(op: Op, a: Node, b: Node) -> Bounds | None:
    """Return the bounds of an integer operation that one argument is enough to limit."""
    if op is Op.MODULO:
        high = min(b.high - 1, a.high) if a.low >= 0 and b.low >= 0 else b.high - 1
        return min(b.low + 1, 0), max(high, 0)
    if op is Op.AND and max(a.low, b.low) >= 0:
        return 0, min(each.high for each in (a, b) if each.low >= 0)
    if op in (Op.MIN, Op.MAX):
        choose = min if op is Op.MIN else max
        return choose(a.low, b.low), choose(a.high, b.high)
    return None


def _arithmetic(node: Node, a: Node, b: Node) -> Bounds:
    size = max(-a.low, a.high)
    match node.op:
        case Op.WINDOW:
            weights = node.data.weights.items
            up, down = (sum(side.tolist()) for side in (weights.clip(0), np.minimum(weights, 0)))
            slack = 0 if node.kind is int else 1e-6 * (up - down) * size  # for rounding
            return up * a.low + down * a.high - slack, up * a.high + down * a.low + slack
        case Op.AND | Op.OR | Op.XOR:
            top = 1 << int(max(size, -b.low, b.high)).bit_length()
            return (0 if min(a.low, b.low) >= 0 else -top), top - 1
        case Op.ABS:
            return max(a.low, -a.high, node.kind(0)), size
        case Op.BIT_COUNT:
            return 0, int(size).bit_length()
        case Op.MULTIPLY if a is b:
            return node.kind(0), size * size
        case Op.POWER if node.kind is int and (size < 2 or b.high < 256):
            most = max(size, 1) ** max(b.high, 0)
            return (0 if a.low >= 0 else -most), most
        case Op.FLOOR_DIVIDE if node.kind is int:
            divisors = {b.low, b.high, max(b.low, min(b.high, -1)), min(b.high, max(b.low, 1))}
            return _at_corners(node, _own(a), divisors - {0})
        case Op.SHIFT_LEFT | Op.SHIFT_RIGHT if node.op is Op.SHIFT_RIGHT or b.high < 256:
            return _at_corners(node, _own(a), (max(b.low, 0), max(b.high, 0)))
        case Op.DIVIDE if b.low > 0 or b.high < 0:
            return _at_corners(node, _own(a), _own(b))
        case Op.DIVIDE if b.op is Op.AS_FLOAT:  # A whole divisor is at least 1 in size.
            return (0.0 if min(a.low, b.low) >= 0 else -size), size
        case Op.ADD | Op.SUBTRACT | Op.MULTIPLY | Op.MIN | Op.MAX | Op.AS_INT | Op.AS_FLOAT:
            return _at_corners(node, *map(_own, node.args))
        case Op.MATH if node.data in ("sin", "cos"):
            return -1.0, 1.0
        case Op.MATH if node.data in _RISING or (node.data == "log" and a.low > 0):
            return FUNCTIONS[node.data](a.low), FUNCTIONS[node.data](a.high)
    return UNBOUNDED


def _own(node: Node) -> Bounds:
    return (int(node.low), int(node.high)) if node.kind is bool else (node.low, node.high)


def _at_corners(node: Node, *ends: Any) -> Bounds:
    found = [applied(node.op, None, node.kind, corner) for corner in product(*ends)]
    return min(found), max(found)
