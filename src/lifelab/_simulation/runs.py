"""What a Simulation holds: an open engine, and the way to give its cells back as they came."""

from dataclasses import replace
from typing import Any, NamedTuple

from lifelab._cells import Box
from lifelab._engines.protocol import Resources
from lifelab._engines.registry import open_engine
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of


class Snapshot(NamedTuple):
    """A moment of an array's run, as a Pattern is one of its own. Nothing writes to its board."""

    board: Any
    rule: Any  # A Rule, or a list of them.
    boundary: str | tuple[str, ...] | None = None
    generation: int = 0


class PatternRun:
    """A Pattern on its own grid, or the plane."""

    boundary = None

    def __init__(self, start: Pattern, engine: str, resources: Resources) -> None:
        cells, self.rule = cells_of(start), start.rule
        self.engine = open_engine(engine, cells, start.rule, start.generation, resources)
        self.latest: Pattern | None = start
        # The rule and the captions, without the cells, which may be large.
        self._heading = replace(document_of(start), cells=cells.bitmap(Box(0, 0, 0, 0)))

    def population(self) -> int:
        return self.engine.population()

    def board(self) -> Pattern:
        generation = self.engine.generation
        if self.latest is None or self.latest.generation != generation:
            now = replace(self._heading, cells=self.engine.cells(), generation=generation)
            self.latest = pattern_of(now)
        return self.latest

    snapshot = board
