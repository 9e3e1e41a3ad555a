"""Share work between adders whose inputs overlap, as they do along a row or down a column.

The sums of (a, b, c) and of (b, c, d) can both start from b ^ c. Their low bits are then one
two-input operation each, and their carries one selection each. That is five instructions instead
of four three-input gates, but it is faster where two inputs are cheaper than three. With no such
gates, the two sums share b & c as well, and take eight operations instead of ten.
"""

from lifelab._compiler.gates import MAJORITY, PARITY, SELECT, Apply
from lifelab._compiler.language import Code, Value
from lifelab._compiler.targets import prefers_two_inputs


def sliding_gates(code: Code) -> Apply[Value]:
    """Return a way to apply gates, which is good for one straight run of code."""
    if code.target.ternary and not prefers_two_inputs(code.target):
        return code.gate
    differences: dict[tuple[Value, Value], Value] = {}

    def gate(table: int, a: Value, b: Value, c: Value) -> Value:
        if table not in (PARITY, MAJORITY):
            return code.gate(table, a, b, c)
        pair, third = ((a, b), c) if (a, b) in differences else ((b, c), a)
        if pair not in differences:
            differences[pair] = b ^ c
        if not code.target.ternary:
            return code.gate(table, *pair, third)  # LLVM finds what the formulas have in common.
        differ = differences[pair]
        return differ ^ third if table == PARITY else code.gate(SELECT, differ, third, b)

    return gate
