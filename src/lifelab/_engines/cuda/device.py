"""A GPU, as CuPy offers it: memory, and a way to load and launch PTX."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from lifelab._compiler.ptx import Program
from lifelab._errors import TooLargeError, UnavailableError, import_extra
from lifelab._host.counts import ceil_div

Array: TypeAlias = Any  # A cupy.ndarray.

_BLOCK = 128  # Threads; a whole number of warps.


class Device:
    """One card. It is to be used only within `with device.active()`."""

    def __init__(self, cupy: Any, number: int) -> None:
        self.cupy, self.number = cupy, number
        self.multiprocessors: int = cupy.cuda.Device(number).attributes["MultiProcessorCount"]
        self._loaded = lru_cache(maxsize=256)(self._load)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this CuPy's current card, wait for the work given to it, and explain failures."""
        cuda = self.cupy.cuda
        try:
            with cuda.Device(self.number):
                yield
                cuda.get_current_stream().synchronize()
        except cuda.memory.OutOfMemoryError as error:
            raise TooLargeError(
                f"the GPU has too little free memory ({error}); "
                "free some, use a smaller board, or run on the CPU"
            ) from error
        except (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError) as error:
            raise UnavailableError(f"the GPU failed: {error}") from error

    def launch(self, program: Program, threads: int, *arguments: "int | Array") -> None:
        """Start at least `threads` threads. Arrays must be C-contiguous, and pass as addresses."""
        values = tuple(np.int64(value) if isinstance(value, int) else value for value in arguments)
        if threads:
            self._loaded(program)((ceil_div(threads, _BLOCK),), (_BLOCK,), values)

    def _load(self, program: Program) -> Any:
        module = self.cupy.cuda.Module()
        module.load(program.ptx.encode())
        return module.get_function(program.name)


def open_device(number: int | None = None) -> Device:
    """Return a card, by default CuPy's current one, or say what this machine lacks."""
    cupy = import_extra("cupy", "cuda")
    runtime = cupy.cuda.runtime
    try:
        if not runtime.driverGetVersion():
            raise UnavailableError("the cuda engine needs an NVIDIA driver, and none is installed")
        return _device(cupy, runtime.getDevice() if number is None else number)
    except runtime.CUDARuntimeError as error:
        lacking = "a newer NVIDIA driver" if "Driver" in str(error) else "an NVIDIA GPU"
        raise UnavailableError(f"the cuda engine needs {lacking} ({error})") from error


def device_of(array: Any) -> Device:
    """Return the card that has an array, or for one on the host, the current card."""
    return open_device(None if isinstance(array, np.ndarray) else int(array.__dlpack_device__()[1]))


_device = lru_cache(maxsize=None)(Device)
