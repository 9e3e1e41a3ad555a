"""Rewrite a phase as synchronous sweeps, in each of which a cell computes only its own next value.

A checkerboard is two sweeps, each of which leaves one colour alone. Under blocks, every cell
computes the whole block that it is in, and keeps its own part.
"""

from collections.abc import Sequence
from functools import reduce

from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node, Offset, Op
from lifelab._rules.layout import Layout
from lifelab._rules.program import Graph, Phase, Program, Update


def sweeps_of(phase: Phase, program: Program, reflects: Sequence[bool]) -> list[Graph]:
    """Return the graphs of a phase's sweeps. `reflects` says which of x, y and z do."""
    graph, axes = phase.graph, range(program.dimensions)
    assert graph is not None
    if phase.update is Update.CHECKERBOARD:
        odd = _is_odd(*map(build.position, axes))
        return [_only_where(turn, graph, program.layout) for turn in (build.not_(odd), odd)]
    if phase.update is Update.BLOCKS:
        second = [_is_odd(build.position(axis), build.generation()) for axis in axes]
        walls = (_faces_wall(axis, second[axis]) for axis in axes if reflects[axis])
        moves = build.not_(build.any_of(walls))
        return [_only_where(moves, _own_part(graph, phase.cells, second), program.layout)]
    return [graph]


def _is_odd(*numbers: Node) -> Node:
    return reduce(build.xor, (build.truth(build.and_(each, 1)) for each in numbers))


def _faces_wall(axis: int, second: Node) -> Node:
    """Tell whether the other cell of the block along an axis is this one's own mirror image."""
    other = build.select(second, build.position(axis, -1), build.position(axis, 1))
    return build.equal(other, build.position(axis))


def _only_where(turn: Node, graph: Graph, layout: Layout) -> Graph:
    (results,) = graph.results
    kept = (build.select(turn, new, build.read(layout, f)) for f, new in enumerate(results))
    return Graph((tuple(kept),), build.and_(turn, graph.fault))


def _own_part(graph: Graph, corners: Sequence[Offset], second: Sequence[Node]) -> Graph:
    """Return a cell's part of its block's result, given along which axes it is the second cell."""

    def by_corner(nodes: Sequence[Node]) -> Node:
        for is_second in second:
            pairs = zip(nodes[::2], nodes[1::2], strict=True)
            nodes = [build.select(is_second, after, before) for before, after in pairs]
        return nodes[0]

    def from_first_cell(node: Node) -> Node:
        if node.op not in (Op.READ, Op.POSITION, Op.WINDOW):
            return node
        return by_corner([build.shifted([node], (-x, -y, -z))[0] for x, y, z in corners])

    block = graph.with_roots(build.rewritten(graph.roots, from_first_cell))
    return Graph((tuple(map(by_corner, zip(*block.results, strict=True))),), block.fault)
