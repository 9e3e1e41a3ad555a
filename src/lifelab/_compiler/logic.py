"""Turn any diagram into three-input gates on bit planes.

A sum is added up by full adders, a binary digit a signal. A branch is then a choice among its
children's signals by those digits. Equal gates are made once, constants vanish, and a gate takes
in the gates that feed it while three inputs are enough.

Where several rows of a neighbourhood are alike, a kernel may add up such a row once for every cell
beforehand. The digits of those totals are *shared*, and a step reads them as inputs.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple, TypeVar

from lifelab._compiler.gates import (
    MAJORITY,
    PARITY,
    SELECT,
    A,
    Apply,
    B,
    C,
    Gate,
    apply_to_integers,
)
from lifelab._rules.diagram import SECOND_IN_BLOCK, Branch, Diagram, Draw, Offset, Parity, Sum

T = TypeVar("T")

NO, YES = 0, 1  # The constant signals.
_MOST_GATES = 700  # Beyond this, bytes are faster and quicker to compile.
_MOST_ATTEMPTS = 6000  # Gates made on the way, whether or not they are kept.
_WIDEST_SUM = 1 << 12
_GATES_PER_BOUND = 16  # What comparing a draw costs.


class Bit(NamedTuple):
    """An input: one binary digit of one cell's state."""

    offset: Offset
    plane: int


class Shared(NamedTuple):
    """An input: one of the shared digits, of the cell in another row or layer."""

    number: int
    row: tuple[int, int]  # (dy, dz)


class Below(NamedTuple):
    """An input: whether a draw is below a bound."""

    draw: Draw
    bound: int  # Its number, in a diagram `with_bounds_numbered`.


_Addend = tuple[int, tuple[int, ...]]  # A cell of a row: its dx, and what each state adds.


class _TooManyGatesError(Exception):
    pass


