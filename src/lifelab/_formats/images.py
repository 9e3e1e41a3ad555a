"""A black-and-white image, in which each pixel is a cell and the black ones are alive."""

import io
import re

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import ChoiceError, InputError, LifelabError, warn
from lifelab._formats.arrays import array_document
from lifelab._formats.document import Document
from lifelab._formats.source import Source, option
from lifelab._host.loading import preload
from lifelab._host.memory import require_memory

_MAGIC = {  # By Pillow's name for the format.
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "JPEG": rb"\xff\xd8\xff",
    "BMP": rb"BM....\0\0\0\0",
    "TIFF": rb"II\*\0|MM\0\*",
    "WEBP": rb"RIFF....WEBP",
    "PPM": rb"P[1-6]\s+(#.*?\n\s*)*+[0-9]+\s+[0-9]+\s",
}
_NOISE = 64  # How far, out of 255, lossy compression may take a pixel from black or white.
_BYTES_PER_PIXEL = 24


def is_image(data: bytes) -> bool:
    return any(re.match(magic, data[:1000], re.DOTALL) for magic in _MAGIC.values())


def read(source: Source, data: bytes) -> Document:
    """Read an image. A transparent pixel is white."""
    if source.alive not in ("", "black", "white"):
        raise InputError(f"{source.label}: an image's live cells are 'black' or 'white'")
    colours = _colours(source, data)
    black, white = colours.max(axis=2) < _NOISE, colours.min(axis=2) > 255 - _NOISE
    faint = (black.all() or white.all()) and colours.min() != colours.max()
    if faint or not (black | white).all():
        raise InputError(f"{source.label}: an image must be black and white, with a pixel a cell")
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


def _colours(source: Source, data: bytes) -> NDArray[np.uint8]:
    """Return the red, green and blue of each pixel."""
    preload("PIL.ImageOps")
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=list(_MAGIC)) as image:
            if getattr(image, "is_animated", False):
                raise InputError(f"{source.label}: this is an animation; save one frame of it")
            require_memory(_BYTES_PER_PIXEL * image.width * image.height, "this image", "crop it")
            upright = (ImageOps.exif_transpose(image) or image).convert("RGBA")
    except (LifelabError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{source.label}: the image has more pixels than Pillow opens") from None
    except Exception:  # Pillow's decoders raise many kinds.
        raise InputError(f"{source.label}: the image is damaged, or cut short") from None
    paper = Image.new("RGBA", upright.size, "white")
    return np.asarray(Image.alpha_composite(paper, upright))[..., :3]
