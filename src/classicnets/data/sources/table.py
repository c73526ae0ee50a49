"""A table of labels, as people and spreadsheets save it.

The images decide how it is read: the separator and the column are those that name most of them.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from classicnets.data.sources.files import IMAGE_SUFFIXES
from classicnets.data.sources.listing import SPLITS, fold, some
from classicnets.errors import UserError, require

SEPARATORS = ",;\t| "
LABEL_HEADINGS = "label labels class classes category target classname labelname".split()  # noqa: SIM905
SPLIT_HEADINGS = ("split", "set", "subset", "dataset", "partition")
# From the headings least likely to stand over the images' names to the most likely.
FILE_HEADINGS = (
    "",
    r"^(?!$|unnamed|index$)",
    r"(?<!un)name|^id|id$",
    "file|image|img|path|photo|picture",
)
NAMING = (2, 3)
PREDICTIONS_HEADER = "path,index,label,probability"
TRIAL_ROWS = 500
MAX_BYTES = 2**31
AMBIGUOUS = -1


class Row(NamedTuple):
    label: str
    split: str | None


class ImageNames:
    """Finds an image by its path, by a longer or shorter one, or with no extension."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths
        self._numbers: dict[str, int] = {}
        for number, path in enumerate(paths):
            for tail in _tails(path):
                for key in {tail, _plain(tail.rpartition(".")[0] or tail)}:
                    self._numbers[key] = AMBIGUOUS if key in self._numbers else number
        self._exact = {path: number for number, path in enumerate(paths)}

    def find(self, cell: str) -> int | None:
        if cell in self._exact:
            return self._exact[cell]
        found = (self._numbers.get(_plain(tail)) for tail in _tails(cell))
        return next((number for number in found if number is not None), None)


class Column(NamedTuple):
    """One whose first cells name `count` different images."""

    separator: str
    number: int
    heading: str
    images: list[int | None]
    count: int  # type: ignore[assignment]
    unsplit: int
    has_suffixes: bool

    @property
    def promise(self) -> int:
        if self.has_suffixes:
            return len(FILE_HEADINGS)
        heading = "" if _key(self.heading) in LABEL_HEADINGS else fold(self.heading)
        return max(n for n, pattern in enumerate(FILE_HEADINGS) if re.search(pattern, heading))


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    separator: str
    file_column: int
    images: ImageNames

    @classmethod
    def open(cls, path: Path, images: ImageNames) -> Table | None:
        """None if the file names none of the images."""
        text = _text(path)
        columns = [column for each in SEPARATORS for column in _file_columns(text, each, images)]
        if not columns:
            return None
        most = max(columns, key=lambda column: (column.count, column.unsplit))
        # Where images are called by numbers, a column of row numbers matches them as well.
        rivals = [
            column
            for column in columns
            if column.separator == most.separator
            and (column.has_suffixes or 2 * column.count >= most.count)
        ]
        best, *others = sorted(rivals, key=lambda c: (c.promise, c.count), reverse=True)
        for other in others if best.promise in NAMING else ():
            require(
                other.promise != best.promise or other.images == best.images,
                f"Cannot tell whether '{best.heading}' or '{other.heading}' names the images in "
                f"{path}. Give the names their extension, or rename the other column.",
            )
        return cls(path, text, best.separator, best.number, images)

    @property
    def holds_predictions(self) -> bool:
        return self.text.startswith(PREDICTIONS_HEADER)

    @property
    def has_labels(self) -> bool:
        """Competitions list their test images without."""
        rows = (cells for _, cells in _rows(self.text, self.separator))
        return any(sum(map(bool, cells)) > 1 for cells in rows if self._image(cells) is not None)

    def read(self, label_column: str | None, partial: bool = False) -> dict[int, Row]:
        """The label, and any split, by the image's number. If `partial`, images may be missing."""
        rows = list(_rows(self.text, self.separator))
        first = next(n for n, (_, cells) in enumerate(rows) if self._image(cells) is not None)
        while first and self._file(rows[first - 1][1]).lower().endswith(IMAGE_SUFFIXES):
            first -= 1
        headers = [cells for _, cells in rows[:first] if sum(map(bool, cells)) > 1]
        header, rows = headers[-1] if headers else [], rows[first:]
        label_at, split_at = self._columns(header, [cells for _, cells in rows], label_column)
        spellings = _usual_spellings([_cell(cells, label_at) for _, cells in rows])
        require(
            _plain(fold(_cell(header, label_at))) not in spellings
            or partial
            or header in (c for _, c in rows),
            f"{self.path} starts with '{self._file(header)}', and there is no such image.",
        )
        labelled: dict[int, Row] = {}
        for line, cells in rows:
            where, name = f"{self.path}, line {line}", self._file(cells)
            label, number = spellings.get(_plain(fold(_cell(cells, label_at)))), self._image(cells)
            if cells == header or (number is None and (partial or not label)):  # a note
                continue
            if number is None:
                raise UserError(f"{where}: there is no image '{name}'.")
            require(
                number != AMBIGUOUS, f"{where}: several images are called '{name}'; give its path."
            )
            if not label or label == "#N/A":  # a spreadsheet's failed look-up
                raise UserError(f"{where}: '{name}' has no label.")
            require(
                not header or not any(cells[len(header) :]),
                f"{where} has more cells than the header. Quote a label with '{self.separator}'.",
            )
            require("\n" not in label, f"{where}: the label of '{name}' has a quote left open.")
            split = None if split_at is None else fold(_cell(cells, split_at))
            require(
                split is None or split in SPLITS,
                f"{where}: the split is '{split}', and not train, val or test.",
            )
            row = Row(label, split and SPLITS[split])
            require(
                labelled.setdefault(number, row) == row,
                f"{where}: '{name}' is in an earlier row too, with another label or split.",
            )
        return labelled

    def _columns(
        self, header: list[str], rows: list[list[str]], wanted: str | None
    ) -> tuple[int, int | None]:
        headings = {_key(name): n for n, name in enumerate(header)}
        headings = {name: n for name, n in headings.items() if n != self.file_column}
        split_at = next((headings[name] for name in SPLIT_HEADINGS if name in headings), None)
        if split_at is not None and not any(fold(_cell(row, split_at)) in SPLITS for row in rows):
            split_at = None
        if wanted:
            choices = [n for name, n in headings.items() if name == _key(wanted)]
        else:
            filled = {n for cells in rows for n, cell in enumerate(cells) if cell}
            choices = [headings[name] for name in LABEL_HEADINGS if name in headings][:1]
            choices = choices or sorted(filled - {self.file_column, split_at})
        names = [name for name in header if name]
        remedy = (
            f"Set data.label_column to one of {some(names, 12)}."
            if names
            else ("Give it a header such as file,label.")
        )
        require(
            len(choices) == 1, f"Cannot tell which column of {self.path} has the labels. {remedy}"
        )
        return choices[0], split_at

    def _file(self, cells: list[str]) -> str:
        return _cell(cells, self.file_column)

    def _image(self, cells: list[str]) -> int | None:
        return self.images.find(self._file(cells))


