"""A two-state step whose rule is data, so that one kernel runs a different rule in each lane.

The rule is a list of *entries*, each a vector that is all ones in the lanes whose rule gives a live
cell in that case. The cells choose among the entries through a tree of selections.
"""

from collections.abc import Sequence
from enum import Enum

from lifelab._compiler.circuit import Circuit
from lifelab._compiler.gates import MAJORITY, PARITY, SELECT, A, Apply, B, C
from lifelab._compiler.language import Pointer, Value


class Form(Enum):
    """What indexes the entries. The value is their number."""

    ROW = 8  # the cell and the two beside it, read as a number
    COUNT = 18  # nine times the cell, plus its live neighbours
    SQUARE = 512  # the 3 x 3 cells, read as a number

    @property
    def gates(self) -> int:
        """Roughly the gates in a step."""
        return self.value + 8


class TableStep:
    """Stands in for a Circuit, given where the entries are."""

    row = staticmethod(Circuit.row)

    def __init__(self, form: Form, entries: Pointer) -> None:
        self._form, self._entries = form, entries
        few = form is not Form.SQUARE  # Read before the loops, they can stay in registers.
        self._held = [entries[index] for index in range(form.value if few else 0)]

    def indicators(self, apply: Apply[Value], planes: Sequence[Value]) -> list[Value]:
        return list(planes)

    def step(
        self, apply: Apply[Value], rows: Sequence[Sequence[Value]], planes: Sequence[Value]
    ) -> list[Value]:
        above, middle, below = (row[:3] for row in rows)
        if self._form is Form.ROW:
            return [_chosen(apply, middle, self._held)]
        if self._form is Form.COUNT:
            dead, live = self._held[:9], self._held[9:]
            either = (
                apply(SELECT, planes[0], live[total - 1], dead[total]) for total in range(1, 9)
            )
            return [_chosen(apply, _total(apply, rows), [dead[0], *either, live[-1]])]
        code = self._entries.code  # A loop over the upper row's cases keeps the kernel short.
        parts = code.space(self._entries.element, 8)
        with code.loop(8) as case:
            entries = self._entries + case * 64
            parts[case] = _chosen(apply, [*middle, *below], [entries[i] for i in range(64)])
        return [_chosen(apply, above, [parts[case] for case in range(8)])]


def _total(apply: Apply[Value], rows: Sequence[Sequence[Value]]) -> list[Value]:
    """Return the digits of the sum of nine cells, the highest first."""
    lows, highs = ([row[place] for row in rows] for place in (3, 4))
    carries = apply(MAJORITY, *lows), apply(PARITY, *highs), apply(MAJORITY, *highs)
    upper = (apply(table, *carries) for table in (A & B & C, A & B ^ C, A ^ B))
    return [*upper, apply(PARITY, *lows)]


def _chosen(apply: Apply[Value], digits: Sequence[Value], entries: Sequence[Value]) -> Value:
    """Return the entry that a number selects. It is never past the last; digits[0] is highest."""
    if not digits:
        return entries[0]
    half = 1 << len(digits) - 1
    low = _chosen(apply, digits[1:], entries[:half])
    if len(entries) <= half:
        return low
    return apply(SELECT, digits[0], _chosen(apply, digits[1:], entries[half:]), low)
