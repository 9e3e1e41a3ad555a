"""Compare a rule's graphs with its functions, called on plain values."""

import enum
import inspect
import math
import random as standard_random
import warnings
from functools import cache

from lifelab._rules import automaton_of
from lifelab._rules.graph.nodes import Op
from lifelab._rules.graph.values import values
from lifelab._rules.program import Update
from lifelab._rules.python.random import Random


def check_graphs(rule, cases=30, value=None, most_left=0.0):
    """Assert that each phase has a graph, which faults where a call fails, and else agrees.

    `most_left` is the share of good calls that the graph may leave to plain calls.
    """
    automaton, source = automaton_of(rule), standard_random.Random(1)
    for phase in automaton.model.program.phases:
        assert phase.graph is not None, automaton.model.obstacle
        left = sum(_check_case(automaton, phase, source, value or _value) for _ in range(cases))
        assert left <= most_left * cases, f"{left} of {cases} good calls were left to Python"


def _value(source, field):
    if field.kind is float:
        return float(field.dtype.type(source.choice([0, 1, *[source.random()] * 6])))
    return field.kind(source.randrange(field.states or (2 if field.kind is bool else 7)))


def _check_case(automaton, phase, source, value):
    options, fields = phase.calls.options, automaton.layout.fields
    usual = [value(source, field) for field in fields]
    share = source.choice([0, 0, 0.5, 0.9])
    held = {
        at: [old if source.random() < share else value(source, f) for f, old in zip(fields, usual)]  # noqa: B905
        for at in phase.cells
    }
    position, generation = [source.randrange(8) for _ in range(3)], source.randrange(9)
    draw = cache(lambda index: source.getrandbits(32))

    def given(node, shift, arguments):
        if node.op is Op.READ:
            at = tuple(a + b for a, b in zip(node.data.offset, shift, strict=True))
            return held[at][node.data.number]
        if node.op is Op.DRAW:
            return draw(arguments[0]) if arguments[1] else source.getrandbits(32)
        if node.op is Op.PARAMETER:
            return automaton.model.floats[node.data]
        return position[node.data[0]] if node.op is Op.POSITION else generation

    def cell(at):
        pairs = zip(options.types, held[at], strict=True)
        return options.layout.joined(
            [kind(v) if issubclass(kind, enum.Enum) else v for kind, v in pairs]
        )

    *found, fault = values(phase.graph.roots, given)
    extras = {"random": Random(draw), "position": tuple(position[: options.dimensions])}
    extras |= {"generation": generation, **automaton.model.floats}
    names = inspect.signature(phase.calls.function).parameters
    extras = {name: each for name, each in extras.items() if name in names}
    try:
        with warnings.catch_warnings(action="ignore"):
            results = _call(phase, [*map(cell, phase.cells)], extras)
        rows = [list(each) if options.layout.record else [each] for each in results]
        wanted = [(v, field) for row in rows for v, field in zip(row, fields, strict=True)]
        assert all(
            f.kind is float or (f.limits[0] <= v <= f.limits[1] and v % 1 == 0) for v, f in wanted
        )
        assert not any(isinstance(v, complex) for v, _ in wanted)
    except Exception:
        watched = any(not abs(each) < 2**63 for each in found)
        assert fault or watched, f"no fault for {held}"
        return False
    for got, (right, field) in zip(found, wanted, strict=False) if not fault else ():
        close = field.kind is float and math.isclose(got, right, rel_tol=1e-6, abs_tol=1e-6)
        assert close or got == right, f"{got} and not {right}, for {held}"
    return bool(fault)


def _call(phase, cells, extras):
    function = phase.calls.function
    if phase.update is Update.BLOCKS:
        return list(function(tuple(cells), **extras))
    if phase.update is not Update.ASYNCHRONOUS:
        return [function(cells[0], tuple(cells[1:]), **extras)]
    neighbours = cells[1:]
    return [function(cells[0], neighbours, **extras), *neighbours]
