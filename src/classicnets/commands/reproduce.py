"""Test a paper's claim: run an experiment's arms and seeds. Alone, list the experiments."""

from classicnets.commands.arguments import MULTIRUN, with_literal_paths
from classicnets.commands.process import prepare_process
from classicnets.commands.sweep import FOLDER
from classicnets.config.overrides import unquoted
from classicnets.errors import require

USAGE = f"""
usage: classicnets reproduce experiment=NAME [arm=A,B] [seed=0,1] [{FOLDER}=DIR] [key=value ...]
NAME may be a YAML file of your own. Other settings are train's, and apply to every arm."""
OWN_KEYS = ("experiment", "arm", "seed", FOLDER)


def run(arguments: list[str]) -> None:
    # Here, so that the other commands start without them.
    from classicnets.studies.findings import catalogue
    from classicnets.studies.reproducing import reproduce

    if not arguments or {"-h", "--help"}.intersection(arguments):
        print(catalogue(), USAGE, sep="\n")
        return
    pairs = [argument.partition("=") for argument in arguments if argument not in MULTIRUN]
    own = {key: unquoted(value) for key, _, value in pairs if key in OWN_KEYS}
    changes = [with_literal_paths("".join(pair)) for pair in pairs if pair[0] not in OWN_KEYS]
    require("experiment" in own, "Set experiment=NAME. classicnets reproduce alone lists them.")
    arms, seeds = (own.get(k, "").strip("[]").replace(",", " ").split() for k in ("arm", "seed"))
    require(all(seed.isdecimal() for seed in seeds), "List seeds as in seed=0,1,2.")
    prepare_process()
    reproduce(own["experiment"], arms, [*map(int, seeds)], own.get(FOLDER), changes)
