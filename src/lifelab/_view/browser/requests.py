"""The parts of a request, checked. An integer that may be large comes as hexadecimal text."""

from typing import Any

from lifelab._cells import Box
from lifelab._errors import InputError
from lifelab._view.browser.drawing import Stroke

JsonObject = dict[str, Any]

_LONGEST_STROKE = 1 << 20  # Cells from where it began.
_WIDEST_BRUSH = 256


def within(request: JsonObject, name: str, least: int, most: int) -> int:
    value = request.get(name)
    if not (isinstance(value, int) and least <= value <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}")
    return value


def place(entries: Any) -> tuple[int, int]:
    """Return the cell that "x" and "y" name."""
    match entries:
        case {"x": x, "y": y}:
            return _hexadecimal(x), _hexadecimal(y)
    raise not_understood()


def answers(request: JsonObject) -> dict[str, str]:
    """Return what the user has said of how a file is to be read."""
    match request.get("answers", {}):
        case dict(given) if all(
            option in ("alive", "format", "member") and isinstance(value, str)
            for option, value in given.items()
        ):
            return given
    raise not_understood()


def box_or_none(value: object) -> Box | None:
    match value:
        case None:
            return None
        case [_, _, _, _] if min((box := Box(*map(_hexadecimal, value)))[2:]) > 0:
            return box
    raise not_understood()


def stroke(request: JsonObject) -> Stroke:
    """Return a stroke, whose cells are each counted from where it began."""
    match request:
        case {"cells": list(cells), "state": int() | float() as value}:
            width = within(request, "brush", 1, _WIDEST_BRUSH) if "brush" in request else 1
            return Stroke(*place(request), list(map(_offset, cells)), value, width)
    raise not_understood()


def not_understood() -> InputError:
    return InputError("the viewer made a request that lifelab does not understand")


def _offset(cell: object) -> tuple[int, int]:
    match cell:
        case [int(dx), int(dy)] if max(abs(dx), abs(dy)) <= _LONGEST_STROKE:
            return dx, dy
    raise not_understood()


def _hexadecimal(text: Any) -> int:
    try:
        return int(text, 16)
    except (TypeError, ValueError):
        raise not_understood() from None
