"""The generator is ARS-5 on every processor, and every back end lays its blocks out alike."""

import cell_by_cell
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab._compiler.generator import Generator
from lifelab._compiler.language import Code
from lifelab._compiler.targets import TARGETS, assembly, runnable_targets
from lifelab._rules.chance import Chance, ars, draws, sweep_key

# Each is a counter, a key and their block. Random123 publishes answers for seven rounds and ten.
SEVEN_ROUNDS = [
    "00000001 00000000 00000000 00000000 00000001 00000000 00000000 00000000"
    " 3523162b dc14d20c 79184077 72184193",
    "00000100 00000000 00000000 00000000 00000001 00000000 00000000 00000000"
    " 6fb6e62d 68b661a4 6f1280f3 22cdb932",
]
TEN_ROUNDS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000"
    " 8d73ee19 506401ef 13c2dbe4 0cbe9c0d",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 082efa98 ec4e6c89"
    " a516e7d6 8357ad74 5b59b3ec 8763fff3",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 00000000 00000000"
    " bb3743b1 9f635551 ecbc87fc a19478a9",
]
FROM_MKL = [  # Its VSL_BRNG_ARS5, in release 2026.2.
    "00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000"
    " 7ecce06f 7cdc3bca 15513c87 29d24c9b",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 082efa98 ec4e6c89"
    " 9150862d 525af535 6612f4fa e2a60648",
]
# Each target with its AES instructions, with those of older processors, and with none.
WAYS = dict.fromkeys(
    target._replace(aes_lanes=min(lanes, target.aes_lanes))
    for target in runnable_targets()
    for lanes in (8, 2, 0)
)
every_target = pytest.mark.parametrize("isa", [target.name for target in runnable_targets()])


def run_kernel(target, count):
    code = Code("run", target, 2)
    given, result = (each.pointer() for each in code.arguments)
    blocks = Generator(code.pack([given[2], given[3]])).run(given[0], given[1], count)
    result.of(blocks.type)[0] = blocks
    return code


def all_draws(seed, generation, shape, index, by_digit):
    rows, columns = (np.arange(n, dtype=np.uint64) for n in (shape[0], -(-shape[1] // 64)))
    key = sweep_key(Chance(seed).key(), generation)
    return draws(key, columns, rows, index, by_digit=by_digit)[:, : shape[1]] / 2**32


@pytest.mark.parametrize(
    ("vectors", "rounds"), [(SEVEN_ROUNDS, 7), (TEN_ROUNDS, 10), (FROM_MKL, 5)]
)
def test_known_answers(vectors, rounds, monkeypatch):
    if vectors is not FROM_MKL:
        monkeypatch.setattr("lifelab._rules.chance.ROUNDS", rounds)
    words = np.uint32([int(each, 16) for each in " ".join(vectors).split()]).view(np.uint64)
    for counter, key, block in words.reshape(-1, 3, 2).tolist():
        assert ars(np.uint64(key), np.uint64(counter)).tolist() == block
        assert cell_by_cell.ars(tuple(key), tuple(counter), rounds) == tuple(block)


@pytest.mark.parametrize("target", WAYS, ids=lambda each: f"{each.name}-{each.aes_lanes}")
@pytest.mark.parametrize("count", [1, 2, 16])
def test_every_kernel_gives_the_same_blocks(target, count):
    kernel, result = run_kernel(target, count).compile(), np.empty((count, 2), np.uint64)
    for given in np.random.default_rng(count).integers(2**64, size=(20, 4), dtype=np.uint64):
        kernel(given.ctypes.data, result.ctypes.data)
        counters = given[:2] + np.array([[step, 0] for step in range(count)], np.uint64)
        assert_array_equal(result, ars(given[2:], counters))


def test_arm_uses_its_aes_instructions():
    neon = TARGETS[-1]._replace(features=("aes",), aes_lanes=2)
    assert assembly(run_kernel(neon, 2).finish(), neon).count("aese") == 10


@pytest.mark.parametrize(("features", "lanes"), [(("aes",), 2), (("aes", "vaes"), 8)])
def test_avx512_uses_the_aes_instructions_that_it_has(features, lanes):
    wide = TARGETS[0]._replace(features=TARGETS[0].features + features, aes_lanes=lanes)
    assert assembly(run_kernel(wide, 4).finish(), wide).count("aesenc") == 5 * 8 // lanes


@every_target
@pytest.mark.parametrize("chances", [(0.3, 1e-5), (2**-12, 0.0629), (0.5, 1 - 2**-13)])
def test_a_large_board_on_bit_planes(isa, chances, monkeypatch):
    """Only so large a board makes digits ahead. Its empty stretches interrupt that."""

    def decay(state, neighbours, random, *, one=0.1, two=0.2):
        if state == 1:
            return 0 if random.random() < one else 1
        return 1 if state == 2 and random.random() < two else state

    monkeypatch.setenv("LIFELAB_ISA", isa)
    generator = np.random.default_rng(0)
    board = generator.integers(3, size=(1030, 2048), dtype=np.uint8)
    board *= np.repeat(generator.random((1030, 8)) < 0.8, 256, axis=1)
    rule = lifelab.rule(states=3)(decay).with_parameters(one=chances[0], two=chances[1])
    falls = all_draws(3, 0, board.shape, 0, True) < np.array([0, *chances])[board]
    assert_array_equal(lifelab.evolve(board, 1, rule=rule, seed=3), board - falls)


def stops_early(state, neighbours, random):
    return float(any(n > 0.6 and random.random() < state for n in neighbours))


def counts_misses(state, neighbours, random):
    total = 0
    for place, n in enumerate(neighbours):
        if n > 0.3 and not random.random() < (place + 1) / 9:
            total += 1 if random.random() < state else 3
    return total / 32


def draws_after_a_loop(state, neighbours, random):
    tries = 0
    while tries < 5 and random.random() > state:
        tries += 1
    return random.random() if tries % 2 else state / 2


@every_target
@pytest.mark.parametrize("function", [stops_early, counts_misses, draws_after_a_loop])
def test_draws_that_depend_on_earlier_ones(isa, function, monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", isa)
    board = np.random.default_rng(1).random((5, 203))
    numbers = np.array([all_draws(8, 0, board.shape, index, False) for index in range(16)])
    padded, expected = np.pad(board, 1, "wrap"), np.empty_like(board)
    for y, x in np.ndindex(board.shape):
        chance = type("Draws", (), {"random": iter(numbers[:, y, x]).__next__})
        neighbours = np.delete(padded[y : y + 3, x : x + 3], 4)
        expected[y, x] = function(board[y, x], neighbours, chance)
    rule = lifelab.rule(states=float)(function)
    assert_array_equal(lifelab.evolve(board, 1, rule=rule, seed=8), expected)
