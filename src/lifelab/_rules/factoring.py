"""Find the form of a diagram for which the smallest circuits are known, however it was written.

An *indicator* is the bit that says whether a cell is in certain states. A *predicate* looks 3 x 3
of those up in a table. In the *factored* form a cell's next state depends only on its own state and
the predicates' verdicts. Life, Generations and WireWorld have one predicate, and LifeHistory two.

Invariant: the result depends on what the diagram does with its indicators, not on its shape.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._rules.diagram import HERE, Branch, Diagram, DiagramBuilder, Sum, Term, Test
from lifelab._rules.tables import CENTRE, from_bits

_MOST_PREDICATES = 2
_MOST_EDGES = 4096
_MOST_CASES = 1 << 20
_RINGS = np.array([cells for cells in range(512) if not cells & CENTRE])  # The 256 arrangements.


class Predicate(NamedTuple):
    """One bit that a cell learns about its neighbourhood."""

    states: frozenset[int]  # those whose indicator is 1
    table: int


class Factored(NamedTuple):
    """The next state is transition[state][verdicts]; predicate j gives bit j."""

    predicates: tuple[Predicate, ...]
    transition: tuple[tuple[int, ...], ...]


@lru_cache(maxsize=256)
def factored(diagram: Diagram) -> Factored | None:
    """Factor a diagram of sums within 3 x 3 cells, if one predicate for each indicator will do."""
    if diagram.edges > _MOST_EDGES:
        return None
    diagram = _with_plain_indicators(diagram)
    indicators = _indicators(diagram)
    if indicators is None or diagram.states * 256 ** len(indicators) > _MOST_CASES:
        return None
    outcomes = _outcomes(diagram, indicators)
    if diagram.states == 2:
        return Factored((Predicate(indicators[0], _table(*outcomes)),), ((0, 1), (0, 1)))
    predicates, examples = [], []
    for axis, counted in enumerate(indicators, 1):
        by_ring = np.moveaxis(outcomes, axis, 1).reshape(diagram.states, 256, -1)
        differs = (by_ring != by_ring[:, :1]).any(axis=2)  # From the outcome of an empty ring.
        examples.append(differs.argmax(axis=1))
        unlike_example = (by_ring != by_ring[range(diagram.states), examples[-1], None]).any(axis=2)
        halves = [
            {row.tobytes(): row for state, row in enumerate(differs) if (state in counted) == half}
            for half in (False, True)
        ]
        dead, live = ([row for row in half.values() if row.any()] for half in halves)
        if (differs & unlike_example).any() or max(len(dead), len(live)) > 1:
            return None
        either = [*dead, *live, differs[0]]
        predicates.append(Predicate(counted, _table(either[0], [*live, *either][0])))
    transition = tuple(
        tuple(
            int(outcome[*(rings[state] * (bits >> j & 1) for j, rings in enumerate(examples))])
            for bits in range(1 << len(indicators))
        )
        for state, outcome in enumerate(outcomes)
    )
    return Factored(tuple(predicates), transition)


def _with_plain_indicators(diagram: Diagram) -> Diagram:
    """Rewrite each two-way branch on one cell's state as a branch on an indicator."""
    builder, nodes = DiagramBuilder(diagram.states), list(range(diagram.states))
    for test, bounds, children in diagram.branches:
        assert isinstance(test, Sum)
        branch = Branch(test, bounds, tuple(nodes[child] for child in children))
        if test.size == 1 and len(set(branch.children)) == 2:
            (offset, values), *_ = test.cells()
            by_state = branch.children_at(values)
            counted = (by_state != by_state[0]).astype(np.int64)
            test = Sum([Term(np.array([offset]), np.ones(1, np.int64), counted)])
            branch = Branch(test, (1,), (int(by_state[0]), int(by_state[counted.argmax()])))
        nodes.append(builder.branch(test, zip((0, *branch.bounds), branch.children, strict=True)))
    return builder.diagram(nodes[diagram.root])


def _indicators(diagram: Diagram) -> list[frozenset[int]] | None:
    """Return the sets of states that the sums count among neighbours, if they only count."""
    indicators = set()
    for test in diagram.sums:
        for offsets, _, values in test.terms:
            if offsets.any() and len(distinct := set(values.tolist())) > 1:
                if len(distinct) > 2:
                    return None
                indicators.add(frozenset(np.flatnonzero(values != values[0]).tolist()))
    if len(indicators) > _MOST_PREDICATES:
        return None
    return sorted(indicators or [frozenset({1})], key=sorted)


def _outcomes(diagram: Diagram, indicators: list[frozenset[int]]) -> NDArray[np.uint8]:
    """Return the next state for each state, and each arrangement of each indicator round it."""
    adds = [
        np.zeros((size, len(diagram.sums)), np.int64)
        for size in (diagram.states, *[256] * len(indicators))
    ]
    for column, test in enumerate(diagram.sums):
        for (dx, dy, dz), values in test.cells():
            counted = frozenset(np.flatnonzero(values != values[0]).tolist())
            if (dx, dy, dz) == HERE or not counted:
                adds[0][:, column] += values
            else:
                present = _RINGS >> 4 - dx - 3 * dy & 1
                adds[1 + indicators.index(counted)][:, column] += values[present * min(counted)]
    # States or arrangements that add the same to every sum are one case.
    kinds, places = zip(*(np.unique(a, axis=0, return_inverse=True) for a in adds), strict=True)
    shape = tuple(map(len, kinds))
    totals: Any = sum(
        kind[index.ravel()] for kind, index in zip(kinds, np.indices(shape), strict=True)
    )
    columns: dict[Test, int] = {test: column for column, test in enumerate(diagram.sums)}
    found = diagram.decide(len(totals), lambda test, cases: totals[cases, columns[test]])
    return found.reshape(shape)[np.ix_(*(place.ravel() for place in places))]


def _table(dead: NDArray[np.generic], live: NDArray[np.generic]) -> int:
    """Return the 512-bit table with these verdicts on the rings round each kind of cell."""
    bits = np.empty(512, np.uint8)
    bits[_RINGS], bits[_RINGS | CENTRE] = dead, live
    return from_bits(bits)
