"""The routine that adds up some terms over a box, for each board of a block."""

from functools import lru_cache

from lifelab._compiler.lanes.frame import Frame
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Element, Number
from lifelab._compiler.lanes.script import Job, of_block
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.graph.nodes import Node


@lru_cache(maxsize=64)
def tally_of(
    terms: tuple[Node, ...], arrays: int, dimensions: int, lanes: int, target: Target
) -> Kernel:
    """Return the routine. It writes [board, term], as int64 or float64, where the job says.

    Integers have at most 32 bits, so no total overflows. Floats are added in a fixed order.
    """
    frame, widths = Frame("tally", target, arrays, dimensions, ()), Widths(terms, (), True)
    code, job, lanes = frame.code, frame.job, min(lanes, widths.lanes(target))
    results = job[Job.TOTALS].pointer() + of_block(job).number * job[Job.TOTALS_PER_BLOCK]

    def zero(term: Node) -> Number:
        small = term.low >= -128 and term.high < 256
        element = DOUBLE if term.kind is float else Element(32, "i") if small else LONG
        return Number.constant(code, 0, *((LONG, 1) if term.kind is bool else (element, lanes)))

    zeros = [zero(term) for term in terms]
    with frame.each_board() as board:
        totals = [Variable(each.value) for each in zeros]
        expressions = frame.expressions(widths, lanes)
        with frame.each_row(expressions), frame.each_vector(expressions):
            real = frame.real()
            for term, total, empty in zip(terms, totals, zeros, strict=True):
                if term.kind is bool:
                    part = Number.of((real & expressions[term]).mask()).intrinsic("ctpop")
                else:
                    part = real.choose(expressions[term], 0).to(empty.element)
                total.value = (empty.with_ir(total.value.ir) + part).value
        for place, (total, empty) in enumerate(zip(totals, zeros, strict=True)):
            whole = _added(empty.with_ir(total.value.ir))
            whole.store(results + frame.arguments.marks + board * len(terms) + place)
    return code.compile()


def _added(numbers: Number) -> Number:
    """Return the sum of a vector's lanes."""
    numbers = numbers if numbers.element == DOUBLE else numbers.to(LONG)
    for half in (numbers.lanes >> power for power in range(1, numbers.lanes.bit_length())):
        numbers += numbers.shuffle(lane ^ half for lane in range(numbers.lanes))
    return Number.load(numbers.in_memory(), numbers.element)
