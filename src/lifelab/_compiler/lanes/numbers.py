"""Typed numbers in a kernel: truths, signed and unsigned integers and floats, alone or in lanes.

An operator takes two of one element type, or one and a plain number. A scalar beside a vector
fills every lane.
"""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir

from lifelab._compiler.language import Code, Pointer, Value

_INDEX = ir.IntType(32)
_UNROLLED_LANES = 8


class Element(NamedTuple):
    """The type of one lane."""

    bits: int
    kind: str  # As in NumPy: "b", "i", "u" or "f".

    @classmethod
    def of(cls, dtype: np.dtype[Any]) -> "Element":
        """Return how an item of an array is stored. A truth takes a byte."""
        return cls(8 * dtype.itemsize, dtype.kind.replace("b", "u"))

    @classmethod
    def holding(cls, low: Any, high: Any) -> "Element":
        """Return the narrowest integer for some bounds, or the widest if none is enough."""
        for bits in (8, 16, 32):
            if low >= 0 and high < 1 << bits:
                return cls(bits, "u")
            if -low <= 1 << bits - 1 and high < 1 << bits - 1:
                return cls(bits, "i")
        return LONG

    def type(self, lanes: int = 1) -> ir.Type:
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        lane = floats[self.bits] if self.kind == "f" else ir.IntType(self.bits)
        return lane if lanes == 1 else ir.VectorType(lane, lanes)


TRUTH, BYTE, LONG = Element(1, "b"), Element(8, "u"), Element(64, "i")
SINGLE, DOUBLE = Element(32, "f"), Element(64, "f")

Operand: TypeAlias = "Number | int | float"


class _Literal(ir.FormattedConstant):  # type: ignore[misc]
    """A constant as LLVM spells it. llvmlite would make an object for each lane."""

    def __init__(self, type_: ir.Type, text: str) -> None:
        self.type, self.constant = type_, text


def _operator(
    unsigned: str, signed: str = "", real: str = ""
) -> Callable[["Number", Operand], "Number"]:
    def emit(left: "Number", right: Operand) -> "Number":
        a, b = left.paired(right)
        name = {"i": signed or unsigned, "f": real}.get(a.element.kind, unsigned)
        fusing = {"flags": ("contract",)} if a.fuses and a.element.kind == "f" else {}
        return a.with_ir(getattr(a.code.builder, name)(a.ir, b.ir, **fusing))

    return emit


def _comparison(sign: str) -> Callable[["Number", Operand], "Number"]:
    def emit(left: "Number", right: Operand) -> "Number":
        a, b = left.paired(right)
        name = {"i": "icmp_signed", "f": "fcmp_ordered"}.get(a.element.kind, "icmp_unsigned")
        return Number(a.code, getattr(a.code.builder, name)(sign, a.ir, b.ir), TRUTH)

    return emit


