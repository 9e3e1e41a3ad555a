"""Write the code of a graph's nodes, for the cells in some lanes or for one alone.

A node that is the same in every lane stays a scalar. Beside its value, a node may have *doubt*: the
lanes in which 64 bits or a loop's allowance of turns ran out on the way to it. Doubt follows the
selections, so a branch that a cell does not take casts none.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from lifelab._compiler.lanes import floats, integers, look_ups
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, SINGLE, TRUTH, Element, Number
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Code, Pointer, Variable
from lifelab._rules.graph.bounds import WORD, fits_word
from lifelab._rules.graph.build import outside_windows
from lifelab._rules.graph.nodes import LoopParts, Node, Op, ordered
from lifelab._rules.layout import Field

MOST_TURNS = 1 << 16  # Of a loop. A longer one is left to a plain call, where Ctrl-C lands.
_MOST_TABULATED = 256

_GIVEN = Op.PARAMETER, Op.READ, Op.POSITION, Op.GENERATION, Op.DRAW, Op.WINDOW
_OPERATORS: dict[Op, Callable[..., Any]] = {
    Op.NOT: operator.invert,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.LESS: operator.lt,
    Op.AT_MOST: operator.le,
    Op.EQUAL: Number.equals,
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.ABS: abs,
    Op.MIN: Number.at_most,
    Op.MAX: Number.at_least,
}


class _Table(NamedTuple):
    """A slow function's values, for each value of the one small integer that it depends on."""

    source: Node
    items: Pointer


class _LoopState(NamedTuple):
    """A loop between two turns."""

    variables: list[Number]
    busy: Number  # the lanes that have not left it
    doubt: Number


