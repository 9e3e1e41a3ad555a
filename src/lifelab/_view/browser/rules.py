"""Changes of rule: from typed text to a Rule, and from a Rule to the same cells under it."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from lifelab._cells.grids import holds
from lifelab._cells.tally import highest_state
from lifelab._errors import InputError, quoted
from lifelab._pattern import Pattern, board_box, cells_of, document_of, pattern_of
from lifelab._rules import Rule, automaton_of, fitted, rule_of
from lifelab._rules.rule import fills_space
from lifelab._simulation import Simulation, snapshot_of
from lifelab._view.starts import holds_patterns
from lifelab._view.stills import Still

_LARGEST_PARAMETER = 1e15  # A browser holds whole numbers up to this exactly.


def typed_rule(text: str, present: Rule, known: Mapping[str, Rule]) -> Rule:
    """Return the rule that was typed. A bare ":T" or ":P" keeps the present grid's size.

    Another rule with no suffix keeps the grid. The plane is a bare ":", or the suffix deleted.
    A rule in Python has no notation, so those that are `known` answer to their names.
    """
    name, colon, suffix = text.partition(":")
    named = {**known, automaton_of(present).text: present}.get(name.strip())
    rule = named.with_grid(suffix) if named else Rule(text if suffix.strip() else name)
    if not holds_patterns(rule):
        return rule
    if not (colon or rule.grid or rule == present.with_grid(None)):
        rule = rule.with_grid(present.grid)
    if present.grid and present.grid.finite:
        rule = fitted(rule, present.grid.width, present.grid.height)
    if rule.grid and not (rule.grid.width or rule.grid.height):
        raise InputError(f"give the grid a size, such as :{rule.grid.kind}256,256")
    return rule


def adjustable(rule: Rule) -> dict[str, float]:
    """Return the parameters that a control can hold: switches, whole numbers and floats."""
    model, found = automaton_of(rule).model, dict[str, float]()
    for name, value in model.parameters.items() if model else ():
        if isinstance(value, bool | np.bool_):
            found[name] = bool(value)
        elif isinstance(value, Real) and abs(number := float(value)) < _LARGEST_PARAMETER:
            found[name] = int(number) if isinstance(value, Integral) else number
    return found


def tuned(rule: Rule, name: str, value: float) -> Rule:
    """Return the rule with one parameter changed. A float stays one: JSON makes 1.0 into 1."""
    present = adjustable(rule).get(name)
    if present is None:
        raise InputError(f"{rule} has no parameter {quoted(name)} to adjust")
    if not abs(value) < _LARGEST_PARAMETER:
        raise InputError(f"{name} must be less than {_LARGEST_PARAMETER:g} in size")
    return rule.with_parameters(**{name: float(value) if isinstance(present, float) else value})


def untuned(rule: Rule) -> Rule:
    """Return a Python rule without its grid, and with no setting that would override a file's."""
    automaton = automaton_of(rule)
    model = automaton.model and replace(automaton.model, given=frozenset())
    return rule_of(replace(automaton, model=model))


def has_like_cells(one: Rule, other: Rule) -> bool:
    """Tell whether a board of one rule has the form that the other needs."""
    ours, theirs = automaton_of(one).layout, automaton_of(other).layout
    alike = ours == theirs or bool(ours.states and theirs.states)
    return alike and one.dimensions == other.dimensions


def carried_over(still: Still, rule: Rule) -> Still:
    """Return the same board under a rule, less any states that it lacks and that are not alive."""
    if not isinstance(still, Pattern):
        return snapshot_of(Simulation(still._replace(rule=rule)))  # Which checks the cells.
    return under_rule(still.live_cells() if has_spare_states(still, rule) else still, rule)


def has_spare_states(pattern: Still, rule: Rule) -> bool:
    """Tell whether a pattern has states that a rule lacks, and live cells to go on with."""
    if not isinstance(pattern, Pattern):
        return False
    has_live_cells = automaton_of(pattern.rule).overlay is not None
    return has_live_cells and highest_state(cells_of(pattern)) >= rule.states


def under_rule(pattern: Pattern, rule: Rule) -> Pattern:
    """Return the pattern under a rule, centred on its grid if it would reach outside."""
    cells, box = cells_of(pattern), pattern.bounding_box
    if box and rule.grid and not holds(rule.grid, box):
        centred = board_box(box.width, box.height, rule.grid)
        cells = cells.translate(centred.x - box.x, centred.y - box.y)
    return pattern_of(replace(document_of(pattern), cells=cells, rule=rule))


def on_plane(rule: Rule) -> Rule:
    """Return the rule without its grid, unless it can run only on one."""
    automaton = automaton_of(rule)
    can_leave = automaton.bounded_reach and automaton.keeps_empty and not fills_space(automaton)
    return rule.with_grid(None) if can_leave else rule
