"""What a rule does, wherever it runs: the one description that every layer above asks.

Each way of writing a rule has its *semantics*, which give a decision diagram for each step.

Invariant: the diagrams act on the cells that differ from the background.
"""

import hashlib
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from lifelab._errors import TooLargeError
from lifelab._rules.about import About
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.diagram import Diagram, Draw, Offset, Parity
from lifelab._rules.layout import Layout
from lifelab._rules.tree import (
    CENTRE_FIRST,
    MOORE,
    VON_NEUMANN,
    Order,
    Tree,
    decision_tree,
    listed_tree,
)

if TYPE_CHECKING:
    from lifelab._rules.program import Program
    from lifelab._rules.programmed import Programmed
    from lifelab._rules.python.model import Model


class Semantics(Hashable, Protocol):
    """A value that settles every step, and whose repr is the same in every process."""

    def diagrams(self) -> tuple[Diagram, ...]:
        """Return a step for each background, or none if only a program says what happens."""


class Overlay(NamedTuple):
    """How a rule of many states is built on one of two."""

    family: str  # "Generations", "History", "Super" or "Investigator"
    base: "Automaton"
    live: frozenset[int]  # the states that the base rule takes as alive
    interfering: frozenset[int]  # the states that change what live cells do

    @classmethod
    def generations(cls, base: "Automaton", states: int) -> "Overlay":
        return cls("Generations", base, frozenset({1}), frozenset(range(2, states)))


