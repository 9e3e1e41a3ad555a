"""A Rule is an automaton and a grid. The functions below it are lifelab's own way in."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifelab._errors import InputError, quoted, whole_number
from lifelab._rules.automaton import Automaton
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.grid import Grid, parse_grid
from lifelab._rules.lattices import check_grid
from lifelab._rules.parsing import grid_for, parse_rule
from lifelab._rules.recognition import automaton_with
from lifelab._rules.space import counts_of, life_like, table_if_any, tabulated

_LIFE = "B3/S23"


class Rule:
    """An immutable rule, such as Rule("B36/S23"), Rule("Brian's Brain") or Rule("23/3:T64,64").

    Rule(births=[3], survivals=[2, 3]) and Rule(table=...) take what those properties give.
    Equal rules behave alike on the same grid. str(rule) is text that Golly reads, if there is any.
    """

    _automaton: Automaton
    _grid: Grid | None
    __wrapped__: Callable[..., object]  # If it is one function: that, with its parameters.

    def __new__(
        cls,
        rule: "RuleLike" = _LIFE,
        *,
        births: Iterable[int] | None = None,
        survivals: Iterable[int] | None = None,
        table: ArrayLike | None = None,
    ) -> "Rule":
        counted = births is not None or survivals is not None
        if (rule is not _LIFE) + counted + (table is not None) > 1:
            raise InputError("give a rule's text, or its births and survivals, or its table")
        if counted:
            return rule_of(life_like(births, survivals))
        if table is not None:
            return rule_of(tabulated(table))
        if isinstance(rule, Rule):
            return rule
        if isinstance(rule, str) and "/" in rule:  # No file has such a name, so it stays as it is.
            return _notation(rule)
        if isinstance(rule, list | tuple):
            from lifelab._rules.wolfram import WolframList

            if rule and isinstance(rule[0], str | Rule):
                raise InputError("only evolve, populations and spacetime take a sequence of rules")
            return rule_of(WolframList.of(rule).automaton())
        if callable(rule):
            from lifelab._rules import decorator

            made: Rule = decorator.rule(rule)
            return made
        if not isinstance(rule, str | os.PathLike):
            kind = type(rule).__name__
            raise InputError(
                f"a rule is text such as 'B3/S23' or 'Rule 30', or a function, not {kind}"
            )
        return rule_of(*parse_rule(rule))

    @property
    def states(self) -> int:
        """The number of states that a cell can be in, the dead one included.

        It is 0 if a cell holds a number of some type, or fields.
        """
        return self._automaton.states

    @property
    def dimensions(self) -> int:
        """The number of axes of a board: 1, 2 or 3."""
        return self._automaton.dimensions

    @property
    def radius(self) -> int:
        """How far a cell sees along any axis."""
        return self._automaton.radius

    @property
    def grid(self) -> Grid | None:
        """The bounded grid, or None on the endless plane."""
        return self._grid

    @property
    def births(self) -> frozenset[int] | None:
        """The numbers of live neighbours at which a cell is born. None unless it is Life-like."""
        return counts_of(self._automaton, 0)

    @property
    def survivals(self) -> frozenset[int] | None:
        """The numbers at which a live cell survives. None unless the rule is Life-like."""
        return counts_of(self._automaton, 1)

    @property
    def table(self) -> NDArray[np.uint8] | None:
        """The next states, as [left, cell, right] or with nine axes in reading order.

        None if a cell is not one of a few states, or its neighbours within radius 1 do not settle
        its next state, or there would be over 2^24 entries.
        """
        return table_if_any(self._automaton)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The keyword-only arguments of a Python rule, with their values."""
        model = self._automaton.model
        return MappingProxyType(deepcopy(model.parameters) if model else {})

    def with_parameters(self, **changes: Any) -> "Rule":
        """Return a Python rule with other values for some of its parameters."""
        if not changes:
            return self
        if self._automaton.model is None:
            raise InputError(f"{self} has no parameters; only a rule written in Python has")
        return rule_of(self._automaton.model.with_parameters(changes).automaton(), self._grid)

    def then(self, other: "RuleLike") -> "Rule":
        """Return the rule whose one step is a step of this rule, and then one of the other."""
        from lifelab._rules.python.model import Model

        other = Rule(other)
        if self._grid and other._grid and self._grid != other._grid:
            raise InputError(f"the phases of a rule share their grid, unlike {self} and {other}")
        model = Model.within(self._automaton).then(Model.within(other._automaton))
        return rule_of(model.automaton(), self._grid or other._grid)

    def until_stable(self) -> "Rule":
        """Return the rule whose one step repeats this rule until a pass changes no cell."""
        from lifelab._rules.python.model import Model

        return rule_of(Model.within(self._automaton).until_stable().automaton(), self._grid)

    def __call__(self, *arguments: Any, **changes: Any) -> Any:
        """Call a Python rule's function with its parameters, as another rule or a test may."""
        if not hasattr(self, "__wrapped__"):
            raise TypeError(f"{self} was not written as one function, so it cannot be called")
        from lifelab._rules.python.changing import refusing

        with refusing(str(self)):
            return self.__wrapped__(*arguments, **changes)

    def background(self, generation: int) -> int:
        """Return the state, 0 or 1, of the cells far from any pattern. Only B0 makes it 1."""
        return self._automaton.background(whole_number(generation, "generation", least=None))

    def with_grid(self, grid: Grid | str | None) -> "Rule":
        """Return the same rule on a grid such as "T90,70", or with None on the endless plane."""
        if isinstance(grid, str):
            text = "".join(grid.split()).removeprefix(":")
            grid = parse_grid(text) if text else None
        if not isinstance(grid, Grid | None):
            raise InputError(f"a grid is text such as 'T90,70', or None, not {quoted(grid)}")
        if grid and self.radius > 1 and (read := grid_for(self._automaton, str(grid))) != grid:
            raise InputError(
                f"in a file, {self._automaton.text}:{grid} would mean :{read}, since Golly widens "
                "a side below twice the range; use a larger grid, or an array with boundary="
            )
        return rule_of(self._automaton, grid)

    def __str__(self) -> str:
        return self._automaton.text + (f":{self._grid}" if self._grid else "")

    def __repr__(self) -> str:
        if self._automaton.built_in:
            return f"Rule({str(self)!r})"
        values = "".join(f", {name}={quoted(value)}" for name, value in self.parameters.items())
        cell = f"{self.states} states" if self.states else str(self._automaton.layout)
        return f"<Rule {self}: {cell}{values}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self._grid == other._grid and self._automaton.behaves_like(other._automaton)

    def __hash__(self) -> int:
        automaton = self._automaton  # One that may have a tree can be equal to other semantics.
        by_tree = automaton.local and not isinstance(automaton.semantics, Behaviour)
        return hash((self.states if by_tree else automaton, self._grid))

    def __reduce__(self) -> tuple[object, ...]:
        if self._automaton.built_in and not self._automaton.model:
            return Rule, (str(self),)
        return rule_of, (self._automaton, self._grid)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Rule cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Rule cannot be changed")


