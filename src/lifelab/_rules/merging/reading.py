"""Read a graph's nodes as cases, from the leaves up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial, reduce

from lifelab._rules.diagram import Draw, Parity
from lifelab._rules.graph.nodes import LoopParts, Node, Op, ordered
from lifelab._rules.graph.values import is_arithmetic
from lifelab._rules.merging.arithmetic import COMPARISONS, Arithmetic
from lifelab._rules.merging.cases import FAILS, Case, DeclinedError, Drawn, Known, Table

_MOST_DRAWS = 16
_MOST_TURNS = 256
_FEW_STATES = 4  # With more, subtracting two cells takes fewer gates than asking for each state.
_LEAST_COUNTED = 4  # Cells in a chain of and, or or xor. Fewer are asked one at a time.
_SUMS, _LOGICAL = (Op.ADD, Op.SUBTRACT), (Op.AND, Op.OR, Op.XOR)


class Reader:
    """Finds the cases of the nodes that some roots lead to."""

    def __init__(
        self, arithmetic: Arithmetic, roots: Sequence[Node], parameters: Mapping[str, float]
    ) -> None:
        self._arithmetic, self._parameters = arithmetic, parameters
        self._uses, self._counted = Counter(roots), set[Node]()
        for node in ordered(roots):
            arithmetic.spend(1)
            self._uses.update(node.args)
            if node.op is Op.AS_INT:
                self._counted.update(node.args)

    def cases(self, roots: Sequence[Node], known: dict[Node, Case]) -> list[Case]:
        """Return the cases of some nodes. `known` has those found so far, and grows."""
        for node in ordered(roots, lambda node: () if node in known else self._inputs(node)):
            if node not in known:
                known[node] = self._case(node, [known[each] for each in self._inputs(node)], known)
        return [known[root] for root in roots]

    def _inputs(self, node: Node) -> Sequence[Node]:
        if _takes_parity(node):
            return [each for each in self._chain(node.args[0]) if each.op is not Op.POSITION]
        if _is_sum(node) or node.op in _LOGICAL:
            return [*self._chain(node)]
        if node.op is Op.FINAL:
            return LoopParts.of(node.args[0]).first
        return node.args[:1] if node.op is Op.DRAW else node.args

    def _chain(self, top: Node) -> dict[Node, int]:
        """Return the operands of a run of one operation, in order, each with its weight.

        The run stops at any part that is also used elsewhere, unless that adds up positions.
        """
        links = _SUMS if _is_sum(top) else (top.op,) if top.op in _LOGICAL else ()
        operands, waiting = dict[Node, int](), [(top, 1)]
        while waiting:
            node, weight = waiting.pop()
            private = node is top or self._uses[node] == 1 or _adds_position(node)
            if node.op in links and node.kind is top.kind and private:
                sign = -1 if node.op is Op.SUBTRACT else 1
                waiting += (node.args[1], sign * weight), (node.args[0], weight)
            else:
                operands[node] = operands.get(node, 0) + weight
        if top.op is Op.XOR:
            return {node: 1 for node, times in operands.items() if times % 2}
        return operands

    def _case(self, node: Node, inputs: list[Case], known: dict[Node, Case]) -> Case:
        arithmetic = self._arithmetic
        if _takes_parity(node):
            return self._parity(self._chain(node.args[0]), inputs)
        if _is_sum(node):
            return arithmetic.total(tuple(self._chain(node).values()), *inputs)
        match node.op:
            case Op.CONSTANT:
                return arithmetic.known(node.data)
            case Op.PARAMETER:
                return arithmetic.known(float(self._parameters[node.data]))
            case Op.READ:
                return arithmetic.cell(node.data.offset)
            case Op.DRAW if all(each.data[1] == 0 for each in node.args[2:]):
                return self._draw(inputs[0])
            case Op.WINDOW if node.kind is int:
                offsets, weights = (each.items.tolist() for each in node.data)
                return arithmetic.window(inputs[0], map(tuple, offsets), weights)
            case Op.FINAL:
                return self._final(node, inputs, known)
            case op if op in _LOGICAL:
                return self._logical(op, node.kind, inputs)
            case op if op in COMPARISONS and self._is_best_subtracted(node, inputs):
                if difference := arithmetic.difference(*inputs):
                    inputs = [difference, arithmetic.known(0)]
        if not is_arithmetic(node.op):
            raise DeclinedError
        return arithmetic.apply(node.op, node.data, *inputs)

    def _is_best_subtracted(self, comparison: Node, inputs: list[Case]) -> bool:
        lone = all(isinstance(each, Table) and each.is_lone for each in inputs)
        return lone and self._arithmetic.states > _FEW_STATES and comparison not in self._counted

    def _draw(self, index: Case) -> Case:
        if isinstance(index, Drawn):
            return self._draw(self._arithmetic.outcomes(index))
        if not isinstance(index, Known):
            return self._arithmetic.split(index, [index], self._draw)
        if index.number is FAILS:
            return index
        if not 0 <= index.number < _MOST_DRAWS:
            raise DeclinedError
        return _DRAWN[int(index.number)]

    def _parity(self, operands: dict[Node, int], others: list[Case]) -> Case:
        """Return a sum modulo 2, given the cases of those operands that are not positions."""
        arithmetic, axes = self._arithmetic, [0, 0, 0]
        for node, weight in operands.items():
            if node.op is Op.POSITION:
                if node.data[1]:
                    raise DeclinedError
                axes[node.data[0]] ^= weight & 1
        weights = tuple(weight for node, weight in operands.items() if node.op is not Op.POSITION)
        place = arithmetic.table(Parity((axes[0], axes[1], axes[2])), (0, int(any(axes))))
        rest = arithmetic.apply(Op.AND, None, arithmetic.total(weights, *others), self._one)
        return arithmetic.apply(Op.XOR, None, place, rest)

    @property
    def _one(self) -> Case:
        return self._arithmetic.known(1)

    def _logical(self, op: Op, kind: type, cases: list[Case]) -> Case:
        """Return a chain of and, or or xor. One of many cells' bits is a count of them."""
        arithmetic = self._arithmetic
        bits = [
            each
            for each in cases
            if isinstance(each, Table) and each.is_lone and not arithmetic.is_own(each)
            if set(each.entries) == {0, 1}
        ]
        if len(bits) >= _LEAST_COUNTED:
            wholes = (arithmetic.apply(Op.AS_INT, None, each) for each in bits)
            count = arithmetic.total((1,) * len(bits), *wholes)
            if op is Op.XOR:
                count = arithmetic.apply(Op.AND, None, count, self._one)
            least = arithmetic.known(len(bits) if op is Op.AND else 1)
            joined = arithmetic.apply(Op.AT_MOST, None, least, count)
            joined = joined if kind is bool else arithmetic.apply(Op.AS_INT, None, joined)
            first = cases.index(bits[0])
            cases = [*cases[:first], joined, *(each for each in cases[first:] if each not in bits)]
        if kind is int or op is Op.XOR:
            return reduce(partial(arithmetic.apply, op, None), cases or [arithmetic.known(kind(0))])
        return reduce(partial(self._short_circuit, op), reversed(cases))

    def _short_circuit(self, op: Op, later: Case, first: Case) -> Case:
        if op is Op.AND:
            return self._arithmetic.select(first, later, self._arithmetic.known(False))
        return self._arithmetic.select(first, self._arithmetic.known(True), later)

    def _final(self, final: Node, cases: list[Case], known: dict[Node, Case]) -> Case:
        """Return a loop's variable at the end, by taking turns until no case goes on."""
        parts = LoopParts.of(final.args[0])
        inside = 1 << final.args[0].data
        outside = {node: case for node, case in known.items() if node.loops < inside}
        for _ in range(_MOST_TURNS):
            turn = outside | dict(zip(parts.variables, cases, strict=True))
            (goes_on,) = self.cases([parts.goes_on], turn)
            if goes_on is self._arithmetic.known(False):
                return cases[int(final.data)]
            pairs = zip(self.cases(parts.following, turn), cases, strict=True)
            cases = [self._arithmetic.select(goes_on, *pair) for pair in pairs]
            self._arithmetic.spend(len(turn))
        raise DeclinedError


_DRAWN = [Drawn(Draw(index), int) for index in range(_MOST_DRAWS)]


def _is_sum(node: Node) -> bool:
    return node.op in _SUMS and node.kind is int


def _adds_position(node: Node) -> bool:
    return node.op in _SUMS and any(each.op is Op.POSITION for each in node.args)


def _takes_parity(node: Node) -> bool:
    """Tell whether a node is the lowest bit of a position, or of a sum with positions in it."""
    if node.op not in (Op.MODULO, Op.AND) or node.kind is not int:
        return False
    number, by = node.args
    lowest = by.op is Op.CONSTANT and by.data == (2 if node.op is Op.MODULO else 1)
    if lowest and _is_sum(number):
        return any(each.op is Op.POSITION for each in ordered([number], _addends))
    return lowest and number.op is Op.POSITION


def _addends(node: Node) -> Sequence[Node]:
    return node.args if node.op in _SUMS else ()
