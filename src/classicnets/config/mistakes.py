"""Hydra's and OmegaConf's errors, as a line that names the cause and the choices."""

import contextlib
from collections.abc import Iterator

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from classicnets.errors import UserError, unknown


@contextlib.contextmanager
def explained(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(_explain(error, prefix)) from None
    except ValueError as error:
        if not str(error).startswith("Config group override must be"):
            raise
        raise UserError(
            "A group takes the name of a choice, as in augment=none, and a number goes to one of "
            "its keys, as in parallel.devices=2. --help lists both."
        ) from None


def _explain(error: BaseException, prefix: str) -> str:
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return unknown(group, name, error.options)
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read '{error.override}'. Write key=value, with no spaces around the '=', "
            "and quote a value that has special characters: \"key='a (b)'\"."
        )
    cause = error.__cause__ or error.__context__ if isinstance(error, HydraException) else error
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and cause.parent_node is not None:
        parent = prefix + str(cause.full_key).removesuffix(str(cause.key))
        keys = (parent + key for key in cause.parent_node.keys() if key != "hydra")  # noqa: SIM118
        for section, node in cause.parent_node.items_ex(resolve=False):
            if isinstance(node, DictConfig) and section != "hydra" and cause.key in node.keys():  # noqa: SIM118
                return f"There is no setting '{cause.key}'. Did you mean {section}.{cause.key}?"
        return unknown("setting", f"{parent}{cause.key}", keys)
    if isinstance(cause, OmegaConfBaseException) and cause.full_key:
        return f"{prefix}{cause.full_key}: {str(cause).splitlines()[0].rstrip('.')}."
    first, _, rest = str(error).partition("\n")
    if "--multirun" in rest:
        return f"{first}. Write a list as [a,b], or add -m to run each value in turn."
    return " ".join([first, *rest.splitlines()[:1]])
