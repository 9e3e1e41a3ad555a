"""Turn the stages of a rule into stencils, if their gates are few enough."""

from functools import lru_cache
from typing import NamedTuple

from lifelab._compiler.bit_steps import BitSteps
from lifelab._compiler.draws import FEW_BOUNDS
from lifelab._compiler.logic import logic_of, with_bounds_numbered
from lifelab._compiler.places import Placing
from lifelab._compiler.stencil import Stencil
from lifelab._rules import Automaton
from lifelab._rules.diagram import SECOND_IN_BLOCK, Draw, Parity
from lifelab._rules.stages import Seams, Stage, stages_of


class Compiled(NamedTuple):
    """A stage. Rules that differ only in their probabilities have the same stencil."""

    stencil: Stencil
    bounds: tuple[int, ...]  # that its draws are compared with
    until_stable: bool
    repeats: int

    @property
    def can_count(self) -> bool:
        """Whether its last sweep leaves the cells as they will be: a wall may put some back."""
        return not (self.until_stable or self.repeats or self.stencil.placing.blocks)


@lru_cache(maxsize=256)
def stencils_for(automaton: Automaton, seams: Seams) -> tuple[Compiled, ...]:
    """Return the stages of a generation, or none if they cannot all be compiled."""
    stages = stages_of(automaton, seams) or ()
    compiled = tuple(each for stage in stages if (each := _compiled(automaton, stage)))
    return compiled if len(compiled) == len(stages) else ()


def _compiled(automaton: Automaton, stage: Stage) -> Compiled | None:
    first, steppers, bounds = stage.sweeps[0], list[BitSteps](), list[int]()
    deep = all(sweep.in_halo for sweep in stage.sweeps)
    for sweep in stage.sweeps:
        numbered = (with_bounds_numbered(diagram, bounds) for diagram in sweep.diagrams)
        turns = tuple(logic for diagram in numbered if (logic := logic_of(diagram)))
        if len(turns) < len(sweep.diagrams):
            return None
        keeps_empty = all(each.keeps_empty() for each in sweep.diagrams)
        colour = sweep.colour if 0 < len(bounds) <= FEW_BOUNDS else None
        steppers.append(BitSteps(turns, keeps_empty, colour))
    diagrams = [diagram for sweep in stage.sweeps for diagram in sweep.diagrams]
    tests = dict.fromkeys(test for diagram in diagrams for test in diagram.tests)
    tests |= dict.fromkeys(SECOND_IN_BLOCK[: max(sweep.blocks for sweep in stage.sweeps)])
    if first.colour:
        tests[first.colour.odd] = None
    placing = Placing(
        parities=tuple(test for test in tests if isinstance(test, Parity)),
        draws=any(isinstance(test, Draw) for test in tests),
        blocks=0 if deep else first.blocks,
    )
    x, y, z = map(max, zip(*(diagram.reach for diagram in diagrams), strict=True))
    period = len(first.diagrams)
    stencil = Stencil(tuple(steppers), period, automaton.planes, (x, y, z), placing, deep)
    return Compiled(stencil, tuple(bounds), stage.until_stable, stage.repeats)
