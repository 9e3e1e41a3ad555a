"""Complex numbers, as pairs of floats. The class here is evaluated just as a user's class is."""

import cmath
import math
import operator
from functools import partial
from typing import Any

import numpy as np

from lifelab._rules.symbolic.calling import call, implements
from lifelab._rules.symbolic.state import doubt
from lifelab._rules.symbolic.values import Box, Slots, is_number, type_of


class Complex:
    """Each method does what CPython's does, step for step."""

    real: float
    imag: float

    def __add__(self, other: Any) -> complex:
        return complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Any) -> complex:
        return complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: Any) -> complex:
        a, b, c, d = self.real, self.imag, other.real, other.imag
        return complex(a * c - b * d, a * d + b * c)

    def __truediv__(self, other: Any) -> complex:
        a, b, c, d = self.real, self.imag, other.real, other.imag
        if abs(c) >= abs(d):
            ratio = d / c
            return complex((a + b * ratio) / (c + d * ratio), (b - a * ratio) / (c + d * ratio))
        ratio = c / d
        return complex((a * ratio + b) / (c * ratio + d), (b * ratio - a) / (c * ratio + d))

    def __pow__(self, other: Any) -> complex:
        if other.imag != 0 or (other.real <= 0 and self == 0):
            doubt()
        if other.real % 1 != 0 or not 0 <= other.real <= 100:
            return cmath.rect(abs(self) ** other.real, self.phase() * other.real)
        result: Any = 1 + 0j
        square: Any = self
        for bit in range(7):
            if int(other.real) >> bit & 1:
                result = result * square
            if int(other.real) >> bit > 1:
                square = square * square
        return result  # type: ignore[no-any-return]

    def __eq__(self, other: Any) -> bool:
        return bool(self.real == other.real and self.imag == other.imag)

    def __ne__(self, other: Any) -> bool:
        return bool(self.real != other.real or self.imag != other.imag)

    def __neg__(self) -> complex:
        return complex(-self.real, -self.imag)

    def __abs__(self) -> float:
        return math.hypot(self.real, self.imag)

    def __bool__(self) -> bool:
        return self != 0

    def conjugate(self) -> complex:
        return complex(self.real, -self.imag)

    def phase(self) -> float:
        return math.atan2(self.imag, self.real)

    def exp(self) -> complex:
        return cmath.rect(math.exp(self.real), self.imag)


def is_complex(value: Any) -> bool:
    return type_of(value) in (Complex, complex, np.complex128)


@implements(complex)
def _pair(real: Any = 0.0, imag: Any = 0.0) -> Any:
    if not (is_number(real) and is_number(imag)):
        return NotImplemented
    return Box(Complex, Slots.of([("real", call(float, real)), ("imag", call(float, imag))]))


def as_pair(value: Any) -> Any:
    if type(value) is Box:
        return value
    return _pair(value.real, value.imag) if is_complex(value) else _pair(value)


def _on_pairs(method: Any, *operands: Any) -> Any:
    known = all(is_complex(each) or is_number(each) for each in operands)
    if not known or not any(map(is_complex, operands)):
        return NotImplemented
    return call(method, *map(as_pair, operands))


@implements(cmath.rect)
def _from_polar(size: Any, angle: Any) -> Any:
    parts = (call(operator.mul, size, call(each, angle)) for each in (math.cos, math.sin))
    return _pair(*parts)


for _name in "add", "sub", "mul", "truediv", "pow", "eq", "ne":
    implements(getattr(operator, _name))(partial(_on_pairs, getattr(Complex, f"__{_name}__")))
for _method, _functions in {
    Complex.exp: (cmath.exp, np.exp),
    Complex.phase: (cmath.phase, np.angle),
    Complex.conjugate: (np.conjugate,),
    Complex.__abs__: (np.absolute,),
    Complex.__mul__: (np.multiply,),
    operator.attrgetter("real"): (np.real,),
    operator.attrgetter("imag"): (np.imag,),
}.items():
    implements(*_functions)(partial(_on_pairs, _method))
