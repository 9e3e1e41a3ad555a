"""Boards on the cuda engine. An array that is already on a card never visits the host."""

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

    def require(self, size: int, what: str, budget: int | None) -> None:
        if size > sys.maxsize:  # The card refuses any less for itself.
            raise TooLargeError(f"{what} is too large; take fewer steps")

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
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
        self._boards = self._engine = checked_boards(
            device, size, job.automaton, (wraps_x, wraps_y)
        )
        self._boards.pack(self._cupy.asarray(states, order="C"), job.generation)

    def take(self, kind: Kind, outs: list[Any]) -> None:
        first, *by_state = outs
        if kind is not Kind.BOARDS:
            first[...] = self._boards.populations()
        if kind is Kind.TOTALS:
            return
        direct = kind is Kind.BOARDS and first.flags.c_contiguous
        states = first if direct else self._cupy.empty(tuple(self._boards.shape), np.uint8)
        self._boards.unpack(states)
        for state, out in enumerate(by_state, 1):
            out[...] = (states == state).sum(axis=(1, 2))
        if kind is Kind.BOARDS and not direct:
            first[...] = states
