"""Writing values in Hydra's override grammar, in which a path's `=`, `(` or `é` is an error."""

import json
import os
import re

from hydra.core.override_parser.types import Quote, QuotedString

PATH_KEYS = ("data.path", "run_dir", "hydra.sweep.dir")


def quote(text: str) -> str:
    """`text` as one literal string, with no interpolation."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(literal, Quote.single).with_quotes()


def quote_paths(argument: str) -> str:
    """A typed argument, with its value quoted if that is a path which the user has not quoted."""
    key, _, value = argument.partition("=")
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    if key.lstrip("+") not in PATH_KEYS or value in ("", "null") or quoted:
        return argument
    return f"{key}={quote(value)}"


def to_override(key: str, value: object) -> str:
    return f"{key}={_literal(value)}"


def _literal(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return quote(os.fspath(value))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_literal, value))}]"
    return json.dumps(value) if value is None else str(value)
