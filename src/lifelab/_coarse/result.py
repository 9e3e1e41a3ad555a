"""One coarse-graining, and what can be done with it: project boards, and draw both runs."""

from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from lifelab._cells import checked_states
from lifelab._cells.states import States
from lifelab._errors import InputError, whole_number
from lifelab._host.files import StrPath
from lifelab._rules import Rule

if TYPE_CHECKING:
    from lifelab._view.render import Figure


@dataclass(frozen=True)
class CoarseGraining:
    """`size` steps of `fine` and then the projection equal the projection and a step of `rule`."""

    fine: Rule
    size: int
    rule: Rule
    projection: tuple[int, ...]  # The coarse state of each block, read as a number.

    def project(self, board: ArrayLike) -> States:
        """Return the coarse states of a board's blocks. Any earlier axes, as of a stack, stay."""
        cells, axes = checked_states(board, self.fine.states), self.fine.dimensions
        if cells.ndim < axes or any(side % self.size for side in cells.shape[-axes:]):
            raise InputError(
                f"the board must be {axes}-D and made of whole blocks of {self.size}, "
                f"and this has shape {cells.shape}"
            )
        blocks = np.zeros((), np.uint8)
        for place in np.ndindex((self.size,) * axes):
            digit: Any = ..., *(slice(start, None, self.size) for start in place)
            blocks = blocks * np.uint8(self.fine.states % 256) + cells[digit]
        return np.array(self.projection, np.uint8)[blocks]

    def render(
        self,
        board: ArrayLike,
        path: StrPath | IO[bytes] | None = None,
        *,
        steps: int = 50,
        theme: str = "light",
    ) -> "Figure | None":
        """Draw a wrapped row's space-time diagram beside the coarse one, for `steps` coarse steps.

        A 2-D board is drawn as it ends. `path` and `theme` are those of `lifelab.render`.
        """
        from lifelab._arrays import evolve, spacetime
        from lifelab._view.render import render

        steps, projected = whole_number(steps, "steps"), self.project(board)
        if projected.ndim != self.fine.dimensions:
            raise InputError("this draws one board, not a stack")
        run: Any = spacetime if projected.ndim == 1 else evolve
        fine = run(board, steps * self.size, rule=self.fine)
        coarse = run(projected, steps, rule=self.rule).repeat(self.size, 0).repeat(self.size, 1)
        labels = [_label(self.fine), _label(self.rule)]
        return render(
            [fine, coarse[: len(fine)]], path, generations=[0, 1], labels=labels, theme=theme
        )


def _label(rule: Rule) -> str:
    return text if len(text := str(rule)) <= 32 else f"a rule of {rule.states} states"
