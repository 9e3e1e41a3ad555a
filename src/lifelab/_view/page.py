"""Where everything goes in a figure: each field's panels, their labels, and its key.

A page is a list of patches, texts and panels, placed in pixels, so every format draws the same one.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ImageFont

from lifelab._host.counts import ceil_div
from lifelab._pictures.palette import Theme
from lifelab._pictures.picture import Canvas, printable
from lifelab._pictures.scales import ColourScale
from lifelab._rules.about import Colour
from lifelab._view.fields import Key
from lifelab._view.fonts import font_for

_FONT_SIZE, _SIDE_FOR_FONT = 14, 800  # Beside a larger panel, text grows to match.
_MOST_NAMED_STATES = 32  # More are shown as a bar.


class Patch(NamedTuple):
    """A filled rectangle."""

    x: int
    y: int
    width: int
    height: int
    colour: Colour


class Text(NamedTuple):
    """One line, with its start or its middle at x, and its baseline at y."""

    x: int
    y: int
    text: str
    centred: bool = False


class Panel(NamedTuple):
    """The place for one field of one board."""

    x: int
    y: int
    field: int
    board: int


@lru_cache(maxsize=16)
def sized(font: Path, em: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, em)


class Page:
    """For each field, the same view of so many boards. There is room for each of the `labels`."""

    def __init__(
        self,
        canvases: Sequence[Canvas],
        keys: Sequence[Key],
        boards: int,
        columns: int,
        labels: Sequence[str],
        look: Theme,
    ) -> None:
        self.canvases, self.look = canvases, look
        width, height = map(max, zip(*(canvas.size for canvas in canvases), strict=True))
        self.em = em = max(_FONT_SIZE, _FONT_SIZE * max(width, height) // _SIDE_FOR_FONT)
        self.patches, self.texts, self.panels = list[Patch](), list[Text](), list[Panel]()

        widest = max(width, *map(self._length, {*labels, *(key.field for key in keys)}))
        across, down = widest + em, height + em + any(labels) * 3 * em // 2
        heading = any(key.field for key in keys) * 3 * em // 2
        grid = columns * across, ceil_div(boards, columns) * down
        drawn = [self._marks(key, height) for key in keys]
        key_width, key_height = map(max, zip(*map(self._reach, drawn), strict=True))
        block = grid[0] + key_width, heading + max(grid[1], key_height)
        abreast = 1 if boards > 1 else ceil_div(len(keys), ceil_div(len(keys), 3))
        self.size = em + abreast * block[0], em + ceil_div(len(keys), abreast) * block[1]

        for field, (key, marks) in enumerate(zip(keys, drawn, strict=True)):
            left = em + field % abreast * block[0]
            top = em + field // abreast * block[1] + heading
            if key.field:
                middle = left + (grid[0] - em) // 2
                self.texts.append(Text(middle, top - em // 2, printable(key.field), True))
            width, height = canvases[field].size
            for board in range(boards):
                x = left + board % columns * across + (widest - width) // 2
                y = top + board // columns * down
                self.patches.append(Patch(x - 1, y - 1, width + 2, height + 2, look.outside))
                self.panels.append(Panel(x, y, field, board))
            for mark in marks:
                moved = mark._replace(x=mark.x + left + grid[0], y=mark.y + top)
                if isinstance(moved, Patch):
                    self.patches.append(moved)
                else:
                    self.texts.append(moved)

    def labels(self, labels: Sequence[str]) -> Iterator[Text]:
        """Yield each board's label, under each of its panels."""
        for x, y, field, board in self.panels:
            width, height = self.canvases[field].size
            if labels[board]:
                foot = y + height + 3 * self.em // 2
                yield Text(x + width // 2, foot, printable(labels[board]), centred=True)

    def _length(self, text: str) -> int:
        text = printable(text)
        return int(sized(font_for(text), self.em).getlength(text))

    def _reach(self, marks: Sequence[Patch | Text]) -> tuple[int, int]:
        """Return the width and height of some marks, with a margin."""
        ends = [
            (each.x + each.width, each.y + each.height)
            if isinstance(each, Patch)
            else (each.x + self._length(each.text), each.y)
            for each in marks
        ]
        right, bottom = np.max(ends, axis=0).tolist() if ends else (-self.em, -self.em)
        return right + self.em, bottom + self.em

    def _marks(self, key: Key, height: int) -> list[Patch | Text]:
        """Return a field's colour bar or legend, with its top left at (0, 0)."""
        scheme, height = key.scheme, max(height, 6 * self.em)
        if key.names is None:
            return []
        if isinstance(scheme, ColourScale):
            return list(self._bar(scheme, height))
        if sum(map(bool, key.names)) > _MOST_NAMED_STATES:
            bands = scheme.states[: len(key.names)]
            scale = ColourScale(bands, -0.5, len(bands) - 0.5, True, scheme.theme)
            return list(self._bar(scale, height))
        return list(self._legend(key.names, scheme.states.tolist()))

    def _legend(self, names: Sequence[str], colours: Sequence[Colour]) -> Iterator[Patch | Text]:
        em, named = self.em, [state for state, name in enumerate(names) if name]
        for row, state in enumerate(named):
            y = row * 3 * em // 2
            yield Patch(0, y, em, em, self.look.alive)
            yield Patch(1, y + 1, em - 2, em - 2, colours[state])
            yield Text(3 * em // 2, y + 7 * em // 8, printable(names[state]))

    def _bar(self, scale: ColourScale, height: int) -> Iterator[Patch | Text]:
        em, count = self.em, len(scale.colours)
        yield Patch(-1, -1, em + 2, height + 2, self.look.outside)
        # Each band covers the rest of the one before, so that a drawing shows no seams.
        for level, colour in enumerate(scale.colours.tolist()):
            if rest := height - level * height // count:
                yield Patch(0, 0, em, rest, colour)
        for share, text in scale.ticks(min(height // (2 * em), 8)):
            y = round((1 - share) * (height - 1))
            yield Patch(em, y, em // 3, 1, self.look.alive)
            yield Text(3 * em // 2, y + 3 * em // 8, text)
