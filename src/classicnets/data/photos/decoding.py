"""One image file into pixels, in the same way for training and for prediction."""

import math
import warnings
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from jaxtyping import UInt8
from PIL import ExifTags, Image, UnidentifiedImageError

from classicnets.errors import UserError, require

# Pillow reads more, some of it by running other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM")
MAX_PIXELS = 250_000_000
# A JPEG decodes much faster at a half, quarter or eighth of its size. With this much left for the
# resize to do, the result is within about a grey level of the slow way's.
DRAFT_MARGIN = 1.4
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow has these only for the whole process. Its own limit is lower than some cameras' pictures.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # of damaged EXIF


class DamagedImageError(UserError):
    """Says what is wrong with an image. The caller knows its name."""


@dataclass(frozen=True)
class Decoding:
    """`white_level` is the value of white in files with more than 8 bits to a channel."""

    exif_orientation: bool = True
    background: int = 255
    white_level: float | None = None


@dataclass(frozen=True)
class Frame:
    """What is kept of an image.

    Either its central square, `side` long; or all of it, with a longer axis shrunk to `side`.
    """

    side: int
    channels: int
    whole: bool = False


class Picture(NamedTuple):
    pixels: UInt8[np.ndarray, "height width channel"]
    extent: tuple[int, int]  # the upright image's true height and width


def decode(file: IO[bytes], frame: Frame, decoding: Decoding) -> Picture:
    try:
        return _decode(file, frame, decoding)
    except UnidentifiedImageError:
        empty = file.seek(0, 2) == 0
        problem = "the file is empty" if empty else "not a JPEG, PNG, WebP, BMP, TIFF, GIF or PPM"
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        problem = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    except MemoryError:
        raise
    except Exception as error:  # Pillow's plugins raise a dozen kinds
        problem = str(error) or type(error).__name__
    raise DamagedImageError(problem)


def header_size(file: IO[bytes]) -> tuple[int, int] | None:
    """The width and height, if the file starts like an image."""
    try:
        return Image.open(file, formats=FORMATS).size
    except Exception:
        return None


def central_square(height: int, width: int, side: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The size at which the short side is `side`, and the central square's corner there.

    Both are rounded as in torchvision.
    """
    height, width = (length * side // min(height, width) for length in (height, width))
    return (height, width), (round((height - side) / 2), round((width - side) / 2))


def _decode(file: IO[bytes], frame: Frame, decoding: Decoding) -> Picture:
    image: Image.Image = Image.open(file, formats=FORMATS)
    if math.prod(image.size) > MAX_PIXELS:
        raise Image.DecompressionBombError
    size, wanted = image.size, math.ceil(DRAFT_MARGIN * frame.side)
    # A reduced image's last row and column can be partial ones, so its box has fractions.
    draft = image.draft(None, (wanted, wanted))
    packing = _packing(image)
    image.load()
    size = size if draft else image.size  # Pillow turns a TIFF upright as it loads
    deep = _eight_bit(image, decoding, packing, partial(_low_bytes, file, packing))
    box = draft[1] if draft else (0, 0, *image.size)
    return _picture(deep, _turn(image, decoding), size, box, frame, decoding)


def convert(image: Image.Image, frame: Frame, decoding: Decoding) -> Picture:
    """As `decode`, for an image that is loaded already."""
    deep = _eight_bit(image, decoding)
    return _picture(deep, _turn(image, decoding), image.size, (0, 0, *image.size), frame, decoding)


def _picture(
    image: Image.Image,
    turn: Image.Transpose | None,
    size: tuple[int, int],
    box: Any,
    frame: Frame,
    decoding: Decoding,
) -> Picture:
    """`box` is the part of `image` that stands for the true `size`."""
    image, (width, height) = _opaque(image, decoding.background), size
    if turn is not None:
        if box[2:] != image.size:
            image = image.resize(image.size, Image.Resampling.BILINEAR, box)
        image = image.transpose(turn)
        box = (0, 0, *image.size)
        width, height = (height, width) if turn.value in (2, 4, 5, 6) else (width, height)
    if frame.channels == 1:
        image = image.convert("L")
    image = _fit(image, box, height, width, frame)
    pixels = np.asarray(image.convert("RGB") if (image.mode, frame.channels) == ("L", 3) else image)
    return Picture(pixels.reshape(image.height, image.width, -1), (height, width))


def _fit(image: Image.Image, box: Any, height: int, width: int, frame: Frame) -> Image.Image:
    side = frame.side
    if frame.whole:
        return image.resize((min(width, side), min(height, side)), Image.Resampling.BILINEAR, box)
    (height, width), (top, left) = central_square(height, width, side)
    edges = left / width, top / height, (left + side) / width, (top + side) / height
    box = tuple(edge * length for edge, length in zip(edges, box[2:] * 2, strict=True))
    return image.resize((side, side), Image.Resampling.BILINEAR, box)


def _turn(image: Image.Image, decoding: Decoding) -> Image.Transpose | None:
    try:
        tag = image.getexif().get(ExifTags.Base.Orientation, 1) if decoding.exif_orientation else 1
        return UPRIGHT.get(int(tag))
    except Exception:  # damaged metadata counts as none
        return None


def _packing(image: Any) -> str:
    """How the file stores a pixel, as in "RGB;16B". Pillow forgets it on loading."""
    arguments = image.tile[0].args if image.tile else ""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _eight_bit(
    image: Image.Image, decoding: Decoding, packing: str = "", low_bytes: Any = None
) -> Image.Image:
    """Pillow would clip deep grey, and compares a transparent colour at the wrong depth."""
    key = image.info.get("transparency")
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        white = 1 if image.mode == "F" else 4095 if packing == "I;12" else 65535
    elif packing.startswith("RGB;16") and (key or decoding.white_level):
        values, white = 256 * np.asarray(image, np.uint16) + low_bytes(), 65535
    else:
        return image
    require(
        decoding.white_level or 0 <= values.min() <= values.max() <= white,
        f"its values run from {values.min():g} to {values.max():g}; set data.white_level",
    )
    scaled = values * np.float32(255 / (decoding.white_level or white))
    levels = np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)
    if key is not None:
        levels[np.atleast_3d(values == key).all(axis=2)] = decoding.background
    return Image.fromarray(levels)


def _low_bytes(file: IO[bytes], packing: str) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour. Told the other order, it keeps the low."""
    image: Any = Image.open(file, formats=FORMATS)
    other = "RGB;16L" if packing == "RGB;16B" else "RGB;16B"
    image.tile = [
        tile._replace(args=other if isinstance(tile.args, str) else (other, *tile.args[1:]))
        for tile in image.tile
    ]
    return np.asarray(image)


def _opaque(image: Image.Image, background: int) -> Image.Image:
    """The image in grey or RGB, with `background` showing through it."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        backdrop = Image.new("RGB", image.size, (background,) * 3)
        backdrop.paste(image, mask=image)
        return backdrop
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
