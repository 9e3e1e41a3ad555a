"""Several frames in one picture: side by side, in rows if there are many, each above its label."""

from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from lifelab._host.counts import ceil_div
from lifelab._pictures.picture import Canvas, Frame, escaped, hex_colour

MOST_PANELS = 100
_MOST_COLUMNS = 10
_PAGE_WIDTH = 1400
_GAP, _FONT_SIZE = 12, 14


def panel_side(panels: int) -> int:
    """Return the longest side of a panel, for the strip to suit a page."""
    return min(max(_PAGE_WIDTH // _columns(panels), 200), 400)


def _columns(panels: int) -> int:
    return ceil_div(panels, ceil_div(panels, _MOST_COLUMNS))


class Strip:
    """The same view of each frame."""

    def __init__(self, canvas: Canvas, frames: Sequence[Frame]) -> None:
        self._canvas, self._frames, self._theme = canvas, frames, canvas.scheme.theme
        self._font = ImageFont.load_default(_FONT_SIZE)
        widest = max(canvas.size[0], *(int(self._font.getlength(each.label)) for each in frames))
        self._across, self._down = widest + _GAP, canvas.size[1] + _FONT_SIZE + 2 * _GAP
        self._columns = _columns(len(frames))
        rows = ceil_div(len(frames), self._columns)
        self.size = self._columns * self._across + _GAP, rows * self._down + _GAP

    def _panels(self) -> Iterator[tuple[Frame, int, int]]:
        """Yield each frame with its top left."""
        indent = (self._across + _GAP - self._canvas.size[0]) // 2
        for index, frame in enumerate(self._frames):
            row, column = divmod(index, self._columns)
            yield frame, column * self._across + indent, row * self._down + _GAP

    def image(self) -> Image.Image:
        (width, height), theme = self._canvas.size, self._theme
        image = Image.new("RGB", self.size, theme.background)
        pen = ImageDraw.Draw(image)
        for frame, x, y in self._panels():
            pen.rectangle((x - 1, y - 1, x + width, y + height), theme.outside)
            image.paste(self._canvas.image(frame), (x, y))
            foot = x + width // 2, y + height + _GAP // 2 + _FONT_SIZE
            pen.text(foot, frame.label, theme.alive, self._font, "ms")
        return image

    def svg_elements(self) -> list[str]:
        """Return the same picture as lines of SVG."""
        (width, height), theme = self._canvas.size, self._theme
        paper, edge, ink = map(hex_colour, (theme.background, theme.outside, theme.alive))
        lines = [f'<rect width="100%" height="100%" fill="{paper}"/>']
        for frame, x, y in self._panels():
            lines += [
                f'<g transform="translate({x} {y})">',
                f'<rect x="-1" y="-1" width="{width + 2}" height="{height + 2}" fill="{edge}"/>',
                *self._canvas.svg_elements(frame),
                f'<text x="{width // 2}" y="{height + _GAP // 2 + _FONT_SIZE}" fill="{ink}" '
                f'font-family="sans-serif" font-size="{_FONT_SIZE}" text-anchor="middle">'
                f"{escaped(frame.label)}</text></g>",
            ]
        return lines
