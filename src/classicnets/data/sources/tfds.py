"""Sets of tensorflow-datasets, read from their prepared files with no TensorFlow or network."""

import functools
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from classicnets.data.photos.encoded import Member, Members, index_archives
from classicnets.data.sources.listing import SPLITS, Labelled, Listing
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

TFRECORD_HEADER_BYTES = 12


def read(settings: DataSettings) -> Listing:
    folder = _folder(settings)
    info = _info(folder)
    image_key = _feature(info, "Image", None, 0)
    label_key = _feature(info, "ClassLabel", settings.label_column, 1)
    splits, notes = {}, []
    for name, split in info.splits.items():
        shards = [folder / filename for filename in split.filenames]
        if name not in SPLITS:
            notes.append(f"Left out the split '{name}'.")
            continue
        for shard in shards:
            require(shard.is_file(), f"{shard} is missing. Prepare {info.name} again.")
        scan = functools.partial(_members, image_key=image_key, label_key=label_key)
        index = index_archives(shards, scan, image_key, label_key)
        require(
            len(index) == split.num_examples,
            f"The {name} split in {folder} has {len(index):,} of {split.num_examples:,} examples. "
            "Prepare it again.",
        )
        labels = index["label"].astype(int)
        if (labels == -1).all():
            notes.append(f"Left out the split '{name}', which has no labels.")
        elif ".array_record" in shards[0].name:
            splits[SPLITS[name]] = Labelled(ArrayRecords(shards, index, image_key), labels)
        else:
            splits[SPLITS[name]] = Labelled(Members(shards, index), labels)
    require(splits, f"{info.name} has no labelled split called train, validation or test.")
    listing = Listing.numbered(splits, info.features[label_key].names, folder)
    return Listing(listing.class_names, listing.splits, tuple(notes))


@dataclass(frozen=True, eq=False)
class ArrayRecords(Members):
    """These are compressed, so an offset is a record's number within its shard."""

    image_key: str

    def open(self, number: int) -> IO[bytes]:
        member = self.index[number]
        shard = self.archives[member["archive"]]
        record = _reader(shard, shard.stat().st_ctime_ns)[int(member["offset"])]
        return io.BytesIO(_parse(record)[self.image_key].bytes_list.value[0])


@functools.lru_cache(maxsize=128)  # each holds a file open, and macOS allows 256
def _reader(shard: Path, _changed: int) -> Any:
    from array_record.python.array_record_data_source import ArrayRecordDataSource

    return ArrayRecordDataSource([str(shard)])


def _members(shard: Path, image_key: str, label_key: str) -> Iterator[Member]:
    from google.protobuf.message import DecodeError

    try:
        for number, (offset, record) in enumerate(_records(shard)):
            features = _parse(record)
            image = features[image_key].bytes_list.value[0]
            # In a TFRecord file the image's own bytes lie in the open, as in a tar file.
            place = number if offset is None else offset + record.index(image)
            yield place, len(image), str(number), str(features[label_key].int64_list.value[0])
    except (DecodeError, IndexError, RuntimeError, ValueError) as error:
        raise UserError(
            f"{shard} is cut off or damaged ({str(error)[:60]}). Prepare it again."
        ) from None


def _records(shard: Path) -> Iterator[tuple[int | None, bytes]]:
    if ".array_record" in shard.name:
        reader = _reader(shard, shard.stat().st_ctime_ns)
        yield from ((None, reader[number]) for number in range(len(reader)))
        return
    require(".tfrecord" in shard.name, f"{shard} is neither an ArrayRecord nor a TFRecord file.")
    from grain.experimental import TFRecordIterDataset

    start, records = 0, iter(TFRecordIterDataset(str(shard)))
    for record in records:
        yield start + TFRECORD_HEADER_BYTES, record
        start = records.get_state()["reader_offset"]


def _parse(record: bytes) -> Any:
    from tensorflow_datasets.proto import tf_example_pb2

    return tf_example_pb2.Example.FromString(record).features.feature


