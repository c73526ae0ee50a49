"""One job of a sweep. The process that started this one sends its orders."""

import pickle
import sys

from classicnets import api
from classicnets.commands.process import prepare_process, reported


def main() -> int:
    sweep, record, settings = pickle.load(sys.stdin.buffer)
    prepare_process()
    mistakes: list[Exception] = []
    try:
        with reported(mistakes):
            validation = api.train(settings).validation
            record.validation_accuracy = validation and validation.accuracy
    except KeyboardInterrupt:  # the sweep got it too, and says so
        return 1
    record.error = str(mistakes[0]) if mistakes else None
    sweep.save(record)
    return len(mistakes)


if __name__ == "__main__":
    sys.exit(main())
