"""Arrays that start on a cache line, so that no vector load straddles two."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ALIGNMENT = 128  # Bytes. Processors fetch cache lines in pairs.


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return a new C-contiguous array of zeros."""
    space = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(space.data))  # Quicker than `.ctypes`.
    return np.ndarray(shape, dtype, space, -address % _ALIGNMENT)