class Expressions:
    """The nodes that have been written so far, and the means to write more.

    `given(node, arguments)` writes a parameter, read, position, generation, draw or window.
    `real()` writes which lanes hold cells of the board; the others hold anything.
    """

    def __init__(
        self,
        code: Code,
        widths: Widths,
        lanes: int,
        given: Callable[[Node, Sequence[Number]], Number],
        real: Callable[[], Number] | None = None,
    ) -> None:
        self.nodes, self.lanes = widths.nodes, lanes
        self._code, self._widths, self._given = code, widths, given
        self._real = real or (lambda: Number.constant(code, 1, TRUTH, lanes))
        self._known: dict[Node, integers.Checked] = {}
        self._finals: dict[Node, list[Number]] = {}
        self._tables: dict[Node, _Table] = {}

    def write(self, nodes: Iterable[Node]) -> None:
        """Write the nodes that are not yet known."""
        for node in ordered(nodes, self._inputs):
            if node not in self._known:
                self._known[node] = self._written(node)

    def __getitem__(self, node: Node) -> Number:
        if node not in self._known:
            self.write([node])
        return self._known[node][0]

    @contextmanager
    def branch(self) -> Iterator[None]:
        """Forget afterwards the nodes that are written here, in code that may not run."""
        outside, self._known = self._known, dict(self._known)
        yield
        self._known = outside

    def assume(self, node: Node, number: Number) -> None:
        """Take a node's value from elsewhere."""
        self._known[node] = number, None

    def narrow_steady_floats(self) -> None:
        """Convert the floats known so far to single precision now, and not again in a loop."""
        for number, _ in self._known.values():
            if number.element == DOUBLE:
                number.single = number.to(SINGLE)

    def stored(self, node: Node, field: Field) -> Number:
        """Return a result as its field holds it."""
        return self[node].to(Element.of(field.dtype))

    def doubt(self, node: Node) -> Number | None:
        return self._known[node][1]

    def holds(self, truth: Node) -> Number | None:
        """Return the lanes in which a truth holds or is in doubt, or None if there can be none."""
        if truth.op is Op.CONSTANT and not truth.data:
            return None
        return self[truth] | (self.doubt(truth) or 0)

    def tabulate(self, varies: Callable[[Node], bool]) -> None:
        """Write a table for each library function that depends on a cell by one small integer."""
        indices: dict[Node, Node | None] = {}
        for node in filter(varies, self.nodes):
            found = {indices[each] for each in outside_windows(node) if varies(each)}
            index = found.pop() if len(found) == 1 and node.op not in _GIVEN else None
            small = node.kind is not float and node.high - node.low < _MOST_TABULATED
            if index is None or not fits_word(node) or node.op is Op.LOOP:
                index = node if small and node.op is not Op.LOOP else None
            indices[node] = index
            slow = node.op is Op.MATH and node.data not in floats.IN_ONE_STEP
            if (slow or node.op is Op.POWER) and index is not None:
                self._tables[node] = _Table(index, self._tabulated(node, index))

    def _tabulated(self, node: Node, index: Node) -> Pointer:
        items = self._code.space(DOUBLE.type(), index.high - index.low + 1)
        with self._code.loop(index.high - index.low + 1) as place:
            alone = Expressions(self._code, self._widths, 1, self._given)
            alone.assume(index, Number.of(place + index.low).to(self._widths.of(index)))
            alone[node].store(items + place)
        return items

    def _inputs(self, node: Node) -> Sequence[Node]:
        if node in self._known:
            return ()
        if node in self._tables:
            return [self._tables[node].source]
        if node.op is Op.LOOK_UP:
            return [step for _, step in look_ups.walk(node)]
        if node.op is not Op.LOOP:
            return outside_windows(node)
        inside = ordered(node.args, lambda each: each.args if each.loops >> node.data else ())
        return [each for each in inside if not each.loops >> node.data]

    def _written(self, node: Node) -> integers.Checked:
        if node.op is Op.LOOP:
            return self._loop(node)
        inputs = [self._known[each] for each in self._inputs(node)]
        numbers, doubts = [each[0] for each in inputs], [each[1] for each in inputs]
        number, overflow = self._value(node, numbers)
        return number.to(self._widths.of(node)), either(overflow, _doubt(node, numbers, doubts))

    def _value(self, node: Node, numbers: list[Number]) -> integers.Checked:
        code, element = self._code, self._widths.of(node)
        if node in self._tables:
            index, items = self._tables[node]
            place = numbers[0].to(LONG) - index.low
            return look_ups.item(items, DOUBLE, place, index.high - index.low), None
        match node.op:
            case Op.CONSTANT:
                overflow = None if fits_word(node) else Number.constant(code, 1, TRUTH)
                return Number.constant(code, node.data, element), overflow
            case Op.FINAL:
                return self._finals[node.args[0]][node.data], None
            case Op.SELECT:
                return numbers[0].choose(numbers[1].to(element), numbers[2].to(element)), None
            case Op.LOOK_UP:
                number = look_ups.looked_up(node, numbers, element)
            case Op.AS_INT if not fits_word(node):
                return numbers[0].to(element), ~(abs(numbers[0]) < WORD[1])
            case Op.AS_INT | Op.AS_FLOAT:
                return numbers[0].to(element), None
            case op if op in _GIVEN:
                number = self._given(node, numbers)
            case _ if node.kind is int:
                return integers.operation(node, numbers)
            case _:
                return self._on_others(node, numbers), None
        return number, None if fits_word(node) else number.to(LONG) < 0  # A uint64.

    def _on_others(self, node: Node, numbers: list[Number]) -> Number:
        """Return an operation that gives a truth or a float."""
        code, widths, element = self._code, self._widths, self._shared_element(node, numbers)
        loose = widths.is_loose(node)
        if node.op in (Op.MATH, Op.POWER):
            plain = [Number(code, each.to(element).ir, element) for each in numbers]
            plain[0].single = numbers[0] if loose and numbers[0].element == SINGLE else None
            return floats.function(node.data or "pow", plain, widths.rounds_freely)
        numbers = [Number(code, each.to(element).ir, element, loose) for each in numbers]
        if node.op in (Op.FLOOR_DIVIDE, Op.MODULO):
            quotient, remainder = floats.divided(numbers[0], numbers[1], widths.rounds_freely)
            return remainder if node.op is Op.MODULO else quotient
        return _OPERATORS[node.op](*numbers)  # type: ignore[no-any-return]

    def _shared_element(self, node: Node, numbers: list[Number]) -> Element:
        """Return the type in which an operation takes all its arguments."""
        kind = node.args[0].kind
        if kind is int:
            return integers.holding(*node.args)
        if kind is float and node.kind is bool:  # Only a constant that fits is narrowed.
            pairs = zip(numbers, node.args, strict=True)
            return max((n.element for n, each in pairs if not _fits_single(each)), default=DOUBLE)
        return self._widths.of(node)

    def _loop(self, node: Node) -> integers.Checked:
        """Write a loop that goes on while any lane is busy."""
        code, parts = self._code, LoopParts.of(node)
        pairs = zip(parts.first, map(self._widths.of, parts.variables), strict=True)
        first = [self[each].to(element).spread(self.lanes) for each, element in pairs]
        doubt = self._any_doubt(parts.first)
        start = [*first, self._real() & ~doubt, doubt]
        slots, turns = [Variable(each.value) for each in start], Variable(code.constant(0))

        def now() -> _LoopState:
            held = (each.with_ir(slot.value.ir) for each, slot in zip(start, slots, strict=True))
            *variables, busy, doubt = held
            return _LoopState(variables, busy, doubt)

        with code.repeat_while(lambda: now().busy.any() & (turns.value < MOST_TURNS)):
            with self.branch():
                variables, busy, doubt = self._turn(parts, now())
            for slot, number in zip(slots, [*variables, busy, doubt], strict=True):
                slot.value = number.value
            turns.value += 1
        self._finals[node], busy, doubt = now()
        return busy, doubt | busy

    def _turn(self, parts: LoopParts, before: _LoopState) -> _LoopState:
        """Write one turn of a loop. A lane that comes into doubt stops."""
        for variable, number in zip(parts.variables, before.variables, strict=True):
            self.assume(variable, number)
        self.write([parts.goes_on, *parts.following])
        goes_on, unsure = self._known[parts.goes_on]
        lost = before.busy & either(goes_on & self._any_doubt(parts.following), unsure)
        busy = before.busy & (goes_on & ~lost)
        pairs = zip(parts.following, before.variables, strict=True)
        variables = [busy.choose(self[new].to(old.element), old) for new, old in pairs]
        return _LoopState(variables, busy, before.doubt | lost)

    def _any_doubt(self, nodes: Sequence[Node]) -> Number:
        nowhere = Number.constant(self._code, 0, TRUTH, self.lanes)
        return either(nowhere, *map(self.doubt, nodes))  # type: ignore[no-any-return]