class Number:
    """A number, or a vector of them, known when the kernel runs."""

    def __init__(self, code: Code, value: ir.Value, element: Element, fuses: bool = False) -> None:
        self.code, self.ir, self.element = code, value, element
        self.fuses = fuses  # Its products may be added without being rounded first.
        self.single: Number | None = None  # The same in single precision, if that is at hand.
        self.lanes: int = value.type.count if isinstance(value.type, ir.VectorType) else 1

    @classmethod
    def constant(cls, code: Code, number: Any, element: Element, lanes: int = 1) -> "Number":
        """Return a number in every lane. An integer loses the bits that do not fit."""
        if element.kind == "f":
            with np.errstate(over="ignore"):
                rounded = float(np.float32(number)) if element == SINGLE else float(number)
            text = f"0x{struct.pack('>d', rounded).hex()}"
        else:
            text = str(int(number) % (1 << element.bits))
        text = text if lanes == 1 else f"splat ({element.type()} {text})"
        return cls(code, _Literal(element.type(lanes), text), element)

    @classmethod
    def counting(cls, code: Code, element: Element, lanes: int) -> "Number":
        """Return the vector 0, 1, 2 and so on."""
        return cls(code, ir.Constant(element.type(lanes), list(range(lanes))), element)

    @classmethod
    def of(cls, word: Value) -> "Number":
        return cls(word.code, word.ir, LONG)

    @classmethod
    def load(cls, place: Pointer, element: Element, lanes: int = 1) -> "Number":
        return cls(place.code, place.of(element.type(lanes))[0].ir, element)

    def store(self, place: Pointer) -> None:
        self.code.builder.store(self.ir, place.of(self.ir.type).ir, align=1)

    @property
    def value(self) -> Value:
        """The same, as the kernel language's loops and conditions take it."""
        return Value(self.code, self.ir)

    def with_ir(self, value: ir.Value) -> "Number":
        return Number(self.code, value, self.element, self.fuses)

    __add__ = __radd__ = _operator("add", real="fadd")
    __mul__ = __rmul__ = _operator("mul", real="fmul")
    __sub__ = _operator("sub", real="fsub")
    __truediv__ = _operator("udiv", "sdiv", "fdiv")  # Integers round toward zero.
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr", "ashr")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    equals = _comparison("==")
    differs = _comparison("!=")

    def __invert__(self) -> "Number":
        return self ^ -1

    def __abs__(self) -> "Number":
        if self.element.kind == "f":
            return self.intrinsic("fabs")
        return (self < 0).choose(self.like(0) - self, self) if self.element.kind == "i" else self

    def like(self, other: Operand) -> "Number":
        """Return a number with as many lanes as this one, and a plain one in its type too."""
        if isinstance(other, Number):
            return other.spread(self.lanes)
        return self.with_ir(Number.constant(self.code, other, self.element, self.lanes).ir)

    def paired(self, other: Operand) -> tuple["Number", "Number"]:
        second = self.like(other)
        return self.spread(second.lanes), second

    def spread(self, lanes: int) -> "Number":
        """Return a scalar in each of some lanes. A vector stays as it is."""
        if self.lanes > 1 or lanes == 1:
            return self
        if isinstance(self.ir, _Literal):
            text = f"splat ({self.ir.type} {self.ir.constant})"
            return self.with_ir(_Literal(self.element.type(lanes), text))
        empty = ir.Constant(ir.VectorType(self.ir.type, 1), ir.Undefined)
        one = self.code.builder.insert_element(empty, self.ir, ir.Constant(_INDEX, 0))
        return self.with_ir(self.code.builder.shuffle_vector(one, empty, _mask((0,) * lanes)))

    def shuffle(self, lanes: Any, other: "Number | None" = None) -> "Number":
        """Return the named lanes, counting on into `other` past this vector's last."""
        second, mask = (self if other is None else other).ir, _mask(tuple(lanes))
        return self.with_ir(self.code.builder.shuffle_vector(self.ir, second, mask))

    def to(self, element: Element) -> "Number":
        """Return the same value in another type. An integer loses the bits that do not fit."""
        old, builder = self.element, self.code.builder
        if element == old:
            return self
        if element == SINGLE and self.single:
            return self.single
        if element == TRUTH:
            return self.differs(0)
        if old.kind == "f" and element.kind == "f":
            convert = builder.fpext if element.bits > old.bits else builder.fptrunc
        elif old.kind == "f":  # Processors convert fastest to and from signed 32 bits.
            whole = Element(32, "i") if element.bits < 32 else element
            convert = builder.fptosi if whole.kind == "i" else builder.fptoui
            cut = Number(self.code, convert(self.ir, whole.type(self.lanes)), whole)
            return cut.frozen().to(element)
        elif element.kind == "f":
            if old.bits < 32:
                return self.to(Element(32, "i")).to(element)
            convert = builder.sitofp if old.kind == "i" else builder.uitofp
        elif element.bits > old.bits:
            convert = builder.sext if old.kind == "i" else builder.zext
        else:
            convert = builder.trunc
        return Number(self.code, convert(self.ir, element.type(self.lanes)), element, self.fuses)

    def frozen(self) -> "Number":
        """Return some fixed value in the lanes where LLVM would assume that there is none."""
        builder = self.code.builder
        instruction = ir.Instruction(builder.block, self.ir.type, "freeze", [self.ir])
        builder.block.instructions.append(instruction)
        builder.position_at_end(builder.block)
        return self.with_ir(instruction)

    def bits_as(self, element: Element) -> "Number":
        """Return the same bits in lanes of another type."""
        type_ = element.type(self.lanes * self.element.bits // element.bits)
        return Number(self.code, self.code.builder.bitcast(self.ir, type_), element)

    def choose(self, if_true: "Number", if_false: Operand) -> "Number":
        """Select by this truth, lane by lane."""
        a, b = if_true.spread(self.lanes).paired(if_false)
        choice = self.code.builder.select(self.ir, a.ir, b.ir)
        if a.lanes == 1:  # Or LLVM may make a branch of it.
            choice.set_metadata("unpredictable", self.code.function.module.add_metadata([]))
        return a.with_ir(choice)

    def at_most(self, limit: Operand) -> "Number":
        """Return Python's min(self, limit)."""
        return (self > limit).choose(self.like(limit), self)

    def at_least(self, limit: Operand) -> "Number":
        """Return Python's max(self, limit)."""
        return (self < limit).choose(self.like(limit), self)

    def intrinsic(self, name: str, *others: Operand) -> "Number":
        """Call one of LLVM's functions whose arguments and result all have one type."""
        lane = f"{'f' if self.element.kind == 'f' else 'i'}{self.element.bits}"
        lanes = max([self.lanes, *(each.lanes for each in others if isinstance(each, Number))])
        first = self.spread(lanes)
        arguments = [first.ir, *(first.like(each).ir for each in others)]
        full = f"llvm.{name}.{f'v{lanes}' * (lanes > 1)}{lane}"
        return self.with_ir(self.code.call(full, first.ir.type, *arguments).ir)

    def mask(self) -> Value:
        """Return a word with a bit for each lane of a truth."""
        return self.bits_as(Element(self.lanes, "u")).to(LONG).value

    def any(self) -> Value:
        return self.value if self.lanes == 1 else self.mask().differs(0)

    def in_memory(self) -> Pointer:
        """Return the lanes as an array."""
        array = self.code.space(self.element.type(), self.lanes)
        self.store(array)
        return array


def lane_by_lane(function: Callable[..., Number], element: Element, *given: Number) -> Number:
    """Return a function of scalars for every lane, by a loop."""
    code, lanes = given[0].code, max(each.lanes for each in given)
    if lanes == 1:
        return function(*given)
    arrays = [each.spread(lanes).in_memory() for each in given]
    results, step = code.space(element.type(), lanes), min(lanes, _UNROLLED_LANES)
    with code.loop(lanes, step=step) as first:
        for lane in (first + each for each in range(step)):
            pairs = zip(arrays, given, strict=True)
            function(*(Number.load(a + lane, b.element) for a, b in pairs)).store(results + lane)
    return Number.load(results, element, lanes)


def called(code: Code, address: Value | int, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Call the machine code at an address."""
    signature = ir.FunctionType(result, [each.type for each in arguments])
    function = code.builder.inttoptr(code.constant(0).like(address).ir, signature.as_pointer())
    return code.builder.call(function, arguments)


@cache
def _mask(lanes: tuple[int, ...]) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
