"""Run a table that is too large for trees, by asking which of its transitions each cell allows.

Symmetries and bound variables are spelt out into *cases*, which ask only that each cell be in a
set. A cell and its state then give a mask with a bit for each case, and the lowest bit that all
the cells' masks share is the first case that matches. So size and time grow only with the cases.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import TooLargeError
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node
from lifelab._rules.layout import Layout
from lifelab._rules.program import Graph, Phase, Program
from lifelab._rules.programmed import Programmed
from lifelab._rules.rule_files.matching import Transition, members
from lifelab._rules.tree import Order

MOST_CASES = 1 << 21
_BITS = 62  # The cases in one word, which a signed lane holds with room to spare.
_WORDS_AT_ONCE = 1 << 8


class Masked(Programmed):
    """A program for which no diagram is sought, since the search for a tree has already failed."""

    def diagrams(self) -> tuple[()]:
        return ()


def masked(states: int, ring: Order, transitions: Sequence[Transition]) -> Masked:
    """Return the semantics of some transitions, of which the first that matches wins."""
    cases, results, allows = _cases(states, transitions)
    # Most cells lie in empty space, so a case for that goes first.
    empty = results[allows[cases, 0].all(axis=1)][:1].sum(dtype=np.uint8)
    cases, results = np.insert(cases, 0, 0, axis=0), np.insert(results, 0, empty)
    masks = [_masks(column, allows) for column in cases.T]

    layout, offsets = Layout.counted(states), [(dx, dy, 0) for dx, dy in ((0, 0), *ring)]
    cells = [build.read(layout, 0, offset) for offset in offsets]
    graph = Graph(((_next_state(cells, masks, results),),))
    return Masked(Program(layout, 2, (Phase(tuple(offsets), graph),)), ())


def _next_state(
    cells: list[Node], masks: list[NDArray[np.int64]], results: NDArray[np.uint8]
) -> Node:
    """Return the search through the words, from the first to the last that allows the centre."""
    (words, states), used = masks[0].shape, masks[0] != 0
    first = build.look_up(used.argmax(axis=0), cells[0])
    stop = build.look_up((words - used[::-1].argmax(axis=0)) * used.any(axis=0), cells[0])
    word, shared = variables = [build.carried(0, number, int) for number in range(2)]
    row = build.multiply(build.minimum(build.maximum(word, 0), words - 1), states)
    allowed = (
        build.look_up(mask.ravel(), build.add(row, cell))
        for mask, cell in zip(masks, cells, strict=True)
    )
    goes_on = build.and_(build.less(word, stop), build.equal(shared, 0))
    following = build.add(word, 1), reduce(build.and_, allowed)
    word, shared = build.loop(goes_on, variables, (first, 0), following)
    bits_to_lowest = build.bit_count(build.xor(shared, build.subtract(build.maximum(shared, 1), 1)))
    case = build.add(build.multiply(word, _BITS), build.subtract(bits_to_lowest, _BITS + 1))
    found = build.look_up(results, build.minimum(build.maximum(case, 0), len(results) - 1))
    return build.select(shared, found, cells[0])


def _masks(sets: NDArray[np.int32], allows: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return one cell's masks as [word, state], given the set that each case asks of it."""
    words = np.pad(sets, (0, -len(sets) % _BITS), constant_values=-1).reshape(-1, _BITS)
    words = np.pad(words, [(0, 0), (0, 64 - _BITS)], constant_values=-1)
    pieces = (words[top : top + _WORDS_AT_ONCE] for top in range(0, len(words), _WORDS_AT_ONCE))
    packed = [np.packbits(allows[piece].swapaxes(1, 2), 2, "little") for piece in pieces]
    return np.ascontiguousarray(np.concatenate(packed)).view("<i8")[..., 0]


def _cases(
    states: int, transitions: Sequence[Transition]
) -> tuple[NDArray[np.int32], NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each case's sets as [case, cell], its next state, and each set as [set, state].

    Set s is that state alone, and the last set is empty.
    """
    numbers = {1 << state: state for state in range(states)}
    blocks, total = list[NDArray[np.int32]](), 0
    for conditions, orders, _ in transitions:
        bound = {each.variable: members(each.states) for each in conditions if each.variable}
        kinds = tuple(map(conditions.index, conditions))  # The first cell that asks the same.
        arranged = _arrangements(kinds, tuple(map(tuple, orders or ())))
        total += len(arranged) * math.prod(map(len, bound.values()))
        if total > MOST_CASES:
            raise TooLargeError(
                "the rule is too large: it has no small tree, and with its symmetries and bound "
                f"variables spelt out it has more than {MOST_CASES:,} transitions"
            )
        values = dict(zip(bound, np.meshgrid(*bound.values()), strict=True))
        sets = [
            values[variable] if variable else numbers.setdefault(allowed, len(numbers))
            for allowed, variable in conditions
        ]
        rows = np.array(np.broadcast_arrays(*sets), np.int32).reshape(len(sets), -1).T
        blocks.append(rows[:, arranged].reshape(-1, len(sets)))
    allows = np.zeros((len(numbers) + 1, states), bool)
    for allowed, number in numbers.items():
        allows[number, members(allowed)] = True
    results = np.array([each.result for each in transitions], np.uint8)
    return np.concatenate(blocks), results.repeat(list(map(len, blocks))), allows


@lru_cache(maxsize=64)
def _arrangements(kinds: tuple[int, ...], orders: tuple[tuple[int, ...], ...]) -> NDArray[np.intp]:
    """Return the distinct ways in which a symmetry lets some kinds of condition stand."""
    centre, *ring = kinds
    rings = [tuple(ring[at] for at in order) for order in orders] if orders else permutations(ring)
    return np.array([(centre, *each) for each in dict.fromkeys(rings)])
