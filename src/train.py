"""`python -m src.train ...` is `classicnets train ...`."""

import sys

from classicnets.commands.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
