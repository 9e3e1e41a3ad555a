"""Call a function plainly on a few cases, to find its mistakes and as a last check of its graph."""

import math
import random
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from lifelab._errors import InputError
from lifelab._rules.graph.build import TRUE
from lifelab._rules.graph.nodes import DRAW_BITS, Node, Offset, Op, ordered
from lifelab._rules.graph.values import values
from lifelab._rules.layout import Field
from lifelab._rules.program import Graph, Update
from lifelab._rules.python.calls import Calls

_MOST_CASES = 200
_CELLS = 4000  # In all the cases.
_NODES = 3000  # In all the cases that are compared with the graph.


class _Case(NamedTuple):
    cells: list[tuple[Any, ...]]
    position: tuple[int, ...]
    draw: Any


def agrees(calls: Calls, graph: Graph | None, parameters: Mapping[str, float]) -> bool:
    """Tell whether a graph gives what plain calls do. Raise an InputError for a sure mistake."""
    options = calls.options
    # Any few states may meet. Other values may be far from any that the model is meant for.
    strict = bool(options.layout.states) and options.update is Update.SYNCHRONOUS
    strict &= {"random"}.issuperset(calls.extras)
    if not strict and (graph is None or Op.LOOP in graph.operations):
        return True  # It might never return.
    nodes = sum(1 for _ in ordered(graph.roots)) if graph else 0
    compared = (
        min(24, max(1, _NODES // nodes)) if graph and Op.WINDOW not in graph.operations else 0
    )
    searched = strict and (graph is None or graph.fault.op is not Op.CONSTANT)
    count = max(compared, min(_MOST_CASES, 1 + _CELLS // len(options.cells)) if searched else 1)
    always = graph is not None and graph.fault is TRUE
    for number, case in zip(range(count), _cases(calls), strict=False):
        try:
            found = calls.checked(None, parameters, "", *case)
        except InputError as error:
            if strict or always or isinstance(error.__cause__, AttributeError | NameError):
                raise
            continue
        if graph is None and calls.checked(None, parameters, "", *case) != found:
            raise InputError(
                f"the rule {calls.name} gives different results for the same cells; "
                "for chance, add an argument named random and call its random()"
            )
        if always or (
            graph and number < compared and not _gives(graph, calls, case, parameters, found)
        ):
            return False
    return True


def _cases(calls: Calls) -> Iterator[_Case]:
    """Yield cases of every density, the same each time. Each mixes two cells with some others."""
    source, options = random.Random(0), calls.options

    def value(field: Field) -> Any:
        if field.kind is float:
            return source.getrandbits(20) / (1 << 20)
        return field.kind(source.randrange(field.states or (2 if field.kind is bool else 6)))

    def cell() -> tuple[Any, ...]:
        return tuple(map(value, options.layout.fields))

    while True:
        weights = [source.random() ** 2 for _ in range(3)]
        usual = [None, None] if options.layout.has_floats else [cell(), cell()]  # Ties would tip.
        kinds = source.choices([*usual, None], weights, k=len(options.cells))
        by_offset = {at: each or cell() for at, each in zip(options.cells, kinds, strict=True)}
        position = tuple(source.randrange(4) for _ in range(options.dimensions))
        draw = cache(lambda _: source.getrandbits(DRAW_BITS))
        yield _Case([by_offset[offset] for offset in options.cells], position, draw)


def _gives(graph: Graph, calls: Calls, case: _Case, parameters: Any, wanted: Any) -> bool:
    cells = dict(zip(calls.options.cells, case.cells, strict=True))

    def given(node: Node, _: Offset, arguments: Any) -> Any:
        match node.op:
            case Op.READ:
                return cells[node.data.offset][node.data.number]
            case Op.POSITION:
                return (*case.position, 0, 0)[node.data[0]]
            case Op.DRAW:
                return case.draw(arguments[0])
        return parameters[node.data] if node.op is Op.PARAMETER else 0

    *found, fault = values(graph.roots, given)
    pairs = list(zip(found, (value for row in wanted for value in row), strict=False))
    if calls.options.layout.has_floats:  # Rounding may tip a comparison, so only floats can tell.
        return fault or all(
            a == b or math.isclose(a, b, rel_tol=1e-3, abs_tol=1e-3)
            for a, b in pairs
            if type(b) is float
        )
    return fault or all(a == b for a, b in pairs)
