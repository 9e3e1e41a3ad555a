"""A small language for writing kernels, over llvmlite's IR builder.

Running Python code that uses it writes the kernel: an operator on a `Value` emits an instruction,
`with code.loop(...)` emits a loop, and an ordinary Python loop unrolls. Values are integers or
vectors of them. Comparison and division are signed, and `>>` fills with zeros.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifelab._compiler.gates import FALSE, OPERATIONS, PARITY, TRUE, A, B, C, formulas
from lifelab._compiler.targets import Kernel, Target, starves_three_inputs

T = TypeVar("T")

WORD = ir.IntType(64)
_INDEX = ir.IntType(32)
_PURE = ("readnone", "nounwind")

Operand: TypeAlias = "Value | int"


def _operator(instruction: str, *details: str) -> Callable[["Value", Operand], "Value"]:
    def emit(left: "Value", right: Operand) -> "Value":
        build = getattr(left.code.builder, instruction)
        return Value(left.code, build(*details, left.ir, left.like(right).ir))

    return emit


class Value:
    """An integer or a vector, known when the kernel runs."""

    def __init__(self, code: "Code", value: ir.Value) -> None:
        self.code, self.ir, self.type = code, value, value.type

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__ = _operator("sub")
    __floordiv__ = _operator("sdiv")  # Both round toward zero.
    __mod__ = _operator("srem")
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")
    __lt__ = _operator("icmp_signed", "<")
    __le__ = _operator("icmp_signed", "<=")
    __gt__ = _operator("icmp_signed", ">")
    __ge__ = _operator("icmp_signed", ">=")
    below = _operator("icmp_unsigned", "<")
    equals = _operator("icmp_signed", "==")
    differs = _operator("icmp_signed", "!=")

    def __rsub__(self, other: int) -> "Value":
        return self.like(other) - self

    def __invert__(self) -> "Value":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a kernel's value is not known while it is written; use Code.when")

    def like(self, other: Operand) -> "Value":
        """Return `other` in this value's type: a number or a scalar fills every lane."""
        if isinstance(other, int):
            return self.code.constant(other, self.type)
        if isinstance(self.type, ir.VectorType) and not isinstance(other.type, ir.VectorType):
            return self.code.pack([other]).shuffle([0] * self.type.count)
        return other

    def choose(self, if_true: Operand, if_false: Operand) -> "Value":
        """Select by this condition, lane by lane if it is a vector."""
        model = next(
            (v for v in (if_true, if_false) if isinstance(v, Value)), self.code.constant(0)
        )
        choice = self.code.builder.select(self.ir, model.like(if_true).ir, model.like(if_false).ir)
        return Value(self.code, choice)

    def at_most(self, limit: Operand) -> "Value":
        return (self < limit).choose(self, limit)

    def at_least(self, limit: Operand) -> "Value":
        return (self > limit).choose(self, limit)

    def modulo(self, modulus: "Value") -> "Value":
        """Return the remainder as Python gives it: unlike that of `%`, it is never negative."""
        remainder = self % modulus
        return (remainder < 0).choose(remainder + modulus, remainder)

    def funnel(self, high: "Value", bits: Operand) -> "Value":
        """Shift each lane right, filling from the low bits of the same lane of `high`."""
        return self.code.intrinsic("llvm.fshr", high, self, self.like(bits))

    def lane(self, index: Operand) -> "Value":
        position = self.code.constant(0).like(index)
        return Value(self.code, self.code.builder.extract_element(self.ir, position.ir))

    def shuffle(self, lanes: Sequence[int], other: "Value | None" = None) -> "Value":
        """Return the named lanes, counting on into `other` past this vector's last."""
        mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
        second = self if other is None else other
        return Value(self.code, self.code.builder.shuffle_vector(self.ir, second.ir, mask))

    def bits_as(self, type_: ir.Type) -> "Value":
        """Return the same bits as another type of the same size."""
        return Value(self.code, self.code.builder.bitcast(self.ir, type_))

    def resized(self, type_: ir.Type) -> "Value":
        """Return each lane cut, or padded with zeros, to that of another type."""
        builder = self.code.builder
        resize = builder.zext if _bits(type_) > _bits(self.type) else builder.trunc
        return self if type_ == self.type else Value(self.code, resize(self.ir, type_))

    def pointer(self, element: ir.Type = WORD) -> "Pointer":
        """Take this integer as the address of an array."""
        return Pointer(
            self.code, self.code.builder.inttoptr(self.ir, element.as_pointer()), element
        )


