"""Python's operations on integers, in the narrowest lanes that their bounds allow.

Where 64 bits may not be enough, an operation also tells in which lanes they were not.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from lifelab._compiler.lanes.numbers import DOUBLE, LONG, SINGLE, Element, Number, lane_by_lane
from lifelab._rules.graph.bounds import WORD, fits_word
from lifelab._rules.graph.nodes import Node, Op

Checked = tuple[Number, Number | None]  # A value, and where it overflowed if it can.

# The low bits of their results follow from the low bits of their arguments.
_MODULAR: dict[Op, Callable[[Any, Any], Any]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
}


def holding(*nodes: Node) -> Element:
    """Return the narrowest integer that holds all of some nodes."""
    return Element.holding(min(each.low for each in nodes), max(each.high for each in nodes))


def operation(node: Node, given: Sequence[Number]) -> Checked:
    """Return an operation from integers to an integer."""
    element = holding(node) if node.op in _MODULAR else holding(node, *node.args)
    a, b = given[0].to(element), given[-1].to(element)
    result = _result(node, a, b)
    return result.to(holding(node)), None if fits_word(node) else _overflow(node.op, a, b, result)


def _result(node: Node, a: Number, b: Number) -> Number:
    last_bit = a.element.bits - 1
    match node.op:
        case Op.FLOOR_DIVIDE | Op.MODULO:
            return _divided(node, a, b)[node.op is Op.MODULO]
        case Op.MIN:
            return a.at_most(b)
        case Op.MAX:
            return a.at_least(b)
        case Op.ABS:
            return abs(a)
        case Op.BIT_COUNT:
            return abs(a).intrinsic("ctpop")
        case Op.SHIFT_LEFT:
            return a << (b & last_bit)
        case Op.SHIFT_RIGHT if node.args[1].high <= last_bit:
            return a >> (b & last_bit)
        case Op.SHIFT_RIGHT:
            return (b > last_bit).choose(a >> last_bit >> 1, a >> (b & last_bit))
    return _MODULAR[node.op](a, b)  # type: ignore[no-any-return]


def _overflow(op: Op, a: Number, b: Number, result: Number) -> Number | None:
    match op:
        case Op.ADD:
            return (a ^ result) & (b ^ result) < 0
        case Op.SUBTRACT:
            return (a ^ b) & (a ^ result) < 0
        case Op.MULTIPLY:  # A product that only just fits is left to a plain call.
            too_large: Number = abs(a.to(DOUBLE) * b.to(DOUBLE)) > 0.999 * WORD[1]
            return too_large
        case Op.SHIFT_LEFT:
            return (b > 63) | (result >> (b & 63)).differs(a)
        case Op.ABS:
            return result < 0
        case Op.FLOOR_DIVIDE:
            return a.equals(WORD[0]) & b.equals(-1)
    return None


def _divided(node: Node, a: Number, b: Number) -> tuple[Number, Number]:
    """Return a // b and a % b. No divisor, whatever is in its lane, makes the processor trap."""
    top, bottom = node.args
    size = max(-top.low, top.high, -bottom.low, bottom.high)
    if bottom.op is Op.CONSTANT and bottom.data > 0 and bottom.data.bit_count() == 1:
        return a >> min(bottom.data.bit_length() - 1, 63), a & bottom.data - 1
    if bottom.op is Op.CONSTANT and bottom.data not in (0, -1):
        quotient = a / b
    elif size < 1 << 52:  # A float's quotient then never rounds across an integer.
        real = SINGLE if size < 1 << 23 else DOUBLE
        quotient = (a.to(real) / b.to(real)).to(a.element)
    else:
        awkward = b.equals(0) | b.equals(-1)
        quotient = lane_by_lane(operator.truediv, LONG, a, awkward.choose(b.like(1), b))
        quotient = awkward.choose(a * b, quotient)
    rest = a - quotient * b
    if min(top.low, bottom.low) >= 0:
        return quotient, rest
    too_high = rest.differs(0) & (rest ^ b < 0)
    return too_high.choose(quotient - 1, quotient), too_high.choose(rest + b, rest)
