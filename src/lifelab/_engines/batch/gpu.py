"""Boards on the cuda engine. An array that is already on a card never visits the host."""

import math
import sys
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from lifelab._compiler.warps import StackSize
from lifelab._engines.batch.home import Home
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part
from lifelab._engines.cuda.boards import checked_boards
from lifelab._engines.cuda.device import device_of
from lifelab._errors import TooLargeError


class Card(Home):
    """The card that has an array, or for one on the host, the current card."""

    def __init__(self, array: Any) -> None:
        self._device, self._from_host = device_of(array), isinstance(array, np.ndarray)

    def active(self) -> AbstractContextManager[None]:
        return self._device.active()

    def empty(self, shape: tuple[int, ...], dtype: Any, what: str, budget: int | None) -> Any:
        if 8 * math.prod(max(side, 1) for side in shape) > sys.maxsize:
            raise TooLargeError(f"{what} is too large; take fewer steps")
        return self.unchecked(shape, dtype)

    def unchecked(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self._device.cupy.empty(shape, dtype)

    def returned(self, arrays: list[Any]) -> list[Any]:
        return [array.get() for array in arrays] if self._from_host else arrays


class GpuPart(Part):
    """A whole stack. It is opened and taken while its Card is active."""

    name = "cuda"

    def __init__(self, job: Job) -> None:
        (states,), (wraps_x, wraps_y) = job.arrays, (edge == "wrap" for edge in job.edges)
        device, size = device_of(states), StackSize(job.boards, *job.shape)
        self._cupy = device.cupy
        self._boards = checked_boards(device, size, job.automaton, (wraps_x, wraps_y))
        self._boards.pack(self._cupy.asarray(states, order="C"), job.generation)

    @property
    def generation(self) -> int:
        return self._boards.generation

    def work(self, target: int) -> float:
        return self._boards.work(target)

    def take(self, kind: Kind, outs: list[Any]) -> None:
        (out,) = outs
        if kind is Kind.TOTALS:
            out[...] = self._boards.populations()
            return
        direct = kind is Kind.BOARDS and out.flags.c_contiguous
        states = out if direct else self._cupy.empty(tuple(self._boards.shape), np.uint8)
        self._boards.unpack(states)
        if kind is Kind.COUNTS:
            for state in range(out.shape[-1]):
                out[:, state] = (states == state).sum(axis=(1, 2))
        elif not direct:
            out[...] = states
