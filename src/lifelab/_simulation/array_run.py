"""What a Simulation of arrays holds. One of a Pattern starts sooner without it."""

from typing import Any

from lifelab._engines.batch import Kind, OpenStack
from lifelab._engines.protocol import Resources
from lifelab._rules import Rule
from lifelab._simulation.jobs import checked_job
from lifelab._simulation.runs import Snapshot


class ArrayRun:
    """An array, a stack, or a record of them."""

    latest = None  # A board that was handed out may have been changed since.

    def __init__(self, start: Snapshot, engine: str, resources: Resources) -> None:
        self.rule: Rule | list[Rule] = start.rule
        job, self._form = checked_job(start.board, start.rule, start.boundary, engine, resources)
        self.boundary = (
            tuple(start.boundary) if isinstance(start.boundary, list) else start.boundary
        )
        self.engine = OpenStack(job._replace(generation=start.generation))

    def population(self) -> Any:
        totals = self.engine.taken(Kind.TOTALS)
        if self._form.stack:
            return self._form.given(totals)
        return self._form.layout.joined([total.item() for total in totals])

    def board(self) -> Any:
        return self._form.given(self.engine.taken(Kind.BOARDS))

    def snapshot(self) -> Snapshot:
        return Snapshot(self.board(), self.rule, self.boundary, self.engine.generation)
