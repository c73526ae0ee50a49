"""What a run was made with."""

import platform
import re
import subprocess
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from classicnets.cores import CORES

PACKAGES = ("classicnets", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy", "pillow")
CHECKOUT = Path(__file__).parents[3]


def provenance() -> dict[str, Any]:
    return {
        "time": datetime.now().astimezone().isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "processor": _processor(),
        "cores": CORES,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "commit": _commit(),
        "directory": str(Path.cwd()),
    }


def _processor() -> str:
    """On Linux, `platform` knows only the architecture."""
    about = Path("/proc/cpuinfo")
    named = about.exists() and re.search(r"model name\s*: (.*)", about.read_text())
    return named[1] if named else platform.machine()


def _commit() -> str | None:
    """That of classicnets itself, where it runs from a checkout."""
    if not (CHECKOUT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(
            command, cwd=CHECKOUT, stderr=subprocess.DEVNULL, text=True, timeout=10
        ).strip()
    except OSError, subprocess.SubprocessError:
        return None
