"""Boards as frames, one for each field, and what their colours mean.

A field holds either states, which have a colour each, or numbers, which lie on a colour map. Its
rule or its type says which. An array with neither holds states if every value is one.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, checked_states
from lifelab._cells.states import as_array
from lifelab._errors import InputError, quoted
from lifelab._host.counts import ceil_div
from lifelab._pictures.palette import ColourScheme, scheme_for, theme_named
from lifelab._pictures.picture import Frame
from lifelab._pictures.scales import ColourScale, checked_limits, colour_map, scale_for
from lifelab._rules import Automaton
from lifelab._rules.about import member_names
from lifelab._simulation.boards import on_gpu

Shot = Sequence[Frame]  # One board: a frame of each field that is drawn.


class Style(NamedTuple):
    """The options of `render` that say what to draw of a board, and in which colours."""

    field: Any = None
    colours: Any = None
    limits: Any = None
    theme: str = "light"


class Key(NamedTuple):
    """What a field's colours mean."""

    field: str  # Empty, unless the cell is a record.
    scheme: ColourScheme | ColourScale
    names: Sequence[str] | None = ()  # Of any states, or None if the key is not to be drawn.


def is_record(board: Any) -> bool:
    return isinstance(board, tuple) and hasattr(board, "_fields")


def each_field(board: Any, change: Callable[[Any], Any]) -> Any:
    """Return a board of the same form, with each array changed."""
    return board._make(map(change, board)) if is_record(board) else change(board)


def in_memory(board: Any) -> Any:
    """Return a board as NumPy arrays of one shape, from wherever it is."""
    board = each_field(board, _fetched)
    try:
        return board._make(np.broadcast_arrays(*board)) if is_record(board) else board
    except ValueError:
        shapes = ", ".join(f"{name} is {each.shape}" for name, each in board._asdict().items())
        raise InputError(f"the fields must have one shape, but {shapes}") from None


def shape_of(board: Any) -> tuple[int, ...]:
    """Return the shape of a board that is in memory."""
    return tuple((board[0] if is_record(board) else board).shape)


def _fetched(values: Any) -> NDArray[Any]:
    if on_gpu(values):
        values = values.cpu() if hasattr(values, "cpu") else values.get()
    return as_array(values)


def states_key(subject: Automaton | int, style: Style) -> Key:
    """Return the key of Patterns, under a rule or with so many states."""
    if style.field is not None or style.limits is not None:
        raise InputError("field and limits are for arrays, and a Pattern has only states")
    key = _states_key("", subject, (), style.colours, style.theme)
    if isinstance(subject, Automaton) and any(subject.backgrounds):  # Its states may swap places.
        return key._replace(names=["background", "other"] if subject.states == 2 else None)
    return key


def _states_key(
    field: str, subject: Automaton | int, names: Sequence[str], colours: Any, theme: str
) -> Key:
    count = subject if isinstance(subject, int) else subject.states
    if _is_map(colours):
        colours = colour_map(colours, count).tolist()
    names = names if isinstance(subject, int) else subject.about.names or names
    scheme = scheme_for(subject, theme, colours, names)
    return Key(field, scheme, names or [str(state) for state in range(count)])


def _is_map(colours: Any) -> bool:
    return isinstance(colours, str) or callable(colours)


class Fields:
    """Turns boards like the one given into shots, and notes the range of the values on the way."""

    def __init__(self, board: Any, automaton: Automaton | None, style: Style) -> None:
        self._names: Sequence[str] = getattr(board, "_fields", ())
        chosen = self._chosen(style.field)
        hints = {}
        with suppress(NameError):  # The text of an annotation may name a function's own class.
            hints = get_type_hints(type(board)) if self._names else {}
        self._fields = {}
        for name in chosen:
            colours, limits = (self._part(each, name) for each in (style.colours, style.limits))
            own = style._replace(field=name, colours=colours, limits=limits)
            index = self._names.index(name) if name else 0
            values = board[index] if name else board
            self._fields[index] = _Field(values.dtype, hints.get(name), automaton, own)

    @property
    def are_settled(self) -> bool:
        """Whether the keys are known before every board has been seen."""
        return all(field.is_settled for field in self._fields.values())

    def shot(self, board: Any, title: str = "") -> Shot:
        if getattr(board, "_fields", ()) != self._names:
            raise InputError("the frames must all have the same fields")
        arrays = board if self._names else [board]
        return [field.frame(arrays[index], title) for index, field in self._fields.items()]

    def keys(self) -> list[Key]:
        return [field.key() for field in self._fields.values()]

    def _chosen(self, field: Any) -> Sequence[str]:
        if field is None:
            return self._names or [""]
        chosen = list(field) if isinstance(field, Iterable) and not isinstance(field, str) else []
        for name in chosen or [field]:
            if not isinstance(name, str) or name not in self._names:
                known = f"its fields are {', '.join(self._names)}" if self._names else "it has none"
                raise InputError(f"the board has no field {quoted(name)}; {known}")
        return chosen or [field]

    def _part(self, option: Any, name: str) -> Any:
        """Return an option's value for one field, since it may be a dict by field."""
        if isinstance(option, Mapping) and any(each in self._names for each in option):
            self._chosen(option)
            return option.get(name)
        return option


