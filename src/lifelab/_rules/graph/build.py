"""Make the nodes of a graph. Each function takes nodes or plain numbers, and simplifies.

Kinds mix as in Python: a truth counts as an integer, and an integer beside a float becomes one.
No simplification changes a value, even by rounding.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lifelab._rules.graph.bounds import bounds, is_bounded
from lifelab._rules.graph.nodes import (
    HERE,
    Array,
    Carried,
    Node,
    Offset,
    Op,
    Reading,
    Taps,
    interned,
    ordered,
)
from lifelab._rules.graph.values import applied, is_arithmetic
from lifelab._rules.layout import Layout

Operand: TypeAlias = Node | bool | int | float

_KINDS = (bool, int, float)


def constant(number: Operand) -> Node:
    """Return the node of a number. A node is returned as it is."""
    if isinstance(number, Node):
        return number
    if type(number) in _KINDS:
        return interned(Op.CONSTANT, (), number, type(number), bounds)
    plain = number.item() if isinstance(number, np.generic) else number
    kind = next(kind for kind in _KINDS if isinstance(plain, kind))
    return interned(Op.CONSTANT, (), kind(plain), kind, bounds)


FALSE, TRUE = constant(False), constant(True)


def _node(op: Op, kind: type, *args: Node, data: Any = None) -> Node:
    if is_arithmetic(op) and all(each.op is Op.CONSTANT for each in args):
        return constant(applied(op, data, kind, [each.data for each in args]))
    node = interned(op, args, data, kind, bounds)
    return constant(node.low) if kind is int and node.low == node.high else node


def _is(node: Node, number: int) -> bool:
    return node.op is Op.CONSTANT and bool(node.data == number)


def parameter(name: str) -> Node:
    return _node(Op.PARAMETER, float, data=name)


def read(layout: Layout, number: int, offset: Offset = HERE) -> Node:
    """Return a field, given by its number, of the cell at an offset."""
    field = layout.fields[number]
    return _node(Op.READ, field.kind, data=Reading(number, field, offset))


def position(axis: int, step: int = 0) -> Node:
    """Return a cell's x, y or z. A step past an edge wraps, is mirrored, or leaves the board."""
    return _node(Op.POSITION, int, data=(axis, step))


def generation() -> Node:
    return _node(Op.GENERATION, int)


def draw(index: Operand, wanted: Operand = True) -> Node:
    """Return the cell's index-th random number of 32 bits, which is drawn only where `wanted`."""
    return _node(Op.DRAW, int, as_int(index), truth(wanted), *map(position, range(3)))


def as_int(value: Operand) -> Node:
    node = constant(value)
    if node.op is Op.AS_FLOAT and max(-node.low, node.high) < 2**53:
        return node.args[0]
    return node if node.kind is int else _node(Op.AS_INT, int, node)


def as_float(value: Operand) -> Node:
    node = constant(value)
    return node if node.kind is float else _node(Op.AS_FLOAT, float, as_int(node))


def truth(value: Operand) -> Node:
    node = constant(value)
    return node if node.kind is bool else not_(equal(node, 0))


def as_kind(value: Operand, kind: type) -> Node:
    return truth(value) if kind is bool else as_int(value) if kind is int else as_float(value)


def _alike(*operands: Operand, least: type = int) -> list[Node]:
    nodes = [each if type(each) is Node else constant(each) for each in operands]
    first = nodes[0].kind
    if nodes[-1].kind is first and (first is float or first is least) and len(nodes) < 3:
        return nodes
    kind = max([least, *(each.kind for each in nodes)], key=_KINDS.index)
    return [as_kind(each, kind) for each in nodes]


def not_(value: Operand) -> Node:
    node = truth(value)
    return node.args[0] if node.op is Op.NOT else _node(Op.NOT, bool, node)


def _logical(op: Op, left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right, least=bool)
    if a.op is Op.CONSTANT:
        a, b = b, a
    if a is b:
        return as_kind(0, a.kind) if op is Op.XOR else a
    if _is(b, 0):
        return b if op is Op.AND else a
    if b is TRUE:
        return a if op is Op.AND else b if op is Op.OR else not_(a)
    if any(x.op is Op.NOT and x.args[0] is y for x, y in ((a, b), (b, a))):
        return constant(op is not Op.AND)
    return _node(op, a.kind, a, b)


