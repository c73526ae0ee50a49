"""What the rows share: the options, the inputs that are made from them, and the programs."""

import argparse
import functools
import gzip
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.processes import Program

CHECKOUT = Path(__file__).parents[1]
# What our commands do to glibc's allocator.
ALLOCATOR = f"mmap_max=0 trim_threshold={2**62} arena_max=1 mxfast=0 hugetlb=1"
# A pretrained network's first classes, so that `evaluate` accepts folders of these names.
CLASSES = ("tench", "goldfish")


class Line(NamedTuple):
    """A figure for each round: `theirs`, and `ours` under each Python."""

    work: str
    peer: str
    target: float
    theirs: Sequence[float]
    ours: Sequence[Sequence[float]]
    unit: str
    memory: str = ""

    def __str__(self) -> str:
        cells = [self.work, f"{self._median(self.theirs)}, {self.peer}", f"{self.target:g}"]
        for own in self.ours:
            ratios = [their / our for their, our in zip(self.theirs, own, strict=True)]
            ratio, spread = statistics.median(ratios), f" ({min(ratios):.2f} to {max(ratios):.2f})"
            mark = "**" * (ratio >= self.target)
            cells.append(f"{self._median(own)}: {mark}{ratio:.2f}{mark}{spread * (len(own) > 1)}")
        return f"| {' | '.join([*cells, self.memory])} |"

    def _median(self, figures: Sequence[float]) -> str:
        middle = statistics.median(figures)
        return f"{middle:,.{int(middle < 100)}f} {self.unit}"


@dataclass(frozen=True, eq=False)
class Bench:
    options: argparse.Namespace
    folder: Path

    def python(self, name: str, *arguments: object, log: str = "log") -> list[Program]:
        """Ours, under each Python. Compiled programs last; decoded photos go with the folder."""
        programs = []
        for number, python in enumerate(self.options.python):
            environment = {
                "PYTHONPATH": str(CHECKOUT),
                "CLASSICNETS_CACHE": str((folder := self.folder / f"{name}-{number}") / "cache"),
                "JAX_COMPILATION_CACHE_DIR": str(self.folder / "compiled"),
                "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # the peers wait on the same GPU
            }
            programs.append(Program(folder, [python, *arguments], environment, log))
        return programs

    def command(self, line: str, *more: object) -> list[Program]:
        main = "from classicnets.commands.main import main; exit(main())"
        return self.python("command", "-c", main, *line.split(), *more, log="run/metrics.jsonl")

    def peer(self, name: str, script: str, *arguments: object) -> Program:
        tunables = ":".join(f"glibc.malloc.{each}" for each in ALLOCATOR.split())
        command = [self.options.peer_python, "-m", f"benchmarks.peers.{script}", *arguments]
        environment = {"PYTHONPATH": str(CHECKOUT), "GLIBC_TUNABLES": tunables}
        return Program(self.folder / name, command, environment)

    def noise(self, side: int, channels: int) -> Path:
        """Labelled images, with two for validation that no timed step reaches."""
        path, random = self.folder / f"noise-{side}.npz", np.random.default_rng(0)
        images = random.integers(0, 256, (512 if side > 64 else 8192, side, side, channels), "u1")
        labels = np.arange(len(images)) % 10
        np.savez(path, x_train=images, y_train=labels, x_val=images[:2], y_val=labels[:2])
        return path

    @functools.cache  # noqa: B019
    def torchvision_weights(self, name: str) -> Path:
        self.peer(
            "peer", "weights", name, path := self.folder / f"{name}.safetensors"
        ).seconds_in_all()
        return path

    @functools.cache  # noqa: B019
    def weights(self, name: str) -> tuple[Path, Path]:
        """The same network as a file of ours, and as ONNX."""
        ours, onnx = self.folder / f"our-{name}.safetensors", self.folder / f"{name}.onnx"
        load = f"import classicnets as c; n = c.load({str(self.torchvision_weights(name))!r})"
        save = f"n.save({str(ours)!r}); c.export(n, {str(onnx)!r})"
        self.python("ours", "-c", f"{load}; {save}")[0].seconds_in_all()
        return ours, onnx

    @functools.cache  # noqa: B019
    def photos(self, count: int) -> Path:
        """Links to `count` of the photos, which repeat if there are fewer."""
        root, found = self.folder / f"photos-{count}", sorted(self.options.photos.rglob("*.jpg"))
        for number, photo in zip(range(count), itertools.cycle(found)):
            (folder := root / CLASSES[number % 2]).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.jpg").symlink_to(photo)
        return root

    def torchvision_mnist(self) -> Path:
        (raw := self.folder / "MNIST/raw").mkdir(parents=True, exist_ok=True)
        for file in self.options.mnist.glob("*-ubyte*"):
            unpack = gzip.decompress if file.suffix == ".gz" else bytes
            (raw / file.name.removesuffix(".gz")).write_bytes(unpack(file.read_bytes()))
        return self.folder
