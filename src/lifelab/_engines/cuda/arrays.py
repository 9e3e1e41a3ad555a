"""Users' boards and stacks on the GPU. A result is returned where its input was.

An array that is already on a card is borrowed through DLPack, and never visits the host.
Arrays here hold true states, [y, x] or [board, y, x].
"""

import sys
from typing import Any

import numpy as np

from lifelab._cells import checked_states
from lifelab._compiler.warps import StackSize
from lifelab._engines.cuda.boards import Boards, checked_boards
from lifelab._engines.cuda.device import Array, Device, open_device
from lifelab._engines.protocol import advance
from lifelab._errors import InputError, TooLargeError
from lifelab._host.progress import Report
from lifelab._rules import Rule


def evolve_on_gpu(
    board: Any, steps: int, rule: Rule, wraps: tuple[bool, bool], report: Report
) -> Any:
    """Return the states after `steps`. A NumPy `board` must have been checked already."""
    boards = _opened(board, rule, wraps)
    with boards.device.active():
        states = boards.device.cupy.empty(tuple(board.shape), np.uint8)
    advance(boards, steps, report)
    boards.unpack(states)
    return _like(board, states, boards.device)


def populations_on_gpu(
    board: Any, steps: int, rule: Rule, wraps: tuple[bool, bool], report: Report
) -> Any:
    """Return the number of cells not in state 0, [generation] or [board, generation]."""
    boards = _opened(board, rule, wraps)
    count, height, width = boards.shape
    if 8 * max(count, 1) * (steps + 1) > sys.maxsize:
        raise TooLargeError("the table of populations is too large; take fewer steps")
    with boards.device.active():
        table = boards.device.cupy.zeros((count, steps + 1), np.int64)
        for generation in range(steps + 1):
            advance(boards, generation)
            boards.count(table, generation)
            if rule.background(generation):
                table[:, generation] = height * width - table[:, generation]
            report(generation / max(steps, 1))
    return _like(board, table.reshape(*board.shape[:-2], steps + 1), boards.device)


def _opened(board: Any, rule: Rule, wraps: tuple[bool, bool]) -> Boards:
    """Return the user's boards, packed, on the card that has them or else the current one."""
    on_host = isinstance(board, np.ndarray)
    device = open_device(None if on_host else int(board.__dlpack_device__()[1]))
    boards = checked_boards(device, StackSize(*(1, *map(int, board.shape))[-3:]), rule, wraps)
    with device.active():
        if on_host:
            boards.pack(device.cupy.asarray(board, order="C"))
        else:
            boards.pack(_checked_states(device.cupy, _borrowed(device.cupy, board), rule))
    return boards


def _borrowed(cupy: Any, board: Any) -> Array:
    try:
        return cupy.from_dlpack(board.detach() if _is_tensor(board) else board)
    except (BufferError, NotImplementedError, TypeError) as error:
        raise InputError(f"this array cannot be read ({error}); make it dense uint8") from error


def _checked_states(cupy: Any, array: Array, rule: Rule) -> Array:
    """Return C-contiguous uint8 states. Only a wrong array goes to the host, to be explained."""
    states = cupy.ascontiguousarray(array.real, np.uint8)
    changed = array.dtype != np.uint8 and (states != array).any()
    if changed or (states.size and int(states.max()) >= rule.states):
        checked_states(array.get(), rule.states)
    return states


def _like(board: Any, result: Array, device: Device) -> Any:
    """Return a result as the kind of array that `board` is."""
    with device.active():
        if isinstance(board, np.ndarray):
            return result.get()
        return sys.modules["torch"].from_dlpack(result) if _is_tensor(board) else result


def _is_tensor(board: Any) -> bool:
    return "torch" in sys.modules and isinstance(board, sys.modules["torch"].Tensor)
