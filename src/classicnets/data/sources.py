"""From the `data` settings to a data set."""

from pathlib import Path

from classicnets.data.dataset import Dataset
from classicnets.data.idx import read_split
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

SAMPLE_FOLDER = Path(__file__).with_name("sample")
SAMPLE_NOTE = (
    "This is the built-in sample of Fashion-MNIST. For all of it: "
    "classicnets train model=lenet data=fashion_mnist data.path=DIR"
)


def load_dataset(settings: DataSettings) -> Dataset:
    folder = _folder(settings)
    dataset = Dataset(
        settings.name,
        tuple(settings.class_names),
        train=read_split(folder, "train"),
        test=read_split(folder, "t10k"),
        note=SAMPLE_NOTE if folder == SAMPLE_FOLDER else None,
    )
    dataset.check_labels(len(dataset.class_names), "Check data.path, or set data.class_names.")
    return dataset.hold_out(settings.validation, settings.split_seed)


def _folder(settings: DataSettings) -> Path:
    if settings.name == "sample":
        require(
            settings.path is None,
            "data.path is set, but not the kind of data there: add data=mnist or "
            "data=fashion_mnist.",
        )
        return SAMPLE_FOLDER
    if not settings.path:
        raise UserError(f"data={settings.name} needs data.path, the folder of its four IDX files.")
    folder = Path(settings.path).expanduser()
    require(folder.is_dir(), f"data.path must be the folder of the IDX files; {folder} is none.")
    return folder
