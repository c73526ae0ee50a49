"""ONNX Runtime classifies a folder, or one photo for ever.

runtime.py folder MODEL FOLDER BATCH
runtime.py photo MODEL PHOTO EVERY LOG
"""

import csv
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

SIZE, RESIZE = 224, 256


def read(path: Path | str) -> np.ndarray:
    """With our shortcuts: a reduced JPEG, and one resize of only the part that is kept."""
    with Image.open(path) as image:
        image.draft("RGB", (int(1.4 * RESIZE),) * 2)
        side = min(image.size) * SIZE / RESIZE
        left, top = ((length - side) / 2 for length in image.size)
        box = left, top, left + side, top + side
        crop = image.convert("RGB").resize((SIZE, SIZE), Image.Resampling.BILINEAR, box)
    return np.asarray(crop).transpose(2, 0, 1)


def top_five(session: onnxruntime.InferenceSession, images: list[np.ndarray]) -> np.ndarray:
    (probabilities,) = session.run(None, {"pixels": np.array(images, np.float32)})
    return np.argsort(-probabilities)[:, :5]


def classify_folder(session: onnxruntime.InferenceSession, folder: str, batch_size: str) -> None:
    paths, size = sorted(Path(folder).glob("*/*")), int(batch_size)
    with (
        ThreadPoolExecutor(os.process_cpu_count()) as pool,
        open("peer.csv", "w", newline="") as file,
    ):
        batches = [paths[start : start + size] for start in range(0, len(paths), size)]
        ahead = pool.map(read, batches[0])
        for batch, following in zip(batches, [*batches[1:], []], strict=True):
            images, ahead = list(ahead), pool.map(read, following)
            csv.writer(file).writerows(zip(batch, *top_five(session, images).T, strict=True))


def classify_photo(session: onnxruntime.InferenceSession, photo: str, every: str, log: str) -> None:
    while True:
        guesses = [top_five(session, [read(photo)]) for _ in range(int(every))]
        with open(log, "a") as file:
            print(guesses[-1][0, 0], file=file)


if __name__ == "__main__":
    task, model, *arguments = sys.argv[1:]
    providers = [p for p in onnxruntime.get_available_providers() if p.startswith(("CUDA", "CPU"))]
    opened = onnxruntime.InferenceSession(model, providers=providers)
    {"folder": classify_folder, "photo": classify_photo}[task](opened, *arguments)
