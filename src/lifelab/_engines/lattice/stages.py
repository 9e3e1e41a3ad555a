"""Turn a program into the stages that run it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby
from typing import Any, NamedTuple

from lifelab._compiler.lanes.sweep import sweep_of
from lifelab._compiler.lanes.tuning import tuned
from lifelab._engines.lattice.plain import Plain
from lifelab._engines.lattice.settling import Settling
from lifelab._engines.lattice.sweeping import Compiled, Sweeping
from lifelab._engines.lattice.transforms import Transform, transformed_windows
from lifelab._engines.lattice.turns import Turns
from lifelab._engines.lattice.world import Stage, World
from lifelab._rules import program as rules
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.layout import Field, Layout
from lifelab._rules.program import Graph, Program, Update, phases_in
from lifelab._rules.schedules import sweeps_of


class Prepared(NamedTuple):
    """What does not depend on a board's size or on the values of parameters."""

    layout: Layout  # with a field for each transform's sum, and for its term if that is no field
    graphs: tuple[tuple[Graph, ...], ...]  # each phase's sweeps, tuned
    transforms: dict[Node, tuple[int, int]]  # for some windows, the fields of the term and the sum


@lru_cache(maxsize=64)
def prepared(program: Program, reflects: tuple[bool, ...]) -> Prepared:
    fields, graphs, transforms = list(program.layout.fields), [], {}
    for phase in program.phases:
        sweeps = (
            sweeps_of(phase, program, reflects)
            if phase.graph and phase.update is not Update.ASYNCHRONOUS
            else []
        )
        graphs.append(tuple(tuned(each, program.layout.has_floats) for each in sweeps))
        for graph in graphs[-1] if program.layout.has_floats else ():
            for window, dtype in transformed_windows(graph).items():
                (term,) = window.args
                is_field = term.op is Op.READ and term.data.field.dtype == dtype
                fields += [Field("sum", dtype)] * (1 if is_field else 2)
                transforms[window] = (
                    term.data.number if is_field else len(fields) - 2,
                    len(fields) - 1,
                )
    return Prepared(Layout(tuple(fields)), tuple(graphs), transforms)


def stages_of(program: Program, ready: Prepared, world: World) -> list[Stage]:
    """Return the stages of a step. If one stage of sweeps is all, it is a deep one."""
    numbers, fields = count(), len(program.layout.fields)
    unchanged = [build.read(ready.layout, field) for field in range(len(ready.layout.fields))]

    def compiled(
        results: dict[int, Node], fault: Node, number: int, plain: Plain | None
    ) -> Compiled:
        graph = Graph((tuple(results.get(f, old) for f, old in enumerate(unchanged)),), fault)
        return Compiled(
            sweep_of(graph, ready.layout, program.dimensions, world.names, world.target),
            number,
            plain,
        )

    def parts(stage: rules.Stage) -> Iterator[Stage | Compiled]:
        if isinstance(stage, rules.UntilStable):
            yield Settling(
                world, joined(stage.stages), any(each.draws for each in phases_in(stage.stages))
            )
            return
        number = next(numbers)
        if stage.update is Update.ASYNCHRONOUS:
            yield Turns(world, program, stage, number)
        elif stage.graph is None:
            colours = range(2 if stage.update is Update.CHECKERBOARD else 1)
            yield from (Plain(world, stage, number, fields, colour) for colour in colours)
        for colour, graph in enumerate(ready.graphs[number]):
            transforms: list[Node] = []

            def taken_out(node: Node, transforms: list[Node] = transforms) -> Node:
                if node not in ready.transforms:
                    return node
                transforms.append(node)
                return unchanged[ready.transforms[node][1]]

            graph = (
                graph.with_roots(build.rewritten(graph.roots, taken_out))
                if ready.transforms
                else graph
            )
            for window in transforms:
                source, result = ready.transforms[window]
                if source >= fields:
                    yield compiled({source: window.args[0]}, build.FALSE, number, None)
                yield Transform(world, window, source, result)
            yield compiled(
                dict(enumerate(graph.results[0])),
                graph.fault,
                number,
                Plain(world, stage, number, fields, colour),
            )

    def joined(stages: Sequence[rules.Stage], *, whole: bool = False) -> list[Stage]:
        found = [part for stage in stages for part in parts(stage)]
        deep = whole and all(isinstance(part, Compiled) for part in found)
        result: list[Stage] = []
        for are_sweeps, same in groupby(found, lambda part: isinstance(part, Compiled)):
            group: list[Any] = list(same)
            result += [Sweeping(world, group, deep=deep)] if are_sweeps else group
        return result

    return joined(program.stages, whole=True)