and_, or_, xor = (partial(_logical, op) for op in (Op.AND, Op.OR, Op.XOR))


def any_of(values: Iterable[Operand]) -> Node:
    return reduce(or_, map(truth, values), FALSE)


def _compared(op: Op, left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right)
    if a.kind is int or (is_bounded(a) and is_bounded(b)):
        if a is b:
            return constant(op is not Op.LESS)
        if a.high < b.low or a.low > b.high:
            return constant(op is not Op.EQUAL and a.high < b.low)
        if (op is Op.AT_MOST and a.high == b.low) or (op is Op.LESS and a.low == b.high):
            return constant(op is Op.AT_MOST)
    if op is Op.EQUAL and a.op is Op.CONSTANT:
        a, b = b, a
    if op is Op.EQUAL and b.op is Op.CONSTANT and a.op is Op.AS_INT and a.args[0].kind is bool:
        return a.args[0] if b.data else not_(a.args[0])
    return _node(op, bool, a, b)


less, at_most, equal = (partial(_compared, op) for op in (Op.LESS, Op.AT_MOST, Op.EQUAL))


def select(condition: Operand, if_true: Operand, if_false: Operand) -> Node:
    """Return one of two values. If their kinds differ, it has the wider."""
    test, (a, b) = truth(condition), _alike(if_true, if_false, least=bool)
    if test.op is Op.NOT:
        test, a, b = test.args[0], b, a
    a = a.args[1] if a.op is Op.SELECT and a.args[0] is test else a
    b = b.args[2] if b.op is Op.SELECT and b.args[0] is test else b
    if test.op is Op.CONSTANT or a is b:
        return b if test is FALSE else a
    if a.kind is bool and a.op is Op.CONSTANT:
        return or_(test, b) if a is TRUE else and_(not_(test), b)
    if a.kind is bool and b.op is Op.CONSTANT:
        return or_(not_(test), a) if b is TRUE else and_(test, a)
    if a.kind is int:
        for more, fewer, when in (a, b, test), (b, a, not_(test)):
            if _is(more, 1) and _is(fewer, 0):
                return as_int(when)
            if more.op is Op.ADD and more.args[0] is fewer:  # `if ...: total += n` stays a sum.
                return add(fewer, select(when, more.args[1], 0))
    return _node(Op.SELECT, a.kind, test, a, b)


def add(left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right)
    if a.kind is int and (_is(a, 0) or _is(b, 0)):
        return b if _is(a, 0) else a
    return _node(Op.ADD, a.kind, a, b)


def subtract(left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right)
    return a if a.kind is int and _is(b, 0) else _node(Op.SUBTRACT, a.kind, a, b)


def multiply(left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right)
    if a.op is Op.CONSTANT:
        a, b = b, a
    if a.kind is int and _is(b, 0):
        return b
    return a if _is(b, 1) else _node(Op.MULTIPLY, a.kind, a, b)


def negative(value: Operand) -> Node:
    return multiply(value, -1)


def divide(left: Operand, right: Operand) -> Node:
    a, b = _alike(left, right, least=float)
    return a if _is(b, 1) else _node(Op.DIVIDE, float, a, b)


def _arithmetic(op: Op, *operands: Operand) -> Node:
    nodes = _alike(*operands)
    a, b = nodes[0], nodes[-1]
    if a.kind is int:
        unchanged = {
            Op.MODULO: a.low >= 0 and a.high < b.low,
            Op.ABS: a.low >= 0,
            Op.MIN: a.high <= b.low,
            Op.MAX: a.low >= b.high,
        }
        if unchanged.get(op, _is(b, 1) and op in (Op.FLOOR_DIVIDE, Op.POWER)):
            return a
    return _node(op, a.kind, *nodes)


floor_divide, modulo, power, absolute, minimum, maximum = (
    partial(_arithmetic, op)
    for op in (Op.FLOOR_DIVIDE, Op.MODULO, Op.POWER, Op.ABS, Op.MIN, Op.MAX)
)
shift_left, shift_right, bit_count = (
    partial(_arithmetic, op) for op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.BIT_COUNT)
)


