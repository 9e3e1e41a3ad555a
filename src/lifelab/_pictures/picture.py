"""One frame as a picture: an image, an SVG drawing, or a notebook's output.

Each pixel is first a number in a short table of colours, so that most images can have a palette.
"""

import base64
import html
import io
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lifelab._cells import Box, Cells
from lifelab._cells.text import number_text
from lifelab._formats import Document
from lifelab._pictures.palette import ColourScheme, Palette, scheme_for
from lifelab._pictures.scales import ColourScale
from lifelab._pictures.viewport import Viewport, natural_box
from lifelab._rules import Grid, automaton_of

_LARGEST_CELL = 16  # Pixels, unless the caller asks for more.
_SMALLEST_RULED_CELL = 5
_COMFORTABLE_SIZE = (800, 600)  # Cells are magnified until the picture is about this large.
_SHADES = 253  # What a palette has room for, besides the background, the outside and the lines.
_MOST_TINTED_CELLS = 1 << 26  # To keep their colours when zoomed out, all must be looked at.


class Frame(NamedTuple):
    """States or numbers to draw, and what to call them."""

    cells: Cells | NDArray[Any]  # An array holds numbers, from (0, 0).
    grid: Grid | None
    extent: Box  # All that there is to see.
    title: Callable[[], str]  # It may take a count of the cells, so it waits to be asked for.


def frame_of(document: Document) -> Frame:
    name = f"{document.name}: " if document.name else ""
    return Frame(
        document.cells, document.rule.grid, document.frame, lambda: name + document.summary
    )


