"""A still as the flat sheet of cells that the page shows and draws on.

A Pattern is one already. Of arrays the page chooses a field and a layer, and under a 1-D rule the
sheet is a space-time diagram, with the present as its last row.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box, Cells
from lifelab._cells.algebra import cropped
from lifelab._cells.grids import holds
from lifelab._errors import InputError
from lifelab._pattern import Pattern, cells_of
from lifelab._pictures.palette import ColourScheme, scheme_for, theme_named
from lifelab._pictures.scales import checked_limits, scale_for
from lifelab._pictures.viewport import Viewport
from lifelab._rules import Automaton, automaton_of
from lifelab._rules.about import member_names
from lifelab._simulation import Snapshot
from lifelab._view.browser import pictures
from lifelab._view.browser.drawing import Stroke, drawn, painted
from lifelab._view.browser.requests import JsonObject
from lifelab._view.stills import (
    Still,
    arrays_of,
    bitmap_of,
    diagram_rows,
    fields_of,
    states_in,
    with_arrays,
)
from lifelab._view.timeline import Moment


def sheet_of(moment: Moment, request: JsonObject) -> "Sheet":
    """Return the sheet that a request asks for. A choice that the board lacks is passed over."""
    theme = "dark" if request.get("dark") else "light"
    if isinstance(moment.shown, Pattern):
        return PatternSheet(moment.shown, theme)
    return ArraySheet(moment.shown, moment, request, theme)


class PatternSheet:
    field = 0

    def __init__(self, pattern: Pattern, theme: str) -> None:
        self._pattern, self.theme, grid = pattern, theme, pattern.rule.grid
        self.box, self.states = pattern.bounding_box, pattern.rule.states
        self.grid = grid and Box(grid.left, grid.top, grid.width, grid.height)
        self.wraps = grid is not None and grid.kind != "P"
        self.area = grid.width * grid.height if grid else 0

    @property
    def facts(self) -> JsonObject:
        return {"inverted": bool(self._pattern.background), "arrays": None}

    @property
    def scheme(self) -> ColourScheme:
        return scheme_for(automaton_of(self._pattern.rule), self.theme)

    @property
    def names(self) -> Sequence[str]:
        return _state_names(automaton_of(self._pattern.rule), 0)

    @property
    def followed(self) -> Box | None:
        """The box to keep in view. That of a small pattern across a seam runs past the edge."""
        if not (self.box and self.grid and self.wraps):
            return self.box
        cells, box, edges = cells_of(self._pattern), self.box, list(self.box)
        for axis, side in enumerate(self.grid[2:]):
            if side and 4 * box[axis + 2] > 3 * side:
                near, far = (cropped(cells, half).bounding_box for half in _halves(box, axis))
                assert near
                assert far
                if 4 * (span := near[axis] + near[axis + 2] + side - far[axis]) < side:
                    edges[axis], edges[axis + 2] = far[axis], span
        return Box(*edges)

    def picture(self, view: Viewport) -> pictures.Picture:
        return self.picture_of(cells_of(self._pattern), automaton_of(self._pattern.rule), view)

    def picture_of(self, cells: Cells, automaton: Automaton, view: Viewport) -> pictures.Picture:
        scheme = scheme_for(automaton, self.theme)
        return pictures.of_states(cells, scheme, view, sparse=automaton.keeps_empty)

    def reading(self, x: int, y: int) -> list[str]:
        cell, grid = Box(x, y, 1, 1), self._pattern.rule.grid
        if grid and not holds(grid, cell):
            return []
        return [self.names[cells_of(self._pattern).bitmap(cell).to_states().item()]]

    def drawn(self, stroke: Stroke) -> Still | None:
        after = drawn(self._pattern, stroke)
        return None if after == self._pattern else after


class ArraySheet:
    """A layer is a slice of a 3-D board, or one board of a stack."""

    def __init__(self, snapshot: Snapshot, moment: Moment, request: JsonObject, theme: str) -> None:
        self._snapshot, self._trail, self.theme = snapshot, moment.trail, theme
        self._automaton, self._fields = automaton_of(snapshot.rule), fields_of(snapshot)
        names = [field.name for field in self._fields]
        chosen = next(it for it in (request.get("field"), moment.field, names[0]) if it in names)
        self.field = names.index(chosen)
        self.states = states_in(self._fields[self.field])
        self._limits = request.get("limits") and checked_limits(request["limits"])

        shape, self._rows = arrays_of(snapshot)[0].shape, diagram_rows(snapshot)
        self._shape = (1, shape[-1]) if self._rows else shape[-2:]
        self.area = math.prod(shape)
        self._layers = self.area // math.prod(self._shape)
        middle = shape[-3] // 2 if snapshot.rule.dimensions == 3 else 0
        layer = request.get("layer")
        self._layer = layer if isinstance(layer, int) and 0 <= layer < self._layers else middle
        self.box = self.grid = self.followed = Box(0, 0, shape[-1], self._rows or shape[-2])
        grid = snapshot.rule.grid
        self.wraps = grid.kind != "P" if grid else snapshot.boundary in (None, "wrap")

    @property
    def facts(self) -> JsonObject:
        is_record = self._automaton.layout.record is not None
        arrays = {
            "fields": [field.name for field in self._fields] if is_record else [],
            "field": self.field,
            "layers": self._layers,
            "layer": self._layer,
            "dimensions": self._automaton.dimensions,
        }
        return {"inverted": False, "arrays": arrays}

    @property
    def scheme(self) -> ColourScheme:
        return scheme_for(self._automaton if self._automaton.states else self.states, self.theme)

    @property
    def names(self) -> Sequence[str]:
        return _state_names(self._automaton, self.field)

    def picture(self, view: Viewport) -> pictures.Picture:
        field, values = self._fields[self.field], self._values
        if self.states:
            cells = bitmap_of(values, field)
            return pictures.of_states(cells, self.scheme, view, sparse=False)
        whole = values if self._rows else arrays_of(self._snapshot)[self.field]  # Every layer.
        low, high = self._limits or (float(whole.min()), float(whole.max()))
        scale = scale_for(low, high, field.kind is int, None, theme_named(self.theme))
        header, payload = pictures.of_numbers(values, scale, view)
        if len(scale.colours) == 256:
            low, high = scale.low, scale.high
        return header | {"scale": {"low": low, "high": high, "count": len(scale.colours)}}, payload

    def reading(self, x: int, y: int) -> list[str]:
        """Return a cell's values, after its generation in a diagram."""
        stills: Sequence[Any] = [*self._trail, self._snapshot]
        height = len(stills) if self._rows else self.box.height
        if not (0 <= x < self.box.width and 0 <= y < height):
            return []
        still, y = (stills[y], 0) if self._rows else (self._snapshot, y)
        texts = [f"generation {still.generation:,}"] if self._rows else []
        for index, (field, array) in enumerate(zip(self._fields, arrays_of(still), strict=True)):
            value = self._layer_of(array)[y, x].item()
            if states_in(field):
                value = _state_names(self._automaton, index)[value]
            text = f"{value:.6g}" if isinstance(value, float) else str(value)
            texts.append(f"{field.name} {text}" if self._automaton.layout.record else text)
        return texts

    def drawn(self, stroke: Stroke) -> Still | None:
        """Return the board with a stroke on it. On a diagram, it falls on the present row."""
        arrays, field = list(arrays_of(self._snapshot)), self._fields[self.field]
        low, high = field.limits
        if not low <= stroke.value <= high or (field.kind is not float and stroke.value % 1):
            kind = "numbers" if field.kind is float else "whole numbers"
            raise InputError(f"{field.name} holds {kind} from {low:g} to {high:g}")
        if self._rows:
            stroke = stroke._replace(y=0, offsets=[(dx, 0) for dx, _ in stroke.offsets])
        arrays[self.field] = arrays[self.field].copy()
        changed = painted(self._layer_of(arrays[self.field]), stroke)
        return with_arrays(self._snapshot, arrays) if changed else None

    @cached_property
    def _values(self) -> NDArray[Any]:
        stills: Sequence[Any] = [*self._trail, self._snapshot]
        parts = [self._layer_of(arrays_of(still)[self.field]) for still in stills]
        return np.concatenate(parts) if self._rows else parts[0]

    def _layer_of(self, array: NDArray[Any]) -> NDArray[Any]:
        layer: NDArray[Any] = array.reshape(-1, *self._shape)[self._layer]
        return layer


Sheet = PatternSheet | ArraySheet


def _state_names(automaton: Automaton, index: int) -> Sequence[str]:
    field, record = automaton.layout.fields[index], automaton.layout.record
    if field.kind is bool:
        return ["False", "True"]
    if record:
        return member_names(get_type_hints(record)[field.name])
    if automaton.about.names:
        return automaton.about.names
    if field.states == 2 or (automaton.overlay and automaton.overlay.family == "Generations"):
        return ["dead", "alive", *(f"dying {age}" for age in range(1, field.states - 1))]
    return [f"state {state}" for state in range(field.states)]


def _halves(box: Box, axis: int) -> tuple[Box, Box]:
    near, far = list(box), list(box)
    near[axis + 2] //= 2
    far[axis] += near[axis + 2]
    far[axis + 2] -= near[axis + 2]
    return Box(*near), Box(*far)
