"""Turn a program into the stages that run it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby
from typing import Any, NamedTuple

from lifelab._compiler.lanes.tuning import tuned
from lifelab._engines.lattice.plain import Plain
from lifelab._engines.lattice.settling import Settling
from lifelab._engines.lattice.sweeping import Part, Sweeping
from lifelab._engines.lattice.transforms import Transform, transformed_windows
from lifelab._engines.lattice.turns import Turns
from lifelab._engines.lattice.world import Stage, World
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.layout import Field
from lifelab._rules.program import Graph, Phase, Program, UntilStable, Update, phases_in
from lifelab._rules.schedules import sweeps_of


class Wide(NamedTuple):
    """A window that a transform takes, from the field that has its term to one for its sum."""

    window: Node
    source: int
    result: int


class Prepared(NamedTuple):
    """What does not depend on a board's size or on the values of parameters."""

    fields: tuple[Field, ...]  # with the further ones that transforms need
    sweeps: tuple[list[tuple[Graph, list[Wide]]], ...]  # for each phase

    def writing_every_field(self) -> "Prepared":
        """Return the same, with no field taken for a map in a sweep whose cells may fault."""

        def writing(graph: Graph) -> Graph:
            row = tuple(build.select(graph.fault, False, each) for each in graph.results[0])
            return Graph((row,), graph.fault)

        sweeps = ([(writing(graph), wide) for graph, wide in each] for each in self.sweeps)
        return self._replace(sweeps=tuple(sweeps))


@lru_cache(maxsize=64)
def prepared(program: Program, reflects: tuple[bool, ...]) -> Prepared:
    """Return a program's sweeps, tuned, and each with the transforms that go before it."""
    fields, floats = list(program.layout.fields), program.layout.has_floats

    def wide(window: Node, dtype: Any) -> Wide:
        (term,) = window.args
        is_field = term.op is Op.READ and term.data.field.dtype == dtype
        fields.extend([Field("sum", dtype)] * (1 if is_field else 2))
        return Wide(window, term.data.number if is_field else len(fields) - 2, len(fields) - 1)

    def sweeps(phase: Phase) -> Iterator[tuple[Graph, list[Wide]]]:
        if phase.graph and phase.update is not Update.ASYNCHRONOUS:
            for graph in (tuned(each, floats) for each in sweeps_of(phase, program, reflects)):
                windows = transformed_windows(graph) if floats else {}
                yield graph, [wide(*each) for each in windows.items()]

    found = tuple(list(sweeps(phase)) for phase in program.phases)
    return Prepared(tuple(fields), found)


class Stages:
    """Makes the stages of one run."""

    def __init__(self, program: Program, ready: Prepared, world: World) -> None:
        self._program, self._ready, self._world = program, ready, world
        self._numbers, self._fields = count(), len(program.layout.fields)
        self._kept = [build.read(world.layout, field) for field in range(len(ready.fields))]

    def of(self, stages: Sequence[Phase | UntilStable], *, whole: bool) -> list[Stage]:
        """Return what runs some of the program. Sweeps that are a `whole` step are deep."""
        found = [part for stage in stages for part in self._parts(stage)]
        deep = whole and all(isinstance(part, Part) for part in found)
        result: list[Stage] = []
        for are_sweeps, same in groupby(found, lambda part: isinstance(part, Part)):
            group: list[Any] = list(same)
            result += [Sweeping(self._world, group, deep=deep)] if are_sweeps else group
        return result

    def _parts(self, stage: Phase | UntilStable) -> Iterator[Stage | Part]:
        world = self._world
        if isinstance(stage, UntilStable):
            draws = any(phase.draws for phase in phases_in(stage.stages))
            yield Settling(world, self.of(stage.stages, whole=False), draws)
            return
        number = next(self._numbers)
        if stage.update is Update.ASYNCHRONOUS:
            yield Turns(world, self._program, stage, number)
        elif stage.graph is None:
            colours = range(2 if stage.update is Update.CHECKERBOARD else 1)
            yield from (Plain(world, stage, number, self._fields, colour) for colour in colours)
        for colour, (graph, transforms) in enumerate(self._ready.sweeps[number]):
            for window, source, result in transforms:
                if source >= self._fields:
                    yield Part(self._setting({source: window.args[0]}), number, None)
                yield Transform(world, window, source, result)
            if sums := {each.window: self._kept[each.result] for each in transforms}:
                graph = graph.with_roots(
                    build.rewritten(graph.roots, lambda node: sums.get(node, node))
                )
            graph = self._setting(dict(enumerate(graph.results[0])), graph.fault)
            yield Part(graph, number, Plain(world, stage, number, self._fields, colour))

    def _setting(self, results: dict[int, Node], fault: Node = build.FALSE) -> Graph:
        """Return the graph that gives some fields these values, and keeps the rest."""
        return Graph((tuple(results.get(*each) for each in enumerate(self._kept)),), fault)