class Logic:
    """The gates of one step. A signal is an index into `sources`: a Gate, or an input."""

    def __init__(self, diagram: Diagram, *, sharing: bool) -> None:
        self._sharing, self._in_blocks = sharing, diagram.in_blocks
        self.shared: list[int] = []
        self.planes = (diagram.states - 1).bit_length()
        self.sources: list[Hashable] = [Gate(0, NO, NO, NO), Gate(255, NO, NO, NO)]
        self._signals: dict[Hashable, int] = {}
        self._sums: dict[Sum, list[int]] = {}
        self._attempts = 0
        nodes = [[state >> p & 1 for p in range(self.planes)] for state in range(diagram.states)]
        for branch in diagram.branches:
            nodes.append(self._branch(branch, nodes, diagram.states))
        self.outputs = nodes[diagram.root]
        self.needs = self._needs(diagram)  # Where each comparison of a draw may matter.
        cone = self.cone([*self.outputs, *self.needs.values(), *self.shared])
        gates = sum(isinstance(self.sources[signal], Gate) for signal in cone)
        self.size = gates + _GATES_PER_BOUND * len(self.needs)
        self.inputs = len(cone) - gates

    def cone(self, signals: Iterable[int]) -> list[int]:
        """Return some signals with all that they depend on, in an order to compute them."""
        needed = set(signals)
        for signal in range(max(needed), YES, -1):
            if signal in needed and isinstance(source := self.sources[signal], Gate):
                needed.update(source[1:])
        return sorted(needed)

    def evaluate(
        self,
        signals: Sequence[int],
        apply: Apply[T],
        read: Callable[[Hashable], T],
        known: dict[int, T],
    ) -> list[T]:
        """Return the values of some signals. `known` starts with NO and YES, and grows."""
        for signal in self.cone(signals):
            if signal not in known:
                source = self.sources[signal]
                if isinstance(source, Gate):
                    known[signal] = apply(source.table, *(known[i] for i in source[1:]))
                else:
                    known[signal] = read(source)
        return [known[signal] for signal in signals]

    def _branch(self, branch: Branch, nodes: list[list[int]], states: int) -> list[int]:
        """Return the planes of the state that a branch leads to."""
        test, kinds = branch.test, dict.fromkeys(branch.children)
        if (
            not isinstance(test, Draw)
            and len(kinds) > 2
            and (_is_lone(test) or max(kinds) < states)
        ):
            digits, children = self._cases(branch)
            by_plane = zip(*(nodes[child] for child in children), strict=True)
            return [self._choice(digits, signals) for signals in by_plane]
        *earlier, (_, last) = self._conditions(branch)
        planes = nodes[last]
        for condition, child in reversed(earlier):
            planes = [
                self._gate(SELECT, condition, *pair)
                for pair in zip(nodes[child], planes, strict=True)
            ]
        return planes

    def _conditions(self, branch: Branch) -> list[tuple[int, int]]:
        """Return (signal, child) pairs. The first whose signal is set is the way to go."""
        test, bounds, children = branch
        if isinstance(test, Draw):
            signals = [self._signal(Below(test, bound)) for bound in bounds]
            return list(zip([*signals, YES], children, strict=True))
        digits, cases = self._cases(branch)
        *earlier, last = dict.fromkeys(children)
        ways = [
            (self._choice(digits, [int(c == child) for c in cases]), child) for child in earlier
        ]
        return [*ways, (YES, last)]

    def _cases(self, branch: Branch) -> tuple[list[int], list[int]]:
        """Return the digits of a number, and the child for each value of that number."""
        test = branch.test
        if not isinstance(test, Sum):
            return [self._signal(test)], list(branch.children)
        if test.size == 1:
            offset, values = next(test.cells())
            return self._cell(offset), branch.children_at(values).tolist()
        if test not in self._sums:
            self._sums[test] = self._added(test)
        return self._sums[test], branch.children_at(range(test.low, test.high + 1)).tolist()

    def _added(self, test: Sum) -> list[int]:
        """Return the digits of a sum, less its lowest value."""
        if test.size > _MOST_ATTEMPTS or test.high - test.low > _WIDEST_SUM:
            raise _TooManyGatesError
        cells: defaultdict[tuple[int, int], list[_Addend]] = defaultdict(list)
        for (dx, dy, dz), values in sorted(test.cells(), key=lambda cell: cell[0][::-1]):
            cells[dy, dz].append((dx, tuple((values - values.min()).tolist())))
        rows: defaultdict[tuple[_Addend, ...], list[tuple[int, int]]] = defaultdict(list)
        for row, addends in cells.items():
            rows[tuple(addends)].append(row)
        digits = (self._row_digits(addends, alike) for addends, alike in rows.items())
        return self._total(chain.from_iterable(digits), test.high - test.low)

    def _row_digits(
        self, addends: Sequence[_Addend], rows: list[tuple[int, int]]
    ) -> Iterator[tuple[int, int]]:
        """Yield each (place, signal) that some alike rows add to a sum."""
        if self._sharing and len(rows) > 1 and len(addends) > 2:
            most = sum(max(values) for _, values in addends)
            first, digits = len(self.shared), self._total(self._row_digits(addends, [(0, 0)]), most)
            self.shared += digits
            for row, place in product(rows, range(len(digits))):
                yield place, self._signal(Shared(first + place, row))
            return
        for row, (dx, values) in product(rows, addends):
            for place in range(max(values).bit_length()):
                yield place, self._choice(self._cell((dx, *row)), [v >> place & 1 for v in values])

    def _total(self, digits: Iterable[tuple[int, int]], most: int) -> list[int]:
        """Return the digits of the total of some (place, signal), which is at most `most`."""
        columns: list[list[int]] = [[] for _ in range(most.bit_length())]

        def add(digit: int, signal: int) -> None:
            if signal != NO and digit < len(columns):
                columns[digit].append(signal)
                if len(columns[digit]) == 3:
                    carry = self._gate(MAJORITY, *columns[digit])
                    columns[digit] = [self._gate(PARITY, *columns[digit])]
                    add(digit + 1, carry)

        for digit, signal in digits:
            add(digit, signal)
        for digit in range(len(columns)):
            first, second, *_ = *columns[digit], NO, NO
            columns[digit] = [self._gate(PARITY, first, second, NO)]
            add(digit + 1, self._gate(MAJORITY, first, second, NO))
        return [column[0] for column in columns]

    def _needs(self, diagram: Diagram) -> dict[Below, int]:
        """Return, for each comparison, the cells that might reach it whatever they draw."""
        leads_to_draw: set[int] = set()
        for node, branch in diagram.nodes():
            if isinstance(branch.test, Draw) or leads_to_draw.intersection(branch.children):
                leads_to_draw.add(node)
        reached, needs = {diagram.root: YES}, dict[Below, int]()
        for node, branch in reversed(diagram.nodes()):
            if node not in leads_to_draw:
                continue
            left = reached[node]
            if isinstance(branch.test, Draw):
                for below in (Below(branch.test, bound) for bound in branch.bounds):
                    needs[below] = self._gate(A | B, needs.get(below, NO), left, NO)
            for condition, child in self._conditions(branch):
                if isinstance(branch.test, Draw):
                    reached[child] = self._gate(A | B, reached.get(child, NO), left, NO)
                else:
                    reached[child] = self._gate(A | B & C, reached.get(child, NO), left, condition)
                    left = self._gate(A & ~B, left, condition, NO)
        return needs

    def _cell(self, offset: Offset) -> list[int]:
        return [self._bit(offset, plane, 3 * self._in_blocks) for plane in range(self.planes)]

    def _bit(self, offset: Offset, plane: int, axes: int) -> int:
        """Return a digit of a cell. Along the first few axes, 1 is the other side of a block."""
        if not any(offset[:axes]):
            return self._signal(Bit(offset, plane))
        axis = axes - 1
        if not offset[axis]:
            return self._bit(offset, plane, axis)
        x, y, z = (-1 if each == axis else step for each, step in enumerate(offset))
        before, after = (self._bit(each, plane, axis) for each in ((x, y, z), offset))
        return self._gate(SELECT, self._signal(SECOND_IN_BLOCK[axis]), before, after)

    def _choice(self, digits: list[int], signals: Sequence[int]) -> int:
        """Return the signal that a number selects. The number is never past the last of them."""
        known: dict[tuple[int, ...], int] = {}

        def choose(part: tuple[int, ...]) -> int:
            if part.count(part[0]) == len(part):
                return part[0]
            if part not in known:
                digit = (len(part) - 1).bit_length() - 1
                low, high = part[: 1 << digit], part[1 << digit :]
                same = low[: len(high)] == high
                known[part] = (
                    choose(low)
                    if same
                    else self._gate(SELECT, digits[digit], choose(high), choose(low))
                )
            return known[part]

        return choose(tuple(signals))

    def _gate(self, table: int, *inputs: int) -> int:
        """Return the signal of a gate, in its simplest form."""
        self._attempts += 1
        if self._attempts > _MOST_ATTEMPTS:
            raise _TooManyGatesError
        support = {*inputs} - {NO, YES}
        opened: set[int] = set()
        for signal in sorted(support, reverse=True):
            source = self.sources[signal]
            if isinstance(source, Gate) and len(wider := support - {signal} | {*source[1:]}) <= 3:
                support = wider
                opened.add(signal)
        order = sorted(support)

        def truth(signal: int) -> int:
            if signal in support:
                return (A, B, C)[order.index(signal)]
            source = self.sources[signal]
            assert isinstance(source, Gate)
            return (
                apply_to_integers(source.table, *map(truth, source[1:]))
                if signal in opened
                else source.table
            )

        table = apply_to_integers(table & 255, *map(truth, inputs)) & 255
        if table in (0, 255):
            return table & 1
        used = [
            s for s, (ones, by) in zip(order, _HALVES, strict=False) if (table ^ table << by) & ones
        ]
        if len(used) == 1 and table == (A, B, C)[order.index(used[0])]:
            return used[0]
        slots = (
            (A, B, C)[used.index(signal)] if signal in used else 0
            for signal in [*order, -1, -1][:3]
        )
        return self._signal(
            Gate(apply_to_integers(table, *slots) & 255, *[*used, *used, *used][:3])
        )

    def _signal(self, source: Hashable) -> int:
        key = type(source), source
        if key not in self._signals:
            self._signals[key] = len(self.sources)
            self.sources.append(source)
        return self._signals[key]


