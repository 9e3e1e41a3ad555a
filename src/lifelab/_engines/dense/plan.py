"""Choose how a board is run. The choice affects only the speed."""

from functools import lru_cache
from typing import TYPE_CHECKING

from lifelab._compiler.circuit import has_circuits
from lifelab._compiler.geometry import Variant
from lifelab._compiler.targets import Target
from lifelab._engines.dense.block_plan import block_plan
from lifelab._engines.dense.extent import Extent
from lifelab._engines.dense.kernel_plan import KernelPlan
from lifelab._host.loading import off_the_clock
from lifelab._rules import Automaton

if TYPE_CHECKING:
    from lifelab._engines.dense.settling import SettlingPlan


def takes(automaton: Automaton, extent: Extent) -> bool:
    """Tell whether bit planes can run a rule on a board."""
    if not automaton.layout.states:
        return False
    if has_circuits(automaton):
        return True
    with off_the_clock():
        from lifelab._compiler.steppers import stencils_for

        return bool(stencils_for(automaton, extent.seams))


@lru_cache(maxsize=64)
def plans_for(
    automaton: Automaton,
    target: Target,
    extent: Extent,
    threads: int,
    tallies: int = 0,
    stacked: int = 0,
) -> "tuple[KernelPlan | SettlingPlan, ...]":
    """Return a plan for each stage of a generation, with the fastest kernel that serves it.

    With `tallies`, return one plan whose kernel counts as a `Variant` says, or else none.
    """
    variant = Variant("dead" in extent.edges, extent.seams.reflects, tallies, stacked)
    with off_the_clock():
        if has_circuits(automaton) and extent.layers == 1:
            return (block_plan(automaton, target, extent, threads, variant),)
        from lifelab._compiler.steppers import stencils_for
        from lifelab._engines.dense.stencil_plan import stencil_plans

        stages = stencils_for(automaton, extent.seams)
        assert stages, "bit planes do not take this rule"
        if tallies and (len(stages) > 1 or not stages[0].can_count):
            return ()
        return stencil_plans(stages, target, extent, threads, variant)
