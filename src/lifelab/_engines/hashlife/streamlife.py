"""The StreamLife engine: HashLife's, with a universe of two layers and the solver in `streams`."""

import numpy as np

from lifelab._cells import Cells
from lifelab._compiler.motion import motion_kernels
from lifelab._compiler.targets import host_target
from lifelab._engines.hashlife import streams
from lifelab._engines.hashlife.engine import HashLife
from lifelab._engines.hashlife.hash_table import interned
from lifelab._engines.hashlife.solver import Step, tagged_key
from lifelab._engines.protocol import Resources
from lifelab._rules import Rule, automaton_of

_BATCHES_PER_PASSING = 1000


class StreamLife(HashLife):
    """The engine for machines that run on long streams of gliders, out and back."""

    name = "streamlife"
    _rows_per_batch = streams.ROWS_PER_PAIR_BATCH
    _scratch_leaves = streams.SCRATCH_LEAVES
    _layer_count = 2

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        super().__init__(cells, rule, generation, resources)
        self._motion_kernels = motion_kernels(automaton_of(rule), host_target())
        self._motion = streams.Motion(*(kernel.address for kernel in self._motion_kernels))
        self._batches = 0  # When `still_passing` last looked.

    def still_passing(self) -> bool:
        """Tell whether streams have passed each other at all often, since this was last asked."""
        records = self._workers.records
        passings, batches = int(records["passings"].sum()), int(records["batches"].sum())
        often = passings * _BATCHES_PER_PASSING >= batches - self._batches
        records["passings"], self._batches = 0, batches
        return often

    def _question(self, plan: Step) -> tuple[int, int]:
        first, second = self._universe.layers
        key = tagged_key(first, second, streams.PAIR_TAGS + int(plan.levels["tag"][-1]))
        return int(interned(self._store.nodes, np.array([key], np.int32))[0]), streams.SHORT_PAIR

    def _layers(self, result: int) -> tuple[int, ...]:
        return tuple(self._children(result)[:2])
