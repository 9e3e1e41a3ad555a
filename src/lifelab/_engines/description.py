"""Say how a rule will be run, for `lifelab rule`."""

from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.steppers import stencils_for
from lifelab._engines.registry import engines_for
from lifelab._rules import Rule, automaton_of
from lifelab._rules.stages import Seams


def how_it_runs(rule: Rule) -> str:
    """Return a sentence or two: what the rule is compiled to, and which engines can run it."""
    automaton = automaton_of(rule)
    if automaton.model and automaton.model.obstacle:
        how = f"runs as plain Python, far more slowly than compiled: {automaton.model.obstacle}"
    elif has_circuits(automaton):
        how = f"compiles to {circuits(automaton, ternary=True)[0].size()} gates on bit planes"
    elif stages := stencils_for(automaton, Seams()):
        gates = sum(sweep.gates for stage in stages for sweep in stage.stencil.sweeps)
        how = f"compiles to about {gates} gates on bit planes"
    else:
        how = "compiles to a kernel with a cell in each lane of a vector"
    return f"It {how}. Engines: {', '.join(engines_for(rule))}."
