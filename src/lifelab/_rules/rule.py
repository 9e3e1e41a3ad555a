"""A rule is a behaviour and a grid. The layers above see every family through one small model.

A sense marks the cells that are in certain states, and looks each 3x3 of marks up in a table.
A cell's next state depends only on its own state and on the verdicts of the senses.

Invariant: senses act on the cells that differ from the background, so empty space stays empty.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, NoReturn, TypeAlias

from lifelab._errors import InputError, whole_number
from lifelab._rules.grid import Grid, parse_grid
from lifelab._rules.notation import Behaviour, behaviour_text, parse_behaviour
from lifelab._rules.tables import CENTRE, EVERYTHING, reverse

_LONGEST_TEXT = 1000


class Sense(NamedTuple):
    """One bit that a cell learns about its neighbourhood."""

    states: frozenset[int]  # the states that are marked
    table: int


# LifeHistory's next state, by state and then by verdicts: 1 if Life says live, 2 if a 6 is near.
_HISTORY = (
    (0, 1, 0, 1),
    (2, 1, 2, 2),
    (2, 1, 2, 1),
    (4, 3, 4, 4),
    (4, 3, 4, 3),
    (4, 5, 4, 4),
    (6, 6, 6, 6),
)
_ANY_NEIGHBOUR = EVERYTHING ^ 1 ^ 1 << CENTRE


class Rule:
    """An immutable rule, such as Rule("B36/S23"), Rule("Brian's Brain") or Rule("23/3:T64,64").

    Rules are equal when they behave alike on the same grid. str(rule) is text that Golly reads.
    """

    _behaviour: Behaviour
    _grid: Grid | None

    def __new__(cls, rule: "RuleLike" = "B3/S23") -> "Rule":
        if isinstance(rule, Rule):
            return rule
        if isinstance(rule, list | tuple):
            rule = str(rule)
        if not isinstance(rule, str):
            raise InputError(f"a rule is text such as 'B3/S23', not {type(rule).__name__}")
        return _parse(rule)

    @property
    def states(self) -> int:
        """The number of states that a cell can be in, the dead one included."""
        return self._behaviour.states

    @property
    def grid(self) -> Grid | None:
        """The bounded grid, or None on the endless plane."""
        return self._grid

    def background(self, generation: int) -> int:
        """Return the state, 0 or 1, of the cells far from any pattern. Only B0 makes it 1."""
        generation = whole_number(generation, "generation", least=None)
        if not self._table & 1:
            return 0
        return 1 if self._table >> 511 else generation % 2

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Rule({self._text!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self._behaviour == other._behaviour and self._grid == other._grid

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return Rule, (self._text,)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Rule cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Rule cannot be changed")

    @staticmethod
    def _from_table(table: int) -> "Rule":
        """Return the unbounded two-state rule that has this table."""
        return _make(Behaviour(table), None)

    def _with_grid(self, grid: Grid | None) -> "Rule":
        """Return the same behaviour on another grid."""
        return _make(self._behaviour, grid)

    def _fitted(self, width: int, height: int) -> "Rule":
        """Return the rule with a bare :T or :P given this size. Any other is left as it is."""
        if self._grid is None or self._grid.width or self._grid.height:
            return self
        return self._with_grid(replace(self._grid, width=width, height=height))

    @property
    def _table(self) -> int:
        """The true next liveness of every neighbourhood."""
        return self._behaviour.table

    @property
    def _history(self) -> bool:
        """Whether this is LifeHistory. Any other rule of more than two states is Generations."""
        return self._behaviour.history

    @property
    def _planes(self) -> int:
        """The bits that hold a state."""
        return (self.states - 1).bit_length()

    @cached_property
    def _phases(self) -> tuple[tuple[Sense, ...], ...]:
        """The senses of the step from generation g are _phases[g % len(_phases)]."""
        table = self._table
        if self._history:
            return ((Sense(frozenset({1, 3, 5}), table), Sense(frozenset({6}), _ANY_NEIGHBOUR)),)
        if not table & 1:
            tables = [table]
        elif table >> 511:
            tables = [reverse(table) ^ EVERYTHING]
        else:
            tables = [table ^ EVERYTHING, reverse(table)]
        return tuple((Sense(frozenset({1}), table),) for table in tables)

    @cached_property
    def _transition(self) -> tuple[tuple[int, ...], ...]:
        """The next state is _transition[state][verdicts], where sense j gives bit j."""
        if self._history:
            return _HISTORY
        older = [(state + 1) % self.states for state in range(self.states)]
        return ((0, 1), (older[1], 1), *((state, state) for state in older[2:]))

    @cached_property
    def _text(self) -> str:
        return behaviour_text(self._behaviour) + (f":{self._grid}" if self._grid else "")

    @cached_property
    def _hash(self) -> int:
        return hash((self._behaviour, self._grid))


RuleLike: TypeAlias = Rule | str | Sequence[Any]  # A sequence is a Wolfram list.


@lru_cache(maxsize=1024)
def _make(behaviour: Behaviour, grid: Grid | None) -> Rule:
    rule = object.__new__(Rule)
    vars(rule).update(_behaviour=behaviour, _grid=grid)
    return rule


@lru_cache(maxsize=1024)
def _parse(text: str) -> Rule:
    behaviour, _, grid = "".join(text.split()).partition(":")
    try:
        if len(behaviour) + len(grid) > _LONGEST_TEXT:
            raise InputError(f"a rule's text has at most {_LONGEST_TEXT} characters")
        if not behaviour:
            raise InputError("it is empty; Life is B3/S23")
        return _make(parse_behaviour(behaviour), parse_grid(grid) if grid else None)
    except InputError as error:
        shown = text if len(text) <= 120 else text[:100] + "..."
        raise InputError(f"rule {shown!r}: {error}") from None
