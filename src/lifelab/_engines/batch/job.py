"""A stack of boards, with all that settles its future."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from lifelab._cells import Box
from lifelab._engines.protocol import Resources
from lifelab._rules import Automaton, Grid, Rule, automaton_of, is_plain
from lifelab._rules.backgrounds import on_true_states
from lifelab._rules.lattices import lattice_of
from lifelab._rules.layout import Layout

Edges = tuple[str, ...]  # "wrap", "dead" or "reflect" for x, then y, then z


class Job(NamedTuple):
    """Boards of true states. One board is a stack of one."""

    # For each field, [board, ...]. One that can be written to may be taken over by an engine.
    arrays: list[Any]
    layout: Layout  # Under rules with different numbers of states, it has the most.
    rules: Sequence[Rule]  # One for all boards, or one for each. Any grid matches the boards.
    boundary: Edges  # for the rules that have no grid
    generation: int
    engine: str
    resources: Resources

    def part(self, boards: slice) -> "Job":
        """Return the job of some boards, which draw as they do in the whole stack."""
        if boards.start == 0 and boards.stop >= self.boards:
            return self
        chance = self.resources.chance._replace(board=self.resources.chance.board + boards.start)
        return self._replace(
            arrays=[array[boards] for array in self.arrays],
            rules=self.rules[boards] if len(self.rules) > 1 else self.rules,
            resources=self.resources._replace(chance=chance),
        )

    @property
    def boards(self) -> int:
        return int(self.arrays[0].shape[0])

    @property
    def shape(self) -> tuple[int, ...]:
        """The sides of one board."""
        return tuple(self.arrays[0].shape[1:])

    @property
    def cells(self) -> int:
        """The cells of one board."""
        return math.prod(self.shape)

    @property
    def box(self) -> Box:
        """A board as a bitmap, with any layers one below another."""
        _, *others, width = self.arrays[0].shape
        return Box(0, 0, width, math.prod(others))

    # The rest speak of the first board's rule.

    @property
    def edges(self) -> Edges:
        return edges_of(grid) if (grid := self.rules[0].grid) else self.boundary

    @property
    def glued(self) -> Grid | None:
        """The grid, if it has a shift or a twist, which `edges` cannot describe."""
        grid = self.rules[0].grid
        return grid if grid and not is_plain(grid) else None

    @property
    def automaton(self) -> Automaton:
        """What engines are to run. It has a background only if that lies past the edges."""
        automaton, grid = automaton_of(self.rules[0]), self.rules[0].grid
        if not grid and "reflect" in self.boundary and lattice_of(automaton) == "Margolus":
            from lifelab._rules.lowering import in_blocks

            return in_blocks(on_true_states(automaton))
        return automaton if grid and grid.kind == "P" else on_true_states(automaton)


def edges_of(grid: Grid) -> Edges:
    return ("dead" if grid.kind == "P" else "wrap",) * 2
