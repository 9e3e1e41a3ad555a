"""Counts and coordinates may have thousands of digits; a message or a caption has room for few."""

import math

_MOST_DIGITS = 21


def number_text(number: int) -> str:
    """Return '1,234,567', or '1.235e30' for a number too long to read."""
    if abs(number) < 10**_MOST_DIGITS:
        return f"{number:,}"
    scale = int(math.log10(abs(number)))
    mantissa, carry = f"{number / 10**scale:.3e}".split("e")
    return f"{mantissa}e{scale + int(carry)}"
