"""The part of a view that some cells cover, as the page reads it.

The bytes are 256 colours as red, green, blue and alpha, then each pixel's colour number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box, Cells
from lifelab._cells.window import Pixels, in_pixels
from lifelab._pictures.palette import ColourScheme, Palette, Theme
from lifelab._pictures.scales import ColourScale
from lifelab._pictures.viewport import Viewport
from lifelab._view.browser.requests import JsonObject

Picture = tuple[JsonObject, bytes]

_MOST_SAMPLED = 1 << 24  # Cells in view up to which, zoomed out, the states keep their colours.


def of_states(cells: Cells, scheme: ColourScheme, view: Viewport, *, sparse: bool) -> Picture:
    """If the cells are `sparse`, state 0 is just space, and any other in a pixel hides it."""
    part, zoom = _covered(view, cells.bounding_box), view.zoom
    area = part.box.width * part.box.height
    sampled = zoom > 0 and scheme.tinted and area <= _MOST_SAMPLED >> 2 * zoom
    palette = scheme.states if sampled or zoom == 0 else scheme.shades(np.arange(256))
    if not area:
        pixels = np.empty(0, np.uint8)
    elif not sampled:
        pixels = part.pixels(cells)
    elif sparse:
        pixels = part.samples(cells)
    else:
        states = cells.bitmap(Box(*(edge << zoom for edge in part.box))).to_states()
        pixels = states[:: 1 << zoom, :: 1 << zoom]
    return _picture(part, palette, pixels, scheme.theme)


def of_numbers(values: NDArray[Any], scale: ColourScale, view: Viewport) -> Picture:
    part = _covered(view, Box(0, 0, *values.shape[::-1]))
    pixels = scale.levels(part.means(values)).astype(np.uint8)
    return _picture(part, scale.colours, pixels, scale.theme)


def _covered(view: Viewport, box: Box | None) -> Viewport:
    seen = view.box.intersection(box and in_pixels(box, view.zoom))
    return Viewport(seen or Box(0, 0, 0, 0), view.zoom)


def _picture(part: Viewport, palette: Palette, pixels: Pixels, theme: Theme) -> Picture:
    (x, y, width, height), zoom = part
    colours = np.full((256, 4), 255, np.uint8)
    colours[: len(palette), :3] = palette
    place = {"x": f"{x << zoom:x}", "y": f"{y << zoom:x}", "width": width, "height": height}
    header = {**place, "zoom": zoom, "lines": theme.lines, "outside": theme.outside}
    return header, colours.tobytes() + pixels.tobytes()
