"""Choose how wide a lane each board of a stack gets, and whether sharing vectors pays at all."""

from typing import NamedTuple

from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.table_steps import Form
from lifelab._compiler.targets import host_target
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Demand, Kind
from lifelab._host.counts import ceil_div
from lifelab._rules import Automaton, automaton_of

_VECTORS_PER_PART = 1 << 12  # Or one group, if that is more.
_GATES_OF_A_STENCIL = 100  # A guess is enough to tell whether threads will pay.
_STEPS_PER_COUNT = 30  # Counting each state in lanes takes as long.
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
    def best(cls, job: Job) -> "Grouping":
        """Return the way that takes the fewest vectors, and among those the widest lanes."""
        boards, (_, _, width, height) = job.boards, job.box
        ways = []
        for bits in (64, 32, 16):
            lanes = host_target().lanes * 64 // bits
            if height * bits < 1 << bits:  # A lane can hold the population of its column.
                vectors = ceil_div(width, bits) * height * automaton_of(job.rules[0]).planes
                ways.append(cls(bits, lanes, ceil_div(boards, lanes), vectors))
        return min(ways, key=lambda way: way.groups * way.vectors)

    @property
    def fits(self) -> bool:
        """Whether a group is small enough for the kernel to be worth running."""
        return self._size <= _LARGEST_GROUP

    @property
    def _size(self) -> int:
        return self.vectors * self.lanes * self.bits // 8

    def beats_dense(self, job: Job, demand: Demand, workers: int) -> bool:
        """Compare a generation's cost in the two kernels, in steps of a vector."""
        steps, stride, kind = demand
        boards, (_, _, width, height) = job.boards, job.box
        if stride == 1 and kind is not Kind.TOTALS and boards < self.lanes:
            return False  # Empty lanes would be unpacked or counted at every generation.
        together = (
            ceil_div(self.groups, workers) * self.vectors * (1 if self._size <= _CACHE else 2)
        )
        planes = automaton_of(job.rules[0]).planes
        with_halo = (width + 64) * (height + 64) * planes // (self.lanes * self.bits)
        calls = 1 / (stride if kind is Kind.BOARDS else max(steps, 1))  # It counts on its way.
        alone = with_halo / workers + (8 * with_halo + _BOARD_CALL_COST) * calls
        counting = 1 + (kind is Kind.COUNTS) * _STEPS_PER_COUNT / stride
        return bool(self.fits and together * counting <= boards * alone)

    def boards_per_part(self, workers: int) -> int:
        return self.lanes * max(1, min(_VECTORS_PER_PART // self.vectors, self.groups // workers))


def gates_of(rule: Automaton | Form) -> float:
    """Return roughly the instructions that step a vector of cells."""
    if isinstance(rule, Form):
        return rule.gates
    if has_circuits(rule):
        return circuits(rule, ternary=host_target().ternary)[0].size()
    return _GATES_OF_A_STENCIL
