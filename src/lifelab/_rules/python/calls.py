"""Call a rule's function on plain values: the results that compiled code must match."""

import math
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, quoted
from lifelab._rules.graph.nodes import DRAW_BITS
from lifelab._rules.layout import Field
from lifelab._rules.program import Caller, Cases, Update
from lifelab._rules.python.capture import ByValue, Capture
from lifelab._rules.python.changing import is_own, refusing
from lifelab._rules.python.options import Options
from lifelab._rules.python.random import Random

WRITE_ADVICE = 'a rule writes to its neighbours only under update="asynchronous"'

_SHOWN = 48  # Numbers, of the neighbours in a message.
_MOST_REMEMBERED = 1 << 22  # Bytes of neighbourhoods.
_SWAPPED = "the cell comes first, as in def rule(state, neighbours)"
_LACKS = "'(tuple|list)' object has no attribute"
_CURES = {  # For what Python says of a first try.
    "'tuple' object does not support item assignment": WRITE_ADVICE,
    f"{_LACKS} '(sum|max|min|any|all)'": r"write \2(neighbours)",
    f"{_LACKS} '(mean|std|reshape|dot)'": r"write np.array(neighbours).\2",
    rf"{_LACKS} '(\w+)'": r"for a field, write [n.\2 for n in neighbours]",
    "'(int|float)' object (is not (iterable|subscriptable)|has no attribute 'count')": _SWAPPED,
    "argument of type '(int|float)' is not": _SWAPPED,
    "can't set attribute": "return a new cell, as cell._replace makes one",
}


class _UnfitError(Exception):
    """A result cannot be stored. The arguments say what it is, and the cure."""