class Pointer:
    """An array in memory. It need be aligned only to a byte, though alignment is faster."""

    def __init__(self, code: "Code", address: ir.Value, element: ir.Type) -> None:
        self.code, self.ir, self.element = code, address, element

    def __add__(self, index: Operand) -> "Pointer":
        offset = self.code.constant(0).like(index).ir
        address = self.code.builder.gep(self.ir, [offset])
        return Pointer(self.code, address, self.element)

    def __getitem__(self, index: Operand) -> Value:
        loaded = self.code.builder.load((self + index).ir, align=1)
        return Value(self.code, loaded)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        stored = self.code.constant(0, self.element).like(value)
        self.code.builder.store(stored.ir, (self + index).ir, align=1)

    @property
    def address(self) -> Value:
        return Value(self.code, self.code.builder.ptrtoint(self.ir, WORD))

    def load_where(self, wanted: Value) -> Value:
        """Return a vector of the words here. Lanes that are not wanted are 0, and are not read."""
        zero = self.code.constant(0, self.code.vector)
        name = f"llvm.masked.load.v{zero.type.count}i64.p0"
        return self.code.call(
            name, zero.type, self.of(zero.type).ir, ir.Constant(_INDEX, 1), wanted.ir, zero.ir
        )

    def store_where(self, wanted: Value, words: Value) -> None:
        """Write the wanted lanes of a vector of words here."""
        name = f"llvm.masked.store.v{words.type.count}i64.p0"
        self.code.call(
            name, ir.VoidType(), words.ir, self.of(words.type).ir, ir.Constant(_INDEX, 1), wanted.ir
        )

    def of(self, element: ir.Type) -> "Pointer":
        """Return the same memory as an array of another type."""
        return Pointer(self.code, self.code.builder.bitcast(self.ir, element.as_pointer()), element)

    def prefetch(self) -> None:
        """Ask for this address to be brought into the cache. Any address is safe."""
        read, keep, data = (ir.Constant(_INDEX, setting) for setting in (0, 3, 1))
        self.code.call("llvm.prefetch.p0", ir.VoidType(), self.of(WORD).ir, read, keep, data)


class Variable:
    """A value that changes as the kernel runs. The optimiser keeps it in a register."""

    def __init__(self, initial: Value) -> None:
        self._code, self._type = initial.code, initial.type
        self._slot = self._code.prologue.alloca(self._type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self._code, self._code.builder.load(self._slot))

    @value.setter
    def value(self, new: Value) -> None:
        self._code.builder.store(new.ir, self._slot)


