"""Cells as characters: half blocks while they fit, then Braille, whose eight dots show more.

A character is about twice as tall as it is wide, so both kinds keep the cells square.
"""

from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box
from lifelab._cells.window import Pixels
from lifelab._host.counts import ceil_div
from lifelab._pattern import Pattern, cells_of, document_of
from lifelab._pictures.palette import state_colours
from lifelab._pictures.viewport import Viewport
from lifelab._rules import automaton_of

Codes = NDArray[np.int64]

CLOSEST_LEVEL = -2

_HALF_BLOCKS = np.array([ord(glyph) for glyph in " ▀▄█"])
_BRAILLE = np.array([ord(" "), *range(0x2801, 0x2900)])
_BRAILLE_DOTS = np.array([1, 8, 2, 16, 4, 32, 64, 128])  # The bit of each dot, in reading order.
_SHADES = np.array(list(" ░▒▓█"))
_BEYOND_THE_GRID = ord("░")
_SPREAD = np.array([0, 4, 6, 2, 1, 5, 7, 3])  # The order in which equally dense dots are shown.
_FAINT = -1  # An ink; the others are states.
_PLAIN = "\x1b[0m"
_CUBE_LEVELS = np.array([0, 95, 135, 175, 215, 255])


class TextView(NamedTuple):
    """`columns` x `rows` characters from the cell (x, y), each of them 2^`level` cells wide.

    Up to level 0 the characters are blocks. Level 1 has a Braille dot for each cell.
    """

    x: int
    y: int
    columns: int
    rows: int
    level: int

    @classmethod
    def fitting(cls, box: Box, columns: int, rows: int) -> "TextView":
        """Return the clearest view of a box in at most so many characters, with none to spare."""
        if box.width <= columns and box.height <= 2 * rows:
            return cls(box.x, box.y, box.width, (box.height + 1) // 2, 0)
        (x, y, width, height), zoom = Viewport.fitting(box, 2 * columns, 4 * rows)
        return cls(x << zoom, y << zoom, (width + 1) // 2, (height + 3) // 4, zoom + 1)

    @classmethod
    def in_blocks(cls, box: Box, columns: int, rows: int) -> "TextView":
        """Return the like for `coloured` and `shaded`, which have no Braille."""
        (x, y, width, height), zoom = Viewport.fitting(box, columns, 2 * rows)
        return cls(x << zoom, y << zoom, width, (height + 1) // 2, zoom)

    def coloured(self, image: NDArray[Any]) -> list[str]:
        """Return an array [y, x, channel] as half blocks, each in the mean colour of its cells."""
        means = np.stack([self._halves(channel) for channel in np.moveaxis(image, 2, 0)], axis=-1)
        codes = np.where(np.isnan(means[..., 0]), 16, _in_cube(np.nan_to_num(means))).tolist()
        styled = (
            (
                f"\x1b[38;5;{top};48;5;{bottom}m" + "▀" * len(list(run))
                for (top, bottom), run in groupby(row)
            )
            for row in codes
        )
        return ["".join(row) + _PLAIN for row in styled]

    def shaded(self, shares: NDArray[Any]) -> list[str]:
        """Return an array of numbers from 0 to 1 as characters that are more or less dense."""
        halves = self._halves(shares)
        means = np.nansum(halves, axis=2) / np.maximum(np.isfinite(halves).sum(axis=2), 1)
        return ["".join(row) for row in _SHADES[np.ceil(means * 4 - 0.1).astype(int)]]

    def _halves(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the mean of an array in each half of each character."""
        zoom = max(self.level, 0)
        scale = 1 << max(-self.level, 0)
        size = ceil_div(self.columns, scale), ceil_div(2 * self.rows, scale)
        means = Viewport(Box(self.x >> zoom, self.y >> zoom, *size), zoom).means(values)
        return self._dots(means, (1, 2))

    def lines(self, pattern: Pattern, *, colour: bool = False) -> list[str]:
        """Return the rows of characters, with ANSI styles if `colour`."""
        view = self._viewport()
        dots = self._dots(view.pixels(cells_of(pattern)))
        if self.level > 0:
            glyphs = _BRAILLE[(_shaded(dots) if view.zoom else dots > 0) @ _BRAILLE_DOTS]
        else:
            glyphs = _HALF_BLOCKS[(dots > 0) @ np.array([1, 2])]
        ink = paper = np.zeros_like(glyphs)
        if colour and self.level > 1:
            density = dots.sum(axis=2, dtype=np.int64)
            ink = np.where((density > 0) & (3 * density < density.max()), _FAINT, 0)
        elif colour and pattern.rule.states > 2:
            # The lowest state is the ink; a half block's other half shows as its paper.
            ink = ((dots - 1).min(axis=2) + 1).astype(np.int64)
            if self.level <= 0:
                paper = np.where(dots.max(axis=2) > ink, dots.max(axis=2), 0).astype(np.int64)
                glyphs = np.where(paper, _HALF_BLOCKS[1 + (dots[..., 1] == ink)], glyphs)
        beyond = self._dots(view.outside(pattern.rule.grid)).all(axis=2)
        glyphs[beyond] = _BEYOND_THE_GRID
        lines = ["".join(map(chr, row)) for row in glyphs.tolist()]
        return _styled(lines, np.where(beyond, _FAINT, ink), paper, pattern) if colour else lines

    @property
    def _dots_each(self) -> tuple[int, int]:
        """How many dots a character has, across and down."""
        return (2, 4) if self.level > 0 else (1, 2)

    def _viewport(self) -> Viewport:
        across, down = self._dots_each
        zoom, scale = max(self.level - 1, 0), 1 << max(-self.level, 0)
        width, height = ceil_div(across * self.columns, scale), ceil_div(down * self.rows, scale)
        return Viewport(Box(self.x >> zoom, self.y >> zoom, width, height), zoom)

    def _dots(self, pixels: NDArray[Any], each: tuple[int, int] | None = None) -> NDArray[Any]:
        """Return each character's pixels in reading order: shape (rows, columns, 2 or 8)."""
        (across, down), scale = each or self._dots_each, 1 << max(-self.level, 0)
        dots = pixels.repeat(scale, axis=0).repeat(scale, axis=1)
        blocks = dots[: down * self.rows, : across * self.columns]
        blocks = blocks.reshape(self.rows, down, self.columns, across).transpose(0, 2, 1, 3)
        return blocks.reshape(self.rows, self.columns, down * across)


def as_text(pattern: Pattern, columns: int, rows: int) -> str:
    """Return the pattern, or its whole grid, as plain text of at most so many columns and rows."""
    lines = TextView.fitting(document_of(pattern).frame, columns, rows).lines(pattern)
    return "\n".join(line.rstrip() for line in lines)


def _shaded(densities: Pixels) -> NDArray[np.bool_]:
    """Return the dots to show: a character's four densest, and more as it fills up."""
    room = 4 + (densities.sum(axis=2, keepdims=True, dtype=np.int64) + 255) // 510
    ranks = (_SPREAD - 8 * densities.astype(np.int64)).argsort(axis=2).argsort(axis=2)
    shown: NDArray[np.bool_] = (densities > 0) & (ranks < room)
    return shown


def _in_cube(colours: NDArray[Any]) -> Codes:
    """Return the nearest colours in the 6x6x6 cube that every colour terminal has."""
    codes: Codes = 16 + np.abs(colours[..., None] - _CUBE_LEVELS).argmin(axis=-1) @ [36, 6, 1]
    return codes


def _styled(lines: list[str], ink: Codes, paper: Codes, pattern: Pattern) -> list[str]:
    """Return the lines with an escape sequence wherever the style changes."""
    cube = _in_cube(state_colours(pattern.rule, "dark")).tolist()
    # States 0 and 1 are in the terminal's own colours, unless the rule has others.
    has_paper, has_ink = (any(automaton_of(pattern.rule).about.colours[:count]) for count in (1, 2))

    @cache
    def style(ink: int, paper: int) -> str:
        front = f";38;5;{cube[max(ink, 1)]}" if ink > 1 or has_ink else ""
        back = f";48;5;{cube[paper]}" if paper or has_paper else ""
        return f"\x1b[0{';2' if ink == _FAINT else ''}{front}{back}m"

    styled = []
    for line, inks, papers in zip(lines, ink.tolist(), paper.tolist(), strict=True):
        parts, current = [], _PLAIN
        for glyph, wanted in zip(line, map(style, inks, papers), strict=True):
            parts.append(glyph if wanted == current else wanted + glyph)
            current = wanted
        styled.append("".join(parts) + ("" if current == _PLAIN else _PLAIN))
    return styled
