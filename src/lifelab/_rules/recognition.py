"""Recognise a rule that a notation can say, so that it is that rule however it was written."""

from dataclasses import replace

from lifelab._rules.automaton import Automaton, Overlay
from lifelab._rules.behaviour import Behaviour, behaviour_of
from lifelab._rules.elementary import elementary, number_of
from lifelab._rules.notation import behaviour_text


def automaton_with(behaviour: Behaviour) -> Automaton:
    """Return the automaton of a 3 x 3 notation."""
    table, states = behaviour
    overlay = Overlay.generations(automaton_with(Behaviour(table)), states) if states > 2 else None
    text, backgrounds = behaviour_text(behaviour), behaviour.backgrounds
    return Automaton(text, behaviour, states, backgrounds=backgrounds, overlay=overlay)


def recognised(automaton: Automaton) -> Automaton:
    """Return an automaton with the text and semantics of the notation that it equals, if any."""
    known, sizes = None, (automaton.dimensions, automaton.states, automaton.radius)
    if automaton.local and (behaviour := behaviour_of(automaton.diagrams, automaton.backgrounds)):
        known = automaton_with(behaviour)
    elif automaton.uniform and sizes == (1, 2, 1):
        known = elementary(number_of(automaton.diagrams[0]))
    if known is None:
        return automaton
    return replace(known, about=automaton.about, model=automaton.model)