class Canvas:
    """A view in which each of its pixels is drawn `scale` image pixels a side."""

    def __init__(self, view: Viewport, scale: int, scheme: ColourScheme | ColourScale) -> None:
        self.view, self.scale, self.scheme = view, scale, scheme
        states = scheme if isinstance(scheme, ColourScheme) else None
        self._is_ruled = bool(states) and scale >= _SMALLEST_RULED_CELL
        width, height = (side * scale + self._is_ruled for side in view.box[2:])
        self.size = width, height
        is_small = view.box.width * view.box.height << 2 * view.zoom <= _MOST_TINTED_CELLS
        self._tints = len(states.states) - 1 if states and states.tinted and is_small else 1
        self._shades = max(_SHADES // self._tints, 1)  # Of each tint.

    @classmethod
    def fitting(cls, box: Box, longest_side: int, scheme: ColourScheme | ColourScale) -> "Canvas":
        """Return a canvas of a pleasant size for a box of cells, zoomed out if it must be."""
        view = Viewport.fitting(box, longest_side, longest_side)
        width, height = (min(side, longest_side) for side in _COMFORTABLE_SIZE)
        scale = min(width // view.box.width, height // view.box.height, _LARGEST_CELL)
        return cls(view, 1 if view.zoom else max(scale, 1), scheme)

    @cached_property
    def colours(self) -> Palette:
        """The levels, the states, or state 0 and each tint's shades; the outside; the lines."""
        scheme = self.scheme
        if isinstance(scheme, ColourScale):
            colours = [scheme.colours]
        elif not self.view.zoom:
            colours = [scheme.states]
        else:
            densities = np.ceil(np.arange(1, self._shades + 1) * 255 / self._shades)
            colours = [
                scheme.states[:1],
                *(scheme.shades(densities, 1 + n) for n in range(self._tints)),
            ]
        return np.vstack([*colours, np.array([scheme.theme.outside, scheme.theme.lines], np.uint8)])

    def _places(self, frame: Frame) -> NDArray[Any]:
        """Return the place among the `colours` of each pixel of the view."""
        kind: Any = np.uint8 if len(self.colours) <= 256 else np.uint16
        cells = frame.cells
        if isinstance(self.scheme, ColourScale):
            if not isinstance(cells, np.ndarray):
                cells = cells.bitmap(frame.extent).to_states()
            return self.scheme.levels(self.view.means(cells)).astype(kind, copy=False)
        assert not isinstance(cells, np.ndarray)
        pixels: NDArray[Any] = self.view.pixels(cells)
        if self.view.zoom:
            pixels = (1 + np.arange(-1, 255) * self._shades // 255).astype(kind).take(pixels)
            if self._tints > 1:
                pixels += (np.maximum(self.view.samples(cells), 1) - 1) * kind(self._shades)
        pixels = pixels.astype(kind, copy=False)
        if frame.grid:
            pixels[self.view.outside(frame.grid)] = len(self.colours) - 2
        return pixels

    def pixels(self, frame: Frame) -> NDArray[Any]:
        """Return each image pixel's place among the `colours`."""
        pixels = self._places(frame).repeat(self.scale, axis=1).repeat(self.scale, axis=0)
        if self._is_ruled:
            pixels = np.pad(pixels, (0, 1))
            pixels[:: self.scale] = pixels[:, :: self.scale] = len(self.colours) - 1
        return pixels

    def image(self, frame: Frame) -> Image.Image:
        return image_of(self.pixels(frame), self.colours)

    def svg_elements(self, frame: Frame) -> list[str]:
        """Return the picture as lines of SVG: a path for each state, or an image of numbers."""
        width, height = self.size
        if isinstance(self.scheme, ColourScale):
            data = base64.b64encode(png(self.image(frame))).decode()
            return [
                f'<image width="{width}" height="{height}" style="image-rendering:pixelated" '
                f'href="data:image/png;base64,{data}"/>'
            ]
        colours, pixels = list(map(hex_colour, self.colours)), self._places(frame)
        starts = np.ones(pixels.shape, np.bool_)
        starts[:, 1:] = pixels[:, 1:] != pixels[:, :-1]
        ys, xs = np.nonzero(starts)
        lengths = np.diff(np.flatnonzero(starts), append=starts.size)
        runs = np.stack([xs, ys, lengths, pixels[starts]], axis=1)
        paths: dict[int, list[str]] = {}
        for x, y, length, value in runs[runs[:, 3] > 0].tolist():
            paths.setdefault(value, []).append(f"M{x} {y}h{length}v1h-{length}z")
        lines = [
            f'<rect width="{width}" height="{height}" fill="{colours[0]}"/>',
            f'<g transform="scale({self.scale})">',
            *(f'<path fill="{colours[value]}" d="{"".join(d)}"/>' for value, d in paths.items()),
            "</g>",
        ]
        if self._is_ruled:
            rules = [f"M{x}.5 0v{height}" for x in range(0, width, self.scale)]
            rules += [f"M0 {y}.5h{width}" for y in range(0, height, self.scale)]
            lines.append(f'<path stroke="{colours[-1]}" d="{"".join(rules)}"/>')
        return lines


def image_of(pixels: NDArray[Any], colours: Palette) -> Image.Image:
    """Return places in a table of colours as an image, which has a palette if they fit in one."""
    if len(colours) > 256:
        return Image.fromarray(colours.take(pixels, axis=0))
    image = Image.fromarray(pixels.astype(np.uint8, copy=False))
    image.putpalette(colours.tobytes())
    return image


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def svg(size: tuple[int, int], title: str, elements: list[str]) -> bytes:
    width, height = size
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" shape-rendering="crispEdges">'
    )
    return "\n".join([opening, f"<title>{escaped(title)}</title>", *elements, "</svg>\n"]).encode()


def hex_colour(colour: Any) -> str:
    return f"#{bytes(colour).hex()}"


def canvas_for(document: Document, box: Box, longest_side: int) -> Canvas:
    """Return a canvas that fits a box of a pattern, in the colours of its rule."""
    return Canvas.fitting(box, longest_side, scheme_for(automaton_of(document.rule)))


def mimebundle(document: Document) -> dict[str, str]:
    """Return the forms in which a notebook can show the pattern."""
    canvas, frame = canvas_for(document, natural_box(document), 640), frame_of(document)
    text = frame.title()
    if zoom := canvas.view.zoom:
        text += f"; a pixel is {number_text(1 << zoom)} cells wide"
    return captioned(png(canvas.image(frame)), text)


def captioned(picture: bytes, text: str, kind: str = "image/png") -> dict[str, str]:
    """Return a picture's file and its caption as a notebook takes them."""
    data = base64.b64encode(picture).decode()
    figure = (
        f'<figure style="margin:0"><img src="data:{kind};base64,{data}" alt="{escaped(text)}" '
        'style="image-rendering:pixelated;max-width:100%">'
        '<figcaption class="mathjax_ignore tex2jax_ignore" style="font-size:90%;opacity:0.75">'
        f"{escaped(text)}</figcaption></figure>"
    )
    return {"text/html": figure, kind: picture.decode() if kind.endswith("xml") else data}


def printable(text: str) -> str:
    """Return the text as one line, with spaces for control characters, which XML cannot hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def escaped(text: str) -> str:
    """Return the text for a page or a drawing."""
    return html.escape(printable(text))
