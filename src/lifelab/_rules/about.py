"""What a rule's author says of it, for pictures, tables and files. None of it changes a step."""

from enum import EnumType, Flag
from typing import Any, NamedTuple

import numpy as np

from lifelab._errors import InputError, quoted, whole_number

Colour = tuple[int, int, int]


class About(NamedTuple):
    """All of a rule that is for people to read or see."""

    names: tuple[str, ...] = ()  # One for each state, or none.
    colours: tuple[Colour | None, ...] = ()  # Likewise. None leaves a state to the theme.
    file_text: str = ""  # That of the .rule file, if it came from one.


def member_names(kind: Any) -> list[str]:
    """Return each state's name in an enumeration of states, or "". For another type, none."""
    members = (
        {each.value: each.name for each in list[Any](kind)} if isinstance(kind, EnumType) else {}
    )
    if not members or not all(state in range(256) for state in members):
        return []
    if issubclass(kind, Flag):  # Any of them may be set at once.
        return [
            "|".join(name for bit, name in members.items() if state & bit) or "0"
            for state in range(2 * max(members))
        ]
    return [members.get(state, "") for state in range(max(*members, 1) + 1)]


def checked_colour(colour: Any) -> Colour | None:
    if colour is None:
        return None
    try:
        if isinstance(colour, str):
            from PIL.ImageColor import getrgb

            colour = getrgb(colour)[:3]
        elif any(isinstance(part, float | np.floating) for part in colour) and max(colour) <= 1:
            colour = [round(255 * part) for part in colour]  # As Matplotlib has them.
        red, green, blue = bytes(map(whole_number, colour, "rgb"))
    except (TypeError, ValueError):
        raise InputError(
            f"a colour is a name, '#rrggbb' or (red, green, blue) up to 255, not {quoted(colour)}"
        ) from None
    return red, green, blue
