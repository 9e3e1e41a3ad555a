"""A|B: one rule steps from the even generations, and another from the odd ones."""

import re
from collections.abc import Callable

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.lattices import lattice_of
from lifelab._rules.names import text_named

_LARGER = "(?i)(G[0-9]+)?R[0-9]+(B|,C[0-9]+,(S|M[01],S[0-9]+[.]))|[0-9]+,[0-9,]+$"


def alternating(text: str, read: Callable[[str], Automaton]) -> Automaton:
    """Return the rule in which two take turns, given the way to read each."""
    if len(halves := text.split("|")) > 2 or not all(halves):
        raise InputError("two rules alternate, as in B3/S23|B36/S23")
    even, odd = map(read, _reordered(*(text_named(half) or half for half in halves)))
    lattices = {lattice_of(even), lattice_of(odd)}
    if (even.states, even.dimensions) != (odd.states, odd.dimensions) or len(lattices) > 1:
        raise InputError("rules that alternate need the same states and the same lattice")
    if any(even.backgrounds + odd.backgrounds):
        raise InputError("rules that alternate cannot have B0")
    if even == odd:
        return even
    about = f"{even.text} steps from the even generations, and {odd.text} from the odd ones."
    text, swapped = ("|".join(_reordered(a.text, b.text)) for a, b in ((even, odd), (odd, even)))
    steps = Steps((even.diagrams[0], odd.diagrams[-1]), (about,), lattices.pop(), swapped)
    return steps.automaton(text, even.dimensions)


def _reordered(*texts: str) -> tuple[str, ...]:
    """Of two rules that are both spelt as Larger than Life, LifeViewer runs the second first."""
    return texts[::-1] if all(re.match(_LARGER, text) for text in texts) else texts
