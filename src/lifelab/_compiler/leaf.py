"""HashLife's base case: advance the middles of many squares, each made of four leaves.

A leaf holds its cells plane by plane and row by row, with bit 0 leftmost. Its size suits the rule.
Every square that has not been met before is computed in full, so cheap cells want large leaves,
and dear ones want small leaves, which repeat more often.

*Circuits* have leaves of 32 x 32, so a row of a square is one word. Each vector lane takes a square
of its own, as one of the rule's `strips`.

*Decision trees* have leaves of 4 x 4. The square is spread out to a byte for each cell, and the
tree is walked for each cell that the middle depends on.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from llvmlite import ir

from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.language import WORD, Code, Operand, Pointer, Value, transposed
from lifelab._compiler.strips import with_strips
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton
from lifelab._rules.tree import Tree

_CIRCUIT_LEVEL, _TREE_LEVEL = 5, 2
_MOST_GATES = 75
_SIDE = 1 << _CIRCUIT_LEVEL
LEAF_WORDS = 16  # In one plane of a circuit's leaf: two rows each, the upper in the low half.
_LOW_HALF = (1 << _SIDE) - 1
_HIGH_HALF = -1 << _SIDE
_LINE_WORDS = 8  # In a cache line.
_BYTE, _INDEX = ir.IntType(8), ir.IntType(32)


class LeafShape(NamedTuple):
    """The leaves that a kernel works on."""

    level: int  # Their side is 2^level.
    planes: int

    @property
    def side(self) -> int:
        return 1 << self.level

    @property
    def plane_bytes(self) -> int:
        return self.side**2 // 8

    @property
    def size(self) -> int:
        """The bytes of one, which are padded with zeros to a multiple of 16."""
        return -(-self.planes * self.plane_bytes & -16)


class LeafKernel(NamedTuple):
    """A rule's base case, advance(leaves, squares, count, middles, steps, parity), and its leaves.

    `squares` holds four int32 indices into `leaves` for each square: nw, ne, sw, se. The middle of
    each, `steps` after a generation of that `parity`, goes to `middles` as a leaf.
    """

    advance: Kernel
    shape: LeafShape
    whole_steps: int  # The most that a call may take. At radius 1, half a leaf's side.
    table: object = None  # What the machine code points into, kept alive with it.


def has_leaf_kernel(automaton: Automaton) -> bool:
    return has_circuits(automaton) or automaton.tree is not None


@lru_cache(maxsize=256)
def leaf_kernel(automaton: Automaton, target: Target) -> LeafKernel:
    """Return the base case of a rule that has circuits or a tree."""
    if has_circuits(automaton) and not _better_as_tree(automaton, target):
        shape = LeafShape(_CIRCUIT_LEVEL, automaton.planes)
        return LeafKernel(with_strips(write_circuit_kernel, automaton, target), shape, _SIDE // 2)
    shape, tree = LeafShape(_TREE_LEVEL, automaton.planes), automaton.tree
    assert tree is not None
    kernel = Kernel(write_tree_kernel(tree, shape, target), target)
    return LeafKernel(kernel, shape, shape.side // 2, tree.table)


def _better_as_tree(automaton: Automaton, target: Target) -> bool:
    """Tell whether a rule's circuit is so large that small leaves are quicker on regular patterns.

    Two states always keep their circuit, which StreamLife needs.
    """
    if automaton.states == 2:
        return False
    gates = circuits(automaton, ternary=target.ternary)[0].size()
    return gates > _MOST_GATES and automaton.tree is not None


def write_tree_kernel(tree: Tree, shape: LeafShape, target: Target) -> ir.Function:
    """Return the IR of the base case for a decision tree."""
    code = Code("walk_squares", target, 6)
    leaves, squares, count, middles, steps, _ = code.arguments
    side, width = shape.side, 2 * shape.side
    plane_bits = ir.IntType(side * side)
    flags, states = (ir.VectorType(type_, side * side) for type_ in (ir.IntType(1), _BYTE))
    row = ir.VectorType(_BYTE, side)
    boards = Pointer(code, code.prologue.alloca(_BYTE, 2 * width * width), _BYTE)
    table = code.constant(tree.table.ctypes.data).pointer(_INDEX)

    def leaf(index: Value) -> Pointer:
        return (leaves + squares.pointer(_INDEX)[index].resized(WORD) * shape.size).pointer(
            plane_bits
        )

    def board(age: Value) -> Pointer:
        return boards + (age & 1) * (width * width)

    with code.loop(4 * count) as index:
        leaf(index).prefetch()
    with code.loop(count) as square:
        for quadrant in range(4):
            planes, cells = leaf(4 * square + quadrant), code.constant(0, states)
            for plane in range(shape.planes):
                cells |= planes[plane].bits_as(flags).resized(states) << plane
            corner = boards + (side * width * (quadrant >> 1) + side * (quadrant & 1))
            for y in range(side):
                (corner + y * width).of(row)[0] = cells.shuffle(range(y * side, (y + 1) * side))

        with code.loop(steps) as age:
            margin = side // 2 - steps + age + 1  # The cells that the middle does not depend on.
            old, new = board(age), board(age + 1)
            with (
                code.loop(width - margin, start=margin) as down,
                code.loop(width - margin, start=margin, step=2) as across,
            ):
                for cell in (down * width + across, down * width + across + 1):
                    node = code.constant(tree.root)
                    for dx, dy in tree.offsets:
                        node = table[node + (old + cell)[dy * width + dx].resized(WORD)].resized(
                            WORD
                        )
                    new[cell] = node.resized(_BYTE)

        middle = board(steps) + side // 2 * (width + 1)
        rows = [(middle + y * width).of(row)[0] for y in range(side)]
        while len(rows) > 1:
            pairs = zip(rows[::2], rows[1::2], strict=True)
            rows = [upper.shuffle(range(2 * upper.type.count), lower) for upper, lower in pairs]
        result = (middles + square * shape.size).pointer(plane_bits)
        for plane in range(shape.size // shape.plane_bytes):
            bits = (
                (rows[0] >> plane & 1).differs(0).bits_as(plane_bits) if plane < shape.planes else 0
            )
            result[plane] = bits
    return code.finish()


def write_circuit_kernel(planes: int, target: Target) -> ir.Function:
    """Return the IR of the base case for any circuits, which also takes their `strip_kernel`."""
    code = Code("advance_squares", target, 7)
    leaves, squares, count, middles, steps, parity, strips = code.arguments
    rows = new_rows(code, planes)
    margin = _SIDE // 2 - steps  # The rows and columns that the middle does not depend on.
    needed = rows + margin * planes
    with each_group(leaves, squares, count, rows, planes) as group:
        code.run(strips, needed.address, _SIDE + 2 * (steps - 1), steps, parity, 0)
        results = [middles.pointer() + square * (LEAF_WORDS * planes) for square in group]
        store_leaves(needed, margin, results, planes)
    return code.finish()


def new_rows(code: Code, planes: int = 1) -> Pointer:
    """Return space for a square in each lane. The planes of each row lie together."""
    return Pointer(code, code.prologue.alloca(code.vector, 2 * _SIDE * planes), code.vector)


@contextmanager
def each_group(
    leaves: Value, squares: Value, count: Value, rows: Pointer, planes: int = 1
) -> Iterator[list[Value]]:
    """Emit a loop that puts a square in each lane of `rows`, and gives the squares' numbers."""
    code, lanes = rows.code, rows.code.target.lanes

    def leaf(square: Value, quadrant: Value | int) -> Pointer:
        index = squares.pointer(_INDEX)[4 * square + quadrant].resized(WORD)
        return leaves.pointer() + index * (LEAF_WORDS * planes)

    with code.loop(count, step=lanes) as first:
        # Spare lanes repeat the last square.
        group = [(first + lane).at_most(count - 1) for lane in range(lanes)]
        with code.loop(2) as half:
            west, east = ([leaf(square, 2 * half + side) for square in group] for side in (0, 1))
            _load(code, west, east, rows + half * (_SIDE * planes), planes)
        with code.loop((first + 2 * lanes).at_most(count), start=first + lanes) as square:
            for quadrant in range(4):
                for word in range(0, LEAF_WORDS * planes, _LINE_WORDS):
                    (leaf(square, quadrant) + word).prefetch()
        yield group


