"""Boards on the lattice engine, which runs any rule."""

from typing import Any

import numpy as np

from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part
from lifelab._engines.lattice import Lattice
from lifelab._engines.protocol import Samples
from lifelab._rules import automaton_of
from lifelab._rules.lowering import program_of


class LatticePart(Part):
    """Boards whose rules are one program, with any values of its parameters."""

    def __init__(self, job: Job) -> None:
        self._engine = Lattice(
            [np.require(array, requirements="CWA") for array in job.arrays],
            program_of(job.automaton),
            [automaton_of(rule).parameters for rule in job.rules],
            job.edges,
            job.generation,
            job.resources,
        )

    @property
    def generation(self) -> int:
        return self._engine.generation

    def own_arrays(self) -> list[Any]:
        return self._engine.arrays

    def work(self, target: int) -> float:
        return self._engine.work(target)

    def take(self, kind: Kind, outs: list[Any]) -> None:
        engine = self._engine
        now = engine.arrays if kind is Kind.BOARDS else engine.totals(kind is Kind.COUNTS)
        for out, array in zip(outs, now, strict=True):
            out[...] = array

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        if kind is Kind.BOARDS:
            super().record(kind, target, samples)
        else:
            self._engine.record(target, samples)
