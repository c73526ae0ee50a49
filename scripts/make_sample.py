"""Make the built-in sample: the first 600 training and 100 test images of each class.

apt-get install dataset-fashion-mnist
python scripts/make_sample.py [FOLDER_OF_FASHION_MNIST]
"""

import gzip
import struct
import sys
from pathlib import Path

import numpy as np

from classicnets.data.dataset import Split
from classicnets.data.sources import SAMPLE_FOLDER
from classicnets.data.sources.idx import UNSIGNED_BYTES, read_split

DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"
IMAGES_PER_CLASS = {"train": 600, "t10k": 100}


def write_idx(path: Path, array: np.ndarray) -> None:
    header = UNSIGNED_BYTES + struct.pack(f">B{array.ndim}I", array.ndim, *array.shape)
    path.write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes(), mtime=0))


def main(source: str = DEBIAN_FOLDER) -> None:
    for prefix, count in IMAGES_PER_CLASS.items():
        split = Split(*read_split(Path(source), prefix))
        firsts = [np.flatnonzero(split.labels == label)[:count] for label in range(10)]
        sample = split.take(np.sort(np.concatenate(firsts)))
        write_idx(SAMPLE_FOLDER / f"{prefix}-images-idx3-ubyte.gz", sample.images[..., 0])
        write_idx(SAMPLE_FOLDER / f"{prefix}-labels-idx1-ubyte.gz", sample.labels)


if __name__ == "__main__":
    main(*sys.argv[1:])
