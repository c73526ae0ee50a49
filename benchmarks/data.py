"""Time AlexNet's augmented batches beside torchvision's: python -m benchmarks.data FOLDER

FOLDER has a subfolder of photos for each class. Both sides go through it once a turn.
"""

import argparse
import contextlib
import io
import itertools
import os
import shutil
import statistics
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.turns import Work, race, ratio, scratch_folder
from classicnets.allocator import keep_freed_memory, tune_allocator

OURS = "classicnets"
PHOTOS = Path("photos")


def ours(augment: str, batch_size: int) -> dict[str, Work]:
    """The feed and the augmentation that training uses, without the network."""
    tune_allocator()
    os.environ["CLASSICNETS_CACHE"] = "cache"
    import jax

    from classicnets.config.build import build_job
    from classicnets.config.compose import compose
    from classicnets.training import feed

    feed.RESIDENT_BYTES = 0  # or a small set would be read from the device, not from the cache
    overrides = f"data=folder data.path={PHOTOS} augment={augment} train.batch_size={batch_size}"
    settings = compose([*overrides.split(), "train.epochs=1", "data.validation=0"])
    jobs = []

    @jax.jit
    def augmented(stack, key):
        images, extents, _ = jax.tree.map(lambda x: x[0, 0], stack)
        return jobs[0].augmentation(images, jax.random.split(key, batch_size), extents)

    def epoch() -> None:
        for stack in feed.Feed(jobs[0]).stacks(0, jobs[0].steps):
            augmented(stack, jax.random.key(0)).block_until_ready()

    def first_pass() -> None:
        shutil.rmtree("cache", ignore_errors=True)
        with contextlib.redirect_stdout(io.StringIO()):
            jobs[:] = [build_job(settings)]
        epoch()

    feed.DISPATCH_STEPS = 1
    return {"first pass": first_pass, "from the cache": epoch}


def torchvisions(augment: str, batch_size: int, decoder: str) -> dict[str, Work]:
    keep_freed_memory()
    import torch
    from torchvision import datasets, io
    from torchvision.transforms import v2

    def jitter(image):
        return image.add_(0.03 * torch.randn(3, 1, 1))

    crops = {
        "photos": [v2.Resize(256), v2.CenterCrop(256), v2.RandomCrop(227)],
        "resized_crop": [v2.RandomResizedCrop(227)],
    }
    steps = [*crops[augment], v2.RandomHorizontalFlip(), v2.ToImage()]
    steps += [v2.ToDtype(torch.float32, scale=True), *[jitter] * (augment == "photos")]
    steps += [v2.Normalize([0.5] * 3, [0.25] * 3, inplace=True)]
    loaders = {
        "Pillow": datasets.folder.pil_loader,
        "torchvision.io": partial(io.decode_image, mode="RGB"),
    }
    photos = datasets.ImageFolder(PHOTOS / "train", v2.Compose(steps), loader=loaders[decoder])
    workers = {"num_workers": os.process_cpu_count(), "multiprocessing_context": "fork"}
    batches = torch.utils.data.DataLoader(photos, batch_size, shuffle=True, **workers)
    return {"epoch": lambda: sum(1 for _ in batches)}


def lay_out(source: Path, count: int, large: bool) -> float:
    """Copy `count` photos, going round the source as often as needed. Returns their mean MB."""
    originals = sorted(source.glob("*/*.*"), key=lambda path: path.name)
    rng, size = np.random.default_rng(0), 0
    for number, original in zip(range(count), itertools.cycle(originals)):
        path = PHOTOS / "train" / original.parent.name / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if large:  # with a sensor's noise, or the file would be far smaller than a camera's
            pixels = np.asarray(Image.open(original).convert("RGB").resize((4000, 3000)))
            noise = rng.integers(-6, 7, (3000, 4000, 1), np.int16)
            Image.fromarray(np.uint8((pixels + noise).clip(0, 255))).save(path, quality=92)
        else:
            shutil.copyfile(original, path)
        size += path.stat().st_size
    shutil.copytree(
        path.parent, PHOTOS / "val" / path.parent.name, ignore=lambda _, names: names[1:]
    )
    return size / count / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--augment", choices=["photos", "resized_crop"], default="photos")
    parser.add_argument("--large", action="store_true", help="enlarge the photos to 12 megapixels")
    parser.add_argument("--count", type=int, default=4096)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    recipe = options.augment, options.batch_size
    contenders = {OURS: partial(ours, *recipe)}
    contenders |= {
        name: partial(torchvisions, *recipe, name) for name in ("Pillow", "torchvision.io")
    }
    with scratch_folder():
        megabytes = lay_out(options.folder, options.count, options.large)
        peers, _ = race(contenders, options.rounds)

    def speed(times: list[float]) -> str:
        return f"{options.count / statistics.median(times):,.0f}"

    own = peers.pop(OURS)
    print(f"{options.count:,} photos of {megabytes:.2f} MB, augment={options.augment}")
    print("Our images a second:", "; ".join(f"{piece} {speed(own[piece])}" for piece in own), "\n")
    print("| Peer | Images a second | Its time / our first pass | / ours from the cache |")
    print("|---|---|---|---|")
    for name, times in peers.items():
        ratios = " | ".join(ratio(times["epoch"], own[piece]) for piece in own)
        print(f"| DataLoader with {name} | {speed(times['epoch'])} | {ratios} |")


if __name__ == "__main__":
    main()
