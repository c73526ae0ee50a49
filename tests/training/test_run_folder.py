from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from classicnets.training.run_folder import RunFolder

from classicnets import UserError
from classicnets.config.compose import compose


def test_runs_that_start_together_get_a_folder_each():
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(RunFolder.create, [compose([])] * 8))
    assert {folder.path for folder in folders} == set(Path("runs").iterdir())
    assert len({folder.path for folder in folders}) == 8


@pytest.mark.parametrize("name", ["config.yaml", "notes.txt"])
def test_a_folder_with_files_is_left_alone(name):
    Path("mine").mkdir()
    Path("mine", name).write_text("precious")
    with pytest.raises(UserError, match="mine is not empty"):
        RunFolder.create(compose(["run_dir=mine"]))
    assert [file.read_text() for file in Path("mine").iterdir()] == ["precious"]


def test_weights_that_fail_to_save_leave_no_half_file():
    class FullDisk:
        def save(self, path):
            path.write_text("half")
            raise OSError("No space left on device")

    folder = RunFolder.create(compose([]))
    with pytest.raises(OSError, match="No space"):
        folder.save_weights(FullDisk())
    assert [file.name for file in folder.path.iterdir()] == ["config.yaml"]