def _file_columns(text: str, separator: str, images: ImageNames) -> Iterator[Column]:
    rows = [cells for _, cells in itertools.islice(_rows(text, separator), TRIAL_ROWS)]
    for number, cells in enumerate(itertools.zip_longest(*rows, fillvalue="")):
        found = [images.find(cell) if cell else None for cell in cells]
        if named := {n: cell for n, cell in zip(found, cells, strict=True) if n is not None}:
            above = cells[: found.index(next(iter(named)))]
            yield Column(
                separator,
                number,
                next((cell for cell in reversed(above) if not cell.isdigit()), ""),
                found,
                len(named),
                sum(not re.search("[,;\t|]", cell) for cell in named.values()),
                any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in named.values()),
            )


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold(heading))


def _text(path: Path) -> str:
    from charset_normalizer import from_bytes

    require(
        path.suffix.lower() not in (".xlsx", ".xls", ".ods"),
        f"{path} is a spreadsheet. Save it as CSV.",
    )
    require(path.stat().st_size <= MAX_BYTES, f"{path} is over 2 GiB, the limit for a table.")
    encodings = ["ascii", "utf_8", "utf_16", "cp1252"]
    match = from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=10).best()
    require(match is not None, f"{path} is not text that we can read. Save it as CSV in UTF-8.")
    return str(match)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise UserError(
            f"A table of labels has an unclosed quote before line {reader.line_num}: {error}."
        ) from None


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _tails(path: str) -> list[str]:
    parts = fold(path).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _plain(text: str) -> str:
    """Spreadsheets drop a number's leading zeros, and pandas adds .0 to it."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else text


def _usual_spellings(labels: list[str]) -> dict[str, str]:
    """Cat and cat are one class, as are 3 and 3.0."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        spellings.setdefault(_plain(fold(label)), re.sub(r"^(\d+)[.,]0+$", r"\1", label))
    return spellings
