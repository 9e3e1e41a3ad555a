"""Where the classic functions get a two-state board: from the caller, or from chance."""

from numpy.typing import ArrayLike

from lifelab._cells.states import States, as_array, checked_states
from lifelab._errors import InputError
from lifelab._sources import soup


def given_board(values: ArrayLike, name: str) -> States:
    """Return `values` as a 2-D board of 0s and 1s, which may share their memory."""
    board = as_array(values)
    if board.ndim != 2 or board.size == 0:
        raise InputError(f"{name} must have rows and columns of cells, not the shape {board.shape}")
    return checked_states(board, 2)


def random_board(rows: int, columns: int, density: float, seed: int | None) -> States:
    """Return the cells of `lifelab.soup` with this size, density and seed."""
    return soup(columns, rows, density=density, seed=seed, rule="B3/S23:T").to_numpy()
