import hashlib
import socket

import pytest

from classicnets import UserError
from classicnets.data.sources import download
from classicnets.storage import cache_folder
from tests.helpers import (
    encoded,
    listed,
    noise_split,
    picture,
    tar_bytes,
    write_files,
    write_idx_folder,
)


@pytest.fixture
def publish(server, monkeypatch):
    """Make the files that the server now has the published ones."""

    def publish(url=server.url):
        files = [
            download.Published(f"{url}/{file.name}", hashlib.sha256(file.read_bytes()).hexdigest())
            for file in sorted(server.folder.iterdir())
        ]
        monkeypatch.setattr(download, "published", lambda _: files)

    return publish


def test_tfds_has_the_addresses_and_checksums():
    files = {name: download.published(name) for name in download.CHECKSUMS}
    assert [len(each) for each in files.values()] == [4, 4, 1, 1, 1]
    assert files["cifar10"][0].url == "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
    assert {len(file.sha256) for each in files.values() for file in each} == {64}


def test_a_set_is_downloaded_once(server, publish):
    write_idx_folder(server.folder, noise_split(12), zipped=True)
    publish()
    assert [len(listed("data=mnist").splits["train"].labels) for _ in range(2)] == [12, 12]
    assert len(server.requests) == 4


def test_a_folder_of_photos_is_unpacked(server, publish):
    files = {
        f"set/{split}/{name}/1.JPEG": encoded(picture())
        for split in ("train", "val")
        for name in "ab"
    }
    write_files(
        server.folder, {"set.tgz": tar_bytes(files | {"set/noisy.csv": "path,label"}, "gz")}
    )
    publish()
    listing = listed("data=imagenette")
    assert (listing.class_names, list(listing.splits)) == (("a", "b"), ["train", "validation"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda f: f.write_text("other"), "wrong checksum"), (lambda f: f.unlink(), "404")],
)
def test_a_wrong_or_missing_file_is_not_kept(server, publish, spoil, message):
    write_files(server.folder, {"a.gz": "right"})
    publish()
    spoil(server.folder / "a.gz")
    with pytest.raises(UserError, match=f"a.gz.*{message}.* set data.path"):
        listed("data=mnist")
    assert {file.suffix for file in (cache_folder("downloads") / "mnist").iterdir()} <= {".lock"}


def test_with_no_network_the_first_failure_ends_it(server, publish):
    write_idx_folder(server.folder, noise_split(12), zipped=True)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        publish(f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(
            UserError, match=r"Cannot download .*t10k-images.*: Connection refused\. If"
        ):
            listed("data=mnist")