@dataclass(frozen=True, eq=False)
class Calls:
    """A private copy of a function, with all its parameters but the floats that are left open."""

    name: str
    function: Callable[..., object]
    options: Options
    extras: tuple[str, ...]  # Which of random, position and generation it takes.
    floats: tuple[str, ...]
    check_unchanged: Callable[[], None]

    @property
    def draws(self) -> bool:
        return "random" in self.extras

    def results(self, cases: Cases) -> list[NDArray[Any]]:
        """Return each field as [case, cell], or say what goes wrong in the first bad case."""
        count = len(cases.cells[0])
        with refusing(self.name):
            try:
                found = self._all_at_once(cases)
            except Exception:
                found = None
            if found is None:
                call = partial(self.checked, cases.generation, cases.parameters, cases.where)
                cells = (
                    zip(*(f[i].tolist() for f in cases.cells), strict=True) for i in range(count)
                )
                rows = [
                    call(list(each), tuple(cases.positions[i].tolist()), partial(cases.draw, i))
                    for i, each in enumerate(cells)
                ]
                fields = enumerate(self.options.layout.fields)
                found = [
                    np.array([[c[f] for c in row] for row in rows], t.dtype) for f, t in fields
                ]
            self.check_unchanged()
        return found

    def caller(self, generation: int, parameters: Mapping[str, float], where: str) -> Caller:
        """Return what takes one asynchronous turn, and lists the cells to write."""

        def turn(cells: Any, position: Any, draw: Any) -> list[tuple[int, Any]]:
            own, *others = self.checked(generation, parameters, where, cells, position, draw)
            return [*((i, new) for i, new in enumerate(others, 1) if new != cells[i]), (0, own)]

        return turn

    def checked(
        self,
        generation: int | None,
        parameters: Mapping[str, float],
        where: str,
        cells: Sequence[Sequence[Any]],
        position: tuple[int, ...],
        draw: Callable[[int], int],
    ) -> list[Sequence[Any]]:
        """Return the fields of each cell that one call gives. The generation is None in a trial."""

        def call(random: Random) -> list[Any]:
            extras = {"random": random, "position": position, "generation": generation or 0}
            named = {name: parameters[name] for name in self.floats}
            return self._call(seen, **named, **{name: extras[name] for name in self.extras})

        seen, random = [*map(self._cell, cells)], Random(draw)
        try:
            results = call(random)
            return [
                cells[place] if place < len(seen) and cell is seen[place] else self._stored(cell)
                for place, cell in enumerate(results)
            ]
        except _UnfitError as error:
            (what, cure), cause = error.args, None
            line = _last_line(partial(call, Random(draw)))
            wrong = f"returns {what}{f' on line {line}' if line else ''}; {cure}"
        except Exception as error:
            wrong, cause = _raised(error), error
        except BaseException:
            with refusing(self.name):
                raise
        place = f"in generation {generation}, at {_place(position)}{where}, "
        case = self._case(seen, [*map(draw, range(min(random.drawn, 8)))])
        message = f"{place if generation is not None else ''}{case} the rule {self.name} {wrong}"
        raise InputError(message) from cause

    def _call(self, cells: Sequence[Any], /, **named: Any) -> list[Any]:
        """Return the new cells: one, a block, or the cell and its neighbours."""
        update = self.options.update
        if update is Update.BLOCKS:
            block = self.function(tuple(cells), **named)
            return _items(block, len(cells), f"a block has {len(cells)} cells")
        if update is not Update.ASYNCHRONOUS:
            return [self.function(cells[0], tuple(cells[1:]), **named)]
        neighbours = list(cells[1:])
        own = self.function(cells[0], neighbours, **named)
        if len(neighbours) != len(cells) - 1:
            raise _UnfitError(f"with {len(neighbours)} neighbours", "that list keeps its length")
        return [own, *neighbours]

    @cached_property
    def _members(self) -> list[Any]:
        """For each field of an enumeration, an array of its members, and else None."""
        pairs = zip(self.options.types, self.options.layout.fields, strict=True)
        return [
            None if kind is field.kind else np.fromiter(map(kind, range(field.states)), object)
            for kind, field in pairs
        ]

    def _cell(self, values: Sequence[Any]) -> Any:
        pairs = zip(self._members, values, strict=True)
        return self.options.layout.joined(
            [v if members is None else members[v] for members, v in pairs]
        )

    def _stored(self, cell: Any) -> tuple[Any, ...]:
        layout = self.options.layout
        if not layout.record:
            return (_fitted(cell, layout.fields[0], ""),)
        cure = f"a cell is a {layout.record.__name__}, with {len(layout.fields)} fields"
        pairs = zip(_items(cell, len(layout.fields), cure), layout.fields, strict=True)
        return tuple([_fitted(value, field, f" for {field.name}") for value, field in pairs])

    def _all_at_once(self, cases: Cases) -> list[NDArray[Any]] | None:
        """Return the results with no Python between the calls, unless some need a closer look."""
        options, count = self.options, len(cases.cells[0])
        named: dict[str, Any] = {name: cases.parameters[name] for name in self.floats}
        if "generation" in self.extras:
            named["generation"] = cases.generation
        varying: dict[str, Iterable[Any]] = {}
        if self.draws:
            varying["random"] = (Random(partial(cases.draw, case)) for case in range(count))
        if "position" in self.extras:
            varying["position"] = map(tuple, cases.positions.tolist())
        function: Any = self._call
        arguments = [self._seen(cases.cells, slice(None))]
        if alone := options.update in (Update.SYNCHRONOUS, Update.CHECKERBOARD):
            function = self._remembering
            own = self._flat([field[:, 0] for field in cases.cells])
            arguments = [own, self._seen(cases.cells, slice(1, None))]
        function = partial(function, **named) if named else function
        if list(varying) == ["random"] and alone:
            rows = zip(*arguments, varying["random"], strict=True)
            found = [function(cell, others, random=random) for cell, others, random in rows]
        elif varying:
            rows = zip(zip(*arguments, strict=True), *varying.values(), strict=True)
            found = [function(*given, **dict(zip(varying, own))) for given, *own in rows]  # noqa: B905
        else:
            found = list(map(function, *arguments))
        cells = found if alone else [cell for row in found for cell in row]
        columns = zip(*cells, strict=True) if options.layout.record else [cells]
        arrays = [_array(*each) for each in zip(columns, options.layout.fields, strict=True)]
        return None if any(a is None for a in arrays) else [a.reshape(count, -1) for a in arrays]

    @cached_property
    def _remembering(self) -> Callable[..., object]:
        """The function, which is not asked twice about the same few states."""
        if self.extras or not self.options.layout.states:
            return self.function
        return lru_cache(_MOST_REMEMBERED // (8 * len(self.options.cells) + 200))(self.function)

    def _flat(self, fields: Sequence[NDArray[Any]]) -> Iterator[Any]:
        """Yield some cells as the function sees them."""
        pairs = zip(self._members, fields, strict=True)
        lists: list[list[Any]] = [
            (f if members is None else members[f]).ravel().tolist() for members, f in pairs
        ]
        if record := self.options.layout.record:
            return map(tuple.__new__, repeat(record), zip(*lists, strict=True))
        return iter(lists[0])

    def _seen(self, fields: Sequence[NDArray[Any]], which: slice) -> Iterator[tuple[Any, ...]]:
        """Yield a tuple of some of its cells for each case."""
        count, size = fields[0][:, which].shape
        cells = self._flat([field[:, which] for field in fields])
        return zip(*[cells] * size, strict=True) if size else repeat((), count)

    def _case(self, cells: Sequence[Any], draws: Sequence[int]) -> str:
        is_block, fields = self.options.update is Update.BLOCKS, len(self.options.layout.fields)
        rest = cells if is_block else cells[1:]
        shown = [*map(_shown, rest[: _SHOWN // fields**2 or 1])]
        shown += ["..."] * (len(shown) < len(rest))
        first = "the block" if is_block else f"state {_shown(cells[0])} and neighbours"
        text = f"with {first} ({', '.join(shown)}),"
        if draws:
            text += f" after drawing {', '.join(f'{n / (1 << DRAW_BITS):.10g}' for n in draws)},"
        return text

    def __reduce__(self) -> tuple[object, ...]:
        parts = self.name, self.function, self.options, self.extras, self.floats
        return _unpickled, (ByValue(parts),)


def _unpickled(parts: Any) -> Calls:
    name, function, *rest = parts
    capture = Capture()
    return Calls(name, capture.copy(function), *rest, capture.guard())  # type: ignore[call-arg]


def _array(values: Sequence[Any], field: Field) -> Any:
    """Return some results as an array of a field's type, if it is plain that they all fit."""
    array, (low, high) = np.array(values), field.limits
    if array.ndim != 1 or array.dtype.kind not in ("biuf" if field.kind is float else "biu"):
        return None
    fits = low <= array.min().item() and array.max().item() <= high
    return array.astype(field.dtype) if fits else None


def _items(value: Any, count: int, cure: str) -> list[Any]:
    items = list(value) if isinstance(value, Iterable) else []
    if len(items) != count:
        raise _UnfitError(quoted(value), "is a return missing?" if value is None else cure)
    return items


def _fitted(value: Any, field: Field, which: str) -> Any:
    """Return a result as its field holds it."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        if getattr(value, "mask", False):
            raise _UnfitError(f"a masked value{which}", "use the array's filled() method")
        value = value.item()
    low, high = field.limits
    is_real = type(value) in (int, float, bool) or isinstance(value, Real)
    if is_real and low <= value <= high and (field.kind is float or value % 1 == 0):
        return field.kind(value)
    if value is None:
        cure = "is a return missing?"
    elif field.kind is float and is_real:
        why = "is too large for it" if abs(value) < math.inf else "has blown up"
        cure = f"a {field.dtype.name} must stay finite, and this {why}"
    elif field.states and not which:
        more = is_real and value % 1 == 0 and high < value
        option = f"states={int(value) + 1}" if more and value < 256 else "states=int"
        other = option if more else "states=int" if is_real and value % 1 == 0 else "states=float"
        cure = f"the states are 0 to {high}" + (f", unless you give {other}" if is_real else "")
    elif field.kind is int:
        cure = (
            f"{'it' if field.states else field.dtype.name} holds whole numbers from {low} to {high}"
        )
    else:
        cure = "it must be True or False" if field.kind is bool else "it must be a number"
    raise _UnfitError(quoted(value) + which, cure)


def _raised(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if not is_own(each.filename)]
    lines = [each.lineno for each in own if each.filename == own[0].filename]
    cause = " ".join(
        f"{type(error).__name__}{f' on line {lines[-1]}' if lines else ''}: {error}".split()
    )
    cures = (
        found.expand(cure) for said, cure in _CURES.items() if (found := re.search(said, cause))
    )
    return "; ".join([f"raises {cause}", *[*cures][:1]])


def _last_line(call: Callable[[], object]) -> int:
    """Return the line at which the user's function returns."""
    lines, before = [0], sys.getprofile()

    def note(frame: Any, event: str, _: object) -> None:
        if event == "return" and frame.f_back.f_code.co_name == "_call":
            lines.extend([] if is_own(frame.f_code.co_filename) else [frame.f_lineno])

    if before is None:  # Another profiler could not be put back.
        sys.setprofile(note)
        try:
            call()
        except _UnfitError:
            pass
        finally:
            sys.setprofile(None)
    return lines[-1]


def _place(position: Sequence[int]) -> str:
    return ", ".join(f"{axis}={at}" for axis, at in zip("xyz", position, strict=False))


def _shown(cell: Any) -> str:
    if isinstance(cell, tuple):
        pairs = zip(cell._fields, map(_shown, cell), strict=True)  # type: ignore[attr-defined]
        return f"({', '.join(map('='.join, pairs))})"
    return f"{cell:.6g}" if type(cell) is float else getattr(cell, "name", None) or str(cell)
