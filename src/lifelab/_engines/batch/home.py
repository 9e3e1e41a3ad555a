"""Where a job's results are made."""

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

    def require(self, size: int, what: str, budget: int | None) -> None:
        """Refuse `what` if its size in bytes cannot fit."""
        require_memory(size, what, "take fewer steps or boards", budget=budget)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def returned(self, arrays: list[Any]) -> list[Any]:
        """Return results where the job's own arrays were."""
        return arrays


HOST = Home()
