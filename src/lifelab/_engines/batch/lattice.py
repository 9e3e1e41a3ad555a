"""Boards on the lattice engine, which runs any rule."""

import hashlib
import zlib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part
from lifelab._engines.cycles import WORTH_WATCHING, CycleSkipper, may_repeat
from lifelab._engines.lattice import Lattice
from lifelab._engines.protocol import Samples
from lifelab._rules import automaton_of
from lifelab._rules.lowering import program_of


class LatticePart(Part):
    """Boards whose rules are one program, with any values of its parameters."""

    def __init__(self, job: Job) -> None:
        automata = [automaton_of(rule) for rule in job.rules]
        self._lattice = lattice = Lattice(
            [np.require(array, requirements=("C", "W", "A")) for array in job.arrays],
            program_of(job.automaton),
            [each.parameters for each in automata],
            job.edges,
            job.generation,
            job.resources,
        )
        skips = job.engine == "auto" and all(map(may_repeat, automata))
        self._engine = CycleSkipper(lattice, _keys) if skips else lattice

    def own_arrays(self) -> list[Any]:
        return self._lattice.arrays

    def take(self, kind: Kind, outs: list[Any]) -> None:
        lattice = self._lattice
        now = lattice.arrays if kind is Kind.BOARDS else lattice.totals(kind is Kind.COUNTS)
        for out, array in zip(outs, now, strict=True):
            out[...] = array

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        if kind is Kind.BOARDS or samples.every >= WORTH_WATCHING:
            super().record(kind, target, samples)
        else:  # Nothing has been skipped, since no sample is far enough from the next.
            self._lattice.record(target, samples)


def _keys(lattice: Lattice) -> Iterator[Hashable]:
    yield tuple(zlib.crc32(array) for array in lattice.arrays)  # type: ignore[arg-type]
    yield tuple(hashlib.sha256(array).digest() for array in lattice.arrays)  # type: ignore[arg-type]