class _Field:
    """One field's frames, and its range so far."""

    def __init__(
        self, dtype: np.dtype[Any], hint: Any, automaton: Automaton | None, style: Style
    ) -> None:
        self._style = style
        self._limits = None if style.limits is None else checked_limits(style.limits)
        self._low, self._high, self._whole = math.inf, -math.inf, dtype.kind != "f"
        self._has_gaps = False
        self._subject: Automaton | int = 0  # What gives the states, or 0 for numbers.
        self._names: Sequence[str] = ()
        self._is_guess = False
        if _is_map(style.colours):
            colour_map(style.colours)  # A wrong name is refused before a long run.
        if self._limits:
            return
        if names := member_names(hint):
            self._subject, self._names = len(names), names
        elif automaton and automaton.layout.states:
            self._subject = automaton
        elif dtype == np.bool_ and (style.field or automaton):
            self._subject, self._names = 2, ["False", "True"]
        elif not (style.field or automaton or _is_map(style.colours)):
            self._subject, self._is_guess = 256, True

    @property
    def is_settled(self) -> bool:
        return bool(self._limits or (self._subject and not self._is_guess))

    @property
    def _states(self) -> int:
        return self._subject if isinstance(self._subject, int) else self._subject.states

    def frame(self, values: NDArray[Any], title: str) -> Frame:
        """Return a frame that stays as it is, if the array is changed."""
        self._has_gaps |= values.ndim == 3
        if self._is_guess:
            with suppress(InputError):
                return self._frame_of_states(values, title)
            self._subject, self._is_guess = 0, False
        if self._subject:
            return self._frame_of_states(values, title)
        if values.dtype.kind not in "biuf":
            raise InputError(f"cells must be real numbers or Booleans, not {values.dtype.name}")
        self._note(values)
        sheet = _sheet(values.astype(float), np.nan) if values.ndim == 3 else values.copy()
        return Frame(sheet, None, Box(0, 0, *sheet.shape[::-1]), lambda: title)

    def _frame_of_states(self, values: NDArray[Any], title: str) -> Frame:
        states = checked_states(values, self._states)
        if self._is_guess:
            self._note(states)
        states = _sheet(states, self._states % 256) if states.ndim == 3 else states
        cells = Bitmap.from_states(states, max(int(states.max()), 1).bit_length())
        return Frame(cells, None, cells.box, lambda: title)

    def _note(self, values: NDArray[Any]) -> None:
        self._whole &= values.dtype.kind != "f"
        low, high = float(values.min()), float(values.max())
        if not math.isfinite(low + high):
            finite = values[np.isfinite(values)]
            low, high = float(finite.min(initial=math.inf)), float(finite.max(initial=-math.inf))
        self._low, self._high = min(self._low, low), max(self._high, high)

    def key(self) -> Key:
        name, colours, _, theme = self._style
        if not self._subject:
            seen = (self._low, self._high) if self._low <= self._high else (0, 1)
            low, high = self._limits or seen
            return Key(name, scale_for(low, high, self._whole, colours, theme_named(theme)))
        subject = max(int(self._high) + 1, 2) if self._is_guess else self._subject
        key = _states_key(name, subject, self._names, colours, theme)
        if self._has_gaps and isinstance(scheme := key.scheme, ColourScheme) and self._states < 256:
            states = np.vstack([scheme.states, np.array(scheme.theme.outside, np.uint8)])
            return key._replace(scheme=scheme._replace(states=states, tinted=True))
        return key


def extent_of(shape: Sequence[int]) -> Box:
    """Return the box of a board's frames."""
    *layers, height, width = shape
    if not layers:
        return Box(0, 0, width, height)
    columns = math.isqrt(layers[0] - 1) + 1
    return Box(0, 0, columns * (width + 1) - 1, ceil_div(layers[0], columns) * (height + 1) - 1)


def _sheet(solid: NDArray[Any], gap: float) -> NDArray[Any]:
    """Return a 3-D board's layers in reading order, with a line of the value `gap` between them."""
    depth, height, width = solid.shape
    columns = (extent_of(solid.shape).width + 1) // (width + 1)
    layers = np.pad(solid, [(0, -depth % columns), (0, 1), (0, 1)], constant_values=gap)
    rows = layers.reshape(-1, columns, height + 1, width + 1).swapaxes(1, 2)
    return rows.reshape(-1, columns * (width + 1))[:-1, :-1]
