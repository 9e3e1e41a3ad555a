"""Check the options of `lifelab.rule`: what a cell holds, what it sees, and when it moves."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, Flag
from itertools import product
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from lifelab._errors import InputError, quoted, whole_number
from lifelab._rules.about import About, checked_colour
from lifelab._rules.graph.nodes import HERE, Offset
from lifelab._rules.layout import Field, Layout
from lifelab._rules.notation import MOST_STATES
from lifelab._rules.program import Update, block_corners

MOST_NEIGHBOURS = 20_000
MOST_RADIUS = 500

_UPDATES = {each.value: each for each in Update if each is not Update.BLOCKS}
_NEAREST = {"uint64": "int64", "float16": "float32", "float128": "float64"}
_TYPES = "bool, int, float, a NumPy type such as np.float32, or an IntEnum"


class Options(NamedTuple):
    """All of a Python rule but its function and parameters."""

    layout: Layout
    types: tuple[type, ...]  # What the function sees in each field: its kind, or an enumeration.
    dimensions: int
    cells: tuple[Offset, ...]  # As in a Phase.
    update: Update = Update.SYNCHRONOUS
    about: About = About()


def checked_options(
    states: Any,
    neighbourhood: Any,
    radius: int,
    dimensions: int,
    update: Any,
    names: Any,
    colours: Any,
) -> Options:
    names = (
        list(names) if isinstance(names, Iterable) and not isinstance(names, str | dict) else names
    )
    if states is None:
        states = len(names) if isinstance(names, list) and len(names) > 1 else 2
    layout, types = _layout(states)
    if (dimensions := whole_number(dimensions, "dimensions")) not in (1, 2, 3):
        raise InputError(f"dimensions is 1, 2 or 3, not {quoted(dimensions)}")
    cells, update = _cells(
        neighbourhood, whole_number(radius, "radius", least=1), dimensions, update
    )
    if not layout.states and not (names is colours is None):
        raise InputError("names and colours are for a count of states, or an IntEnum")
    if names is None and layout.states and issubclass(types[0], Enum):
        names = [types[0](state).name or str(state) for state in range(layout.states)]
    about = About(
        tuple(map(_name, _one_each(names, layout.states, "names"))),
        tuple(map(checked_colour, _one_each(colours, layout.states, "colours"))),
    )
    return Options(layout, types, dimensions, cells, update, about)


def _layout(states: Any) -> tuple[Layout, tuple[type, ...]]:
    if isinstance(states, list | tuple):
        raise InputError("states is a count or a type; to name the states, write names=[...]")
    if not (isinstance(states, type) and issubclass(states, tuple)):
        field, seen = _field("state", states, "states")
        return Layout((field,)), (seen,)
    try:
        hints = get_type_hints(states)
    except NameError as error:
        raise InputError(f"the type of a field of {states.__name__} is unknown: {error}") from None
    names = getattr(states, "_fields", ())
    if not names or not all(name in hints for name in names):
        raise InputError(
            f"{states.__name__} must be a typing.NamedTuple, with a type for each field"
        )
    fields, types = zip(*(_field(n, hints[n], f"the field {n}") for n in names), strict=True)
    return Layout(fields, states), types


def _field(name: str, kind: Any, what: str) -> tuple[Field, type]:
    """Return a field, and the type that a function sees there."""
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _counted(name, _members(kind)), kind
    if not isinstance(kind, type | np.dtype) and what == "states":
        return _counted(name, whole_number(kind, "states", least=2)), int
    known = isinstance(kind, np.dtype) or kind in (bool, int, float)
    with suppress(TypeError):
        if known or issubclass(kind, np.generic):
            dtype = np.dtype(np.int64 if kind is int else kind).newbyteorder("=")
            if dtype.kind in "biuf" and dtype.name not in _NEAREST:
                return (field := Field(name, np.dtype(dtype.name))), field.kind
            if nearest := _NEAREST.get(dtype.name):
                raise InputError(f"{what} may be np.{nearest}, but not {dtype.name}")
    others = "a count, a NamedTuple, " if what == "states" else ""
    shown = getattr(kind, "__name__", None) or quoted(kind)
    raise InputError(f"{what} must be {others}{_TYPES}, not {shown}")


def _counted(name: str, states: int) -> Field:
    if states > MOST_STATES:
        raise InputError(
            f"a rule has at most {MOST_STATES} states, not {quoted(states)}; for more, give "
            "states=int or a type such as np.uint16"
        )
    return Field(name, np.dtype(np.uint8), states)


def _members(kind: Any) -> int:
    """Return the number of states of an enumeration."""
    if not issubclass(kind, int):
        raise InputError(f"states are numbers, so make {kind.__name__} an IntEnum")
    values = sorted(map(int, kind))
    if issubclass(kind, Flag) and values == [1 << bit for bit in range(len(values))]:
        values = list(range(1 << min(len(values), 9)))
    if len(values) < 2 or values != list(range(len(values))):
        raise InputError(
            f"number the members of {kind.__name__} 0, 1, 2 and so on, with none left out; "
            "0 is empty space"
        )
    return len(values)


def _cells(
    neighbourhood: Any, radius: int, dimensions: int, update: Any
) -> tuple[tuple[Offset, ...], Update]:
    if not isinstance(update, str) or update not in _UPDATES:
        cure = '; blocks are neighbourhood="margolus"' if str(update).lower() == "margolus" else ""
        raise InputError(
            f"update is 'synchronous', 'checkerboard' or 'asynchronous', not {quoted(update)}{cure}"
        )
    if not isinstance(neighbourhood, str):
        offsets = _marked(neighbourhood, dimensions) or _listed(neighbourhood, dimensions)
    elif neighbourhood.lower() != "margolus":
        offsets = _named(neighbourhood, radius, dimensions)
    elif update != "synchronous" or radius != 1:
        raise InputError("Margolus blocks take their own turns, so give no update and no radius")
    else:
        return block_corners(dimensions), Update.BLOCKS
    _check_size(len(offsets), max((max(map(abs, offset)) for offset in offsets), default=1))
    own = next((offset for offset in offsets if any(offset) and sum(offset) % 2 == 0), None)
    if update == "checkerboard" and own:
        raise InputError(
            f"on a checkerboard no cell may see its own colour, as it does at {own}; use "
            'neighbourhood="von-neumann" with radius 1, or update="asynchronous"'
        )
    return (HERE, *((*offset, 0, 0)[:3] for offset in offsets)), _UPDATES[update]  # type: ignore[arg-type]


def _marked(given: Any, dimensions: int) -> list[tuple[int, ...]] | None:
    """Return the offsets that an array of 0 and 1 marks, or None if it is a list of offsets."""
    try:
        marks = np.asarray(given)
    except (ValueError, TypeError):
        return None
    if marks.dtype.kind not in "biuf" or marks.ndim != dimensions or marks.size < 3:
        return None
    only_marks = np.isin(marks, (0, 1)).all()
    if dimensions == 1 and not only_marks:
        return None
    if dimensions == 2 and marks.shape[1] == 2 and not (marks == 1).all():
        return None
    if dimensions == 2 and marks.shape[1] == 3 and (len(marks) % 2 == 0 or marks.min() < 0):
        return None  # They look like offsets in three dimensions.
    if not only_marks:
        raise InputError(
            "an offset is (dx, dy), and an array for a neighbourhood holds only 0 and 1; "
            "for weights, write np.dot(weights, neighbours)"
        )
    if not marks.any() or any(side % 2 == 0 for side in marks.shape):
        raise InputError("an array for a neighbourhood has odd sides, round the cell, and some 1s")
    places = np.argwhere(marks) - np.array(marks.shape) // 2
    return [tuple(place[::-1]) for place in places.tolist()]


def _named(name: str, radius: int, dimensions: int) -> list[tuple[int, ...]]:
    """Return a neighbourhood's offsets (dx, dy, dz) in reading order, without the cell itself."""
    holds: dict[str, Callable[[tuple[int, ...]], bool]] = {
        "moore": lambda offset: True,
        "vonneumann": lambda offset: sum(map(abs, offset)) <= radius,
        "hexagonal": lambda offset: abs(offset[0] - offset[1]) <= radius,
    }
    key = "".join(filter(str.isalpha, name.lower()))
    if key not in holds:
        raise InputError(
            "neighbourhood is 'moore', 'von-neumann', 'hexagonal', 'margolus', a list of offsets "
            f"or an array of 0 and 1, not {quoted(name)}"
        )
    if key == "hexagonal" and dimensions != 2:
        raise InputError("a hexagonal neighbourhood has two dimensions")
    _check_size((2 * radius + 1) ** dimensions // 8, radius)  # None fills less of its cube.
    cube = (place[::-1] for place in product(range(-radius, radius + 1), repeat=dimensions))
    return [offset for offset in cube if any(offset) and holds[key](offset)]


def _listed(given: Any, dimensions: int) -> list[tuple[int, ...]]:
    form = ("dx", "(dx, dy)", "(dx, dy, dz)")[dimensions - 1]
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset | dict):
        raise InputError(
            f"neighbourhood is a name or a list of offsets {form}, not {quoted(given)}"
        )
    offsets = []
    for offset in given:
        steps = tuple(offset) if isinstance(offset, Iterable) else (offset,)
        if len(steps) != dimensions:
            raise InputError(
                f"with dimensions={dimensions} an offset is {form}, not {quoted(offset)}"
            )
        offsets.append(tuple(whole_number(step, "an offset", least=None) for step in steps))
        _check_size(len(offsets), 1)
    return offsets


def _check_size(neighbours: int, radius: int) -> None:
    if neighbours > MOST_NEIGHBOURS or radius > MOST_RADIUS:
        raise InputError(
            f"a Python rule has at most {MOST_NEIGHBOURS:,} neighbours, within {MOST_RADIUS} cells"
        )


def _one_each(items: Any, states: int, what: str) -> Sequence[Any]:
    if items is None:
        return ()
    listed = (
        list(items) if isinstance(items, Iterable) and not isinstance(items, str | dict) else []
    )
    if len(listed) != states:
        raise InputError(f"{what} must be a list of {states}, one for each state")
    return listed


def _name(name: object) -> str:
    text = getattr(name, "name", name)  # An enumeration will do.
    if not isinstance(text, str) or not text.strip() or not text.isprintable():
        raise InputError(f"a state's name is one line of text, not {quoted(name)}")
    return text
