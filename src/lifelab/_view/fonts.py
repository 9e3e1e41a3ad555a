"""The font for a line of text: DejaVu Sans, or else the installed one that has most of its letters.

DejaVu Sans comes with Matplotlib, so most figures are the same on every machine.
"""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font

from lifelab._errors import quoted, warn

USUAL_FONT = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def font_for(text: str) -> Path:
    """Return the file of the best font for a text."""
    return USUAL_FONT if text.isascii() else _best(text)[0]


def font_to_draw(text: str) -> Path:
    """Return the same, with a warning if some letters will be drawn as boxes."""
    if not text.isascii() and (lacking := _best(text)[1]):
        warn(f"no installed font has {quoted(lacking)}; install one that does, or save as .svg")
    return font_for(text)


@lru_cache(maxsize=256)
def _best(text: str) -> tuple[Path, str]:
    """Return the first font that lacks the fewest letters of a text, and those letters."""
    best, lacking = USUAL_FONT, _lacking(USUAL_FONT, text)
    for font in _installed() if lacking else ():
        with suppress(OSError, RuntimeError):  # Matplotlib's list may name a font that has gone.
            if len(letters := _lacking(font, text)) < len(lacking):
                best, lacking = font, letters
        if not lacking:
            break
    return best, lacking


def _lacking(font: Path, text: str) -> str:
    face = FT2Font(str(font))
    return "".join(letter for letter in dict.fromkeys(text) if not face.get_char_index(ord(letter)))


@cache
def _installed() -> list[Path]:
    """Return the machine's fonts, upright and regular ones first."""
    from matplotlib.font_manager import fontManager

    fonts = [font for font in fontManager.ttflist if "Last Resort" not in font.name]  # All boxes.
    fonts.sort(key=lambda font: (font.style != "normal", font.weight != 400, font.fname))
    return [*dict.fromkeys(Path(font.fname) for font in fonts)]