@dataclass(frozen=True, eq=False)
class Automaton:
    """A rule without its grid. Two are equal if their semantics are, whatever they are called."""

    text: str  # A notation, or a name.
    semantics: Semantics
    states: int = 2  # 0 unless a cell is one of a few states.
    dimensions: int = 2
    radius: int = 1
    backgrounds: tuple[int, ...] = (0,)  # The true state of the cells held as 0, in turn.
    built_in: bool = True  # The text alone gives this rule, on any machine.
    about: About = About()  # noqa: RUF009 (a tuple)
    overlay: Overlay | None = None
    model: "Model | None" = None  # The user's functions, if it came from some.

    @cached_property
    def layout(self) -> Layout:
        """What a cell holds."""
        return self.program.layout if self.program else Layout.counted(self.states)

    @property
    def program(self) -> "Program | None":
        """The phases of a step, if it is a program or came from Python. They act on true states."""
        if self._programmed:
            return self._programmed.program
        return self.model.program if self.model and not any(self.backgrounds) else None

    @property
    def parameters(self) -> Mapping[str, float]:
        """The values of the parameters in the program's graphs."""
        return self.model.floats if self.model else {}

    @property
    def planes(self) -> int:
        """The bits that hold a state."""
        return (self.states - 1).bit_length()

    @property
    def period(self) -> int:
        """The generations after which the same step comes round: 2 if the background flashes."""
        return len(self.backgrounds)

    @property
    def beat(self) -> int:
        """The `period`, or 2 if a function takes Margolus blocks, which shift at each step."""
        return 2 if self.program and self.program.has_blocks else self.period

    @property
    def alternates(self) -> bool:
        """Whether odd and even generations take different steps, other than by a flashing."""
        return self.period > 1 and not any(self.backgrounds)

    def background(self, generation: int) -> int:
        """Return the true state of the cells that are held as 0."""
        return self.backgrounds[generation % self.period]

    @cached_property
    def diagrams(self) -> tuple[Diagram, ...]:
        """The step from generation g is diagrams[g % period]."""
        return self.semantics.diagrams()

    @property
    def table(self) -> int | None:
        """The 512-bit table of a two-state 3 x 3 rule, on true states. None for any other rule."""
        simple = isinstance(self.semantics, Behaviour) and self.states == 2
        return self.semantics.table if simple else None  # type: ignore[attr-defined]

    @cached_property
    def tree(self) -> Tree | None:
        """The step of a `local` rule with a steady background, unless it would be too large."""
        return self.semantics if isinstance(self.semantics, Tree) else self._tree(CENTRE_FIRST)

    @cached_property
    def golly_tree(self) -> Tree | None:
        """The same, with the cells read in the order of a .rule file's tree."""
        if isinstance(self.semantics, Tree) and self.semantics.offsets in (MOORE, VON_NEUMANN):
            return self.semantics
        return self._tree(MOORE)

    @cached_property
    def deterministic(self) -> bool:
        return not (self._programmed.draws if self._programmed else self._takes(Draw))

    @cached_property
    def uniform(self) -> bool:
        """Whether a cell's neighbourhood alone settles its next state, wherever it is."""
        if self._programmed:
            return self._programmed.uniform
        return self.deterministic and not self._takes(Parity)

    @property
    def local(self) -> bool:
        """Whether its steps are diagrams of sums within 3 x 3 cells of a plane."""
        small = self.dimensions == 2 and self.radius == 1 and self.uniform
        return small and not (self._programmed and not self.diagrams)

    @cached_property
    def keeps_empty(self) -> bool:
        """Whether empty space stays empty, as it must on an unbounded grid."""
        if self._programmed and not self.diagrams:
            return self._programmed.keeps_empty()
        if isinstance(self.semantics, Tree):
            return self.semantics.keeps_empty()
        return isinstance(self.semantics, Behaviour) or all(d.keeps_empty() for d in self.diagrams)

    @cached_property
    def reach(self) -> Offset:
        """How far a step reads along x, y and z."""
        if self._programmed:
            return self._programmed.program.reach
        x, y, z = map(max, zip(*(each.reach for each in self.diagrams), strict=True))
        return x, y, z

    @property
    def reads_position(self) -> bool:
        """Whether a function takes `position`, so that a pattern's fate depends on where it is."""
        return bool(self.model and self.model.program.takes("position"))

    @property
    def reads_generation(self) -> bool:
        """Whether a function takes `generation`, so that a board that comes back proves nothing."""
        return bool(self.model and self.model.program.takes("generation"))

    @property
    def bounded_reach(self) -> bool:
        """Whether that is all: it is not if phases repeat, or if cells take turns one at a time."""
        return not self._programmed or self._programmed.program.bounded_reach

    @cached_property
    def digest(self) -> str:
        """A name for the semantics, which is the same in every process."""
        return hashlib.sha256(repr((self.dimensions, self.semantics)).encode()).hexdigest()

    def behaves_like(self, other: "Automaton") -> bool:
        """Tell whether two automata are known to take the same steps."""
        if self == other:
            return True
        if isinstance(self.semantics, Behaviour) or isinstance(other.semantics, Behaviour):
            return False
        alike = self.states == other.states and self.backgrounds == other.backgrounds
        if alike and (first := self._tree(CENTRE_FIRST)) and (second := other._tree(CENTRE_FIRST)):
            return first == second
        return alike and self.golly_tree is not None and self.golly_tree == other.golly_tree

    @property
    def _programmed(self) -> "Programmed | None":
        """The semantics, if it is a program."""
        return self.semantics if hasattr(self.semantics, "program") else None  # type: ignore[return-value]

    def _tree(self, order: Order) -> Tree | None:
        if self.local and self.period == 1:
            with suppress(TooLargeError):
                listed = listed_tree(self.semantics, self.states, order)
                return listed or decision_tree(self.diagrams[0], order)
        return None

    def _takes(self, kind: type) -> bool:
        if isinstance(self.semantics, Behaviour | Tree):
            return False
        return any(isinstance(test, kind) for each in self.diagrams for test in each.tests)

    @cached_property
    def _hash(self) -> int:
        return hash(self.semantics)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Automaton):
            return NotImplemented
        alike = self.dimensions == other.dimensions and self._hash == other._hash
        return alike and self.semantics == other.semantics

    def __reduce__(self) -> tuple[object, ...]:
        return Automaton, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"<Automaton {self.text}>"
