"""A stack of boards in motion, under any program.

Invariant: `arrays` is a whole generation. The next is made beside it, and may be left half made.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from time import perf_counter

import numpy as np

from lifelab._compiler.targets import host_target
from lifelab._engines.lattice.plain import UnforeseenError
from lifelab._engines.lattice.plan import Errand
from lifelab._engines.lattice.stages import Prepared, Stages, prepared
from lifelab._engines.lattice.sweeping import Sweeping, addresses
from lifelab._engines.lattice.totals import terms_of, totals_from
from lifelab._engines.lattice.world import Array, Arrays, Horizon, Moment, Shape, Work, World
from lifelab._engines.protocol import SLICE, Resources, Samples
from lifelab._host.loading import off_the_clock
from lifelab._host.memory import require_memory
from lifelab._rules.program import Program


class Lattice:
    """The engine. It takes over an array [board, ...] for each field.

    There are `parameters` for all the boards, or for each, and `edges` for x, then y, then z.
    A `corner` is the position of the first cell of one board that lies on a Pattern's grid.
    """

    name = "dense"

    def __init__(
        self,
        arrays: Sequence[Array],
        program: Program,
        parameters: Sequence[Mapping[str, float]],
        edges: Sequence[str],
        generation: int,
        resources: Resources,
        *,
        corner: tuple[int, int] | None = None,
    ) -> None:
        self.generation, self._program = generation, program
        shape = Shape.of(arrays[0], edges)
        threads = resources.threads_for(16 * arrays[0].size)
        with off_the_clock():
            ready = prepared(program, tuple(edge == "reflect" for edge in shape.edges))
        layout = replace(program.layout, fields=ready.fields)
        chance = resources.chance
        horizon = Horizon(program, generation, chance.margins) if chance.margins else None
        target = host_target()
        self._world = World(layout, shape, parameters, chance, target, threads, corner, horizon)
        if corner is None:
            _check_sides(program, self._world)
        self._prepare(ready)
        self._require_memory(arrays[0], resources)
        sums = (np.zeros(arrays[0].shape, field.dtype) for field in layout.fields[len(arrays) :])
        self._arrays = Arrays([*arrays, *sums])
        self._under_way: Work | None = None
        self._goal = generation  # What `_under_way` leads to,
        self._samples: Samples | None = None  # and records.
        self._wary_until = generation  # A cell faults before then, so passes are of one generation.

    def _prepare(self, ready: Prepared) -> None:
        self._ready, program = ready, self._program
        self._stages = Stages(program, ready, self._world).of(program.stages, whole=True)
        (only, *others) = self._stages
        self._deep = only if isinstance(only, Sweeping) and not others else None

    def _require_memory(self, stack: Array, resources: Resources) -> None:
        """Refuse boards whose fields, with a copy of each that is written, do not fit."""
        sizes = [field.dtype.itemsize * stack.size for field in self._world.layout.fields]
        written = {field for stage in self._stages for field in stage.written}
        needed = sum(sizes) + sum(sizes[field] for field in written)
        sides = stack.shape[1:] if len(stack) == 1 else stack.shape
        what = "a board of " + " x ".join(map(str, sides))
        advice = "use a smaller board, or allow more memory"
        require_memory(needed, what, advice, budget=resources.memory)

    @property
    def arrays(self) -> list[Array]:
        """The present generation itself, which the next `work` spoils."""
        return self._arrays.whole[: len(self._program.layout.fields)]

    def totals(self, by_state: bool = False) -> list[Array]:
        """Return what `record` writes, for each board now."""
        layout, passes = self._program.layout, self._tallying.passes
        terms = terms_of(layout, layout.states, by_state)
        tallies = passes.totals(errand := Errand(0, sum(terms, ())))
        for _ in passes.run(errand, addresses(self._arrays.whole, {}), Moment(0), totals=tallies):
            pass
        return [total[:, 0] for total in totals_from(tallies, terms, self._world.shape)]

    def work(self, target: int) -> float:
        return self.record(target, None)

    def record(self, target: int, samples: Samples | None) -> float:
        """Do as `work`, and write the totals at each sample that it reaches."""
        if self._under_way and (target < self._goal or samples is not self._samples):
            self._drop()
        deadline, share = perf_counter() + SLICE, 0.0
        try:
            while self.generation < target and perf_counter() < deadline:
                self._under_way = self._under_way or self._advance(target, samples)
                for share in self._under_way:
                    if perf_counter() > deadline:
                        return share * (self._goal - self.generation) / (target - self.generation)
                self._under_way = None
        except UnforeseenError:
            self._drop()
            self._prepare(self._ready.writing_every_field())
        except BaseException:
            self._drop()
            raise
        return 0

    def _drop(self) -> None:
        self._under_way = None
        self._arrays.abandon()

    def _advance(self, target: int, samples: Samples | None) -> Work:
        """Take one generation, or several if the step is deep."""
        self._samples, moment = samples, Moment(self.generation)
        due = samples.generation(samples.after(self.generation)) if samples else target
        if self._deep and self.generation >= self._wary_until:
            if (yield from self._deep_passes(self._deep, moment, target, due, samples)):
                return
        else:
            self._goal = self.generation + 1
            for done, stage in enumerate(self._stages):
                for share in stage.run(self._arrays, moment):
                    yield (done + share) / len(self._stages)
            self._arrays.finish()
            self.generation += 1
        if samples and self.generation == due:
            for table, total in zip(samples.tables, self.totals(samples.by_state), strict=False):
                table[:, samples.after(due) - 1] = total

    def _deep_passes(
        self, stage: Sweeping, moment: Moment, target: int, due: int, samples: Samples | None
    ) -> Generator[float, None, bool]:
        """Take some passes up to the sample that is `due`, or on. Tell if they recorded it."""
        layout, depth = self._program.layout, stage.passes.plan.blocks.depth
        if samples and due - self.generation == samples.every <= depth:
            terms = terms_of(layout, layout.states, samples.by_state)
            depth = min(depth - depth % samples.every, target - self.generation)
            errand, stop = Errand(depth, sum(terms, ()), samples.every), target
        else:
            errand, stop = Errand(min(depth, due - self.generation)), due
        wanted = (stop - self.generation) // errand.depth
        passes = min(wanted, stage.passes.most_passes(errand.depth))
        tallies = stage.passes.totals(errand, passes) if errand.terms else None
        self._goal, first = self.generation + passes * errand.depth, self.generation
        done = yield from stage.attempt(self._arrays, moment, errand, passes, tallies)
        self._arrays.finish()
        self.generation += done * errand.depth
        if done < passes:
            self._wary_until = self.generation + errand.depth
        if samples and tallies is not None and done:
            totals = totals_from(tallies[:done], terms, self._world.shape)
            for table, total in zip(samples.tables, totals, strict=False):
                table[:, samples.after(first) : samples.after(self.generation)] = total
        return tallies is not None

    @cached_property
    def _tallying(self) -> Sweeping:
        return self._deep or Sweeping(self._world, [])


def _check_sides(program: Program, world: World) -> None:
    edges = enumerate(world.shape.edges)
    wraps = [edge == "wrap" and not world.is_pieced(axis) for axis, edge in edges]
    program.require_even(world.shape.sides, wraps)
