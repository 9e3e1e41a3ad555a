"""Check the options of `lifelab.rule`: the neighbourhood, and the states' names and colours."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from lifelab._errors import InputError, quoted, whole_number
from lifelab._rules.about import Colour, checked_colour
from lifelab._rules.diagram import Offset
from lifelab._rules.notation import MOST_STATES

MOST_NEIGHBOURS = 20_000
MOST_RADIUS = 500


class Options(NamedTuple):
    """All of a Python rule but its function and parameters."""

    states: int
    dimensions: int
    offsets: tuple[Offset, ...]
    names: tuple[str, ...]
    colours: tuple[Colour | None, ...]

    @property
    def radius(self) -> int:
        return max([1, *(abs(step) for offset in self.offsets for step in offset)])


def checked_options(
    states: int, neighbourhood: Any, radius: int, dimensions: int, names: Any, colours: Any
) -> Options:
    states = whole_number(states, "states", least=2)
    radius = whole_number(radius, "radius", least=1)
    if states > MOST_STATES:
        raise InputError(f"a rule has at most {MOST_STATES} states, not {quoted(states)}")
    if (dimensions := whole_number(dimensions, "dimensions")) not in (1, 2, 3):
        raise InputError(f"dimensions is 1, 2 or 3, not {quoted(dimensions)}")
    if isinstance(neighbourhood, str):
        offsets = _named(neighbourhood, radius, dimensions)
    else:
        offsets = _listed(neighbourhood, dimensions)
    options = Options(
        states,
        dimensions,
        tuple((*offset, 0, 0)[:3] for offset in offsets),  # type: ignore[misc]
        tuple(map(_name, _one_each(names, states, "names"))),
        tuple(map(checked_colour, _one_each(colours, states, "colours"))),
    )
    _check_size(len(offsets), options.radius)
    return options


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
            "neighbourhood is 'moore', 'von-neumann', 'hexagonal' or a list of offsets, "
            f"not {quoted(name)}"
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