RuleLike: TypeAlias = Rule | str | os.PathLike[str] | Sequence[Any] | Callable[..., object]


def automaton_of(rule: Rule) -> Automaton:
    """Return what a rule does, whatever its grid."""
    return rule._automaton


def rule_of(automaton: Automaton, grid: Grid | None = None) -> Rule:
    """Return the rule that runs an automaton on a grid."""
    if grid:
        check_grid(automaton, grid)
    rule = object.__new__(Rule)
    vars(rule).update(_automaton=automaton, _grid=grid)
    if function := automaton.model and automaton.model.function:
        vars(rule)["__wrapped__"] = function
    return rule


def rule_from_table(table: int) -> Rule:
    """Return the unbounded two-state rule that has this 512-bit table."""
    return rule_of(automaton_with(Behaviour(table)))


def table_of(rule: Rule) -> int:
    """Return the 512-bit table of a rule that is known to have one."""
    table = automaton_of(rule).table
    assert table is not None
    return table


def fitted(rule: Rule, width: int, height: int) -> Rule:
    """Return the rule for a board of this size, which a bare :T or :P takes.

    A rule that fills empty space, or has no limit to its reach, cannot run on the plane. So if it
    has no grid it gets a torus.
    """
    grid, automaton = rule.grid, automaton_of(rule)
    if grid is None and (not automaton.bounded_reach or fills_space(automaton)):
        grid = Grid("T", 0, 0)
    if grid is None or grid.width or grid.height:
        return rule
    return rule.with_grid(replace(grid, width=width, height=height))


def fills_space(automaton: Automaton) -> bool:
    """Tell whether a rule as it was written fills empty space, whatever parameters are now set.

    So every run of a sweep has the same grid. A chance of 0 or 1 is only switched off for now.
    """
    model = automaton.model
    if not (model and model.parameters):
        return not automaton.keeps_empty
    written = replace(model, parameters=model.defaults).automaton() if model.given else automaton
    chances = {
        name: 0.5
        for name, value in model.defaults.items()
        if type(value) in (int, float) and value in (0, 1)
    }
    if written.keeps_empty and chances and model.takes_random:
        with suppress(InputError):  # Some such numbers are no chances.
            written = replace(model, parameters={**model.defaults, **chances}).automaton()
    return not written.keeps_empty


def no_such_state(rule: Rule, state: object) -> str:
    """Say that a rule lacks a state."""
    if not rule.states:
        return (
            f"a Pattern has up to 256 states, and a cell of {rule} is {automaton_of(rule).layout}; "
            "run an array with lifelab.evolve or lifelab.Simulation"
        )
    return f"{rule} has no state {state}; its last is {rule.states - 1}"


@lru_cache(maxsize=1024)
def _notation(text: str) -> Rule:
    return rule_of(*parse_rule(text))
