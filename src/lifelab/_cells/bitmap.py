"""A rectangle of cells, packed 64 to a word, one plane for each bit of the state.

Bit i of word j is column 64j + i. Whole-board operations go a band of rows at a time, so that
their temporaries stay in cache and a board that barely fits in memory needs little more.

Invariant: the spare bits at the end of each row are 0, and the words never change.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.box import Box, moved
from lifelab._cells.text import number_text
from lifelab._host.counts import ceil_div
from lifelab._host.memory import require_memory
from lifelab._host.threads import for_each

Words = NDArray[np.uint64]

BAND_WORDS = 1 << 15
BAND_LEAVES = BAND_WORDS // 8
_ONE_BAND = 16 * BAND_WORDS  # Cells that are packed or unpacked at a time.
_ALWAYS_COMPACT = 1 << 20  # Cells of area.
_AREA_PER_CELL = 512


class Leaves(NamedTuple):
    """Squares of 8x8 cells that are not empty, with their places counted in such squares."""

    columns: NDArray[Any]  # int64, or Python integers where that is too small
    rows: NDArray[Any]
    words: Words  # (n, planes)


class Bitmap:
    """The cells of `box`, as C-contiguous `words` of shape (planes, height, ceil(width / 64))."""

    def __init__(self, words: Words, box: Box) -> None:
        self.words = words
        self.box = box

    def __reduce__(self) -> tuple[object, ...]:
        return Bitmap, (self.words, self.box)

    @classmethod
    def blank(cls, box: Box, planes: int) -> "Bitmap":
        """Return an empty bitmap for its maker to fill, or refuse one that cannot fit."""
        row_words = ceil_div(box.width, 64)
        size = 8 * planes * max(box.height, 1) * max(row_words, 1)
        if size > 8 * BAND_WORDS:
            what = f"a board of {number_text(box.width)} x {number_text(box.height)} cells"
            require_memory(size, what, "use a smaller one")
        return cls(np.zeros((planes, box.height, row_words), np.uint64), box)

    @classmethod
    def from_states(
        cls, states: NDArray[np.uint8], planes: int, x: int = 0, y: int = 0, *, threads: int = 1
    ) -> "Bitmap":
        """Pack a 2-D array of states below 2^planes, with its first cell at (x, y)."""
        height, width = states.shape
        if 0 < states.size <= _ONE_BAND and not width % 64 and states.flags.c_contiguous:
            return cls(pack(states, planes).view(np.uint64), Box(x, y, width, height))
        bitmap = cls.blank(Box(x, y, width, height), planes)
        octets = bitmap.words.view(np.uint8)

        def fill(rows: slice) -> None:
            # Only contiguous rows pack fast. Others are gathered first, then reordered in cache.
            band = states[rows] if states.flags.c_contiguous else states[rows].copy("K").copy("C")
            octets[:, rows, : ceil_div(width, 8)] = pack(band, planes)

        for_each(fill, bands(height, width // 16), threads)
        return bitmap

    @classmethod
    def from_leaf_grid(cls, leaves: Words, x: int, y: int) -> "Bitmap":
        """Lay out 8x8 leaves, of shape (rows, columns, planes), from (x, y)."""
        rows, columns, planes = leaves.shape
        bitmap = cls.blank(Box(x, y, 8 * columns, 8 * rows), planes)
        lines = leaves.view(np.uint8).reshape(rows, columns, planes, 8).transpose(2, 0, 3, 1)
        bitmap.words.view(np.uint8).reshape(planes, rows, 8, -1)[..., :columns] = lines
        return bitmap

    def to_states(
        self, threads: int = 1, *, out: NDArray[np.uint8] | None = None
    ) -> NDArray[np.uint8]:
        """Return the states, indexed [y, x]: in `out`, or else in a new array."""
        octets, (_, _, width, height) = self.words.view(np.uint8), self.box
        states = np.empty((height, width), np.uint8) if out is None else out
        if 0 < states.size <= _ONE_BAND:
            states[:] = unpack(octets, width)
            return states

        def fill(rows: slice) -> None:
            states[rows] = unpack(octets[:, rows], width)

        for_each(fill, bands(height, width // 16), threads)
        return states

    @property
    def planes(self) -> int:
        return len(self.words)

    @cached_property
    def population(self) -> int:
        """The number of cells that are not in state 0."""
        return sum(
            int(np.bitwise_count(occupied(self.words[:, rows])).sum())
            for rows in bands(*self.words.shape[1:])
        )

    @cached_property
    def bounding_box(self) -> Box | None:
        """The smallest box that holds every cell not in state 0, or None."""
        rows = np.flatnonzero(np.bitwise_or.reduce(self.words, axis=(0, 2)))
        if not len(rows):
            return None
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        shadow = np.bitwise_or.reduce(self.words[:, top:bottom], axis=(0, 1))
        left, right = bit_span(int.from_bytes(shadow.tobytes(), "little"))
        return Box(self.box.x + left, self.box.y + top, right - left, bottom - top)

    def bitmap(self, box: Box) -> "Bitmap":
        """Return exactly `box`, clipped or padded; this very bitmap if that is its box."""
        if box == self.box:
            return self
        result = Bitmap.blank(box, self.planes)
        self.paint(result)
        return result

    def paint(self, target: "Bitmap") -> None:
        """Add these cells to the part that they overlap of `target`, which is still being made."""
        common = self.box.intersection(target.box)
        if common is None:
            return
        source = self.words[:, common.y - self.box.y : common.bottom - self.box.y]
        result = target.words[:, common.y - target.box.y : common.bottom - target.box.y]
        # Target word j is the top of source word j + skip, then the bottom of the next one.
        skip, shift = divmod(target.box.x - self.box.x, 64)
        parts = [(skip, np.right_shift, shift), (skip + 1, np.left_shift, 64 - shift)]
        for rows in bands(common.height, result.shape[2]):
            for offset, move, distance in parts[: 2 if shift else 1]:
                first, end = max(0, -offset), min(result.shape[2], source.shape[2] - offset)
                if first < end:
                    words = source[:, rows, first + offset : end + offset]
                    result[:, rows, first:end] |= move(words, np.uint64(distance))
        clear_spare_bits(result, target.box.width)

    def leaf_grid(self, box: Box) -> Words:
        """Return `box` as 8x8 leaves, of shape (rows, columns, planes), padded with empty cells."""
        rows, columns = ceil_div(box.height, 8), ceil_div(box.width, 8)
        words = self.bitmap(box).bitmap(box._replace(height=8 * rows)).words
        lines = words.view(np.uint8).reshape(self.planes, rows, 8, -1)[..., :columns]
        return np.ascontiguousarray(lines.transpose(1, 3, 0, 2)).view(np.uint64)[..., 0]

    def leaf_bands(self, box: Box) -> Iterator[Leaves]:
        """Yield the leaves that cover `box`, counted from its top left, a band at a time."""
        width = ceil_div(box.width, 8)
        for band in bands(ceil_div(box.height, 8), width * BAND_WORDS // BAND_LEAVES):
            count = band.stop - band.start
            strip = self.bitmap(Box(box.x, box.y + 8 * band.start, box.width, 8 * count))
            if strip.words.any():
                grid = strip.leaf_grid(strip.box)
                rows, columns = np.nonzero(grid.any(axis=2))
                yield Leaves(columns.astype(np.int64), rows + band.start, grid[rows, columns])

    def copy(self) -> "Bitmap":
        """Return the cells in words of their own. Ctrl-C is answered between bands."""
        words = np.empty_like(self.words)
        for rows in bands(*words.shape[1:]):
            words[:, rows] = self.words[:, rows]
        return Bitmap(words, self.box)

    def translate(self, dx: int, dy: int) -> "Bitmap":
        return Bitmap(self.words, moved(self.box, dx, dy))

    def with_planes(self, planes: int) -> "Bitmap":
        """Return the cells with empty planes added, or with the top planes dropped."""
        if planes == self.planes:
            return self
        result = Bitmap.blank(self.box, planes)
        result.words[: self.planes] = self.words[:planes]
        return result


def is_compact(box: Box, population: int) -> bool:
    """Tell whether so many cells suit a bitmap of `box`. Sparser ones are smaller as a quadtree."""
    return max(box.width, 64) * box.height <= max(_ALWAYS_COMPACT, _AREA_PER_CELL * population)


def bands(height: int, row_words: int) -> Iterable[slice]:
    """Cut `height` rows into slices of about BAND_WORDS words."""
    step = max(1, BAND_WORDS // max(1, row_words))
    if 0 < height <= step:
        return [slice(0, height)]
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def occupied(planes: Words) -> Words:
    """Return the bits of the cells that are not in state 0; the planes lie along axis 0."""
    bits: Words = planes[0] if len(planes) == 1 else np.bitwise_or.reduce(planes)
    return bits


def pack(states: NDArray[np.uint8], planes: int) -> NDArray[np.uint8]:
    """Return states as bytes whose first axis is the plane and whose last is the row."""
    if planes == 1:
        return np.packbits(states, axis=-1, bitorder="little")[np.newaxis]
    layers = (states & (1 << plane) for plane in range(planes))
    return np.stack([np.packbits(bits, axis=-1, bitorder="little") for bits in layers])


def unpack(octets: NDArray[np.uint8], count: int | None = None) -> NDArray[np.uint8]:
    """Return the states that `pack` made these bytes of; `count` to a row, if given."""
    states = np.unpackbits(octets[0], axis=-1, count=count, bitorder="little")
    for plane in range(1, len(octets)):
        bits = np.unpackbits(octets[plane], axis=-1, count=count, bitorder="little")
        bits *= 1 << plane
        states |= bits
    return states


def clear_spare_bits(words: Words, width: int) -> None:
    """Clear what lies past `width` cells in the last word of each row."""
    if width % 64:
        words[..., -1] &= np.uint64((1 << width % 64) - 1)


def bit_span(bits: int) -> tuple[int, int]:
    """Return the place of the lowest set bit, and one past that of the highest."""
    return (bits & -bits).bit_length() - 1, bits.bit_length()
