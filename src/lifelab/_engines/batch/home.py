"""Where a job's results are made."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from lifelab._host.memory import require_memory

_ALWAYS = nullcontext()


class Home:
    """The computer's memory. `gpu.Card` stands in for it."""

    def active(self) -> AbstractContextManager[None]:
        """Return the context within which its arrays may be used."""
        return _ALWAYS

    def empty(self, shape: tuple[int, ...], dtype: Any, what: str, budget: int | None) -> Any:
        """Return an array [board, ...] to be filled in, or refuse `what` if it cannot fit."""
        size = np.dtype(dtype).itemsize * max(shape[0], 1) * math.prod(shape[1:])
        require_memory(size, what, "take fewer steps or boards", budget=budget)
        return np.empty(shape, dtype)

    def unchecked(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def returned(self, arrays: list[Any]) -> list[Any]:
        """Return results where the job's own arrays were."""
        return arrays


HOST = Home()
