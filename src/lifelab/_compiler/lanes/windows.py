"""Make wide sums cheap, through spare arrays that are filled before a sweep.

A window's term is computed once for each cell. A window of integers then becomes a few taps on
`running_sums`. One of floats must keep its precision, so it is taken a column at a time: columns
with equal weights are summed once, and rows with equal weights are added before any multiplying.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from lifelab._compiler.lanes.frame import Frame
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Element, Number
from lifelab._compiler.lanes.running_sums import ALONG_ROW, Taps, cheapest_taps
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Variable
from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import fits_word
from lifelab._rules.graph.nodes import HERE, Node, Offset, Op
from lifelab._rules.graph.sums import weighted_sum
from lifelab._rules.layout import Field, Layout

MOST_PRODUCTS = 400  # In a window of floats that is taken by columns.
_UNROLLED_TAPS = 48  # More are read from a list, in a loop.


class Filling(NamedTuple):
    """Some spare arrays, and what goes into them within a margin round the sweep's box."""

    arrays: dict[int, Node]
    margin: Offset
    loose: bool = False
    directions: tuple[Offset, ...] = ()  # The values are then summed along each of these.
    by_row: bool = False  # They are read only along a row, so one row of each is enough.


class Columns(NamedTuple):
    """A window's weights as a matrix, in which equal rows and equal columns stand once."""

    weights: Any  # [row, column]
    rows: list[list[Offset]]  # the offsets (0, dy, dz) of each
    columns: list[list[Offset]]  # and (dx, 0, 0)

    @classmethod
    def of(cls, window: Node) -> "Columns":
        offsets, weights = (each.items for each in window.data)
        rows, row_of = np.unique(offsets * (0, 1, 1), axis=0, return_inverse=True)
        columns, column_of = np.unique(offsets * (1, 0, 0), axis=0, return_inverse=True)
        matrix = np.zeros((len(rows), len(columns)))
        np.add.at(matrix, (row_of.ravel(), column_of.ravel()), weights)
        groups = []
        for axis, places in enumerate((rows, columns)):
            matrix, group_of = np.unique(matrix, axis=axis, return_inverse=True)
            members = (places[group_of.ravel() == group] for group in range(matrix.shape[axis]))
            groups.append([[*map(tuple, each.tolist())] for each in members])
        return cls(matrix, *groups)

    @property
    def products(self) -> int:
        return int(np.count_nonzero(self.weights)) + sum(map(len, self.rows + self.columns)) // 2


