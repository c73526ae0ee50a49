"""A picture of training examples as the network gets them."""

from pathlib import Path

import jax
import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from classicnets.data.augment import Augmentation
from classicnets.data.dataset import Dataset
from classicnets.outputs import new_output
from classicnets.storage import whole_or_absent

ROWS, DRAWS = 10, 7
TILE, GAP, CAPTION = 128, 4, 22


def draw_sheet(dataset: Dataset, augmentation: Augmentation, seed: int, path: Path | None) -> Path:
    """A row is one image: as evaluation sees it, and then as training does, several times."""
    examples = _one_of_each_class(dataset.train.labels, seed)
    images, extents, labels = dataset.train.batch(np.repeat(examples, 1 + DRAWS))
    preprocessing = augmentation.preprocessing
    keys = jax.random.split(jax.random.key(seed), len(images))
    inputs = np.array(jax.jit(augmentation)(images, keys, extents))
    inputs[:: 1 + DRAWS] = jax.jit(preprocessing)(images, extents)[:: 1 + DRAWS]
    levels = (inputs * preprocessing.scale + preprocessing.mean).round().clip(0, 255).astype("u1")

    size = (
        (2 + DRAWS) * (TILE + GAP) - TILE + 3 * GAP,
        len(examples) * (TILE + CAPTION) + CAPTION + GAP,
    )
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    pen.text((GAP, GAP), "evaluation", "grey", font)
    pen.text((TILE + 5 * GAP, GAP), "training", "grey", font)
    smooth = Image.Resampling.BILINEAR if preprocessing.size > TILE else Image.Resampling.NEAREST
    for number, pixels in enumerate(levels):
        row, column = divmod(number, 1 + DRAWS)
        left = GAP + column * (TILE + GAP) + 3 * GAP * (column > 0)
        top = (row + 1) * (TILE + CAPTION) + CAPTION - TILE
        tile = Image.fromarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
        sheet.paste(tile.resize((TILE, TILE), smooth), (left, top))
        if column == 0:
            name = dataset.class_names[labels[number]]
            # Pillow's own font has little but ASCII.
            caption = name if name.isascii() and name.isprintable() else f"class {labels[number]}"
            pen.text((left, top - CAPTION + GAP), caption, "black", font)
    path = path or new_output("check.png")
    (maker := PngImagePlugin.PngInfo()).add_text("Software", "classicnets")
    with whole_or_absent(path) as partial:
        sheet.save(partial, "PNG", pnginfo=maker)
    return path


def _one_of_each_class(labels: np.ndarray, seed: int) -> np.ndarray:
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    firsts = np.sort(np.unique(labels[shuffled], return_index=True)[1])[:ROWS]
    others = np.setdiff1d(np.arange(min(ROWS, len(labels))), firsts)[: max(0, 6 - len(firsts))]
    chosen = shuffled[np.r_[firsts, others]]
    return chosen[np.argsort(labels[chosen], kind="stable")]