_HALVES = (A, 4), (B, 2), (C, 1)  # Where each input is 1 in a table, and how far away it is 0.


def _is_lone(test: Sum | Parity) -> bool:
    return isinstance(test, Parity) or test.size == 1


def with_bounds_numbered(diagram: Diagram, bounds: list[int]) -> Diagram:
    """Return a diagram with each bound of a draw given by its place in a list, which grows.

    That is only for `logic_of`. It makes rules that differ in their probabilities the same.
    """

    def numbered(branch: Branch) -> Branch:
        if not isinstance(branch.test, Draw):
            return branch
        keys = [(branch.test, bound) for bound in branch.bounds]
        for key in keys:
            if key not in places:
                places[key] = len(bounds)
                bounds.append(key[1])
        return branch._replace(bounds=tuple(places[key] for key in keys))

    places: dict[tuple[Draw, int], int] = {}
    return replace(diagram, branches=tuple(map(numbered, diagram.branches)))


@lru_cache(maxsize=256)
def logic_of(diagram: Diagram, *, sharing: bool = True) -> Logic | None:
    """Return a diagram's gates, unless there would be too many."""
    if diagram.edges > _MOST_ATTEMPTS:
        return None
    try:
        logic = Logic(diagram, sharing=sharing)
    except _TooManyGatesError:
        return None
    return logic if logic.size + logic.inputs <= _MOST_GATES else None
