"""The files that commands write on request: where they go, and what they may replace."""

import itertools
import os
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from classicnets.errors import require
from classicnets.storage import RUNS

MARK_BYTES = 2**19


class Kind(NamedTuple):
    """`mark` is a pattern near the start or the end of every such file that we write."""

    suffixes: tuple[str, ...]
    mark: bytes


SCORES = Kind((".json",), b'"method": ')
PREDICTIONS = Kind((".csv", ".jsonl"), rb'\A(path,index,label,probability\b|{"path": .*"index": )')
FEATURES = Kind((".npz",), rb"classicnets\Z")
FIGURE = Kind((".png", ".pdf", ".svg"), rb"(Software\0|/Creator \(|<dc:title>)classicnets")
SHEET = Kind((".png",), b"Software\0classicnets")
ONNX = Kind((".onnx",), rb"\A\x08.\x12\x0bclassicnets")
PAGE = Kind((".html", ".htm"), b'content="classicnets"')


def new_output(name: str) -> Path:
    """Where a file goes if the user names no place for it."""
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    paths = (RUNS / f"{stamp}{f'-{n}' * (n > 1)}-{name}" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


def checked_output(output: str | os.PathLike[str], kind: Kind) -> Path:
    """Checked before the work that is to fill it. It replaces only a file of its own kind."""
    path = Path(output).expanduser()
    require(
        path.suffix.lower() in kind.suffixes and not path.is_dir(),
        f"output must be a {' or '.join(kind.suffixes)} file, not {path}.",
    )
    if path.is_file() and (size := path.stat().st_size):
        with open(path, "rb") as file:
            start = file.read(MARK_BYTES)
            file.seek(max(len(start), size - MARK_BYTES))
            ours = re.search(kind.mark, start + file.read())
        require(ours, f"{path} holds something else, and is left as it is. Choose another output.")
    folder = next(filter(Path.exists, path.absolute().parents))
    require(folder.is_dir() and os.access(folder, os.W_OK), f"Cannot write {path} in {folder}.")
    return path
