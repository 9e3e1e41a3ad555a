"""The population curve of a run.

Values stay integers until they are shares of an axis, so any size can be plotted. Matplotlib's axes
hold only floats, so this draws its own.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from lifelab._cells.text import number_text
from lifelab._pictures.palette import THEMES

_OVERSAMPLING = 3  # Pillow's lines are jagged, so they are drawn large and reduced.
_WIDTH, _HEIGHT = 960, 540
_LEFT, _TOP, _RIGHT, _BOTTOM = 100, 70, 910, 470
_MOST_TICKS = 7
_LONGEST_TITLE = 80
_MOST_KEYS, _LONGEST_KEY = 7, 12
_PALEST, _FAINT = 230, (160, 166, 176)


class Axis(NamedTuple):
    """Values from `low` to `high` lie from the pixel `start` to the pixel `end`."""

    low: int
    high: int
    start: int
    end: int

    def place(self, value: int) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self) -> range:
        """Return the multiples of a round number: 1, 2 or 5 times a power of ten."""
        least = (self.high - self.low) // _MOST_TICKS + 1
        power = 10 ** Decimal(least).adjusted()
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        return range(self.low + -self.low % step, self.high + 1, step)


class Curve(NamedTuple):
    """One state's count at each of a plot's generations."""

    name: str
    colour: Sequence[int]
    counts: list[int]


def population_plot(
    points: Sequence[tuple[int, int]], title: str, states: Sequence[Curve] = ()
) -> Image.Image:
    """Return the curve through (generation, population) points in order, or one for each state."""
    look = THEMES["light"]
    image = Image.new("RGB", (_WIDTH * _OVERSAMPLING, _HEIGHT * _OVERSAMPLING), look.background)
    pen = ImageDraw.Draw(image)

    def line(path: Sequence[tuple[float, float]], colour: tuple[int, ...], width: float) -> None:
        large = [(x * _OVERSAMPLING, y * _OVERSAMPLING) for x, y in path]
        pen.line(large, colour, round(width * _OVERSAMPLING))

    def label(x: float, y: float, text: str, anchor: str, size: int = 14) -> None:
        font = ImageFont.load_default(size * _OVERSAMPLING)
        pen.text((x * _OVERSAMPLING, y * _OVERSAMPLING), text, look.alive, font, anchor)

    curves = states or [Curve("", look.dying[0], [population for _, population in points])]
    first, peak = points[0][0], max(max(curve.counts) for curve in curves)
    span = max(points[-1][0] - first, 1)
    # Generations that differ only in their last digits are counted from the first.
    origin = first if first > 100 * span else 0
    across = Axis(first - origin, first - origin + span, _LEFT, _RIGHT)
    up = Axis(0, peak + peak // 20 + 1, _BOTTOM, _TOP)
    for tick in across.ticks():
        line([(across.place(tick), _TOP), (across.place(tick), _BOTTOM)], look.lines, 1)
        label(across.place(tick), _BOTTOM + 10, _tick_text(tick), "mt")
    for tick in up.ticks():
        line([(_LEFT, up.place(tick)), (_RIGHT, up.place(tick))], look.lines, 1)
        label(_LEFT - 10, up.place(tick), _tick_text(tick), "rm")
    line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], look.alive, 1)
    xs = [across.place(generation - origin) for generation, _ in points]
    for index, (name, given, counts) in enumerate(curves):
        # A state that is drawn as the paper would have no curve to see.
        colour = _FAINT if min(given) > _PALEST else tuple(given)
        path = list(zip(xs, map(up.place, counts), strict=True))
        line(path if len(path) > 1 else [*path, (_LEFT + 6, path[0][1])], colour, 1.7)
        if name and index < _MOST_KEYS:
            left = _LEFT + 70 + index * (_RIGHT - _LEFT - 70) / min(max(len(curves), 5), _MOST_KEYS)
            line([(left, _TOP - 15), (left + 16, _TOP - 15)], colour, 4)
            label(left + 21, _TOP - 10, name[:_LONGEST_KEY], "ls")

    label(_WIDTH / 2, 30, " ".join(title.split())[:_LONGEST_TITLE], "mm", 20)
    label(_LEFT, _TOP - 10, "cells" if states else "population", "ms", 15)
    name = f"generations after {number_text(origin)}" if origin else "generation"
    label((_LEFT + _RIGHT) / 2, _BOTTOM + 48, name, "ms", 15)
    return image.reduce(_OVERSAMPLING)


def _tick_text(tick: int) -> str:
    return f"{tick:,}" if tick < 10**8 else f"{Decimal(tick).normalize():e}".replace("+", "")
