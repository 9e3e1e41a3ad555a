"""Which patterns and rules can be analysed, and what to say of the others.

A rule *has objects* if it is a 3 x 3 table of two states that leaves empty space empty, however it
was written. Only such a rule enters a workspace.
"""

from lifelab._analysis.packed import WIDEST
from lifelab._cells import tally
from lifelab._errors import InputError, whole_number
from lifelab._pattern import Pattern, cells_of
from lifelab._rules import Rule, automaton_of

STEPS = 1 << 17  # The usual budget. The longest-lived soups known last about 50,000 generations.


def has_objects(rule: Rule) -> bool:
    table = automaton_of(rule).table
    return table is not None and not table & 1


def require_objects(rule: Rule, job: str) -> None:
    """Refuse a rule that has no objects, with the reason."""
    automaton = automaton_of(rule)
    if has_objects(rule):
        return
    if not automaton.deterministic:
        cause = "uses chance"
    elif automaton.states > 2:
        cause = f"has {automaton.states} states"
    elif automaton.table is not None:
        cause = "has B0"
    else:
        cause = "is not a table of those"
    raise InputError(
        f"{job} needs a rule of two states without B0, in which a cell sees only the 3 x 3 round "
        f"it; {automaton.text} {cause}"
    )


def checked_steps(steps: int) -> int:
    steps = whole_number(steps, "steps", least=1)
    if steps > WIDEST:
        raise InputError(f"steps, the budget for settling, is at most {WIDEST:,}")
    return steps


def subject(pattern: object) -> Pattern:
    """Return what to analyse of a pattern: only its live cells, if the rest is mere record."""
    if not isinstance(pattern, Pattern):
        raise InputError(
            f"this takes a Pattern, not {type(pattern).__name__}; "
            "see lifelab.load, lifelab.named and Pattern.from_numpy"
        )
    return pattern.live_cells() if interference(pattern) == [] else pattern


def interference(pattern: Pattern) -> list[int] | None:
    """Return the states that sway the live cells of a History, Super or Investigator pattern.

    Under any other rule, return None.
    """
    overlay = automaton_of(pattern.rule).overlay
    if overlay is None or overlay.family == "Generations":  # There, they arise by themselves.
        return None
    cells = cells_of(pattern)
    return [n for n in sorted(overlay.interfering) if tally.in_states(cells, {n}).bounding_box]
