"""The generator of `_rules.chance` in a kernel: by AES instructions, or else by tables.

A *block* is two neighbouring words of a vector.
"""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from llvmlite import ir

from lifelab._compiler.language import WORD, Value
from lifelab._rules.chance import ROUNDS, SHIFTED, WEYL, round_tables

_BYTE, _COLUMN = ir.IntType(8), ir.IntType(32)


class Generator:
    """Writes ARS under one key, which is a block. Make it outside the loops that draw."""

    def __init__(self, key: Value) -> None:
        self.key, self._code = key, key.code
        self._width = max(key.code.target.aes_lanes, 2)
        wide = key.shuffle([0, 1] * (self._width // 2))
        self._round_keys = [
            wide + _words(wide, [count * each % 2**64 for each in WEYL] * (self._width // 2))
            for count in range(ROUNDS + 1)
        ]

    @classmethod
    def of_sweep(cls, key: Sequence[Value], generation: Value, stream: Value) -> "Generator":
        """Return the generator under a sweep's key, given the words of `Chance.key`."""
        (low, high, board), code = key, generation.code
        of_board = cls(code.pack([low, high + board]))
        return cls(*of_board.blocks([code.pack([generation, stream])]))

    def run(self, first: Value, row: Value, count: int) -> Value:
        """Return as one vector the blocks of (first, row) and the next counters: a power of two."""
        width, block = min(2 * count, self._width), self._code.pack([first, row])
        start = block.shuffle([0, 1] * (width // 2))
        steps = [word for step in range(count) for word in (step, 0)]
        counters = (start + _words(start, steps[at:][:width]) for at in range(0, 2 * count, width))
        return _joined(self.blocks(list(counters)))

    def blocks(self, counters: Sequence[Value]) -> list[Value]:
        """Return the blocks for some vectors of counters, which are all of one size."""
        target, size = self._code.target, counters[0].type.count
        width = min(size, self._width)
        keys = [each.shuffle(range(width)) for each in self._round_keys]
        starts = range(0, size, width)
        states = [each.shuffle(range(at, at + width)) for each in counters for at in starts]
        if not target.aes_lanes:
            states = self._by_tables(states, keys)
        else:
            rounds = self._on_x86 if target.architecture == "x86_64" else self._on_arm
            states = rounds(states, keys)
        return [_joined(states[at:][: len(starts)]) for at in range(0, len(states), len(starts))]

    def _on_x86(self, states: list[Value], keys: list[Value]) -> list[Value]:
        states, bits = [each ^ keys[0] for each in states], 64 * keys[0].type.count
        for count, key in enumerate(keys[1:], 1):
            name = "llvm.x86.aesni.aesenc" + "last" * (count == ROUNDS) + f".{bits}" * (bits > 128)
            states = [self._code.call(name, key.type, each.ir, key.ir) for each in states]
        return states

    def _on_arm(self, states: list[Value], keys: list[Value]) -> list[Value]:
        """Arm's round starts with its key, and mixes the columns by a second instruction."""

        def step(name: str, *blocks: Value) -> Value:
            bytes_ = ir.VectorType(_BYTE, 16)
            given = (each.bits_as(bytes_).ir for each in blocks)
            return self._code.call(f"llvm.aarch64.crypto.{name}", bytes_, *given)

        for key in keys[:-2]:
            states = [step("aesmc", step("aese", each, key)) for each in states]
        return [step("aese", each, keys[-2]).bits_as(keys[-1].type) ^ keys[-1] for each in states]

    def _by_tables(self, states: list[Value], keys: list[Value]) -> list[Value]:
        code, block = self._code, ir.VectorType(WORD, 2)
        held, schedule = code.space(block, len(states)), code.space(block, len(keys))
        for array, values in (held, [each ^ keys[0] for each in states]), (schedule, keys):
            for index, value in enumerate(values):
                array[index] = value
        with code.loop(ROUNDS + 1, start=1) as count, code.loop(len(states)) as place:
            tables = code.table(round_tables()) + count.equals(ROUNDS).choose(4 * 256, 0)
            state, key = (held + place).of(_BYTE), (schedule + count).of(_COLUMN)
            columns = [
                reduce(xor, (tables[state[at].resized(WORD) + 256 * r] for r, at in enumerate(ats)))
                for ats in SHIFTED
            ]
            for number, column in enumerate(columns):
                state.of(_COLUMN)[number] = column ^ key[number]
        return [held[place] for place in range(len(states))]


def _words(like: Value, numbers: list[int]) -> Value:
    return Value(like.code, ir.Constant(like.type, numbers))


def _joined(vectors: list[Value]) -> Value:
    """Return some vectors end to end. Their number is a power of two."""
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [low.shuffle(range(2 * low.type.count), high) for low, high in pairs]
    return vectors[0]