def _load(code: Code, west: list[Pointer], east: list[Pointer], rows: Pointer, planes: int) -> None:
    """Lay each lane's pair of leaves side by side in 32 rows."""
    with code.loop(planes) as plane, code.loop(LEAF_WORDS, step=code.target.lanes) as first:
        lefts, rights = (
            transposed([(leaf + (plane * LEAF_WORDS + first)).of(code.vector)[0] for leaf in side])
            for side in (west, east)
        )
        for word, (left, right) in enumerate(zip(lefts, rights, strict=True)):
            upper = rows + (2 * (first + word) * planes + plane)
            upper[0] = left & _LOW_HALF | right << _SIDE
            upper[planes] = left >> _SIDE | right & _HIGH_HALF


def store_leaves(rows: Pointer, column: Operand, leaves: list[Pointer], planes: int = 1) -> None:
    """Cut a leaf for each lane from 32 rows, starting at `column`."""
    code, lanes = rows.code, rows.code.target.lanes
    with code.loop(planes) as plane, code.loop(LEAF_WORDS, step=lanes) as first:
        uppers = [rows + (2 * (first + word) * planes + plane) for word in range(lanes)]
        words = [row[0] >> column & _LOW_HALF | row[planes] >> column << _SIDE for row in uppers]
        for leaf, vector in zip(leaves, transposed(words), strict=True):
            (leaf + (plane * LEAF_WORDS + first)).of(code.vector)[0] = vector
