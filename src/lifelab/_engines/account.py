"""Say how a rule will be run, for `lifelab rule`."""

from lifelab._compiler.bit_steps import BitSteps
from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.steppers import stepper_for
from lifelab._engines.registry import engines_for
from lifelab._rules import Rule, automaton_of


def account_of(rule: Rule) -> str:
    """Return a sentence or two: what the rule is compiled to, and which engines can run it."""
    automaton = automaton_of(rule)
    if automaton.model and automaton.model.obstacle:
        how = f"runs as plain Python, far more slowly than compiled: {automaton.model.obstacle}"
    elif has_circuits(automaton):
        how = f"compiles to {circuits(automaton, ternary=True)[0].size()} gates on bit planes"
    elif isinstance(stepper := stepper_for(automaton), BitSteps):
        how = f"compiles to about {stepper.turns[0].size} gates on bit planes"
    elif stepper:
        how = "compiles to running sums and look-ups, a cell in each lane of a vector"
    else:
        how = "has too many different sums for a kernel, so NumPy follows its diagram"
    return f"It {how}. Engines: {', '.join(engines_for(rule))}."