class Code:
    """One kernel being written: a function from 64-bit integers to one."""

    def __init__(self, name: str, target: Target, arguments: int) -> None:
        self.target = target
        self._arrays: list[NDArray[Any]] = []
        self.vector = ir.VectorType(WORD, target.lanes)
        self._begin(ir.Function(ir.Module(), ir.FunctionType(WORD, [WORD] * arguments), name))
        # Or spilled vectors straddle cache lines. llvmlite writes it only beside another attribute.
        self.function.attributes.alignstack = 8 * target.lanes
        self.function.attributes.add("nounwind")

    def _begin(self, function: ir.Function) -> None:
        self.function = function
        self.arguments = [Value(self, argument) for argument in self.function.args]
        self.prologue = ir.IRBuilder(self.function.append_basic_block())
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self.prologue.position_before(self.prologue.branch(self.builder.block))

    def finish(self, result: Operand = 0) -> ir.Function:
        """End the function, returning `result` from it."""
        self.builder.ret(self.constant(0).like(result).ir)
        return self.function

    def compile(self, result: Operand = 0) -> Kernel:
        """End the function and turn it into machine code."""
        return Kernel(self.finish(result), self.target, self._arrays)

    def constant(self, number: int, type_: ir.Type = WORD) -> Value:
        """Return a number, or a vector of it, without the bits that do not fit."""
        lane = type_.element if isinstance(type_, ir.VectorType) else type_
        number %= 1 << lane.width
        return Value(self, ir.Constant(type_, number if lane is type_ else [number] * type_.count))

    def table(self, numbers: NDArray[Any]) -> Pointer:
        """Return a table of integers that the kernel will keep, if `compile` makes it."""
        self._arrays.append(kept := np.ascontiguousarray(numbers))
        return self.constant(kept.ctypes.data).pointer(ir.IntType(8 * kept.itemsize))

    def space(self, element: ir.Type, count: int) -> Pointer:
        """Return an array on the kernel's stack."""
        address = self.prologue.ptrtoint(self.prologue.alloca(element, count), WORD)
        return Value(self, address).pointer(element)

    def lane_numbers(self) -> Value:
        """Return the vector 0, 1, 2 and so on."""
        return Value(self, ir.Constant(self.vector, list(range(self.target.lanes))))

    def pack(self, lanes: Sequence[Value]) -> Value:
        """Return a vector of these scalars."""
        vector = ir.Constant(ir.VectorType(lanes[0].type, len(lanes)), ir.Undefined)
        for index, lane in enumerate(lanes):
            vector = self.builder.insert_element(vector, lane.ir, ir.Constant(_INDEX, index))
        return Value(self, vector)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """Emit an `if`."""
        with self.builder.if_then(condition.ir):
            yield

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        """Emit a `while`."""
        test, body, after = (self.function.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(condition().ir, body, after)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(after)

    @contextmanager
    def loop(self, stop: Operand, *, start: Operand = 0, step: Operand = 1) -> Iterator[Value]:
        """Emit a `for` over `range(start, stop, step)`, with a positive step."""
        counter = Variable(self.constant(0).like(start))
        with self.repeat_while(lambda: counter.value < stop):
            index = counter.value
            yield index
            counter.value = index + step

    def each_parity(self, choices: Sequence[T], generation: Value) -> Iterator[T]:
        """Emit a branch for each of one or two choices, which generations take in turn."""
        for index, choice in enumerate(choices):
            with self.when((generation & len(choices) - 1).equals(index)):
                yield choice

    def call(self, name: str, result: ir.Type, *arguments: ir.Value) -> Value:
        """Call an LLVM intrinsic by its full name."""
        module = self.function.module
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return Value(self, self.builder.call(function, arguments))

    def run(self, address: Operand, *arguments: Operand) -> Value:
        """Call the kernel at an address."""
        kernel, *words = (self.constant(0).like(each).ir for each in (address, *arguments))
        signature = ir.FunctionType(WORD, [WORD] * len(words)).as_pointer()
        return Value(self, self.builder.call(self.builder.inttoptr(kernel, signature), words))

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        """Call a generic intrinsic, such as llvm.ctpop, whose result is typed as its arguments."""
        type_ = arguments[0].type
        suffix = f"v{type_.count}{type_.element}" if isinstance(type_, ir.VectorType) else type_
        return self.call(f"{name}.{suffix}", type_, *(argument.ir for argument in arguments))

    def gate(self, table: int, a: Value, b: Value, c: Value) -> Value:
        """Apply a three-input gate to every bit. This is the `apply` that a Circuit takes."""
        bits = _bits(a.type)
        if self.target.ternary and isinstance(a.type, ir.VectorType) and bits in (128, 256, 512):
            words = ir.VectorType(WORD, bits // 64)
            inputs = (value.bits_as(words).ir for value in (a, b, c))
            if table == PARITY and starves_three_inputs(self.target):
                # As assembly, or LLVM would join the two again.
                signature = ir.FunctionType(words, [words, words])
                xor = ir.InlineAsm(signature, "vpxorq $1, $2, $0", "=v,v,v")
                parity = reduce(lambda *pair: self.builder.call(xor, pair, attrs=_PURE), inputs)
                return Value(self, parity).bits_as(a.type)
            name = f"llvm.x86.avx512.pternlog.q.{bits}"
            return self.call(name, words, *inputs, ir.Constant(_INDEX, table)).bits_as(a.type)
        given = {A: a, B: b, C: c, FALSE: a.like(0), TRUE: a.like(-1)}

        def spell(table: int) -> Value:
            if table not in given:
                _, operation, left, right = formulas()[table]
                given[table] = OPERATIONS[operation](spell(left), spell(right))
            return given[table]

        return spell(table)


def transposed(vectors: Sequence[Value]) -> list[Value]:
    """Exchange lane i of vector j with lane j of vector i, a bit of the two numbers at a time."""
    lanes, vectors = len(vectors), list(vectors)
    for bit in (1 << power for power in range(lanes.bit_length() - 1)):
        low = [lane - bit + lanes if lane & bit else lane for lane in range(lanes)]
        high = [lane + bit for lane in low]
        for index in (index for index in range(lanes) if not index & bit):
            one, other = vectors[index], vectors[index + bit]
            vectors[index], vectors[index + bit] = one.shuffle(low, other), one.shuffle(high, other)
    return vectors


def _bits(type_: ir.Type) -> int:
    if isinstance(type_, ir.VectorType):
        return int(type_.count * type_.element.width)
    return int(type_.width)
