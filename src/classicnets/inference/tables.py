"""Predictions as lines for the terminal, as CSV, or as JSON Lines."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from classicnets.inference.prediction import Guess, Prediction
from classicnets.storage import whole_or_absent
from classicnets.terminal import printable, spreadsheet_text


def describe(prediction: Prediction) -> str:
    guesses = (f"{guess.probability:8.1%}  {guess.label}" for guess in prediction.top)
    return "\n".join(printable(line).replace("\n", "\\n") for line in (prediction.path, *guesses))


def write_predictions(predictions: Iterable[Prediction], path: Path, top: int) -> None:
    with (
        whole_or_absent(path) as partial,
        open(partial, "w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        if path.suffix.lower() == ".csv":
            _write_csv(predictions, file, top)
        else:
            for each in predictions:
                row = asdict(each) | {"top": [guess._asdict() for guess in each.top]}
                print(json.dumps(row), file=file)


def _write_csv(predictions: Iterable[Prediction], file: TextIO, top: int) -> None:
    writer = csv.writer(file)
    ranks = ["", *(f"_{rank}" for rank in range(2, top + 1))]
    writer.writerow(["path", *(key + rank for rank in ranks for key in Guess._fields)])
    for each in predictions:
        guesses = ((index, spreadsheet_text(label), f"{p:.6g}") for index, label, p in each.top)
        writer.writerow(
            [spreadsheet_text(each.path), *(cell for guess in guesses for cell in guess)]
        )
