"""Tell when a phase that is repeated until stable has gone round a cycle, and so never will be.

This is Brent's method. Each board that is shown is compared with one earlier board, which is
replaced at doubling intervals.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError

_FIRST_COPY = 8  # Looks. Most runs have ended by then, and need no copy.


def never_stable(generation: int) -> InputError:
    return InputError(
        f"in generation {generation}, until_stable() goes round a cycle: "
        "the same cells keep changing, so the board will never be stable"
    )


class CycleWatch:
    """Watches the passes of one generation, under a rule that has no chance."""

    def __init__(self, generation: int) -> None:
        self._generation, self._looks = generation, 0
        self._earlier: list[NDArray[Any]] = []

    def look(self, arrays: Sequence[NDArray[Any]]) -> None:
        """Raise if a board is as it was. Some pass since the last look must have changed it."""
        if self._earlier and all(map(np.array_equal, arrays, self._earlier)):
            raise never_stable(self._generation)
        self._looks += 1
        if self._looks >= _FIRST_COPY and self._looks.bit_count() == 1:
            self._earlier = [array.copy() for array in arrays]
