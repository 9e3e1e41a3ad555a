"""Turn the kernels' counts of shapes into counts of objects. A shape is named only once."""

from collections import Counter

import numpy as np

from lifelab._analysis.compiled.shapes import Memo
from lifelab._analysis.names import objects_in
from lifelab._analysis.pieces import cycle_of


class Tally:
    """The objects that some settled patterns have left, under the rule with this table."""

    def __init__(self, table: int) -> None:
        self._table = table
        self._codes: dict[int, list[str]] = {}  # Of the objects in each shape of the memo.
        self.objects: Counter[str] = Counter()
        self.firsts: dict[str, int] = {}  # The first pattern to leave each.

    def reset(self, memo: Memo) -> None:
        """Count from nothing."""
        memo.known()["count"] = 0
        self.objects, self.firsts = Counter(), {}

    def collect(self, memo: Memo) -> None:
        """Move the counts out of a memo."""
        shapes = memo.known()
        found = np.flatnonzero(shapes["count"])
        counts, firsts = shapes["count"][found].tolist(), shapes["first"][found].tolist()
        for shape, count, first in zip(found.tolist(), counts, firsts, strict=True):
            if shape not in self._codes:
                parts = objects_in(cycle_of(memo, shape), self._table)
                self._codes[shape] = [code for code, _ in parts]
            for code in self._codes[shape]:
                self.objects[code] += count
                self.firsts[code] = min(first, self.firsts.get(code, first))
        shapes["count"] = 0

    def forget_shapes(self) -> None:
        """Get ready for another memo, which numbers its shapes afresh."""
        self._codes.clear()
