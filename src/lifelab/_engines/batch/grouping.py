"""Choose how wide a lane each board of a stack gets, and whether sharing vectors pays at all."""

from typing import NamedTuple

from lifelab._compiler.circuit import has_circuits
from lifelab._compiler.targets import host_target
from lifelab._engines.batch.run import Record, Run
from lifelab._host.counts import ceil_div
from lifelab._rules import automaton_of

_VECTORS_PER_TASK = 1 << 12  # Or one group, if that is more.
_CACHE = 1 << 19  # Bytes of a group that, with its back copy, stays in the second-level cache.
_LARGEST_GROUP = 1 << 23  # Bytes.
_BOARD_CALL_COST = 1 << 15  # A call of the dense engine takes as long as stepping so many vectors.


class Grouping(NamedTuple):
    """One way to lay a stack across vector lanes."""

    bits: int  # in a lane
    lanes: int
    groups: int
    vectors: int  # in a group

    @classmethod
    def if_faster(cls, run: Run, workers: int) -> "Grouping | None":
        """Return the best way, if the kernel serves the run and would beat the dense engine."""
        if run.form:
            return cls.best(run)
        if run.rule.grid or not has_circuits(automaton_of(run.rule)):
            return None
        best = cls.best(run)
        return best if best.beats_dense(run, workers) else None

    @classmethod
    def best(cls, run: Run) -> "Grouping":
        """Return the way that takes the fewest vectors, and among those the widest lanes."""
        boards, (_, _, width, height) = len(run.states), run.box
        ways = []
        for bits in (64, 32, 16):
            lanes = host_target().lanes * 64 // bits
            if height * bits < 1 << bits:  # A lane can hold the population of its column.
                vectors = ceil_div(width, bits) * height * automaton_of(run.rule).planes
                ways.append(cls(bits, lanes, ceil_div(boards, lanes), vectors))
        return min(ways, key=lambda way: way.groups * way.vectors)

    @property
    def fits(self) -> bool:
        """Whether a group is small enough for the kernel to be worth running."""
        return self._size <= _LARGEST_GROUP

    @property
    def _size(self) -> int:
        return self.vectors * self.lanes * self.bits // 8

    def beats_dense(self, run: Run, workers: int) -> bool:
        """Compare a generation's cost in the two kernels, in steps of a vector."""
        boards, height, width = run.states.shape
        if run.record in (Record.STATES, Record.COUNTS) and boards < self.lanes:
            return False  # Empty lanes would be unpacked or counted at every generation.
        together = (
            ceil_div(self.groups, workers) * self.vectors * (1 if self._size <= _CACHE else 2)
        )
        planes = automaton_of(run.rule).planes
        with_halo = (width + 64) * (height + 64) * planes // (self.lanes * self.bits)
        steps_per_call = max(run.steps, 1) if run.record is Record.FINAL else 1
        alone = with_halo / workers + (8 * with_halo + _BOARD_CALL_COST) / steps_per_call
        return bool(self.fits and together <= boards * alone)

    def parts(self, boards: int, workers: int) -> list[slice]:
        """Return the boards of each task."""
        size = self.lanes * max(1, min(_VECTORS_PER_TASK // self.vectors, self.groups // workers))
        return [slice(start, start + size) for start in range(0, boards, size)]
