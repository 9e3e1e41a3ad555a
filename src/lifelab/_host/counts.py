"""Whole numbers of any size, read as people type them and divided without a float."""

import math
import re
from decimal import Decimal

from lifelab._errors import InputError, quoted

_LONGEST_COUNT = 1000  # Digits.
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*"
_DECIMAL = rf"(?:{_DIGITS})(?:\.[0-9]*)?(?:[eE][+-]?[0-9]{{1,9}})?"
_POWER = r"([0-9]{1,100})\s*(?:\^|\*\*)\s*([0-9]{1,100})"


def ceil_div(count: int, size: int) -> int:
    """Return how many groups of `size` it takes to hold `count`."""
    return -(-count // size)


def parse_count(text: str) -> int:
    """Return the whole number written as 1000000, 1_000_000, 1,000,000, 1e6 or 2^20."""
    text = text.strip().removeprefix("+")
    too_large = InputError(f"{text:.40} is too large; a count has at most {_LONGEST_COUNT} digits")
    if power := re.fullmatch(_POWER, text):
        base, exponent = map(int, power.groups())
        if exponent * math.log10(max(base, 1)) >= _LONGEST_COUNT:
            raise too_large
        return int(base**exponent)
    if re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):  # In much of the world, these are thousands.
        raise InputError(f"{quoted(text)} is ambiguous; write {text[:-4]} or {text[:-4]}000")
    if re.fullmatch(_DECIMAL, text):
        number = Decimal(text.replace(",", ""))
        if number.adjusted() >= _LONGEST_COUNT:
            raise too_large
        if number == int(number):
            return int(number)
    raise InputError(f"{quoted(text)} is not a whole number from 0 up, such as 1000, 1e6 or 2^20")


def parse_coordinate(text: str) -> int:
    """Return a count that may be negative, such as -1,000 or -2^40."""
    text = text.strip()
    return -parse_count(text[1:]) if text.startswith(("-", "\N{MINUS SIGN}")) else parse_count(text)


def parse_size(text: str) -> int:
    """Return the bytes in a size such as 2GB, 1.5 GiB, 500M or 1e9."""
    match = re.fullmatch(rf"\s*({_DECIMAL})\s*(?:([kmgt])(i?))?b?\s*", text, re.IGNORECASE)
    if not match or (number := Decimal(match[1].replace(",", ""))).adjusted() > 30:
        raise InputError(f"{quoted(text)} is not a size such as 500MB or 2GB")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(number * (1024 if match[3] else 1000) ** power)
