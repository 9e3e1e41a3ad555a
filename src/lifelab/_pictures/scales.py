"""The colours of numbers: one of Matplotlib's colour maps, laid over a range of values."""

import math
from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, quoted
from lifelab._pictures.palette import Palette, Theme, blend
from lifelab._rules.about import checked_colour

LEVELS = 256


class ColourScale(NamedTuple):
    """What a field of numbers is drawn with. Values past a limit look like that limit."""

    colours: Palette  # Each has an equal part of the range.
    low: float
    high: float
    whole: bool  # The values are integers.
    theme: Theme

    def levels(self, values: NDArray[Any]) -> NDArray[np.uint16]:
        """Return each value's place among the colours. For NaN, that is one past the last."""
        count, half = len(self.colours), self.high / 2 - self.low / 2  # The whole may overflow.
        with np.errstate(over="ignore"):
            shares = (values.astype(np.float64) / 2 - self.low / 2) / half
            places = np.clip(shares * count, 0, count - 1)
        return np.nan_to_num(places, nan=count).astype(np.uint16)

    def ticks(self, gaps: int) -> list[tuple[float, str]]:
        """Return round values with at most so many gaps, as shares of the range and as text."""
        from matplotlib.ticker import MaxNLocator

        size = max(-self.low, self.high, 1e-300)  # The locator cannot take every size.
        unit = 1 if 1e-6 < size < 1e15 else 10.0 ** math.floor(math.log10(size))
        low, high = self.low / unit, self.high / unit
        locator = MaxNLocator(
            gaps, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=2 - self.whole
        )
        slack = (high - low) / 1000
        ticks = [
            tick
            for tick in map(float, locator.tick_values(low, high))
            if low - slack <= tick <= high + slack
        ]
        digits = max(6, 4 + math.floor(math.log10(max(-low, high) / (high - low))))
        return [
            ((tick - low) / (high - low), f"{tick * unit + 0.0:.{digits}g}")
            for tick in ticks or [low, high]
        ]


def colour_map(chosen: Any = None, levels: int = LEVELS) -> Palette:
    """Return colours from low to high: of a Matplotlib map or its name, or through some colours."""
    from matplotlib import colormaps

    chosen = "viridis" if chosen is None else chosen
    if isinstance(chosen, str):
        if chosen not in colormaps:
            raise InputError(
                f"Matplotlib has no colour map {quoted(chosen)}; "
                "give one such as 'viridis', 'magma' or 'RdBu', or a list of colours"
            )
        chosen = colormaps[chosen]
    places = np.linspace(0, 1, levels)
    if callable(chosen):
        colours: Palette = chosen(places, bytes=True)[:, :3]
        return colours
    stops = list(map(checked_colour, chosen)) if isinstance(chosen, Iterable) else []
    if len(stops) < 2 or None in stops:
        raise InputError(
            "numbers take a colour map such as 'magma', or two or more colours to run through, "
            f"not {quoted(chosen)}"
        )
    return blend(stops, places)


def scale_for(low: float, high: float, whole: bool, colours: Any, theme: Theme) -> ColourScale:
    """Return the scale from `low` to `high`. A few integers get a band of colour each."""
    if whole and high - low < LEVELS and low % 1 == high % 1 == 0 and abs(low) < 2**50:
        bands = colour_map(colours, int(high - low) + 1)
        return ColourScale(bands, low - 0.5, high + 0.5, whole, theme)
    if high / 2 == low / 2:
        low, high = sorted((0, low)) if low / 2 else (0, 1)
    return ColourScale(colour_map(colours), low, high, whole, theme)


def checked_limits(limits: Any) -> tuple[float, float]:
    pair: list[Any] = list(limits) if isinstance(limits, tuple | list | np.ndarray) else []
    if len(pair) == 2 and all(_is_finite(each) for each in pair):
        low, high = map(float, pair)
        if low < high:
            return low, high
    raise InputError(f"limits is a pair of numbers (low, high), not {quoted(limits)}")


def _is_finite(value: Any) -> bool:
    with suppress(OverflowError):  # An integer may be too large for a float.
        return isinstance(value, Real) and math.isfinite(value)
    return False
