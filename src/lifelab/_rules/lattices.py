"""Blocks and triangles repeat after two cells, so only some boards can hold them."""

from collections.abc import Sequence

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.grid import Grid, is_plain


def lattice_of(automaton: Automaton) -> str:
    """Return "Margolus" or "triangular" for a rule in one of those notations, and else ""."""
    return automaton.semantics.lattice if isinstance(automaton.semantics, Steps) else ""


def check_edges(automaton: Automaton, sides: Sequence[int], edges: Sequence[str]) -> None:
    """Refuse a board at whose edges a rule's lattice would break. Both lists start with x."""
    if lattice := lattice_of(automaton):
        for side, edge in zip(sides, edges, strict=True):
            if edge == "glued":
                raise InputError(f"a {lattice} rule needs edges that are dead or wrap straight on")
            if edge == "wrap" and side % 2:
                raise InputError(f"a {lattice} rule needs even sides where they wrap, not {side}")


def check_grid(automaton: Automaton, grid: Grid) -> None:
    """Refuse a grid likewise."""
    edge = "dead" if grid.kind == "P" else "wrap" if is_plain(grid) else "glued"
    check_edges(automaton, (grid.width, grid.height), (edge, edge))
