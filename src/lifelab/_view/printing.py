"""A page, with frames in its panels, as an image, an SVG drawing or a PDF file."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from lifelab._pictures.palette import blend
from lifelab._pictures.picture import escaped, hex_colour, image_of
from lifelab._view.fields import Shot
from lifelab._view.fonts import font_for, font_to_draw
from lifelab._view.page import Page, Text, sized

_SHADES = 16  # From the paper to the ink, for the edges of letters.
_DPI = 96  # A pixel is as large in a PDF as in a browser.


class Raster:
    """Draws a page again and again. What stays the same is drawn once, and all share a palette."""

    def __init__(self, page: Page, *, small_palette: bool = False) -> None:
        self._page, look = page, page.look
        tables = [
            blend((look.background, look.alive), np.linspace(0, 1, _SHADES)),
            np.array([patch.colour for patch in page.patches], np.uint8),
            *(canvas.colours for canvas in page.canvases),
        ]
        self._colours, places = np.unique(np.vstack(tables), axis=0, return_inverse=True)
        if small_palette and len(self._colours) > 256:  # The closest colours are merged.
            merged = Image.fromarray(self._colours[None]).quantize(256, Image.Quantize.MAXCOVERAGE)
            places = np.asarray(merged)[0, places]
            self._colours = np.array(merged.getpalette(), np.uint8).reshape(-1, 3)
        places = places.ravel().astype(np.uint8 if len(self._colours) <= 256 else np.uint16)
        ends = np.cumsum([len(table) for table in tables])
        self._shades, patches, *self._fields = np.split(places, ends[:-1])
        self._blank = np.full(page.size[::-1], self._shades[0])
        for (x, y, width, height, _), place in zip(page.patches, patches, strict=True):
            self._blank[y : y + height, x : x + width] = place
        for text in page.texts:
            self._write(self._blank, text)

    def image(self, shots: Sequence[Shot], labels: Sequence[str]) -> Image.Image:
        pixels = self._blank.copy()
        for x, y, field, board in self._page.panels:
            panel = self._fields[field].take(self._page.canvases[field].pixels(shots[board][field]))
            pixels[y : y + panel.shape[0], x : x + panel.shape[1]] = panel
        for text in self._page.labels(labels):
            self._write(pixels, text)
        return image_of(pixels, self._colours)

    def _write(self, pixels: NDArray[Any], text: Text) -> None:
        em, top = self._page.em, max(text.y - self._page.em, 0)
        rows = pixels[top : text.y + em // 2]
        line = Image.new("L", rows.shape[::-1])
        anchor = "ms" if text.centred else "ls"
        font = sized(font_to_draw(text.text), em)
        ImageDraw.Draw(line).text((text.x, text.y - top), text.text, 255, font, anchor)
        shades = np.asarray(line) // (256 // _SHADES)
        np.copyto(rows, self._shades.take(shades), where=shades > 0)


def svg_elements(page: Page, shots: Sequence[Shot], labels: Sequence[str]) -> list[str]:
    """Return the page as lines of SVG."""
    lines = [f'<rect width="100%" height="100%" fill="{hex_colour(page.look.background)}"/>']
    for x, y, width, height, colour in page.patches:
        size = f'width="{width}" height="{height}"'
        lines.append(f'<rect x="{x}" y="{y}" {size} fill="{hex_colour(colour)}"/>')
    for x, y, field, board in page.panels:
        panel = page.canvases[field].svg_elements(shots[board][field])
        lines += [f'<g transform="translate({x} {y})">', *panel, "</g>"]
    font = f'font-family="DejaVu Sans, sans-serif" font-size="{page.em}"'
    lines.append(f'<g {font} fill="{hex_colour(page.look.alive)}">')
    for x, y, text, centred in [*page.texts, *page.labels(labels)]:
        anchor = "middle" if centred else "start"
        lines.append(f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escaped(text)}</text>')
    return [*lines, "</g>"]


def pdf(page: Page, shots: Sequence[Shot], labels: Sequence[str]) -> bytes:
    """Return the page as a PDF, in which text is text, and each panel an image without loss."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    (across, down), file = page.size, io.BytesIO()
    texts = [*page.texts, *page.labels(labels)]
    # Journals refuse Matplotlib's usual Type 3 fonts, but only TrueType can be embedded as Type 42.
    kind = 42 if all(font_for(each.text).suffix.lower() == ".ttf" for each in texts) else 3
    settings = {"pdf.fonttype": kind, "text.parse_math": False, "image.composite_image": False}
    with style.context(["default", settings]):  # A user's own settings are for other figures.
        figure = Figure((across / _DPI, down / _DPI), facecolor=hex_colour(page.look.background))
        axes = figure.add_axes((0, 0, 1, 1))
        for x, y, width, height, colour in page.patches:
            axes.add_artist(Rectangle((x, y), width, height, color=hex_colour(colour), lw=0))
        for x, y, field, board in page.panels:
            image = page.canvases[field].image(shots[board][field]).convert("RGB")
            extent = x, x + image.width, y + image.height, y
            axes.imshow(image, extent=extent, interpolation="none", aspect="auto", zorder=2)
        ink, size = hex_colour(page.look.alive), page.em * 72 / _DPI
        for x, y, text, centred in texts:
            side = "center" if centred else "left"
            axes.text(x, y, text, font=font_to_draw(text), size=size, c=ink, ha=side)
        axes.set(xlim=(0, across), ylim=(down, 0))
        axes.set_axis_off()
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
