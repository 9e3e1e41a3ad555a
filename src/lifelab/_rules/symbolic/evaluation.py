"""Evaluate a phase's function on symbolic cells, and make a graph of what it returns."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, less, not_, or_
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.layout import Field
from lifelab._rules.program import Graph, Update
from lifelab._rules.python.options import Options
from lifelab._rules.python.random import Random
from lifelab._rules.symbolic.branching import for_each_option
from lifelab._rules.symbolic.calling import call, is_array
from lifelab._rules.symbolic.forking import NoForks, entered
from lifelab._rules.symbolic.library import (  # noqa: F401
    arithmetic,
    arrays,
    comparing,
    complexes,
    folds,
    indexing,
    mappings,
    objects,
    reductions,
    sequences,
    written,
    written_arrays,
)
from lifelab._rules.symbolic.library.grids import grid_of
from lifelab._rules.symbolic.library.slots import unpacked
from lifelab._rules.symbolic.state import (
    AliasError,
    Line,
    NoCellsError,
    Path,
    StuckError,
    fail,
    now,
    throw,
)
from lifelab._rules.symbolic.statements import interpreter
from lifelab._rules.symbolic.tabulation import is_huge, without_huge
from lifelab._rules.symbolic.values import Box, Number, Routine, Slots, is_number, node_of, number

_MOST_WORK = 200_000  # Operations: a second or two.
_WORK_FOR_A_CELL = 40
_MOST_ROUNDED = 4


class Evaluation(NamedTuple):
    graph: Graph
    doubted: bool  # Its fault also holds for some cells that have a true result.


class Request(NamedTuple):
    """A function, and what to call it with."""

    function: Callable[..., object]
    options: Options
    extras: Sequence[str]  # Which of random, position and generation it takes.
    constants: Mapping[str, Any]  # Parameters whose values are built into the graph.
    floats: Sequence[str]  # Those that are left open.
    outside: set[int]  # The ids of all that it reads.
    line: Line


def evaluate(request: Request) -> Evaluation:
    """Return the graph of a function. Raise a StuckError if it has none, or a MistakeError."""
    if "statistics" in sys.modules:  # It is slow to import, and no function can use it otherwise.
        import_module("lifelab._rules.symbolic.library.averages")
    # Tables have cases that no cell reaches, of which libraries may complain.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            return _evaluate(request, aliases=False)
        except AliasError:
            return _evaluate(request, aliases=True)


def _evaluate(request: Request, *, aliases: bool) -> Evaluation:
    options = request.options
    with now.using(
        path=Path(),
        store={},
        fault=FALSE,
        exits=[],
        emitted=[],
        handlers=(),
        loops=0,
        line=request.line,
        forks=NoForks(),
        stands_in=False,
        mixed=False,
        rounds=options.layout.has_floats,
        doubted=False,
        rounded={},
        aliases=aliases,
        outside=request.outside,
        names=options.about.names,
        most_turns=min(max(len(options.cells) + 1, 12), 64),
        work_left=_MOST_WORK + _WORK_FOR_A_CELL * len(options.cells),
        memory={"random": Random},
        call=partial(entered, call),
        interpreter=interpreter,
    ):
        try:
            graph = _graph(request)
        except NoCellsError:
            graph = _unchanged(options)
        except AliasError:
            if not aliases:
                raise
            raise StuckError("it changes a container that may be one of several") from None
        except Exception as error:
            raise StuckError(f"lifelab could not follow it ({type(error).__name__})") from error
        graph = _wary_of_rounding(Graph(graph.results, now.fault, graph.written))
        if any(is_huge(node) and node.op is Op.CONSTANT for node in ordered(graph.roots)):
            graph = graph.with_roots(build.rewritten(graph.roots, without_huge))
        return Evaluation(graph, now.doubted)


def _reads(options: Options, count: int | None = None) -> list[tuple[Node, ...]]:
    fields = range(len(options.layout.fields))
    return [
        tuple(build.read(options.layout, f, at) for f in fields) for at in options.cells[:count]
    ]


def _unchanged(options: Options) -> Graph:
    """Return a graph of the right shape, for a function that always fails."""
    rows = _reads(options, None if options.update in (Update.BLOCKS, Update.ASYNCHRONOUS) else 1)
    return Graph(tuple(rows), TRUE, (FALSE,) * len(rows) * (options.update is Update.ASYNCHRONOUS))


def _graph(request: Request) -> Graph:
    options = request.options
    reads, types = _reads(options), [{kind: TRUE} for kind in options.types]
    cells = [options.layout.joined(list(map(Number, row, types))) for row in reads]
    named = {name: number(build.parameter(name)) for name in request.floats} | dict(
        request.constants
    )
    named |= {name: _extra(name, options) for name in request.extras}
    if options.update is Update.BLOCKS:
        return Graph(_rows(call(request.function, tuple(cells), **named), len(cells), options))
    if options.update is not Update.ASYNCHRONOUS:
        return Graph(
            _rows((call(request.function, cells[0], tuple(cells[1:]), **named),), 1, options)
        )
    neighbours = Box(list, Slots.of(cells[1:]))
    own = _rows((call(request.function, cells[0], neighbours, **named),), 1, options)
    others = _rows(neighbours, len(cells) - 1, options)
    changes = (zip(new, old, strict=True) for new, old in zip(others, reads[1:], strict=True))
    changed = [
        build.any_of(not_(build.equal(*pair)) for pair in each if pair[0] is not pair[1])
        for each in changes
    ]
    return Graph(own + others, FALSE, (TRUE, *changed))


def _extra(name: str, options: Options) -> Any:
    if name == "position":
        return tuple(number(build.position(axis)) for axis in range(options.dimensions))
    if name == "generation":
        return number(build.generation())
    draw = Routine(lambda index: number(build.draw(node_of(index), now.path.whole)))
    return Box(Random, Slots.of([("_draw", draw), ("drawn", 0)]))


def _rows(cells: Any, count: int, options: Options) -> tuple[tuple[Node, ...], ...]:
    """Return the fields of each of some cells, as they will be stored."""
    layout = options.layout

    def stored(cell: Any) -> tuple[Any, ...]:
        values = unpacked(cell, len(layout.fields), None) if layout.record else [cell]
        pairs = zip(values, layout.fields, strict=True)
        return tuple(for_each_option(value, partial(_stored, field)) for value, field in pairs)

    rows = (for_each_option(cell, stored) for cell in unpacked(cells, count, None))
    return tuple(tuple(map(node_of, row)) for row in rows)


def _stored(field: Field, value: Any) -> Any:
    if is_array(value) and not (grid := grid_of(value)).shape:
        value = grid.slots[0][1]
    if isinstance(value, Real) and not is_number(value):
        value = int(value) if value % 1 == 0 else float(value)  # type: ignore[call-overload]
    if not is_number(value):
        throw(TypeError)
    node = node_of(value)
    if field.kind is not float:
        low, high = field.limits
        fits = and_(not_(less(node, low)), not_(less(high, node)))
        if node.kind is float:
            fits = and_(less(build.absolute(node), 2.0**63), fits)
            fits = and_(fits, build.equal(build.function("floor", node), node))
        elif field.dtype == np.int64:
            fits = TRUE  # A kernel watches for that by itself.
        fail(not_(fits), ValueError)
    return number(build.as_kind(node, field.kind))


def _wary_of_rounding(graph: Graph) -> Graph:
    """Leave to a plain call any cell whose result hangs on the last digits of a library's sum."""
    used = set(ordered(graph.roots))
    errors = {node: error for node, error in now.rounded.items() if node in used}
    nested = any(inner in errors for node in errors for inner in ordered(node.args))
    if len(errors) > _MOST_ROUNDED or nested:
        raise StuckError("its whole-number result depends on how a library rounds its sums")
    fault, roots = graph.fault, graph.roots
    for moves in product((build.add, build.subtract), repeat=len(errors)) if errors else ():
        moved = {node: move(node, errors[node]) for node, move in zip(errors, moves, strict=True)}
        others = build.rewritten(roots, lambda node, moved=moved: moved.get(node, node))  # type: ignore[misc]
        pairs = zip(roots, others, strict=True)
        fault = or_(fault, build.any_of(not_(build.equal(a, b)) for a, b in pairs if a is not b))
        now.doubted = True
    return Graph(graph.results, fault, graph.written)
