"""Writing values in Hydra's override grammar, in which a path's `=`, `(` or `é` is an error."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hydra._internal.grammar.utils import escape_special_characters
from hydra.core.override_parser.types import Quote, QuotedString

ONE_FOR_A_LIST = re.compile(r"^(scales|channels|train\.freeze|train\.reset)=(?!null$)([^\[,]+)$")


def quote(text: str) -> str:
    """`text` as one literal string, with no interpolation."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(literal, Quote.single).with_quotes()


def unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def by_key(overrides: Iterable[str]) -> dict[str, str]:
    """Their values, without quotes."""
    pairs = (override.lstrip("+").partition("=") for override in overrides)
    return {key: unquoted(value) for key, _, value in pairs}


def section(override: str) -> str:
    """`model`, for model=lenet and for +model.size=32."""
    return re.split("[.=/@]", override.lstrip("+~"))[0]


def layered(below: Sequence[str], above: Sequence[str]) -> list[str]:
    """A setting above replaces the same one below, and another choice of a group all of that's."""
    old, new = by_key(below), by_key(above)
    keys = {*new}
    keys |= {"train.steps"} if "train.epochs" in keys else set()
    # How to split the data holds for any data.
    groups = {key for key in new if new[key] != old.get(key)} - {"data"}
    kept = (o for o in below if o.partition("=")[0] not in keys and section(o) not in groups)
    return [*kept, *above]


def to_overrides(values: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        if key == "weights" and isinstance(value, str | os.PathLike):
            value = [value]
        if isinstance(value, Mapping) and not key.endswith("class_weights"):
            yield from to_overrides(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_literal(value)}"


def with_implied(overrides: list[str]) -> list[str]:
    """Weights bring their own network, and a recipe for fine-tuning, unless others are chosen."""
    values = dict(override.lstrip("+").partition("=")[::2] for override in overrides)
    implied = {}
    if values.get("weights", "[]") != "[]":
        model = values.get("model", "custom" if "model.table" in values else "pretrained")
        implied = {"model": model, "finetune": "head" if model == "pretrained" else "all"}
    elif any(key.startswith("modules.") or key == "model.table" for key in values):
        implied = {"model": "custom"}
    if values.get("view", "architecture").strip("'") != "architecture":
        implied["data"] = "run"
    overrides = [ONE_FOR_A_LIST.sub(r"\1=[\2]", override) for override in overrides]
    # Hydra wants a plus before a key that is new to a dictionary.
    overrides = ["+" * override.startswith("modules.") + override for override in overrides]
    return [*overrides, *(f"{key}={value}" for key, value in implied.items() if key not in values)]


def _literal(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return quote(os.fspath(value))
    if isinstance(value, Mapping):  # in a key, Hydra has escapes and no quotes
        pairs = (f"{escape_special_characters(str(k))}:{_literal(v)}" for k, v in value.items())
        return f"{{{','.join(pairs)}}}"
    value = getattr(value, "tolist", lambda: value)()  # NumPy's
    if isinstance(value, list | tuple | range):
        return f"[{','.join(map(_literal, value))}]"
    return "null" if value is None else str(value)
