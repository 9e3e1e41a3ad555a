"""The errors that lifelab raises, and the checks of arguments that every layer shares.

A message is one line that names the cause and, where there is one, the cure.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType

_LONGEST_QUOTE = 40
_gathered = ContextVar[list[str] | None]("gathered", default=None)


class LifelabError(Exception):
    """The base of every error that lifelab raises. Those about bad input are also ValueError."""


class InputError(LifelabError, ValueError):
    """An argument, rule or file is wrong, or past a stated limit."""


class ChoiceError(InputError):
    """A file can be read in several ways. One of the `values` of an `option` settles which."""

    doubt: str  # The message without its cure, for a caller that can ask.
    option: str
    values: Sequence[str]

    @classmethod
    def of(cls, doubt: object, cure: str, option: str, values: Sequence[str]) -> "ChoiceError":
        error = cls(f"{doubt}; {cure}")
        error.doubt, error.option, error.values = str(doubt), option, values
        return error


class TooLargeError(InputError, MemoryError):
    """The job does not fit in the memory that it may use."""


class FileError(LifelabError, OSError):
    """A file cannot be read or written."""


class UnavailableError(LifelabError):
    """The job needs an extra, a driver or a device that this machine lacks."""


class LifelabWarning(UserWarning):
    """The job goes on, but its user should know something."""


def warn(message: str) -> None:
    """Give a one-line warning. Python shows each text once."""
    if (gathered := _gathered.get()) is not None:
        gathered.append(message)
    else:
        warnings.warn(message, LifelabWarning, stacklevel=2)


@contextmanager
def warnings_gathered() -> Iterator[list[str]]:
    """Give a list that takes this thread's warnings, for a caller that shows them itself."""
    gathered: list[str] = []
    token = _gathered.set(gathered)
    try:
        yield gathered
    finally:
        _gathered.reset(token)


def whole_number(value: object, name: str, *, least: int | None = 0) -> int:
    """Return `value` as an int. Floats such as 1e6 are taken while they are sure to be exact."""
    if type(value) is int and (least is None or value >= least):  # The checks below are slow.
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, not {quoted(value)}")
    number = int(value)  # type: ignore[call-overload]
    if not isinstance(value, Integral) and abs(number) > 2**53 and number != _as_written(value):
        raise InputError(f"{name} is too large for a float to be exact; write it as an int")
    if least is not None and number < least:
        raise InputError(f"{name} must be at least {least}, not {quoted(number)}")
    return int(number)


def _as_written(value: object) -> int:
    """Return the number that a float's shortest text spells: 10**23 for 1e23."""
    from decimal import Decimal

    return int(Decimal(str(value)))


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra brings, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnavailableError(
            f'this needs the {extra} extra; in the lifelab folder, run: pip install ".[{extra}]"'
        ) from error


def quoted(value: object) -> str:
    """Return a user's value as a message may show it: short, and with no control characters."""
    if isinstance(value, str):
        return repr(value if len(value) <= _LONGEST_QUOTE else value[: _LONGEST_QUOTE - 3] + "...")
    try:
        text = " ".join(repr(value).split())  # An array takes several lines.
    except ValueError:  # Python will not spell out an integer of over 4,300 digits.
        return "a number of thousands of digits"
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
