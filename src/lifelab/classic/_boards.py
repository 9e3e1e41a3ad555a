"""Where the classic functions get a two-state board: from the caller, or from chance."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifelab._cells import checked_states
from lifelab._errors import InputError
from lifelab._sources import soup

States: TypeAlias = NDArray[np.uint8]


def given_board(values: ArrayLike, name: str) -> States:
    """Return `values` as a 2-D board of 0s and 1s, which may share their memory."""
    board = checked_states(values, 2)
    if board.ndim != 2 or board.size == 0:
        raise InputError(f"{name} must have rows and columns of cells, not the shape {board.shape}")
    return board


def random_board(rows: int, columns: int, density: float, seed: int | None) -> States:
    """Return the cells of `lifelab.soup` with this size, density and seed."""
    return soup(columns, rows, density=density, seed=seed, rule="B3/S23:T").to_numpy()
