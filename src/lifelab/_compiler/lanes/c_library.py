"""The C library's functions, which Python's own `math` calls too."""

import ctypes
import sys
from functools import cache


@cache
def c_function(name: str) -> int:
    """Return the address of a function."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0
