"""What every engine offers.

Invariant: between calls, an engine holds one whole generation, whatever it has in hand towards a
later one. A call that raises leaves it so too.
"""

from typing import NamedTuple, Protocol

from lifelab._cells import Cells
from lifelab._rules import Rule

SLICE = 0.04  # Seconds of work between returns to the caller, who answers Ctrl-C and draws bars.


class Resources(NamedTuple):
    """What an engine may use."""

    threads: int
    memory: int | None  # Bytes; None for `default_budget()`.


class Engine(Protocol):
    """Cells in motion. For a B0 rule they are the cells that differ from the background."""

    name: str
    generation: int

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        """Take a copy of the cells, or raise a LifelabError if this engine cannot run them."""

    def work(self, target: int) -> float:
        """Work for about SLICE towards the later generation `target`, and never pass it.

        `generation` need not move. The result estimates the share of the way from `generation`
        to `target` that is in hand. The next call may name another target.
        """

    def population(self) -> int:
        """Return the number of cells that are not in state 0."""

    def cells(self) -> Cells:
        """Return the present generation, as a value that later work leaves alone."""
