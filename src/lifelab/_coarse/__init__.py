"""Coarse-graining: find the automata that predict a rule exactly, a block of cells at a time.

Blocks of N cells, stepped N generations at once, are themselves an automaton of radius 1. A
coarse-graining puts its states in classes, so that a block's next class depends only on the classes
round it. `line` and `plane` describe the blocks, and `search` finds the classes.
"""

from collections.abc import Iterator
from dataclasses import replace

from lifelab._coarse.line import LineBlocks
from lifelab._coarse.plane import PlaneBlocks
from lifelab._coarse.result import CoarseGraining
from lifelab._coarse.search import Blocks, Search
from lifelab._errors import InputError, whole_number
from lifelab._host.memory import memory_errors
from lifelab._host.progress import progress_bar
from lifelab._rules import Rule, RuleLike, automaton_of, rule_of
from lifelab._rules.lookup import next_states
from lifelab._rules.recognition import recognised

MOST_BLOCKS = 256


def coarse_grain(
    rule: RuleLike,
    size: int,
    *,
    distinct: bool = False,
    states: int | None = 2,
    progress: bool = False,
) -> Iterator[CoarseGraining]:
    """Yield each way to predict `size` steps of a rule by one step of a rule on blocks of `size`.

    A result's `projection` gives each block's coarse state, the block read as a number with its
    leftmost cell highest, and its `rule` is the coarse one. Each is checked on every neighbourhood.

    `states` is the number of coarse states, or None for any number fewer than there are blocks.
    `distinct` yields one projection for each coarse rule.

    The rule is deterministic, of radius 1, and 1-D with at most 256 different blocks. A 2-D rule
    of two states may be coarse-grained to two states, on blocks of 2 x 2.
    """
    fine, size = _as_a_line(Rule(rule).with_grid(None)), whole_number(size, "size", least=1)
    states = None if states is None else whole_number(states, "states", least=2)
    _check(fine, size, states)

    def results() -> Iterator[CoarseGraining]:
        with memory_errors(), progress_bar("Searching", enabled=progress) as report:
            table = next_states(automaton_of(fine))
            blocks: Blocks = LineBlocks(table, size) if fine.dimensions == 1 else PlaneBlocks(table)
            for projection, coarse in Search(blocks, states, distinct).results(report):
                yield CoarseGraining(fine, size, Rule(table=coarse), tuple(projection.tolist()))

    return results()


def _as_a_line(rule: Rule) -> Rule:
    """Return a table that reads only its own row, as Golly's one-dimensional ones do, as 1-D."""
    automaton = automaton_of(rule)
    if automaton.about.file_text and automaton.tree and not any(automaton.backgrounds):
        (diagram,) = automaton.tree.diagrams()
        if diagram.reach[1] == 0:
            about = automaton.about._replace(file_text="")
            line = replace(automaton, semantics=diagram, dimensions=1, about=about)
            return rule_of(recognised(line))
    return rule


def _check(rule: Rule, size: int, states: int | None) -> None:
    """Refuse a search that has no meaning, or is past the limits."""
    if not rule.states:
        raise InputError(f"coarse-graining takes a rule of states, and {rule} is one of numbers")
    if not automaton_of(rule).uniform:
        raise InputError(f"{rule} depends on chance or on position, so no rule predicts it exactly")
    if automaton_of(rule).alternates:
        raise InputError(f"coarse-graining takes one rule, and in {rule} two alternate")
    if rule.radius > 1 or rule.dimensions > 2:
        raise InputError(
            f"coarse-graining takes a rule of radius 1 in one or two dimensions; "
            f"{rule} has radius {rule.radius} in {rule.dimensions}"
        )
    if rule.dimensions == 2:
        if (rule.states, size, states) != (2, 2, 2):
            raise InputError(
                "in two dimensions the size must be 2, with two fine and two coarse states; "
                "the elementary rules are 'Rule 0' to 'Rule 255'"
            )
        return
    largest = max(cells for cells in range(1, 9) if rule.states**cells <= MOST_BLOCKS)
    if size > largest:
        raise InputError(
            f"with {rule.states} states the size is at most {largest}, "
            f"since a block may have at most {MOST_BLOCKS} states"
        )
