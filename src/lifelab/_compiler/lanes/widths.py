"""Give each node of a graph its machine type, and the graph its number of lanes.

In a rule with no float field, every float is computed just as Python computes it. In any other,
that still holds for the floats that decide something, as in a comparison or `int`. The rest are
*loose*: they may be fused, and are in single precision if they come from float32 fields alone.
"""

import math
from collections.abc import Sequence

from lifelab._compiler.lanes.floats import IN_ONE_STEP
from lifelab._compiler.lanes.integers import holding
from lifelab._compiler.lanes.numbers import DOUBLE, SINGLE, TRUTH, Element
from lifelab._compiler.targets import Target
from lifelab._rules.graph.nodes import Node, Op, ordered

_MOST_LANES = 64
_SHORT = 24  # Nodes. The loop round so few takes a share of the time, so it gets twice the lanes.
_TINY, _HUGE = 2.0**-64, 2.0**24
_OF_A_CELL = Op.READ, Op.POSITION, Op.DRAW, Op.CARRIED
_JUMPING = {"floor", "ceil", "rint", "fmod", "single"}


def varying(nodes: Sequence[Node]) -> set[Node]:
    """Return those of some `ordered` nodes that may differ from cell to cell."""
    found: set[Node] = set()
    for node in nodes:
        if node.op in _OF_A_CELL or not found.isdisjoint(node.args):
            found.add(node)
    return found


def deciding(results: Sequence[Node]) -> set[Node]:
    """Return the nodes on which a jump in some results depends."""

    def jumps(node: Node) -> bool:
        if node.op is Op.MATH:
            return node.data in _JUMPING
        return node.op in (Op.FLOOR_DIVIDE, Op.MODULO) or (
            node.kind is not float and node.op is not Op.LOOP
        )

    return set(ordered(node for node in ordered(results) if jumps(node)))


class Widths:
    """The types of all that some results and other `roots` lead to. If `strict`, none is loose."""

    def __init__(
        self,
        results: Sequence[Node],
        roots: Sequence[Node],
        rounds_freely: bool,
        *,
        strict: bool = False,
    ) -> None:
        self.rounds_freely = rounds_freely
        self.nodes = list(ordered([*results, *roots]))
        self._strict = deciding(results) if rounds_freely and not strict else set(self.nodes)
        self._source_bits: dict[Node, int] = {}  # of the widest float field behind a float
        for node in self.nodes:
            self._source_bits[node] = self._bits_behind(node) if node.kind is float else 0

    def _bits_behind(self, node: Node) -> int:
        if node.op is Op.READ:
            return int(8 * node.data.field.dtype.itemsize)
        if node.op is Op.CONSTANT:  # An extreme one would cost float32 its range or its digits.
            return 64 if 0 < abs(node.data) < _TINY or _HUGE < abs(node.data) < math.inf else 0
        from_library = node.op is Op.POWER or (node.op is Op.MATH and node.data not in IN_ONE_STEP)
        if from_library or node.op in (Op.CARRIED, Op.FINAL):
            return 64
        return max((self._source_bits[each] for each in node.args), default=0)

    def is_loose(self, node: Node) -> bool:
        return node not in self._strict

    def of(self, node: Node) -> Element:
        if node.kind is not float:
            return TRUTH if node.kind is bool else holding(node)
        exact_anyway = node.op is Op.READ
        return (
            SINGLE
            if self._source_bits[node] == 32 and (exact_anyway or self.is_loose(node))
            else DOUBLE
        )

    def lanes(self, target: Target) -> int:
        """Return the cells to take at once: enough to fill a register with a typical node."""
        bits = [self.of(node).bits for node in varying(self.nodes) if node.kind is not bool] or [8]
        typical = 2 ** round(sum(map(math.log2, bits)) / len(bits))
        return int(
            min(_MOST_LANES, 64 * target.lanes // typical * (2 if len(bits) < _SHORT else 1))
        )

    def cost(self) -> float:
        """Return roughly the cycles that a cell takes."""
        slow = {Op.MATH: 30, Op.POWER: 200, Op.DRAW: 60, Op.LOOK_UP: 12, Op.LOOP: 100, Op.DIVIDE: 8}
        work = (
            slow.get(n.op, 1) * max(self.of(n).bits, 8)
            for n in self.nodes
            if n.op is not Op.CONSTANT
        )
        return sum(work) / 1024
