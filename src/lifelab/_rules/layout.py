"""What a cell holds: one value, or a record of named fields."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np


class Field(NamedTuple):
    """One value of a cell, and so one array of a board."""

    name: str  # "state", unless the cell is a record
    dtype: np.dtype[Any]
    states: int = 0  # If it holds one of a number of states, as uint8: that number.

    @property
    def kind(self) -> type:
        """What a rule's function sees: bool, int or float."""
        return {"b": bool, "f": float}.get(self.dtype.kind, int)

    @property
    def limits(self) -> tuple[Any, Any]:
        """The least and the greatest value that fit."""
        return (0, self.states - 1) if self.states else _limits(self.dtype)


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


@dataclass(frozen=True)
class Layout:
    """The fields of a cell. A class that is defined again, with the same fields, is the same."""

    fields: tuple[Field, ...]
    record: Any = field(default=None, compare=False, repr=False)  # the user's NamedTuple class

    @classmethod
    def counted(cls, states: int) -> "Layout":
        """Return the layout of a cell that is in one of some states."""
        return cls((Field("state", np.dtype(np.uint8), states),))

    @property
    def states(self) -> int:
        """The number of states if the cell is just one of those, as a Pattern's is, or else 0."""
        return 0 if self.record else self.fields[0].states

    @property
    def has_floats(self) -> bool:
        """Whether results need agree with plain calls only up to rounding."""
        return any(each.kind is float for each in self.fields)

    def __str__(self) -> str:
        kinds = [str(each.states or each.dtype) for each in self.fields]
        named = (f"{each.name}: {kind}" for each, kind in zip(self.fields, kinds, strict=True))
        return f"({', '.join(named)})" if self.record else kinds[0]

    def __reduce__(self) -> tuple[object, ...]:
        from lifelab._rules.python.capture import ByValue

        return Layout, (self.fields, self.record and ByValue(self.record))

    def joined(self, values: Any) -> Any:
        """Return a cell or a board in the user's form, given a value or an array for each field."""
        return self.record(*values) if self.record else values[0]