class Spares:
    """The spare arrays of a sweep, which are numbered on from its fields."""

    def __init__(self, fields: Sequence[Field], widths: Widths) -> None:
        self.fields, self._widths = list(fields), widths
        self.fillings: list[Filling] = []
        self.lanes: list[int] = []  # of each filling that has been written
        self._taps: dict[Node, tuple[int, Taps]] = {}
        self._instead = {node: self._planned(node) for node in widths.nodes if node.op is Op.WINDOW}

    def without_windows(self, roots: Sequence[Node]) -> list[Node]:
        """Return some nodes, with no windows but those that `window` writes."""
        return build.rewritten(roots, lambda node: self._instead.get(node, node))

    @property
    def sizes(self) -> tuple[tuple[int, bool], ...]:
        """For each spare array, the bytes of an item and whether it has only a row."""
        by_row = {number: each.by_row for each in self.fillings for number in each.arrays}
        return tuple((self.fields[each].dtype.itemsize, by_row[each]) for each in sorted(by_row))

    @property
    def row_terms(self) -> list[Node]:
        """What the spare rows hold at their left margin. They are filled while the sweep writes."""
        rows = (each for each in self.fillings if each.by_row)
        shifts = ((list(each.arrays.values()), (-each.margin[0], 0, 0)) for each in rows)
        return [term for terms, by in shifts for term in build.shifted(terms, by)]

    @property
    def cost(self) -> float:
        """Roughly the cycles that the fillings and the taps take for a cell."""
        taps = (taps.cost * self._widths.of(node).bits for node, (_, taps) in self._taps.items())
        return sum(taps) / 400 + sum(self._widths_of(each).cost() for each in self.fillings)

    def _widths_of(self, filling: Filling) -> Widths:
        terms = list(filling.arrays.values())
        return Widths(terms, (), self._widths.rounds_freely, strict=not filling.loose)

    def _spare(self, element: Element) -> int:
        self.fields.append(Field("spare", np.dtype(f"{element.kind}{element.bits // 8}")))
        return len(self.fields) - 1

    def _planned(self, window: Node) -> Node:
        (term,), (offsets, weights) = window.args, (each.items for each in window.data)
        element, loose = self._widths.of(window), self._widths.is_loose(window)
        margin = np.abs(offsets).max(axis=0)
        if window.kind is float and (columns := Columns.of(window)).products <= MOST_PRODUCTS:
            if term.op is Op.READ and self._widths.of(term) == element:
                source = term.data.number
            else:
                source = self._spare(element)
                self.fillings.append(Filling({source: term}, tuple(margin.tolist()), loose))
            return self._by_columns(columns, source, element, (int(margin[0]), 0, 0))
        if window.kind is int and (hole := _hole(offsets, weights)):
            filled = build.window(term, np.vstack([offsets, HERE]), np.append(weights, hole))
            if fits_word(filled):
                return build.subtract(self._planned(filled), build.multiply(term, hole))
        taps = cheapest_taps(offsets, weights) if window.kind is int else Taps((), offsets, weights)
        margin += np.abs([HERE, *taps.directions]).sum(axis=0)
        self._taps[window] = (spare := self._spare(element)), taps
        self.fillings.append(Filling({spare: term}, tuple(margin.tolist()), loose, taps.directions))
        return window

    def _by_columns(self, matrix: Columns, source: int, element: Element, margin: Offset) -> Node:
        def total(number: int, offsets: Sequence[Offset]) -> Node:
            return reduce(
                build.add, (build.read(Layout(tuple(self.fields)), number, at) for at in offsets)
            )

        rows = [total(source, offsets) for offsets in matrix.rows]
        arrays, parts = {}, []
        if len(rows) == 1 and matrix.rows[0] == [HERE]:
            sums = (total(source, offsets) for offsets in matrix.columns)
            return weighted_sum(list(zip(sums, matrix.weights[0].tolist(), strict=True)), float)
        for weights, offsets in zip(matrix.weights.T.tolist(), matrix.columns, strict=True):
            if any(weights):
                spare = self._spare(element)
                arrays[spare] = weighted_sum(list(zip(rows, weights, strict=True)), float)
                parts.append((total(spare, offsets), 1))
        self.fillings.append(Filling(arrays, margin, loose=True, by_row=True))
        return weighted_sum(parts, float)

    def fill_boxes(self, frame: Frame) -> None:
        """Write the loops that fill the spare arrays for one board."""
        for filling in (each for each in self.fillings if not each.by_row):
            ((number, term),), along = filling.arrays.items(), filling.directions.count(ALONG_ROW)
            place, element = frame.arguments.arrays[number], Element.of(self.fields[number].dtype)
            widths = self._widths_of(filling)
            self.lanes.append(lanes := widths.lanes(frame.code.target))
            zero = Number.constant(frame.code, 0, element, lanes)
            carries = [Variable(zero.value) for _ in range(along)]
            # Running totals may start from anything, as only their differences are used.
            for turn, direction in enumerate(filling.directions[along:] or [HERE]):
                expressions = frame.expressions(widths, lanes)
                with (
                    frame.each_row(expressions, filling.margin),
                    frame.each_vector(expressions, filling.margin[0]),
                ):
                    if turn:
                        values = Number.load(frame.cells(place, element), element, lanes)
                    else:
                        values = reduce(
                            _running, carries, expressions[term].to(element).spread(lanes)
                        )
                    if direction != HERE:
                        before = frame.cells(place, element, [-step for step in direction])
                        values += Number.load(before, element, lanes)
                    values.store(frame.cells(place, element))

    def fill_rows(self, frame: Frame) -> None:
        """Write the loops that fill the spare rows, which stay in the nearest cache."""
        for filling in (each for each in self.fillings if each.by_row):
            widths, places = self._widths_of(filling), frame.arguments.arrays
            frame.single_rows.update(places[number] for number in filling.arrays)
            self.lanes.append(lanes := widths.lanes(frame.code.target))
            with frame.each_vector(
                expressions := frame.expressions(widths, lanes), filling.margin[0]
            ):
                for number, term in filling.arrays.items():
                    values = expressions.stored(term, self.fields[number])
                    values.store(frame.cells(places[number], values.element))

    def window(self, frame: Frame, window: Node) -> Number:
        """Write the sum of a window's taps."""
        code, (number, taps) = frame.code, self._taps[window]
        element, place = self._widths.of(window), frame.arguments.arrays[number]
        zero = Number.constant(code, 0, element, frame.lanes)

        def tap(offset: Sequence[Any]) -> Number:
            return Number.load(frame.cells(place, element, offset), element, frame.lanes)

        if len(taps.weights) <= _UNROLLED_TAPS:
            pairs = zip(taps.offsets.tolist(), taps.weights.tolist(), strict=True)
            return sum((tap(offset) * weight for offset, weight in pairs), zero)
        total, heavy = Variable(zero.value), ~np.isin(taps.weights, (-1, 0, 1))
        for sign, chosen in (1, taps.weights == 1), (-1, taps.weights == -1), (0, heavy):
            offsets, weights = code.table(taps.offsets[chosen]), code.table(taps.weights[chosen])
            with code.loop(int(chosen.sum())) as row:
                weight = Number.load(weights + row, DOUBLE if element.kind == "f" else LONG)
                values = tap([offsets[row * 3 + axis] for axis in range(3)])
                total.value = (
                    zero.with_ir(total.value.ir) + values * (sign or weight.to(element))
                ).value
        return zero.with_ir(total.value.ir)


def _hole(offsets: Any, weights: Any) -> int:
    """Return the weight on each side of a window's middle, if the cell itself is left out.

    Running sums take three taps fewer when it is in.
    """
    steps = np.abs(offsets).sum(axis=1)
    beside = set(weights[steps == 1].tolist())
    return beside.pop() if len(beside) == 1 and steps.all() and len(weights) > _UNROLLED_TAPS else 0


def _running(values: Number, carry: Variable) -> Number:
    """Return the running totals along some lanes, going on from those of the vector before."""
    lanes, zero = values.lanes, values.like(0)
    for distance in (1 << power for power in range(lanes.bit_length() - 1)):
        values += zero.shuffle(range(lanes - distance, 2 * lanes - distance), values)
    before = values.with_ir(carry.value.ir)
    carry.value = (before + values.shuffle([lanes - 1] * lanes)).value
    return values + before
