"""Users' arrays on a card, which are borrowed through DLPack."""

import sys
from typing import Any

import numpy as np

from lifelab._cells import checked_states
from lifelab._engines.cuda.device import Array, device_of
from lifelab._errors import InputError


def borrowed(board: Any, count: int) -> Array:
    """Return C-contiguous uint8 states below `count`. Only a wrong array goes to the host."""
    device = device_of(board)
    with device.active():
        try:
            array = device.cupy.from_dlpack(board.detach() if is_tensor(board) else board)
        except (BufferError, NotImplementedError, TypeError) as error:
            raise InputError(f"this array cannot be read ({error}); make it dense uint8") from error
        states = device.cupy.ascontiguousarray(array.real, np.uint8)
        changed = array.dtype != np.uint8 and (states != array).any()
        if changed or (states.size and int(states.max()) >= count):
            checked_states(array.get(), count)
    return states


def is_tensor(board: Any) -> bool:
    return "torch" in sys.modules and isinstance(board, sys.modules["torch"].Tensor)


def as_tensor(array: Array) -> Any:
    with device_of(array).active():
        return sys.modules["torch"].from_dlpack(array)