def function(name: str, *operands: Operand) -> Node:
    """Return one of `values.FUNCTIONS` of some floats."""
    return _node(Op.MATH, float, *map(as_float, operands), data=name)


def look_up(table: ArrayLike | Array, index: Operand) -> Node:
    """Return an item of a flat table of truths, integers or floats. The index counts from 0."""
    array = table if isinstance(table, Array) else Array(table)
    kind = {"b": bool, "i": int, "u": int, "f": float}[array.items.dtype.kind]
    return _node(Op.LOOK_UP, kind, as_int(index), data=array)


def window(term: Node, offsets: ArrayLike, weights: ArrayLike) -> Node:
    """Return the sum of each weight times `term`, as it is for the cell at that offset.

    `term` reads only the cell HERE, and parameters. Floats may be added in any order.
    """
    floats = term.kind is float or np.asarray(weights).dtype.kind == "f"
    term = as_float(term) if floats else as_int(term)
    taps = Taps(Array(np.array(offsets, np.int64)), Array(np.array(weights, term.kind)))
    return _node(Op.WINDOW, term.kind, term, data=taps)


def carried(depth: int, number: int, kind: type) -> Node:
    """Return a variable of a loop that lies within `depth` others."""
    return _node(Op.CARRIED, kind, data=Carried(depth, number, kind))


def loop(
    goes_on: Operand,
    variables: Sequence[Node],
    first: Sequence[Operand],
    following: Sequence[Operand],
) -> list[Node]:
    """Return the last values of some `carried` variables, which change while `goes_on` holds.

    That must be false for a cell that does not reach the loop, since every cell computes it.
    """
    kinds = [each.kind for each in variables]
    parts = [*variables, *map(as_kind, first, kinds), *map(as_kind, following, kinds)]
    node = _node(Op.LOOP, bool, truth(goes_on), *parts, data=variables[0].data.depth)
    return [_node(Op.FINAL, kind, node, data=number) for number, kind in enumerate(kinds)]


_SIMPLIFIERS: dict[Op, Callable[..., Node]] = {
    Op.SELECT: select,
    Op.NOT: not_,
    Op.ADD: add,
    Op.SUBTRACT: subtract,
    Op.MULTIPLY: multiply,
    Op.DIVIDE: divide,
    Op.AS_INT: as_int,
    **{op: partial(_logical, op) for op in (Op.AND, Op.OR, Op.XOR)},
    **{op: partial(_compared, op) for op in (Op.LESS, Op.AT_MOST, Op.EQUAL)},
}


def made(op: Op, args: Sequence[Node], data: Any, kind: type) -> Node:
    """Return any operation, simplified."""
    if op in _SIMPLIFIERS:
        return _SIMPLIFIERS[op](*args)
    return _node(op, kind, *args, data=data)


def rewritten(roots: Sequence[Node], change: Callable[[Node], Node]) -> list[Node]:
    """Return some nodes with `change` applied to each that they lead to, from the leaves up.

    It does not reach into a window, whose term belongs to other cells.
    """
    new: dict[Node, Node] = {}
    for node in ordered(roots, outside_windows):
        args = tuple(new[each] for each in outside_windows(node))
        same = node.op is Op.WINDOW or args == node.args
        new[node] = change(node if same else made(node.op, args, node.data, node.kind))
    return [new[root] for root in roots]


def outside_windows(node: Node) -> Sequence[Node]:
    """Return the arguments that a node takes for its own cell."""
    return () if node.op is Op.WINDOW else node.args


def shifted(roots: Sequence[Node], by: Offset) -> list[Node]:
    """Return what some nodes are for the cell at an offset."""

    def moved(node: Node) -> Node:
        if node.op is Op.READ:
            offset = tuple(a + b for a, b in zip(node.data.offset, by, strict=True))
            return _node(Op.READ, node.kind, data=node.data._replace(offset=offset))
        if node.op is Op.POSITION:
            axis, step = node.data
            return position(axis, step + by[axis])
        if node.op is Op.WINDOW:
            return window(node.args[0], node.data.offsets.items + by, node.data.weights.items)
        return node

    return rewritten(roots, moved)
