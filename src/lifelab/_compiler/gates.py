"""Networks of three-input gates, and the same gates spelled with two-input operations.

A gate is an 8-bit truth table indexed by 4a + 2b + c, as in x86's vpternlog and NVIDIA's lop3.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count, product
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Apply = Callable[[int, T, T, T], T]  # (table, a, b, c) -> the gate's output

A, B, C = 0xF0, 0xCC, 0xAA  # The tables that just pass on one input.
FALSE, TRUE = 0x00, 0xFF
PARITY = A ^ B ^ C
MAJORITY = A & B | A & C | B & C
SELECT = A & B | ~A & C


class Gate(NamedTuple):
    """One gate. Its inputs are signals of a network."""

    table: int
    a: int
    b: int
    c: int


class Network(NamedTuple):
    """Gates in order. The signals are numbered: first the inputs, then each gate's output."""

    gates: tuple[Gate, ...]
    outputs: tuple[int, ...]

    def evaluate(self, apply: Apply[T], inputs: Sequence[T]) -> list[T]:
        """Return the outputs, given the inputs and a way to apply a gate to their type."""
        signals = list(inputs)
        for table, a, b, c in self.gates:
            signals.append(apply(table, signals[a], signals[b], signals[c]))
        return [signals[output] for output in self.outputs]


def apply_to_integers(table: int, a: int, b: int, c: int) -> int:
    """Apply a gate to every bit of three Python integers."""
    result = 0
    for index in range(8):
        if table >> index & 1:
            result |= (a if index & 4 else ~a) & (b if index & 2 else ~b) & (c if index & 1 else ~c)
    return result


class Formula(NamedTuple):
    """A table as one operation on two simpler tables. Inputs and constants have no operation."""

    cost: int  # Operations in all.
    operation: str = ""
    left: int = FALSE
    right: int = FALSE


# Every vector instruction set has these four. They serve for integers and for kernel values.
OPERATIONS = {
    "and": lambda left, right: left & right,
    "or": lambda left, right: left | right,
    "xor": lambda left, right: left ^ right,
    "and not": lambda left, right: left & ~right,
}


@cache
def formulas() -> dict[int, Formula]:
    """Return a shortest formula for each of the 256 tables, cheapest first."""
    # An adder's two outputs are spelled so that they share a ^ b.
    preferred = {
        PARITY: Formula(2, "xor", A ^ B, C),
        MAJORITY: Formula(4, "or", A & B, (A ^ B) & C),
        (A ^ B) & C: Formula(2, "and", A ^ B, C),
    }
    found = dict.fromkeys((A, B, C, FALSE, TRUE), Formula(0))
    by_cost = [list(found)]
    for cost in count(1):
        if len(found) == 256:
            break
        for split, (name, operation) in product(range(cost), OPERATIONS.items()):
            for left, right in product(by_cost[split], by_cost[cost - 1 - split]):
                if (table := operation(left, right)) not in found:
                    found[table] = preferred.get(table) or Formula(cost, name, left, right)
        by_cost.append([table for table, formula in found.items() if formula.cost == cost])
    return found
