"""Fetching a public data set's raw files, once. tensorflow-datasets lists their addresses."""

import hashlib
import importlib.util
import re
import shutil
import tarfile
from pathlib import Path
from typing import NamedTuple

from classicnets.errors import UserError, require
from classicnets.storage import cache_folder, sole_writer, whole_or_absent
from classicnets.terminal import format_bytes, progress_bar

# The table within the package, and the files that we want of it.
CHECKSUMS = {
    "mnist": ("url_checksums/mnist.txt", ""),
    "fashion_mnist": ("url_checksums/fashion_mnist.txt", ""),
    "cifar10": ("url_checksums/cifar10.txt", ""),
    "cifar100": ("url_checksums/cifar100.txt", ""),
    "imagenette": ("datasets/imagenette/checksums.tsv", "imagenette2-320.tgz"),
}
SECONDS_TO_CONNECT, SECONDS_OF_SILENCE = 3, 60


class Published(NamedTuple):
    """`sha256` may be only the start of the checksum."""

    url: str
    sha256: str


def data_set(name: str) -> Path:
    folder = cache_folder("downloads") / name
    folder.mkdir(exist_ok=True)
    remedy = "If you have the files, set data.path to their folder."
    paths = [fetch(file, folder, remedy) for file in published(name)]
    # The readers of IDX and CIFAR take their files packed.
    return _unpacked(paths[0]) if paths[0].suffix == ".tgz" else folder


def published(name: str) -> list[Published]:
    # Found and not imported, which would take a second.
    package = importlib.util.find_spec("tensorflow_datasets")
    assert package
    table, wanted = CHECKSUMS[name]
    lines = Path(str(package.origin)).parent.joinpath(table).read_text("utf-8").splitlines()
    return [Published(url, sha256) for url, _, sha256, *_ in map(str.split, lines) if wanted in url]


def fetch(file: Published, folder: Path, remedy: str) -> Path:
    """A file is in `folder` only if it arrived whole and with the right checksum."""
    path = folder / file.url.rpartition("/")[2]
    with sole_writer(path):
        if not path.exists():
            with whole_or_absent(path) as partial:
                sha256 = _copy(file.url, partial, remedy)
                require(
                    sha256.startswith(file.sha256),
                    f"{file.url} arrived with the wrong checksum, and was not kept. {remedy}",
                )
    return path


def explain_failure(url: str, error: Exception) -> str:
    """The innermost cause; requests wraps it in four others."""
    causes = re.findall(
        r"\[Errno -?\d+\] ([^'\")]+)|(timed out)|(^\d{3} .*?(?= for url))", str(error)
    )
    return f"Cannot download {url}: {''.join(causes[-1]) if causes else type(error).__name__}."


def _copy(url: str, path: Path, remedy: str) -> str:
    import requests

    checksum, timeouts = hashlib.sha256(), (SECONDS_TO_CONNECT, SECONDS_OF_SILENCE)
    # A server that compresses on the way would change the bytes that the checksum is of.
    headers = {"Accept-Encoding": "identity"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=timeouts) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            announcement = f"Downloading {url} ({format_bytes(size)}) to {path.parent}"
            with progress_bar(announcement, size) as advance, open(path, "wb") as file:
                for chunk in response.iter_content(2**18):
                    checksum.update(chunk)
                    advance(file.write(chunk))
    except requests.RequestException as error:
        raise UserError(f"{explain_failure(url, error)} {remedy}") from None
    return checksum.hexdigest()


def _unpacked(archive: Path) -> Path:
    folder, partial = archive.with_suffix(""), archive.with_name(".unpacking")
    with sole_writer(folder):
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            with tarfile.open(archive) as files:
                files.extractall(partial, filter="data")
            partial.rename(folder)
    return folder
