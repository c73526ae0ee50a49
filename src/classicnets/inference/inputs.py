"""The images that a user hands over: files, folders, patterns, Pillow images and arrays."""

import glob
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from PIL import Image

from classicnets.cores import in_parallel
from classicnets.data.photos.decoding import DamagedImageError, Decoding, Frame, Picture, convert
from classicnets.data.photos.encoded import Encoded, Files
from classicnets.data.photos.store import Decoder
from classicnets.data.preprocessing import Preprocessing
from classicnets.data.sources.files import find_files, is_hidden, is_image
from classicnets.errors import UserError, require

One = str | os.PathLike[str] | Image.Image | np.ndarray
Inputs = One | Iterable[One]
OnDamage = Callable[[DamagedImageError], object] | None

BYTES_AT_ONCE = 2**27


class Input(NamedTuple):
    """`content` is a path, a Pillow image, one of a stack of arrays, or a place in a data set."""

    name: str
    content: str | Image.Image | np.ndarray | tuple[Encoded, int]
    label: str | None = None

    def picture(self, frame: Frame, decoding: Decoding) -> Picture:
        if isinstance(self.content, np.ndarray):  # resized on the device, as in training on arrays
            return Picture(self.content, self.content.shape[:2])
        if isinstance(self.content, Image.Image):
            return convert(self.content, frame, decoding)
        if isinstance(self.content, tuple):
            return Decoder(self.content[0], frame, decoding)(self.content[1])
        folder, name = os.path.split(self.content)
        return Decoder(Files("", Path(folder), [name]), frame, decoding)(0)


class Reader(Protocol):
    preprocessing: Preprocessing

    @property
    def frame(self) -> Frame: ...


def read_in_chunks(
    readers: Sequence[Reader], inputs: Sequence[Input], count: int, on_damage: OnDamage
) -> Iterator[tuple[Sequence[Input], list[Sequence[Picture]]]]:
    """`count` images at a time, and each reader's pictures of them.

    A damaged one raises, unless `on_damage` takes it.
    """
    ways = [(reader.frame, reader.preprocessing.decoding) for reader in readers]

    def read(image: Input) -> list[Picture] | DamagedImageError:
        try:
            pictures = {way: image.picture(*way) for way in set(ways)}
        except DamagedImageError as error:
            return error
        return [pictures[way] for way in ways]

    def readable() -> Iterator[tuple[Any, ...]]:
        for image, pictures in zip(inputs, in_parallel(read, inputs), strict=True):
            if isinstance(pictures, list):
                yield image, *pictures
            elif on_damage:
                on_damage(pictures)
            else:
                raise DamagedImageError(f"Cannot read {pictures}.")

    is_empty = True
    for chunk in itertools.batched(readable(), count, strict=False):
        images, *pictures = zip(*chunk, strict=True)
        is_empty = False
        yield images, [*pictures]
    require(not is_empty, "None of the images can be read.")


def gather(images: Inputs) -> list[Input]:
    """Paths are named by themselves, and anything else by its position."""
    contents: list[Any] = []
    several = isinstance(images, Iterable) and not isinstance(images, str | np.ndarray)
    for each in cast(Iterable[One], images if several else [images]):
        if isinstance(each, str | os.PathLike):
            contents += _paths(os.fspath(each))
        elif isinstance(each, Image.Image):
            contents.append(_loaded(each))
        else:
            contents += _arrays(each)
    require(contents, "There are no images.")
    return [Input(c if isinstance(c, str) else f"#{n}", c) for n, c in enumerate(contents)]


def _loaded(image: Image.Image) -> Image.Image:
    """Now, since threads cannot share an open file."""
    try:
        image.load()
    except (OSError, ValueError) as error:
        raise DamagedImageError(
            f"Cannot read {getattr(image, 'filename', 'an image')}: {error}."
        ) from None
    return image


def _paths(text: str) -> list[str]:
    path = os.path.expanduser(text)
    if os.path.isfile(path):
        return [path]
    matches = [path] if os.path.isdir(path) else sorted(glob.glob(path, recursive=True))
    require(matches, f"There is no file or folder {text}.")
    found = []
    for match in matches:
        if os.path.isdir(match):
            found += [os.path.join(match, inner) for inner in find_files(Path(match)).images]
        elif is_image(Path(match)) and not is_hidden(os.path.basename(match)):
            found.append(match)
    require(found, f"There are no images in {text}.")
    return list(dict.fromkeys(found))


def _arrays(values: Any) -> list[Any]:
    array = np.asarray(values)
    single = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3))
    stack = array[None] if single else array
    stack = stack[..., None] if stack.ndim == 3 else stack
    if array.dtype != np.uint8 or stack.shape[3:] not in [(1,), (3,)] or not array.size:
        raise UserError(
            "An image must be a path, a Pillow image, or a uint8 array of shape (height, width), "
            "with 1 or 3 channels last if any, alone or stacked. "
            f"This is {array.dtype} of shape {array.shape}."
        )
    if single:
        return [Image.fromarray(array.squeeze(2) if array.shape[2:] == (1,) else array)]
    return list(stack)
