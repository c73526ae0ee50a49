"""The program that downloads and prepares a TFDS set: NAME DATA_DIR FILE_FOR_A_PROBLEM."""

import difflib
import importlib.util
import sys
from pathlib import Path
from typing import Any

import requests
import tensorflow_datasets as tfds

from classicnets.data.sources.download import SECONDS_TO_CONNECT, explain_failure
from classicnets.errors import UserError, require


def prepare(name: str, data_dir: str) -> None:
    family = name.partition(":")[0].partition("/")[0]
    try:
        builder_class = tfds.builder_cls(family)
    except tfds.core.DatasetNotFoundError:
        close = difflib.get_close_matches(family, tfds.list_builders(with_community_datasets=False))
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise UserError(f"There is no set '{family}' in TFDS or in {data_dir}.{hint}") from None
    require(
        importlib.util.find_spec("tensorflow"),
        f"{name} is not prepared in {data_dir}, and preparing needs TensorFlow: "
        "in classicnets' folder, pip install '.[tensorflow]'. Or set data.path to where it is.",
    )
    _require_a_way_to_download(builder_class, data_dir)
    print(f"Preparing {name} in {data_dir}", flush=True)
    builder = tfds.builder(name, data_dir=data_dir, file_format="array_record")
    builder.download_and_prepare(
        download_config=tfds.download.DownloadConfig(try_download_gcs=False)
    )


def _require_a_way_to_download(builder_class: Any, data_dir: str) -> None:
    """With no network, TFDS itself would keep trying for minutes."""
    files = builder_class.url_infos or {}
    downloads = tfds.core.Path(data_dir) / "downloads"
    sizes = {path.stat().st_size for path in Path(downloads).glob("*/*") if path.is_file()}
    if (
        not files
        or builder_class.MANUAL_DOWNLOAD_INSTRUCTIONS
        or sizes & {int(f.size) for f in files.values()}
    ):
        return
    url = next(iter(files))
    try:
        requests.head(url, timeout=(SECONDS_TO_CONNECT, 10))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise UserError(explain_failure(url, error)) from None
    except requests.exceptions.InvalidSchema:  # FTP, which TFDS fetches in another way
        return


def main(name: str, data_dir: str, problem_file: str) -> None:
    try:
        prepare(name, data_dir)
    except Exception as error:  # each set's own code can raise anything
        context = "" if isinstance(error, UserError) else f"TFDS could not prepare {name}: "
        Path(problem_file).write_text(context + " ".join(str(error).split()), encoding="utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
