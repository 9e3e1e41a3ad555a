"""Python's operations on floats, in lanes.

The C library gives Python's very digits, a lane at a time. Where rounding is free, the commonest
functions are Taylor series in vectors instead, which agree to the last digit or two. The
exponential of a single has only a single's digits, which is quicker, but a double's range.
"""

import math
from collections.abc import Callable, Sequence

from lifelab._compiler.lanes.c_library import c_function
from lifelab._compiler.lanes.numbers import (
    DOUBLE,
    LONG,
    SINGLE,
    Element,
    Number,
    called,
    lane_by_lane,
)
from lifelab._compiler.language import Variable

IN_ONE_STEP = {"sqrt", "floor", "ceil", "rint", "copysign", "single"}  # Exact, and quick.

# Adding one leaves the nearest integer in the lowest bits.
_ROUNDER = {SINGLE: 1.5 * 2**23, DOUBLE: 1.5 * 2**52}
# Each constant in parts, of which all but the last are short enough to multiply exactly.
_LOG_2 = {
    SINGLE: (0.693359375, -2.1219444005469057e-4),
    DOUBLE: (0.6931471803691238, 1.9082149292705877e-10),
}
_HALF_PI = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21


def function(name: str, given: Sequence[Number], nearly: bool) -> Number:
    """Return one of `values.FUNCTIONS`, or "pow". With `nearly`, its last digits may differ."""
    x = given[0]
    if name == "single":
        return x.to(SINGLE).to(x.element)
    if name in IN_ONE_STEP:
        return x.intrinsic(name, *given[1:])
    lanes = max(each.lanes for each in given)
    if not (nearly and lanes > 1 and name in _SERIES):
        return _from_c(name, *given)
    (series, ordinary), given = _SERIES[name], [each.spread(lanes) for each in given]
    if name in ("exp", "tanh") and x.single:
        given = [x.single]
    usual, result = ordinary(*given), Variable(series(*given).value)
    with x.code.when((~usual).any()):
        result.value = usual.choose(x.with_ir(result.value.ir), _from_c(name, *given)).value
    return x.with_ir(result.value.ir)


def divided(a: Number, b: Number, nearly: bool) -> tuple[Number, Number]:
    """Return a // b and a % b."""
    if nearly:
        rest = (a / b).intrinsic("trunc").intrinsic("fmuladd", b * -1, a)
    else:
        rest = _from_c("fmod", a, b)
    rest = (rest.differs(0) & ((rest < 0) ^ (b < 0))).choose(rest + b, rest)
    return ((a - rest) / b).intrinsic("rint"), rest


def _from_c(name: str, *given: Number) -> Number:
    def call(*numbers: Number) -> Number:
        arguments = (each.ir for each in numbers)
        return numbers[0].with_ir(called(code, c_function(name), DOUBLE.type(), *arguments))

    code = given[0].code
    return lane_by_lane(call, DOUBLE, *(each.to(DOUBLE) for each in given))


def _polynomial(x: Number, coefficients: Sequence[float]) -> Number:
    """Return the sum of coefficient i times x to the i. Odd and even powers go side by side."""

    def horner(numbers: Sequence[float]) -> Number:
        total = x.like(numbers[-1])
        for number in reversed(numbers[:-1]):
            total = total.intrinsic("fmuladd", square, number)
        return total

    square = x * x
    return horner(coefficients[1::2]).intrinsic("fmuladd", x, horner(coefficients[::2]))


def _reduced(x: Number, unit: Sequence[float]) -> tuple[Number, Number]:
    """Return the nearest number of units, in the lowest bits of an integer, and what is left."""
    rounded = x.intrinsic("fmuladd", 1 / sum(unit), _ROUNDER[x.element])
    count = rounded - _ROUNDER[x.element]
    for part in unit:
        x = count.intrinsic("fmuladd", -part, x)
    return rounded.bits_as(Element(x.element.bits, "u")).to(LONG), x


def _exp_less_one(x: Number) -> tuple[Number, Number]:
    """Return a power of two p and a small q, both doubles, such that exp(x) is p + p q."""
    count, rest = _reduced(x, _LOG_2[x.element])
    terms = 7 if x.element == SINGLE else 13
    series = _polynomial(rest, [1 / math.factorial(n + 1) for n in range(terms)])
    return ((count + 1023) << 52).bits_as(DOUBLE), (series * rest).to(DOUBLE)


def _exp(x: Number) -> Number:
    power, part = _exp_less_one(x.at_least(-1023 * math.log(2)))  # There the power is 0.
    return power.intrinsic("fmuladd", part, power)


def _tanh(x: Number) -> Number:
    power, part = _exp_less_one(abs(x).at_most(20) * 2)
    grown = power.intrinsic("fmuladd", part, power - 1)
    return (grown / (grown + 2)).intrinsic("copysign", x.to(DOUBLE))


def _log(x: Number) -> Number:
    """With x = m 2^n and m near 1, this is n log 2 + 2 atanh((m - 1) / (m + 1))."""
    bits = x.bits_as(LONG)
    exponent = (bits - 0x3FE6A09E667F3BCD) & -1 << 52  # Those are the bits of the root of 1/2.
    near_one = (bits - exponent).bits_as(DOUBLE)
    rounder = x.like(_ROUNDER[DOUBLE])
    count = ((exponent >> 52) + rounder.bits_as(LONG)).bits_as(DOUBLE) - rounder
    ratio = (near_one - 1) / (near_one + 1)
    series = _polynomial(ratio * ratio, [2 / (2 * n + 1) for n in range(10)])
    return count.intrinsic("fmuladd", math.log(2), series * ratio)


def _wave(x: Number, quarter_turns: int) -> Number:
    """Return the sine of x and some quarter turns."""
    count, rest = _reduced(x, _HALF_PI)
    terms = [(-1) ** (n // 2) / math.factorial(n) for n in range(18)]
    cosine, sine = (_polynomial(rest * rest, terms[first::2]) for first in (0, 1))
    count += quarter_turns
    size = (count & 1).equals(0).choose(sine * rest, cosine)
    return (size.bits_as(LONG) ^ (count & 2) << 62).bits_as(DOUBLE)


def _squares_well(size: Number) -> Number:
    return (size > 1e-140) & (size < 1e140) | size.equals(0)


# Each series, and where it holds.
_SERIES: dict[str, tuple[Callable[..., Number], Callable[..., Number]]] = {
    "exp": (_exp, lambda x: ~(x > 709)),
    "tanh": (_tanh, lambda x: x.equals(x)),
    "log": (_log, lambda x: (x > 1e-300) & (x < 1e300)),
    "hypot": (
        lambda x, y: (x * x + y * y).intrinsic("sqrt"),
        lambda x, y: _squares_well(abs(x) + abs(y)),
    ),
    "sin": (lambda x: _wave(x, 0), lambda x: abs(x) < 1e6),
    "cos": (lambda x: _wave(x, 1), lambda x: abs(x) < 1e6),
}