def _info(folder: Path) -> Any:
    import tensorflow_datasets as tfds

    # TFDS imports whatever module these files name.
    for file in (folder / "features.json", folder / "dataset_info.json"):
        text = file.read_text("utf-8") if file.exists() else "{}"
        for name in _class_names(text, file):
            require(
                name.startswith("tensorflow_datasets.core.features."),
                f"{file} asks for the code of {name}, which is not one of TFDS's own features.",
            )
    try:
        return tfds.builder_from_directory(folder).info
    except (ValueError, OSError) as error:
        raise UserError(f"Cannot open {folder}: {str(error).splitlines()[0]}") from None


def _class_names(text: str, file: Path) -> list[str]:
    names: list[str] = []

    def note(pairs: dict[str, Any]) -> None:
        keys = ("pythonClassName", "python_class_name", "type")
        names.extend(str(pairs[key]) for key in keys if "." in str(pairs.get(key)))
        for nested in pairs.values():  # older features hold their parts as JSON within JSON
            if isinstance(nested, str) and nested.lstrip().startswith("{") and "json" in pairs:
                names.extend(_class_names(nested, file))

    try:
        json.loads(text, object_hook=note)
    except ValueError as error:
        raise UserError(f"{file} is damaged: {error}.") from None
    return names


def _feature(info: Any, kind: str, wanted: str | None, place: int) -> str:
    features = info.features.items() if hasattr(info.features, "items") else ()
    keys = [key for key, feature in features if type(feature).__name__ == kind]
    require(keys, f"{info.name} is no image classification set: it has no {kind} feature.")
    usual = [*(info.supervised_keys or ())[place : place + 1], ("image", "label")[place]]
    choices = [key for key in ([wanted] if wanted else usual) if key in keys]
    require(
        choices or (len(keys) == 1 and not wanted),
        f"Choose among the {kind} features of {info.name}: {', '.join(keys)}."
        + " Set data.label_column." * place,
    )
    return str((choices or keys)[0])


def _folder(settings: DataSettings) -> Path:
    home = settings.path or os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets"
    data_dir = Path(home).expanduser().absolute()
    if (data_dir / "dataset_info.json").exists():
        return data_dir
    require(
        settings.name != "tfds" and re.fullmatch(r"\w+(/[\w.=,+-]+)?(:[\d.*]+)?", settings.name),
        "data=tfds needs data.name, such as imagenette or imagenette/160px-v2:1.0.0, or data.path "
        "as the folder that has a set's dataset_info.json.",
    )
    if not _prepared(settings.name, data_dir):
        _prepare(settings.name, data_dir)
    folder = _prepared(settings.name, data_dir)
    assert folder
    return folder


def _prepared(name: str, data_dir: Path) -> Path | None:
    """The newest version, of the configuration that is named, or the default, or the only one."""
    path, _, version = name.partition(":")
    default = data_dir / path / ".config" / "metadata.json"
    if default.exists():
        path += "/" + json.loads(default.read_text("utf-8"))["default_config_name"]
    infos = (data_dir / path).glob(f"{version or '*.*.*'}/dataset_info.json")
    versions = [info.parent for info in infos if re.fullmatch(r"[\d.]+", info.parent.name)]
    return max(versions, key=lambda folder: [*map(int, folder.name.split("."))], default=None)


def _prepare(name: str, data_dir: Path) -> None:
    """In a process of its own that sees no GPU, whose memory TensorFlow would take from JAX."""
    hidden = dict.fromkeys(("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"), "-1")
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as problem:
        done = subprocess.run(
            [sys.executable, "-P", "-m", f"{__name__}_prepare", name, data_dir, problem.name],
            env={"TF_CPP_MIN_LOG_LEVEL": "3"} | os.environ | hidden,
        )
        require(not done.returncode, problem.read() or f"Preparing {name} failed; see above.")
