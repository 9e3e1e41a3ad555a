"""An image, in which each pixel is a cell: a drawing in black and white, or a map of classes."""

import io
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import ChoiceError, InputError, LifelabError, warn
from lifelab._formats.arrays import array_document, map_document, without_gaps
from lifelab._formats.document import Document
from lifelab._formats.source import Source, option
from lifelab._host.loading import preload
from lifelab._host.memory import require_memory

if TYPE_CHECKING:
    from PIL.Image import Image

_PNM_GAP = rb"\s+(?:#.*?\n\s*)*+"
_MAGIC = {  # By Pillow's name for the format.
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "JPEG": rb"\xff\xd8\xff",
    "BMP": rb"BM....\0\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "PPM": rb"P[1-6]%b[0-9]+\s+[0-9]+\s" % _PNM_GAP,
}
_NOISE = 64  # How far, out of 255, lossy compression may take a pixel from black or white.
_BYTES_PER_PIXEL = 40
_SUBFILE_TYPE, _BITS, _PHOTOMETRIC, _NO_DATA = 254, 258, 262, 42113  # Tags of a TIFF.


class _Pixels(NamedTuple):
    colours: NDArray[np.uint8]  # Red, green and blue. A transparent pixel is white.
    numbers: NDArray[Any] | None  # As stored, if each pixel is one exact number.
    no_data: float | None


def is_image(data: bytes) -> bool:
    return any(re.match(magic, data[:1000], re.DOTALL) for magic in _MAGIC.values())


def read(source: Source, data: bytes) -> Document:
    """Read an image."""
    if source.alive not in ("", "black", "white"):
        raise InputError(f"{source.label}: an image's live cells are 'black' or 'white'")
    colours, numbers, no_data = _pixels(source, data)
    black, white = colours.max(axis=2) < _NOISE, colours.min(axis=2) > 255 - _NOISE
    faint = (black.all() or white.all()) and colours.min() != colours.max()
    is_drawing = not faint and (black | white).all()
    if numbers is not None and not source.alive:
        marked_as_map = source.format == "matrix" or no_data is not None
        if marked_as_map or not is_drawing or _has_classes(source, numbers, black):
            return _map(source, without_gaps(source, numbers, no_data))
    if not is_drawing:
        raise InputError(
            f"{source.label}: an image must be black and white, with a pixel a cell, or else a "
            "PNG, TIFF or PGM with a class in each pixel"
        )
    if not source.alive and black.sum() > white.sum():
        raise ChoiceError.of(
            f"{source.label}: most pixels are black, so the live cells may be 'black' or 'white'",
            f"choose with {option('alive', 'white')}",
            "alive",
            ["white", "black"],
        )
    edges = [np.flatnonzero(np.diff(board, axis=0).any(axis=1)) + 1 for board in (black, black.T)]
    if any(map(len, edges)) and (zoom := np.gcd.reduce([*black.shape, *edges[0], *edges[1]])) > 2:
        warn(f"{source.label}: each pixel is read as a cell, but they are in squares of {zoom}")
    return array_document(source, (white if source.alive == "white" else black).view(np.uint8))


def _has_classes(source: Source, numbers: NDArray[Any], black: NDArray[np.bool_]) -> bool:
    """Tell whether an image that looks black and white is a map. Low classes all look black."""
    low, high = numbers.min(), numbers.max()
    if black.all():
        return bool(low != high or 0 < high < source.rule.states)
    has_third = ((low < numbers) & (numbers < high)).any()
    return source.rule.states > 2 and bool(has_third or 1 < high < min(source.rule.states, 255))


def _map(source: Source, numbers: NDArray[Any]) -> Document:
    try:
        return map_document(source, numbers, "an image")
    except InputError as error:
        cause = "an image must be black and white, or have a state in each pixel"
        raise type(error)(f"{error}; {cause}") from None


def _pixels(source: Source, data: bytes) -> _Pixels:
    preload("PIL.ImageOps")
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=list(_MAGIC)) as image:
            if _has_frames(image):
                raise InputError(f"{source.label}: this is an animation; save one frame of it")
            require_memory(_BYTES_PER_PIXEL * image.width * image.height, "this image", "crop it")
            tags, no_data = dict(getattr(image, "tag_v2", {})), None
            with suppress(KeyError, ValueError):
                no_data = float(tags[_NO_DATA])
            upright = ImageOps.exif_transpose(image) or image
            return _Pixels(_colours(upright), _numbers(upright, image.format, tags, data), no_data)
    except (LifelabError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{source.label}: the image has more pixels than Pillow opens") from None
    except Exception:  # Pillow's decoders raise many kinds.
        cause = "the image is damaged, cut short, or of a kind that Pillow does not open"
        raise InputError(f"{source.label}: {cause}") from None


def _has_frames(image: "Image") -> bool:
    """Tell whether more images follow the first. A GeoTIFF's overviews do not count."""
    if not getattr(image, "is_animated", False):
        return False
    image.seek(1)
    is_overview = getattr(image, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & 1
    image.seek(0)
    return not is_overview


def _colours(image: "Image") -> NDArray[np.uint8]:
    from PIL import Image

    if image.mode.startswith("I"):  # Pillow would clip these to 8 bits.
        levels = np.asarray(image).astype(np.int64)
        levels[levels == image.info.get("transparency", -1)] = 0xFFFF
        image = Image.fromarray((levels.clip(0, 0xFFFF) >> 8).astype(np.uint8))
    paper = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(paper, image.convert("RGBA")))[..., :3]


def _numbers(
    image: "Image", kind: str | None, tags: dict[int, Any], data: bytes
) -> NDArray[Any] | None:
    """Return the number that the file stores for each pixel. Pillow makes shades of some."""
    if kind not in ("PNG", "TIFF", "PPM") or image.mode[0] not in "PLIF" or image.mode[1:2] == "A":
        return None
    numbers, white = np.asarray(image), 255 if image.mode == "L" else 0xFFFF
    if kind == "PPM":
        header = re.match(rb"P[25](?:%b([0-9]+)){3}" % _PNM_GAP, data)
        most = int(header[1]) if header else white
    elif image.mode == "L":
        most = 2 ** (data[24] if kind == "PNG" else int(np.ravel(tags.get(_BITS, 8))[0])) - 1
        numbers = 255 - numbers if tags.get(_PHOTOMETRIC) == 0 else numbers
    else:
        return numbers
    return numbers if most == white else np.rint(numbers * (most / white)).astype(np.uint16)