def may_blow_up(result: Node, field: Field) -> bool:
    """Tell whether a float might not be finite as its field holds it."""
    low, high = field.limits
    return field.kind is float and not low <= result.low <= result.high <= high


def not_finite(number: Number) -> Number:
    return ~(abs(number) < np.inf)


def either(*truths: Number | None) -> Any:
    """Return where any of some truths holds. None stands for one that never does."""
    present = [each for each in truths if each is not None]
    return reduce(operator.or_, present) if present else None


def _doubt(node: Node, numbers: list[Number], doubts: list[Number | None]) -> Any:
    """Return the doubt that a node takes from its arguments."""
    if not any(doubts):
        return None

    def where(doubt: Number | None, matters: Number) -> Number | None:
        return doubt and doubt & matters

    if node.op is Op.SELECT:
        return either(doubts[0], where(doubts[1], numbers[0]), where(doubts[2], ~numbers[0]))
    if node.op in (Op.AND, Op.OR) and node.kind is bool:
        a, b = (each if node.op is Op.AND else ~each for each in numbers)
        return either(where(doubts[0], either(b, doubts[1])), where(doubts[1], a))
    return either(*doubts)


def _fits_single(node: Node) -> bool:
    """Tell whether a node is a constant that single precision holds exactly."""
    if node.op is not Op.CONSTANT:
        return False
    return bool(abs(node.data) < 1e38 and float(np.float32(node.data)) == node.data)
