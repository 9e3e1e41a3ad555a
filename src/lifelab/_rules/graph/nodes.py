"""The operations of a graph, and the walks that every question about one shares.

An operation means what Python's does: integers are exact, and `//` and `%` take the divisor's
sign. Where Python would raise, the value is unspecified, so both sides of a branch may be computed.

Invariant: equal nodes are one object. Graphs may be very deep, so nothing recurses over them.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from threading import Lock
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from lifelab._rules.digested import Digested
from lifelab._rules.layout import Field

Offset: TypeAlias = tuple[int, int, int]  # (dx, dy, dz)

HERE: Offset = (0, 0, 0)
DRAW_BITS = 32


class Op(Enum):
    """An operation. The comment gives its (arguments), and then its data."""

    CONSTANT = auto()  # the number
    PARAMETER = auto()  # its name. It is a float.
    READ = auto()  # a Reading
    POSITION = auto()  # (axis, step): the coordinate of the cell so many steps along that axis
    GENERATION = auto()
    DRAW = auto()  # (index, wanted, x, y, z): that cell's index-th draw. Unspecified unless wanted.

    SELECT = auto()  # (condition, if true, if false)
    LOOK_UP = auto()  # (index), an Array of one axis
    WINDOW = auto()  # (a function of the cell HERE), Taps: its weighted sum over some cells

    CARRIED = auto()  # Carried: a variable of a loop, at the start of a turn
    LOOP = auto()  # (goes on, *variables, *first values, *next values), its depth. It has no value.
    FINAL = auto()  # (loop), the number of a variable: its value when the loop has ended

    NOT = auto()
    AND = auto()  # These three take two truths or two integers.
    OR = auto()
    XOR = auto()
    LESS = auto()
    AT_MOST = auto()
    EQUAL = auto()

    ADD = auto()  # From here to MAX, the arguments are all integers or all floats.
    SUBTRACT = auto()
    MULTIPLY = auto()
    FLOOR_DIVIDE = auto()
    MODULO = auto()
    POWER = auto()  # For integers, the exponent is not negative.
    ABS = auto()
    MIN = auto()
    MAX = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    BIT_COUNT = auto()

    DIVIDE = auto()
    MATH = auto()  # (floats), the name of one of `values.FUNCTIONS`
    AS_INT = auto()  # A float is cut toward zero.
    AS_FLOAT = auto()


class Reading(NamedTuple):
    """One field of one cell."""

    number: int  # of the field in its layout
    field: Field
    offset: Offset


class Carried(NamedTuple):
    """A loop's variable. The outermost loop has depth 0."""

    depth: int
    number: int
    kind: type


class Array(Digested):
    """An array that is never changed, and is compared by its contents."""

    def __init__(self, items: ArrayLike) -> None:
        self.items = np.array(items, order="C")
        self.items.flags.writeable = False
        digest = hashlib.sha256(f"{self.items.dtype.str}{self.items.shape}".encode())
        digest.update(self.items.reshape(-1).data)
        self._digest = digest.hexdigest()


class Taps(NamedTuple):
    """The cells of a window."""

    offsets: Array  # (cells, 3)
    weights: Array  # (cells,), of the window's kind


class Node:
    """A value. `kind` is bool, int or float, and it lies from `low` to `high`.

    A float with an infinite bound may also be NaN. Nodes are made by the functions of `build`.
    """

    __slots__ = ("__weakref__", "args", "data", "high", "kind", "loops", "low", "op")

    op: Op
    args: tuple["Node", ...]
    data: Any
    kind: type
    low: Any
    high: Any
    loops: int  # Bit d is set if it depends on the variables of the loop at depth d.

    def __bool__(self) -> bool:
        raise TypeError("a node's value is not known until the rule runs")

    def __repr__(self) -> str:
        data = "" if self.data is None else f" {self.data!r}"
        return f"<{self.op.name}{data}: {self.kind.__name__} from {self.low} to {self.high}>"


_NODES: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()
_ADDING = Lock()


def interned(
    op: Op,
    args: tuple[Node, ...],
    data: Any,
    kind: type,
    bounds: Callable[[Node], tuple[Any, Any]],
) -> Node:
    """Return the one node that is this operation."""
    key = op, args, repr(data) if op is Op.CONSTANT and kind is float else data, kind
    if (found := _NODES.get(key)) is not None:
        return found
    node = Node()
    node.op, node.args, node.data, node.kind = op, args, data, kind
    node.loops = 1 << data.depth if op is Op.CARRIED else 0
    for each in args:
        node.loops |= each.loops
    if op is Op.LOOP:
        node.loops &= (1 << data) - 1
    node.low, node.high = bounds(node)
    with _ADDING:
        return _NODES.setdefault(key, node)


class LoopParts(NamedTuple):
    """While `goes_on`, all the `variables` take their `following` values at once."""

    goes_on: Node
    variables: tuple[Node, ...]
    first: tuple[Node, ...]
    following: tuple[Node, ...]

    @classmethod
    def of(cls, loop: Node) -> "LoopParts":
        goes_on, count, rest = loop.args[0], len(loop.args) // 3, loop.args[1:]
        return cls(goes_on, rest[:count], rest[count : 2 * count], rest[2 * count :])


def ordered(
    roots: Iterable[Node], inputs: Callable[[Node], Sequence[Node]] = lambda node: node.args
) -> Iterator[Node]:
    """Yield every node that the roots lead to once, each after its `inputs`."""
    seen: set[Node] = set()
    path: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(roots))]
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, iter(inputs(node))))
                break
        else:
            if (done := path.pop()[0]) is not None:
                yield done
